// Proves that all threads of a launch spin or wait for ever on memory that is not a block's own.
//
// A scheduler notes a generation, sees each of its threads that can run take a whole idle turn, and
// then says so. Whatever else happens starts a new generation. If all have said so in one, nothing
// has been written since it began, and nothing will be unless the rest of the process does it.
#pragma once

#include <cstdint>
#include <mutex>

namespace cxo::rt::cpu {

class Standstill {
public:
  /// What one scheduler has seen and said.
  struct Witness {
    std::uint64_t Generation = 0;
    bool Agreed = false;
  };

  /// A scheduler starts or ends its work on the launch.
  void join() { change(1); }
  void leave() { change(-1); }
  /// One of its threads has done something.
  void disturb(Witness &Own);
  /// All of them have been idle since its last call, and it cannot start more. Returns whether that
  /// completes the proof, for which at least `Needed` schedulers must have joined.
  bool agree(Witness &Own, unsigned Needed);

private:
  void change(int Joining);
  void startGeneration();

  std::mutex Lock;
  std::uint64_t Generation = 1;
  unsigned Joined = 0, Agreed = 0;
  /// Whether the launch was known to be alone before this generation began.
  bool Alone = false;
};

} // namespace cxo::rt::cpu
