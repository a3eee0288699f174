#include "runtime/TuningFile.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cstdlib>
#include <fstream>
#include <random>
#include <sstream>

#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

namespace cxo::rt {
namespace {

namespace fs = std::filesystem;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

class TuningFile : public testing::Test {
protected:
  TuningFile() {
    std::string Name = fs::temp_directory_path() / "cxo tuning é XXXXXX";
    Folder = ::mkdtemp(Name.data());
    File = Folder / "cxo.tuning";
    testing::internal::CaptureStderr();
  }
  ~TuningFile() override {
    EXPECT_EQ(testing::internal::GetCapturedStderr(), "");
    fs::remove_all(Folder);
  }

  void write(std::string_view Text) const { std::ofstream(File) << Text; }
  std::string text() const { return (std::ostringstream() << std::ifstream(File).rdbuf()).str(); }

  static std::string said() {
    std::string Text = testing::internal::GetCapturedStderr();
    testing::internal::CaptureStderr();
    return Text;
  }

  void save(std::size_t Size, const char *Variant) const {
    saveTuningEntry(File, {"f", "GPU (2)", {Size, 3}, Variant, 0xabc}, 0.00125);
  }

  std::vector<std::string> entries() const {
    std::vector<std::string> All;
    for (const TuningEntry &Entry : readTuningFile(File))
      All.push_back(spellSize(Entry.Size) + "=" + Entry.Variant);
    return All;
  }

  fs::path Folder, File;
};

TEST_F(TuningFile, KeepsEntriesInOrderAndReplacesInPlace) {
  EXPECT_THAT(entries(), IsEmpty());
  save(100, "a");
  save(20, "b");
  save(300, "c");
  save(100, "d");
  EXPECT_EQ(text(), "cxo-tuning 1\n"
                    "# family | device (multiprocessors) | size | fastest variant | stamp | time\n"
                    "f | GPU (2) | 20x3 | b | 00000abc | 1.25 ms\n"
                    "f | GPU (2) | 100x3 | d | 00000abc | 1.25 ms\n"
                    "f | GPU (2) | 300x3 | c | 00000abc | 1.25 ms\n");
  EXPECT_EQ(std::distance(fs::directory_iterator(Folder), {}), 1);
}

TEST_F(TuningFile, KeepsWhatAnEditorMade) {
  const std::string Edited =
      "\xef\xbb\xbf# ours\r\ncxo-tuning 1 \r\n\r\n\tf|GPU (2)|1 x 3|a|ABC|1 ms # slow";
  write(Edited);
  EXPECT_THAT(entries(), ElementsAre("1x3=a"));
  save(2, "b");
  EXPECT_EQ(text(), Edited + "\r\nf | GPU (2) | 2x3 | b | 00000abc | 1.25 ms\r\n");
}

TEST_F(TuningFile, KeepsTheCommentsOfLinesThatItReplaces) {
  write("cxo-tuning 1\nf | GPU (2) | 1x3 | a | 0 | 1 ms # ours\nf|GPU (2)|1x3|b|1|#theirs\n");
  save(1, "c");
  EXPECT_EQ(text(), "cxo-tuning 1\nf | GPU (2) | 1x3 | c | 00000abc | 1.25 ms # ours #theirs\n");
}

TEST_F(TuningFile, KeepsTheEndOfEachLine) {
  const std::string Merged = "cxo-tuning 1\n# ours\r\n# theirs\n";
  write(Merged);
  save(1, "a");
  EXPECT_EQ(text(), Merged + "f | GPU (2) | 1x3 | a | 00000abc | 1.25 ms\r\n");
}

TEST_F(TuningFile, ReadsBothSidesOfAMerge) {
  write("cxo-tuning 1\n<<<<<<< HEAD\nf | GPU (2) | 1x3 | a | abc | 1 ms\n=======\ncxo-tuning 1\n"
        "f | GPU (2) | 1x3 | b | abc | 1 ms\n>>>>>>> theirs\nf | GPU (2) | 2x3 | c | ab");
  EXPECT_THAT(entries(), ElementsAre("1x3=a", "1x3=b"));
  const std::string Said = said();
  for (const char *Line : {":2: ", ":4: ", ":7: ", ":8: "})
    EXPECT_THAT(Said, HasSubstr(File.string() + Line + "ignoring a line"));
  save(1, "c");
  EXPECT_THAT(entries(), ElementsAre("1x3=c"));
  EXPECT_THAT(text(), HasSubstr("<<<<<<< HEAD"));
  said();
}

TEST_F(TuningFile, LeavesOtherFilesAlone) {
  for (const auto &[Text, Why] :
       {std::pair<std::string, std::string>("cxo-tuning 2\nf | G | 1 | a | 0 | 1\n", "format '2'"),
        {"int main() {}\n", "lacks the line 'cxo-tuning 1'"},
        {"# only a comment\n", "lacks the line 'cxo-tuning 1'"},
        {{"\xff\xfe"
          "c\0x\0",
          6},
         "save it as UTF-8"},
        {"cxo-tuning 1\n" + std::string(16 << 20, '#'), "larger than 16"}}) {
    File += "x";
    write(Text);
    EXPECT_THAT(entries(), IsEmpty());
    EXPECT_THAT(said(), HasSubstr(Why));
    save(1, "a");
    EXPECT_THAT(said(), HasSubstr(Why));
    EXPECT_TRUE(text() == Text);
  }
}

TEST_F(TuningFile, ReportsWhatIsNoFile) {
  ASSERT_EQ(::mkfifo(File.c_str(), 0600), 0);
  EXPECT_THAT(entries(), IsEmpty());
  save(1, "a");
  EXPECT_THAT(said(), HasSubstr("not a regular file"));
  EXPECT_TRUE(fs::is_fifo(File));

  File = Folder / "missing/cxo.tuning";
  save(1, "a");
  EXPECT_THAT(said(), HasSubstr("cannot save to the tuning file " + File.string() + ": No such"));
}

TEST_F(TuningFile, KeepsLinksAndPermissions) {
  fs::create_symlink("real", File);
  save(1, "a");
  fs::permissions(File, fs::perms(0640));
  save(2, "b");
  EXPECT_TRUE(fs::is_symlink(File));
  EXPECT_EQ(fs::status(File).permissions(), fs::perms(0640));
  EXPECT_THAT(entries(), ElementsAre("1x3=a", "2x3=b"));
}

TEST_F(TuningFile, LosesNothingToOtherWriters) {
  constexpr std::size_t Writers = 6, Each = 10;
  for (std::size_t Writer = 0; Writer < Writers; ++Writer)
    if (::fork() == 0) {
      for (std::size_t Count = 1; Count <= Each; ++Count)
        if (save(Writer * Each + Count, "a"); entries().size() < Count)
          ::_exit(1);
      ::_exit(0);
    }
  for (int Status = 0; ::wait(&Status) > 0;)
    EXPECT_EQ(Status, 0);
  EXPECT_EQ(entries().size(), Writers * Each);
}

TEST_F(TuningFile, SavesAfterAnyDamageBelowTheHeader) {
  save(1, "a");
  save(2, "b");
  const std::string Sound = text();
  std::minstd_rand Random(1);
  for (int Round = 0; Round < 100; ++Round) {
    std::string Damaged = Sound;
    for (int Edit = 0; Edit < 4; ++Edit)
      Damaged[13 + Random() % (Sound.size() - 13)] = "|x#\n\r -9\0\xff"[Random() % 10];
    write(Damaged.substr(0, 13 + Random() % Sound.size()));
    save(7, "new");
    EXPECT_THAT(entries(), testing::Contains("7x3=new"));
  }
  said();
}

} // namespace
} // namespace cxo::rt
