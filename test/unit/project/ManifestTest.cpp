#include "Sandbox.h"

#include <unistd.h>

using namespace cxo;
using testing::ElementsAre;
using testing::HasSubstr;

namespace {

using Manifest = Sandbox;

std::string repeated(const std::string &Text, int Count) {
  std::string Result;
  for (int Index = 0; Index < Count; ++Index)
    Result += Text;
  return Result;
}

std::string utf16(std::u16string_view Text, bool BigEndian) {
  std::string Bytes;
  for (char16_t Unit : Text)
    Bytes += {static_cast<char>(Unit >> (BigEndian ? 8 : 0)),
              static_cast<char>(Unit >> (BigEndian ? 0 : 8))};
  return Bytes;
}

TEST_F(Manifest, ReadsTheSameHoweverItWasSaved) {
  constexpr std::u16string_view Wide = u"\ufeff[package]\r\nname = \"café\"\r\n";
  for (const std::string &Text : std::vector<std::string>{
           "[package]\nname = \"café\"", "[package]\r\nname = \"café\"\r\n",
           "\ufeff[package]\r\nname = 'café'\r\n", utf16(Wide, false), utf16(Wide, true)}) {
    write("p/cxo.toml", Text);
    ASSERT_EQ(errorOf("p"), "");
    EXPECT_EQ(load("p").own().Name, "café");
  }
}

TEST_F(Manifest, CountsLinesTheSameWithCrlfAndBom) {
  write("p/cxo.toml", "[package]\nnmae = 'p'\n");
  const std::string Clean = errorOf("p");
  EXPECT_THAT(Clean, HasSubstr("cxo.toml:2:1: unknown key 'nmae'"));
  write("p/cxo.toml", "\ufeff[package]\r\nnmae = 'p'\r\n");
  EXPECT_EQ(errorOf("p"), Clean);
}

TEST_F(Manifest, NamesThePlaceAndTheCauseOfEachMistake) {
  write("p/a.cpp");
  write("p/a.h");
  write("p/src/b.cpp");
  const std::string Library = "[[library]]\nname = 'l'\nsources = 'a.cpp'\n";
  const struct {
    std::string Text, Place, Cause;
  } Mistakes[] = {
      {"[biuld]", "2:2", "did you mean 'build'?"},
      {"[[tests]]", "2:3", "did you mean 'test'?"},
      {"arch = 'cpu'", "2:1", "'arch' belongs in [build]"},
      {"[build]\ninclude-dirs = 'src'", "3:1", "did you mean 'include'?"},
      {"[build]\nlink_flags = '-lz'", "3:1", "did you mean 'link-flags'?"},
      {"[profile.dev]", "2:10", "release, debug"},
      {"build.arch = ['cpu', 'sm_91']", "2:22", "did you mean 'sm_90'?"},
      {"build.arch = []", "2:14", "'arch' is empty"},
      {"build.arch = 90", "2:14", "must be a list of strings, not a number"},
      {"build.std = 'c++17'", "2:13", "'std' cannot be 'c++17'"},
      {"build.std = c++20", "2:13", "put strings in quotes"},
      {"build.std = “c++20”", "2:13", "use straight quotes"},
      {"build.fmad = 'no'", "2:14", "must be true or false, not a string"},
      {"build.flags = ['']", "2:16", "holds an empty string"},
      {"build.flags = \"a\\nb\"", "2:15", "holds a control character"},
      {"build.defines = '-DA'", "2:17", "cannot name a macro"},
      {"build.include = 'absent'", "2:17", "there is no folder 'absent'"},
      {"build.include = 'src\\deep'", "2:17", "write paths with '/'"},
      {"build.pkg-config = '--static'", "2:20", "is an option"},
      {"build = 1", "2:9", "[build] must be a table"},
      {"package.name = 'again'", "2:16", "cannot redefine"},
      {"package.version = 'caf\xe9'", "2:23", "save the file as UTF-8"},
      {"profile.debug.opt-level = 4", "2:27", "from 0 to 3, not 4"},
      {"[library]", "2:1", "write [[library]]"},
      {"[[test]]\nname = 't'", "2:1", "[[test]] has no 'sources'"},
      {"[[test]]\nname = 'a/b'", "3:8", "cannot hold '/'"},
      {"[[test]]\nname = 't'\nsources = 'x/*.cpp'", "4:11", "no source file matches"},
      {"[[test]]\nname = 't'\nsources = 'src'", "4:11", "write \"src/**\""},
      {"[[test]]\nname = 't'\nsources = 'a.h'", "4:11", "is not a C++ or C source"},
      {"[[test]]\nname = 'p'\nsources = 'a.cpp'", "3:8", "two targets are named 'p'"},
      {Library + "kind = 'dynamic'", "5:8", "static, shared"},
      {Library + "uses = 'k'", "5:8", "has no library 'k'"},
      {Library + "uses = 'l'", "5:8", "uses itself"},
      {Library + "[[test]]\nname = 'libl.a'\nsources = 'a.cpp'", "6:8", "make the file 'libl.a'"},
      {"dependencies.d = '1.0'", "2:18", "needs a path"},
      {"dependencies.d.git = 'x'", "2:16", "unknown key 'git'"},
      {"dependencies.d.path = '../d'", "2:23", "there is no cxo.toml in '../d'"},
      {"dependencies.d.path = '.'", "2:23", "is named 'p', not 'd'"},
      {"dependencies.p.path = '.'", "2:23", "cycle: p -> p"}};
  for (const auto &[Text, Place, Cause] : Mistakes) {
    package("p", Text + "\n");
    EXPECT_THAT(errorOf("p"), AllOf(HasSubstr("cxo.toml:" + Place + ": "), HasSubstr(Cause)))
        << Text;
  }
  write("p/cxo.toml", "");
  EXPECT_THAT(errorOf("p"), HasSubstr("cxo.toml:1:1: [package] has no 'name'"));
}

TEST_F(Manifest, RefusesWhatIsPastItsLimits) {
  for (const std::string &Text : {"a = " + repeated("[", 100'000), repeated("a.", 400'000) + "a=1",
                                  "[" + repeated("'a'.", 200'000) + "a]"}) {
    package("p", Text);
    EXPECT_THAT(errorOf("p"), HasSubstr("nested more than 16 levels deep"));
  }
  package("p", "#" + std::string(1 << 20, ' '));
  EXPECT_THAT(errorOf("p"), HasSubstr("larger than 1 MiB"));
}

TEST_F(Manifest, CountsNoNestingInStringsOrComments) {
  const std::string Deep = repeated("[.", 40);
  package("p", "# '" + Deep + "\nbuild.flags = [\"\\\"" + Deep + "\", '" + Deep + "\\', '''" +
                   Deep + "'''', '" + Deep + "']");
  EXPECT_EQ(errorOf("p"), "");
}

TEST_F(Manifest, FindsTheDefaultLayouts) {
  for (const char *File : {"app/src/main.cc", "app/src/deep/er/a.c++", "app/src/a.hpp",
                           "app/src/.#lock.cpp", "app/beside.cpp", "app/tests/one.cpp",
                           "lib/src/a.cxx", "flat/a.cpp", "headers/include/a.hpp"})
    write(File);
  for (const char *Name : {"app", "lib", "flat", "headers"})
    package(Name);

  const std::vector<Target> App = load("app").own().Targets;
  ASSERT_EQ(App.size(), 2U);
  EXPECT_EQ(App[0].Kind, TargetKind::Executable);
  EXPECT_THAT(App[0].Sources, ElementsAre("src/deep/er/a.c++", "src/main.cc"));
  EXPECT_EQ(App[1].Name, "test-one");
  EXPECT_EQ(load("lib").own().Targets.at(0).fileName(), "liblib.a");
  EXPECT_EQ(load("flat").own().Targets.at(0).fileName(), "flat");
  EXPECT_THAT(load("headers").own().Targets, testing::IsEmpty());
  EXPECT_THAT(load("headers").own().Common.Include, ElementsAre("include"));
}

TEST_F(Manifest, PatternsSkipOutputsAndOtherPackages) {
  for (const char *File : {"p/[a].cpp", "p/x/b.cpp", "p/target/c.cpp", "p/.git/d.cpp",
                           "p/inner/e.cpp", "p/inner/cxo.toml"})
    write(File);
  ASSERT_EQ(::symlink(".", path("p/loop").c_str()), 0);
  package("p", "[[executable]]\nname = 'p'\nsources = ['./[a]*', '**/**/*.cpp']");
  EXPECT_THAT(load("p").own().Targets.at(0).Sources, ElementsAre("[a].cpp", "x/b.cpp"));
}

TEST_F(Manifest, LoadsASharedDependencyOnce) {
  package("base");
  package("left", "dependencies.base.path = '../base'");
  package("right", "dependencies.base.path = '../left/../base/'");
  package("top", "dependencies.left.path = '../left'\ndependencies.right.path = '../right'");
  std::vector<std::string> Names;
  for (const Project Top = load("top"); const Package &Next : Top.Packages)
    Names.push_back(Next.Name);
  EXPECT_THAT(Names, ElementsAre("base", "left", "right", "top"));
}

TEST_F(Manifest, RefusesTwoPackagesOfOneName) {
  package("base");
  write("other/cxo.toml", "package.name = 'base'");
  package("left", "dependencies.base.path = '../other'");
  package("top", "dependencies.base.path = '../base'\ndependencies.left.path = '../left'");
  EXPECT_THAT(errorOf("top"), HasSubstr("two packages are named 'base'"));
}

TEST_F(Manifest, LimitsTheDepthOfDependencies) {
  auto Name = [](int Level) { return "p" + std::to_string(Level); };
  package(Name(65));
  for (int Level = 0; Level < 65; ++Level)
    package(Name(Level),
            "dependencies." + Name(Level + 1) + ".path = '../" + Name(Level + 1) + "'");
  EXPECT_EQ(errorOf("p1"), "");
  EXPECT_THAT(errorOf("p0"), HasSubstr("64 packages deep at most"));
}

} // namespace
