// Exchanges of values between the lanes of a warp on the CPU device.
#include "runtime/cpu/Waits.h"

#include <bit>
#include <cstring>

namespace cxo::rt::cpu {
namespace {

/// What is read from a lane that takes no part. A GPU often gives zeros, which would hide the
/// mistake.
constexpr int Unspecified = 0xcd;

void copyFrom(const Request *Lanes, std::uint32_t Present, std::uint32_t Source, void *To,
              std::size_t Size) {
  if (Present >> Source & 1)
    std::memcpy(To, Lanes[Source].Input, Size);
  else
    std::memset(To, Unspecified, Size);
}

void deliver(Request *Lanes, std::uint32_t Present, std::size_t Size) {
  const void *Gathered = nullptr;
  for (std::uint32_t Left = Present; Left != 0; Left &= Left - 1) {
    const Request &Lane = Lanes[std::countr_zero(Left)];
    if (Lane.Source != detail::each_lane) {
      copyFrom(Lanes, Present, Lane.Source, Lane.Output, Size);
    } else if (Gathered) {
      std::memcpy(Lane.Output, Gathered, WarpSize * Size);
    } else {
      for (std::uint32_t Source = 0; Source < WarpSize; ++Source)
        copyFrom(Lanes, Present, Source, static_cast<char *>(Lane.Output) + Source * Size, Size);
      Gathered = Lane.Output;
    }
  }
}

Request *firstLane(Request &Lane) { return &Lane - Lane.Owner->Index % WarpSize; }

std::uint32_t laneBit(const Request &Lane) { return 1U << Lane.Owner->Index % WarpSize; }

} // namespace

std::uint32_t Waits::meetInWarp(Request &Mine) {
  if (!(Mine.Wanted.Lanes & laneBit(Mine)))
    fault(Mine.Site, "the mask of lanes does not hold the calling lane");
  warpOf(*Mine.Owner).Waiting |= laneBit(Mine);
  tryWarpMeeting(Mine);
  return await(Mine);
}

void Waits::tryWarpMeeting(Request &Asked) {
  WarpWaits &Warp = warpOf(*Asked.Owner);
  const std::uint32_t Present = Asked.Wanted.Lanes & Warp.Live;
  if ((Present & ~Warp.Waiting) != 0)
    return;
  Request *Lanes = firstLane(Asked);
  bool OneSite = true;
  for (std::uint32_t Left = Present; Left != 0; Left &= Left - 1) {
    const Request &Lane = Lanes[std::countr_zero(Left)];
    if (Lane.Wanted != Asked.Wanted)
      return;
    OneSite &= Lane.Site == Asked.Site;
  }
  if (Asked.Wanted.Op == detail::warp_op::matrix && (Present != ~0U || !OneSite))
    Runner.fault(*Asked.Owner, Asked.Site,
                 "all 32 lanes of a warp must reach this matrix instruction together");

  Warp.Waiting &= ~Present;
  if (Asked.Wanted.BarrierId != 0)
    return warpReachedBarrier(Lanes, Present);
  if (Asked.Wanted.Size != 0)
    deliver(Lanes, Present, Asked.Wanted.Size);
  for (std::uint32_t Left = Present; Left != 0; Left &= Left - 1)
    finish(Lanes[std::countr_zero(Left)], Present);
}

std::uint32_t exchange(const abi::CpuBlock *Block, std::uint32_t Site, detail::warp_op Op,
                       std::uint32_t Lanes, std::uint32_t Source, const void *Input,
                       std::size_t Size, void *Output) noexcept {
  Waits &All = Waits::of(Block);
  Request &Mine = All.begin(Meeting::Warp, Site);
  Mine.Wanted = {.Op = Op, .Lanes = Lanes, .Size = Size};
  Mine.Source = Source;
  Mine.Input = Input;
  Mine.Output = Output;
  return All.meetInWarp(Mine);
}

std::uint32_t activeLanes(const abi::CpuBlock *Block, std::uint32_t Site) noexcept {
  Waits &All = Waits::of(Block);
  Request &Mine = All.begin(Meeting::Warp, Site);
  WarpWaits &Warp = All.warpOf(*Mine.Owner);
  Warp.Asking |= laneBit(Mine);
  // After one round, every other lane has come here or stopped somewhere else.
  if (Warp.Asking != Warp.Live)
    All.Runner.yield();
  if (Mine.Done)
    return Mine.Answer;

  Request *Lanes = firstLane(Mine);
  std::uint32_t Together = 0;
  for (std::uint32_t Left = Warp.Asking; Left != 0; Left &= Left - 1)
    if (const Request &Lane = Lanes[std::countr_zero(Left)]; Lane.Site == Site)
      Together |= laneBit(Lane);
  Warp.Asking &= ~Together;
  for (std::uint32_t Left = Together; Left != 0; Left &= Left - 1)
    All.finish(Lanes[std::countr_zero(Left)], Together);
  return Together;
}

} // namespace cxo::rt::cpu
