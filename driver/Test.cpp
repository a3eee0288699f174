// `cxo test`.
#include "ProgramArguments.h"
#include "support/Console.h"
#include "support/Error.h"
#include "support/File.h"
#include "support/Process.h"
#include "support/Text.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

using namespace llvm;

namespace cxo {
namespace {

/// As in Automake and Meson.
constexpr int SkipStatus = 77;

enum class Verdict { Passed, Failed, Skipped };

struct Outcome {
  std::string Name;
  Verdict Result;
  std::string End, Output;
  double Seconds;
};

size_t count(ArrayRef<Outcome> Outcomes, Verdict Result) {
  return std::ranges::count(Outcomes, Result, &Outcome::Result);
}

std::string escapeXml(StringRef Text) {
  std::string Legal = validUtf8(Text);
  // XML has no way to write these, not even as references.
  std::ranges::replace_if(
      Legal, [](unsigned char C) { return C < ' ' && C != '\n' && C != '\t'; }, '?');
  std::string Escaped;
  raw_string_ostream Stream(Escaped);
  printHTMLEscaped(Legal, Stream);
  return Escaped;
}

std::string renderJunit(StringRef Suite, ArrayRef<Outcome> Outcomes) {
  std::string Xml = formatv("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
                            "<testsuite name=\"{0}\" tests=\"{1}\" failures=\"{2}\" "
                            "skipped=\"{3}\">\n",
                            escapeXml(Suite), Outcomes.size(), count(Outcomes, Verdict::Failed),
                            count(Outcomes, Verdict::Skipped));
  for (const Outcome &Next : Outcomes) {
    Xml += formatv("  <testcase classname=\"{0}\" name=\"{1}\" time=\"{2:F3}\">\n",
                   escapeXml(Suite), escapeXml(Next.Name), Next.Seconds);
    if (Next.Result == Verdict::Failed)
      Xml += "    <failure message=\"" + Next.End + "\"/>\n";
    if (Next.Result == Verdict::Skipped)
      Xml += "    <skipped/>\n";
    Xml += "    <system-out>" + escapeXml(Next.Output) + "</system-out>\n  </testcase>\n";
  }
  return Xml + "</testsuite>\n";
}

class TestCommand : public Subcommand {
public:
  TestCommand() : Subcommand("test", "Build a project's tests and run them") {}

  void declare(OptionTable &Table) override {
    Table.repeated("--filter", "TEXT", Filters, "Only the tests whose names hold TEXT");
    Table.repeated("--skip", "TEXT", Skips, "Leave out the tests whose names hold TEXT");
    Table.text("--junit", "FILE", Junit, "Write a JUnit report");
    Table.flag("--show-output", ShowOutput, "Show what every test prints, not only failed ones");
    Table.trailing(TestArguments, "Arguments after '--' go to each test.");
    Device.declare(Table);
    Arguments.declareWithJobs(Table);
  }

  Error run() override {
    if (Error Failure = Device.apply())
      return Failure;
    Expected<Project> Opened = Arguments.open();
    if (!Opened)
      return Opened.takeError();
    Expected<std::vector<const Target *>> Tests = chooseTests(*Opened);
    if (!Tests)
      return Tests.takeError();
    std::vector<std::string> Programs;
    // The lock goes before the tests start, since they may call cxo themselves.
    if (Expected<BuildResult> Built = build(*Opened, *Tests, Arguments.Request))
      Programs = Built->Products;
    else
      return Built.takeError();

    std::vector<Outcome> Outcomes;
    for (auto [Test, Program] : zip_equal(*Tests, Programs)) {
      Expected<Outcome> Next = runTest(Test->Name, Program, Opened->root());
      if (!Next)
        return Next.takeError();
      print(*Next);
      Outcomes.push_back(std::move(*Next));
    }
    outs() << count(Outcomes, Verdict::Passed) << " passed, " << count(Outcomes, Verdict::Failed)
           << " failed, " << count(Outcomes, Verdict::Skipped) << " skipped\n";
    if (!Junit.empty())
      if (Error Failure = writeFile(Junit, renderJunit(Opened->own().Name, Outcomes)))
        return Failure;
    return count(Outcomes, Verdict::Failed) == 0 ? Error::success() : alreadyReported();
  }

private:
  Expected<std::vector<const Target *>> chooseTests(const Project &Opened) const {
    std::vector<const Target *> Tests = Opened.chosenOr(/*Tests=*/true);
    // An example checks its own results.
    if (Tests.empty() && !Opened.InPlace)
      Tests = Opened.chosenOr(/*Tests=*/false);
    llvm::erase_if(Tests, [](const Target *Next) { return Next->isLibrary(); });
    if (Tests.empty() && !Opened.ChosenTarget.empty())
      return usageError("'" + Opened.ChosenTarget + "' is a library, and cannot be run\n" +
                        "help: 'cxo test' alone runs the project's tests");
    if (Tests.empty())
      return failure("'" + Opened.own().Name + "' has no tests\n" +
                     "help: add a program as tests/NAME.cpp, or list [[test]] in cxo.toml");
    const auto Holds = [](const Target *Test, ArrayRef<std::string> Texts) {
      return any_of(Texts, [&](StringRef Text) { return StringRef(Test->Name).contains(Text); });
    };
    llvm::erase_if(Tests,
                   [&](const Target *Next) { return !Filters.empty() && !Holds(Next, Filters); });
    if (Tests.empty())
      return failure("no test's name holds '" + join(Filters, "' or '") + "'");
    llvm::erase_if(Tests, [&](const Target *Next) { return Holds(Next, Skips); });
    if (Tests.empty())
      return failure("'--skip' leaves no test to run");
    return Tests;
  }

  Expected<Outcome> runTest(const std::string &Name, const std::string &Program,
                            const std::string &Folder) const {
    std::vector<std::string> Command = {Program};
    append_range(Command, TestArguments);
    std::string Output;
    const Stopwatch Watch;
    showProgress("Testing", Name);
    Expected<ProcessResult> Ended =
        runOnStderr(Command, {Folder, {}, [&](StringRef Line) { Output += Line.str() + "\n"; }});
    clearProgress();
    if (!Ended)
      return Ended.takeError();
    const Verdict Result = Ended->succeeded()              ? Verdict::Passed
                           : Ended->ExitCode == SkipStatus ? Verdict::Skipped
                                                           : Verdict::Failed;
    return Outcome{Name, Result, Ended->describeEnd(), std::move(Output), Watch.seconds()};
  }

  void print(const Outcome &Test) const {
    if (Test.Result == Verdict::Passed)
      printBold(outs(), raw_ostream::GREEN, "PASS ");
    else if (Test.Result == Verdict::Skipped)
      printBold(outs(), raw_ostream::YELLOW, "SKIP ");
    else
      printBold(outs(), raw_ostream::RED, "FAIL ");
    outs() << Test.Name << (Test.Result == Verdict::Failed ? " " + Test.End : "") << " ("
           << formatSeconds(Test.Seconds) << ")\n";
    if (ShowOutput || Test.Result == Verdict::Failed)
      outs() << Test.Output;
    outs().flush();
  }

  BuildArguments Arguments;
  DeviceArgument Device;
  std::string Junit;
  std::vector<std::string> Filters, Skips, TestArguments;
  bool ShowOutput = false;
};

} // namespace

SubcommandPtr makeTest() { return std::make_unique<TestCommand>(); }

} // namespace cxo
