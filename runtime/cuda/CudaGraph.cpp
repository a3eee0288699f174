// A graph on a GPU is made by stream capture, so that other libraries' work on the same streams
// becomes part of it. The streams are its own, and the capture is relaxed: from elsewhere, only
// another library's wait for the whole device spoils it.
#include "runtime/async/GraphBackend.h"
#include "runtime/cuda/CudaStream.h"

#include <optional>
#include <utility>
#include <vector>

namespace cxo::rt::cuda {
namespace {

/// Further branches share these, and so follow one another.
constexpr std::size_t MostBranches = 32;

class CudaGraph final : public GraphBackend {
public:
  explicit CudaGraph(CudaDevice &Gpu) : Gpu(Gpu), Api(Gpu.Api) {
    const CudaDevice::RelaxedScope Current(Gpu);
    Shared = std::make_shared<Capture>(Gpu);
    NoFrees.emplace(Gpu.Spent);
    Streams.push_back(std::make_unique<CudaStream>(Gpu, Shared));
    Gpu.check(Api.cuStreamBeginCapture(origin().handle(), CaptureMode::Relaxed),
              "cuStreamBeginCapture");
    Capturing = true;
  }

  ~CudaGraph() override {
    try {
      if (Gpu.health() != Device::Health::Gone)
        destroyHandles();
    } catch (const error &) { // NOLINT(bugprone-empty-catch): the next call reports it.
    }
    Streams.clear();
    Gpu.keepUntilIdle(std::move(Shared));
  }

  Stream &branch() override {
    const std::size_t Index = Turn++ % MostBranches;
    if (!Start)
      Start = origin().record(false);
    if (Index == Streams.size()) {
      const CudaDevice::RelaxedScope Current(Gpu);
      Streams.push_back(std::make_unique<CudaStream>(Gpu, Shared));
      // A stream joins a capture by waiting for one of its events.
      Streams.back()->await(Start);
    }
    return *Streams[Index];
  }

  void barrier(Stream &On) override {
    joinInto(On);
    Start = On.record(false);
    for (const auto &Each : Streams)
      if (Each.get() != &On)
        Each->await(Start);
  }

  void finish() override {
    joinInto(origin());
    const CudaDevice::RelaxedScope Current(Gpu);
    Capturing = false;
    Gpu.check(Api.cuStreamEndCapture(origin().handle(), &Graph), "cuStreamEndCapture");
    Start.reset();
    Streams.clear();

    // Never cuGraphExecUpdate: when a node's kernel changes, as a tile kernel's does with the
    // sizes, driver 580 may write past a buffer that it made for the old one.
    Gpu.check(Api.cuGraphInstantiateWithFlags(&Exec, Graph, 0), "cuGraphInstantiateWithFlags");
    Api.cuGraphDestroy(std::exchange(Graph, nullptr));
    NoFrees.reset();
  }

  void replay(Stream &On) override { static_cast<CudaStream &>(On).launchGraph(Exec, *Shared); }

private:
  CudaStream &origin() { return *Streams.front(); }

  void destroyHandles() {
    const CudaDevice::RelaxedScope Current(Gpu);
    // Branches that were not joined make this fail, but the capture ends all the same.
    if (Capturing && Api.cuStreamEndCapture(origin().handle(), &Graph) != Result::Success)
      Graph = nullptr;
    if (Graph)
      Api.cuGraphDestroy(Graph);
    // The driver frees it once its launches have finished.
    if (Exec)
      Api.cuGraphExecDestroy(Exec);
  }

  void joinInto(Stream &On) {
    for (const auto &Each : Streams)
      if (Each.get() != &On)
        On.await(Each->record(false));
  }

  CudaDevice &Gpu;
  const Driver &Api;
  /// A free waits for all of the driver's streams, and a capturing one cannot be waited for.
  std::optional<Leftovers::Pause> NoFrees;
  std::shared_ptr<Capture> Shared;
  std::vector<std::unique_ptr<CudaStream>> Streams;
  std::size_t Turn = 0;
  /// What a new branch comes after.
  std::shared_ptr<Event> Start;
  bool Capturing = false;
  GraphHandle Graph = nullptr;
  GraphExecHandle Exec = nullptr;
};

} // namespace

std::unique_ptr<GraphBackend> beginGraph(Device &Gpu) {
  return std::make_unique<CudaGraph>(static_cast<CudaDevice &>(Gpu));
}

} // namespace cxo::rt::cuda
