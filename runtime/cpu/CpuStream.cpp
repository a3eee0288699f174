#include "runtime/cpu/CpuStream.h"

#include "runtime/Fork.h"
#include "runtime/HostCall.h"

#include <algorithm>
#include <chrono>
#include <cstring>
#include <utility>

namespace cxo::rt::cpu {
namespace {

class CpuEvent final : public Event {
public:
  CpuEvent(Device &Owner, bool Timed, std::optional<ErrorInfo> Fault)
      : Event(Owner, Timed), Fault(std::move(Fault)) {}

  bool ready() override { return true; }
  void wait() override {}
  std::optional<ErrorInfo> fault() override { return Fault; }
  double secondsSince(Event &Start) override {
    return std::chrono::duration<double>(Time - static_cast<CpuEvent &>(Start).Time).count();
  }

private:
  std::chrono::steady_clock::time_point Time = std::chrono::steady_clock::now();
  std::optional<ErrorInfo> Fault;
};

} // namespace

void CpuStream::fill(void *To, std::span<const std::byte> Element, std::size_t Count) {
  const std::scoped_lock Guard(*Turn);
  const std::size_t Size = Element.size() * Count;
  auto *First = static_cast<std::byte *>(To);
  if (Element.size() == 1) {
    std::memset(To, static_cast<int>(Element[0]), Size);
  } else {
    std::memmove(To, Element.data(), Element.size());
    for (std::size_t Done = Element.size(); Done < Size; Done *= 2)
      std::memcpy(First + Done, First, std::min(Done, Size - Done));
  }
  Cpu.wrote(To, Size);
}

void CpuStream::copy(const Transfer &Work) {
  const std::scoped_lock Guard(*Turn);
  for (std::size_t Row = 0; Row < Work.Rows; ++Row)
    Cpu.write(static_cast<char *>(Work.To) + Row * Work.ToPitch,
              static_cast<const char *>(Work.From) + Row * Work.FromPitch, Work.Width);
}

void CpuStream::launch(const Launch &Work) {
  Work.Code.check(Work);
  const std::scoped_lock Guard(*Turn);
  if (!Pending)
    Pending = Cpu.run(Work);
}

void CpuStream::call(std::shared_ptr<HostCall> Function) {
  const std::scoped_lock Guard(*Turn);
  if (!Pending)
    Function->run();
}

std::shared_ptr<Event> CpuStream::record(bool Timed) {
  const std::scoped_lock Guard(*Turn);
  return std::make_shared<CpuEvent>(Owner, Timed, Pending);
}

void CpuStream::await(const std::shared_ptr<Event> &Awaited) {
  Awaited->wait();
  const std::scoped_lock Guard(*Turn);
  if (!Pending)
    Pending = Awaited->fault();
}

std::optional<ErrorInfo> CpuStream::takeFault() {
  const std::scoped_lock Guard(*Turn);
  return std::exchange(Pending, std::nullopt);
}

void CpuStream::afterFork() noexcept { reopenAfterFork(*Turn); }

} // namespace cxo::rt::cpu
