// Blackwell's tensor memory: 128 lanes by 512 columns of 32-bit cells on each multiprocessor. It
// needs an `a` or `f` architecture of the sm_100 or sm_110 family, and the CPU device lacks it.
// This code is assembled by ptxas and has never run.
//
// `Blocks` is 1, or 2 where a pair of blocks, with ranks 2N and 2N + 1 in their cluster, works as
// one. It must be the same throughout a kernel.
#pragma once

#include <cxo/block.hpp>
#include <cxo/cluster.hpp>
#include <cxo/detail/assembly.hpp>
#include <cxo/detail/simt.hpp>
#include <cxo/shared.hpp>
#include <cxo/shared_operand.hpp>
#include <cxo/warp.hpp>

#include <cstdint>

namespace cxo {
namespace detail {

CXO_INLINE void require_tcgen05() noexcept {
  __cxo_uses(traps_on_fault);
  __cxo_require("tcgen05", "100f,101f,110f", 86);
}

template <unsigned Blocks> consteval auto block_group_name() {
  static_assert(Blocks == 1 || Blocks == 2, "one block or a pair shares tensor cores");
  return join(".cta_group::", Blocks);
}

template <class Operand> CXO_INLINE std::uint64_t tcgen05_descriptor(Operand operand) noexcept {
  return operand.descriptor() | std::uint64_t{1} << 46;
}

} // namespace detail

namespace tcgen05 {

// A cell of tensor memory.
struct address {
  std::uint32_t bits;

  CXO_INLINE constexpr address offset(unsigned lanes, unsigned columns) const noexcept {
    return {bits + (lanes << 16) + columns};
  }
};

// Work that one thread started is ordered with another's by `fence_before_sync`, a barrier, and
// `fence_after_sync`.
CXO_INLINE void fence_before_sync() noexcept {
  detail::require_tcgen05();
  detail::emit<"tcgen05.fence::before_thread_sync;">();
}
CXO_INLINE void fence_after_sync() noexcept {
  detail::require_tcgen05();
  detail::emit<"tcgen05.fence::after_thread_sync;">();
}

// Owns `Columns` columns, a power of two from 32 to 512. Every thread of the block or pair
// constructs one, and waits for the others both then and when it is destroyed. With `last`, the
// block promises to allocate no more, which lets others start sooner.
template <unsigned Columns, unsigned Blocks = 1> class [[nodiscard]] allocation {
  static_assert(Columns >= 32 && Columns <= 512 && (Columns & (Columns - 1)) == 0,
                "tensor memory comes in 32, 64, 128, 256 or 512 columns");

public:
  CXO_INLINE explicit allocation(bool last = true) noexcept {
    using namespace detail;
    static shared_array<std::uint32_t, 1> granted;
    // Nobody still reads the last answer, and a pair's other block has started.
    sync();
    if (warp::rank() == 0) {
      emit<join("tcgen05.alloc", block_group_name<Blocks>(), ".sync.aligned.shared::cta.b32 [%0], ",
                Columns, ";"),
           ptx_collective>(in_shared(granted.data()));
      if (last)
        emit<join("tcgen05.relinquish_alloc_permit", block_group_name<Blocks>(), ".sync.aligned;"),
             ptx_collective>();
    }
    sync();
    start_ = {granted[0]};
  }

  allocation(const allocation &) = delete;
  allocation &operator=(const allocation &) = delete;

  CXO_INLINE ~allocation() {
    using namespace detail;
    sync();
    if (warp::rank() == 0)
      emit<join("tcgen05.dealloc", block_group_name<Blocks>(), ".sync.aligned.b32 %0, ", Columns,
                ";"),
           ptx_collective>(start_.bits);
  }

  // Faults unless the cell is within the allocation.
  CXO_INLINE address at(unsigned lane, unsigned column) const & noexcept {
    detail::expect_index(lane, 128);
    detail::expect_index(column, Columns);
    return start_.offset(lane, column);
  }
  address at(unsigned, unsigned) const && = delete;

private:
  CXO_INLINE static void sync() noexcept {
    fence_before_sync();
    if constexpr (Blocks == 2)
      cluster::sync();
    else
      detail::sync_block_from_anywhere();
    fence_after_sync();
  }

  address start_;
};

// What one step of a warp's load or store covers: lanes by bits. The last is two such pieces,
// `access::split` columns apart.
enum class shape { lanes_32x32, lanes_16x64, lanes_16x128, lanes_16x256, lanes_16x32_twice };

struct access {
  shape step = shape::lanes_32x32;
  // Whether a register holds the low halves of two adjacent cells.
  bool packed = false;
  unsigned split = 0;
};

} // namespace tcgen05

namespace detail {

template <tcgen05::access How, class T, unsigned Count>
consteval auto access_name(const char *pack) {
  constexpr unsigned per_step = How.step == tcgen05::shape::lanes_16x256   ? 4
                                : How.step == tcgen05::shape::lanes_16x128 ? 2
                                                                           : 1;
  static_assert(sizeof(T) == 4 && Count >= per_step && Count <= 128 && (Count & (Count - 1)) == 0,
                "tensor memory moves a power of two of 32-bit registers, from one step to 128");
  const char *const names[] = {"32x32b", "16x64b", "16x128b", "16x256b", "16x32bx2"};
  return join(".sync.aligned.", names[static_cast<int>(How.step)], ".x", Count / per_step,
              when(How.packed, pack), ".b32");
}

template <tcgen05::access How> consteval auto split_operand() {
  return How.step == tcgen05::shape::lanes_16x32_twice ? join(", ", How.split) : join();
}

} // namespace detail

namespace tcgen05 {

// A warp starts reading cells into registers. Warp N of a warpgroup reaches lanes 32N to 32N + 31.
template <access How = access{}, class T, unsigned Count>
CXO_INLINE void load(T (&registers)[Count], address source) noexcept {
  using namespace detail;
  require_tcgen05();
  emit<join("tcgen05.ld", access_name<How, T, Count>(".pack::16b"), " %0, [%1]",
            split_operand<How>(), ";"),
       ptx_collective>(out(registers), source.bits);
}

// Waits for the thread's loads, and hands back the arrays that they fill.
template <class First, class... Rest>
CXO_INLINE void wait_loads(First &first, Rest &...rest) noexcept {
  using namespace detail;
  require_tcgen05();
  emit<"tcgen05.wait::ld.sync.aligned;", ptx_collective>(inout(first), inout(rest)...);
}

template <access How = access{}, class T, unsigned Count>
CXO_INLINE void store(address target, const T (&registers)[Count]) noexcept {
  using namespace detail;
  require_tcgen05();
  emit<join("tcgen05.st", access_name<How, T, Count>(".unpack::16b"), " [%0]", split_operand<How>(),
            ", %1;"),
       ptx_collective>(target.bits, registers);
}

CXO_INLINE void wait_stores() noexcept {
  detail::require_tcgen05();
  detail::emit<"tcgen05.wait::st.sync.aligned;", detail::ptx_collective>();
}

// What `copy` moves: lanes by bits, and for fewer than 128 lanes, which warps' lanes get the same.
enum class copy_shape {
  lanes_128x256,
  lanes_128x128,
  lanes_4x256,
  lanes_64x128_warps_02_13,
  lanes_64x128_warps_01_23,
  lanes_32x128_all_warps,
};

// Whether `copy` widens each 16 packed and padded elements of so many bits to bytes.
enum class unpack { none, bits_4, bits_6 };

// One thread starts copying a matrix from shared memory.
template <copy_shape Shape, unpack Unpack = unpack::none, unsigned Blocks = 1, class T,
          major_dimension Major, unsigned Extent, unsigned Depth>
CXO_INLINE void copy(address target, shared_operand<T, Major, Extent, Depth> source) noexcept {
  using namespace detail;
  constexpr const char *shapes[] = {
      ".128x256b",      ".128x128b", ".4x256b", ".64x128b.warpx2::02_13", ".64x128b.warpx2::01_23",
      ".32x128b.warpx4"};
  constexpr const char *formats[] = {"", ".b8x16.b4x16_p64", ".b8x16.b6x16_p32"};
  require_tcgen05();
  emit<join("tcgen05.cp", block_group_name<Blocks>(), shapes[static_cast<int>(Shape)],
            formats[static_cast<int>(Unpack)], " [%0], %1;")>(target.bits,
                                                              tcgen05_descriptor(source));
}

// One thread starts moving 32 bytes of each lane of a matrix down by one lane. It needs an `a`
// architecture.
template <unsigned Blocks = 1> CXO_INLINE void shift_down(address matrix) noexcept {
  using namespace detail;
  __cxo_require("tcgen05.shift", "100a,101a,103a,110a", 86);
  emit<join("tcgen05.shift", block_group_name<Blocks>(), ".down [%0];")>(matrix.bits);
}

} // namespace tcgen05
} // namespace cxo
