// The accesses of one launch to one piece of memory that a later access may race with.
//
// An access replaces those that happen before it and that could race with no more than it can.
// Of the rest, such as many threads' reads of one word, a few are kept, from threads far apart. So
// every race that is reported is one, and one among many readers may be missed.
#pragma once

#include "runtime/cpu/sanitizer/Ordering.h"

#include <cstdint>
#include <cstdlib>
#include <memory>
#include <unordered_map>
#include <vector>

namespace cxo::rt::cpu::sanitizer {

/// A copy's target is written at some time between its two ends, so nothing is ordered with the
/// first until the second has replaced it.
enum class Stage : std::uint64_t { Whole, CopyStart, CopyEnd };

struct Access {
  ThreadNumber Thread : 54;
  Stage Part : 2;
  /// Which bytes of its word.
  std::uint64_t Bytes : 4;
  std::uint64_t Writes : 1, Atomic : 1;
  /// A `cxo::scope`, if it is atomic.
  std::uint64_t Scope : 2;
  Time When;
  std::uint32_t Site;
  /// The history's own.
  std::uint32_t Next;
};

class History {
public:
  /// Throws `std::bad_alloc`.
  explicit History(std::uint64_t Size);

  /// Adds an access by the thread that knows `Known`, and appends those it races with to `Races`.
  void add(const Ordering &Order, const Clock &Known, Access Made, std::uint64_t Offset,
           std::uint64_t Size, std::vector<Access> &Races);

  /// Calls `Visit` with each access that is kept, and its offset.
  template <class Visitor> void forEach(Visitor Visit) const {
    for (std::uint64_t Word = 0; Word < Words; ++Word)
      for (std::uint32_t At = Heads[Word]; At != 0; At = Kept[At].Next)
        Visit(Kept[At], Word * WordBytes + __builtin_ctz(Kept[At].Bytes));
  }

  /// By offset.
  std::unordered_map<std::uint64_t, Released> Atomics;

private:
  static constexpr std::uint64_t WordBytes = 4;

  struct Free {
    void operator()(std::uint32_t *Memory) const { std::free(Memory); }
  };

  void addToWord(const Ordering &Order, const Clock &Known, Access Made, std::uint32_t &Head,
                 std::vector<Access> &Races);

  std::uint64_t Words;
  /// Each word's list, as indices into `Kept`, where 0 is none. Untouched pages cost nothing.
  std::unique_ptr<std::uint32_t[], Free> Heads;
  std::vector<Access> Kept;
  std::uint32_t Unused = 0;
};

} // namespace cxo::rt::cpu::sanitizer
