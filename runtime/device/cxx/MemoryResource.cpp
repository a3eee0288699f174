// <memory_resource>. The default resource is always the heap, since setting it needs a global.

#include <algorithm>
#include <bit>
#include <memory_resource>

using std::size_t;
using std::pmr::memory_resource;
using std::pmr::monotonic_buffer_resource;
using std::pmr::unsynchronized_pool_resource;
using Pools = std::pmr::__pool_resource;

namespace cxo::device {
namespace {

struct Singleton : memory_resource {
  bool do_is_equal(const memory_resource &Other) const noexcept override { return this == &Other; }
};

struct HeapResource final : Singleton {
  void *do_allocate(size_t Bytes, size_t Alignment) override {
    return operator new(Bytes, std::align_val_t(Alignment));
  }
  void do_deallocate(void *Memory, size_t Bytes, size_t Alignment) override {
    operator delete(Memory, Bytes, std::align_val_t(Alignment));
  }
};

struct NullResource final : Singleton {
  void *do_allocate(size_t, size_t) override { std::__throw_bad_alloc(); }
  void do_deallocate(void *, size_t, size_t) override {}
};

[[clang::no_destroy]] constinit const HeapResource Heap;
[[clang::no_destroy]] constinit const NullResource Null;

/// Saturates.
size_t roundUp(size_t Bytes, size_t Extra, size_t Multiple) {
  return (std::min(Bytes, SIZE_MAX - Extra - Multiple) + Extra + Multiple - 1) & -Multiple;
}

} // namespace
} // namespace cxo::device

memory_resource::~memory_resource() = default;

memory_resource *std::pmr::new_delete_resource() noexcept {
  return const_cast<cxo::device::HeapResource *>(&cxo::device::Heap);
}
memory_resource *std::pmr::null_memory_resource() noexcept {
  return const_cast<cxo::device::NullResource *>(&cxo::device::Null);
}
memory_resource *std::pmr::get_default_resource() noexcept { return new_delete_resource(); }

/// Lies at the end of each buffer. Its size is the host's, so that buffers run out when those do.
class monotonic_buffer_resource::_Chunk {
public:
  _Chunk *Next;
  size_t Bytes : 56;
  size_t AlignmentLog : 8;
};

monotonic_buffer_resource::~monotonic_buffer_resource() { release(); }

void monotonic_buffer_resource::_M_new_buffer(size_t Bytes, size_t Alignment) {
  Bytes = cxo::device::roundUp(std::max(Bytes, _M_next_bufsiz), sizeof(_Chunk), 64);
  Alignment = std::max(std::bit_ceil(Alignment), alignof(max_align_t));
  _M_current_buf = _M_upstream->allocate(Bytes, Alignment);
  _M_avail = Bytes - sizeof(_Chunk);
  _M_head = new (static_cast<char *>(_M_current_buf) + _M_avail)
      _Chunk{_M_head, Bytes, size_t(std::countr_zero(Alignment))};
  _M_next_bufsiz = size_t(float(_M_next_bufsiz) * _S_growth_factor);
}

void monotonic_buffer_resource::_M_release_buffers() noexcept {
  while (_M_head) {
    const _Chunk Chunk = *_M_head;
    _M_upstream->deallocate(reinterpret_cast<char *>(_M_head + 1) - Chunk.Bytes, Chunk.Bytes,
                            size_t(1) << Chunk.AlignmentLog);
    _M_head = Chunk.Next;
  }
}

/// Anything taken from the upstream resource: a block too large for a pool, or a pool's chunk.
struct Pools::_BigBlock {
  void *Memory;
  size_t Bytes;
  size_t Alignment;
};

/// The free blocks of one size, a power of two. Each holds the address of the next.
struct Pools::_Pool {
  void *Free = nullptr;
  size_t NextChunkBlocks = 4;

  void push(void *Block) {
    *static_cast<void **>(Block) = Free;
    Free = Block;
  }
};

namespace {

constexpr size_t SmallestBlock = sizeof(void *);

std::pmr::pool_options effective(std::pmr::pool_options Wanted) {
  const auto Choose = [](size_t Value, size_t Default, size_t Least) {
    return std::clamp(Value ? Value : Default, Least, size_t(1) << 20);
  };
  return {Choose(Wanted.max_blocks_per_chunk, 1024, 4),
          std::bit_ceil(Choose(Wanted.largest_required_pool_block, 4096, SmallestBlock))};
}

int poolIndex(size_t Bytes) {
  return std::bit_width((std::max<size_t>(Bytes, 1) - 1) / SmallestBlock);
}

} // namespace

Pools::__pool_resource(const pool_options &Options, memory_resource *Upstream)
    : _M_opts(effective(Options)), _M_unpooled(Upstream),
      _M_npools(poolIndex(_M_opts.largest_required_pool_block) + 1) {}

Pools::~__pool_resource() { release(); }

void *Pools::allocate(size_t Bytes, size_t Alignment) {
  _M_unpooled.push_back({resource()->allocate(Bytes, Alignment), Bytes, Alignment});
  return _M_unpooled.back().Memory;
}

void Pools::deallocate(void *Memory, size_t Bytes, size_t Alignment) {
  std::erase_if(_M_unpooled, [Memory](const _BigBlock &Block) { return Block.Memory == Memory; });
  resource()->deallocate(Memory, Bytes, Alignment);
}

void Pools::release() noexcept {
  for (const _BigBlock &Block : decltype(_M_unpooled)(std::move(_M_unpooled)))
    resource()->deallocate(Block.Memory, Block.Bytes, Block.Alignment);
}

unsynchronized_pool_resource::unsynchronized_pool_resource(const pool_options &Options,
                                                           memory_resource *Upstream)
    : _M_impl(Options, Upstream) {}

unsynchronized_pool_resource::~unsynchronized_pool_resource() = default;

void unsynchronized_pool_resource::release() {
  _M_impl.release();
  _M_pools = nullptr;
}

void *unsynchronized_pool_resource::do_allocate(size_t Bytes, size_t Alignment) {
  const int Index = poolIndex(std::max(Bytes, Alignment));
  if (Index >= _M_impl._M_npools)
    return _M_impl.allocate(Bytes, Alignment);
  if (!_M_pools) {
    const auto Count = size_t(_M_impl._M_npools);
    _M_pools = static_cast<_Pool *>(_M_impl.allocate(Count * sizeof(_Pool), alignof(_Pool)));
    for (size_t I = 0; I < Count; ++I)
      new (_M_pools + I) _Pool;
  }
  _Pool &Pool = _M_pools[Index];
  if (!Pool.Free) {
    const size_t Block = SmallestBlock << Index;
    auto *Chunk = static_cast<char *>(_M_impl.allocate(Pool.NextChunkBlocks * Block, Block));
    for (size_t I = Pool.NextChunkBlocks; I-- > 0;)
      Pool.push(Chunk + I * Block);
    Pool.NextChunkBlocks = std::min(2 * Pool.NextChunkBlocks, options().max_blocks_per_chunk);
  }
  void *Memory = Pool.Free;
  Pool.Free = *static_cast<void **>(Memory);
  return Memory;
}

void unsynchronized_pool_resource::do_deallocate(void *Memory, size_t Bytes, size_t Alignment) {
  const int Index = poolIndex(std::max(Bytes, Alignment));
  if (Index >= _M_impl._M_npools)
    _M_impl.deallocate(Memory, Bytes, Alignment);
  else
    _M_pools[Index].push(Memory);
}
