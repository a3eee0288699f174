#include "ProgramArguments.h"

#include "support/Console.h"
#include "support/Error.h"
#include "support/Path.h"
#include "support/Process.h"
#include "toolchain/Gpu.h"

#include "llvm/ADT/STLExtras.h"

#include <cstdlib>

using namespace llvm;

namespace cxo {

static constexpr const char *DeviceVariable = "CXO_DEVICE";

static bool isDeviceName(StringRef Name) {
  unsigned Ordinal = 0;
  return Name == "cpu" || Name == "cuda" ||
         (Name.consume_front("cuda:") && !Name.getAsInteger(10, Ordinal));
}

void DeviceArgument::declare(OptionTable &Table) {
  Table.text("--device", "NAME", Name, "Run kernels on cpu, cuda or cuda:N");
  Table.offer({"cpu", "cuda"});
}

Error DeviceArgument::apply() const {
  if (Name.empty())
    return Error::success();
  if (!isDeviceName(Name))
    return usageError("'--device' takes 'cpu', 'cuda' or 'cuda:N', not '" + Name + "'");
  ::setenv(DeviceVariable, Name.c_str(), 1);
  return Error::success();
}

std::string describeDevice() {
  if (const StringRef Name = environment(DeviceVariable); !Name.empty())
    return Name == "cpu" ? " on the CPU device" : " on the GPU";
  // A driver that fails is for the program to report.
  const auto Driver = expectedToOptional(queryCudaDriver());
  return Driver && (!*Driver || (*Driver)->Gpus.empty()) ? " on the CPU device" : " on the GPU";
}

void ProgramArguments::declare(OptionTable &Table, const char *Footer) {
  Table.trailing(Arguments, Footer);
  Device.declare(Table);
  Build.declareWithJobs(Table);
}

ProgramArguments::Words ProgramArguments::takeToolOptions() {
  const auto Dashes = find(Arguments, "--");
  if (Dashes == Arguments.end())
    return {};
  Words Options(Arguments.begin(), Dashes);
  Arguments.erase(Arguments.begin(), Dashes + 1);
  return Options;
}

Error ProgramArguments::open() {
  if (Error Failure = Device.apply())
    return Failure;
  if (Error Failure = Build.open().moveInto(Opened))
    return Failure;
  return chooseProgram(Opened).moveInto(Program);
}

Expected<bool> ProgramArguments::settleDevice() {
  if (const StringRef Name = environment(DeviceVariable); !Name.empty()) {
    if (!isDeviceName(Name))
      return failure("CXO_DEVICE is '" + Name + "', and must be 'cpu', 'cuda' or 'cuda:N'");
    return Name != "cpu";
  }
  std::optional<GpuArch> Local;
  if (const ArchList Archs = Build.Request.Options.Archs.value_or(Opened.own().Archs);
      Archs.Native || !Archs.Gpus.empty())
    if (Error Failure = localGpuArch().moveInto(Local))
      return Failure;
  ::setenv(DeviceVariable, Local ? "cuda" : "cpu", 1);
  return Local.has_value();
}

Error ProgramArguments::buildAndBecome(Words Tool, StringRef Doing, const Twine &How) {
  Expected<BuildResult> Built = build(Opened, Program, Build.Request);
  if (!Built)
    return Built.takeError();
  Words Command = Arguments;
  Command.insert(Command.begin(), Program->Name);
  printStatus(Doing, quoteCommand(Command) + How);
  Command.front() = Built->Products.front();
  append_range(Tool, Command);
  // The lock lasts until the program is loaded, so no other build can swap it first.
  return replaceProcess(Tool);
}

} // namespace cxo
