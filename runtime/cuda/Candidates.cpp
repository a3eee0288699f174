// Forms are assembled as libraries. Loading PTX as a module holds up all launches while it is
// assembled, and the driver's linker makes relocatable code, which needs more registers.
//
// Failures go through `Driver::check` and not the device's, since the news of a lost GPU is for the
// program's own threads.
#include "runtime/cuda/Candidates.h"

#include "runtime/Variables.h"
#include "runtime/cuda/Verdicts.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <future>
#include <thread>

namespace cxo::rt::cuda {
namespace {

/// The driver sets this much aside for every thread, and stops the GPU to make room for more.
constexpr int FreeLocalBytes = 512;

Address addressIn(const Driver &Api, ModuleHandle Loaded, const char *Symbol) {
  Address Memory = 0;
  std::size_t Size = 0;
  Api.check(Api.cuModuleGetGlobal(&Memory, &Size, Loaded, Symbol), "cuModuleGetGlobal");
  return Memory;
}

} // namespace

Signature::Signature(const Launch &Work)
    : Grid(Work.Grid), Block(Work.Block), Cluster(Work.Cluster), SharedBytes(Work.SharedBytes),
      Proved(Work.Proved), Cooperative(Work.Cooperative), TakesVariants(takesVariants(Work)),
      TakesMerging(takesMerging(Work)) {
  Count = std::min(Work.Kernel.Special.Size, Values.size());
  for (std::uint32_t Index = 0; Index < Count; ++Index) {
    const abi::IntegerField &Field = Work.Kernel.Special[Index];
    const char *Bytes = static_cast<const char *>(Work.Arguments[Field.ParamIndex]) + Field.Offset;
    // Copies of a known size need no call.
    if (Field.Size == 8)
      std::memcpy(&Values[Index], Bytes, 8);
    else if (Field.Size == 4)
      std::memcpy(&Values[Index], Bytes, 4);
    else
      std::memcpy(&Values[Index], Bytes, Field.Size);
  }
}

std::uint64_t Signature::hash() const {
  std::uint64_t Hash = 0;
  const auto Mix = [&](std::uint64_t Word) {
    Hash = (std::rotl(Hash, 23) ^ Word) * 0x9e3779b97f4a7c15;
  };
  for (const dim3 Dim : {Grid, Block, Cluster})
    Mix(Dim.x | std::uint64_t{Dim.y} << 32 | std::uint64_t{Dim.z} << 48);
  Mix(std::uint64_t{SharedBytes} << 32 | Proved << 1 | Cooperative);
  for (std::uint32_t Index = 0; Index < Count; ++Index)
    Mix(Values[Index]);
  return Hash;
}

bool Signature::takes(const EntryPoint &Variant, const CudaDevice &Gpu) const {
  const std::uint64_t Blocks = volume(Variant.place(Grid, Proved).Grid);
  return TakesVariants && (Variant.Merged == 1 || (TakesMerging && Blocks < volume(Grid) &&
                                                   Blocks >= Gpu.Info.Multiprocessors));
}

bool needsMoreLocalMemory(const Driver &Api, const EntryPoint &Form, const EntryPoint &Usual) {
  constexpr auto Size = FunctionAttribute::LocalSizeBytes;
  int Needed = 0, Before = 0;
  return Api.cuFuncGetAttribute(&Needed, Size, Form.Handle) != Result::Success ||
         Api.cuFuncGetAttribute(&Before, Size, Usual.Handle) != Result::Success ||
         Needed > std::max(Before, FreeLocalBytes);
}

bool splitsGrid(const CudaDevice &Gpu, const Signature &Fixed, const EntryPoint &Form,
                const EntryPoint &Usual) {
  bool Failed = false;
  const auto AllResident = [&](const EntryPoint &Each) {
    int Blocks = 0;
    Failed |= Gpu.Api.cuOccupancyMaxActiveBlocksPerMultiprocessor(
                  &Blocks, Each.Handle, static_cast<int>(volume(Fixed.Block)), Fixed.SharedBytes) !=
              Result::Success;
    return volume(Each.place(Fixed.Grid, Fixed.Proved).Grid) <=
           static_cast<std::uint64_t>(Blocks) * Gpu.Info.Multiprocessors;
  };
  return (AllResident(Usual) && !AllResident(Form)) || Failed;
}

Candidates::Candidates(CudaModule &Code, const abi::Kernel &Kernel, const Signature &Fixed)
    : Code(Code), Gpu(static_cast<CudaDevice &>(Code.Owner)), Api(Gpu.Api), Kernel(Kernel),
      Fixed(Fixed) {
  const auto IsLoaded = [&](const auto &Each) {
    return Each.Arch == Code.code().Arch && Each.Suffix == Code.code().Suffix;
  };
  const auto *Text = std::ranges::find_if(Code.Image.Codes, [&](const abi::Code &Each) {
    return Each.Kind == abi::CodeKind::Ptx && IsLoaded(Each);
  });
  if (Text == Code.Image.Codes.end())
    throw ptx::Unsuitable("the program has no PTX for it");
  const ptx::Module Original(Text->Bytes.Data);

  bool Unmerged = false;
  for (const abi::Variant &Each : Kernel.Variants) {
    const EntryPoint Entry = EntryPoint::of(Each);
    if (!IsLoaded(Each) || !Fixed.takes(Entry, Gpu) || Forms.size() + 1 == MostForms)
      continue;
    add(Original, Each.Symbol, Entry);
    Unmerged |= Each.Merged == 1 && !Each.Trial;
  }
  if (!Unmerged)
    add(Original, Kernel.Symbol, {.Faultless = Kernel.Faultless != 0});
}

void Candidates::add(const ptx::Module &Original, const char *Symbol, EntryPoint Entry) {
  const auto [Grid, TagBits] = Entry.place(Fixed.Grid, Fixed.Proved);
  ptx::Facts Known = {{}, Grid, Fixed.Block, Fixed.SharedBytes, TagBits};
  for (std::uint32_t Index = 0; Index < Fixed.Count; ++Index)
    Known.Fields.push_back({Kernel.Special[Index], Fixed.Values[Index]});
  Forms.push_back({Symbol, Entry, ptx::specialize(Original, Symbol, Known)});

  for (const abi::Variable &Each : Code.Image.Variables)
    if (Each.Kind != abi::VariableKind::Constant &&
        std::ranges::count(Forms.back().Ptx.Constants, Each.Symbol))
      throw ptx::Unsuitable(concat("it could not follow the changes of '", Each.Name, "'"));
}

std::uint64_t Candidates::key() const {
  std::uint64_t Key = hashBytes(concat(Gpu.Info.Name, Gpu.Info.Arch, " ", Gpu.Info.Multiprocessors,
                                       " ", Api.Version, " ", Fixed.hash()));
  for (const Form &Each : Forms)
    Key = hashBytes(Each.Ptx.Text, Key);
  return Key;
}

std::size_t Candidates::assemble(std::optional<std::size_t> Only) {
  const std::size_t Count = Only ? 1 : Forms.size();
  std::atomic<std::size_t> Next = 0, Taken = 0;
  const auto Work = [&] {
    const CudaDevice::RelaxedScope Current(Gpu);
    for (std::size_t Index = Next++; Index < Count; Index = Next++) {
      Form &Each = Forms[Only.value_or(Index)];
      if (Api.cuLibraryLoadData(&Each.Assembled, Each.Ptx.Text.c_str(), nullptr, nullptr, 0,
                                nullptr, nullptr, 0) == Result::Success)
        ++Taken;
      else
        Each.Assembled = nullptr;
    }
  };
  // At least half of the cores stay the program's.
  std::vector<std::future<void>> Helpers;
  while (Helpers.size() + 1 < std::min<std::size_t>(Count, std::thread::hardware_concurrency() / 2))
    Helpers.push_back(std::async(std::launch::async, Work));
  Work();
  Helpers.clear();
  return Taken;
}

EntryPoint Candidates::load(std::size_t Index, const EntryPoint &Usual) const {
  ModuleHandle Loaded = nullptr;
  Api.check(Api.cuLibraryGetModule(&Loaded, Forms[Index].Assembled), "cuLibraryGetModule");
  EntryPoint Entry = Forms[Index].Entry;
  Api.check(Api.cuModuleGetFunction(&Entry.Handle, Loaded, Forms[Index].Symbol),
            "cuModuleGetFunction");
  fitLaunch(Entry, Usual);
  shareVariables(Forms[Index].Ptx, Loaded);
  return Entry;
}

void Candidates::fitLaunch(const EntryPoint &Entry, const EntryPoint &Usual) const {
  using enum FunctionAttribute;
  const auto Set = [&](FunctionAttribute Which, int Value) {
    Api.check(Api.cuFuncSetAttribute(Entry.Handle, Which, Value), "cuFuncSetAttribute");
  };
  if (Fixed.SharedBytes)
    Set(MaxDynamicSharedSizeBytes, static_cast<int>(Fixed.SharedBytes));
  if (volume(Fixed.Cluster) > PortableClusterBlocks)
    Set(NonPortableClusterSizeAllowed, 1);
  if (needsMoreLocalMemory(Api, Entry, Usual))
    throw ptx::Unsuitable("it needs more local memory");
  if (splitsGrid(Gpu, Fixed, Entry, Usual))
    throw ptx::Unsuitable("its blocks would no longer all run at once");
}

void Candidates::shareVariables(const ptx::Specialized &Ptx, ModuleHandle Loaded) const {
  if (!Ptx.Globals.empty()) {
    std::vector<Address> Table = {0};
    for (const std::string &Name : Ptx.Globals)
      Table.push_back(addressIn(Api, Code.handle(), Name.c_str()));
    Gpu.write(toPointer(addressIn(Api, Loaded, ptx::TableName)), Table.data(),
              Table.size() * sizeof(Address));
  }
  for (const abi::Variable &Each : Code.Image.Variables)
    if (std::ranges::count(Ptx.Constants, Each.Symbol))
      Gpu.variables().followConstant(Each, toPointer(addressIn(Api, Loaded, Each.Symbol)));
}

} // namespace cxo::rt::cuda
