// Atomic operations with a scope.
//
// Two operations on one object are atomic with respect to each other only if the scope of each
// holds the other's thread. `std::atomic` and `std::atomic_ref` work in kernels too, at system
// scope.
#pragma once

#include <cxo/detail/atomic_access.hpp>
#include <cxo/fence.hpp>

#include <cstddef>
#include <cstdint>
#include <type_traits>

namespace cxo {

template <class T, std::size_t N> struct vec;

namespace detail {

enum class atomic_op { exchange, add, bit_and, bit_or, bit_xor, min, max, increment, decrement };

template <class T>
concept atomic_integer = std::is_integral_v<T> && !std::is_same_v<T, bool> && sizeof(T) <= 8;

// The 4 bytes in which a vector of 8 or 16 bytes is added.
template <class T> struct atomic_piece {
  using type = void;
};
template <class T, std::size_t N>
  requires(ptx_type<T> != nullptr && sizeof(T) <= 4 && N * sizeof(T) >= 8)
struct atomic_piece<vec<T, N>> {
  using type = std::conditional_t<sizeof(T) == 4, T, vec<T, 2>>;
};

template <class T>
concept atomic_vector = !std::is_void_v<typename atomic_piece<T>::type>;

template <class T>
concept atomic_number = atomic_integer<T> || ptx_type<T> != nullptr || atomic_vector<T>;

template <atomic_op Op, class T> CXO_INLINE constexpr T apply_atomic(T old, T operand) noexcept {
  if constexpr (Op == atomic_op::exchange)
    return operand;
  else if constexpr (Op == atomic_op::add && std::is_integral_v<T>)
    return static_cast<T>(static_cast<bits_of<T>>(old) + static_cast<bits_of<T>>(operand));
  else if constexpr (Op == atomic_op::add)
    return old + operand;
  else if constexpr (Op == atomic_op::bit_and)
    return old & operand;
  else if constexpr (Op == atomic_op::bit_or)
    return old | operand;
  else if constexpr (Op == atomic_op::bit_xor)
    return old ^ operand;
  else if constexpr (Op == atomic_op::min) // NOLINTNEXTLINE(misc-redundant-expression): NaN
    return operand < old || old != old ? operand : old;
  else if constexpr (Op == atomic_op::max) // NOLINTNEXTLINE(misc-redundant-expression): NaN
    return old < operand || old != old ? operand : old;
  else if constexpr (Op == atomic_op::increment)
    return old >= operand ? 0 : old + 1;
  else
    return old == 0 || old > operand ? operand : old - 1;
}

template <atomic_op Op, class T>
inline constexpr bool has_atom = Op == atomic_op::exchange ? sizeof(T) >= 4
                                 : std::is_integral_v<T>   ? sizeof(T) >= 4
                                                           : Op == atomic_op::add;

template <atomic_op Op, class T> consteval auto atom_tail() {
  const char *const operands = " %1, [%0], %2;";
  if constexpr (Op == atomic_op::add && !std::is_integral_v<T>) {
    return join(".add", when(!std::is_floating_point_v<T>, ".noftz"), ".", ptx_type<T>, operands);
  } else {
    const bool is_signed = std::is_signed_v<T>;
    const char *const names[] = {".exch.b",
                                 ".add.u",
                                 ".and.b",
                                 ".or.b",
                                 ".xor.b",
                                 is_signed ? ".min.s" : ".min.u",
                                 is_signed ? ".max.s" : ".max.u",
                                 ".inc.u",
                                 ".dec.u"};
    return join(names[static_cast<int>(Op)], 8 * sizeof(T), operands);
  }
}

template <scope Scope, atomic_op Op, class T>
CXO_INLINE T atomic_fetch(T *object, T operand, order o) noexcept {
  using bits = bits_of<T>;
  auto *const address = reinterpret_cast<bits *>(object);
  if constexpr (has_atom<Op, T>) {
    // In shared memory `ptxas` makes a loop of a pair's sum, and can get a constant's high half
    // wrong there. So that loop is ours.
    constexpr bool pair = Op == atomic_op::add && sizeof(T) == 4 && std::is_class_v<T>;
    if ((is_brain_float<T> && Op == atomic_op::add ? __cxo_arch_in("90") : on_gpu()) &&
        (pair ? nvvm::is_global(address) : !is_private(address))) {
      require_width<bits>();
      bits old;
      gpu_update<Scope, atom_tail<Op, T>(), pair>(address, o, out(old),
                                                  detail::bit_cast<bits>(operand));
      return detail::bit_cast<T>(old);
    }
  }
  if (!on_gpu()) {
    if constexpr (Op == atomic_op::exchange) {
      return detail::bit_cast<T>(
          exchange_on_cpu<Scope>(address, detail::bit_cast<bits>(operand), o));
    } else if constexpr (Op == atomic_op::add && std::is_arithmetic_v<T>) {
      note_ordering<Scope>(o);
      return __atomic_fetch_add(object, operand, __ATOMIC_SEQ_CST);
    } else if constexpr (Op == atomic_op::bit_and || Op == atomic_op::bit_or ||
                         Op == atomic_op::bit_xor) {
      note_ordering<Scope>(o);
      if constexpr (Op == atomic_op::bit_and)
        return __atomic_fetch_and(object, operand, __ATOMIC_SEQ_CST);
      else if constexpr (Op == atomic_op::bit_or)
        return __atomic_fetch_or(object, operand, __ATOMIC_SEQ_CST);
      else
        return __atomic_fetch_xor(object, operand, __ATOMIC_SEQ_CST);
    } else if constexpr (Op == atomic_op::min || Op == atomic_op::max) {
      // Most leave the value as it is, and then the cores need not fight over its line of cache.
      const bits old = atomic_load<Scope>(address, o);
      if (detail::bit_cast<bits>(apply_atomic<Op>(detail::bit_cast<T>(old), operand)) == old)
        return detail::bit_cast<T>(old);
    }
  }
  for (bits old = atomic_load<Scope>(address, order::relaxed);;) {
    const T updated = apply_atomic<Op>(detail::bit_cast<T>(old), operand);
    const bits seen = atomic_compare_swap<Scope>(address, old, detail::bit_cast<bits>(updated), o);
    if (seen == old)
      return detail::bit_cast<T>(old);
    old = seen;
  }
}

// From sm_90 this is one instruction, in global memory.
template <scope Scope, class T>
CXO_INLINE T atomic_add_vector(T *object, T operand, order o) noexcept {
  using piece = typename atomic_piece<T>::type;
  constexpr std::size_t count = sizeof(T) / 4;
  struct pieces {
    piece each[count];
  };
  pieces old;
  const auto added = detail::bit_cast<pieces>(operand);
  if (__cxo_arch_in("90") && nvvm::is_global(object)) {
    __cxo_require("an atomic sum of vectors", "90", 81);
    gpu_update<Scope,
               join(".add", when(!std::is_same_v<piece, float>, ".noftz"), ".v", count, ".",
                    ptx_type<piece>, " %1, [%0], %2;"),
               true>(object, o, out(old.each), added.each);
  } else {
    for (std::size_t i = 0; i < count; ++i)
      old.each[i] = atomic_fetch<Scope, atomic_op::add>(reinterpret_cast<piece *>(object) + i,
                                                        added.each[i], o);
  }
  return detail::bit_cast<T>(old);
}

} // namespace detail

// Like `std::atomic_ref`, for a trivially copyable T of 1, 2, 4, 8 or 16 bytes. Each `order` is a
// `std::memory_order`, by default `seq_cst`; CUDA's `atomicAdd` is `std::memory_order_relaxed`.
//
// Arithmetic is for integers of up to 8 bytes, `double`, and `float`, `half` and `bfloat16` or a
// `vec` of those, in which each element is atomic alone. All else on 16 bytes needs sm_90, and off
// the GPU even a load of so many needs memory that can be written.
template <class T, scope Scope = scope::device> class atomic_ref {
  static_assert(std::is_trivially_copyable_v<T>, "an atomic object must be trivially copyable");
  static_assert(16 % sizeof(T) == 0, "an atomic object must have 1, 2, 4, 8 or 16 bytes");

  using bits = detail::bits_of<T>;
  using op = detail::atomic_op;
  static constexpr bool writable = !std::is_const_v<T>;

public:
  using value_type = std::remove_cv_t<T>;

  static constexpr std::size_t required_alignment = sizeof(T);
  static constexpr bool is_always_lock_free = true;

  // Faults if `object` is not aligned to its size.
  CXO_INLINE explicit atomic_ref(T &object) noexcept
      : object_(const_cast<value_type *>(__builtin_addressof(object))) {
    if constexpr (alignof(T) < required_alignment)
      detail::expect(detail::is_aligned(object_, required_alignment),
                     "an atomic object must be aligned to its size");
  }
  explicit atomic_ref(T &&) = delete;
  atomic_ref(const atomic_ref &) = default;
  atomic_ref &operator=(const atomic_ref &) = delete;

  CXO_INLINE value_type load(detail::order order = {}) const noexcept {
    return detail::bit_cast<value_type>(detail::atomic_load<Scope>(address(), order));
  }

  CXO_INLINE void store(value_type value, detail::order order = {}) const noexcept
    requires writable
  {
    detail::atomic_store<Scope>(address(), detail::bit_cast<bits>(value), order);
  }

  CXO_INLINE value_type exchange(value_type value, detail::order order = {}) const noexcept
    requires writable
  {
    return fetch<op::exchange>(value, order);
  }

  // Compares bits, padding too. The weak form never fails spuriously either.
  CXO_INLINE bool
  compare_exchange_strong(value_type &expected, value_type desired, detail::order success = {},
                          detail::order failure = detail::order::relaxed) const noexcept
    requires writable
  {
    const auto wanted = detail::bit_cast<bits>(expected);
    const bits seen = detail::atomic_compare_swap<Scope>(
        address(), wanted, detail::bit_cast<bits>(desired), success.with(failure));
    expected = detail::bit_cast<value_type>(seen);
    return seen == wanted;
  }

  CXO_INLINE bool
  compare_exchange_weak(value_type &expected, value_type desired, detail::order success = {},
                        detail::order failure = detail::order::relaxed) const noexcept
    requires writable
  {
    return compare_exchange_strong(expected, desired, success, failure);
  }

  // A GPU flushes a subnormal `float` to zero when it adds in global memory.
  CXO_INLINE value_type fetch_add(value_type operand, detail::order order = {}) const noexcept
    requires writable && detail::atomic_number<value_type>
  {
    return fetch<op::add>(operand, order);
  }

  CXO_INLINE value_type fetch_sub(value_type operand, detail::order order = {}) const noexcept
    requires writable && detail::atomic_number<value_type>
  {
    return fetch<op::add>(negated(operand), order);
  }

  // A number wins over a NaN.
  CXO_INLINE value_type fetch_min(value_type operand, detail::order order = {}) const noexcept
    requires writable && detail::atomic_number<value_type> && requires { operand < operand; }
  {
    return fetch<op::min>(operand, order);
  }

  CXO_INLINE value_type fetch_max(value_type operand, detail::order order = {}) const noexcept
    requires writable && detail::atomic_number<value_type> && requires { operand < operand; }
  {
    return fetch<op::max>(operand, order);
  }

  CXO_INLINE value_type fetch_and(value_type operand, detail::order order = {}) const noexcept
    requires writable && detail::atomic_integer<value_type>
  {
    return fetch<op::bit_and>(operand, order);
  }

  CXO_INLINE value_type fetch_or(value_type operand, detail::order order = {}) const noexcept
    requires writable && detail::atomic_integer<value_type>
  {
    return fetch<op::bit_or>(operand, order);
  }

  CXO_INLINE value_type fetch_xor(value_type operand, detail::order order = {}) const noexcept
    requires writable && detail::atomic_integer<value_type>
  {
    return fetch<op::bit_xor>(operand, order);
  }

  // Counts up to `last`, and then starts again at 0.
  CXO_INLINE value_type fetch_increment(value_type last, detail::order order = {}) const noexcept
    requires writable && std::is_same_v<value_type, std::uint32_t>
  {
    return fetch<op::increment>(last, order);
  }

  // Counts down to 0, and then starts again at `last`.
  CXO_INLINE value_type fetch_decrement(value_type last, detail::order order = {}) const noexcept
    requires writable && std::is_same_v<value_type, std::uint32_t>
  {
    return fetch<op::decrement>(last, order);
  }

  // Spins until the object's bits differ from those of `old`, so it needs no notice. A fault on the
  // stream ends the thread, since the one that it waits for may have ended.
  CXO_INLINE void wait(value_type old, detail::order order = {}) const noexcept {
    while (detail::atomic_load<Scope>(address(), order) == detail::bit_cast<bits>(old))
      if (detail::on_gpu())
        detail::expect(!__cxo_gpu_stream_faulted(), "another thread has faulted");
  }
  CXO_INLINE void notify_one() const noexcept {}
  CXO_INLINE void notify_all() const noexcept {}

  CXO_INLINE operator value_type() const noexcept { return load(); }
  // NOLINTNEXTLINE(misc-unconventional-assign-operator): as in the standard
  CXO_INLINE value_type operator=(value_type value) const noexcept {
    store(value);
    return value;
  }
  CXO_INLINE value_type operator+=(value_type operand) const noexcept {
    return detail::apply_atomic<op::add>(fetch_add(operand), operand);
  }
  CXO_INLINE value_type operator-=(value_type operand) const noexcept {
    return *this += negated(operand);
  }
  CXO_INLINE value_type operator&=(value_type operand) const noexcept {
    return fetch_and(operand) & operand;
  }
  CXO_INLINE value_type operator|=(value_type operand) const noexcept {
    return fetch_or(operand) | operand;
  }
  CXO_INLINE value_type operator^=(value_type operand) const noexcept {
    return fetch_xor(operand) ^ operand;
  }
  CXO_INLINE value_type operator++() const noexcept { return *this += 1; }
  CXO_INLINE value_type operator--() const noexcept { return *this -= 1; }
  CXO_INLINE value_type operator++(int) const noexcept { return fetch_add(1); }
  CXO_INLINE value_type operator--(int) const noexcept { return fetch_sub(1); }

private:
  CXO_INLINE bits *address() const noexcept { return reinterpret_cast<bits *>(object_); }

  template <op Op>
  CXO_INLINE value_type fetch(value_type operand, detail::order order) const noexcept {
    if constexpr (Op == op::add && detail::atomic_vector<value_type>)
      return detail::atomic_add_vector<Scope>(object_, operand, order);
    else
      return detail::atomic_fetch<Scope, Op>(object_, operand, order);
  }

  CXO_INLINE static value_type negated(value_type value) noexcept {
    if constexpr (std::is_integral_v<value_type>)
      return static_cast<value_type>(bits{0} - static_cast<bits>(value));
    else
      return -value;
  }

  value_type *object_;
};

} // namespace cxo
