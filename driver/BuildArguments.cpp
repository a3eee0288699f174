#include "BuildArguments.h"

#include "support/Error.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"

using namespace llvm;

namespace cxo {

void BuildArguments::declare(OptionTable &Table) {
  BuildOptions &Options = Request.Options;
  Table.positional("WHAT", What, /*Required=*/false, WhatHelp);
  Table.heading("Compilation");
  Table.list("--arch", "LIST", Archs,
             "sm_NN, sm_NNa, sm_NNf, native or cpu; by default native,cpu");
  std::vector<std::string> ArchNames = {"native", "cpu"};
  for (const GpuArch &Known : knownGpuArchs())
    ArchNames.push_back(Known.name());
  Table.offer(std::move(ArchNames));
  Table.flag("--release", Release, "Use the release profile, as by default");
  Table.flag("--debug", Options.Debug, "Use the debug profile");
  Table.number("--device-opt", Options.DeviceOpt, 0, 3, "Optimise kernels at level 0 to 3");
  Table.offer({"0", "1", "2", "3"});
  Table.flag("--no-fmad", Options.NoFmad, "Never fuse a multiplication and an addition in kernels");
  Table.flag("--fast-math", Options.FastMath, "Let kernels trade accuracy for speed");
  Table.flag("--lineinfo", Options.LineInfo, "Give kernels line tables, for profilers");
  Table.flag("--device-debug", Options.DeviceDebug,
             "Leave kernels unoptimised, with their variables, for debuggers");
  Table.flag("--unchecked-indexing", Options.UncheckedIndexing, "Drop the slices' bounds checks");
  Table.flag("--remarks", Options.Remarks, "Say which bounds checks stay in loops");
}

void BuildArguments::declareWithJobs(OptionTable &Table) {
  Table.flag("-v,--verbose", Request.Verbose, "Show each command, and why it runs");
  Table.flag("--timings", Request.Timings, "Say where the build's time went");
  Table.number("-j,--jobs", Jobs, 1, 4096, "Run at most N commands at once");
  declare(Table);
}

Expected<Project> BuildArguments::open() {
  if (Release && Request.Options.Debug)
    return usageError("'--release' and '--debug' exclude each other");
  if (!Archs.empty())
    if (Error Failure = parseArchList(join(Archs, ",")).moveInto(Request.Options.Archs))
      return Failure;
  Request.Jobs = Jobs.value_or(0);
  return openProject(What);
}

Error noTargets(const Project &Opened) {
  return failure("'" + Opened.own().Name + "' has no executable or library\n" +
                 "help: add src/main.cpp, or list [[executable]] or [[library]] in cxo.toml");
}

Expected<const Target *> chooseProgram(const Project &Opened) {
  std::vector<const Target *> Programs = Opened.chosenOr(/*Tests=*/false);
  if (Programs.empty())
    return noTargets(Opened);
  const std::string Library = Programs.front()->Name;
  llvm::erase_if(Programs, [](const Target *Next) { return Next->isLibrary(); });
  if (Programs.empty())
    return failure("'" + Library + "' is a library, and cannot be run\n" +
                   "help: try 'cxo build' or 'cxo test'");
  for (const Target *Next : Programs)
    if (Programs.size() == 1 || Next->Name == Opened.own().Name)
      return Next;
  auto Names = map_range(Programs, [](const Target *Next) { return Next->Name; });
  return usageError("'" + Opened.own().Name + "' has several executables\n" +
                    "help: name one, as in 'cxo run NAME': " + join(Names, ", "));
}

} // namespace cxo
