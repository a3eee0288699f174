// All that an object assumes of libcxo_rt: the layouts that they share, the values of constants, and
// the runtime's symbols. Each stored line must stay true. A later release may add lines.
// RUN: clang++ -std=c++20 -I%src/include -I%src -fsyntax-only -Wno-attributes \
// RUN:   -Xclang -fdump-record-layouts-complete %s > %t.layouts
// RUN: llvm-nm --defined-only --extern-only --demangle %build/lib/cxo/libcxo_rt.a > %t.symbols
// RUN: %python %S/Inputs/interface.py %t.layouts %t.symbols > %t.now
// RUN: cp %S/Inputs/first-release/interface.txt %t.then && grep -xFf %t.now %t.then | diff %t.then -
#include "runtime/CpuCalls.h"
#include "runtime/Error.h"
#include "runtime/Forms.h"
#include "runtime/SanitizerCalls.h"
#include "runtime/Tiles.h"

#include <cxo/async.hpp>
#include <cxo/detail/range_checks.hpp>
#include <cxo/dlpack.hpp>
#include <cxo/fence.hpp>
#include <cxo/tensor_map.hpp>
#include <cxo/tuning.hpp>

namespace {

using namespace cxo::abi;
using namespace cxo::detail;

template <auto... Values> consteval bool count_from_0() {
  int next = 0;
  return ((static_cast<int>(Values) == next++) && ...);
}
template <auto... Values> consteval bool are_bits_from_0() {
  int next = 0;
  return ((Values == 1U << next++) && ...);
}

static_assert(ProofBits == 8 && NoFaultBefore == 2 && HeapHeaderBytes == 16 &&
              LibrarySite == 1U << 31 && hidden_arguments == 2 && buffer_alignment == 256 &&
              each_lane == ~0U && uses_index_2d == 1U << 16 && waits_for_previous == 1U << 17 &&
              TileKernel == 1U << 18);
static_assert(are_bits_from_0<uses_index_1d, waits, uses_heap, unbounded_stack, traps_on_fault,
                              uses_grid_sync, uses_cluster>());
static_assert(
    are_bits_from_0<Reads, Writes, Atomic, Acquires, Releases, SomePadding, OnlyPadding, Copies>());

#define COUNTS(Enum, ...)                                                                          \
  static_assert([] {                                                                               \
    using enum Enum;                                                                               \
    return count_from_0<__VA_ARGS__>();                                                            \
  }())
COUNTS(SliceKind, ReadOnly, Writable, Disjoint);
COUNTS(CodeKind, Cubin, Ptx, FormList);
COUNTS(VariableKind, Snapshot, Watched, Global, Static, Constant);
COUNTS(site_kind, message, bounds, heap, stack, wait);
COUNTS(barrier_op, sync_aligned, sync, arrive);
COUNTS(warp_op, sync, shuffle, shuffle_up, shuffle_down, shuffle_xor, vote, match, matrix);
COUNTS(gang_kind, cluster, grid);
COUNTS(rounded_op, add, mul, div, fma, sqrt);
COUNTS(direction, nearest, toward_zero, down, up, nearest_away);
COUNTS(need, nothing, forward, value, finish, order);
COUNTS(host_memory, pinned, managed);
COUNTS(argument_class, other, integer, floating, pointer);
COUNTS(tensor_element, u8, u16, u32, s32, u64, s64, f16, f32, f64, bf16);
COUNTS(cxo::scope, block, cluster, device, system);
COUNTS(cxo::error_kind, fault, invalid_launch, invalid_argument, out_of_memory, unsupported, driver,
       device_lost);

} // namespace
