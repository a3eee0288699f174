// Copies from global to shared memory that bypass the registers and end later. Needs sm_80.
//
// A thread may read what it copied once it has waited for the copy. Other threads need a barrier
// after that wait, or an mbarrier that tracks the copies.
#pragma once

#include <cxo/cache_policy.hpp>
#include <cxo/detail/assembly.hpp>
#include <cxo/detail/simt.hpp>
#include <cxo/mbarrier.hpp>

#include <cstddef>
#include <type_traits>

// The CPU device copies at once. These tell the sanitizer when a GPU might have.
extern "C" {
void __cxo_cpu_async_start(const void *target, std::size_t bytes) noexcept;
void __cxo_cpu_async_commit() noexcept;
void __cxo_cpu_async_wait(unsigned groups_left, bool everything) noexcept;
}

namespace cxo {
namespace detail {

CXO_INLINE bool copies_on_gpu() noexcept {
  if (on_gpu())
    __cxo_require("an asynchronous copy", "80", 70);
  return on_gpu();
}

CXO_INLINE void expect_source_on_cpu(const void *source, std::size_t alignment) noexcept {
  expect(!__cxo_cpu_is_shared(source), "copy_async reads global memory, not shared memory");
  expect(!__cxo_cpu_is_local(source), "copy_async reads global memory, not a local variable");
  expect(is_aligned(source, alignment), "the source of copy_async is misaligned");
}

template <class T, class Policy> consteval auto copy_async_text(bool partial) {
  static_assert(std::is_trivially_copyable_v<T> && alignof(T) == sizeof(T) &&
                    (sizeof(T) == 4 || sizeof(T) == 8 || sizeof(T) == 16),
                "copy_async moves 4, 8 or 16 bytes that are aligned to their size, such as a vec");
  // The data is on its way to shared memory, so it skips the first-level cache where it can.
  return join("cp.async", sizeof(T) == 16 ? ".cg" : ".ca", ".shared.global",
              policy_qualifier<Policy>, " [%0], [%1], ", sizeof(T), when(partial, ", %3"),
              policy_operand<Policy>(2));
}

} // namespace detail

// Starts copying `source`, in global memory, to `target`, in this block's shared memory.
template <class T, detail::optional_policy Policy = detail::no_policy>
CXO_INLINE void copy_async(T &target, const T &source, Policy policy = {}) noexcept {
  using namespace detail;
  if (copies_on_gpu()) {
    emit<copy_async_text<T, Policy>(false)>(in_shared(&target), in_global(&source),
                                            policy.native_handle());
    return;
  }
  expect_shared_on_cpu(&target, sizeof(T));
  expect_source_on_cpu(&source, sizeof(T));
  __builtin_memcpy(static_cast<void *>(&target), &source, sizeof(T));
  __cxo_cpu_async_start(&target, sizeof(T));
}

// The same for the first `bytes` bytes; the rest of `target` becomes zeros. If `bytes` is 0,
// `source` is not read and may point anywhere.
template <class T, detail::optional_policy Policy = detail::no_policy>
CXO_INLINE void copy_async(T &target, const T *source, std::size_t bytes,
                           Policy policy = {}) noexcept {
  using namespace detail;
  expect(bytes <= sizeof(T), "copy_async is asked for more bytes than its target has");
  if (copies_on_gpu()) {
    emit<copy_async_text<T, Policy>(true)>(in_shared(&target), in_global(source),
                                           policy.native_handle(), static_cast<unsigned>(bytes));
    return;
  }
  expect_shared_on_cpu(&target, sizeof(T));
  __builtin_memset(static_cast<void *>(&target), 0, sizeof(T));
  if (bytes == 0)
    return;
  expect_source_on_cpu(source, sizeof(T));
  __builtin_memcpy(static_cast<void *>(&target), source, bytes);
  __cxo_cpu_async_start(&target, sizeof(T));
}

// Closes a group: the copies that this thread has started since the last.
CXO_INLINE void commit_copies() noexcept {
  if (detail::copies_on_gpu())
    detail::emit<"cp.async.commit_group;">();
  else
    __cxo_cpu_async_commit();
}

// Waits for all of this thread's groups but the newest `Pending`.
template <unsigned Pending> CXO_INLINE void wait_copy_groups() noexcept {
  if (detail::copies_on_gpu())
    detail::emit<detail::join("cp.async.wait_group ", Pending, ";")>();
  else
    __cxo_cpu_async_wait(Pending, false);
}

// Waits for all of this thread's copies, in groups or not.
CXO_INLINE void wait_copies() noexcept {
  if (detail::copies_on_gpu())
    detail::emit<"cp.async.wait_all;">();
  else
    __cxo_cpu_async_wait(0, true);
}

// Keeps the barrier's phase from ending before the copies that this thread has started. It is not
// one of the expected arrivals, and must come before this thread's own.
template <scope Scope> CXO_INLINE void track_copies(mbarrier<Scope> barrier) noexcept {
  if (detail::copies_on_gpu())
    detail::emit<"cp.async.mbarrier.arrive.shared.b64 [%0];">(
        detail::in_shared(detail::address_of(barrier)));
  else
    __cxo_cpu_async_wait(0, true);
}

// Arrives at the barrier once the copies that this thread has started have ended, without waiting.
template <scope Scope> CXO_INLINE void arrive_after_copies(mbarrier<Scope> barrier) noexcept {
  if (detail::copies_on_gpu()) {
    detail::emit<"cp.async.mbarrier.arrive.noinc.shared.b64 [%0];">(
        detail::in_shared(detail::address_of(barrier)));
  } else {
    wait_copies();
    barrier.arrive();
  }
}

} // namespace cxo
