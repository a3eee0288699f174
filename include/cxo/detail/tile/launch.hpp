// Starting tile kernels, whose grid follows from their partitions.
//
// Guaranteed: a launch that is accepted has an owner for each tile of each partition parameter.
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

// How one partition is dealt to blocks. Any other parameter has a rank of 0.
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

template <class> inline constexpr bool has_partition = false;
template <class... Params>
inline constexpr bool has_partition<parameters<Params...>> = (partition_parameter<Params> || ...);

struct dealer {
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
};

template <class... Params, class... Args>
launch_config configure(const kernel_descriptor *kernel, parameters<Params...>, const dim3 *asked,
                        Args &...args) {
  const dealing each[] = {dealer::describe<Params>(args)..., {}};
  return {.grid = choose_grid(kernel, each, sizeof...(Params), asked)};
}

template <auto Kernel, class... Args>
void launch_now(stream &s, const dim3 *asked, Args &&...args) {
  using taken = kernel_parameters<Kernel>;
  const kernel_descriptor *kernel = __cxo_descriptor(reinterpret_cast<const void *>(Kernel));
  taken::launch(s, {kernel, tiling::configure(kernel, taken(), asked, args...)},
                static_cast<Args &&>(args)...);
}

// `lazy_launch` is found when this is instantiated, so only its users need <cxo/async.hpp>.
template <auto Kernel, class... Args> auto launch_later(const dim3 *asked, Args &&...args) {
  using taken = kernel_parameters<Kernel>;
  const kernel_descriptor *kernel = __cxo_descriptor(reinterpret_cast<const void *>(Kernel));
  const launch_config config = tiling::configure(kernel, taken(), asked, args...);
  const launch_plan plan = {kernel, config};
  if constexpr (requires { lazy_launch(taken(), plan, static_cast<Args &&>(args)...); })
    return lazy_launch(taken(), plan, static_cast<Args &&>(args)...);
  else
    static_assert(!std::is_class_v<taken>, "this launch has no stream; pass one first, or for a "
                                           "lazy operation include <cxo/async.hpp>");
}

template <auto Kernel>
concept partitioned = has_partition<kernel_parameters<Kernel>>;

template <auto Kernel, class... Args>
concept fits = kernel_mismatch<Kernel, Args...> == mismatch::none;

template <class> inline constexpr bool is_prepared = false;
template <auto Kernel> inline constexpr bool is_prepared<prepared_launch<Kernel>> = true;

// Whether an argument says where or how to launch, and so is not for the kernel.
template <class Arg, class Plain = std::remove_cvref_t<Arg>>
concept directs =
    std::is_convertible_v<Plain &, const stream &> || std::is_convertible_v<Arg, launch_config> ||
    std::is_same_v<Plain, tiles::grid> || is_prepared<Plain>;

// The tile kernel that runs a closure. The compiler knows it by this name.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wattributes"
template <class F, class... P> [[cxo::tile_kernel]] void closure_kernel(F f, P... p) { f(p...); }
#pragma GCC diagnostic pop

// A partition's tile cannot be deduced from a tensor, so a closure must name its parameters' types.
template <class F> using declared_parameters = decltype(detail::member_parameters(&F::operator()));

template <class F, class... Args>
concept closure_fits =
    declared_parameters<F>::template check_closure<F, Args...>() == mismatch::none;

template <class F, class = declared_parameters<F>> inline constexpr auto kernel_of = nullptr;
template <class F, class... Params>
inline constexpr auto kernel_of<F, parameters<Params...>> = &closure_kernel<F, Params...>;

template <class F, class... Args>
concept partitioned_closure = has_partition<declared_parameters<F>> && closure_fits<F, Args...>;

} // namespace cxo::detail::tiling

namespace cxo {

// Launches a tile kernel with a block for each part of its partitions.
template <auto Kernel, class... Args>
  requires detail::tiling::partitioned<Kernel> && detail::tiling::fits<Kernel, Args...>
void launch(stream &s, Args &&...args) {
  detail::tiling::launch_now<Kernel>(s, nullptr, static_cast<Args &&>(args)...);
}

template <auto Kernel, class... Args>
  requires detail::tiling::fits<Kernel, Args...>
void launch(stream &s, tiles::grid grid, Args &&...args) {
  detail::tiling::launch_now<Kernel>(s, &grid.blocks, static_cast<Args &&>(args)...);
}

// The same for a lambda or another function object, which is then a tile kernel.
template <class F, class... Args>
  requires detail::tiling::partitioned_closure<F, Args...>
void launch(stream &s, F f, Args &&...args) {
  detail::tiling::launch_now<detail::tiling::kernel_of<F>>(s, nullptr, f,
                                                           static_cast<Args &&>(args)...);
}

template <class F, class... Args>
  requires detail::tiling::closure_fits<F, Args...>
void launch(stream &s, tiles::grid grid, F f, Args &&...args) {
  detail::tiling::launch_now<detail::tiling::kernel_of<F>>(s, &grid.blocks, f,
                                                           static_cast<Args &&>(args)...);
}

// The lazy forms of those, which give an `operation<>` and need <cxo/async.hpp>. What is wrong with
// a partition or a grid is thrown at once.
template <auto Kernel, class... Args>
  requires detail::tiling::partitioned<Kernel> && detail::tiling::fits<Kernel, Args...>
[[nodiscard]] auto launch(Args &&...args) {
  return detail::tiling::launch_later<Kernel>(nullptr, static_cast<Args &&>(args)...);
}

template <auto Kernel, class... Args>
  requires detail::tiling::fits<Kernel, Args...>
[[nodiscard]] auto launch(tiles::grid grid, Args &&...args) {
  return detail::tiling::launch_later<Kernel>(&grid.blocks, static_cast<Args &&>(args)...);
}

template <class F, class... Args>
  requires detail::tiling::partitioned_closure<F, Args...>
[[nodiscard]] auto launch(F f, Args &&...args) {
  return detail::tiling::launch_later<detail::tiling::kernel_of<F>>(nullptr, f,
                                                                    static_cast<Args &&>(args)...);
}

template <class F, class... Args>
  requires detail::tiling::closure_fits<F, Args...>
[[nodiscard]] auto launch(tiles::grid grid, F f, Args &&...args) {
  return detail::tiling::launch_later<detail::tiling::kernel_of<F>>(&grid.blocks, f,
                                                                    static_cast<Args &&>(args)...);
}

#define CXO_LAUNCH(...) void launch(stream &, __VA_ARGS__)
#include <cxo/detail/tile/launch_refusals.def>
#define CXO_LAUNCH(...) operation<void> launch(__VA_ARGS__)
#include <cxo/detail/tile/launch_refusals.def>

} // namespace cxo
