// What every device checks before a launch or a copy, and the variables that kernels use.
#include "Support.h"

#include "runtime/Backend.h"

#include <bit>
#include <limits>

namespace cxo::test {
namespace {

using abi::VariableKind;
using testing::ElementsAre;

class Launch : public testing::Test {
protected:
  static inline int Runs = 0;

  Launch() { Runs = 0; }

  /// `Host` and `Symbol` must last as long as the process, as a real image's do.
  template <class T> static abi::Variable variable(VariableKind Kind, const T &Host, auto &Symbol) {
    return {"v", "v", &Symbol, &Host, nullptr, {}, sizeof(T), alignof(T), Kind};
  }

  static Program &counting() {
    return Program::make(
        0, [](const abi::CpuBlock *Block, void *const *, unsigned, unsigned, unsigned) {
          if (Block->BlockId.X + Block->BlockId.Y + Block->BlockId.Z == 0)
            ++Runs;
        });
  }

  stream S{device::cpu()};
  Program &P = counting();
};

TEST_F(Launch, RefusesOverlapAndNothingElse) {
  auto Data = buffer<int>::zeroed(S, 6);
  const slice<int> All = Data;
  for (std::size_t A = 0; A <= 6; ++A)
    for (std::size_t B = A; B <= 6; ++B) {
      const slice<int> In(All.data() + A, B - A), Out(All.data() + 2, 2);
      Runs = 0;
      if (A < B && A < 4 && B > 2) {
        EXPECT_ERROR(invalid_launch, "kernel 'k': the writable slice 'out' overlaps 'in'",
                     P.launch(S, {}, In, Out));
        EXPECT_EQ(Runs, 0);
      } else {
        P.launch(S, {}, In, Out);
        EXPECT_EQ(Runs, 1);
      }
    }
  EXPECT_ERROR(invalid_launch, "no memory can hold",
               P.launch(S, {}, All, slice<int>(All.data(), std::size_t{1} << 62)));
}

TEST_F(Launch, TakesAShapeAsCudaWritesIt) {
  const int Blocks = 5;
  const launch_config Config = {Blocks, std::size_t{128}, 16};
  EXPECT_EQ(Config.grid, dim3{5});
  EXPECT_EQ(Config.block, dim3{128});
  EXPECT_EQ(Config.shared_bytes, 16U);
  EXPECT_ERROR(invalid_launch, "grid (4294967295, 1, 1) is too large", P.launch(S, {-Blocks}));
  EXPECT_ERROR(invalid_launch, "(1, 4294967295, 1) is too large", P.launch(S, {{1, 1ULL << 32}}));
}

TEST_F(Launch, RefusesShapesBeyondTheLimits) {
  EXPECT_ERROR(invalid_launch, "block (1025, 1, 1) is too large", P.launch(S, {.block = {1025}}));
  EXPECT_ERROR(invalid_launch, "too large", P.launch(S, {.block = {32, 33}}));
  EXPECT_ERROR(invalid_launch, "too large", P.launch(S, {.block = {1, 1, 65}}));
  EXPECT_ERROR(invalid_launch, "too large", P.launch(S, {.block = {1U << 31, 1U << 31, 4}}));
  EXPECT_ERROR(invalid_launch, "no threads", P.launch(S, launch_config::for_elements(5, 0)));
  EXPECT_ERROR(invalid_launch, "grid (1, 65536, 1)", P.launch(S, {.grid = {1, 65536}}));
  EXPECT_ERROR(invalid_launch, "too large",
               P.launch(S, launch_config::for_elements(std::size_t{1} << 40)));
  P.Kernel.SharedBytes = 1024;
  EXPECT_ERROR(invalid_launch, "shared memory", P.launch(S, {.shared_bytes = 227 << 10}));
  EXPECT_ERROR(invalid_launch, "shared memory",
               P.launch(S, {.shared_bytes = std::numeric_limits<std::size_t>::max()}));
  P.Kernel.MaxThreads = 64;
  EXPECT_ERROR(invalid_launch, "launch bounds", P.launch(S, {.block = {65}}));
  EXPECT_EQ(Runs, 0);
  P.launch(S, {.block = {64}, .shared_bytes = 226 << 10});
  EXPECT_EQ(Runs, 1);
}

TEST_F(Launch, Index1dNeedsOneDimension) {
  P.Kernel.CpuFlags = detail::uses_index_1d;
  for (const dim3 Wrong : {dim3{1, 2}, dim3{1, 1, 2}}) {
    EXPECT_ERROR(invalid_launch, "one-dimensional", P.launch(S, {.grid = Wrong}));
    EXPECT_ERROR(invalid_launch, "one-dimensional", P.launch(S, {.block = Wrong}));
  }
}

TEST_F(Launch, ChecksClusters) {
  EXPECT_ERROR(invalid_launch, "not a multiple", P.launch(S, {.grid = {3}, .cluster = {2}}));
  EXPECT_ERROR(invalid_launch, "from 1 to 16", P.launch(S, {.grid = {32}, .cluster = {32}}));
  EXPECT_ERROR(invalid_launch, "from 1 to 16", P.launch(S, {.cluster = {0}}));
  P.Kernel.Cluster = {4, 1, 1};
  EXPECT_ERROR(invalid_launch, "declares the cluster", P.launch(S, {.grid = {4}, .cluster = {2}}));
  EXPECT_ERROR(invalid_launch, "not a multiple", P.launch(S, {.grid = {6}}));
}

TEST_F(Launch, OfNoElementsDoesNothing) {
  auto Empty = buffer<int>::zeroed(S, 0);
  P.launch(S, launch_config::for_elements(0), Empty, Empty);
  P.launch(S, {.grid = {4, 0}});
  EXPECT_EQ(Runs, 0);
}

// NOLINTBEGIN(bugprone-use-after-move)
TEST_F(Launch, RefusesWhatWasMovedFrom) {
  auto Data = buffer<int>::zeroed(S, 1);
  auto Taken = std::move(Data);
  EXPECT_ERROR(invalid_launch, "the buffer for 'in' was moved from", P.launch(S, {}, Data, Taken));
  EXPECT_ERROR(invalid_argument, "moved from", Data.to_vector(S));
  stream Other = std::move(S);
  EXPECT_ERROR(invalid_argument, "the stream was moved from", P.launch(S));
  EXPECT_THAT(Taken.to_vector(Other), ElementsAre(0));
}
// NOLINTEND(bugprone-use-after-move)

TEST_F(Launch, RefusesAnotherFormat) {
  P.Image.Version = abi::Version + 1;
  EXPECT_ERROR(unsupported, "link the program with the cxo that compiled it", P.launch(S));
}

TEST_F(Launch, RefusesTheHandlesOfAnotherRelease) {
  // All that is known of another release's state is its first word.
  const char *Release = "0.0.1";
  void *State = static_cast<void *>(&Release);
  constexpr const char *Why = "was made by cxo 0.0.1, and this code was linked with cxo";
  EXPECT_ERROR(invalid_argument, Why, P.launch(*reinterpret_cast<stream *>(&State)));
  EXPECT_ERROR(invalid_argument, Why, S.wait(*reinterpret_cast<event *>(&State)));
  EXPECT_ERROR(invalid_argument, Why, stream(std::bit_cast<device>(State)));
  EXPECT_ERROR(invalid_argument, Why,
               detail::fill_zero(S, {State, static_cast<detail::device_state *>(State)}, 1));
}

TEST_F(Launch, CopiesNeedEqualSizes) {
  auto Data = buffer<int>::from_host(S, {1, 2});
  std::array<int, 3> Three = {};
  EXPECT_ERROR(invalid_argument, "2 elements and a host range of 3", Data.copy_from(S, Three));
  EXPECT_ERROR(invalid_argument, "2 elements and a host range of 3", Data.copy_to(S, Three));
  EXPECT_THAT(Data.to_vector(S), ElementsAre(1, 2));
  EXPECT_THAT(buffer<bool>::from_host(S, {true, false}).to_vector(S), ElementsAre(true, false));
}

TEST_F(Launch, ASnapshotSettlesOnceInitialised) {
  static int Host, Copy;
  P.Variables = {variable(VariableKind::Snapshot, Host, Copy)};
  auto CopyOf = [&](int Value) {
    Host = Value;
    P.launch(S);
    return Copy;
  };
  P.Image.Initialised = 0;
  EXPECT_EQ(CopyOf(1), 1);
  EXPECT_EQ(CopyOf(2), 2);
  P.Image.Initialised = 1;
  EXPECT_EQ(CopyOf(3), 3);
  EXPECT_EQ(CopyOf(4), 3);
}

TEST_F(Launch, PointersToConstantsAreCopied) {
  alignas(64) static const char Text[] = "constant";
  static char Mutable = 0;
  static std::array<const char *, 2> Host, Copy;
  static constexpr std::array<std::uint64_t, 2> Offsets = {0, 8};
  P.Variables = {variable(VariableKind::Watched, Host, Copy)};
  P.Variables[0].PointerOffsets = table(Offsets);

  Host = {nullptr, Text};
  P.launch(S);
  EXPECT_EQ(Copy[0], nullptr);
  EXPECT_NE(Copy[1], Text);
  EXPECT_STREQ(Copy[1], Text);
  EXPECT_EQ(reinterpret_cast<std::uintptr_t>(Copy[1]) % 64, 0U);

  const auto OnHeap = std::make_unique<char>();
  for (const char *Unreachable : {&Mutable, OnHeap.get()}) {
    Host[0] = Unreachable;
    EXPECT_ERROR(invalid_launch, "the variable 'v' points to host memory", P.launch(S));
  }
}

TEST_F(Launch, AGlobalHasOneInstanceForAllImages) {
  struct alignas(1024) Aligned {
    int Value;
  };
  static device_global<Aligned> Host(Aligned{5});
  static Aligned *First, *Second;
  Program &Other = counting();
  P.Variables = {variable(VariableKind::Global, Host, First)};
  Other.Variables = {variable(VariableKind::Global, Host, Second)};
  P.launch(S);
  EXPECT_EQ(First->Value++, 5);
  Other.launch(S);
  EXPECT_EQ(First, Second);
  EXPECT_EQ(reinterpret_cast<std::uintptr_t>(First) % 1024, 0U);
  EXPECT_EQ(Host.read(S).Value, 6);
  Host.write(S, {7});
  EXPECT_EQ(First->Value, 7);
}

TEST_F(Launch, AConstantFollowsWritesInAllImages) {
  static device_constant<int> Host(1);
  static int First, Second;
  Program &Other = counting();
  P.Variables = {variable(VariableKind::Constant, Host, First)};
  Other.Variables = {variable(VariableKind::Constant, Host, Second)};
  P.launch(S);
  EXPECT_EQ(First, 1);
  Host.write(S, 2);
  Other.launch(S);
  EXPECT_THAT((std::array{First, Second, Host.read(S)}), ElementsAre(2, 2, 2));
  Host.write(S, 3);
  EXPECT_THAT((std::array{First, Second}), ElementsAre(3, 3));
}

TEST_F(Launch, AStaticThatTheHostChangedIsRefused) {
  static const int Initial = 4;
  static int Host = Initial, *Instance;
  P.Variables = {variable(VariableKind::Static, Host, Instance)};
  P.Variables[0].Initial = &Initial;
  P.launch(S);
  EXPECT_EQ((*Instance)++, 4);
  P.launch(S);
  EXPECT_EQ(*Instance, 5);
  ++Host;
  EXPECT_ERROR(invalid_launch, "host code has changed the static variable 'v'", P.launch(S));
}

TEST_F(Launch, AFaultReopensAnAbandonedGuard) {
  static std::uint64_t Host[2], *Instances[2];
  P.Kernel.Cpu = [](const abi::CpuBlock *Block, void *const *, unsigned, unsigned, unsigned) {
    *Instances[0] = 1ULL << 32;
    *Instances[1] = 1ULL << 32 | 1;
    Block->Calls->Fault(Block, Program::BoundsSite, 0, 0, 0, 0, 0);
  };
  for (const int Index : {0, 1}) {
    P.Variables.push_back(variable(VariableKind::Static, Host[Index], Instances[Index]));
    P.Variables.back().Symbol = "_ZGVZ1fvE1x";
  }
  P.launch(S);
  EXPECT_ERROR(fault, "", S.sync());
  EXPECT_EQ(*Instances[0], 0U);
  EXPECT_EQ(*Instances[1], 1ULL << 32 | 1);
}

} // namespace
} // namespace cxo::test
