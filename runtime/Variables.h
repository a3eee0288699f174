// One device's copies and instances of the variables that kernels use. `abi::VariableKind` says
// what each kind needs.
#pragma once

#include "runtime/Backend.h"
#include "runtime/Fork.h"

#include <map>
#include <mutex>
#include <set>
#include <vector>

namespace cxo::rt {

class VariableStore {
public:
  explicit VariableStore(Device &Owner) : Owner(Owner) {}

  /// Brings a kernel's variables up to date for a launch, or refuses the launch.
  void prepare(Module &Code, std::uint64_t KernelIndex);

  /// After a fault: a thread that was initialising a function-local static has ended without
  /// giving back the guard, and later kernels would wait for it.
  void reopenGuards();

  /// The device's instance of a `device_global`.
  void *global(const detail::variable &Variable);
  void readConstant(const detail::variable &Variable, void *To);
  void writeConstant(const detail::variable &Variable, const void *From);
  /// Makes `Symbol` one more copy of a `device_constant`.
  void followConstant(const abi::Variable &Variable, void *Symbol);

  void afterFork() noexcept { reopenAfterFork(Lock); }

private:
  /// A variable of one image.
  struct Binding {
    /// Null if the module's code does not use it.
    void *Symbol = nullptr;
    bool Found = false, Filled = false, Settled = false;
    /// For a copy, the host's bytes when it was made.
    std::vector<char> Copied;
  };

  struct Constant {
    std::vector<char> Value;
    std::vector<void *> Copies;
  };

  void update(Binding &Bound, const abi::Variable &Variable, const char *Kernel, bool Initialised);
  void addCopy(const abi::Variable &Variable, void *Symbol);
  void refreshCopy(Binding &Bound, const abi::Variable &Variable, const char *Kernel);
  void aimAtInstance(Binding &Bound, const abi::Variable &Variable, const void *Initial);
  /// `Initial` may be null, for zeros.
  void *instance(const void *Host, const void *Initial, std::size_t Size, std::size_t Align);
  Constant &constant(const void *Host, std::size_t Size);
  /// Where the device has the constant data at `Host`, or null if that is not constant data.
  const char *constantData(const char *Host);

  Device &Owner;
  std::mutex Lock;
  std::map<const abi::Variable *, Binding> Bindings;
  /// The instances that are guards of function-local statics.
  std::set<void *> Guards;
  /// These three are keyed by host address.
  std::map<const void *, void *> Instances;
  std::map<const void *, Constant> Constants;
  std::map<const char *, const char *> Segments;
};

} // namespace cxo::rt
