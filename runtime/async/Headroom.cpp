#include "runtime/async/Headroom.h"

#include "runtime/PerThread.h"
#include "runtime/cpu/Fiber.h"

#include <exception>
#include <optional>

namespace cxo::rt::async {
namespace {

/// A level takes less than a kilobyte, so users' functions find most of a stack free.
constexpr std::size_t LevelsOnOwnStack = 64, LevelsPerStack = 1024;
constexpr std::size_t StackBytes = std::size_t{8} << 20;

struct Excursion {
  void (*Function)(void *);
  void *Argument;
  cpu::Fiber Home;
  std::optional<cpu::Fiber> Away;
};

// Apart, to keep the frames of all other levels small.
[[gnu::noinline]] void callOnNewStack(void (*Function)(void *), void *Argument) {
  Excursion Trip = {Function, Argument, {}, {}};
  try {
    Trip.Away.emplace(StackBytes);
  } catch (const std::exception &) {
    return Function(Argument);
  }
  Trip.Away->restart(
      [](void *Begun) {
        auto &Self = *static_cast<Excursion *>(Begun);
        Self.Function(Self.Argument);
        Self.Away->switchTo(Self.Home);
      },
      &Trip);
  Trip.Home.switchTo(*Trip.Away);
}

} // namespace

void callWithHeadroom(void (*Function)(void *), void *Argument) noexcept {
  std::size_t &Nesting = perThread().Nesting;
  if (++Nesting % LevelsPerStack == LevelsOnOwnStack) [[unlikely]]
    callOnNewStack(Function, Argument);
  else
    Function(Argument);
  --Nesting;
}

} // namespace cxo::rt::async
