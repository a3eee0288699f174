#include "support/Process.h"

#include <gtest/gtest.h>

using namespace cxo;

static ProcessResult shell(const std::string &Script) {
  return llvm::cantFail(runAndCapture({"/bin/sh", "-c", Script}));
}

TEST(Process, KeepsTheOutputsApart) {
  ProcessResult Result = shell("echo out; echo err >&2; exit 3");
  EXPECT_EQ(Result.Stdout, "out\n");
  EXPECT_EQ(Result.Stderr, "err\n");
  EXPECT_EQ(Result.describeEnd(), "exited with status 3");
}

TEST(Process, ReadsMoreThanAPipeHolds) {
  ProcessResult Result = shell("head -c 300000 /dev/zero >&2; head -c 200000 /dev/zero");
  EXPECT_EQ(Result.Stderr.size(), 300000U);
  EXPECT_EQ(Result.Stdout.size(), 200000U);
}

TEST(Process, NamesTheSignal) {
  ProcessResult Result = shell("kill -TERM $$");
  EXPECT_FALSE(Result.succeeded());
  EXPECT_EQ(Result.describeEnd(), "was ended by SIGTERM");
}

TEST(Process, NamesAProgramThatCannotStart) {
  EXPECT_EQ(toString(runAndCapture({"/no/such/program"}).takeError()),
            "cannot run '/no/such/program': No such file or directory");
}

TEST(Process, QuotesWordsAsTheShellReadsThem) {
  for (const char *Word : {"", "a b", "it's", "$HOME", "`id`", "a\\b", "*", "~", "é", "a\nb", "#"})
    EXPECT_EQ(shell("printf %s " + quoteWord(Word)).Stdout, Word);
}
