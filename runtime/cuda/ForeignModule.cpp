// `cxo::cuda_module` and `cxo::cuda_kernel`.
#include "runtime/Access.h"
#include "runtime/Memory.h"
#include "runtime/cuda/CudaDevice.h"
#include "runtime/cuda/ForeignImage.h"

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstring>

namespace cxo {

using namespace rt;
using namespace rt::cuda;

struct detail::foreign_function {
  FunctionHandle Handle = nullptr;
  ForeignSignature Declared;
  std::vector<std::size_t> Sizes;
  unsigned MaxThreads = 0, StaticShared = 0;
  std::atomic<unsigned> DynamicShared = 0;
};

struct detail::foreign_module {
  foreign_module(CudaDevice &Gpu, std::string Name) : Gpu(Gpu), Name(std::move(Name)) {}
  ~foreign_module() {
    if (Handle)
      Gpu.Spent.add(
          {Image.size(), [&Api = Gpu.Api, Loaded = Handle] { Api.cuModuleUnload(Loaded); }});
  }

  CudaDevice &Gpu;
  const std::string Name;
  std::string Image;
  bool IsPtx = false;
  ModuleHandle Handle = nullptr;
  std::atomic<unsigned> Owners = 1;
  /// Whether a graph has one of its kernels, and may run it at any time.
  std::atomic<bool> Captured = false;

  std::mutex Lock;
  /// By the name that was asked for.
  std::map<std::string, std::unique_ptr<foreign_function>, std::less<>> Functions;
};

namespace {

using detail::argument_class;
using detail::foreign_function;
using detail::foreign_module;

constexpr int OldestVersion = 12040;
constexpr std::size_t LargestImage = std::size_t{1} << 31;
constexpr std::size_t MostNamesShown = 10;

//===--- Loading ---===//

CudaDevice &gpuFor(device On) {
  Device &Target = detail::access::use(On);
  if (!Target.Info.IsGpu)
    fail(error_kind::unsupported, "the CPU device cannot run PTX, cubins or fatbins");
  auto &Gpu = static_cast<CudaDevice &>(Target);
  const Driver &Api = Gpu.Api;
  if (Api.Version < OldestVersion || !Api.cuFuncGetParamInfo || !Api.cuFuncGetName ||
      !Api.cuModuleGetFunctionCount || !Api.cuModuleEnumerateFunctions)
    fail(error_kind::unsupported, "the NVIDIA driver is for CUDA ", Gpu.Api.versionName(),
         ", and cxo::cuda_module needs one for CUDA 12.4 or later");
  return Gpu;
}

void checkImageSize(std::size_t Size, std::string_view Name) {
  if (Size > LargestImage)
    fail(error_kind::invalid_argument, Name, " has more than ", Bytes{LargestImage});
}

std::string readFile(const char *Path, std::string_view Name) {
  const std::unique_ptr<std::FILE, int (*)(std::FILE *)> File(std::fopen(Path, "rbe"), std::fclose);
  std::string Contents;
  std::vector<char> Piece(1 << 16);
  while (const std::size_t Size = File ? std::fread(Piece.data(), 1, Piece.size(), &*File) : 0)
    checkImageSize(Contents.append(Piece.data(), Size).size(), Name);
  if (!File || std::ferror(File.get()))
    fail(error_kind::invalid_argument, "cannot read ", Name, ": ", std::strerror(errno));
  return Contents;
}

foreign_module *load(CudaDevice &Gpu, std::string Image, const std::string &Name) {
  auto Made = std::make_unique<foreign_module>(Gpu, Name);
  Made->IsPtx = prepareImage(Image, Name);
  Made->Image = std::move(Image);

  const CudaDevice::RelaxedScope Current(Gpu);
  auto [Status, Loaded, Log] = Gpu.loadModule(Made->Image.c_str());
  if (Status != Result::Success)
    fail(error_kind::unsupported, "the NVIDIA driver, which is for CUDA ", Gpu.Api.versionName(),
         ", cannot load ", Name, " on ", Gpu.Info.Name, ", which is sm_", Gpu.Info.Arch, ": ",
         Gpu.Api.describe(Status), Log);
  Made->Handle = Loaded;
  return Made.release();
}

//===--- Finding kernels ---===//

std::vector<std::string> symbolsOf(const foreign_module &Code) {
  CudaDevice &Gpu = Code.Gpu;
  unsigned Count = 0;
  Gpu.check(Gpu.Api.cuModuleGetFunctionCount(&Count, Code.Handle), "cuModuleGetFunctionCount");
  std::vector<FunctionHandle> Handles(Count);
  if (Count)
    Gpu.check(Gpu.Api.cuModuleEnumerateFunctions(Handles.data(), Count, Code.Handle),
              "cuModuleEnumerateFunctions");
  std::vector<std::string> Symbols;
  for (FunctionHandle Each : Handles) {
    const char *Symbol = nullptr;
    Gpu.check(Gpu.Api.cuFuncGetName(&Symbol, Each), "cuFuncGetName");
    Symbols.emplace_back(Symbol);
  }
  std::ranges::sort(Symbols);
  return Symbols;
}

std::string listOf(const std::vector<std::string> &Names) {
  std::string Text;
  for (std::size_t Index = 0; Index < std::min(Names.size(), MostNamesShown); ++Index)
    Text += concat(Index ? ", '" : "'", Names[Index], "'");
  if (Names.size() > MostNamesShown)
    Text += concat(" and ", Names.size() - MostNamesShown, " more");
  return Names.empty() ? "none" : Text;
}

std::string resolve(const foreign_module &Code, std::string_view Wanted) {
  std::vector<std::string> Names, Matches;
  for (const std::string &Symbol : symbolsOf(Code)) {
    if (Symbol == Wanted)
      return Symbol;
    if (Names.emplace_back(signatureOf(Symbol.c_str(), "").Name) == Wanted)
      Matches.push_back(Symbol);
  }
  if (Matches.empty())
    fail(error_kind::invalid_argument, Code.Name, " has no kernel '", Wanted, "'; it has ",
         listOf(Names));
  if (Matches.size() > 1)
    fail(error_kind::invalid_argument, Code.Name, " has several kernels '", Wanted,
         "'; name one by its symbol: ", listOf(Matches));
  return Matches.front();
}

std::unique_ptr<foreign_function> inspect(const foreign_module &Code, const std::string &Symbol) {
  CudaDevice &Gpu = Code.Gpu;
  auto Made = std::make_unique<foreign_function>();
  Gpu.check(Gpu.Api.cuModuleGetFunction(&Made->Handle, Code.Handle, Symbol.c_str()),
            "cuModuleGetFunction");
  // The driver tells the number of parameters only by refusing the next.
  for (std::size_t Offset = 0, Size = 0;;) {
    const Result Status =
        Gpu.Api.cuFuncGetParamInfo(Made->Handle, Made->Sizes.size(), &Offset, &Size);
    if (Status == Result::InvalidValue)
      break;
    Gpu.check(Status, "cuFuncGetParamInfo");
    Made->Sizes.push_back(Size);
  }
  Made->Declared = signatureOf(Symbol.c_str(), Code.IsPtx ? Code.Image : std::string_view());
  if (Made->Declared.Classes.size() != Made->Sizes.size())
    Made->Declared.Classes.assign(Made->Sizes.size(), argument_class::other);

  auto Get = [&](FunctionAttribute Which) {
    int Value = 0;
    Gpu.check(Gpu.Api.cuFuncGetAttribute(&Value, Which, Made->Handle), "cuFuncGetAttribute");
    return Value;
  };
  Made->MaxThreads = Get(FunctionAttribute::MaxThreadsPerBlock);
  Made->StaticShared = Get(FunctionAttribute::SharedSizeBytes);
  Made->DynamicShared = Get(FunctionAttribute::MaxDynamicSharedSizeBytes);
  return Made;
}

//===--- Launching ---===//

/// The error does not point to the name, since it may outlive the module.
template <class... Types>
[[noreturn]] void invalid(const foreign_function &Kernel, const Types &...Parts) {
  fail(error_kind::invalid_launch, "cannot launch kernel '", Kernel.Declared.Name, "': ", Parts...);
}

std::string describe(argument_class Class, std::size_t Size) {
  constexpr std::array Names = {"a value", "an integer", "a floating-point number", "a pointer"};
  return concat(Names[static_cast<int>(Class)], " of ", Bytes{Size});
}

void checkArgument(const foreign_function &Kernel, const Device &Target, std::size_t Index,
                   const detail::foreign_argument &Given) {
  using enum argument_class;
  const argument_class Class = Kernel.Declared.Classes[Index];
  const bool Agrees = Class == Given.kind || Class == other || Given.kind == other ||
                      (Kernel.Declared.FromPtx && Class == integer && Given.kind == pointer);
  if (!Agrees || Given.size != Kernel.Sizes[Index])
    invalid(Kernel, "parameter ", Index + 1, " is ", describe(Class, Kernel.Sizes[Index]),
            " and its argument is ", describe(Given.kind, Given.size));
  if (Given.owner && !reaches(Target, *Given.owner))
    invalid(Kernel, "the buffer for parameter ", Index + 1, whyUnreached(Target, *Given.owner));
}

void fit(foreign_module &Code, foreign_function &Kernel, const launch_config &Config) {
  CudaDevice &Gpu = Code.Gpu;
  if (volume(Config.block) > Kernel.MaxThreads)
    invalid(Kernel, "a block of it holds ", Kernel.MaxThreads, " threads, and the block is ",
            Config.block);
  const std::size_t Room = Gpu.Info.Max.SharedBytes;
  if (Config.shared_bytes > Room - Kernel.StaticShared)
    invalid(Kernel, "it needs ", Kernel.StaticShared, " bytes of static and ", Config.shared_bytes,
            " of dynamic shared memory, and a block on ", Gpu.Info.Id, " has ", Room);

  auto Set = [&](FunctionAttribute Which, std::size_t Value) {
    Gpu.check(Gpu.Api.cuFuncSetAttribute(Kernel.Handle, Which, static_cast<int>(Value)),
              "cuFuncSetAttribute");
  };
  // All at once, so that no thread lowers the limit under another's launch.
  if (Config.shared_bytes > Kernel.DynamicShared) {
    Set(FunctionAttribute::MaxDynamicSharedSizeBytes, Room - Kernel.StaticShared);
    Kernel.DynamicShared = Room - Kernel.StaticShared;
  }
  if (volume(Config.cluster) > PortableClusterBlocks && Gpu.Info.Max.ClusterBlocks > 1)
    Set(FunctionAttribute::NonPortableClusterSizeAllowed, 1);
}

} // namespace

detail::module_handle::module_handle(const module_handle &other) noexcept : module_(other.module_) {
  ++module_->Owners;
}

detail::module_handle &detail::module_handle::operator=(const module_handle &other) noexcept {
  module_handle Copy(other);
  std::swap(module_, Copy.module_);
  return *this;
}

detail::module_handle::~module_handle() {
  if (--module_->Owners != 0)
    return;
  const auto Retire = [](foreign_module *Unused) {
    std::shared_ptr<foreign_module> Last(Unused);
    if (Unused->Captured)
      Unused->Gpu.keepForever(std::move(Last));
    else
      Unused->Gpu.keepUntilIdle(std::move(Last));
  };
  if (HostCall *Running = HostCall::current())
    Running->keep(std::shared_ptr<foreign_module>(module_, Retire));
  else
    Retire(module_);
}

cuda_module cuda_module::from_file(device on, const char *path) {
  CudaDevice &Gpu = gpuFor(on);
  if (!path)
    fail(error_kind::invalid_argument, "the path of the module is null");
  const std::string Name = concat("'", path, "'");
  return cuda_module(load(Gpu, readFile(path, Name), Name));
}

cuda_module cuda_module::from_memory(device on, const void *image, std::size_t bytes) {
  CudaDevice &Gpu = gpuFor(on);
  const std::string Name = "the module";
  checkImageSize(bytes, Name);
  return cuda_module(
      load(Gpu, image ? std::string(static_cast<const char *>(image), bytes) : "", Name));
}

cuda_kernel cuda_module::kernel(const char *name) const {
  HostCall::refuseWithin();
  foreign_module &Code = module_.get();
  const std::string_view Wanted = name ? name : "";
  const CudaDevice::RelaxedScope Current(Code.Gpu);
  const std::scoped_lock Guard(Code.Lock);
  auto Found = Code.Functions.find(Wanted);
  if (Found == Code.Functions.end())
    Found = Code.Functions.emplace(Wanted, inspect(Code, resolve(Code, Wanted))).first;
  return {module_, *Found->second};
}

void *cuda_module::find_variable(const char *symbol, std::size_t element_size,
                                 std::size_t alignment, std::size_t &count) const {
  HostCall::refuseWithin();
  const foreign_module &Code = module_.get();
  const char *Wanted = symbol ? symbol : "";
  const CudaDevice::RelaxedScope Current(Code.Gpu);
  Address Memory = 0;
  std::size_t Size = 0;
  const Result Status = Code.Gpu.Api.cuModuleGetGlobal(&Memory, &Size, Code.Handle, Wanted);
  if (Status == Result::NotFound || Status == Result::InvalidValue)
    fail(error_kind::invalid_argument, Code.Name, " has no variable '", Wanted, "'");
  Code.Gpu.check(Status, "cuModuleGetGlobal");
  if (Size % element_size != 0 || Memory % alignment != 0)
    fail(error_kind::invalid_argument, "the variable '", Wanted, "', of ", Bytes{Size},
         ", does not hold whole, aligned elements of ", Bytes{element_size});
  count = Size / element_size;
  return toPointer(Memory);
}

void cuda_kernel::queue(stream &s, const launch_config &config,
                        const detail::foreign_argument *arguments, void **addresses,
                        std::size_t count) const {
  Stream &On = detail::access::get(s);
  foreign_module &Code = module_.get();
  foreign_function &Kernel = *function_;
  CudaDevice &Gpu = Code.Gpu;
  if (&On.Owner != &Gpu)
    invalid(Kernel, "it is loaded on ", Gpu.Info.Id, " and the stream is on ", On.Owner.Info.Id);
  if (count != Kernel.Sizes.size())
    invalid(Kernel, "it has ", Kernel.Sizes.size(), " parameters and was given ", count,
            " arguments");
  for (std::size_t Index = 0; Index < count; ++Index) {
    checkArgument(Kernel, Gpu, Index, arguments[Index]);
    addresses[Index] = const_cast<void *>(arguments[Index].value);
  }

  const CudaDevice::Scope Current(Gpu);
  fit(Code, Kernel, config);
  if (config.grid.x == 0 || config.grid.y == 0 || config.grid.z == 0)
    return;
  const auto Handle = static_cast<StreamHandle>(On.native());
  CaptureStatus Capture = CaptureStatus::None;
  if (Gpu.Api.cuStreamIsCapturing(Handle, &Capture); Capture != CaptureStatus::None)
    Code.Captured = true;

  switch (const Result Status = Gpu.Api.launch(Kernel.Handle, config, false, Handle, addresses)) {
  case Result::InvalidValue:
  case Result::LaunchOutOfResources:
  case Result::CooperativeLaunchTooLarge:
  case Result::InvalidClusterSize:
    invalid(Kernel, "the CUDA driver refuses the grid ", config.grid, ", the block ", config.block,
            " and the cluster ", config.cluster, ": ", Gpu.Api.describe(Status));
  default:
    Gpu.check(Status, "cuLaunchKernelEx");
  }
}

} // namespace cxo
