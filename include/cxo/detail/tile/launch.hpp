// Starting tile kernels. These work out the grid, and leave the rest to <cxo/launch.hpp>.
#pragma once

#include <cxo/detail/tile/partition.hpp>
#include <cxo/launch.hpp>

#include <type_traits>

namespace cxo::tiles {

// The blocks of a launch, for a kernel with a `persistent_partition` or with no partition.
struct grid {
  dim3 blocks;

  template <class... I>
    requires(sizeof...(I) >= 1 && sizeof...(I) <= 3 && (std::is_integral_v<I> && ...))
  explicit grid(I... counts) noexcept
      // A negative or huge count must stay too many, for the launch to refuse.
      : blocks{static_cast<unsigned>(detail::least(static_cast<std::size_t>(counts), ~0U))...} {}
};

} // namespace cxo::tiles

namespace cxo::detail::tiling {

// How one partition is dealt to blocks.
struct dealing {
  int rank = 0;
  int counts[max_rank] = {};
  int rows = 1;
  bool persistent = false;
};

// In libcxo_rt. `asked` may be null. Throws unless the partitions agree with it and one another.
dim3 choose_grid(const kernel_descriptor *kernel, const dealing *each, std::size_t count,
                 const dim3 *asked);

template <int Dealt, class T, int... E> void as_partition(const tiled_output<Dealt, T, E...> *);
template <class Param>
concept partition_parameter = requires(Param *param) { tiling::as_partition(param); };

template <class... Params> constexpr bool has_partition(parameters<Params...>) {
  return (partition_parameter<Params> || ...);
}
constexpr bool has_partition(...) { return false; }

struct launch_grid {
  template <class Param, class Arg> static dealing describe([[maybe_unused]] Arg &arg) {
    dealing result;
    if constexpr (partition_parameter<Param>) {
      const Param whole = arg;
      result = {Param::dealt, {}, whole.rows_, requires { whole.begin(); }};
      for (int axis = 0; axis < result.rank; ++axis)
        result.counts[axis] = whole.tile_count(axis);
    }
    return result;
  }

  template <auto Kernel, class... Params, class... Args>
  static launch_config of(parameters<Params...>, const dim3 *asked, Args &...args) {
    const dealing each[] = {describe<Params>(args)..., {}};
    return {.grid = choose_grid(__cxo_descriptor(reinterpret_cast<const void *>(Kernel)), each,
                                sizeof...(Params), asked)};
  }
};

template <auto Kernel, class... Args>
concept fits = kernel_mismatch<Kernel, Args...> == mismatch::none;

template <auto Kernel, class First, class Plain = std::remove_cvref_t<First>>
concept implies_grid = has_partition(kernel_parameters<Kernel>()) &&
                       !one_of<Plain, stream, tiles::grid, launch_config, prepared_launch<Kernel>>;

// `launch` is found when this is instantiated, so only its users need <cxo/async.hpp>.
template <auto Kernel, class... Args> auto lazily(const dim3 *asked, Args &&...args) {
  return launch<Kernel>(launch_grid::of<Kernel>(kernel_parameters<Kernel>(), asked, args...),
                        static_cast<Args &&>(args)...);
}

} // namespace cxo::detail::tiling

namespace cxo {

// Launches a tile kernel with a block for each part of its partitions.
template <auto Kernel, class First, class... Args>
  requires detail::tiling::implies_grid<Kernel, First> &&
           detail::tiling::fits<Kernel, First, Args...>
void launch(stream &s, First &&first, Args &&...args) {
  cxo::launch<Kernel>(s,
                      detail::tiling::launch_grid::of<Kernel>(detail::kernel_parameters<Kernel>(),
                                                              nullptr, first, args...),
                      static_cast<First &&>(first), static_cast<Args &&>(args)...);
}

template <auto Kernel, class... Args>
  requires detail::tiling::fits<Kernel, Args...>
void launch(stream &s, tiles::grid grid, Args &&...args) {
  cxo::launch<Kernel>(s,
                      detail::tiling::launch_grid::of<Kernel>(detail::kernel_parameters<Kernel>(),
                                                              &grid.blocks, args...),
                      static_cast<Args &&>(args)...);
}

// The lazy forms of those, which give an `operation<>` and need <cxo/async.hpp>.
template <auto Kernel, class First, class... Args>
  requires detail::tiling::implies_grid<Kernel, First> &&
           detail::tiling::fits<Kernel, First, Args...>
[[nodiscard]] auto launch(First &&first, Args &&...args) {
  return detail::tiling::lazily<Kernel>(nullptr, static_cast<First &&>(first),
                                        static_cast<Args &&>(args)...);
}

template <auto Kernel, class... Args>
  requires detail::tiling::fits<Kernel, Args...>
[[nodiscard]] auto launch(tiles::grid grid, Args &&...args) {
  return detail::tiling::lazily<Kernel>(&grid.blocks, static_cast<Args &&>(args)...);
}

#define CXO_MISFIT                                                                                 \
  CXO_REFUSED("the arguments do not match the tile kernel's parameters; a tensor must have the "   \
              "parameter's element type and rank, and must not be const where the kernel writes")

template <auto Kernel, class First, class... Args>
  requires(detail::tiling::implies_grid<Kernel, First> &&
           !detail::tiling::fits<Kernel, First, Args...>)
CXO_MISFIT void launch(stream &, First &&, Args &&...);

template <auto Kernel, class... Args>
  requires(!detail::tiling::fits<Kernel, Args...>)
CXO_MISFIT void launch(stream &, tiles::grid, Args &&...);

#undef CXO_MISFIT

template <auto Kernel, class... Args>
  requires(detail::tiling::fits<Kernel, Args...> &&
           !detail::tiling::has_partition(detail::kernel_parameters<Kernel>()))
CXO_REFUSED("this kernel has no partition for its grid to follow from; after the stream, pass a "
            "cxo::tiles::grid, or for a kernel of threads a cxo::launch_config")
void launch(stream &, Args &&...);

} // namespace cxo
