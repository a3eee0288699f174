// The commands that build a project. `cxo build` gives them to Ninja, and `cxo pipeline` runs the
// same ones in process.
#pragma once

#include "project/Project.h"

#include "llvm/ADT/ArrayRef.h"

namespace cxo {

/// What the command line changes. False and empty leave the manifest's choice alone.
struct BuildOptions {
  std::optional<ArchList> Archs;
  std::optional<int> DeviceOpt;
  bool Debug = false;
  bool NoFmad = false;
  bool FastMath = false;
  bool LineInfo = false;
  bool DeviceDebug = false;
  bool UncheckedIndexing = false;
  bool Remarks = false;
  bool Sanitize = false;
  /// "llvm", "ptx" or "cubin": goals then stand for their device code.
  std::string Emit;

  /// Names the build's folders. Instrumented programs never take the place of ordinary ones.
  llvm::StringRef profileName() const {
    return Sanitize ? "sanitize" : Debug ? "debug" : "release";
  }
};

/// Paths are absolute or start at the project's root, where every step runs.
struct Step {
  enum { Compile, Archive, Link } Kind = Compile;
  /// The source, or the name of the file made.
  std::string Subject;
  std::string Output;
  /// The source; or objects, then libraries.
  std::vector<std::string> Inputs;
  /// For `cxo c++`, before the inputs.
  std::vector<std::string> Flags;
  /// For `cxo c++`, after the inputs.
  std::vector<std::string> LinkFlags;
  /// The files that `LinkFlags` name.
  std::vector<std::string> ForeignInputs;

  /// The arguments of `cxo c++`, for a step that is no archive.
  std::vector<std::string> compilerArguments() const;
  /// Where a compilation by Ninja notes the files that it looked for.
  std::string lookupsFile() const { return Output + ".lookups"; }
};

struct Plan {
  /// Each comes after those that make its inputs.
  std::vector<Step> Steps;
  ArchList Archs;
  /// Where the executables and libraries go.
  std::string ProductFolder;
  /// Where the objects and Ninja's files go.
  std::string WorkFolder;
  std::string Emit;

  std::string productOf(const Target &Own) const;
  /// The steps that it takes to make the project's own `Goals`, in order.
  std::vector<const Step *> stepsFor(llvm::ArrayRef<const Target *> Goals) const;
};

/// Plans every target of the project, and the libraries of its dependencies. Writes nothing.
llvm::Expected<Plan> makePlan(const Project &Opened, const BuildOptions &Options);

} // namespace cxo
