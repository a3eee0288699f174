// Stacks that one operating-system thread switches between.
#pragma once

#include <cstddef>
#include <cstdint>

namespace cxo::rt::cpu {

class Fiber {
public:
  /// Stands for the stack of whichever operating-system thread switches away from it.
  Fiber() = default;
  /// Pages are committed as they are touched. Throws if there is no address space left.
  explicit Fiber(std::size_t StackBytes);
  Fiber(const Fiber &) = delete;
  Fiber &operator=(const Fiber &) = delete;
  ~Fiber();

  /// The next switch to this fiber calls `Function`, which must not return or throw. Whatever the
  /// fiber was doing is dropped without unwinding.
  void restart(void (*Function)(void *), void *Argument);

  /// Suspends this fiber, which must be the running one, until another switches to it.
  void switchTo(Fiber &Target);

  bool holds(std::uintptr_t Address) const {
    return Address - reinterpret_cast<std::uintptr_t>(Mapping) < MappedBytes;
  }

private:
  struct Switch;

  void *Context = nullptr;
  void (*Body)(void *) = nullptr;
  void *BodyArgument = nullptr;
  char *Mapping = nullptr;
  std::size_t MappedBytes = 0;
  bool Guarded = false;

  /// What the sanitizers need to follow a switch, in builds of the runtime that use them.
  [[maybe_unused]] const void *StackBottom = nullptr;
  [[maybe_unused]] std::size_t StackSize = 0;
  [[maybe_unused]] void *TsanFiber = nullptr;
};

} // namespace cxo::rt::cpu
