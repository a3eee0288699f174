// A GPU's atomic instructions, by order, scope and state space.
//
// They are inline PTX because LLVM drops the order and the scope of an `atomicrmw`. That hides the
// address from LLVM's inference of state spaces, so each access tests for them, and the tests fold
// away wherever the space is known.
#pragma once

#include <cxo/detail/assembly.hpp>
#include <cxo/detail/simt.hpp>
#include <cxo/fence.hpp>

namespace cxo::detail {

template <> struct unsigned_of<16> {
  using type = __uint128_t;
};

// The host's one atomic instruction for 16 bytes, which loads and stores use too. The compiler
// knows it by its name, and refuses such an operation elsewhere. Inlined, it would need libatomic.
extern "C" [[gnu::target("cx16"), gnu::noinline]] inline __uint128_t
cxo_swap_wide(__uint128_t *address, __uint128_t expected, __uint128_t desired) noexcept {
  return __sync_val_compare_and_swap(address, expected, desired);
}

// The address is %0.
template <text Head, text Tail, bool OnlyGlobal = false, class... Operands>
CXO_INLINE void access_in_space(const void *address, const Operands &...operands) noexcept {
  if (OnlyGlobal || nvvm::is_global(address))
    detail::emit<join(Head, ".global", Tail)>(in_global(address), operands...);
  else if (nvvm::is_shared(address))
    detail::emit<join(Head, ".shared", Tail)>(in_shared(address), operands...);
  else
    detail::emit<join(Head, Tail)>(address, operands...);
}

template <scope Scope> CXO_INLINE void begin_access(order o) noexcept {
  require_scope<Scope>();
  if (o.is(order::seq_cst))
    fence<Scope>();
}

template <class Bits> CXO_INLINE void require_width() noexcept {
  if constexpr (sizeof(Bits) == 16)
    __cxo_require("an atomic operation on 16 bytes", "90", 84);
}

template <scope Scope, text Tail, bool OnlyGlobal = false, class... Operands>
CXO_INLINE void gpu_update(void *address, order o, const Operands &...operands) noexcept {
  begin_access<Scope>(o);
  if (o.is(order::relaxed))
    detail::access_in_space<join("atom.relaxed", scope_name(Scope)), Tail, OnlyGlobal>(address,
                                                                                       operands...);
  else if (o.is(order::release))
    detail::access_in_space<join("atom.release", scope_name(Scope)), Tail, OnlyGlobal>(address,
                                                                                       operands...);
  else if (o.is(order::acq_rel))
    detail::access_in_space<join("atom.acq_rel", scope_name(Scope)), Tail, OnlyGlobal>(address,
                                                                                       operands...);
  else
    detail::access_in_space<join("atom.acquire", scope_name(Scope)), Tail, OnlyGlobal>(address,
                                                                                       operands...);
}

// PTX has no 8-bit registers.
template <class Bits>
using register_for = std::conditional_t<sizeof(Bits) == 1, std::uint16_t, Bits>;

// A thread's own variables take no atomic instructions, and need none.
CXO_INLINE bool is_private(const void *address) noexcept { return nvvm::is_local(address); }

template <class Bits> CXO_INLINE Bits read_bits(const Bits *address) noexcept {
  Bits value;
  __builtin_memcpy(&value, address, sizeof(Bits));
  return value;
}

template <class Bits> CXO_INLINE void write_bits(Bits *address, Bits value) noexcept {
  __builtin_memcpy(address, &value, sizeof(Bits));
}

template <scope Scope, class Bits>
CXO_INLINE Bits atomic_load(const Bits *address, order o) noexcept {
  if (!on_gpu()) {
    note_ordering<Scope>(o);
    if constexpr (sizeof(Bits) == 16)
      return cxo_swap_wide(const_cast<Bits *>(address), 0, 0);
    else
      return __atomic_load_n(address, __ATOMIC_SEQ_CST);
  }
  if (is_private(address))
    return read_bits(address);
  require_width<Bits>();
  begin_access<Scope>(o);
  constexpr auto tail = join(".b", 8 * sizeof(Bits), " %1, [%0];");
  register_for<Bits> value;
  if (o.is(order::relaxed))
    access_in_space<join("ld.relaxed", scope_name(Scope)), tail>(address, out(value));
  else
    access_in_space<join("ld.acquire", scope_name(Scope)), tail>(address, out(value));
  return static_cast<Bits>(value);
}

template <scope Scope, class Bits>
CXO_INLINE Bits exchange_on_cpu(Bits *address, Bits value, order o) noexcept {
  if constexpr (sizeof(Bits) == 16) {
    for (Bits old = 0;;) {
      note_ordering<Scope>(o);
      const Bits seen = cxo_swap_wide(address, old, value);
      if (seen == old)
        return old;
      old = seen;
    }
  } else {
    note_ordering<Scope>(o);
    return __atomic_exchange_n(address, value, __ATOMIC_SEQ_CST);
  }
}

template <scope Scope, class Bits>
CXO_INLINE void atomic_store(Bits *address, Bits value, order o) noexcept {
  if (!on_gpu()) {
    if constexpr (sizeof(Bits) == 16) {
      exchange_on_cpu<Scope>(address, value, o.is(order::seq_cst) ? order::release : o);
    } else {
      note_ordering<Scope>(o);
      __atomic_store_n(address, value, __ATOMIC_SEQ_CST);
    }
    return;
  }
  if (is_private(address))
    return write_bits(address, value);
  require_width<Bits>();
  begin_access<Scope>(o);
  constexpr auto tail = join(".b", 8 * sizeof(Bits), " [%0], %1;");
  const register_for<Bits> wide = value;
  if (o.is(order::relaxed) || o.is(order::seq_cst))
    access_in_space<join("st.relaxed", scope_name(Scope)), tail>(address, wide);
  else
    access_in_space<join("st.release", scope_name(Scope)), tail>(address, wide);
}

// Returns what was there.
template <scope Scope, class Bits>
CXO_INLINE Bits atomic_compare_swap(Bits *address, Bits expected, Bits desired, order o) noexcept {
  if (!on_gpu()) {
    note_ordering<Scope>(o);
    if constexpr (sizeof(Bits) == 16)
      expected = cxo_swap_wide(address, expected, desired);
    else
      __atomic_compare_exchange_n(address, &expected, desired, false, __ATOMIC_SEQ_CST,
                                  __ATOMIC_SEQ_CST);
    return expected;
  }
  if (is_private(address)) {
    const Bits old = read_bits(address);
    if (old == expected)
      write_bits(address, desired);
    return old;
  }
  require_width<Bits>();
  if constexpr (sizeof(Bits) > 1) {
    Bits old;
    gpu_update<Scope, join(".cas.b", 8 * sizeof(Bits), " %1, [%0], %2, %3;")>(address, o, out(old),
                                                                              expected, desired);
    return old;
  } else {
    // A byte is swapped along with its neighbour, again if only the neighbour differed.
    const unsigned odd = !is_aligned(address, 2);
    auto *pair = reinterpret_cast<std::uint16_t *>(address - odd);
    const unsigned shift = 8 * odd;
    for (unsigned neighbour = 0;;) {
      const unsigned old = atomic_compare_swap<Scope, std::uint16_t>(
          pair, static_cast<std::uint16_t>(neighbour | unsigned{expected} << shift),
          static_cast<std::uint16_t>(neighbour | unsigned{desired} << shift), o);
      const auto byte = static_cast<Bits>(old >> shift);
      if (byte != expected || (old & ~(0xffU << shift)) == neighbour)
        return byte;
      neighbour = old & ~(0xffU << shift);
    }
  }
}

} // namespace cxo::detail
