// The steps that launch, copy and fill.
#pragma once

#include <cxo/copy.hpp>
#include <cxo/detail/signature.hpp>
#include <cxo/launch.hpp>
#include <cxo/operation.hpp>

#include <cstddef>
#include <span>
#include <type_traits>
#include <utility>
#include <vector>

namespace cxo::detail {

struct argument {
  const void *address;
  std::size_t size, alignment;
};

// Copies the arguments. `owners` is as for `launch_kernel`.
chain launch_steps(const launch_plan &plan, const argument *arguments,
                   const allocation *const *owners, std::size_t count);

template <class... Params>
chain launch_with(const launch_plan &plan, const allocation *const *owners, Params... params) {
  const argument arguments[] = {{__builtin_addressof(params), sizeof(Params), alignof(Params)}...,
                                {}};
  return launch_steps(plan, arguments, owners, sizeof...(Params));
}

template <class... Params, class... Args>
operation<> lazy_launch(parameters<Params...>, const launch_plan &plan, Args &&...args) {
  const allocation *const owners[] = {detail::owner_of(args)..., nullptr};
  return operations::make<void>(detail::launch_with<Params...>(
      plan, owners, detail::pass<Params>(std::forward<Args>(args))...));
}

template <class... Params, class F, class... Args>
operation<> lazy_closure(parameters<Params...>, const launch_config &config, const F &f,
                         Args &&...args) {
  return detail::lazy_launch(
      parameters<F, Params...>(),
      {__cxo_descriptor(reinterpret_cast<const void *>(&closure_kernel<F, Params...>)), config}, f,
      std::forward<Args>(args)...);
}

// These three make a side of a copy. The first keeps the buffer that it lies in, and borrows any
// other memory. The second copies the elements. In the third, `keeper` owns them.
counted_ptr hold(const region &part, std::size_t element_size);
counted_ptr hold_copy(const region &part, std::size_t element_size);
counted_ptr hold_owned(const region &part, std::size_t element_size, counted_ptr keeper);

chain copy_steps(const counted_ptr &from, counted_ptr to);
chain fill_steps(counted_ptr to, const void *element);
// `steps`, which read `from`, once the pipeline's earlier copies into it have arrived.
chain after_writes_to(const counted_ptr &from, chain steps);
// From within one of those steps.
void queue_copy(strand &on, const counted_ptr &from, const region &to);

template <class From, class To>
concept same_elements = std::is_same_v<std::remove_const_t<range_element<From>>, range_element<To>>;

template <class Range> inline constexpr bool is_matrix_view = false;
template <class T, std::size_t Width>
inline constexpr bool is_matrix_view<matrix_view<T, Width>> = true;

template <class Range, class Plain = std::remove_cvref_t<Range>>
concept owns_host_memory =
    !is_buffer<Plain> && !is_matrix_view<Plain> && !std::ranges::enable_borrowed_range<Plain>;

template <class Range> counted_ptr hold_source(Range &&values) {
  using element = std::remove_const_t<range_element<Range>>;
  if constexpr (std::is_same_v<Range, std::vector<element>>) {
    struct keeper final : counted {
      explicit keeper(Range &from) noexcept : values(std::move(from)) {}
      Range values;
    };
    auto *const made = new keeper(values);
    return hold_owned(detail::region_of(made->values), sizeof(element), counted_ptr(made));
  } else if constexpr (owns_host_memory<Range>) {
    return hold_copy(detail::region_of(values), sizeof(element));
  } else {
    return hold(detail::region_of(values), sizeof(element));
  }
}

// The vector is moved before it is filled, which leaves its elements where they are.
template <class T> operation<std::vector<T>> download_as(const region &part) {
  return operations::make<std::vector<T>>(detail::make_step(
      need::nothing, [from = hold(part, sizeof(T)), count = part.cols](strand &on) {
        std::vector<T> values(count);
        queue_copy(on, from, detail::region_of(values));
        return values;
      }));
}

} // namespace cxo::detail
