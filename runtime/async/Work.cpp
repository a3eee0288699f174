// The steps that launch, copy and fill. They call the forms that take a stream, and so refuse the
// same mistakes in the same words.
#include "runtime/Access.h"
#include "runtime/HostCopy.h"
#include "runtime/async/Arguments.h"
#include "runtime/async/Job.h"
#include "runtime/async/Recording.h"

#include <cxo/detail/lazy_work.hpp>

#include <cstring>
#include <optional>
#include <utility>

namespace cxo {
namespace {

using namespace rt;
using namespace rt::async;
using detail::access;
using detail::allocation;
using detail::chain;
using detail::counted_ptr;
using detail::region;
using detail::step;

class LaunchStep final : public step {
public:
  LaunchStep(const detail::launch_plan &Plan, std::span<const detail::argument> Given,
             const allocation *const *GivenOwners)
      : Kernel(Plan.kernel), Config(Plan.config), PreparedFor(Plan.prepared_for), Arguments(Given),
        Allocations(Given.size()), Owners(Given.size()) {
    for (std::size_t Index = 0; Index < Given.size(); ++Index) {
      findBlocksIn(Given[Index], Kept);
      if (GivenOwners[Index])
        Owners[Index] = &(Allocations[Index] = *GivenOwners[Index]);
    }
  }

  void run(detail::strand &On) override {
    detail::launch_kernel(stream_of(On), {Kernel, Config, PreparedFor}, Arguments.addresses(),
                          Owners.data(), Owners.size());
  }

private:
  const detail::kernel_descriptor *const Kernel;
  const launch_config Config;
  const detail::device_state *const PreparedFor;
  SavedArguments Arguments;
  std::vector<allocation> Allocations;
  std::vector<const allocation *> Owners;
  std::vector<std::shared_ptr<const Block>> Kept;
};

/// A side of a copy. `Part.borrowed` is set if it is pageable memory, which is always one row.
struct Side final : detail::counted {
  Side(const region &Given, std::size_t ElementSize) : Part(Given), ElementSize(ElementSize) {
    if (Given.owner)
      Part.owner = &(Allocation = *Given.owner);
  }

  static const Side &of(const counted_ptr &Handle) { return *static_cast<Side *>(Handle.get()); }
  std::size_t bytes() const { return Part.cols * ElementSize; }

  region Part;
  const std::size_t ElementSize;
  allocation Allocation;
  /// Whether the user may change it between the replays of a graph.
  bool Lent = false;
  /// Each of these may be what keeps the memory.
  std::shared_ptr<const Block> Home;
  std::unique_ptr<std::byte[]> Copied;
  counted_ptr Keeper;
};

class CopyStep final : public step {
public:
  CopyStep(counted_ptr From, counted_ptr To) : From(std::move(From)), To(std::move(To)) {}
  void run(detail::strand &On) override { queue_copy(On, From, Side::of(To).Part); }

private:
  const counted_ptr From, To;
};

class FillStep final : public step {
public:
  FillStep(counted_ptr Filled, const std::byte *Value)
      : To(std::move(Filled)), Element(Value, Value + Side::of(To).ElementSize) {}
  void run(detail::strand &On) override {
    fill_region(stream_of(On), Side::of(To).Part, Element.data(), Element.size());
  }

private:
  const counted_ptr To;
  const std::vector<std::byte> Element;
};

class AwaitWritesStep final : public step {
public:
  explicit AwaitWritesStep(const Side &Read) : Host(Read.Part.data), Size(Read.bytes()) {}
  void run(detail::strand &Base) override {
    if (Strand &On = Strand::of(Base); On.awaitsWriteTo(Host, Size))
      On.retryWhenSettled();
  }

private:
  const void *const Host;
  const std::size_t Size;
};

/// Where the device reads in place of pageable memory.
const void *stageUpload(Strand &On, Device &Owner, const Side &From) {
  if (Recording *Recorder = On.Owner.Recorder.get())
    return Recorder->addInput(From.Part.data, From.bytes(), From.Lent);
  // The CPU device reads it before the copy returns.
  if (!Owner.Info.IsGpu)
    return From.Part.data;
  return On.stageUpload(Owner, From.Part.data, From.bytes());
}

/// Where it writes.
void *stageDownload(Strand &On, Device &Owner, void *To, std::size_t Size) {
  On.Pending.ValuePending = true;
  if (Recording *Recorder = On.Owner.Recorder.get())
    return Recorder->addOutput(To, Size);
  return On.stageDownload(Owner, To, Size);
}

/// Whether one row is pageable memory, or lies wholly within a GPU's pinned buffer.
bool staysOnHost(const region &Part, std::size_t Size) {
  if (Part.borrowed)
    return true;
  const std::shared_ptr<const Block> Home = findBlock(Part.data);
  return Home && Home->Kind == MemoryKind::Pinned && Home->Owner.Info.IsGpu &&
         Size <= Home->Size -
                     (static_cast<const char *>(Part.data) - static_cast<const char *>(Home->Data));
}

} // namespace

chain detail::launch_steps(const launch_plan &plan, const argument *arguments,
                           const allocation *const *owners, std::size_t count) {
  return chain(new LaunchStep(plan, {arguments, count}, owners));
}

counted_ptr detail::hold(const region &part, std::size_t element_size) {
  auto *Made = new Side(part, element_size);
  counted_ptr Handle(Made);
  Made->Home = findBlock(part.data);
  Made->Lent = Made->Part.borrowed = part.borrowed && !Made->Home;
  return Handle;
}

counted_ptr detail::hold_copy(const region &part, std::size_t element_size) {
  auto *Made = new Side(part, element_size);
  counted_ptr Handle(Made);
  if (const std::size_t Size = Made->bytes()) {
    Made->Copied = std::make_unique_for_overwrite<std::byte[]>(Size);
    Made->Part.data = std::memcpy(Made->Copied.get(), part.data, Size);
  }
  return Handle;
}

counted_ptr detail::hold_owned(const region &part, std::size_t element_size, counted_ptr keeper) {
  auto *Made = new Side(part, element_size);
  Made->Keeper = std::move(keeper);
  return counted_ptr(Made);
}

chain detail::copy_steps(const counted_ptr &from, counted_ptr to) {
  return after_writes_to(from, chain(new CopyStep(from, std::move(to))));
}

chain detail::fill_steps(counted_ptr to, const void *element) {
  return chain(new FillStep(std::move(to), static_cast<const std::byte *>(element)));
}

chain detail::after_writes_to(const counted_ptr &from, chain steps) {
  const Side &Read = Side::of(from);
  return Read.Lent ? concatenate(chain(new AwaitWritesStep(Read)), std::move(steps))
                   : std::move(steps);
}

void detail::queue_copy(strand &on, const counted_ptr &from, const region &to) {
  Strand &On = Strand::of(on);
  stream &Lane = On.lane();
  Device &Owner = access::get(Lane).Owner;
  const Side &Read = Side::of(from);
  region Source = Read.Part, Target = to;
  // Any other copy is refused, or has nothing to do.
  if (Source.rows == Target.rows && Source.cols == Target.cols && Source.cols != 0) {
    if (Source.borrowed)
      Source.data = stageUpload(On, Owner, Read);
    if (Target.borrowed)
      Target.data = stageDownload(On, Owner, const_cast<void *>(Target.data), Read.bytes());
    if ((Source.borrowed || Target.borrowed) && Owner.Info.IsGpu && !On.Owner.Recorder &&
        staysOnHost(Source, Read.bytes()) && staysOnHost(Target, Read.bytes()))
      return copyWithinHost(
          access::get(Lane),
          {.To = const_cast<void *>(Target.data), .From = Source.data, .Width = Read.bytes()});
  }
  Source.borrowed = Target.borrowed = false;
  copy_region(Lane, Source, Target, Read.ElementSize);
}

} // namespace cxo
