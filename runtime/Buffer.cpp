// What `cxo::buffer` asks of the runtime.
#include "runtime/Access.h"

namespace cxo {
namespace {

using namespace rt;

/// The stream, once it is known to suit the buffer.
Stream &streamFor(const stream &Handle, detail::allocation Memory) {
  Stream &On = detail::access::get(Handle);
  if (!Memory.device)
    fail(error_kind::invalid_argument, "the buffer was moved from or never allocated");
  if (Memory.device != &On.Owner)
    fail(error_kind::invalid_argument, "the buffer is on ",
         static_cast<Device *>(Memory.device)->Info.Id, " and the stream is on ", On.Owner.Info.Id);
  return On;
}

void checkCounts(std::size_t InBuffer, std::size_t OnHost) {
  if (InBuffer != OnHost)
    fail(error_kind::invalid_argument, "cannot copy between a buffer of ", InBuffer,
         " elements and a host range of ", OnHost);
}

} // namespace

detail::allocation detail::allocate(stream &s, std::size_t count, std::size_t element_size) {
  Stream &On = access::get(s);
  const Properties &Info = On.Owner.Info;
  if (count > Info.MemoryBytes / element_size)
    fail(error_kind::out_of_memory, "out of memory on ", Info.Id, ": ", count, " elements of ",
         Bytes{element_size}, " are more than its ", Bytes{Info.MemoryBytes});
  return {count ? On.allocate(count * element_size) : nullptr, &On.Owner};
}

void detail::deallocate(allocation memory) noexcept {
  if (memory.data)
    static_cast<Device *>(memory.device)->release(memory.data);
}

void detail::fill_zero(stream &s, allocation memory, std::size_t bytes) {
  Stream &On = streamFor(s, memory);
  if (bytes)
    On.fillZero(memory.data, bytes);
}

void detail::upload(stream &s, allocation to, std::size_t to_count, const void *from,
                    std::size_t from_count, std::size_t element_size) {
  Stream &On = streamFor(s, to);
  checkCounts(to_count, from_count);
  if (to_count)
    On.upload(to.data, from, to_count * element_size);
}

void detail::download(stream &s, void *to, std::size_t to_count, allocation from,
                      std::size_t from_count, std::size_t element_size) {
  Stream &On = streamFor(s, from);
  checkCounts(from_count, to_count);
  On.sync();
  if (to_count)
    On.download(to, from.data, to_count * element_size);
}

} // namespace cxo
