// Transforms, reductions and scans of whole buffers, called from the host with any closure.
//
// A range is a buffer or a slice, of any size and at any alignment that suits its elements. A
// closure is compiled for the device and copied to each thread, under the rules for a kernel's
// parameters. A fault in it is reported as a kernel's is, and leaves the output unspecified.
//
// Each call queues its work on the stream. It throws, with the output untouched, if the sizes
// differ or if the output overlaps an input without being that input.
#pragma once

#include <cxo/buffer.hpp>
#include <cxo/detail/range_checks.hpp>
#include <cxo/detail/reduce_kernel.hpp>
#include <cxo/detail/scan_kernel.hpp>
#include <cxo/detail/transform_kernel.hpp>
#include <cxo/functional.hpp>
#include <cxo/launch.hpp>
#include <cxo/slice.hpp>
#include <cxo/stream.hpp>

#include <cstddef>
#include <functional>
#include <type_traits>

namespace cxo {
namespace detail {

template <class Op, class In, class T> consteval void check_operation() {
  static_assert(sizeof(T) <= 4096, "a reduction or scan makes values of up to 4096 bytes");
  static_assert(std::is_convertible_v<const In &, T>,
                "the input's elements must convert to the type of the result");
  static_assert(!(std::is_floating_point_v<In> && std::is_integral_v<T>),
                "each element would be cut to an integer; give the result a floating-point type");
  static_assert(std::is_invocable_r_v<T, Op &, const T &, const T &>,
                "the operation must take two values of the result's type, and return a third");
}

template <class F, class Out, class... In>
void transform_ranges(stream &s, F f, Out &out, const In &...in) {
  using result = range_value<Out>;
  static_assert(std::is_invocable_r_v<result, F &, const range_value<In> &...>,
                "the closure must take an element of each input, and return one of the output");
  (check_elementwise("transform", extent_of(in), extent_of(out)), ...);
  using layout = transform_layout<result, range_value<In>...>;
  cxo::launch<transform_kernel<layout, F, result, range_value<In>...>>(
      s, {.grid = {blocks_for(out.size(), layout::per_block)}, .block = {layout::threads}}, f, out,
      in...);
}

template <class In, class Out, class T, class Op>
void reduce_blocks(stream &s, const In &in, Out &out, running<T> start, Op op) {
  using layout = reduce_layout<range_value<In>, T>;
  const std::size_t rounds = 1 + (in.size() - !in.empty()) / layout::per_block / out.size();
  cxo::launch<reduce_kernel<layout, range_value<In>, T, Op>>(
      s, {.grid = {static_cast<unsigned>(out.size())}, .block = {layout::threads}}, in, out, start,
      rounds, op);
}

} // namespace detail

// out[i] = f(in[i]). `f` is called once for each element, in no particular order.
template <detail::input_range In, detail::output_range Out, class F>
void transform(stream &s, const In &in, Out &&out, F f) {
  detail::transform_ranges(s, f, out, in);
}

// out[i] = f(a[i], b[i]).
template <detail::input_range A, detail::input_range B, detail::output_range Out, class F>
void transform(stream &s, const A &a, const B &b, Out &&out, F f) {
  detail::transform_ranges(s, f, out, a, b);
}

// Reductions and scans convert the elements to the result's type, of up to 4096 bytes, and combine
// them in order. So `op` must be associative, and need not commute. How they are bracketed depends
// only on the types and the size: a floating-point sum is the same in every run.

// Sets the one element of `out` to initial op in[0] op in[1] and so on.
template <detail::input_range In, detail::output_range Out, class Op = std::plus<>>
void reduce_into(stream &s, const In &in, Out &&out, const detail::range_value<Out> &initial,
                 Op op = {}) {
  using namespace detail;
  using T = range_value<Out>;
  check_operation<Op, range_value<In>, T>();
  check_reduction(extent_of(in), extent_of(out));
  running<T> start;
  start.set(initial);

  // Short blocks end close together, and one block must be quick to combine what they leave.
  constexpr std::size_t most_blocks = 2048 + 2 * reduce_layout<T, T>::per_block;
  constexpr std::size_t per_block = reduce_layout<range_value<In>, T>::per_block;
  if (in.size() <= per_block)
    return reduce_blocks(s, in, out, start, op);
  const std::size_t tiles = 1 + (in.size() - 1) / per_block, rounds = 1 + (tiles - 1) / most_blocks;
  auto totals = buffer<T>::uninitialized(s, 1 + (tiles - 1) / rounds);
  reduce_blocks(s, in, totals, running<T>(), op);
  reduce_blocks(s, totals, out, start, op);
}

// Returns the same. It waits for the stream, and throws its fault if it had one.
template <detail::input_range In, class T, class Op = std::plus<>>
[[nodiscard]] T reduce(stream &s, const In &in, T initial, Op op = {}) {
  auto result = buffer<T>::uninitialized(s, 1);
  cxo::reduce_into(s, in, result, initial, op);
  result.copy_to(s, std::span<T, 1>(__builtin_addressof(initial), 1));
  return initial;
}

// out[i] = in[0] op in[1] and so on, up to in[i].
template <detail::input_range In, detail::output_range Out, class Op = std::plus<>>
void inclusive_scan(stream &s, const In &in, Out &&out, Op op = {}) {
  using namespace detail;
  using T = range_value<Out>;
  using layout = scan_layout<range_value<In>, T>;
  check_operation<Op, range_value<In>, T>();
  check_elementwise("inclusive_scan", extent_of(in), extent_of(out));
  const unsigned tiles = blocks_for(in.size(), layout::per_block);
  auto groups = buffer<scan_group<T>>::zeroed(s, blocks_for(tiles, group_tiles));
  cxo::launch<scan_kernel<layout, range_value<In>, T, Op>>(
      s, {.grid = {tiles}, .block = {layout::threads}}, in, out, groups, op);
}

} // namespace cxo
