// Host functions in place of the kernels in runtime/cuda/Builtins.cpp.
#include "runtime/Fault.h"
#include "runtime/cuda/FaultSlots.h"
#include "test/unit/runtime/fake/Machine.h"

#include <atomic>
#include <utility>

namespace cxo::fake {
namespace {

template <class T> T argument(void *const *Arguments, int Index) {
  return *static_cast<T *>(Arguments[Index]);
}

void passFault(void *const *Arguments) {
  using rt::EpochShift, rt::MaxEpoch;
  MappedFault &From = *argument<MappedFault *>(Arguments, 0);
  if (!std::atomic_ref(From.Record.Ready).load() ||
      (From.Record.Launch >> EpochShift & MaxEpoch) > argument<std::uint64_t>(Arguments, 1))
    return;
  if (abi::StreamState &To = *argument<abi::StreamState *>(Arguments, 2);
      !std::exchange(To.Faulted, 1)) {
    abi::FaultRecord Passed = From.Record;
    Passed.Launch = (Passed.Launch & ~(std::uint64_t{MaxEpoch} << EpochShift)) |
                    argument<std::uint64_t>(Arguments, 3) << EpochShift;
    reinterpret_cast<MappedFault *>(To.Record)->Id = From.Id;
    writeFault(*To.Record, Passed);
  }
  if (auto *Cleared = argument<abi::StreamState *>(Arguments, 4)) {
    Cleared->Faulted = 0;
    std::atomic_ref(From.Record.Ready).store(0);
    From.Id += std::uint64_t{1} << 40;
  }
}

void fillWords(void *const *Arguments) {
  const auto Words = argument<std::uint64_t>(Arguments, 3);
  auto *To = static_cast<std::uint64_t *>(reach(argument<Address>(Arguments, 0), Words * 8));
  for (std::uint64_t Index = 0; Index < Words; ++Index)
    To[Index] = argument<std::uint64_t>(Arguments, Index % 2 ? 2 : 1);
}

} // namespace

void writeFault(abi::FaultRecord &To, const abi::FaultRecord &Fault) {
  __builtin_memcpy(&To, &Fault, offsetof(abi::FaultRecord, Ready));
  std::atomic_ref(To.Ready).store(1);
}

Kernel builtin(std::string_view Name) {
  if (Name == "cxo_pass_fault")
    return {{8, 8, 8, 8, 8}, passFault};
  if (Name == "cxo_fill_words")
    return {{8, 8, 8, 8}, fillWords};
  return {};
}

} // namespace cxo::fake
