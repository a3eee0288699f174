#include "project/Plan.h"
#include "Sandbox.h"
#include "project/Ninja.h"

#include <set>

using namespace cxo;
using testing::HasSubstr;

namespace {

class Planning : public Sandbox {
protected:
  Plan plan(llvm::StringRef Name, const BuildOptions &Options = {}) const {
    return llvm::cantFail(makePlan(load(Name), Options));
  }

  static std::string flagsOf(const Step &Next) { return llvm::join(Next.Flags, " "); }
};

TEST_F(Planning, GivesDeviceFlagsToTheLinkToo) {
  write("p/main.cpp");
  package("p", "[build]\narch = ['cpu', 'sm_90a']\nfmad = false\nfast-math = true\n"
               "[profile.debug]\nfast-math = false\ndevice-opt = 1\nunchecked-indexing = true");
  EXPECT_EQ(flagsOf(plan("p").Steps.at(0)),
            "-std=gnu++20 -O2 --offload-arch=sm_90a,cpu --no-fmad --fast-math");
  BuildOptions Options;
  Options.Debug = true;
  EXPECT_EQ(flagsOf(plan("p", Options).Steps.at(1)),
            "-O0 -g --offload-arch=sm_90a,cpu --device-opt=1 --no-fmad --lineinfo "
            "--unchecked-indexing");
}

TEST_F(Planning, LetsTheCommandLineOverrideTheManifest) {
  write("p/main.cpp");
  package("p", "build.arch = 'sm_90'\nprofile.release.device-opt = 1");
  BuildOptions Options;
  Options.Archs = llvm::cantFail(parseArchList("cpu"));
  Options.DeviceOpt = 3;
  EXPECT_EQ(flagsOf(plan("p", Options).Steps.at(1)), "-O2 --offload-arch=cpu");
  EXPECT_NE(plan("p", Options).Steps.at(0).Output, plan("p").Steps.at(0).Output);
}

TEST_F(Planning, PassesOnOnlyWhatReachesDependents) {
  for (const char *File : {"d/src/a.cpp", "d/include/a.hpp", "d/old.a", "p/main.cpp"})
    write(File);
  package("d", "[build]\ndefines = 'D'\nflags = '-Wshadow'\nlink-flags = ['old.a', '-L', 'src']");
  package("p", "build.defines = 'P'\ndependencies.d.path = '../d'");
  const Plan Planned = plan("p");
  EXPECT_EQ(flagsOf(Planned.Steps.at(0)),
            "-std=gnu++20 -fPIC -I ../d/include -DD -O2 --offload-arch=native,cpu -Wshadow");
  EXPECT_EQ(flagsOf(Planned.Steps.at(2)),
            "-std=gnu++20 -DP -I ../d/include -DD -O2 --offload-arch=native,cpu");
  EXPECT_EQ(llvm::join(Planned.Steps.at(3).LinkFlags, " "), "../d/old.a -L ../d/src");
  EXPECT_THAT(Planned.Steps.at(3).ForeignInputs, testing::ElementsAre("../d/old.a"));
}

TEST_F(Planning, TakesDeviceCodeOnlyWhereItIsNamed) {
  for (const char *File : {"p/main.cpp", "p/a.ptx", "p/b.cubin", "p/c.ltoir", "p/tests/shared.cu"})
    write(File);
  package("p", "executable = [{name = 'p', sources = ['*', '*.ptx', 'c.ltoir']}]");
  const Project Opened = load("p");
  ASSERT_EQ(Opened.own().Targets.size(), 1U);
  EXPECT_THAT(Opened.own().Targets[0].Sources,
              testing::ElementsAre("main.cpp", "a.ptx", "c.ltoir"));
  package("p", "executable = [{name = 'p', sources = 'tests/*'}]");
  EXPECT_THAT(errorOf("p"), HasSubstr("'p' has only CUDA code"));
}

TEST_F(Planning, KeepsApartSourcesOfOneName) {
  for (const char *File : {"p/src/main.cpp", "p/src/main.cc", "p/src/x/main.cpp"})
    write(File);
  package("p");
  const std::vector<std::string> Objects = plan("p").Steps.back().Inputs;
  EXPECT_EQ(std::set(Objects.begin(), Objects.end()).size(), 3U);
}

TEST_F(Planning, RefusesTwoSharedLibrariesOfOneName) {
  const std::string Library = "[[library]]\nname = 'l'\nkind = 'shared'\nsources = 'a.cpp'";
  write("d/a.cpp");
  write("p/a.cpp");
  package("d", Library);
  package("p", "dependencies.d.path = '../d'\n" + Library);
  EXPECT_THAT(toString(makePlan(load("p"), {}).takeError()), HasSubstr("both make 'libl.so'"));
}

TEST(NinjaFile, PutsALongListOfObjectsInAResponseFile) {
  Step Link;
  Link.Kind = Step::Link;
  Link.Output = "out";
  Link.Inputs.assign(20'000, "object.o");
  const std::string Text =
      llvm::cantFail(renderNinjaFile({{&Link}, "work", "cxo", "ar", "tools", "links"}));
  llvm::StringRef Command = llvm::StringRef(Text).split("  run = ").second.split('\n').first;
  EXPECT_THAT(Command.str(), HasSubstr(" @work/"));
  EXPECT_LT(Command.size(), 1000U);
}

} // namespace
