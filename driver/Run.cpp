// `cxo run`.
#include "ProgramArguments.h"

using namespace llvm;

namespace cxo {
namespace {

class RunCommand : public Subcommand {
public:
  RunCommand() : Subcommand("run", "Build a program and run it") {}

  void declare(OptionTable &Table) override {
    Arguments.declare(Table, "Arguments after '--' go to the program.");
  }

  Error run() override {
    if (Error Failure = Arguments.open())
      return Failure;
    return Arguments.buildAndBecome({}, "Running");
  }

private:
  ProgramArguments Arguments;
};

} // namespace

SubcommandPtr makeRun() { return std::make_unique<RunCommand>(); }

} // namespace cxo
