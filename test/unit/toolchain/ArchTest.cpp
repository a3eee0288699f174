#include "toolchain/Arch.h"

#include <gtest/gtest.h>

using namespace cxo;

static std::string reread(llvm::StringRef Text) {
  llvm::Expected<ArchList> List = parseArchList(Text);
  return List ? List->str() : toString(List.takeError());
}

TEST(Arch, SortsAndDropsRepeats) {
  EXPECT_EQ(reread("cpu, sm_100f,sm_90a,sm_90,native,sm_90"), "sm_90,sm_90a,sm_100f,native,cpu");
}

TEST(Arch, DefaultsToNativeAndCpu) { EXPECT_EQ(ArchList().str(), "native,cpu"); }

TEST(Arch, SuggestsTheNearestName) {
  EXPECT_EQ(reread("sm_91"), "unknown architecture 'sm_91'\nhelp: did you mean 'sm_90'?");
  EXPECT_EQ(reread("8.6"), "unknown architecture '8.6'\nhelp: did you mean 'sm_86'?");
  EXPECT_EQ(reread("compute_80"), "unknown architecture 'compute_80'\nhelp: did you mean 'sm_80'?");
}

TEST(Arch, RefusesAnOldOne) {
  EXPECT_EQ(reread("sm_52"), "architecture 'sm_52' is too old\nnote: cxo starts at sm_70");
}

TEST(Arch, RefusesAGap) { EXPECT_TRUE(reread("sm_90,").starts_with("an architecture is missing")); }
