// Choosing among candidates from noisy times.
#include "runtime/cuda/Trial.h"

#include <gtest/gtest.h>

#include <functional>
#include <vector>

namespace cxo::rt::cuda {
namespace {

struct Outcome {
  Trial::Verdict Verdict;
  unsigned Launches;
};

/// `Noise` is given the number of the launch, and multiplies its time.
Outcome race(const std::vector<float> &Times, const std::function<float(unsigned)> &Noise) {
  Trial Race(Times.size());
  for (unsigned Launches = 1;; ++Launches) {
    const std::size_t Next = Race.next().value();
    Race.record(Next, Times[Next] * Noise(Launches));
    if (const auto Verdict = Race.verdict())
      return {*Verdict, Launches};
  }
}

float calm(unsigned) { return 1; }

TEST(Trial, KeepsTheFastestQuickly) {
  const Outcome Result = race({1, 0.9F, 0.7F, 5, 0.8F}, calm);
  EXPECT_EQ(Result.Verdict.Winner, 2U);
  EXPECT_TRUE(Result.Verdict.Clear);
  EXPECT_LE(Result.Launches, 12U);
}

TEST(Trial, KeepsTheOriginalAgainstSmallGainsAndLosses) {
  for (const float Other : {0.995F, 1.0F, 1.02F, 3.0F}) {
    const Outcome Result = race({1, Other}, calm);
    EXPECT_EQ(Result.Verdict.Winner, 0U);
    EXPECT_TRUE(Result.Verdict.Clear);
    EXPECT_LE(Result.Launches, 6U);
  }
}

TEST(Trial, SeesPastOneSlowLaunch) {
  for (unsigned Slow = 1; Slow <= 6; ++Slow) {
    const auto Noise = [&](unsigned Launch) { return Launch == Slow ? 4.0F : 1.0F; };
    EXPECT_EQ(race({1, 0.9F}, Noise).Verdict.Winner, 1U) << Slow;
    EXPECT_EQ(race({1, 1.1F}, Noise).Verdict.Winner, 0U) << Slow;
  }
}

TEST(Trial, SeldomKeepsASlowerOneWhenWorkVaries) {
  std::minstd_rand Random(1);
  const auto Noise = [&](unsigned) { return 1 + static_cast<float>(Random() % 1000) / 250; };
  unsigned Wrong = 0, Remembered = 0;
  for (int Run = 0; Run < 1000; ++Run) {
    const Trial::Verdict Verdict = race({1, 1.1F, 1.1F}, Noise).Verdict;
    Wrong += Verdict.Winner != 0;
    Remembered += Verdict.Clear;
  }
  EXPECT_LE(Wrong, 30U);
  EXPECT_LE(Remembered, 100U);
}

TEST(Trial, HasALeaderAfterOneRound) {
  const std::array<float, 4> Times = {1, 0.995F, 0.7F, 5};
  Trial Race(Times.size());
  while (!Race.hasTriedAll()) {
    const std::size_t Next = Race.next().value();
    EXPECT_EQ(Race.leader(), Race.median(2) > 0 ? 2U : 0U);
    Race.record(Next, Times[Next]);
  }
  EXPECT_EQ(Race.leader(), 2U);
  EXPECT_FALSE(Race.verdict());
}

TEST(Trial, AsksForBoundedLaunchesWithoutTimes) {
  Trial Race(3);
  Race.drop(1);
  unsigned Launches = 0;
  for (; const auto Next = Race.next(); ++Launches)
    EXPECT_NE(*Next, 1U);
  EXPECT_EQ(Launches, 30U);
  EXPECT_FALSE(Race.verdict());
}

} // namespace
} // namespace cxo::rt::cuda
