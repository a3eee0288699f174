#include "runtime/cuda/Trial.h"

#include <algorithm>

namespace cxo::rt::cuda {
namespace {

using Times = std::span<const float>;

constexpr std::size_t FewestTimes = 3;
/// A winner must be this much faster than the original.
constexpr float Margin = 1.01F;

/// With fewer than four times, these are the fastest and the slowest.
float lowerQuartile(Times Sorted) { return Sorted[Sorted.size() / 4]; }
float upperQuartile(Times Sorted) { return Sorted[Sorted.size() - 1 - Sorted.size() / 4]; }

bool isSteady(Times Sorted) {
  return Sorted.empty() || upperQuartile(Sorted) <= 1.05F * lowerQuartile(Sorted);
}

} // namespace

// The order within a round is random, so that no rhythm in the launches' work favours one.
std::optional<std::size_t> Trial::next() {
  std::optional<std::size_t> Chosen;
  const std::size_t First = Runners[0].Launches == 0 ? 0 : Random();
  for (std::size_t Step = 0; Step < Count; ++Step) {
    const std::size_t Index = (First + Step) % Count;
    if (!Runners[Index].Dropped &&
        Runners[Index].Launches < (Chosen ? Runners[*Chosen].Launches : MostTimes))
      Chosen = Index;
  }
  if (Chosen)
    ++Runners[*Chosen].Launches;
  return Chosen;
}

bool Trial::hasTriedAll() const {
  return std::ranges::all_of(runners(),
                             [](const Runner &Each) { return Each.Dropped || Each.Launches > 0; });
}

void Trial::record(std::size_t Candidate, float Milliseconds) {
  Runner &Timed = Runners[Candidate];
  Timed.Sorted[Timed.Timed++] = Milliseconds;
  std::sort(Timed.Sorted.begin(), Timed.Sorted.begin() + Timed.Timed);

  // A candidate goes once its best is behind another's usual time. One time alone may be a mishap.
  for (std::size_t Index = 1; Index < Count; ++Index) {
    const Times Own = Runners[Index].times();
    for (const Runner &Other : runners()) {
      if (Own.size() > 1 && Other.Timed > 1 && !Other.Dropped &&
          Own.front() > 1.03F * upperQuartile(Other.times()))
        drop(Index);
    }
  }
}

float Trial::median(std::size_t Candidate) const {
  const Times Sorted = Runners[Candidate].times();
  return Sorted.empty() ? 0 : Sorted[(Sorted.size() - 1) / 2];
}

std::size_t Trial::leader() const {
  std::size_t Best = 0;
  for (std::size_t Index = 1; Index < Count; ++Index)
    if (!Runners[Index].Dropped && Runners[Index].Timed > 0 && median(Index) < median(Best))
      Best = Index;
  return Margin * median(Best) < median(0) ? Best : 0;
}

std::optional<Trial::Verdict> Trial::verdict() const {
  std::size_t Best = 0, Rounds = Runners[0].Timed;
  for (std::size_t Index = 1; Index < Count; ++Index) {
    if (Runners[Index].Dropped)
      continue;
    Rounds = std::min(Rounds, Runners[Index].Timed);
    if (Best == 0 || median(Index) < median(Best))
      Best = Index;
  }
  const Times Old = Runners[0].times(), New = Runners[Best].times();
  if (Best == 0)
    return Verdict{0, std::ranges::all_of(runners(), isSteady, &Runner::times)};
  if (Rounds < FewestTimes)
    return std::nullopt;

  // A few uneven times fall apart by chance too often.
  const bool Trusted = isSteady(Old) && isSteady(New);
  const bool Apart = Trusted || Rounds >= MostTimes
                         ? upperQuartile(New) < lowerQuartile(Old)
                         : Rounds >= 2 * FewestTimes && New.back() < Old.front();
  if (Apart && Margin * median(Best) < median(0))
    return Verdict{Best, true};
  if (Trusted && Margin * lowerQuartile(New) >= median(0))
    return Verdict{0, true};
  if (Rounds >= MostTimes)
    return Verdict{0, Trusted};
  return std::nullopt;
}

} // namespace cxo::rt::cuda
