// Records what each finished kernel needs from its launch: variables, shared memory and stack.
#include "ir/Marks.h"
#include "ir/Reach.h"
#include "ir/Rewrite.h"
#include "pipeline/Passes.h"

using namespace llvm;

namespace cxo {
namespace {

constexpr std::uint64_t MostStaticShared = 48 * 1024, MostConstant = 64 * 1024;
/// Allowances for a frame's saved registers, and for one instruction's spill.
constexpr std::uint64_t FrameBytes = 256, SpillBytes = 8;

std::uint64_t frameEstimate(const Function &F) {
  const DataLayout &Layout = F.getDataLayout();
  std::uint64_t Bytes = FrameBytes;
  for (const Argument &Arg : F.args())
    Bytes += Arg.getPassPointeeByValueCopySize(Layout);
  for (const Instruction &I : instructions(F)) {
    Bytes += SpillBytes;
    if (const auto *Slot = dyn_cast<AllocaInst>(&I); Slot && Slot->isStaticAlloca())
      Bytes +=
          Slot->getAllocationSize(Layout).value_or(TypeSize::getZero()) + Slot->getAlign().value();
  }
  return Bytes;
}

void measure(Function &Entry, const GlobalSet &Reached, Unit &U) {
  Kernel &K = U.kernelOf(Entry);
  const DataLayout &Layout = Entry.getDataLayout();
  std::uint64_t Shared = 0;
  std::uint64_t Stack = 0;
  for (const GlobalValue *G : Reached) {
    if (const std::optional<unsigned> Index = mirrorIndex(*G))
      K.Variables.insert(*Index);
    else if (markOf(*G, mark::Role) == "shared")
      Shared += Layout.getTypeAllocSize(G->getValueType());
    else if (isa<Function>(G) && !G->isDeclaration() && !U.Device.Gpu)
      Stack += frameEstimate(*cast<Function>(G));
  }
  if (!U.Device.Gpu)
    K.CpuStackBytes = std::min<std::uint64_t>(Stack, UINT32_MAX);
  const bool CanFault = any_of(
      Reached, [](const GlobalValue *G) { return G->getName().starts_with("__cxo_fault_on_gpu"); });
  if (Entry.hasFnAttribute(mark::Variant)) {
    for (Variant &Each : K.Variants)
      Each.CanFault |= CanFault && Each.Symbol == Entry.getName();
    return;
  }
  K.GpuCanFault |= CanFault;
  Shared = std::max<std::uint64_t>(Shared, K.SharedBytes);
  K.SharedBytes = std::min<std::uint64_t>(Shared, UINT32_MAX);
  if (Shared > MostStaticShared)
    U.report({Severity::Error,
              K.Info.Where,
              "kernel '" + K.Info.Name + "' has " + std::to_string(Shared) +
                  " bytes of static shared memory, but a GPU allows " +
                  std::to_string(MostStaticShared),
              {{{}, "dynamic shared memory can be larger"}}});
}

/// A file's kernels share one bank of constant memory.
void checkConstantMemory(Module &M, Unit &U) {
  std::uint64_t Bytes = 0;
  for (const GlobalVariable &Var : M.globals()) {
    const std::optional<unsigned> Index = mirrorIndex(Var);
    if (!Index || markOf(Var, mark::Role) != "constant")
      continue;
    const Variable &Described = U.Variables[*Index];
    Bytes = alignTo(Bytes, Described.Align) + Described.Size;
    const auto User =
        find_if(U.Kernels, [&](const Kernel &K) { return K.Variables.contains(*Index); });
    if (Bytes > MostConstant && User != U.Kernels.end())
      return U.report({Severity::Error,
                       User->Info.Where,
                       "with '" + Described.Name + "', this file's kernels use " +
                           std::to_string(Bytes) + " bytes of constant memory, but a GPU has " +
                           std::to_string(MostConstant),
                       {{{}, "a cxo::device_global can be larger"}}});
  }
}

} // namespace

void measureResources(Module &M, Unit &U) {
  ReferenceGraph Graph;
  for (Function *Entry : entryPoints(M))
    measure(*Entry, Graph.reachableInLaunch(*Entry), U);
  for (GlobalVariable &Var : make_early_inc_range(M.globals())) {
    Var.removeDeadConstantUsers();
    if (Var.use_empty())
      Var.eraseFromParent();
  }
  checkConstantMemory(M, U);
}

} // namespace cxo
