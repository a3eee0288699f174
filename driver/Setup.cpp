// `cxo setup`.
#include "toolchain/Setup.h"
#include "CommandLine.h"

namespace cxo {
namespace {

class SetupCommand : public Subcommand {
public:
  SetupCommand() : Subcommand("setup", "Install the missing parts of CUDA for this user") {}

  void declare(OptionTable &Table) override {
    Table.flag("--no-tiles", NoTiles, "Leave out tileiras, which only tile kernels need");
  }

  llvm::Error run() override {
    if (llvm::Error Failure = toolchain::installMissingCuda())
      return Failure;
    return NoTiles ? llvm::Error::success() : toolchain::installMissingTileiras();
  }

private:
  bool NoTiles = false;
};

} // namespace

SubcommandPtr makeSetup() { return std::make_unique<SetupCommand>(); }

} // namespace cxo
