#include "support/Signals.h"

#include "llvm/ADT/StringRef.h"
#include "llvm/Support/Signals.h"

#include <array>
#include <atomic>
#include <cstdlib>
#include <mutex>

#include <dirent.h>
#include <fcntl.h>
#include <unistd.h>

using namespace llvm;

namespace cxo {
namespace {

/// A handler may run at any moment, so it reads these with no lock, and allocates nothing.
struct Doomed {
  /// 0 for a free place. A forked child leaves its parent's folders alone.
  std::atomic<pid_t> Owner;
  std::array<char, PATH_MAX> Path;
};
std::array<Doomed, 64> Folders;
std::mutex FoldersLock;

void removeEntry(int Parent, const char *Name) {
  if (::unlinkat(Parent, Name, 0) == 0)
    return;
  const int Folder = ::openat(Parent, Name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
  if (Folder < 0)
    return;
  alignas(dirent64) std::array<char, 1024> Entries;
  for (ssize_t Size = 0; (Size = ::getdents64(Folder, Entries.data(), Entries.size())) > 0;)
    for (const char *At = Entries.data(); At < Entries.data() + Size;) {
      const auto *Entry = reinterpret_cast<const dirent64 *>(At);
      if (const StringRef Inner = Entry->d_name; Inner != "." && Inner != "..")
        removeEntry(Folder, Entry->d_name);
      At += Entry->d_reclen;
    }
  ::close(Folder);
  ::unlinkat(Parent, Name, AT_REMOVEDIR);
}

} // namespace

sigset_t ignoredSignals() {
  sigset_t Ignored;
  sigemptyset(&Ignored);
  for (const int Number : {SIGHUP, SIGINT, SIGQUIT})
    if (struct sigaction Now = {};
        ::sigaction(Number, nullptr, &Now) == 0 && Now.sa_handler == SIG_IGN)
      sigaddset(&Ignored, Number);
  return Ignored;
}

void handleStopSignals(const sigset_t &Ignored) {
  for (const int Number : {SIGHUP, SIGINT, SIGTERM, SIGPIPE})
    std::signal(Number, endBySignal);
  for (const int Number : {SIGHUP, SIGINT, SIGQUIT})
    if (sigismember(&Ignored, Number))
      std::signal(Number, SIG_IGN);
}

void removeFolderOnSignal(const std::string &Path) {
  const std::scoped_lock Guard(FoldersLock);
  for (Doomed &Place : Folders)
    if (Place.Owner == 0 && Path.size() < Place.Path.size()) {
      Place.Path[Path.copy(Place.Path.data(), Path.size())] = '\0';
      Place.Owner = ::getpid();
      return;
    }
}

void keepFolderOnSignal(const std::string &Path) {
  const std::scoped_lock Guard(FoldersLock);
  for (Doomed &Place : Folders)
    if (Place.Owner != 0 && Path == Place.Path.data())
      Place.Owner = 0;
}

void endBySignal(int Number) {
  sys::RunInterruptHandlers();
  for (const Doomed &Place : Folders)
    if (Place.Owner == ::getpid())
      removeEntry(AT_FDCWD, Place.Path.data());

  sigset_t Own;
  sigemptyset(&Own);
  sigaddset(&Own, Number);
  std::signal(Number, SIG_DFL);
  pthread_sigmask(SIG_UNBLOCK, &Own, nullptr);
  std::raise(Number);
  // The first process of a container is not ended by its own signals.
  std::_Exit(128 + Number);
}

} // namespace cxo
