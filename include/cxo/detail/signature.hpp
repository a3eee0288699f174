// Matches the arguments of a launch with the parameters of its kernel.
#pragma once

#include <cxo/buffer.hpp>
#include <cxo/detail/bytewise.hpp>
#include <cxo/detail/runtime.hpp>
#include <cxo/slice.hpp>
#include <cxo/trusted.hpp>

#include <type_traits>

namespace cxo::detail {

// A kernel and a closure are refused for the first of these that applies.
enum class mismatch {
  none,
  not_callable,
  result,
  count,
  const_buffer,
  array,
  type,
  reference,
  copy
};

// A buffer also converts to a raw pointer, but only in a launch.
template <class Arg, class Param>
concept buffer_as_pointer = std::is_pointer_v<Param> && is_buffer<std::remove_cvref_t<Arg>> &&
                            requires(Arg &arg, void (*take)(Param)) { take(arg.data()); };

template <class Arg, class Param>
concept passable = std::is_convertible_v<Arg, Param> || buffer_as_pointer<Arg, Param>;

template <class Arg, class Param>
concept passable_but_for_const =
    passable<Arg, Param> ||
    (is_buffer<std::remove_cvref_t<Arg>> && passable<std::remove_cvref_t<Arg> &, Param>);

template <class Param, class Arg> Param pass(Arg &&arg) {
  if constexpr (buffer_as_pointer<Arg, Param>)
    return arg.data();
  else
    return static_cast<Arg &&>(arg);
}

// The kernel that runs a closure. The compiler knows it by this name.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wattributes"
template <class F, class... P> [[cxo::kernel]] void closure_kernel(F f, P... p) { f(p...); }
#pragma GCC diagnostic pop

template <class... Params> struct parameters {
  template <class... Args> static consteval mismatch check() {
    if constexpr (sizeof...(Args) != sizeof...(Params))
      return mismatch::count;
    else if constexpr (((std::is_array_v<std::remove_reference_t<Args>> &&
                         std::is_pointer_v<Params>) ||
                        ...))
      return mismatch::array;
    else if constexpr ((passable<Args, Params> && ...))
      return mismatch::none;
    else if constexpr ((passable_but_for_const<Args, Params> && ...))
      return mismatch::const_buffer;
    else
      return mismatch::type;
  }

  template <class... Args> static void launch(stream &s, const launch_plan &plan, Args &&...args) {
    const allocation *const owners[] = {detail::owner_of(args)..., nullptr};
    submit(s, plan, owners, detail::pass<Params>(static_cast<Args &&>(args))...);
  }

  template <class F, class... Args> static consteval mismatch check_closure() {
    if constexpr (check<Args...>() != mismatch::none)
      return check<Args...>();
    else if constexpr (!(passed_as_bytes<F> && ... && passed_as_bytes<Params>))
      return mismatch::copy;
    else if constexpr (!std::is_invocable_v<F &, Params &...>)
      return mismatch::type;
    else if constexpr (!std::is_void_v<std::invoke_result_t<F &, Params &...>>)
      return mismatch::result;
    else
      return mismatch::none;
  }

  template <class F, class... Args>
  static void launch_closure(stream &s, const launch_config &config, const F &f, Args &&...args) {
    parameters<F, Params...>::launch(
        s,
        {__cxo_descriptor(reinterpret_cast<const void *>(&closure_kernel<F, Params...>)), config},
        f, static_cast<Args &&>(args)...);
  }

private:
  static void submit(stream &s, const launch_plan &plan, const allocation *const *owners,
                     Params... params) {
    void *addresses[sizeof...(Params) + hidden_arguments] = {
        const_cast<void *>(static_cast<const void *>(__builtin_addressof(params)))...};
    launch_kernel(s, plan, addresses, owners, sizeof...(Params));
  }
};

template <mismatch Why> struct no_parameters {
  template <class...> static consteval mismatch check() { return Why; }
  template <class...> static consteval mismatch check_closure() { return Why; }
};

// The compiler checks a kernel's own signature, where the kernel is declared.
template <class Result, class... Params>
parameters<std::remove_cvref_t<Params>...> function_parameters(Result (*)(Params...));
no_parameters<mismatch::not_callable> function_parameters(...);

template <auto Kernel> using kernel_parameters = decltype(detail::function_parameters(Kernel));

// A closure may take a const reference. Writes through any other would be lost without a word.
template <class Param>
concept lost_write = std::is_reference_v<Param> && !std::is_const_v<std::remove_reference_t<Param>>;

template <class... Params>
using call_parameters =
    std::conditional_t<(lost_write<Params> || ...), no_parameters<mismatch::reference>,
                       parameters<std::remove_cvref_t<Params>...>>;

template <class Result, class F, class... Params>
call_parameters<Params...> member_parameters(Result (F::*)(Params...));
template <class Result, class F, class... Params>
call_parameters<Params...> member_parameters(Result (F::*)(Params...) const);

// What an `auto` parameter receives.
template <class Arg> struct deduced : std::decay<Arg> {};
template <class Buffer>
  requires is_buffer<std::remove_const_t<Buffer>>
struct deduced<Buffer> {
  using type = decltype(std::declval<Buffer &>().subslice(0, 0));
};

template <class F, class... Args> struct closure_traits {
  using type =
      std::conditional_t<std::is_class_v<F>,
                         parameters<typename deduced<std::remove_reference_t<Args>>::type...>,
                         no_parameters<mismatch::not_callable>>;
};
template <class F, class... Args>
  requires requires { detail::member_parameters(&F::operator()); }
struct closure_traits<F, Args...> {
  using type = decltype(detail::member_parameters(&F::operator()));
};
template <class F, class... Args>
struct closure_traits<trusted<F>, Args...> : closure_traits<F, Args...> {};

template <class F, class... Args>
using closure_parameters = typename closure_traits<F, Args...>::type;

template <auto Kernel, class... Args>
inline constexpr mismatch kernel_mismatch = kernel_parameters<Kernel>::template check<Args...>();

template <class F, class... Args>
inline constexpr mismatch closure_mismatch =
    closure_parameters<F, Args...>::template check_closure<F, Args...>();

} // namespace cxo::detail
