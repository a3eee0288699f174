// What happens when cxo is told to stop, or the reader of its output goes away.
#pragma once

#include <csignal>
#include <string>

namespace cxo {

/// Those that `nohup` or a shell has us ignore. Ask before `InitLLVM`, which takes them all over.
sigset_t ignoredSignals();

/// From now on SIGHUP, SIGINT, SIGTERM and SIGPIPE remove temporary files and then end the process.
/// Those in `Ignored` are ignored again, by us and by the programs that we start.
void handleStopSignals(const sigset_t &Ignored);

/// Has such a signal remove the folder with all that is in it, until `keepFolderOnSignal`.
void removeFolderOnSignal(const std::string &Path);
void keepFolderOnSignal(const std::string &Path);

/// Ends this process as the signal would have, so that our parent can tell.
[[noreturn]] void endBySignal(int Number);

} // namespace cxo
