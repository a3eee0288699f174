#include "runtime/async/Recording.h"

#include "runtime/Profiler.h"
#include "runtime/Variables.h"
#include "runtime/async/Arguments.h"
#include "runtime/async/Scheduler.h"
#include "runtime/async/Strand.h"

#include <algorithm>

namespace cxo::rt::async {

void refuseRecording(const char *Why) {
  fail(error_kind::invalid_argument, "cannot record this pipeline as a graph: ", Why);
}

class Recording::RecordedLane final : public Stream {
public:
  RecordedLane(Recording &Whole, Stream &Branch)
      : Stream(Branch.Owner), Whole(Whole), Branch(Branch) {}

  void *allocate(std::size_t Size) override {
    Whole.keepNewBuffers();
    Whole.NewBuffers.reserve(1);
    void *Memory = Whole.Setup->allocate(Size);
    Whole.NewBuffers.push_back(Memory);
    return Memory;
  }

  void fill(void *To, std::span<const std::byte> Element, std::size_t Count) override {
    Whole.keep(To);
    Branch.fill(To, Element, Count);
  }

  void copy(const Transfer &Work) override {
    const Block *From = Whole.keep(Work.From), *To = Whole.keep(Work.To);
    for (const Block *Home : {From, To})
      if (Home && Owner.Info.IsGpu && !Home->Owner.Info.IsGpu)
        refuseRecording("it copies between a GPU and the CPU device; use a pinned_buffer");
    Whole.WritesToHost |= To && (To->Kind == MemoryKind::Pinned || To->Kind == MemoryKind::Managed);
    Branch.copy(Work);
  }

  void launch(const Launch &Work) override {
    std::vector<std::shared_ptr<const Block>> Used;
    for (const detail::argument &Each : argumentsOf(Work))
      findBlocksIn(Each, Used);
    Whole.Kept.insert(Used.begin(), Used.end());
    if (!Work.Code.Settled[Work.Descriptor.Index])
      Whole.Unsettled.emplace(&Work.Code, Work.Descriptor.Index);

    // Branches share one fault flag. Another's fault must not stop only some of the threads of a
    // kernel whose threads cannot go on without one another.
    const bool RunsAlone = Work.Flags & detail::traps_on_fault;
    if (RunsAlone)
      Whole.Backend->barrier(Branch);
    Branch.launch(Work);
    if (RunsAlone)
      Whole.Backend->barrier(Branch);
  }

  void call(std::shared_ptr<HostCall> Function) override { Branch.call(std::move(Function)); }

  std::shared_ptr<Event> record(bool Timed) override {
    Whole.keepNewBuffers();
    return *Whole.OwnEvents.insert(Branch.record(Timed)).first;
  }

  void await(const std::shared_ptr<Event> &Awaited) override {
    (Whole.OwnEvents.contains(Awaited) ? Branch : *Whole.Setup).await(Awaited);
  }

  // Another library may use a buffer that cxo sees no more of.
  void *native() override {
    Whole.keepNewBuffers();
    return Branch.native();
  }

  bool isRecording() override { return true; }
  std::unique_ptr<Stream> lane() override { return Whole.lane(Owner); }
  std::optional<ErrorInfo> takeFault() override { return std::nullopt; }

  void wait() override { refuseWait(); }
  void upload(void *, const void *, std::size_t) override { refuseWait(); }
  void download(void *, const void *, std::size_t) override { refuseWait(); }

private:
  [[noreturn]] static void refuseWait() {
    refuseRecording("a function of on_stream() waits for its stream; copy with the lazy forms");
  }

  Recording &Whole;
  Stream &Branch;
};

std::unique_ptr<Stream> Recording::lane(Device &On) {
  if (!Owner) {
    Setup = Scheduler::of(schedulerOf(On)).lane();
    Backend = On.Info.IsGpu ? cuda::beginGraph(On) : cpu::beginGraph(On);
    Owner = &On;
  }
  if (Owner != &On)
    refuseRecording(concat("it runs on both ", Owner->Info.Id, " and ", On.Info.Id).c_str());
  return std::make_unique<RecordedLane>(*this, Backend->branch());
}

const Block *Recording::keep(const void *Within) {
  std::shared_ptr<const Block> Home = findBlock(Within);
  return Home ? Kept.insert(std::move(Home)).first->get() : nullptr;
}

void Recording::keepNewBuffers() {
  for (const void *Each : NewBuffers)
    keep(Each);
  NewBuffers.clear();
}

void *Recording::allocateStandIn(std::size_t Size) {
  return (*Kept.insert(std::make_shared<const Block>(*Owner, Setup->allocate(Size), Size)).first)
      ->Data;
}

const void *Recording::addInput(const void *Host, std::size_t Size, bool Lent) {
  void *StandIn = allocateStandIn(Size);
  if (Lent)
    Inputs.push_back({const_cast<void *>(Host), Size, StandIn});
  else
    Setup->upload(StandIn, Host, Size);
  return StandIn;
}

void *Recording::addOutput(void *Host, std::size_t Size) {
  WritesToHost = true;
  return Outputs.emplace_back(HostRange{Host, Size, allocateStandIn(Size)}).StandIn;
}

bool Recording::writesTo(const void *Host, std::size_t Size) const {
  return std::ranges::any_of(
      Outputs, [&](const HostRange &Each) { return overlap(Each.Host, Each.Size, Host, Size); });
}

void Recording::finish() {
  if (!Owner)
    return;
  keepNewBuffers();
  Setup->sync();
  Setup.reset();
  OwnEvents.clear();
  Backend->finish();
}

bool Recording::readsDownloadOf(const Strand &On) const {
  return std::ranges::any_of(
      Inputs, [&](const HostRange &Each) { return On.awaitsWriteTo(Each.Host, Each.Size); });
}

void Recording::replay(Strand &On, Stream &Lane) {
  for (const auto &[Code, Index] : Unsettled)
    Owner->variables().prepare(*Code, Index);
  for (const HostRange &Each : Inputs)
    profiled(Lane, Activity::Upload, Each.Size, [&] {
      Lane.copy({.To = Each.StandIn,
                 .From = On.stageUpload(*Owner, Each.Host, Each.Size),
                 .Width = Each.Size});
    });
  profiled(Lane, Activity::Replay, 0, [&] { Backend->replay(Lane); });
  for (const HostRange &Each : Outputs)
    profiled(Lane, Activity::Download, Each.Size, [&] {
      Lane.copy({.To = On.stageDownload(*Owner, Each.Host, Each.Size),
                 .From = Each.StandIn,
                 .Width = Each.Size});
    });
  On.Pending.ValuePending = !Outputs.empty();
}

} // namespace cxo::rt::async
