// The handler prints, restores the default action and returns. The access then faults again, so the
// exit status and a core dump are what they would be without it.
#include "runtime/cpu/Crash.h"

#include "runtime/cpu/Scheduler.h"

#include <array>
#include <atomic>
#include <charconv>
#include <csignal>
#include <cstdint>
#include <string_view>

#include <pthread.h>
#include <unistd.h>

namespace cxo::rt::cpu {
namespace {

/// Each thread's `CrashReport`. In a library from `dlopen`, reading a `thread_local` may allocate,
/// which a signal handler must not.
pthread_key_t Active;

/// Text that needs no heap. What does not fit is dropped.
class Line {
public:
  Line &operator<<(std::string_view Part) {
    Size += Part.copy(Text.data() + Size, Text.size() - Size);
    return *this;
  }
  Line &number(std::uint64_t Value, int Base = 10) {
    std::array<char, 20> Digits = {};
    return *this << std::string_view(Digits.data(),
                                     std::to_chars(Digits.begin(), Digits.end(), Value, Base).ptr);
  }
  Line &operator<<(std::uint32_t Value) { return number(Value); }
  Line &operator<<(abi::Dim3 Id) {
    return *this << "(" << Id.X << ", " << Id.Y << ", " << Id.Z << ")";
  }

  void print() const {
    [[maybe_unused]] const auto Written = ::write(STDERR_FILENO, Text.data(), Size);
  }

private:
  std::array<char, 1024> Text = {};
  std::size_t Size = 0;
};

void describe(const CrashReport &Crash, const siginfo_t &Signal) {
  constexpr std::size_t LongestName = 512;
  Line Out;
  Out << "cxo: error: kernel '" << std::string_view(Crash.Kernel).substr(0, LongestName)
      << "' crashed on the CPU device";
  if (const Thread *Culprit = Crash.Culprit)
    Out << " in block " << Culprit->Owner->Abi.BlockId << ", thread " << Culprit->Id;
  Out << ": bad address";
  // The processor does not name an address that is misaligned, or that no page could have.
  if (Signal.si_code != SI_KERNEL)
    (Out << " 0x").number(reinterpret_cast<std::uintptr_t>(Signal.si_addr), 16);
  Out << "\ncxo: note: 'cxo sanitize' checks each access, and 'cxo debug' stops at this one\n";
  Out.print();
}

void handle(int Number, siginfo_t *Signal, void *) {
  const bool Sent = Signal->si_code <= 0;
  if (const void *Crash = ::pthread_getspecific(Active); Crash && !Sent) {
    static constinit std::atomic_flag Begun, Printed;
    if (!Begun.test_and_set()) {
      describe(*static_cast<const CrashReport *>(Crash), *Signal);
      Printed.test_and_set();
    }
    // The kernel's other workers tend to crash too, and must not end the process before that.
    if (!Printed.test())
      return;
  }
  std::signal(Number, SIG_DFL);
  if (Sent)
    std::raise(Number);
}

bool install() {
  struct sigaction Action = {};
  if (::sigaction(SIGSEGV, nullptr, &Action) != 0 || Action.sa_handler != SIG_DFL ||
      ::pthread_key_create(&Active, nullptr) != 0)
    return false;
  Action.sa_sigaction = handle;
  Action.sa_flags = SA_SIGINFO;
  return ::sigaction(SIGSEGV, &Action, nullptr) == 0;
}

void activate(const CrashReport *Report) {
  if (static const bool Installed = install(); Installed)
    ::pthread_setspecific(Active, Report);
}

} // namespace

CrashReport::CrashReport(const char *Kernel, const Thread *const &Culprit) noexcept
    : Kernel(Kernel), Culprit(Culprit) {
  activate(this);
}

CrashReport::~CrashReport() { activate(nullptr); }

} // namespace cxo::rt::cpu
