// `cxo setup`.
#include "toolchain/Setup.h"
#include "CommandLine.h"

namespace cxo {
namespace {

class SetupCommand : public Subcommand {
public:
  SetupCommand() : Subcommand("setup", "Install the missing parts of CUDA for this user") {}

  void declare(OptionTable &) override {}
  llvm::Error run() override { return toolchain::installMissingCuda(); }
};

} // namespace

SubcommandPtr makeSetup() { return std::make_unique<SetupCommand>(); }

} // namespace cxo
