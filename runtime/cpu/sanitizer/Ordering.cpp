#include "runtime/cpu/sanitizer/Ordering.h"

#include <algorithm>
#include <cassert>

namespace cxo::rt::cpu::sanitizer {
namespace {

/// In an `Offer`. One launch has no use for more than the device.
unsigned indexOf(scope Within) { return static_cast<unsigned>(std::min(Within, scope::device)); }

void learn(Clock &Known, const Clock &More) { Known = join(Known, More); }

} // namespace

void Phase::absorb(Phase &Other) {
  Arrivals.insert(Arrivals.end(), Other.Arrivals.begin(), Other.Arrivals.end());
  Other.Arrivals.clear();
  learn(Fenced, std::exchange(Other.Fenced, {}));
}

ThreadRange Ordering::rangeOf(ThreadNumber Member, scope Within) const {
  if (Within >= scope::device)
    return {0, UINT64_MAX};
  const std::uint64_t Size = Within == scope::block ? BlockThreads : ClusterThreads;
  return {Member / Size * Size, Member / Size * Size + Size};
}

void Ordering::arrive(Phase &At, const ThreadOrder &Self, bool Releases) {
  assert(!At.Outcome && "the phase has ended");
  learn(At.Fenced, Self.Fenced[indexOf(scope::device)]);
  if (Releases)
    At.Arrivals.push_back({&Self, Now++, Self.Known});
  else
    At.Arrivals.push_back(
        {&Self, 0,
         join(Self.Fenced[indexOf(scope::cluster)], Self.Fenced[indexOf(scope::device)])});
}

void Ordering::leave(Phase &Ended, ThreadOrder &Self) {
  if (!Ended.LastToLeave || Ended.LastToLeave->first != Self.Known)
    Ended.LastToLeave = {Self.Known, join(Self.Known, outcome(Ended))};
  Self.Known = Ended.LastToLeave->second;
  // Every thread fences, the block meets, and one thread tells the other blocks with a relaxed
  // atomic. The PTX memory model orders that through the total order of `fence.sc`.
  learn(Self.Fenced[indexOf(scope::device)], Ended.Fenced);
}

const Clock &Ordering::outcome(Phase &Ended) {
  if (Ended.Outcome)
    return *Ended.Outcome;
  std::vector<Phase::Arrival> All = std::move(Ended.Arrivals);
  std::ranges::sort(All, {}, [](const Phase::Arrival &Each) { return Each.Who->Number; });

  Clock Known;
  const Clock *Last = &Known;
  for (Phase::Arrival &Each : All) {
    if (Each.Known != *Last)
      learn(Known, Each.Known);
    Last = &Each.Known;
    // A thread that has done nothing since might as well have arrived now, and then neighbours
    // share one time.
    if (Each.Who->LastAccess <= Each.When)
      Each.When = Now;
  }
  for (auto Run = All.begin(); Run != All.end();) {
    const Time When = Run->When;
    ThreadRange Range = {Run->Who->Number, Run->Who->Number};
    for (; Run != All.end() && Run->When == When && Run->Who->Number <= Range.End; ++Run)
      Range.End = Run->Who->Number + 1;
    Known = Shape.with(Known, Range, When);
  }
  ++Now;
  return Ended.Outcome.emplace(std::move(Known));
}

Clock Ordering::release(ThreadOrder &Self) {
  return Self.Known = Shape.with(Self.Known, {Self.Number, Self.Number + 1}, Now++);
}

void Ordering::acquire(ThreadOrder &Self, const Offer &Offered, scope Within) const {
  for (unsigned Index = 0; const Clock &Each : Offered)
    // A wider release reaches a narrow acquire only from inside that one's scope.
    if (Index++ <= indexOf(Within) || Shape.knowsAny(Each, rangeOf(Self.Number, Within)))
      learn(Self.Known, Each);
}

void Ordering::readAtomic(ThreadOrder &Self, const Released &Object, bool Acquires, scope Within) {
  Offer Offered = {Clock(), Clock(), Object.ToAll};
  for (const scope Narrow : {scope::block, scope::cluster})
    if (const auto Found = Object.ToSome.find(rangeOf(Self.Number, Narrow));
        Found != Object.ToSome.end())
      Offered[indexOf(Narrow)] = Found->second;
  if (Acquires)
    acquire(Self, Offered, Within);
  if (!Acquires || Within < scope::device)
    for (unsigned Index = 0; Index < Offered.size(); ++Index)
      learn(Self.Seen[Index], Offered[Index]);
}

void Ordering::writeAtomic(ThreadOrder &Self, Released &Object, bool Updates, bool Releases,
                           scope Within) {
  if (!Updates)
    Object = {};
  Offer Carried = Self.Fenced;
  if (Releases)
    Carried[indexOf(Within)] = release(Self);
  learn(Object.ToAll, Carried[indexOf(scope::device)]);
  for (const scope Narrow : {scope::block, scope::cluster})
    if (const Clock &Each = Carried[indexOf(Narrow)]; Each != Clock())
      learn(Object.ToSome[rangeOf(Self.Number, Narrow)], Each);
}

void Ordering::fence(ThreadOrder &Self, bool Acquires, bool Releases, scope Within) {
  if (Acquires)
    acquire(Self, Self.Seen, Within);
  if (Releases)
    Self.Fenced[indexOf(Within)] = release(Self);
}

} // namespace cxo::rt::cpu::sanitizer
