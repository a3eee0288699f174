#include "runtime/cuda/ReadyForms.h"

#include <algorithm>
#include <span>

namespace cxo::rt::cuda {
namespace {

bool allows(abi::Dim3 Wanted, dim3 Given) {
  return Wanted.X == 0 || Given == dim3{Wanted.X, Wanted.Y, Wanted.Z};
}

/// Launches with one signature may differ in the fields that it has no room for.
bool holds(const abi::FixedField &Wanted, const abi::Kernel &Kernel, const Signature &Fixed) {
  for (std::uint32_t Index = 0; Index < Fixed.Count; ++Index) {
    const abi::IntegerField &Field = Kernel.Special[Index];
    if (Field.ParamIndex == Wanted.Field.ParamIndex && Field.Offset == Wanted.Field.Offset &&
        Field.Size == Wanted.Field.Size)
      return Fixed.Values[Index] == Wanted.Value;
  }
  return false;
}

} // namespace

std::vector<ReadyForm> loadReadyForms(CudaModule &Code, const abi::Kernel &Kernel,
                                      const EntryPoint &Usual) {
  const Driver &Api = static_cast<CudaDevice &>(Code.Owner).Api;
  const abi::Code &Loaded = Code.code();
  const auto *List = std::ranges::find_if(Code.Image.Codes, [&](const abi::Code &Each) {
    return Each.Kind == abi::FormList && Each.Arch == Loaded.Arch && Each.Suffix == Loaded.Suffix;
  });
  if (Loaded.Kind != abi::CodeKind::Cubin || List == Code.Image.Codes.end())
    return {};
  std::vector<ReadyForm> Found;
  for (const abi::Form &Each : std::span(reinterpret_cast<const abi::Form *>(List->Bytes.Data),
                                         List->Bytes.Size / sizeof(abi::Form))) {
    if (&Code.Image.Kernels[Each.KernelIndex] != &Kernel)
      continue;
    EntryPoint Entry = EntryPoint::of(Each.Entry);
    int Threads = 0;
    if (Api.cuModuleGetFunction(&Entry.Handle, Code.handle(), Each.Entry.Symbol) !=
            Result::Success ||
        Api.cuFuncGetAttribute(&Threads, FunctionAttribute::MaxThreadsPerBlock, Entry.Handle) !=
            Result::Success ||
        needsMoreLocalMemory(Api, Entry, Usual))
      continue;
    Entry.MaxThreads = Threads;
    Found.push_back({&Each, Entry});
  }
  return Found;
}

bool serves(const ReadyForm &Form, const Launch &Work, const Signature &Fixed,
            const EntryPoint &Usual) {
  const auto &Gpu = static_cast<const CudaDevice &>(Work.Code.Owner);
  const abi::Form &Wanted = *Form.Described;
  return Fixed.takes(Form.Entry, Gpu) && allows(Wanted.Grid, Fixed.Grid) &&
         allows(Wanted.Block, Fixed.Block) && volume(Fixed.Block) <= Form.Entry.MaxThreads &&
         std::ranges::all_of(
             Wanted.Fields,
             [&](const abi::FixedField &Each) { return holds(Each, Work.Kernel, Fixed); }) &&
         !splitsGrid(Gpu, Fixed, Form.Entry, Usual);
}

bool isComplete(const ReadyForm &Form, const Signature &Fixed) {
  const abi::Form &Wanted = *Form.Described;
  return Wanted.Grid.X != 0 && Wanted.Block.X != 0 && Wanted.Fields.Size == Fixed.Count &&
         Fixed.SharedBytes == 0;
}

} // namespace cxo::rt::cuda
