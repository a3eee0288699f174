// What the buffers of all kinds ask of the runtime.
#include "runtime/Access.h"
#include "runtime/Memory.h"
#include "runtime/Profiler.h"
#include "runtime/Runtime.h"

#include <cxo/growable_buffer.hpp>
#include <cxo/host_buffer.hpp>

namespace cxo {
namespace {

using namespace rt;

/// The stream, once it is known to suit the buffer.
Stream &streamFor(const stream &Handle, detail::allocation Memory) {
  Stream &On = detail::access::get(Handle);
  if (!reaches(On.Owner, Memory))
    fail(error_kind::invalid_argument, "the buffer", whyUnreached(On.Owner, Memory));
  return On;
}

std::size_t bytesFor(const Properties &Info, std::size_t Count, std::size_t ElementSize) {
  if (Count > Info.MemoryBytes / ElementSize)
    fail(error_kind::out_of_memory, "out of memory on ", Info.Id, ": ", Count, " elements of ",
         Bytes{ElementSize}, " are more than its ", Bytes{Info.MemoryBytes});
  return Count * ElementSize;
}

/// For memory that the device's own does not limit.
std::size_t addressesFor(std::size_t Count, std::size_t ElementSize) {
  constexpr std::size_t AddressSpace = std::size_t{1} << 47;
  if (Count > AddressSpace / ElementSize)
    fail(error_kind::out_of_memory, "out of memory: no addresses for ", Count, " elements of ",
         Bytes{ElementSize});
  return Count * ElementSize;
}

void checkCounts(std::size_t InBuffer, std::size_t OnHost) {
  if (InBuffer != OnHost)
    fail(error_kind::invalid_argument, "cannot copy between a buffer of ", InBuffer,
         " elements and a host range of ", OnHost);
}

} // namespace

detail::allocation detail::allocate(stream &s, std::size_t count, std::size_t element_size) {
  Stream &On = access::get(s);
  const std::size_t Size = bytesFor(On.Owner.Info, count, element_size);
  if (Size == 0)
    return {nullptr, &On.Owner};
  return blocks().add(std::make_shared<Block>(On.Owner, On.allocate(Size), Size));
}

detail::allocation detail::allocate_host(device on, host_memory kind, std::size_t count,
                                         std::size_t element_size) {
  Device &For = access::use(on);
  if (count == 0)
    return {nullptr, &For};
  return blocks().add(
      allocateHost(For, addressesFor(count, element_size),
                   kind == host_memory::pinned ? MemoryKind::Pinned : MemoryKind::Managed));
}

detail::allocation detail::reserve(device on, std::size_t count, std::size_t element_size) {
  Device &For = access::use(on);
  if (count == 0)
    return {nullptr, &For};
  const std::size_t Size = addressesFor(count, element_size);
  const std::shared_ptr<Reservation> Made = For.reserve(Size);
  return blocks().add(std::make_shared<Block>(For, Made->data(), Size, MemoryKind::Growable, Made));
}

void detail::commit(allocation memory, std::size_t count, std::size_t most,
                    std::size_t element_size) {
  HostCall::refuseWithin();
  checkAllocated(memory);
  if (count > most)
    fail(error_kind::invalid_argument, "cannot resize a buffer to ", count,
         " elements: it was made for up to ", most);
  if (const std::size_t Size =
          bytesFor(static_cast<Device *>(memory.device)->Info, count, element_size))
    findBlock(memory.data)->reservation().commit(Size);
}

void detail::deallocate(allocation memory) noexcept {
  if (!memory.data)
    return;
  checkRelease(*memory.device, "buffer");
  std::shared_ptr<const Block> Dropped = blocks().disown(memory.data);
  if (HostCall *Running = HostCall::current())
    Running->keep(std::move(Dropped));
}

void detail::prefetch(stream &s, allocation memory, std::size_t bytes, bool to_host) {
  Stream &On = streamFor(s, memory);
  if (bytes)
    On.prefetch(memory.data, bytes, to_host);
}

void detail::fill_zero(stream &s, allocation memory, std::size_t bytes) {
  Stream &On = streamFor(s, memory);
  constexpr std::byte Zero = {};
  if (bytes)
    profiled(On, Activity::Fill, bytes, [&] { On.fill(memory.data, {&Zero, 1}, bytes); });
}

void detail::upload(stream &s, allocation to, std::size_t to_count, const void *from,
                    std::size_t from_count, std::size_t element_size) {
  Stream &On = streamFor(s, to);
  checkCounts(to_count, from_count);
  if (const std::size_t Size = to_count * element_size)
    profiled(On, Activity::Upload, Size, [&] { On.upload(to.data, from, Size); });
}

void detail::download(stream &s, void *to, std::size_t to_count, allocation from,
                      std::size_t from_count, std::size_t element_size) {
  Stream &On = streamFor(s, from);
  checkCounts(from_count, to_count);
  On.sync();
  if (const std::size_t Size = to_count * element_size)
    profiled(On, Activity::Download, Size, [&] { On.download(to, from.data, Size); });
}

} // namespace cxo
