// What the device library's topics share: checks, and the primitives behind the CPU device's
// models.
#pragma once

#include <cxo/detail/primitives.hpp>

#include <cstddef>
#include <cstdint>

namespace cxo::detail {

enum class barrier_op : std::uint32_t {
  sync_aligned, // the threads of a warp must all be at the same site
  sync,
  arrive,
};

// Lanes meet only if they agree on this.
enum class warp_op : std::uint32_t {
  sync,
  shuffle,
  shuffle_up,
  shuffle_down,
  shuffle_xor,
  vote,
  match,
  matrix, // all 32 lanes must exist and be at the same site
};

enum class gang_kind : std::uint32_t { cluster, grid };

enum class rounded_op : std::uint32_t { add, mul, div, fma, sqrt };
enum class direction : std::uint32_t { nearest, toward_zero, down, up, nearest_away };

// A `kernel_flag`: the kernel may start before the one ahead of it on its stream has ended.
inline constexpr std::uint32_t waits_for_previous = 1U << 17;

// As the source of an exchange: every lane, into an array of 32.
inline constexpr std::uint32_t each_lane = ~0U;

} // namespace cxo::detail

// Those named `cpu` are for the CPU device alone. runtime/CpuCalls.h says what they do.
extern "C" {
std::uint32_t __cxo_cpu_barrier(std::uint32_t site, cxo::detail::barrier_op op, std::uint32_t id,
                                std::uint32_t threads, bool vote) noexcept;
std::uint32_t __cxo_cpu_exchange(std::uint32_t site, cxo::detail::warp_op op, std::uint32_t lanes,
                                 std::uint32_t source, const void *mine, std::size_t size,
                                 void *result) noexcept;
std::uint32_t __cxo_cpu_active_lanes(std::uint32_t site) noexcept;
void __cxo_cpu_gang_arrive(std::uint32_t site, cxo::detail::gang_kind kind) noexcept;
void __cxo_cpu_gang_wait(std::uint32_t site, cxo::detail::gang_kind kind) noexcept;
void *__cxo_cpu_map_shared(std::uint32_t site, const void *local, std::uint32_t rank) noexcept;
void __cxo_cpu_mbarrier_init(std::uint64_t *barrier, std::uint32_t arrivals) noexcept;
bool __cxo_cpu_mbarrier_update(std::uint32_t site, std::uint64_t *barrier, std::uint32_t arrivals,
                               std::uint32_t drops, std::int32_t bytes) noexcept;
bool __cxo_cpu_mbarrier_wait(std::uint32_t site, const std::uint64_t *barrier, bool parity,
                             bool block) noexcept;
bool __cxo_cpu_is_shared(const void *pointer) noexcept;
bool __cxo_cpu_is_local(const void *pointer) noexcept;
std::uint32_t __cxo_cpu_cluster_dim(unsigned axis) noexcept;
std::uint32_t __cxo_cpu_shared_bytes() noexcept;
std::uint64_t __cxo_cpu_launch_id() noexcept;
std::uint64_t __cxo_cpu_nanoseconds() noexcept;
void __cxo_cpu_sleep(std::uint32_t nanoseconds) noexcept;
float __cxo_cpu_rounded_f32(cxo::detail::rounded_op op, cxo::detail::direction to, float a, float b,
                            float c) noexcept;
double __cxo_cpu_rounded_f64(cxo::detail::rounded_op op, cxo::detail::direction to, double a,
                             double b, double c) noexcept;
bool __cxo_gpu_stream_faulted() noexcept;
void *__cxo_dynamic_shared() noexcept;
std::uint32_t __cxo_dynamic_shared_bytes() noexcept;
}

namespace cxo::detail {

namespace nvvm {
[[gnu::const]] bool is_global(const void *) noexcept asm("llvm.nvvm.isspacep.global");
[[gnu::const]] bool is_shared(const void *) noexcept asm("llvm.nvvm.isspacep.shared");
[[gnu::const]] bool is_local(const void *) noexcept asm("llvm.nvvm.isspacep.local");
} // namespace nvvm

// In a constexpr function, whether to take the branch for a GPU.
CXO_INLINE constexpr bool use_instruction() noexcept {
  return !__builtin_is_constant_evaluated() && on_gpu();
}

CXO_INLINE std::uint32_t wait_site() noexcept { return __cxo_site(site_kind::wait, nullptr); }

CXO_INLINE constexpr void expect(bool condition, const char *otherwise) noexcept {
  if (!condition) [[unlikely]]
    __cxo_fault(site_kind::message, otherwise, 0, 0);
}

CXO_INLINE constexpr void expect_index(std::size_t index, std::size_t size) noexcept {
  if (index >= size) [[unlikely]]
    __cxo_fault(site_kind::bounds, nullptr, index, size);
}

CXO_INLINE bool is_aligned(const void *pointer, std::size_t alignment) noexcept {
  return reinterpret_cast<std::uintptr_t>(pointer) % alignment == 0;
}

// For an instruction that takes an address in the block's own shared memory, where a GPU would not
// say what went wrong.
CXO_INLINE void expect_shared_on_cpu(const void *pointer, std::size_t alignment) noexcept {
  expect(__cxo_cpu_is_shared(pointer), "the address is not in this block's shared memory");
  expect(is_aligned(pointer, alignment), "the address in shared memory is misaligned");
}

template <class To, class From> CXO_INLINE constexpr To bit_cast(const From &from) noexcept {
  return __builtin_bit_cast(To, from);
}

template <std::size_t Bytes> struct unsigned_of;
template <> struct unsigned_of<1> {
  using type = std::uint8_t;
};
template <> struct unsigned_of<2> {
  using type = std::uint16_t;
};
template <> struct unsigned_of<4> {
  using type = std::uint32_t;
};
template <> struct unsigned_of<8> {
  using type = std::uint64_t;
};
template <class T> using bits_of = typename unsigned_of<sizeof(T)>::type;

// PTX's name for a type, or null. The headers that define further types add theirs.
template <class T> inline constexpr const char *ptx_type = nullptr;
template <> inline constexpr const char *ptx_type<float> = "f32";
template <> inline constexpr const char *ptx_type<double> = "f64";

// Whether T is bfloat16 or a pair of them, whose instructions came later than those for half.
template <class T> inline constexpr bool is_brain_float = false;

} // namespace cxo::detail
