// What the subcommands that start a program share: its device, its arguments and its build.
#pragma once

#include "BuildArguments.h"

namespace cxo {

/// `--device`, which stands for CXO_DEVICE.
class DeviceArgument {
public:
  void declare(OptionTable &Table);
  /// Checks the name, and sets the variable for the programs that we start.
  llvm::Error apply() const;

private:
  std::string Name;
};

/// " on the GPU" or " on the CPU device": where programs that we start will run their kernels.
std::string describeDevice();

/// For a subcommand that runs one program, perhaps under another tool.
class ProgramArguments {
public:
  using Words = std::vector<std::string>;

  /// Declare the subcommand's own options first. `Footer` says what may follow '--'.
  void declare(OptionTable &Table, const char *Footer);
  /// Takes the OPTIONs of '-- OPTION... -- ARGUMENT...' out of the program's arguments.
  Words takeToolOptions();

  /// Opens the project and chooses the program.
  llvm::Error open();
  /// Whether its kernels would run on a GPU. If so they must, and cannot fall back to the CPU.
  llvm::Expected<bool> settleDevice();
  /// Builds it, says what it is `Doing` with it and `How`, and becomes `Tool` followed by the
  /// program and its arguments.
  llvm::Error buildAndBecome(Words Tool, llvm::StringRef Doing, const llvm::Twine &How = "");

  BuildArguments Build;
  const Target *Program = nullptr;

private:
  DeviceArgument Device;
  Project Opened;
  Words Arguments;
};

} // namespace cxo
