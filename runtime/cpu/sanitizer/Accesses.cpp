// The checks of each access to memory: that it is within reach (memcheck), reads what has been
// written (initcheck), and is ordered with the others to the same bytes (racecheck).
#include "runtime/cpu/sanitizer/Checker.h"

#include <algorithm>
#include <charconv>
#include <cstring>
#include <utility>

namespace cxo::rt::cpu::sanitizer {
namespace {

/// Lower addresses come from a null pointer.
constexpr std::uintptr_t NullBytes = 1 << 16;

std::string hex(std::uintptr_t Address) {
  std::array<char, 16> Digits = {};
  return "0x" +
         std::string(Digits.data(), std::to_chars(Digits.begin(), Digits.end(), Address, 16).ptr);
}

std::string bytes(std::uint64_t Count) { return concat(Count, Count == 1 ? " byte" : " bytes"); }

std::string verbOf(bool Writes, bool Atomic) {
  return concat(Atomic ? "atomic " : "", Writes ? "write" : "read");
}

std::string describeAccess(std::uint64_t Size, std::uint32_t Flags) {
  return concat(verbOf(Flags & abi::Writes, Flags & abi::Atomic), " of ", bytes(Size));
}

/// The parameter through which the launch passes a part of `Buffer`, or empty.
std::string_view parameterFor(const Launch &Work, const Region &Buffer) {
  const auto PointsAt = [&](std::uint64_t Param, std::uint32_t Offset) {
    std::uintptr_t Value = 0;
    std::memcpy(&Value, static_cast<const char *>(Work.Arguments[Param]) + Offset, sizeof Value);
    return Buffer.reaches(Value);
  };
  for (const abi::SliceField &Field : Work.Kernel.Slices)
    if (PointsAt(Field.ParamIndex, Field.Offset))
      return Field.Name;
  for (std::uint64_t Index = 0; Index < Work.Kernel.Params.Size; ++Index)
    if (const abi::Param &Each = Work.Kernel.Params[Index];
        Each.Size == sizeof(void *) && Each.Name && PointsAt(Index, 0))
      return Each.Name;
  return "";
}

void describeShared(BlockState &Member, const abi::CheckedImage &Image, bool TracksWrites) {
  const abi::CpuBlock &Abi = Member.Real->Abi;
  for (const abi::CheckedVariable &Each : Image.Shared)
    Member.Shared.push_back({.Kind = RegionKind::Shared,
                             .Begin = numberOf(Abi.Shared) + Each.Address,
                             .Size = Each.Size,
                             .Name = Each.Name});
  Member.Shared.push_back({.Kind = RegionKind::DynamicShared,
                           .Begin = numberOf(Abi.DynamicShared),
                           .Size = Abi.DynamicSharedBytes});
  for (Region &Each : Member.Shared)
    Each.Unwritten.assign(TracksWrites ? Each.Size : 0, 1);
}

/// A spin on plain variables is a race, which shows only if the writer gets to run. A spin on one
/// is plain to see, and one on several looks like any long loop.
bool maySpin(ThreadState &Reader, std::uintptr_t Address) {
  constexpr std::uint32_t ReadsPerPoll = 64;
  return std::exchange(Reader.LastRead, Address) == Address || ++Reader.Reads % ReadsPerPoll == 0;
}

bool isInShared(const Block &Member, std::uintptr_t Address, std::uint64_t Margin) {
  return Address - numberOf(Member.Abi.Shared) + Margin <=
         abi::sharedBytes(Member.Abi) + 2 * Margin;
}

} // namespace

Checker::Located Checker::near(std::uintptr_t Address) {
  BlockState *Holder = current().Owner;
  if (!isInShared(*Holder->Real, Address, 0)) {
    Region *Global = Memory.near(Address);
    if (Global)
      return {Global};
    const Block &Own = *Holder->Real;
    Holder = isInShared(Own, Address, GapBytes) ? Holder : nullptr;
    for (std::uint32_t Rank = 0; Rank < volume(Work.Cluster); ++Rank)
      if (const Block &Peer = Waits::clusterBlock(Own, Rank); isInShared(Peer, Address, 0))
        Holder = &current().Owner->Owner->Blocks[Peer.Index];
    if (!Holder)
      return {};
  }
  if (Holder->Shared.empty())
    describeShared(*Holder, *Image, Found.runs(Tool::Initcheck));
  auto Best = std::ranges::upper_bound(Holder->Shared, Address, {}, &Region::Begin);
  if (Best == Holder->Shared.end() ||
      (Best != Holder->Shared.begin() && Best[-1].distanceTo(Address) <= Best->distanceTo(Address)))
    --Best;
  return {&*Best, Holder};
}

/// Its stack, and what the device library's primitives read.
bool Checker::isThreadsOwn(std::uintptr_t Address) const {
  const Thread &Self = Runner->current();
  return Self.Stack->holds(Address) ||
         Address - numberOf(&Self.Owner->Abi) < sizeof(abi::CpuBlock) ||
         Address - numberOf(Self.Owner->Abi.Calls) < sizeof(abi::CpuCalls);
}

std::uint32_t Checker::userSite(std::uint32_t Site) {
  if (!(Site & abi::LibrarySite))
    return Site;
  return current().Caller != NoSite ? current().Caller : Site & ~abi::LibrarySite;
}

std::string Checker::describe(const Region &Described) const {
  const auto Named = [](const char *Noun, std::string_view Name) {
    return Name.empty() ? concat("a ", Noun) : concat("the ", Noun, " '", Name, "'");
  };
  switch (Described.Kind) {
  case RegionKind::Buffer:
    return Named("buffer", parameterFor(Work, Described));
  case RegionKind::Heap:
    return "a block of the device heap";
  case RegionKind::Variable:
    return Named("variable", variableAt(Described));
  case RegionKind::Constant:
    return Named("constant", Described.Name);
  case RegionKind::Shared:
    return Named("shared variable", Described.Name);
  case RegionKind::DynamicShared:
    break;
  }
  return "dynamic shared memory";
}

/// A `device_global` or a static is reached through a pointer in the image.
std::string_view Checker::variableAt(const Region &Described) const {
  for (const abi::Variable &Each : Work.Code.Image.Variables)
    if (Each.Cpu &&
        (Each.Kind == abi::VariableKind::Global || Each.Kind == abi::VariableKind::Static) &&
        Described.reaches(numberOf(*static_cast<void **>(Each.Cpu))))
      return Each.Name;
  return Described.Name;
}

std::string Checker::describe(const Region &In, std::uintptr_t Address, std::uint64_t Size,
                              std::uint32_t Flags) const {
  return concat(describeAccess(Size, Flags), " at offset ",
                static_cast<std::int64_t>(Address - In.Begin), " of ", describe(In));
}

/// Reports what the launch cannot go on after.
void Checker::refuse(std::uint32_t Site, std::string Why, const Region *Concerned) {
  if (Image && isNew(Tool::Memcheck, Site, Site)) {
    std::vector<Remark> Lines = {{siteOf(Site), Why}, byThread(Site, current().Number)};
    if (Concerned && Concerned->FreedAt)
      Lines.push_back({*Concerned->FreedAt, "it was freed here"});
    if (Concerned && Concerned->AllocatedAt)
      Lines.push_back({*Concerned->AllocatedAt, "it was allocated here"});
    Found.print(Tool::Memcheck, Lines);
  }
  Stop = {Site, std::move(Why)};
}

/// Returns whether the access is to the region `At`, and may go ahead.
bool Checker::checkReach(std::uint32_t Site, Located At, std::uintptr_t Origin,
                         std::uintptr_t Address, std::uint64_t Size, std::uint32_t Flags) {
  const Region *In = At.In;
  // An index may leap over a gap, into memory that is valid in itself.
  if (!In || !In->reaches(Origin)) {
    if (const Region *From = near(Origin).In; From && From->reaches(Origin))
      In = From;
    // An image's variables have the host's for neighbours, with no gap.
    else if (In && !In->holds(Address, 1) &&
             (In->Kind == RegionKind::Constant || In->Kind == RegionKind::Variable))
      In = nullptr;
  }

  std::string Why;
  if (!In && Address < NullBytes)
    Why = " through a null pointer";
  else if (!In && Late)
    return false;
  else if (!In)
    Why = concat(" at ", hex(Address), ", which is not the device's memory: it may be a host ",
                 "address or another thread's local variable");
  else if (In->Freed)
    Why = ", which has been freed";
  else if (!In->holds(Address, Size))
    Why = concat(", which has ", bytes(In->Size));
  else if ((Flags & abi::Writes) && In->Kind == RegionKind::Constant)
    Why = ", which is read-only";
  else if (At.Holder && (!At.Holder->Started || At.Holder->Real->Live == 0))
    Why = concat(" in a block that has ", At.Holder->Started ? "ended" : "not started");
  else
    return true;
  refuse(Site, (In ? describe(*In, Address, Size, Flags) : describeAccess(Size, Flags)) + Why, In);
  return false;
}

/// Where a local variable ends is not known here.
void Checker::checkOwn(std::uint32_t Site, std::uintptr_t Address, std::uint64_t Size,
                       std::uint64_t Align, std::uint32_t Flags) {
  const std::uintptr_t Last = Address + Size - 1;
  if (Last < Address || !isThreadsOwn(Last))
    refuse(userSite(Site), describeAccess(Size, Flags) +
                               " starts in a local variable and ends outside the thread's stack");
  else if (Address % Align != 0)
    refuse(userSite(Site), concat(describeAccess(Size, Flags),
                                  " of a local variable is not aligned to ", Align, " bytes"));
}

void Checker::checkWritten(std::uint32_t Site, Region &In, std::uintptr_t Address,
                           std::uint64_t Size, std::uint32_t Flags) {
  const std::uint64_t Offset = Address - In.Begin;
  const bool Matters = (Flags & abi::Reads) && !(Flags & abi::OnlyPadding);
  if (Matters && In.countUnwritten(Offset, Size) >= (Flags & abi::SomePadding ? Size : 1) &&
      isNew(Tool::Initcheck, Site, Site)) {
    std::vector<Remark> Lines = {{siteOf(Site), describe(In, Address, Size, Flags & ~abi::Writes) +
                                                    ", which nothing has written"},
                                 byThread(Site, current().Number)};
    if (In.AllocatedAt)
      Lines.push_back({*In.AllocatedAt, "it was allocated here"});
    Found.print(Tool::Initcheck, Lines);
  }
  if ((Flags & abi::Writes) && !(Flags & abi::Copies))
    In.markWritten(Offset, Size);
}

void Checker::checkRaces(std::uint32_t Site, Region &In, std::uintptr_t Address, std::uint64_t Size,
                         std::uint32_t Flags, scope Within, Stage Part) {
  if (!Found.runs(Tool::Racecheck) || In.Kind == RegionKind::Constant)
    return;
  ThreadState &Self = current();
  const Access Made = {.Thread = Self.Number,
                       .Part = Part,
                       .Bytes = 0,
                       .Writes = (Flags & abi::Writes) != 0,
                       .Atomic = (Flags & abi::Atomic) != 0,
                       .Scope = static_cast<std::uint64_t>(Within),
                       .When = Order.stamp(Self),
                       .Site = Site,
                       .Next = 0};
  Races.clear();
  Memory.historyOf(In).add(Order, Self.Known, Made, Address - In.Begin, Size, Races);
  for (const Access &Other : Races) {
    if (!isNew(Tool::Racecheck, Site, Other.Site))
      continue;
    const std::string Earlier = verbOf(Other.Writes, Other.Atomic);
    const char *Detail = Other.Part == Stage::CopyStart ? ": nothing has waited for the copy"
                         : Made.Atomic && Other.Atomic  ? ": the scope is too narrow"
                                                        : "";
    Found.print(
        Tool::Racecheck,
        {{siteOf(Site), concat(describe(In, Address, Size, Flags), " races with ",
                               Other.Atomic ? "an " : "a ", Earlier, Detail)},
         byThread(Site, Self.Number),
         {siteOf(Other.Site), concat("the other ", Earlier, " is by ", describe(Other.Thread))}});
  }
}

void Checker::access(std::uint32_t Site, std::uintptr_t Origin, std::uintptr_t Address,
                     std::uint64_t Size, std::uint64_t Align, std::uint32_t Flags) {
  if (Size == 0)
    return;
  if (isThreadsOwn(Address))
    return checkOwn(Site, Address, Size, Align, Flags);
  if (!(Flags & (abi::Writes | abi::Atomic)) && maySpin(current(), Address))
    Runner->poll();
  Site = userSite(Site);
  const Located At = near(Address);
  if (!checkReach(Site, At, Origin, Address, Size, Flags))
    return;
  if (Address % Align != 0)
    return refuse(Site, concat(describe(*At.In, Address, Size, Flags), " is not aligned to ", Align,
                               " bytes"));
  if (Flags & abi::Atomic)
    return;
  checkWritten(Site, *At.In, Address, Size, Flags);
  checkRaces(Site, *At.In, Address, Size, Flags);
}

void Checker::overrunLocal(std::uint32_t Site, std::int64_t Offset, std::uint64_t Size,
                           std::uint64_t Extent, std::uint32_t Flags) {
  refuse(userSite(Site), concat(describeAccess(Size, Flags), " at offset ", Offset,
                                " of a local variable, which has ", bytes(Extent)));
}

void Checker::copy(std::uintptr_t To, std::uintptr_t From, std::uint64_t Size) {
  if (Size == 0 || isThreadsOwn(To))
    return;
  Region *Target = near(To).In;
  if (!Target || !Target->holds(To, Size))
    return;
  const Region *Source = isThreadsOwn(From) ? nullptr : near(From).In;
  if (Source && Source->holds(From, Size) && !Source->Unwritten.empty() &&
      !Target->Unwritten.empty())
    std::memmove(&Target->Unwritten[To - Target->Begin], &Source->Unwritten[From - Source->Begin],
                 Size);
  else
    Target->markWritten(To - Target->Begin, Size);
}

void Checker::atomic(std::uint32_t Site, std::uintptr_t Address, std::uint64_t Size,
                     std::uint32_t Flags) {
  ThreadState &Self = current();
  const auto [Acquires, Releases, Within] = takeNote(Flags);
  Region *In = isThreadsOwn(Address) ? nullptr : near(Address).In;
  if (!In || !In->holds(Address, Size))
    return;
  Site = userSite(Site);
  checkWritten(Site, *In, Address, Size, Flags);
  if (!Found.runs(Tool::Racecheck))
    return;

  auto &Objects = Memory.historyOf(*In).Atomics;
  auto Object = Objects.find(Address - In->Begin);
  if (Object != Objects.end() && (Flags & abi::Reads))
    Order.readAtomic(Self, Object->second, Acquires, Within);
  checkRaces(Site, *In, Address, Size, Flags, Within);
  // Most atomic objects never order anything.
  if ((Flags & abi::Writes) && (Object != Objects.end() || Releases || Self.Fenced != Offer()))
    Order.writeAtomic(Self, Objects[Address - In->Begin], Flags & abi::Reads, Releases, Within);
}

void Checker::fence(std::uint32_t Flags) {
  const auto [Acquires, Releases, Within] = takeNote(Flags);
  if (Found.runs(Tool::Racecheck))
    Order.fence(current(), Acquires, Releases, Within);
}

void Checker::startCopy(std::uint32_t Site, std::uintptr_t Address, std::uint64_t Size) {
  ThreadState &Self = current();
  // The write has been checked, and it is to shared memory, which outlasts the thread.
  Region *In = near(Address).In;
  Self.Copies.push_back({In, Address, Size, Self.CopyGroups, userSite(Site)});
  checkRaces(userSite(Site), *In, Address, Size, abi::Writes, scope::system, Stage::CopyStart);
}

void Checker::endCopies(std::uint32_t GroupsLeft, bool Everything) {
  ThreadState &Self = current();
  auto Next = Self.Copies.begin();
  for (; Next != Self.Copies.end() && (Everything || Next->Group + GroupsLeft < Self.CopyGroups);
       ++Next)
    checkRaces(Next->Site, *Next->In, Next->Address, Next->Size, abi::Writes, scope::system,
               Stage::CopyEnd);
  Self.Copies.erase(Self.Copies.begin(), Next);
}

ThreadState::Note Checker::takeNote(std::uint32_t Flags) {
  return std::exchange(current().Noted, std::nullopt)
      .value_or(ThreadState::Note{(Flags & abi::Acquires) != 0, (Flags & abi::Releases) != 0,
                                  scope::system});
}

/// The other blocks of a cluster must have finished with a block's shared memory before it ends.
void Checker::checkVisitors(BlockState &Ended) {
  const ThreadRange Own = Order.rangeOf(Ended.Threads.front().Number, scope::block);
  for (const Region &Each : Ended.Shared)
    if (Each.Accesses)
      Each.Accesses->forEach([&](const Access &Made, std::uint64_t Offset) {
        if (Own.holds(Made.Thread) || Order.knows(Ended.AtExit, Made.Thread, Made.When) ||
            !isNew(Tool::Racecheck, Made.Site, NoSite))
          return;
        Found.print(Tool::Racecheck,
                    {{siteOf(Made.Site),
                      concat(verbOf(Made.Writes, Made.Atomic), " at offset ", Offset, " of ",
                             describe(Each), " races with the end of the block that holds it")},
                     byThread(Made.Site, Made.Thread)});
      });
}

} // namespace cxo::rt::cpu::sanitizer
