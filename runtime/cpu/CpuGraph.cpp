// A graph on the CPU device is a list of calls. The order in which they were recorded respects all
// events, so a replay makes them in that order on one stream.
#include "runtime/async/Arguments.h"
#include "runtime/async/GraphBackend.h"

#include <functional>
#include <utility>
#include <vector>

namespace cxo::rt::cpu {
namespace {

class Passed final : public Event {
public:
  explicit Passed(Device &Owner) : Event(Owner, false) {}
  bool ready() override { return true; }
  void wait() override {}
  std::optional<ErrorInfo> fault() override { return std::nullopt; }
  double secondsSince(Event &) override { return 0; }
};

class CpuGraph final : public GraphBackend, private Stream {
public:
  explicit CpuGraph(Device &Cpu) : Stream(Cpu) {}

  Stream &branch() override { return *this; }
  void barrier(Stream &) override {}
  void finish() override {}
  void replay(Stream &On) override {
    for (const auto &Each : Calls)
      Each(On);
  }

private:
  void fill(void *To, std::span<const std::byte> Element, std::size_t Count) override {
    Calls.emplace_back([To, Saved = std::vector(Element.begin(), Element.end()),
                        Count](Stream &On) { On.fill(To, Saved, Count); });
  }
  void copy(const Transfer &Work) override {
    Calls.emplace_back([Work](Stream &On) { On.copy(Work); });
  }
  void launch(const Launch &Work) override {
    Work.Code.check(Work);
    const auto Saved = std::make_shared<async::SavedArguments>(async::argumentsOf(Work));
    Launch Again = Work;
    Again.Arguments = Saved->addresses();
    Calls.emplace_back([Again, Saved](Stream &On) { On.launch(Again); });
  }
  void call(std::shared_ptr<HostCall> Function) override {
    Calls.emplace_back([Function = std::move(Function)](Stream &On) { On.call(Function); });
  }
  std::shared_ptr<Event> record(bool) override { return std::make_shared<Passed>(Owner); }
  void await(const std::shared_ptr<Event> &) override {}

  // These are not among what a branch is asked to do.
  void *allocate(std::size_t) override { std::terminate(); }
  void wait() override { std::terminate(); }
  std::optional<ErrorInfo> takeFault() override { std::terminate(); }
  std::unique_ptr<Stream> lane() override { std::terminate(); }

  std::vector<std::function<void(Stream &)>> Calls;
};

} // namespace

std::unique_ptr<GraphBackend> beginGraph(Device &Cpu) { return std::make_unique<CpuGraph>(Cpu); }

} // namespace cxo::rt::cpu
