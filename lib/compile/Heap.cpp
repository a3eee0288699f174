#include "compile/Heap.h"

#include <array>
#include <cstdlib>

#include <malloc.h>
#include <sys/mman.h>

namespace cxo {

void prepareHeap() {
#ifdef __GLIBC__
  constexpr int MiB = 1 << 20;
  ::mallopt(M_MMAP_THRESHOLD, 32 * MiB);
  ::mallopt(M_TRIM_THRESHOLD, 128 * MiB);
  ::mallopt(M_TOP_PAD, 64 * MiB);

  // Nothing is written to these, and the advice stays with their addresses once they are free.
  constexpr std::size_t BlockBytes = std::size_t{30} * MiB, PageBytes = 4096;
  std::array<void *, 2> Blocks = {};
  for (void *&Block : Blocks)
    if (Block = std::aligned_alloc(PageBytes, BlockBytes); Block)
      ::madvise(Block, BlockBytes, MADV_HUGEPAGE);
  for (void *Block : Blocks)
    std::free(Block);
#endif
}

} // namespace cxo
