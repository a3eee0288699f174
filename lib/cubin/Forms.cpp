// The PTX is edited by the runtime's own code, which sees to it that results stay the same.
#include "cubin/Forms.h"

#include "cubin/Cubin.h"
#include "runtime/cuda/PtxConstants.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/IR/Module.h"

using namespace llvm;

namespace cxo {
namespace {

namespace ptx = rt::cuda::ptx;

/// For a file. `ptxas` takes about as long for a form as for its kernel.
constexpr std::size_t MostForms = 32, MostBytes = std::size_t{256} * 1024;
/// A smaller grid leaves a large GPU part empty.
constexpr std::uint64_t FewestMergedBlocks = 64;

dim3 toDim3(const std::array<unsigned, 3> &Extents) { return {Extents[0], Extents[1], Extents[2]}; }

bool isWorthMaking(const Variant &Entry, const ExpectedLaunch &Fixed) {
  const auto [X, Y, Z] = Fixed.Grid;
  if (X != 0 && Entry.Merged != 1 &&
      (Fixed.Grid[Entry.Axis] < Entry.Merged ||
       std::uint64_t{X} * Y * Z / Entry.Merged < FewestMergedBlocks))
    return false;
  return Entry.Trial || !Fixed.Arguments.empty();
}

/// With only the arguments that are worth fixing.
std::vector<ExpectedLaunch> launchesOf(const Kernel &K, const Function &Entry) {
  std::vector<ExpectedLaunch> Found;
  for (ExpectedLaunch Each : loadLaunches(Entry)) {
    erase_if(Each.Arguments, [&](const KernelArgument &Passed) {
      return !K.Special.contains({Passed.Param, Passed.Offset, Passed.Size});
    });
    if (!is_contained(Found, Each))
      Found.push_back(std::move(Each));
  }
  if (Found.empty())
    Found.emplace_back();
  return Found;
}

std::vector<Variant> entriesOf(const Kernel &K, GpuArch Arch) {
  std::vector<Variant> Found;
  copy_if(K.Variants, std::back_inserter(Found), [&](const Variant &V) { return V.Arch == Arch; });
  if (none_of(Found, [](const Variant &V) { return V.Merged == 1 && !V.Trial; }))
    Found.push_back({.Symbol = K.Symbol, .Arch = Arch, .CanFault = K.GpuCanFault});
  return Found;
}

ptx::Facts factsOf(const Form &Wanted) {
  const ExpectedLaunch &Fixed = Wanted.Fixed;
  ptx::Facts Known;
  for (const KernelArgument &Each : Fixed.Arguments)
    Known.Fields.push_back({{Each.Param, Each.Offset, Each.Size}, Each.Value});
  if (Fixed.Block[0] != 0)
    Known.Block = toDim3(Fixed.Block);
  if (std::array<unsigned, 3> Grid = Fixed.Grid; Grid[0] != 0) {
    if (const unsigned Merged = Wanted.Entry.Merged; Merged != 1) {
      unsigned &Extent = Grid[Wanted.Entry.Axis];
      Known.TagBits = Extent % Merged;
      Extent = Extent / Merged + Extent % Merged;
    }
    Known.Grid = toDim3(Grid);
  }
  return Known;
}

/// What to add to the end of `Ptx`. Leaves in `Forms` only those that this has.
std::string writeForms(StringRef Ptx, std::vector<Form> &Forms) {
  std::string Text;
  std::vector<Form> Planned = std::exchange(Forms, {});
  std::optional<ptx::Module> Original;
  for (Form &Each : Planned) {
    try {
      if (!Original)
        Original.emplace(Ptx);
      const std::string Added =
          ptx::copyEntry(*Original, Each.Source, Each.Entry.Symbol, factsOf(Each));
      if (Text.size() + Added.size() > MostBytes)
        continue;
      Text += Added;
      Forms.push_back(std::move(Each));
    } catch (const ptx::Unsuitable &) {
      if (!Original)
        break;
    }
  }
  return StringRef(Text).contains(ptx::TableName) ? ptx::declareTable(0) + Text : Text;
}

} // namespace

std::vector<Form> planForms(const Module &M, const Unit &U) {
  std::vector<Form> Forms;
  for (const Kernel &K : U.Kernels) {
    const Function *Own = M.getFunction(K.Symbol);
    if (!Own || (K.GpuFlags & detail::unbounded_stack))
      continue;
    const std::size_t First = Forms.size();
    for (const ExpectedLaunch &Fixed : launchesOf(K, *Own)) {
      for (const Variant &Entry : entriesOf(K, *U.Device.Gpu)) {
        if (Forms.size() == MostForms || !isWorthMaking(Entry, Fixed))
          continue;
        Forms.push_back({K.Info.Index, Entry.Symbol, Entry, Fixed});
        Forms.back().Entry.Symbol = K.Symbol + "$form" + std::to_string(Forms.size() - First);
      }
    }
  }
  return Forms;
}

Expected<GpuCode> assembleWithForms(const PtxJob &Job, std::string Ptx, std::vector<Form> Forms,
                                    Observer *Watcher) {
  if (const std::string Added = writeForms(Ptx, Forms); !Added.empty()) {
    Expected<GpuCode> Made = assemble(Job, Ptx + Added, Watcher);
    if (Made) {
      Made->Ptx.resize(Made->Ptx.size() - Added.size());
      Made->Forms = std::move(Forms);
      return Made;
    }
    // Forms may overfill the constant memory, and errors are to name the original's lines.
    consumeError(Made.takeError());
  }
  return assemble(Job, std::move(Ptx), Watcher);
}

} // namespace cxo
