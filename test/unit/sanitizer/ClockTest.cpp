#include "runtime/cpu/sanitizer/Clock.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <random>
#include <span>
#include <vector>

namespace cxo::rt::cpu::sanitizer {
namespace {

class ClockTest : public testing::TestWithParam<unsigned> {};

TEST_P(ClockTest, AgreesWithAVectorOfTimes) {
  const unsigned Threads = GetParam();
  const ClockShape Shape(Threads);
  struct Both {
    Clock Tree;
    std::vector<Time> Plain;
  };
  std::vector<Both> Clocks(8, {Clock(), std::vector<Time>(Threads)});
  std::mt19937 Random(Threads);

  for (Time Now = 1; Now < 2000; ++Now) {
    Both &Changed = Clocks[Random() % Clocks.size()];
    const ThreadNumber Begin = Random() % Threads;
    const ThreadRange Range = {Begin,
                               Begin + 1 + (Random() % 4 ? 0 : Random() % (Threads - Begin))};
    const auto Covered = [&] { return std::span(Changed.Plain).subspan(Begin, Range.End - Begin); };
    if (const unsigned Choice = Random() % 8; Choice == 0) {
      Changed = {Clock(), std::vector<Time>(Threads)};
    } else if (Choice < 4) {
      const Both &Other = Clocks[Random() % Clocks.size()];
      Changed.Tree = join(Changed.Tree, Other.Tree);
      std::ranges::transform(Changed.Plain, Other.Plain, Changed.Plain.begin(), std::ranges::max);
    } else {
      ASSERT_EQ(Shape.knowsAny(Changed.Tree, Range), std::ranges::max(Covered()) > 0);
      const Time When = Now - Random() % std::min<Time>(Now, 50);
      Changed.Tree = Shape.with(Changed.Tree, Range, When);
      for (Time &Each : Covered())
        Each = std::max(Each, When);
    }
    for (ThreadNumber Each = 0; Each < Threads; ++Each) {
      ASSERT_TRUE(Shape.knows(Changed.Tree, Each, Changed.Plain[Each]));
      ASSERT_FALSE(Shape.knows(Changed.Tree, Each, Changed.Plain[Each] + 1));
    }
  }
}

INSTANTIATE_TEST_SUITE_P(Sizes, ClockTest, testing::Values(1, 8, 9, 100, 513));

} // namespace
} // namespace cxo::rt::cpu::sanitizer
