#include "runtime/cuda/Leftovers.h"

#include "runtime/Runtime.h"
#include "runtime/cuda/CudaDevice.h"

#include <algorithm>
#include <utility>

#include <unistd.h>

namespace cxo::rt::cuda {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

/// Pinning 100 MiB takes many times longer than copying it, and a loop will want the block again.
constexpr Clock::duration PinnedStay = 1s;
constexpr Clock::duration PollTime = 10ms;

/// The floor limits the number of items.
std::size_t weightOf(const Leftovers::Item &Each) {
  return std::max(Each.Size, std::size_t{1} << 20);
}

std::size_t mostWeight() {
  const auto HostBytes =
      static_cast<std::size_t>(::sysconf(_SC_PHYS_PAGES) * ::sysconf(_SC_PAGESIZE));
  return std::min(HostBytes / 8, std::size_t{4} << 30);
}

/// Every GPU has the host's blocks mapped.
bool allGpusAreIdle() {
  bool Idle = true;
  for (Device *Each = newestDevice(); Each && Idle; Each = Each->Older) {
    if (!Each->Info.IsGpu)
      continue;
    auto &Gpu = static_cast<CudaDevice &>(*Each);
    Gpu.quietly([&] { Idle = Gpu.ownStreamsAreIdle(); });
  }
  return Idle;
}

} // namespace

Leftovers::Pause::Pause(Leftovers &Paused) : Paused(Paused) {
  const std::scoped_lock Alone(Paused.Freeing);
  ++Paused.Pauses;
}

bool Leftovers::isQuiet() const { return Pauses == 0 && allGpusAreIdle(); }

void Leftovers::add(Item Unused) noexcept {
  Gpu.quietly([&] {
    if (const std::unique_lock Alone(Freeing, std::try_to_lock);
        Alone && !Unused.Pinned && isQuiet())
      return Unused.Free();
    Unused.Due = Clock::now() + (Unused.Pinned ? PinnedStay : 0s);
    std::unique_lock Guard(Lock);
    Weight += weightOf(Items.emplace_back(std::move(Unused)));
    if (Stopped || Weight > mostWeight()) {
      Guard.unlock();
      return flush();
    }
    // If no thread can be made, the item waits for the next one.
    if (!Thread.joinable())
      Thread = std::thread([this] { run(); });
    Changed.notify_one();
  });
}

std::optional<Leftovers::Item> Leftovers::takePinned(std::size_t Size) {
  const std::scoped_lock Guard(Lock);
  const auto Found = std::ranges::find_if(Items, [&](const Item &Each) {
    return Each.Pinned && Each.Size >= Size && Each.Size - Size <= Size / 4;
  });
  if (Found == Items.end())
    return std::nullopt;
  Item Taken = std::move(*Found);
  Items.erase(Found);
  Weight -= weightOf(Taken);
  return Taken;
}

void Leftovers::flush() noexcept {
  const std::scoped_lock Alone(Freeing);
  freeDue(Clock::time_point::max());
}

void Leftovers::freeDue(Clock::time_point By) noexcept {
  std::list<Item> Due;
  std::unique_lock Guard(Lock);
  for (auto Next = Items.begin(); Next != Items.end();) {
    if (const auto Each = Next++; Each->Due <= By) {
      Weight -= weightOf(*Each);
      Due.splice(Due.end(), Items, Each);
    }
  }
  Guard.unlock();
  for (const Item &Each : Due)
    Gpu.quietly(Each.Free);
}

void Leftovers::stop() noexcept {
  std::unique_lock Guard(Lock);
  Stopped = true;
  std::thread Ending = std::move(Thread);
  Changed.notify_one();
  Guard.unlock();
  if (Ending.joinable())
    Ending.join();
  flush();
}

void Leftovers::run() {
  std::unique_lock Guard(Lock);
  while (true) {
    Changed.wait(Guard, [&] { return Stopped || !Items.empty(); });
    if (Changed.wait_for(Guard, PollTime, [&] { return Stopped; }))
      return;
    const Clock::time_point Now = Clock::now();
    if (std::ranges::none_of(Items, [&](const Item &Each) { return Each.Due <= Now; }))
      continue;
    Guard.unlock();
    if (const std::scoped_lock Alone(Freeing); isQuiet())
      freeDue(Now);
    Guard.lock();
  }
}

} // namespace cxo::rt::cuda
