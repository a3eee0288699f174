// Other compilers' modules and DLPack tensors, against the fake driver.
#include "GpuPrograms.h"

#include "runtime/Access.h"
#include "runtime/DlPack.h"
#include "runtime/cuda/CudaDevice.h"
#include "runtime/cuda/ForeignImage.h"

#include <cxo/async.hpp>
#include <cxo/copy.hpp>
#include <cxo/cuda_module.hpp>
#include <cxo/dlpack.hpp>
#include <cxo/host_buffer.hpp>
#include <cxo/tensor.hpp>

#include <complex>
#include <cstring>

#include <elf.h>

namespace cxo::test {
namespace {

using namespace rt::dlpack;
using testing::ElementsAre;

//===--- Modules ---===//

constexpr std::string_view Ptx =
    "\xef\xbb\xbf.version 7.0\r\n// .entry add(.param .f32 old)\r\n"
    ".entry add_more(.param .f32 a)\r\n"
    ".visible .entry add(\r\n.param .u64 out, /* a, b) */\r\n.param .u32 amount\r\n)";

cuda_module load(std::string_view Image) {
  return cuda_module::from_memory(device(), Image.data(), Image.size());
}

cuda_kernel adder() {
  state().Kernels["add"] = {{8, 4}, [](void *const *Arguments) {
                              EXPECT_EQ(state().Unloads, 0U);
                              **static_cast<int **>(Arguments[0]) +=
                                  *static_cast<int *>(Arguments[1]);
                            }};
  return load(Ptx).kernel("add");
}

PROCESS_TEST(Modules, RunAndOutliveTheirWork) {
  stream S;
  auto Data = buffer<int>::from_host(S, {1, 1});
  state().Stalled = true;
  {
    const cuda_kernel Add = adder();
    Add.launch(S, {}, Data, 2);
    Add.launch(S, {.grid = {0}}, Data, 100);
    Add.launch(S, {.grid = {16}, .shared_bytes = 100'000, .cluster = {16}}, Data.subslice(1, 1),
               3U);
  }
  EXPECT_EQ(state().LastLaunch.Cluster, dim3{16});
  EXPECT_THAT(Data.to_vector(S), ElementsAre(3, 4));
  state().Stalled = false;
  EXPECT_TRUE(fake::eventually([] { return state().Unloads == 1; }));
}

PROCESS_TEST(Modules, LaunchLazilyAndKeepTheirArguments) {
  using Ints = buffer<int>;
  const cuda_kernel Add = adder();
  Ints Data = Ints::from_host({1, 1}).sync();
  operation<> Later = Add.launch({}, Data.subslice(1, 1), 2);
  operation<std::vector<int>> Read = Data.to_vector();
  Data = {};
  EXPECT_EQ(state().Launches, 0U);
  EXPECT_THAT((std::move(Later) >> std::move(Read)).sync(), ElementsAre(1, 3));
  EXPECT_ERROR(invalid_launch, "it has 2 parameters and was given 0", Add.launch({}).sync());
  EXPECT_ERROR(invalid_launch, "moved from", Add.launch({}, Ints(), 1).sync());

  // Only the recording is left to keep this buffer.
  Data = Ints::zeroed(1).sync();
  const int *Memory = Data.data();
  const graph Replayed([](cuda_kernel Kernel, Ints &Taken) -> task<> {
    co_await Kernel.launch({}, Ints(std::move(Taken)), 5);
  }(Add, Data));
  (Replayed.replay() >> Replayed.replay()).sync();
  EXPECT_EQ(*Memory, 10);
}

PROCESS_TEST(Modules, RefuseWrongLaunches) {
  stream S, Other(device::cuda(1));
  auto Data = buffer<int>::zeroed(S, 1);
  const cuda_kernel Add = adder();
  EXPECT_ERROR(invalid_launch, "'add': it has 2 parameters and was given 0", Add.launch(S, {}));
  EXPECT_ERROR(invalid_launch, "2 is an integer of 4 bytes and its argument is an integer of 8",
               Add.launch(S, {}, Data, Data.size()));
  EXPECT_ERROR(invalid_launch, "its argument is a floating-point", Add.launch(S, {}, Data, 1.0F));
  EXPECT_ERROR(invalid_launch, "parameter 1 is on cuda:1",
               Add.launch(S, {}, buffer<int>::zeroed(Other, 1), 1));
  EXPECT_ERROR(invalid_launch, "moved from", Add.launch(S, {}, buffer<int>(), 1));
  EXPECT_ERROR(invalid_launch, "loaded on cuda:0", Add.launch(Other, {}, Data, 1));
  EXPECT_ERROR(invalid_launch, "holds 1024 threads", Add.launch(S, {.block = {1025}}, Data, 1));
  EXPECT_ERROR(invalid_launch, "dynamic shared", Add.launch(S, {.shared_bytes = 1 << 20}, Data, 1));
  EXPECT_ERROR(invalid_launch, "refuses the grid (999, 1, 1)",
               Add.launch(S, {.grid = {999}, .cooperative = true}, Data, 1));
  EXPECT_EQ(state().Launches, 0U);
}

PROCESS_TEST(Modules, FindKernelsAndVariablesByName) {
  for (const char *Symbol : {"_ZN3lib3setIiEEvPT_S1_", "_Z1fi", "_Z1ff"})
    state().Kernels[Symbol] = {{4}, nullptr};
  state().Globals["table"] = 12;
  const cuda_module Code = load(Ptx);
  stream S;
  Code.kernel("_Z1ff").launch(S, {}, 1.0F);
  EXPECT_ERROR(invalid_launch, "'lib::set<int>': it has 1",
               Code.kernel("lib::set<int>").launch(S, {}));
  EXPECT_ERROR(invalid_argument, "by its symbol: '_Z1ff', '_Z1fi'", Code.kernel("f"));
  EXPECT_ERROR(invalid_argument, "no kernel 'g'; it has 'f', 'f', 'lib::set<int>'",
               Code.kernel("g"));
  EXPECT_EQ(Code.variable<int>("table").size(), 3U);
  EXPECT_ERROR(invalid_argument, "does not hold whole", Code.variable<double>("table"));
  EXPECT_ERROR(invalid_argument, "has no variable 'other'", Code.variable<int>("other"));
}

TEST(Modules, TellParametersFromSymbols) {
  using enum detail::argument_class;
  // void (anonymous namespace)::k<std::pair<int, float>>(float const*, std::pair<int, float>,
  // unsigned long, double)
  const auto Found = rt::cuda::signatureOf("_ZN12_GLOBAL__N_11kISt4pairIifEEEvPKfT_md", "");
  EXPECT_EQ(Found.Name, "(anonymous namespace)::k<std::pair<int, float> >");
  EXPECT_THAT(Found.Classes, ElementsAre(pointer, other, integer, floating));
  EXPECT_THAT(rt::cuda::signatureOf("k", ".entry k(.param .align 8 .b8 s[16], .param .b32 x,"
                                         ".param .u64 .ptr .align 1 p, .param .f64 d)")
                  .Classes,
              ElementsAre(other, other, pointer, floating));
}

PROCESS_TEST(Modules, RefuseWhatIsNoCode) {
  struct {
    Elf64_Ehdr Header;
    Elf64_Shdr Section;
    char Text[8];
  } Cubin = {};
  std::memcpy(Cubin.Header.e_ident, ELFMAG "\2", 5);
  Cubin.Header.e_shoff = sizeof Cubin.Header;
  Cubin.Header.e_shnum = 1;
  Cubin.Header.e_shentsize = sizeof Cubin.Section;
  Cubin.Section.sh_offset = sizeof Cubin - sizeof Cubin.Text;
  Cubin.Section.sh_size = sizeof Cubin.Text;
  const std::string_view Bytes(reinterpret_cast<const char *>(&Cubin), sizeof Cubin);
  EXPECT_ERROR(invalid_argument, "is an ELF file but no cubin", load(Bytes));
  Cubin.Header.e_machine = EM_CUDA;
  constexpr std::string_view Fatbin("\x50\xed\x55\xba\1\0\x10\0\2\0\0\0\0\0\0\0ab", 18);
  for (const std::string_view Whole : {Bytes, Fatbin}) {
    load(Whole);
    for (std::size_t Size = 4; Size < Whole.size(); ++Size)
      EXPECT_ERROR(invalid_argument, "is cut short", load(Whole.substr(0, Size)));
  }

  EXPECT_ERROR(invalid_argument, "is not PTX, a cubin or a fatbin", load(""));
  EXPECT_ERROR(invalid_argument, "is not PTX", load("__global__ void k() {}"));
  EXPECT_ERROR(unsupported, "(FAKE_ERROR_222)\nlog of new .version", load("new .version"));
  EXPECT_ERROR(invalid_argument, "cannot read '/no/such.ptx': No such file",
               cuda_module::from_file(device(), "/no/such.ptx"));
  EXPECT_ERROR(invalid_argument, "Is a directory", cuda_module::from_file(device(), "/"));
  EXPECT_ERROR(unsupported, "the CPU device cannot", cuda_module::from_file(device::cpu(), "/"));
}

PROCESS_TEST(Modules, NeedANewerDriver) {
  state().Version = 12030;
  EXPECT_ERROR(unsupported, "is for CUDA 12.3, and cxo::cuda_module needs", load(Ptx));
}

//===--- DLPack ---===//

Versioned &open(DLManagedTensorVersioned *Made) { return *reinterpret_cast<Versioned *>(Made); }

/// A tensor of six floats on the first GPU, which counts how often it is deleted.
struct Foreign {
  operator DLManagedTensorVersioned *() {
    return reinterpret_cast<DLManagedTensorVersioned *>(&Is);
  }

  std::array<float, 12> Values = {};
  std::array<std::int64_t, 2> Shape = {2, 3}, Strides = {3, 1};
  std::atomic<int> Deleted = 0;
  Versioned Is = {
      1,    0,
      this, [](Versioned *Self) { ++static_cast<Foreign *>(Self->Context)->Deleted; },
      0,    {Values.data(), Place::Cuda, 0, 2, 2, 32, 1, Shape.data(), Strides.data(), 0}};
};

PROCESS_TEST(DlPack, ExportsDescribeTheirBuffers) {
  stream S(device::cuda(1));
  const auto Data = buffer<bfloat16>::zeroed(S, 6);
  Versioned &Made = open(to_dlpack(Data, {3, 1, 2}));
  const Tensor &Is = Made.Described;
  EXPECT_EQ(Is.Data, Data.data());
  EXPECT_EQ(std::tuple(Made.Major, Made.Flags, Is.Where, Is.Ordinal, Is.Code, Is.Bits),
            std::tuple(1U, ReadOnlyFlag, Place::Cuda, 1, 4, 16));
  EXPECT_THAT(std::span(Is.Strides, Is.Rank), ElementsAre(2, 2, 1));
  EXPECT_ERROR(invalid_argument, "the shape (2, 2) has 4 elements", to_dlpack(Data, {2, 2}));
  EXPECT_ERROR(invalid_argument, "no tensor has the shape", to_dlpack(Data, {-2, -3}));
  EXPECT_ERROR(invalid_argument, "moved from", to_dlpack(buffer<int>()));

  Versioned &Pinned = open(to_dlpack(pinned_buffer<std::complex<float>>::zeroed(device(), 1)));
  EXPECT_EQ(std::tuple(Pinned.Flags, Pinned.Described.Where, Pinned.Described.Code),
            std::tuple(0U, Place::CudaHost, 5));
  Pinned.Deleter(&Pinned);
  // The fake has a default stream only on the first GPU.
  fake::failNext("cuStreamGetCtx", Result::InvalidValue);
  Made.Deleter(&Made);
}

PROCESS_TEST(DlPack, ExportsOutliveTheBufferAndTheDefaultStreamsWork) {
  stream S;
  Versioned &Made = open(to_dlpack(buffer<int>::zeroed(S, 1)));
  void *Memory = Made.Described.Data;
  S.sync();
  fake::runEverything();
  state().Stalled = true;
  auto &Gpu = static_cast<rt::cuda::CudaDevice &>(detail::access::get(device()));
  Gpu.Api.cuMemsetD32Async(rt::cuda::toAddress(Memory), 1, 1, nullptr);
  const auto Other = buffer<int>::zeroed(S, 1);
  Made.Deleter(&Made);
  S.sync();
  EXPECT_TRUE(fake::isAllocated(Memory));
  fake::runEverything();
  EXPECT_FALSE(fake::isAllocated(Memory));
}

PROCESS_TEST(DlPack, ExportsATensorInItsShape) {
  stream S(device::cpu());
  const dlpack_tensor<int> Same(device::cpu(), to_dlpack(tensor<int, 2>::uninitialized(S, {2, 3})));
  EXPECT_THAT(Same.shape(), ElementsAre(2, 3));
  // Its strides may be any.
  static_assert(!detail::host_range<dlpack_tensor<int>, const int>);
}

PROCESS_TEST(DlPack, RoundTripsOnBothDevices) {
  for (const device On : {device::cuda(), device::cpu()}) {
    stream S(On);
    auto Data = buffer<int>::from_host(S, {1, 2, 3, 4});
    const dlpack_tensor<int> Old(On, to_dlpack<DLManagedTensor>(Data, {2, 2}));
    const dlpack_tensor<const int> New(On, to_dlpack(Data));
    Data = {};
    fill(S, Old.matrix().row(1), 9);
    std::array<int, 4> Seen = {};
    copy(S, New.elements(), Seen);
    EXPECT_THAT(Seen, ElementsAre(1, 2, 9, 9));
    EXPECT_TRUE(
        dlpack_tensor<int>(On, to_dlpack(buffer<int>::zeroed(S, 0), {0, 5})).matrix().empty());
  }
}

PROCESS_TEST(DlPack, ImportsAreDeletedAfterTheirWork) {
  stream S;
  Foreign Given;
  state().Stalled = true;
  const auto Data = buffer<float>::zeroed(S, 6);
  copy(S, Data, dlpack_tensor<float>(device(), Given).elements());
  EXPECT_EQ(Given.Deleted, 0);
  state().Stalled = false;
  EXPECT_TRUE(fake::eventually([&] { return Given.Deleted == 1; }));
}

PROCESS_TEST(DlPack, ImportsKeepTheirLayout) {
  Foreign Given;
  Given.Strides = {4, 1};
  Given.Is.Described.ByteOffset = 8;
  const dlpack_tensor<float> Padded(device(), Given);
  EXPECT_EQ(&Padded.matrix()(1, 2), &Given.Values[8]);
  EXPECT_ERROR(invalid_argument, "its shape is (2, 3) and its strides (4, 1)", Padded.elements());
  for (const auto Strides : {std::array<std::int64_t, 2>{1, 2}, {0, 1}, {-3, 1}}) {
    Given.Strides = Strides;
    EXPECT_ERROR(invalid_argument, "row by row", dlpack_tensor<float>(device(), Given).matrix());
  }
  Given.Is.Described.Strides = nullptr;
  EXPECT_THAT(dlpack_tensor<float>(device(), Given).strides()[0], 3);
  Given.Is.Described.Rank = 0;
  EXPECT_EQ(dlpack_tensor<float>(device(), Given).elements().size(), 1U);
}

PROCESS_TEST(DlPack, RefusedImportsAreDeleted) {
  auto Refuses = [](error_kind Kind, const char *Text, auto Change) {
    Foreign Given;
    Change(Given.Is, Given.Is.Described);
    EXPECT_TRUE(throws(Kind, Text, [&] { dlpack_tensor<float>(device(), Given); })) << Text;
    EXPECT_EQ(Given.Deleted, 1) << Text;
  };
  using enum error_kind;
  Refuses(unsupported, "of DLPack 2.0", [](Versioned &V, Tensor &) { V.Major = 2; });
  Refuses(invalid_argument, "read-only", [](Versioned &V, Tensor &) { V.Flags = 1; });
  Refuses(invalid_argument, "are int32, not float32", [](auto &, Tensor &T) { T.Code = 0; });
  Refuses(invalid_argument, "are float32x4", [](auto &, Tensor &T) { T.Lanes = 4; });
  Refuses(invalid_argument, "host's memory", [](auto &, Tensor &T) { T.Where = Place::Cpu; });
  Refuses(invalid_argument, "is on cuda:1", [](auto &, Tensor &T) { T.Ordinal = 1; });
  Refuses(unsupported, "type 10", [](auto &, Tensor &T) { T.Where = static_cast<Place>(10); });
  Refuses(invalid_argument, "not aligned", [](auto &, Tensor &T) { T.ByteOffset = 2; });
  Refuses(invalid_argument, "no data", [](auto &, Tensor &T) { T.Data = nullptr; });
  Refuses(invalid_argument, "dimensions, not -1", [](auto &, Tensor &T) { T.Rank = -1; });
  Refuses(invalid_argument, "has the shape", [](auto &, Tensor &T) { T.Shape[0] = INT64_MAX; });
}

} // namespace
} // namespace cxo::test
