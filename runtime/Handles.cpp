// `cxo::device` and `cxo::stream`.
#include "runtime/Access.h"
#include "runtime/Runtime.h"

#include <utility>

namespace cxo {

device::device() : state_(&rt::defaultDevice()) {}
device device::cpu() { return device(&rt::cpuDevice()); }
device device::cuda(unsigned ordinal) { return device(&rt::cudaDevice(ordinal)); }

bool device::is_gpu() const noexcept { return detail::access::get(*this).Info.IsGpu; }
const char *device::name() const noexcept { return detail::access::get(*this).Info.Name.c_str(); }

unsigned device::architecture() const noexcept { return detail::access::get(*this).Info.Arch; }
unsigned device::multiprocessor_count() const noexcept {
  return detail::access::get(*this).Info.Multiprocessors;
}

std::size_t device::stack_size() const noexcept { return detail::access::get(*this).stackBytes(); }
void device::set_stack_size(std::size_t bytes) { detail::access::get(*this).setStackBytes(bytes); }
std::size_t device::heap_size() const noexcept { return detail::access::get(*this).heapBytes(); }
void device::set_heap_size(std::size_t bytes) { detail::access::get(*this).setHeapBytes(bytes); }

stream::stream(device on) : state_(detail::access::get(on).openStream()) {}

stream &stream::operator=(stream &&other) noexcept {
  stream Taken(std::move(other));
  std::swap(state_, Taken.state_);
  return *this;
}

stream::~stream() {
  if (auto *Closing = static_cast<rt::Stream *>(state_))
    Closing->Owner.closeStream(Closing);
}

void stream::sync() { detail::access::get(*this).sync(); }
device stream::get_device() const {
  return detail::access::handle(detail::access::get(*this).Owner);
}

} // namespace cxo
