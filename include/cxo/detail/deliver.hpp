// Passes an operation's value to the function of `then` or `let_value`.
#pragma once

#include <cstddef>
#include <tuple>
#include <type_traits>

namespace cxo {

template <class T> class shared_result;

namespace detail {

template <class V> inline constexpr bool is_tuple = false;
template <class... V> inline constexpr bool is_tuple<std::tuple<V...>> = true;

// A function sees a shared result as a const reference to the value.
template <class V> V &lent(V &value) noexcept { return value; }
template <class V> const V &lent(shared_result<V> &value) noexcept { return *value; }
template <class V> V &&given(V &value) noexcept { return static_cast<V &&>(value); }
template <class V> const V &given(shared_result<V> &value) noexcept { return *value; }

struct no_call {};

// Calls `f` with rvalues if it takes them and `Give` is set, or if it takes nothing else.
template <bool Give, class F, class... V> auto offer(F &f, V &...values) {
  if constexpr (Give) {
    if constexpr (requires { f(detail::given(values)...); })
      return f(detail::given(values)...);
    else
      return detail::offer<false>(f, values...);
  } else if constexpr (requires { f(detail::lent(values)...); }) {
    return f(detail::lent(values)...);
  } else if constexpr (requires { f(detail::given(values)...); }) {
    return f(detail::given(values)...);
  } else {
    return no_call();
  }
}

// A tuple goes element by element, unless `f` takes it only whole.
template <bool Give, class F, class... V> auto offer_tuple(F &f, std::tuple<V...> &values) {
  if constexpr (std::is_same_v<decltype(detail::offer<Give>(f, std::declval<V &>()...)), no_call>)
    return detail::offer<Give>(f, values);
  else
    return std::apply([&f](V &...each) { return detail::offer<Give>(f, each...); }, values);
}

template <class T, bool Give, class F> auto deliver(F &f, [[maybe_unused]] void *value) {
  if constexpr (std::is_void_v<T>)
    return detail::offer<Give>(f);
  else if constexpr (is_tuple<T>)
    return detail::offer_tuple<Give>(f, *static_cast<T *>(value));
  else
    return detail::offer<Give>(f, *static_cast<T *>(value));
}

// What `f` returns, or `no_call`.
template <class T, bool Give, class F>
using delivered = decltype(detail::deliver<T, Give>(std::declval<F &>(), nullptr));

} // namespace detail
} // namespace cxo
