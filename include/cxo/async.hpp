// Lazy operations, tasks and graphs: the launches, copies and allocations that take no stream.
//
// Each of these takes its arguments when it is called, and keeps the memory of every buffer that
// they refer to, also through slices. So a buffer may be a temporary, or be moved or destroyed
// before the operation runs. What the form with a stream would throw reaches whoever waits.
#pragma once

#include <cxo/buffer.hpp>
#include <cxo/copy.hpp>
#include <cxo/cuda_module.hpp>
#include <cxo/detail/lazy_work.hpp>
#include <cxo/event.hpp>
#include <cxo/graph.hpp>
#include <cxo/host_buffer.hpp>
#include <cxo/launch.hpp>
#include <cxo/operation.hpp>
#include <cxo/scheduler.hpp>
#include <cxo/task.hpp>

#include <cstddef>
#include <type_traits>
#include <utility>
#include <vector>

namespace cxo {

template <auto Kernel, class... Args>
  requires(detail::kernel_mismatch<Kernel, Args...> == detail::mismatch::none)
operation<> launch(const launch_config &config, Args &&...args) {
  return detail::lazy_launch(detail::kernel_parameters<Kernel>(),
                             {__cxo_descriptor(reinterpret_cast<const void *>(Kernel)), config},
                             std::forward<Args>(args)...);
}

template <class F, class... Args>
  requires(detail::closure_mismatch<F, Args...> == detail::mismatch::none)
operation<> launch(const launch_config &config, F f, Args &&...args) {
  return detail::lazy_closure(detail::closure_parameters<F, Args...>(), config, f,
                              std::forward<Args>(args)...);
}

template <auto Kernel, class... Args>
  requires(detail::kernel_mismatch<Kernel, Args...> == detail::mismatch::none)
operation<> launch(const prepared_launch<Kernel> &prepared, Args &&...args) {
  return detail::lazy_launch(detail::kernel_parameters<Kernel>(), detail::plan_of(prepared),
                             std::forward<Args>(args)...);
}

#define CXO_LAUNCH(...) operation<> launch(__VA_ARGS__)
#include <cxo/detail/launch_refusals.def>

template <class... Args>
operation<> cuda_kernel::launch(const launch_config &config, const Args &...args) const {
  const detail::allocation *const owners[] = {detail::owner_of(args)..., nullptr};
  return defer(config, detail::describe_foreign(owners, detail::as_foreign(args)...).each,
               sizeof...(Args));
}

// Never waits for the device. A source that owns host memory, such as a vector, is copied or moved
// into the operation. A view such as `std::span` is borrowed, and read when the operation gets
// there. A host range as `to` is always borrowed, and written when the host next waits, unless
// something has failed.
template <class From, detail::writable_range To>
  requires detail::same_elements<From, To>
operation<> copy(From &&from, To &&to) {
  return detail::operations::make<void>(
      detail::copy_steps(detail::hold_source(std::forward<From>(from)),
                         detail::hold(detail::region_of(to), sizeof(detail::range_element<To>))));
}

template <class From, detail::writable_range To>
  requires detail::same_elements<From, To> &&
           (!std::is_lvalue_reference_v<To> && detail::owns_host_memory<To>)
CXO_REFUSED("the copy would go to a temporary; use to_vector(), or a range that lasts")
operation<> copy(From &&, To &&);

template <detail::writable_range To>
  requires(detail::is_buffer<std::remove_cvref_t<To>> || detail::is_slice<std::remove_cvref_t<To>>)
operation<> fill(To &&to, const detail::range_element<To> &value) {
  return detail::operations::make<void>(detail::fill_steps(
      detail::hold(detail::region_of(to), sizeof value), __builtin_addressof(value)));
}

// Makes what follows it wait, on the device, for work that was queued on a stream.
inline operation<> after(event earlier) {
  return cxo::on_stream([earlier = std::move(earlier)](stream &s) { s.wait(earlier); });
}

template <class T> operation<buffer<T>> buffer<T>::uninitialized(std::size_t count) {
  return cxo::on_stream([count](stream &s) { return uninitialized(s, count); });
}

template <class T> operation<buffer<T>> buffer<T>::zeroed(std::size_t count) {
  return cxo::on_stream([count](stream &s) { return zeroed(s, count); });
}

template <class T>
template <detail::host_range<const T> Range>
operation<buffer<T>> buffer<T>::from_host(Range &&values) {
  const std::size_t count = std::size(values);
  const detail::counted_ptr from = detail::hold_source(std::forward<Range>(values));
  return detail::operations::make<buffer>(detail::after_writes_to(
      from, detail::make_step(detail::need::nothing, [from, count](detail::strand &on) {
        buffer result = uninitialized(detail::stream_of(on), count);
        detail::queue_copy(on, from, detail::region_of(result));
        return result;
      })));
}

template <class T>
template <detail::host_range<const T> Range>
operation<> buffer<T>::copy_from(Range &&values) {
  return cxo::copy(std::forward<Range>(values), *this);
}

template <class T>
template <detail::host_range<T> Range>
operation<> buffer<T>::copy_to(Range &&values) const {
  return cxo::copy(*this, std::forward<Range>(values));
}

template <class T> operation<std::vector<T>> buffer<T>::to_vector() const {
  if constexpr (std::is_default_constructible_v<T> && !std::is_same_v<T, bool>) {
    return detail::download_as<T>(detail::region_of(*this));
  } else {
    struct alignas(T) raw {
      unsigned char bytes[sizeof(T)];
    };
    return detail::download_as<raw>(detail::region_of(*this)).then([](std::vector<raw> &&staged) {
      const T *first = reinterpret_cast<const T *>(staged.data());
      return std::vector<T>(first, first + staged.size());
    });
  }
}

} // namespace cxo
