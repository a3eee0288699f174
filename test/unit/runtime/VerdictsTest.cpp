// The files in which specialisation remembers its verdicts.
#include "runtime/cuda/Verdicts.h"

#include <gtest/gtest.h>

#include <filesystem>
#include <fstream>
#include <thread>

#include <sys/stat.h>
#include <unistd.h>

namespace cxo::rt::cuda {
namespace {

namespace fs = std::filesystem;

class VerdictFiles : public testing::Test {
protected:
  ~VerdictFiles() override { fs::remove_all(Root); }

  const fs::path Root = testing::TempDir() + "cxo verdicts " + std::to_string(::getpid());
  const fs::path Folder = Root / "new", File = Folder / "0000000000000001.verdict";
  const Verdicts Cache{Folder, 8};
};

TEST_F(VerdictFiles, HoldOnlyForTheirKey) {
  EXPECT_FALSE(Cache.mayHave(1));
  Cache.store(1, 77, Verdicts::Open);
  Cache.store(1, 77, 3);
  EXPECT_TRUE(Cache.mayHave(1));
  EXPECT_EQ(Cache.load(1, 77), 3U);
  EXPECT_FALSE(Cache.load(1, 78));
  EXPECT_FALSE(Cache.load(2, 77));
}

TEST_F(VerdictFiles, AreMissingIfDamagedAnywhere) {
  Cache.store(1, 77, 12);
  std::string Whole;
  std::getline(std::ifstream(File), Whole, '\0');
  ASSERT_TRUE(Whole.starts_with("cxo verdict 1 "));
  for (std::size_t Place = 0; Place < Whole.size(); ++Place) {
    std::ofstream(File) << Whole.substr(0, Place);
    EXPECT_FALSE(Cache.load(1, 77));
    std::string Changed = Whole;
    Changed[Place] ^= 1;
    std::ofstream(File) << Changed;
    EXPECT_FALSE(Cache.load(1, 77));
  }
  fs::remove(File);
  ASSERT_EQ(::mkfifo(File.c_str(), 0600), 0);
  EXPECT_FALSE(Cache.load(1, 77));
  Cache.store(1, 77, 2);
  EXPECT_EQ(Cache.load(1, 77), 2U);
}

TEST_F(VerdictFiles, NeedNoUsableFolder) {
  for (const std::string &Unusable :
       {std::string(), std::string("/dev/null/x"), std::string(5000, '/')}) {
    Verdicts(Unusable).store(1, 77, 2);
    EXPECT_FALSE(Verdicts(Unusable).mayHave(1));
    EXPECT_FALSE(Verdicts(Unusable).load(1, 77));
  }
}

TEST_F(VerdictFiles, GoWhenLongUnused) {
  for (std::uint64_t Name = 1; Name <= 8; ++Name)
    Cache.store(Name, 77, 1);
  std::ofstream(Folder / "notes.txt") << "someone else's";
  for (const auto &Each : fs::directory_iterator(Folder))
    fs::last_write_time(Each, Each.last_write_time() - std::chrono::hours(1));
  EXPECT_TRUE(Cache.load(1, 77));
  Cache.store(9, 77, 1);
  EXPECT_EQ(std::distance(fs::directory_iterator(Folder), {}), 6 + 1);
  EXPECT_TRUE(Cache.mayHave(1) && Cache.mayHave(9) && fs::exists(Folder / "notes.txt"));
}

TEST_F(VerdictFiles, AreWholeWhileOthersWrite) {
  Cache.store(1, 77, 1);
  const std::jthread Writer([&](const std::stop_token &Stop) {
    for (unsigned Round = 0; !Stop.stop_requested(); ++Round)
      Cache.store(1, 77, Round % 2 ? 1 : Verdicts::Open);
  });
  for (int Round = 0; Round < 2000; ++Round)
    ASSERT_TRUE(Cache.load(1, 77));
}

} // namespace
} // namespace cxo::rt::cuda
