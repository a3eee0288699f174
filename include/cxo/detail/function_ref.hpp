// Hands a caller's closure to the runtime for the length of one call.
#pragma once

#include <type_traits>

namespace cxo::detail {

template <class Signature> class function_ref;

template <class Result, class... Params> class function_ref<Result(Params...)> {
public:
  function_ref() = default;

  template <class F, class Target = std::remove_reference_t<F>>
    requires(!std::is_same_v<std::remove_cv_t<Target>, function_ref> &&
             std::is_invocable_r_v<Result, F &, Params...>)
  function_ref(F &&f) noexcept // NOLINT(bugprone-forwarding-reference-overload): see `requires`
      : target_(const_cast<void *>(reinterpret_cast<const void *>(__builtin_addressof(f)))),
        call_([](void *target, Params... params) {
          return static_cast<Result>((*reinterpret_cast<Target *>(target))(params...));
        }) {}

  explicit operator bool() const noexcept { return call_ != nullptr; }
  Result operator()(Params... params) const { return call_(target_, params...); }

private:
  void *target_ = nullptr;
  Result (*call_)(void *, Params...) = nullptr;
};

} // namespace cxo::detail
