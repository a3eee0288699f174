#include "runtime/cpu/sanitizer/History.h"

#include <algorithm>
#include <cstdlib>
#include <new>
#include <utility>

namespace cxo::rt::cpu::sanitizer {
namespace {

/// How many unordered accesses of one kind a word keeps.
constexpr unsigned MostAlike = 4;

bool conflict(const Ordering &Order, const Access &A, const Access &B) {
  if (!A.Writes && !B.Writes)
    return false;
  // Each one's scope must hold the other's thread.
  return !A.Atomic || !B.Atomic ||
         !Order.rangeOf(A.Thread, static_cast<scope>(std::min(A.Scope, B.Scope))).holds(B.Thread);
}

bool isOrdered(const Ordering &Order, const Clock &Known, const Access &Old, const Access &New) {
  if (Old.Part == Stage::CopyStart)
    return New.Part == Stage::CopyEnd && Old.Thread == New.Thread;
  return Old.Thread == New.Thread || Order.knows(Known, Old.Thread, Old.When);
}

/// Whether all that conflicts with `Old` conflicts with `New`.
bool covers(const Ordering &Order, const Access &New, const Access &Old) {
  if ((Old.Bytes & ~New.Bytes) != 0 || (Old.Writes && !New.Writes))
    return false;
  return !New.Atomic ||
         (Old.Atomic && New.Scope == Old.Scope &&
          Order.rangeOf(New.Thread, static_cast<scope>(New.Scope)).holds(Old.Thread));
}

bool areAlike(const Access &A, const Access &B) {
  return A.Bytes == B.Bytes && A.Writes == B.Writes && A.Atomic == B.Atomic;
}

} // namespace

History::History(std::uint64_t Size)
    : Words((Size + WordBytes - 1) / WordBytes),
      Heads(static_cast<std::uint32_t *>(std::calloc(Words + 1, sizeof(std::uint32_t)))), Kept(1) {
  if (!Heads)
    throw std::bad_alloc();
}

void History::add(const Ordering &Order, const Clock &Known, Access Made, std::uint64_t Offset,
                  std::uint64_t Size, std::vector<Access> &Races) {
  for (const std::uint64_t End = Offset + Size; Offset < End;) {
    const std::uint64_t Skipped = Offset % WordBytes;
    const std::uint64_t Count = std::min(WordBytes - Skipped, End - Offset);
    Made.Bytes = ((1U << Count) - 1) << Skipped;
    addToWord(Order, Known, Made, Heads[Offset / WordBytes], Races);
    Offset += Count;
  }
}

void History::addToWord(const Ordering &Order, const Clock &Known, Access Made, std::uint32_t &Head,
                        std::vector<Access> &Races) {
  unsigned Alike = 0;
  Access *Nearest = nullptr;
  for (std::uint32_t *Link = &Head; *Link != 0;) {
    Access &Old = Kept[*Link];
    const bool Shares = (Old.Bytes & Made.Bytes) != 0;
    const bool Ordered = Shares && isOrdered(Order, Known, Old, Made);
    if (Shares && !Ordered && conflict(Order, Old, Made) &&
        std::ranges::find(Races, Old.Site, &Access::Site) == Races.end())
      Races.push_back(Old);
    if (Ordered && covers(Order, Made, Old)) {
      Unused = std::exchange(*Link, std::exchange(Old.Next, Unused));
      continue;
    }
    if (areAlike(Old, Made)) {
      ++Alike;
      // Threads whose numbers differ only in low bits are in one warp or block.
      if (!Nearest || (Old.Thread ^ Made.Thread) < (Nearest->Thread ^ Made.Thread))
        Nearest = &Old;
    }
    Link = &Old.Next;
  }

  if (Alike >= MostAlike) {
    Made.Next = Nearest->Next;
    *Nearest = Made;
    return;
  }
  if (Unused == 0) {
    if (Kept.size() > UINT32_MAX)
      throw std::bad_alloc();
    Unused = Kept.size();
    Kept.emplace_back();
  }
  Made.Next = Head;
  Head = std::exchange(Unused, Kept[Unused].Next);
  Kept[Head] = Made;
}

} // namespace cxo::rt::cpu::sanitizer
