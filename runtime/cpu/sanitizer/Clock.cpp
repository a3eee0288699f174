#include "runtime/cpu/sanitizer/Clock.h"

#include <algorithm>
#include <array>

namespace cxo::rt::cpu::sanitizer {

constexpr unsigned LevelBits = 3, FanOut = 1U << LevelBits;
constexpr unsigned MostBits = 63;

struct ClockNode {
  std::array<Clock, FanOut> Parts;
  /// The latest time anywhere below.
  Time Latest = 0;
  std::uint64_t Users = 0;
};

void intrusive_ptr_add_ref(ClockNode *Node) { ++Node->Users; }

void intrusive_ptr_release(ClockNode *Node) {
  if (--Node->Users == 0)
    delete Node;
}

namespace {

using PartList = std::array<Clock, FanOut>;

Clock makeClock(Time Floor, PartList Parts) {
  Time Latest = 0;
  for (const Clock &Part : Parts)
    Latest = std::max({Latest, Part.Floor, Part.Detail ? Part.Detail->Latest : 0});
  return {Floor, new ClockNode{std::move(Parts), Latest}};
}

ClockNode *detailAbove(const Clock &Known, Time Floor) {
  return Known.Detail && Known.Detail->Latest > Floor ? Known.Detail.get() : nullptr;
}

/// The 2^`Bits` threads from `First` are those below a clock.
bool overlaps(ThreadRange Range, ThreadNumber First, unsigned Bits) {
  return Range.End > First && Range.Begin < First + (std::uint64_t{1} << Bits);
}

Clock raise(const Clock &Known, ThreadNumber First, unsigned Bits, ThreadRange Range, Time When) {
  if (Known.Floor >= When || !overlaps(Range, First, Bits))
    return Known;
  if (Range.Begin <= First && First + (std::uint64_t{1} << Bits) <= Range.End)
    return {When, detailAbove(Known, When)};
  PartList Parts = Known.Detail ? Known.Detail->Parts : PartList();
  Bits -= LevelBits;
  for (std::uint64_t Index = 0; Index < FanOut; ++Index)
    if (const ThreadNumber Start = First + (Index << Bits); overlaps(Range, Start, Bits))
      Parts[Index] = raise(Parts[Index], Start, Bits, Range, When);
  return makeClock(Known.Floor, std::move(Parts));
}

bool anyKnown(const Clock &Known, ThreadNumber First, unsigned Bits, ThreadRange Range) {
  if (!overlaps(Range, First, Bits))
    return false;
  if (Known.Floor > 0 || !Known.Detail)
    return Known.Floor > 0;
  Bits -= LevelBits;
  for (std::uint64_t Index = 0; Index < FanOut; ++Index)
    if (anyKnown(Known.Detail->Parts[Index], First + (Index << Bits), Bits, Range))
      return true;
  return false;
}

} // namespace

Clock join(const Clock &A, const Clock &B) {
  const Time Floor = std::max(A.Floor, B.Floor);
  ClockNode *Left = detailAbove(A, Floor), *Right = detailAbove(B, Floor);
  if (!Left || !Right || Left == Right)
    return {Floor, Left ? Left : Right};
  // Of two nodes that say the same, every join keeps the same one, so clocks come to share it.
  if (std::less<>()(Right, Left))
    std::swap(Left, Right);
  PartList Parts;
  for (unsigned Index = 0; Index < FanOut; ++Index)
    if (const Clock &Part = Left->Parts[Index]; Part == Right->Parts[Index])
      Parts[Index] = Part;
    else
      Parts[Index] = join(Part, Right->Parts[Index]);
  for (ClockNode *Old : {Left, Right})
    if (Parts == Old->Parts)
      return {Floor, Old};
  return makeClock(Floor, std::move(Parts));
}

ClockShape::ClockShape(std::uint64_t Threads) {
  while (Bits < MostBits && std::uint64_t{1} << Bits < Threads)
    Bits += LevelBits;
}

bool ClockShape::knows(const Clock &Known, ThreadNumber Other, Time When) const {
  const Clock *At = &Known;
  for (unsigned Below = Bits; At->Floor < When;
       At = &At->Detail->Parts[(Other >> Below) % FanOut]) {
    if (!At->Detail || At->Detail->Latest < When)
      return false;
    Below -= LevelBits;
  }
  return true;
}

bool ClockShape::knowsAny(const Clock &Known, ThreadRange Others) const {
  return anyKnown(Known, 0, Bits, Others);
}

Clock ClockShape::with(const Clock &Known, ThreadRange Others, Time When) const {
  return raise(Known, 0, Bits, Others, When);
}

} // namespace cxo::rt::cpu::sanitizer
