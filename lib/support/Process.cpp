// LLVM's ExecuteAndWait can redirect only to files and hides which signal ended a program, so this
// file uses posix_spawn and pipes.
#include "support/Process.h"

#include "support/Error.h"
#include "support/Signals.h"
#include "support/Text.h"
#include "support/Trace.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/ScopeExit.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Errno.h"
#include "llvm/Support/raw_ostream.h"

#include <array>
#include <csignal>
#include <cstring>
#include <vector>

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/ioctl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

using namespace llvm;

namespace cxo {
namespace {

class Pipe {
public:
  Pipe() = default;
  Pipe(const Pipe &) = delete;
  Pipe &operator=(const Pipe &) = delete;
  ~Pipe() {
    closeWriteEnd();
    if (Ends[0] >= 0)
      ::close(Ends[0]);
  }

  bool open() { return ::pipe2(Ends.data(), O_CLOEXEC) == 0; }
  int readEnd() const { return Ends[0]; }
  int writeEnd() const { return Ends[1]; }
  void closeWriteEnd() {
    if (Ends[1] >= 0)
      ::close(std::exchange(Ends[1], -1));
  }

private:
  std::array<int, 2> Ends = {-1, -1};
};

Error cannotRun(ArrayRef<std::string> Command, int Code) {
  return failure("cannot run '" + Command.front() + "': " + sys::StrError(Code));
}

std::vector<char *> argumentVector(ArrayRef<std::string> Command) {
  std::vector<char *> Argv;
  for (const std::string &Word : Command)
    Argv.push_back(const_cast<char *>(Word.c_str()));
  Argv.push_back(nullptr);
  return Argv;
}

std::vector<char *> environmentWith(ArrayRef<std::string> Changes) {
  std::vector<char *> Entries = argumentVector(Changes);
  for (char **Entry = environ; *Entry; ++Entry) {
    StringRef Name = StringRef(*Entry).split('=').first;
    if (none_of(Changes, [&](StringRef Change) { return Change.split('=').first == Name; }))
      Entries.insert(Entries.end() - 1, *Entry);
  }
  return Entries;
}

Expected<pid_t> spawn(ArrayRef<std::string> Command, const ProcessOptions &Options, int Stdout,
                      int Stderr) {
  assert(!Command.empty() && "a command needs a program");
  trace("running " + quoteCommand(Command));

  posix_spawn_file_actions_t Actions;
  posix_spawn_file_actions_init(&Actions);
  posix_spawn_file_actions_adddup2(&Actions, Stdout, STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&Actions, Stderr, STDERR_FILENO);
  posix_spawn_file_actions_addopen(&Actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  if (!Options.Folder.empty())
    posix_spawn_file_actions_addchdir_np(&Actions, Options.Folder.c_str());

  sigset_t NoSignals;
  sigemptyset(&NoSignals);
  posix_spawnattr_t Attributes;
  posix_spawnattr_init(&Attributes);
  posix_spawnattr_setsigmask(&Attributes, &NoSignals);
  posix_spawnattr_setflags(&Attributes, POSIX_SPAWN_SETSIGMASK);

  pid_t Child = 0;
  int Code =
      ::posix_spawn(&Child, Command.front().c_str(), &Actions, &Attributes,
                    argumentVector(Command).data(), environmentWith(Options.Environment).data());
  posix_spawnattr_destroy(&Attributes);
  posix_spawn_file_actions_destroy(&Actions);
  if (Code != 0)
    return cannotRun(Command, Code);
  return Child;
}

void recordStatus(int Status, ProcessResult &Result) {
  if (!WIFSIGNALED(Status)) {
    Result.ExitCode = WEXITSTATUS(Status);
    return;
  }
  int Number = WTERMSIG(Status);
  const char *Name = ::sigabbrev_np(Number);
  Result.Signal = Name ? std::string("SIG") + Name : "signal " + std::to_string(Number);
  Result.ExitCode = 128 + Number;
}

/// Reads both pipes to their ends together, since a program blocks when either is full.
/// Gives up after `TimeLimit` seconds, unless that is 0.
void drain(const Pipe &Out, const Pipe &Err, double TimeLimit, ProcessResult &Result) {
  const Stopwatch Clock;
  const int Patience = TimeLimit > 0 ? 100 : -1; // Milliseconds.
  std::array<pollfd, 2> Sources = {{{Out.readEnd(), POLLIN, 0}, {Err.readEnd(), POLLIN, 0}}};
  std::array<std::string *, 2> Sinks = {&Result.Stdout, &Result.Stderr};
  std::array<char, 16384> Buffer;
  while (Sources[0].fd >= 0 || Sources[1].fd >= 0) {
    Result.TimedOut = TimeLimit > 0 && Clock.seconds() > TimeLimit;
    if (Result.TimedOut ||
        sys::RetryAfterSignal(-1, ::poll, Sources.data(), Sources.size(), Patience) < 0)
      return;
    for (auto [Source, Sink] : zip_equal(Sources, Sinks)) {
      if (Source.revents == 0)
        continue;
      ssize_t Count = sys::RetryAfterSignal(-1, ::read, Source.fd, Buffer.data(), Buffer.size());
      if (Count > 0)
        Sink->append(Buffer.data(), Count);
      else
        Source.fd = -1;
    }
  }
}

/// Passes on what the pipe holds at this moment. False if that is nothing.
bool passOn(int Source, const std::function<void(StringRef)> &OnOutput) {
  int Held = 0;
  if (::ioctl(Source, FIONREAD, &Held) != 0 || Held <= 0)
    return false;
  std::string Bytes(Held, '\0');
  const ssize_t Count = sys::RetryAfterSignal(-1, ::read, Source, Bytes.data(), Bytes.size());
  if (Count > 0)
    OnOutput(StringRef(Bytes).take_front(Count));
  return Count > 0;
}

sigset_t signalsToWatch() {
  sigset_t Watched;
  sigemptyset(&Watched);
  for (const int Number : {SIGCHLD, SIGINT, SIGTERM})
    sigaddset(&Watched, Number);
  // A signal that is blocked arrives even if it is ignored.
  if (const sigset_t Ignored = ignoredSignals(); !sigismember(&Ignored, SIGHUP))
    sigaddset(&Watched, SIGHUP);
  return Watched;
}

} // namespace

std::string ProcessResult::describeEnd() const {
  return Signal.empty() ? "exited with status " + std::to_string(ExitCode)
                        : "was ended by " + Signal;
}

Expected<ProcessResult> runAndCapture(ArrayRef<std::string> Command,
                                      const ProcessOptions &Options) {
  Pipe Out, Err;
  if (!Out.open() || !Err.open())
    return cannotRun(Command, errno);
  Expected<pid_t> Child = spawn(Command, Options, Out.writeEnd(), Err.writeEnd());
  if (!Child)
    return Child.takeError();
  Out.closeWriteEnd();
  Err.closeWriteEnd();

  ProcessResult Result;
  drain(Out, Err, Options.TimeLimit, Result);
  if (Result.TimedOut)
    ::kill(*Child, SIGKILL);
  int Status = 0;
  if (sys::RetryAfterSignal(-1, ::waitpid, *Child, &Status, 0) < 0)
    return cannotRun(Command, errno);
  recordStatus(Status, Result);
  return Result;
}

Expected<ProcessResult> supervise(ArrayRef<std::string> Command, const ProcessOptions &Options) {
  constexpr double SecondsToStop = 5;
  const sigset_t Watched = signalsToWatch();
  sigset_t Before;
  pthread_sigmask(SIG_BLOCK, &Watched, &Before);
  scope_exit Unblock([&] { pthread_sigmask(SIG_SETMASK, &Before, nullptr); });

  const int Signals = ::signalfd(-1, &Watched, SFD_CLOEXEC | SFD_NONBLOCK);
  scope_exit CloseSignals([&] { ::close(Signals); });
  Pipe Output;
  if (Signals < 0 || (Options.OnOutput && !Output.open()))
    return cannotRun(Command, errno);
  const int Sink = Options.OnOutput ? Output.writeEnd() : STDERR_FILENO;
  Expected<pid_t> Child = spawn(Command, Options, Sink, Sink);
  if (!Child)
    return Child.takeError();
  Output.closeWriteEnd();

  ProcessResult Result;
  const Stopwatch Clock;
  double Deadline = Options.TimeLimit;
  const auto TakeSignals = [&] {
    for (signalfd_siginfo Info; ::read(Signals, &Info, sizeof Info) > 0;) {
      if (Info.ssi_signo == SIGCHLD || Result.Interruption != 0)
        continue;
      Result.Interruption = static_cast<int>(Info.ssi_signo);
      Deadline = Clock.seconds() + SecondsToStop;
      return true;
    }
    return false;
  };
  std::array<pollfd, 2> Sources = {{{Signals, POLLIN, 0}, {Output.readEnd(), POLLIN, 0}}};
  int Status = 0;
  pid_t Ended = 0;
  while ((Ended = ::waitpid(*Child, &Status, WNOHANG)) == 0) {
    if (Deadline > 0 && Clock.seconds() > Deadline) {
      Result.TimedOut = Result.Interruption == 0;
      ::kill(*Child, SIGKILL);
    }
    // Another thread may take SIGCHLD: hence the time limit.
    if (::poll(Sources.data(), Sources.size(), 20) <= 0)
      continue;
    if (TakeSignals())
      ::kill(*Child, Result.Interruption);
    if (Sources[1].revents != 0 && !passOn(Sources[1].fd, Options.OnOutput))
      Sources[1].fd = -1;
  }
  if (Ended < 0)
    return cannotRun(Command, errno);
  // Ctrl-C reaches the program too, which may have ended before we looked.
  TakeSignals();
  passOn(Sources[1].fd, Options.OnOutput);
  recordStatus(Status, Result);
  return Result;
}

Expected<ProcessResult> runOnStderr(ArrayRef<std::string> Command, const ProcessOptions &Options) {
  Expected<ProcessResult> Result = supervise(Command, Options);
  if (Result && Result->Interruption != 0)
    endBySignal(Result->Interruption);
  return Result;
}

Error replaceProcess(ArrayRef<std::string> Command) {
  trace("becoming " + quoteCommand(Command));
  outs().flush();
  ::execv(Command.front().c_str(), argumentVector(Command).data());
  return cannotRun(Command, errno);
}

std::string quoteWord(StringRef Word) {
  auto IsPlain = [](char C) { return isAlnum(C) || StringRef("%+,-./:=@_").contains(C); };
  if (!Word.empty() && all_of(Word, IsPlain))
    return Word.str();
  std::string Quoted = "'";
  for (char C : Word) {
    if (C == '\'')
      Quoted += "'\\''";
    else
      Quoted += C;
  }
  return Quoted + "'";
}

std::string quoteCommand(ArrayRef<std::string> Command) {
  return join(map_range(Command, quoteWord), " ");
}

} // namespace cxo
