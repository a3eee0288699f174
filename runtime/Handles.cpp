// `cxo::device` and `cxo::stream`.
#include "runtime/Access.h"
#include "runtime/Runtime.h"

#include <utility>

namespace cxo {

device::device() : state_(&rt::defaultDevice()) {}
device device::cpu() { return device(&rt::cpuDevice()); }
device device::cuda(unsigned ordinal) { return device(&rt::cudaDevice(ordinal)); }
unsigned device::cuda_count() { return rt::gpuCount(); }

bool device::is_gpu() const noexcept { return detail::access::get(*this).Info.IsGpu; }
const char *device::name() const noexcept { return detail::access::get(*this).Info.Name.c_str(); }

unsigned device::architecture() const noexcept { return detail::access::get(*this).Info.Arch; }
unsigned device::multiprocessor_count() const noexcept {
  return detail::access::get(*this).Info.Multiprocessors;
}

unsigned device::ordinal() const noexcept { return detail::access::get(*this).Info.Ordinal; }
unsigned device::max_threads_per_multiprocessor() const noexcept {
  return detail::access::get(*this).Info.ThreadsPerMultiprocessor;
}

std::size_t device::shared_memory_per_block() const noexcept {
  return detail::access::get(*this).Info.Max.SharedBytes;
}
std::size_t device::l2_cache_size() const noexcept {
  return detail::access::get(*this).Info.L2Bytes;
}
std::size_t device::memory_size() const noexcept {
  return detail::access::get(*this).Info.MemoryBytes;
}
std::size_t device::free_memory() const { return detail::access::use(*this).freeBytes(); }
double device::memory_bandwidth() const noexcept {
  return detail::access::get(*this).Info.BytesPerSecond;
}

bool device::can_access(device owner) const {
  return detail::access::use(owner).canOpenTo(detail::access::get(*this));
}

void device::enable_access(device owner) {
  rt::Device &User = detail::access::get(*this), &Owner = detail::access::get(owner);
  if (!can_access(owner))
    rt::fail(error_kind::unsupported, User.Info.Id, " cannot reach the memory of ", Owner.Info.Id,
             "; cxo::copy moves data between them");
  if (owner != *this)
    Owner.openTo(User);
}

std::size_t device::stack_size() const noexcept { return detail::access::get(*this).stackBytes(); }
void device::set_stack_size(std::size_t bytes) { detail::access::get(*this).setStackBytes(bytes); }
std::size_t device::heap_size() const noexcept { return detail::access::get(*this).heapBytes(); }
void device::set_heap_size(std::size_t bytes) { detail::access::use(*this).setHeapBytes(bytes); }

stream::stream(device on, unsigned priority)
    : state_(detail::access::use(on).openStream(priority)) {}

stream stream::borrow(device on, CUstream_st *handle) {
  return stream(detail::access::use(on).borrowStream(handle));
}

stream &stream::operator=(stream &&other) noexcept {
  stream Taken(std::move(other));
  std::swap(state_, Taken.state_);
  return *this;
}

stream::~stream() {
  if (!state_)
    return;
  rt::checkRelease(*state_, "stream");
  auto *Closing = static_cast<rt::Stream *>(state_);
  if (rt::HostCall *Running = rt::HostCall::current())
    Running->keep(std::shared_ptr<rt::Stream>(Closing, [](rt::Stream *Late) { Late->close(); }));
  else
    Closing->close();
}

void stream::sync() { detail::access::get(*this).sync(); }

event stream::record() { return detail::access::handle(detail::access::get(*this).record(false)); }
event stream::record_timed() {
  return detail::access::handle(detail::access::get(*this).record(true));
}

void stream::wait(const event &e) {
  rt::Stream &Waiter = detail::access::get(*this);
  if (const auto Awaited = detail::access::get(e))
    Waiter.await(Awaited);
}

CUstream_st *stream::native_handle() {
  return static_cast<CUstream_st *>(detail::access::get(*this).native());
}

device stream::get_device() const {
  return detail::access::handle(detail::access::get(*this).Owner);
}

} // namespace cxo
