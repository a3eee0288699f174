// What the headers and the device library ask of the compiler.
//
// Every function whose name starts with `__cxo_` is a device primitive. Those declared here are
// rewritten by a pass; any other is defined in the device library. In host code a primitive, like
// an `llvm.nvvm.*` intrinsic, aborts with a message, unless its comment gives it a host meaning.
//
// Strings and flags must be constants once `CXO_INLINE` functions have been inlined.
#pragma once

#if __cplusplus < 202002L
#error "cxo's headers need C++20 or later"
#endif

#include <cstddef>
#include <cstdint>

// Always inlined, and invisible in line tables: faults and errors point at the caller's line.
#ifdef __clang__
#define CXO_INLINE [[gnu::always_inline, gnu::nodebug]] inline
#else
#define CXO_INLINE [[gnu::always_inline]] inline
#endif

// Tells the compiler what a class is:
//   "slice"           {T* data; size_t size} first, T its first template argument, maybe const
//   "disjoint_slice"  the same, where each thread reaches only its own part
//   "trusted"         may hold addresses in a kernel parameter
//   "in_place"        a kernel parameter that holds one is never copied, and must not be written
//   "shared"          a variable of this class lives in shared memory
//   "global"          ... in global memory, with one instance on each device
//   "constant"        ... in constant memory
#ifdef __clang__
#define CXO_ROLE(role) [[clang::annotate("cxo." role)]]
#else
#define CXO_ROLE(role)
#endif

namespace cxo::detail {

struct kernel_descriptor;

enum class site_kind : std::uint32_t {
  message, // the text says it all
  bounds,  // index a is not below size b
  heap,    // a bytes were not to be had from the device heap
  stack,   // the stack outgrew a bytes
  wait,    // not a fault: a barrier or another place where threads wait
};

// What a kernel needs from its launch. A kernel has every flag that the code it reaches has.
enum kernel_flag : std::uint32_t {
  uses_index_1d = 1U << 0,   // the grid and the block must be one-dimensional
  waits = 1U << 1,           // threads wait for one another: the CPU device uses fibers
  uses_heap = 1U << 2,       // the device heap must be sized before the launch
  unbounded_stack = 1U << 3, // recursion, indirect calls or dynamic allocas
  traps_on_fault = 1U << 4,  // other threads cannot go on without a faulting one
  uses_grid_sync = 1U << 5,  // the launch must be cooperative
  uses_cluster = 1U << 6,    // the blocks of a cluster must run together
};

enum ptx_flag : std::uint32_t {
  ptx_pure = 0,
  ptx_volatile = 1U << 0,   // kept, in order, even if no output is used
  ptx_memory = 1U << 1,     // may read and write any memory
  ptx_convergent = 1U << 2, // involves other threads
};

} // namespace cxo::detail

// NOLINTBEGIN(bugprone-reserved-identifier)
extern "C" {

// The descriptor of a kernel, in host code. The argument must name the kernel directly.
const cxo::detail::kernel_descriptor *__cxo_descriptor(const void *kernel) noexcept;

#ifdef __CXO__
// Whether this is device code, on a GPU or on the CPU device. False in host code.
bool __cxo_on_device() noexcept;
// 90 for sm_90 and sm_90a; 0 on the CPU device and in host code. Folded before optimisation.
unsigned __cxo_arch() noexcept;
// Whether the GPU architecture is among `archs`, a comma-separated list in which "80" is sm_80
// or any later one, "90a" is sm_90a alone and "100f" is any `a` or `f` form in sm_100's family.
bool __cxo_arch_in(const char *archs) noexcept;
#else
constexpr bool __cxo_on_device() noexcept { return false; }
constexpr unsigned __cxo_arch() noexcept { return 0; }
constexpr bool __cxo_arch_in(const char *) noexcept { return false; }
#endif

// The code that follows needs one of `archs` and PTX ISA `ptx_version` (78 for 7.8). Where this
// call survives optimisation for another GPU, it is an error at the user's line. Where it survives
// for the CPU device, the kernel's launch there throws an error that names `feature`.
void __cxo_require(const char *feature, const char *archs, unsigned ptx_version) noexcept;

// Gives `kernel_flag`s to every kernel that reaches this call.
void __cxo_uses(std::uint32_t flags) noexcept;

// Records a fault at the user's line and ends the thread. `text` may be null. In host code it
// prints the same and aborts.
[[noreturn]] void __cxo_fault(cxo::detail::site_kind kind, const char *text, std::uint64_t a,
                              std::uint64_t b) noexcept;

// A condition on the kernel's parameters and shape, which its launch evaluates. `text` may be null.
void __cxo_precondition(bool holds, const char *text) noexcept;

// The index, in the image's table of sites, of an entry for the user's line. `text` may be null.
std::uint32_t __cxo_site(cxo::detail::site_kind kind, const char *text) noexcept;

// Inline PTX. `text` names operands as %0, %1, ...; "%%" is a percent sign. `constraints` lists
// them, comma-separated, in any order: "=r" is written, "+r" read and written, "r" read. Letters:
// b bool (a predicate), h 16 bits, r 32 bits, l 64 bits, q 128 bits, f float, d double, p a generic
// pointer, s a generic pointer passed as a 32-bit shared address, g one passed as a global address,
// n a std::int64_t that is constant after optimisation.
// `operands` points to an array with the address of each operand, in order.
void __cxo_ptx(const char *text, const char *constraints, std::uint32_t ptx_flags,
               void *const *operands) noexcept;

// The start of the block's dynamic shared memory, aligned to 1024 bytes. GPU only.
void *__cxo_gpu_dynamic_shared() noexcept;

// Asks that the innermost loop around this call be unrolled `count` times: 0 is fully, 1 never.
// Does nothing in host code.
void __cxo_unroll(unsigned count) noexcept;

// Values that the kernel's entry point hands down to the functions that ask for them.
// On a GPU an `abi::StreamState`, or null in an entry point that others launch; on the CPU device
// an `abi::CpuBlock`.
void *__cxo_context() noexcept;
// On a GPU, the launch's `abi::FaultRecord::Launch`.
std::uint64_t __cxo_launch_tag() noexcept;
// On the CPU device, the thread's place in its block.
std::uint32_t __cxo_cpu_thread_x() noexcept;
std::uint32_t __cxo_cpu_thread_y() noexcept;
std::uint32_t __cxo_cpu_thread_z() noexcept;
}
// NOLINTEND(bugprone-reserved-identifier)

namespace cxo::detail {

CXO_INLINE bool on_gpu() noexcept { return __cxo_arch() != 0; }

} // namespace cxo::detail
