// Starting kernels.
//
// A launch queues the kernel and may return before it has run. Arguments convert to the kernel's
// parameters as in a call, and are copied. It throws, with nothing queued, if a writable slice
// overlaps another slice, if a buffer belongs to another device or to none, or if the shape suits
// neither the device nor the kernel, or if a precondition fails. A grid of no blocks does nothing.
#pragma once

#include <cxo/detail/macros.hpp>
#include <cxo/detail/primitives.hpp>
#include <cxo/detail/signature.hpp>
#include <cxo/dim3.hpp>
#include <cxo/stream.hpp>

#include <cstddef>
#include <type_traits>

namespace cxo {

template <auto Kernel> class prepared_launch;

namespace detail {

template <auto Kernel> launch_plan plan_of(const prepared_launch<Kernel> &prepared) noexcept {
  return {prepared.descriptor(), prepared.config_, prepared.device_};
}

// Too many, or fewer than none, must stay too many, for the launch to refuse.
template <class T> constexpr unsigned saturated(T number) noexcept {
  return number >> 31 >> 1 == 0 ? static_cast<unsigned>(number) : ~0U;
}

constexpr unsigned blocks_for(std::size_t count, unsigned block_size) noexcept {
  const std::size_t blocks = block_size ? count / block_size + (count % block_size != 0) : 0;
  return saturated(blocks);
}

// An integer, or an enumerator or a constant that promotes to one.
template <class T>
concept extent_number =
    !std::is_same_v<T, bool> && std::is_integral_v<decltype(+std::declval<T>())>;

namespace types {

// A `dim3` that is also made from integers of any type. As an aggregate it would take both numbers
// of `launch_config{blocks, threads}`. The compiler knows it by this name.
struct launch_dim3 : dim3 {
  constexpr launch_dim3(dim3 same = {}) noexcept : dim3(same) {}
  template <extent_number X, extent_number Y = unsigned, extent_number Z = unsigned>
  constexpr launch_dim3(X along_x, Y along_y = 1, Z along_z = 1) noexcept
      : dim3{saturated(+along_x), saturated(+along_y), saturated(+along_z)} {}
};

} // namespace types
using types::launch_dim3;

} // namespace detail

// In the order of CUDA's `<<<grid, block, shared_bytes>>>`. Each shape is a `dim3`, and may be
// given as one to three integers: `{blocks, 128}`, `{.grid = {4, 4}, .block = 64}`.
struct launch_config {
  detail::launch_dim3 grid = {};  // in blocks
  detail::launch_dim3 block = {}; // in threads
  // Dynamic shared memory for each block, up to what the device has.
  std::size_t shared_bytes = 0;
  // The blocks that form a cluster. One block means the kernel's own declaration, if it has one.
  detail::launch_dim3 cluster = {};
  // Whether all blocks must run at once. Implied for a kernel that synchronises its grid.
  bool cooperative = false;

  // A one-dimensional launch with at least `count` threads.
  [[nodiscard]] static constexpr launch_config for_elements(std::size_t count,
                                                            unsigned block_size = 256) noexcept {
    return {.grid = {detail::blocks_for(count, block_size)}, .block = {block_size}};
  }

  // A two-dimensional launch with at least `rows` threads along y and `cols` along x.
  [[nodiscard]] static constexpr launch_config for_matrix(std::size_t rows, std::size_t cols,
                                                          dim3 block_dim = {32, 8}) noexcept {
    return {.grid = {detail::blocks_for(cols, block_dim.x), detail::blocks_for(rows, block_dim.y)},
            .block = block_dim};
  }
};

// At the start of a kernel: what its launches must meet, or throw. The condition may use the
// kernel's parameters and the launch's shape, but no memory that they point to. The host evaluates
// it.
//
//   cxo::precondition(a.size() == rows * cols, "a is a matrix of rows by cols");
CXO_INLINE void precondition(bool holds, const char *text = nullptr) noexcept {
  __cxo_precondition(holds, text);
}

// Launches a function marked [[cxo::kernel]].
template <auto Kernel, class... Args>
  requires(detail::kernel_mismatch<Kernel, Args...> == detail::mismatch::none)
void launch(stream &s, const launch_config &config, Args &&...args) {
  detail::kernel_parameters<Kernel>::launch(
      s, {__cxo_descriptor(reinterpret_cast<const void *>(Kernel)), config},
      static_cast<Args &&>(args)...);
}

// Launches a lambda or another function object; each thread calls its own copy. An `auto`
// parameter receives a buffer as a `slice<T>`, or as a `slice<const T>` if the buffer is const.
template <class F, class... Args>
  requires(detail::closure_mismatch<F, Args...> == detail::mismatch::none)
void launch(stream &s, const launch_config &config, F f, Args &&...args) {
  detail::closure_parameters<F, Args...>::launch_closure(s, config, f,
                                                         static_cast<Args &&>(args)...);
}

// A kernel and a configuration, checked and loaded once to be launched many times.
template <auto Kernel> class prepared_launch {
public:
  // Throws where a launch in that configuration would.
  prepared_launch(device on, const launch_config &config)
      : config_(config), device_(detail::prepare_launch(on, descriptor(), config_)) {}

private:
  friend detail::launch_plan detail::plan_of<Kernel>(const prepared_launch &) noexcept;

  static const detail::kernel_descriptor *descriptor() noexcept {
    return __cxo_descriptor(reinterpret_cast<const void *>(Kernel));
  }

  launch_config config_;
  const detail::device_state *device_;
};

// Checks only the arguments, unless the stream is on another device than the one prepared for.
template <auto Kernel, class... Args>
  requires(detail::kernel_mismatch<Kernel, Args...> == detail::mismatch::none)
void launch(stream &s, const prepared_launch<Kernel> &prepared, Args &&...args) {
  detail::kernel_parameters<Kernel>::launch(s, detail::plan_of(prepared),
                                            static_cast<Args &&>(args)...);
}

// How many blocks of a kernel the device runs at once: a grid that fills it, and on a GPU the
// largest for a cooperative launch. Throws where a launch of such a block would.
template <auto Kernel>
[[nodiscard]] unsigned max_resident_blocks(device on, dim3 block, std::size_t shared_bytes = 0) {
  return detail::resident_blocks(on, __cxo_descriptor(reinterpret_cast<const void *>(Kernel)),
                                 block, shared_bytes);
}

// The size of a one-dimensional block with which the device runs the most threads of a kernel at
// once. Of equals, it gives the nearest to 256.
template <auto Kernel>
[[nodiscard]] unsigned best_block_size(device on, std::size_t shared_bytes = 0) {
  return detail::best_block_size(on, __cxo_descriptor(reinterpret_cast<const void *>(Kernel)),
                                 shared_bytes);
}

#define CXO_LAUNCH(...) void launch(stream &, __VA_ARGS__)
#include <cxo/detail/launch_refusals.def>

} // namespace cxo
