// mbarriers on the CPU device. As on a GPU, all of a barrier's state is in its word of shared
// memory.
#include "runtime/Error.h"
#include "runtime/cpu/Waits.h"

#include <bit>

namespace cxo::rt::cpu {
namespace {

constexpr std::int32_t ByteLimit = (1 << 20) - 1;

struct Mbarrier {
  std::uint64_t Valid : 1, Parity : 1, Expected : 20, Pending : 20;
  std::int64_t Bytes : 22;
};

Mbarrier read(Waits &All, std::uint32_t Site, const std::uint64_t *Word) {
  const auto State = std::bit_cast<Mbarrier>(*Word);
  if (!State.Valid)
    All.fault(Site, "this mbarrier is used after its mbarrier_array was destroyed");
  return State;
}

/// Only the threads of the block that holds a barrier can wait at it.
const Block &holderOf(const Block &Own, const std::uint64_t *Word) {
  const Block *Holder = &Own;
  for (std::uint32_t Rank = 0; !abi::isShared(Holder->Abi, Word); ++Rank)
    Holder = &Waits::clusterBlock(Own, Rank);
  return *Holder;
}

void wakeAt(Waits &All, const std::uint64_t *Word) {
  RequestList &List = All.of(holderOf(*All.Runner.current().Owner, Word)).AtMbarriers;
  for (Request *Each = List.take(), *Next = nullptr; Each; Each = Next) {
    Next = Each->Next;
    if (Each->Input == Word)
      All.finish(*Each, 0);
    else
      List.push(*Each);
  }
}

} // namespace

void mbarrierInit(std::uint64_t *Word, std::uint32_t Arrivals) noexcept {
  *Word = std::bit_cast<std::uint64_t>(Mbarrier{
      .Valid = Arrivals != 0, .Parity = 0, .Expected = Arrivals, .Pending = Arrivals, .Bytes = 0});
}

bool mbarrierUpdate(const abi::CpuBlock *Block, std::uint32_t Site, std::uint64_t *Word,
                    std::uint32_t Arrivals, std::uint32_t Drops, std::int32_t Bytes) noexcept {
  Waits &All = Waits::of(Block);
  Mbarrier State = read(All, Site, Word);
  if (Arrivals > State.Pending)
    All.fault(Site, "this mbarrier gets more arrivals than its phase still expects");
  const std::int64_t Outstanding = std::int64_t{State.Bytes} + Bytes;
  if (Outstanding > ByteLimit || Outstanding < -ByteLimit)
    All.fault(Site, "this mbarrier's count of bytes outgrows 2^20 - 1");

  const bool Parity = State.Parity;
  State.Bytes = Outstanding;
  State.Expected -= Drops;
  State.Pending -= Arrivals;
  if (State.Pending == 0 && State.Bytes == 0) {
    State.Parity = !Parity;
    State.Pending = State.Expected;
    wakeAt(All, Word);
  }
  *Word = std::bit_cast<std::uint64_t>(State);
  return Parity;
}

bool mbarrierWait(const abi::CpuBlock *Block, std::uint32_t Site, const std::uint64_t *Word,
                  bool Parity, bool MayBlock) noexcept {
  Waits &All = Waits::of(Block);
  if (read(All, Site, Word).Parity != Parity)
    return true;
  if (!MayBlock) {
    All.Runner.yield();
    return false;
  }
  Request &Mine = All.begin(Meeting::Mbarrier, Site);
  Mine.Input = Word;
  All.of(*Mine.Owner->Owner).AtMbarriers.push(Mine);
  All.await(Mine);
  return true;
}

bool mbarrierParity(const std::uint64_t *Word) { return std::bit_cast<Mbarrier>(*Word).Parity; }

std::string describeMbarrier(const std::uint64_t *Word) {
  const auto State = std::bit_cast<Mbarrier>(*Word);
  return concat(std::uint64_t{State.Pending}, " of ", std::uint64_t{State.Expected}, " arrivals",
                State.Bytes != 0 ? concat(" and ", std::int64_t{State.Bytes}, " bytes") : "");
}

} // namespace cxo::rt::cpu
