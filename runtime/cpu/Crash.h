// A kernel's bad address kills the process on the CPU device. This says whose it was first.
#pragma once

namespace cxo::rt::cpu {

struct Thread;

/// While it lives, a segmentation fault on this operating-system thread is blamed on a kernel. The
/// process ends by that signal all the same. A program with a handler of its own gets no report.
class CrashReport {
public:
  /// `Culprit` follows the running thread. It is null where threads run as a loop.
  CrashReport(const char *Kernel, const Thread *const &Culprit) noexcept;
  CrashReport(const CrashReport &) = delete;
  CrashReport &operator=(const CrashReport &) = delete;
  ~CrashReport();

  const char *const Kernel;
  const Thread *const &Culprit;
};

} // namespace cxo::rt::cpu
