// `new` and `delete`. Each form calls the one that the standard says it does, so a program that
// replaces a few of them gets the same effect in kernels as on the host.

#include <cxo/detail/primitives.hpp>

#include <cstdlib>
#include <new>

using std::align_val_t;
using std::nothrow_t;
using std::size_t;

namespace {

CXO_INLINE void *orFault(void *Memory, size_t Bytes) {
  if (!Memory)
    __cxo_fault(cxo::detail::site_kind::heap, nullptr, Bytes, 0);
  return Memory;
}

} // namespace

const nothrow_t std::nothrow{};
std::new_handler std::get_new_handler() noexcept { return nullptr; }

void *operator new(size_t Bytes) { return orFault(std::malloc(Bytes), Bytes); }
void *operator new(size_t Bytes, align_val_t Alignment) {
  return orFault(std::aligned_alloc(size_t(Alignment), Bytes), Bytes);
}
void *operator new[](size_t Bytes) { return operator new(Bytes); }
void *operator new[](size_t Bytes, align_val_t Alignment) { return operator new(Bytes, Alignment); }

// A failure of the forms above cannot be caught, so these go to the heap themselves.
void *operator new(size_t Bytes, const nothrow_t &) noexcept { return std::malloc(Bytes); }
void *operator new(size_t Bytes, align_val_t Alignment, const nothrow_t &) noexcept {
  return std::aligned_alloc(size_t(Alignment), Bytes);
}
void *operator new[](size_t Bytes, const nothrow_t &Tag) noexcept {
  return operator new(Bytes, Tag);
}
void *operator new[](size_t Bytes, align_val_t Alignment, const nothrow_t &Tag) noexcept {
  return operator new(Bytes, Alignment, Tag);
}

void operator delete(void *P) noexcept { std::free(P); }
void operator delete(void *P, size_t) noexcept { operator delete(P); }
void operator delete(void *P, const nothrow_t &) noexcept { operator delete(P); }
void operator delete[](void *P) noexcept { operator delete(P); }
void operator delete[](void *P, size_t) noexcept { operator delete[](P); }
void operator delete[](void *P, const nothrow_t &) noexcept { operator delete[](P); }

void operator delete(void *P, align_val_t) noexcept { std::free(P); }
void operator delete(void *P, size_t, align_val_t A) noexcept { operator delete(P, A); }
void operator delete(void *P, align_val_t A, const nothrow_t &) noexcept { operator delete(P, A); }
void operator delete[](void *P, align_val_t A) noexcept { operator delete(P, A); }
void operator delete[](void *P, size_t, align_val_t A) noexcept { operator delete[](P, A); }
void operator delete[](void *P, align_val_t A, const nothrow_t &) noexcept {
  operator delete[](P, A);
}
