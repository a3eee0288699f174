// Memory of which each GPU of a team has a copy, and which the NVLink switch reads and writes in
// all of them at once. It needs sm_90, and the CPU device lacks it. This code is assembled by ptxas
// and has never run.
//
// The address must lie in the mapping of a multicast object, such as one from the driver's
// `cuMulticastCreate`. Nothing checks that, and no other access may use such an address.
#pragma once

#include <cxo/detail/assembly.hpp>
#include <cxo/detail/atomic_access.hpp>
#include <cxo/fence.hpp>
#include <cxo/half.hpp>
#include <cxo/reduction_op.hpp>
#include <cxo/vec.hpp>

#include <cstddef>
#include <cstdint>
#include <type_traits>

namespace cxo {

// One object in all the copies. T is an integer of 32 or 64 bits, a `double`, or 4, 8 or 16 bytes
// of `float`, `half` or `bfloat16` as a `vec`. Each `order` is a `std::memory_order`, by default
// `seq_cst`. Each element is atomic alone.
template <class T, scope Scope = scope::system> class multimem_ref {
  using element = typename detail::element_of<T>::type;
  static constexpr bool integer = std::is_integral_v<T>,
                        halves = detail::sixteen_bit_float<element>;
  static_assert((integer || halves || std::is_same_v<T, double> ||
                 std::is_same_v<element, float>) &&
                    sizeof(T) >= 4 && sizeof(T) <= (integer ? 8 : 16),
                "multimem takes an integer of 32 or 64 bits, a double, or 4, 8 or 16 bytes of "
                "float, half or bfloat16");

  using word = std::conditional_t<sizeof(element) == 8, std::uint64_t, std::uint32_t>;
  static constexpr std::size_t words = sizeof(T) / sizeof(word);
  struct registers {
    std::conditional_t<words == 1, word, word[words]> all;
  };

public:
  CXO_INLINE explicit multimem_ref(T *address) noexcept : address_(address) {}

  // Combines the copies. Floats take `add`, which sums 16-bit ones as `float`, and those also take
  // `min` and `max`.
  template <reduction_op Op> CXO_INLINE T load_reduce(detail::order order = {}) const noexcept {
    using namespace detail;
    static_assert(integer ? Op < reduction_op::increment
                          : Op == reduction_op::add || (halves && Op <= reduction_op::max),
                  "multimem has no such reduction for this type");
    constexpr auto tail =
        join(operation_name(Op), when(halves && Op == reduction_op::add, ".acc::f32"), type<Op>(),
             " %1, [%0];");
    registers result;
    issue<"ld_reduce", ".acquire", tail>(order, out(result.all));
    return detail::bit_cast<T>(result);
  }

  // Writes each copy.
  CXO_INLINE void store(T value, detail::order order = {}) const noexcept {
    issue<"st", ".release", detail::join(type<reduction_op::bit_or>(), " [%0], %1;")>(
        order, detail::bit_cast<registers>(value).all);
  }

  // Combines `value` with each copy. Floats take only `add`.
  template <reduction_op Op>
  CXO_INLINE void reduce(T value, detail::order order = {}) const noexcept {
    using namespace detail;
    static_assert(integer ? Op < reduction_op::increment : Op == reduction_op::add,
                  "multimem has no such reduction for this type");
    issue<"red", ".release", join(operation_name(Op), type<Op>(), " [%0], %1;")>(
        order, detail::bit_cast<registers>(value).all);
  }

private:
  template <reduction_op Op> static consteval auto type() {
    using namespace detail;
    if constexpr (integer)
      return integer_operand_type<Op, T>();
    else
      return join(words > 1 ? join(".v", words) : join(""), ".", ptx_type<element>,
                  when(halves, "x2"));
  }

  template <detail::text Opcode, detail::text Stronger, detail::text Tail, class Operand>
  CXO_INLINE void issue(detail::order order, const Operand &operand) const noexcept {
    using namespace detail;
    __cxo_require("multimem", "90", 81);
    begin_access<Scope>(order);
    constexpr auto rest = join(scope_name(Scope), ".global", Tail);
    if (order.is(order::relaxed))
      emit<join("multimem.", Opcode, ".relaxed", rest)>(in_global(address_), operand);
    else
      emit<join("multimem.", Opcode, Stronger, rest)>(in_global(address_), operand);
  }

  T *address_;
};

// Orders this thread's accesses to one memory through two addresses, such as a multicast address
// and that of the GPU's own copy.
CXO_INLINE void fence_alias_proxy() noexcept {
  if (!detail::on_gpu())
    return;
  __cxo_require("an alias fence", "70", 75);
  detail::emit<"fence.proxy.alias;">();
}

} // namespace cxo
