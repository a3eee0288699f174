// The host's part of <cxo/tile.hpp>: checks of partitions, grids, and random numbers.
#include "runtime/Tiles.h"

#include "runtime/Backend.h"
#include "runtime/Error.h"

#include <cxo/tile.hpp>

#include <algorithm>
#include <cmath>
#include <numbers>
#include <span>

namespace cxo::rt {
namespace {

/// Along x, Tile IR numbers further blocks wrongly. The others are the limits of every device.
constexpr dim3 MostBlocks = {(1U << 24) - 1, 65535, 65535};

} // namespace

void checkTileLaunch(const abi::Kernel &Kernel, const launch_config &Config) {
  if (Config.cooperative || Config.cluster != dim3() || Config.shared_bytes != 0)
    refuse(error_kind::invalid_launch, Kernel.Name,
           "the launch of a tile kernel chooses only its grid");
  if (const dim3 Grid = Config.grid;
      Grid.x > MostBlocks.x || Grid.y > MostBlocks.y || Grid.z > MostBlocks.z)
    refuse(error_kind::invalid_launch, Kernel.Name, "the grid is ", Grid,
           ", and has at most 2^24 - 1 blocks along x and 65535 along y and z");
}

} // namespace cxo::rt

namespace cxo::detail::tiling {
namespace {

using namespace rt;

constexpr std::uint64_t MostTiles = 1 << 30;

std::uint64_t partsOf(const dealing &Each) {
  std::uint64_t Parts = 1;
  for (const int Count : std::span(Each.counts, Each.rank))
    Parts *= Count;
  return Parts;
}

/// Whether a block has the same place in both, axes with one tile aside.
bool agree(const dealing &A, const dealing &B) {
  const auto Long = [](const dealing &Each) {
    dealing Result;
    std::ranges::copy_if(std::span(Each.counts, Each.rank), Result.counts,
                         [](int Count) { return Count != 1; });
    return Result;
  };
  return partsOf(A) == partsOf(B) && std::ranges::equal(Long(A).counts, Long(B).counts) &&
         A.rows == B.rows && (A.rows == 1 || A.rank == B.rank);
}

std::string describe(const dealing &Each) {
  std::string Text;
  for (const int Count : std::span(Each.counts, Each.rank))
    Text += concat(Text.empty() ? "" : " by ", Count);
  return Text + (Text == "1" ? " part" : " parts") +
         (Each.rows == 1 ? "" : concat(" in groups of ", Each.rows, " rows"));
}

} // namespace

void check_partition(int rank, const int *extents, const int *strides, const int *tile, int rows) {
  if (rows < 1)
    fail(error_kind::invalid_argument, "a group must have at least one row of tiles, not ", rows);
  const bool Empty = std::find(extents, extents + rank, 0) != extents + rank;
  std::uint64_t Tiles = 1;
  for (int Axis = 0; Axis < rank; ++Axis) {
    Tiles *= std::max(tiles::tile_count(extents[Axis], tile[Axis]), 1);
    if (Tiles > MostTiles)
      fail(error_kind::invalid_argument, "a partition has at most 2^30 tiles; use larger ones");
    // Each step along this axis must clear all that the axes with shorter strides span.
    std::uint64_t Span = 1;
    for (int Other = 0; Other < rank; ++Other)
      if (Other != Axis && strides[Other] <= strides[Axis])
        Span += static_cast<std::uint64_t>(extents[Other] - 1) * strides[Other];
    if (!Empty && extents[Axis] > 1 && static_cast<std::uint64_t>(strides[Axis]) < Span)
      fail(error_kind::invalid_argument, "a tensor cannot be partitioned if its elements may ",
           "share addresses, and its stride of ", strides[Axis], " along axis ", Axis, " is below ",
           Span);
  }
}

dim3 choose_grid(const kernel_descriptor *kernel, const dealing *each, std::size_t count,
                 const dim3 *asked) {
  const abi::Kernel &Kernel = kernel->Image->Kernels[kernel->Index];
  const auto Invalid = [&](const auto &...Parts) {
    refuse(error_kind::invalid_launch, Kernel.Name, Parts...);
  };
  const auto Describe = [&](const dealing &Of) {
    return concat("'", Kernel.Params[&Of - each].Name, "' has ", describe(Of));
  };
  // `Fixed` is a partition that takes a block for each part.
  const dealing *Fixed = nullptr;
  std::uint64_t Most = 0;
  for (const dealing &Next : std::span(each, count)) {
    if (Next.rank == 0)
      continue;
    Most = std::max(Most, partsOf(Next));
    if (Next.persistent)
      continue;
    if (Fixed && !agree(*Fixed, Next))
      Invalid("its partitions differ: ", Describe(*Fixed), " and ", Describe(Next));
    Fixed = &Next;
  }
  if (Fixed && !asked && partsOf(*Fixed) > MostBlocks.x)
    Invalid(Describe(*Fixed), ", and a grid has at most 2^24 - 1 blocks along an axis; use larger ",
            "tiles, or take a persistent_partition");

  const std::uint64_t Usual = Fixed ? partsOf(*Fixed) : std::min<std::uint64_t>(Most, MostBlocks.x);
  const dim3 Grid = asked ? *asked : dim3{static_cast<unsigned>(Usual)};
  // A lazy launch throws this at once.
  checkTileLaunch(Kernel, {.grid = Grid});
  if (Fixed && volume(Grid) != Usual)
    Invalid("the grid is ", Grid, " and ", Describe(*Fixed),
            ", each for one block; leave the grid out, or take a persistent_partition");
  if (volume(Grid) == 0 && Most != 0)
    Invalid("the grid has no block to own its tiles");
  return Grid;
}

// SplitMix64, from a start that is itself mixed, so that near seeds give unrelated sequences.
std::uint64_t random_bits(std::uint64_t seed, std::uint64_t place) noexcept {
  const auto Mix = [](std::uint64_t X) {
    X = (X ^ X >> 30) * 0xbf58476d1ce4e5b9;
    X = (X ^ X >> 27) * 0x94d049bb133111eb;
    return X ^ X >> 31;
  };
  return Mix(Mix(seed) + (place + 1) * 0x9e3779b97f4a7c15);
}

double random_normal(std::uint64_t seed, std::uint64_t place) noexcept {
  const auto Share = [&](std::uint64_t At) {
    return static_cast<double>((random_bits(seed, At) >> 11) + 1) * 0x1p-53;
  };
  return std::sqrt(-2 * std::log(Share(2 * place))) *
         std::cos(2 * std::numbers::pi * Share(2 * place + 1));
}

} // namespace cxo::detail::tiling
