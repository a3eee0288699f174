// Turns what a faulting thread recorded into words.
#pragma once

#include "runtime/Abi.h"
#include "runtime/Error.h"

#include <array>
#include <atomic>
#include <string>

namespace cxo::rt {

/// The bits of a GPU launch's tag that hold its epoch: see cuda/FaultSlots.h.
inline constexpr unsigned EpochShift = 48, MaxEpoch = 255;

/// The latest faults that someone has been told of, so that none is also printed as uncaught.
class ToldFaults {
public:
  /// Returns whether it is news.
  bool add(std::uint64_t Id) noexcept;

  std::atomic<std::uint64_t> LastId = 0;

private:
  std::array<std::atomic<std::uint64_t>, 1024> Ids = {};
  std::atomic<std::size_t> Count = 0;
};

/// For `ErrorInfo::Id`.
std::uint64_t newFaultId();

/// What went wrong, without the place. `Text` may be null.
std::string describeCause(detail::site_kind Kind, const char *Text, std::uint64_t A,
                          std::uint64_t B);

/// `Cause`, unless it is empty, replaces the one that the record's site gives.
ErrorInfo describeFault(const abi::FaultRecord &Record, std::string Cause = {});

} // namespace cxo::rt
