// What the passes know and learn about one file's kernels, beside the IR itself.
#pragma once

#include "ir/Diagnostic.h"
#include "ir/KernelInfo.h"
#include "ir/Options.h"

#include "llvm/ADT/StringMap.h"

#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

namespace llvm {
class Constant;
class Function;
class Module;
class TargetMachine;
} // namespace llvm

namespace cxo {

/// Becomes an `abi::Variant`.
struct Variant {
  std::string Symbol;
  GpuArch Arch;
  unsigned Merged = 1, Axis = 0;
  bool Trial = false, CanFault = false;
};

/// Becomes an `abi::IntegerField`.
struct IntegerField {
  unsigned Param = 0, Offset = 0, Size = 0;

  auto operator<=>(const IntegerField &) const = default;
};

/// Becomes an `abi::Kernel`.
struct Kernel {
  KernelInfo Info;
  /// The entry point's name. Empty for a kernel that was not compiled.
  std::string Symbol;
  std::set<unsigned> Variables;
  std::string CpuLacks;
  std::uint32_t GpuFlags = 0, CpuFlags = 0;
  std::uint32_t SharedBytes = 0, CpuStackBytes = 0;
  bool GpuCanFault = false;
  std::vector<Variant> Variants;
  std::set<IntegerField> Special;
};

/// Becomes an `abi::Site`.
struct Site {
  std::string File, Text;
  unsigned Line = 0;
  detail::site_kind Kind = detail::site_kind::message;

  auto operator<=>(const Site &) const = default;
};

/// Becomes an `abi::Variable`.
struct Variable {
  std::string Name, Symbol, HostSymbol;
  /// For `Static`; null means zeros.
  llvm::Constant *Initial = nullptr;
  std::vector<std::uint64_t> PointerOffsets;
  std::uint64_t Size = 0;
  unsigned Align = 1;
  abi::VariableKind Kind = abi::VariableKind::Snapshot;
};

/// Where a shared variable is in a block's storage on the CPU device.
struct SharedPlace {
  std::string Name;
  std::uint64_t Offset = 0, Size = 0;
};

/// The device that passes are now working for.
struct Target {
  /// None for the CPU device.
  std::optional<GpuArch> Gpu;
  llvm::TargetMachine *Machine = nullptr;
  /// The lowest PTX ISA version that the code seen so far allows.
  unsigned PtxVersion = 0;
  /// The architecture lists of the features that kernels use and `Gpu` lacks.
  std::set<std::string> Unmet;

  std::string name() const { return Gpu ? Gpu->name() : "cpu"; }
};

struct Unit {
  std::string File;
  DeviceOptions Options;
  Target Device;
  /// Whether every file has been seen, which makes an undefined callee an error.
  bool AtLink = false;
  /// Set when a kernel needs a definition that another file may have.
  bool Pending = false;
  /// Whether the device library had anything to add, the last time it was asked.
  bool LibraryGrew = false;
  /// Whether any GPU target has been compiled. They come before the CPU device.
  bool HasGpuCode = false;

  std::vector<Kernel> Kernels;
  std::vector<Site> Sites;
  std::vector<Variable> Variables;
  std::vector<SharedPlace> CpuShared;
  std::uint64_t CpuSharedBytes = 0;
  /// Host code for launches to call: each `abi::Precondition` and `abi::Proof`.
  std::vector<std::shared_ptr<llvm::Module>> LaunchCode;
  std::vector<Diagnostic> Diagnostics;

  /// Drops a repeat of the same message on the same line, as each target finds the same faults.
  void report(Diagnostic Found);
  /// Reports a warning that -Wno-cxo-`Name` silences.
  void warn(llvm::StringRef Name, Diagnostic Found);
  bool failed() const;

  unsigned siteIndex(const Site &Wanted);
  Kernel &kernelOf(const llvm::Function &Entry);
  /// The kernel's flags on the current target.
  std::uint32_t &flagsOf(const llvm::Function &Entry);

private:
  std::map<Site, unsigned> SiteIndices;
};

/// The module's entry points, in order.
std::vector<llvm::Function *> entryPoints(llvm::Module &M);

} // namespace cxo
