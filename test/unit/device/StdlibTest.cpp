#include "Library.h"

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdlib>

namespace cxo::test {
namespace {

TEST(Stdlib, SortIsStable) {
  using Record = std::array<char, 3>;
  Random R;
  for (int Count = 0; Count < 300; ++Count) {
    std::vector<Record> Ours;
    for (int I = 0; I < Count; ++I)
      Ours.push_back({char(R.between(0, Count % 40)), char(I / 100), char(I % 100)});
    std::vector<Record> Expected = Ours;
    // The other two bytes count up, so ordering by all three keeps equal keys in order.
    std::ranges::sort(Expected);
    const auto Order = [](const void *A, const void *B) {
      return *static_cast<const char *>(A) - *static_cast<const char *>(B);
    };
    DEVICE(qsort)(Ours.data(), Ours.size(), sizeof(Record), Order);
    ASSERT_EQ(Ours, Expected);
    for (char Key = 0; Key < 42 && Count > 0; ++Key)
      ASSERT_EQ(DEVICE(bsearch)(&Key, Ours.data(), Ours.size(), sizeof(Record), Order),
                bsearch(&Key, Ours.data(), Ours.size(), sizeof(Record), Order));
  }
}

TEST(Stdlib, RandomNumbers) {
  unsigned Ours = 7;
  unsigned Theirs = 7;
  unsigned short Ours48[] = {1, 2, 3};
  unsigned short Theirs48[] = {1, 2, 3};
  for (int Trial = 0; Trial < 100; ++Trial) {
    ASSERT_EQ(DEVICE(rand_r)(&Ours), rand_r(&Theirs));
    ASSERT_EQ(DEVICE(erand48)(Ours48), erand48(Theirs48));
    ASSERT_EQ(DEVICE(nrand48)(Ours48), nrand48(Theirs48));
    ASSERT_EQ(DEVICE(jrand48)(Ours48), jrand48(Theirs48));
  }
}

TEST(Allocation, KeepsAlignmentAndContents) {
  for (std::size_t Alignment = 1; Alignment <= 4096; Alignment *= 2) {
    auto *Memory = static_cast<char *>(DEVICE(aligned_alloc)(Alignment, 100));
    ASSERT_EQ(reinterpret_cast<std::uintptr_t>(Memory) % std::max<std::size_t>(Alignment, 16), 0U);
    std::memset(Memory, 'x', 100);
    Memory = static_cast<char *>(DEVICE(realloc)(Memory, 5000));
    EXPECT_EQ(std::string(Memory, 100), std::string(100, 'x'));
    Memory = static_cast<char *>(DEVICE(realloc)(Memory, 10));
    EXPECT_EQ(std::string(Memory, 10), std::string(10, 'x'));
    DEVICE(free)(Memory);
  }
}

TEST(Allocation, Failures) {
  errno = 0;
  EXPECT_EQ(DEVICE(malloc)(SIZE_MAX - 8), nullptr);
  EXPECT_EQ(errno, ENOMEM);
  EXPECT_EQ(DEVICE(calloc)(std::size_t(1) << 32, std::size_t(1) << 32), nullptr);
  EXPECT_EQ(DEVICE(aligned_alloc)(std::size_t(1) << 63, 1), nullptr);
  void *Memory = DEVICE(strdup)("kept");
  EXPECT_EQ(DEVICE(realloc)(Memory, 1 << 30), nullptr);
  EXPECT_STREQ(static_cast<char *>(Memory), "kept");
  DEVICE(free)(Memory);
  EXPECT_EQ(DEVICE(posix_memalign)(&Memory, 24, 1), EINVAL);
  EXPECT_EQ(DEVICE(posix_memalign)(&Memory, 32, 1 << 30), ENOMEM);
  EXPECT_DEATH(function<void *(std::size_t)>("_Znam")(1 << 30), "fault: no text, 1073741824");
}

} // namespace
} // namespace cxo::test
