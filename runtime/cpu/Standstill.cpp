#include "runtime/cpu/Standstill.h"

#include "runtime/cpu/ThreadPool.h"

#include <csignal>
#include <cstdio>
#include <cstring>
#include <memory>

namespace cxo::rt::cpu {
namespace {

/// Whether `Holds` for some line of the file. One that cannot be read gives `Otherwise`.
template <class Test> bool anyLine(const char *Path, bool Otherwise, Test Holds) {
  const std::unique_ptr<std::FILE, int (*)(std::FILE *)> File(std::fopen(Path, "re"), std::fclose);
  if (!File)
    return Otherwise;
  for (char Line[256]; std::fgets(Line, sizeof Line, File.get());)
    if (Holds(Line))
      return true;
  return false;
}

bool handlesOutsideSignals() {
  for (int Signal = 1; Signal < NSIG; ++Signal) {
    const bool Raised = Signal == SIGSEGV || Signal == SIGBUS || Signal == SIGFPE ||
                        Signal == SIGILL || Signal == SIGTRAP || Signal == SIGABRT;
    if (struct sigaction Action = {}; !Raised && ::sigaction(Signal, nullptr, &Action) == 0 &&
                                      Action.sa_handler != SIG_DFL && Action.sa_handler != SIG_IGN)
      return true;
  }
  return false;
}

/// A launch holds the thread that made it. So its memory can change from outside only through
/// another of the program's threads, a signal handler, or another process. `setlocale` shares a
/// mapping that never changes.
bool isAlone() {
  char Threads[32];
  std::snprintf(Threads, sizeof Threads, "Threads:\t%u\n", 1 + ThreadPool::helpers());
  return anyLine("/proc/self/status", false,
                 [&](const char *Line) { return std::strcmp(Line, Threads) == 0; }) &&
         !handlesOutsideSignals() && !anyLine("/proc/self/maps", true, [](const char *Line) {
           return std::strstr(Line, " rw-s ") || std::strstr(Line, " rwxs ") ||
                  (std::strstr(Line, " r--s ") && !std::strstr(Line, "/gconv/"));
         });
}

} // namespace

void Standstill::startGeneration() {
  ++Generation;
  Agreed = 0;
}

void Standstill::change(int Joining) {
  const std::scoped_lock Guard(Lock);
  Joined += Joining;
  startGeneration();
}

void Standstill::disturb(Witness &Own) {
  const std::scoped_lock Guard(Lock);
  startGeneration();
  Own = {Generation, false};
}

bool Standstill::agree(Witness &Own, unsigned Needed) {
  const std::scoped_lock Guard(Lock);
  if (Own.Generation != Generation) {
    Own = {Generation, false};
    return false;
  }
  Agreed += !Own.Agreed;
  Own.Agreed = true;
  if (Agreed < Joined || Joined < Needed)
    return false;
  if (Alone)
    return true;
  // A thread may have written just before it ended, so the turns so far prove nothing.
  Alone = isAlone();
  startGeneration();
  return false;
}

} // namespace cxo::rt::cpu
