// Decides from the times of real launches which of a kernel's candidates to keep.
#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <random>
#include <span>

namespace cxo::rt::cuda {

/// Candidate 0 is the original, which wins unless another is clearly faster. Times may arrive long
/// after their launches, and launches may differ in their work. Nothing here allocates.
class Trial {
public:
  static constexpr std::size_t MostCandidates = 10;

  explicit Trial(std::size_t Candidates) : Count(Candidates) {}

  std::size_t size() const { return Count; }
  /// The candidate for the next launch, or none if all have had their share. The original is first.
  std::optional<std::size_t> next();
  /// Whether `next` has given each candidate.
  bool hasTriedAll() const;
  /// At most once for each result of `next`.
  void record(std::size_t Candidate, float Milliseconds);
  void drop(std::size_t Candidate) { Runners[Candidate].Dropped = Candidate != 0; }

  /// The one that seems fastest so far.
  std::size_t leader() const;

  struct Verdict {
    std::size_t Winner;
    /// False if the original stays because the times varied too much to tell.
    bool Clear;
  };
  std::optional<Verdict> verdict() const;

  /// Zero if it has no times.
  float median(std::size_t Candidate) const;

private:
  static constexpr std::size_t MostTimes = 15;

  struct Runner {
    std::span<const float> times() const { return {Sorted.data(), Timed}; }

    std::array<float, MostTimes> Sorted = {};
    std::size_t Timed = 0, Launches = 0;
    bool Dropped = false;
  };

  std::span<const Runner> runners() const { return {Runners.data(), Count}; }

  std::array<Runner, MostCandidates> Runners;
  std::size_t Count;
  std::minstd_rand Random;
};

} // namespace cxo::rt::cuda
