// What the compiler reports about its own work, for `cxo pipeline` and `cxo inspect`.
#pragma once

#include "llvm/ADT/StringRef.h"
#include "llvm/ADT/StringSwitch.h"

#include <array>
#include <string>
#include <vector>

namespace cxo {

inline constexpr std::array<llvm::StringLiteral, 7> StageNames = {
    "parse", "extract", "lower", "optimize", "ptx", "cubin", "object"};

/// One product of a stage.
struct Artifact {
  enum Language : std::uint8_t { Other, Ir, Ptx, TileIr };

  /// Only for people to read: "kernels", "IR", "command", "PTX", "resources" and so on.
  std::string Title;
  /// A file name to save it under, unique within one source file's stage and target.
  std::string FileName;
  std::string Content;
  /// Not text: to be saved, never printed.
  bool Binary = false;

  /// The file's extension says it, as it does to other tools.
  Language language() const {
    return llvm::StringSwitch<Language>(FileName)
        .EndsWith(".ll", Ir)
        .EndsWith(".ptx", Ptx)
        .EndsWith(".tile", TileIr)
        .Default(Other);
  }
};

struct StageReport {
  /// One of `StageNames`.
  llvm::StringRef Stage;
  /// "sm_90", "cpu", or empty for work that all targets share.
  std::string Target;
  /// The source file.
  std::string File;
  double Seconds = 0;
  std::vector<Artifact> Artifacts;
};

/// Calls come in the order of the work, and never two at once.
class Observer {
public:
  virtual ~Observer() = default;

  virtual void stageFinished(const StageReport &Report) = 0;
  /// Called, if `WantsPasses`, for each pass that changed the IR, before its stage finishes.
  virtual void passChanged(llvm::StringRef /*Stage*/, llvm::StringRef /*Target*/,
                           llvm::StringRef /*Pass*/, llvm::StringRef /*Before*/,
                           llvm::StringRef /*After*/) {}

  bool WantsPasses = false;
  /// If set, only kernels of this name are compiled. It matches the qualified or unqualified name,
  /// with or without template arguments, or the symbol. The output is then unfit to run.
  std::string OnlyKernel;
  /// Set by the compiler: the name of every kernel found, chosen or not.
  std::vector<std::string> KernelsFound;
};

} // namespace cxo
