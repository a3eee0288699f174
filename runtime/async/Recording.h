// A pipeline's work, recorded for a graph, with the memory that it uses.
//
// Buffers are allocated for real, once, so every replay has the same addresses. Pageable host
// memory is not in the graph at all: the graph has a piece of device memory in its place, which
// each replay fills before the launch or reads after it. Replays can thus be queued with no wait
// between them.
#pragma once

#include "runtime/Memory.h"
#include "runtime/async/GraphBackend.h"

#include <memory>
#include <set>
#include <unordered_set>
#include <utility>
#include <vector>

namespace cxo::rt::async {

class Strand;

[[noreturn]] void refuseRecording(const char *Why);

class Recording {
public:
  /// A stream whose work is recorded. Throws unless all are asked for on one device.
  std::unique_ptr<Stream> lane(Device &On);

  /// What the graph reads in place of host memory. Unless that is `Lent`, it is read only now.
  const void *addInput(const void *Host, std::size_t Size, bool Lent);
  /// What the graph writes in its place.
  void *addOutput(void *Host, std::size_t Size);
  /// Keeps and returns the buffer that holds the address, or null.
  const Block *keep(const void *Within);
  bool writesTo(const void *Host, std::size_t Size) const;
  /// Whether a recorded copy goes to host memory of any kind.
  bool writesToHost() const { return WritesToHost; }

  /// Ends the recording.
  void finish();
  /// Ends one that has failed.
  void abandon() noexcept { Backend.reset(); }

  /// Null if there is no work.
  Device *device() const { return Owner; }
  /// Whether a replay would read host memory that the strand is still to write.
  bool readsDownloadOf(const Strand &On) const;
  void replay(Strand &On, Stream &Lane);

private:
  class RecordedLane;

  struct HostRange {
    void *Host;
    std::size_t Size;
    void *StandIn;
  };

  void *allocateStandIn(std::size_t Size);
  void keepNewBuffers();

  Device *Owner = nullptr;
  std::unordered_set<std::shared_ptr<const Block>> Kept;
  std::unique_ptr<GraphBackend> Backend;
  std::vector<HostRange> Inputs, Outputs;
  /// The kernels whose variables each launch must bring up to date.
  std::set<std::pair<Module *, std::uint64_t>> Unsettled;
  bool WritesToHost = false;

  // These are only for the time of the recording.

  /// Does what is done once: allocations, and waits for events from outside.
  std::unique_ptr<Stream> Setup;
  std::unordered_set<std::shared_ptr<Event>> OwnEvents;
  /// Allocated, and not yet looked for among the buffers.
  std::vector<const void *> NewBuffers;
};

} // namespace cxo::rt::async
