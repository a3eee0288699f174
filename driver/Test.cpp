// `cxo test`.
#include "ProgramArguments.h"
#include "project/Junit.h"
#include "support/Console.h"
#include "support/Error.h"
#include "support/File.h"
#include "support/Signals.h"
#include "support/Text.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"

using namespace llvm;

namespace cxo {
namespace {

class TestCommand : public Subcommand {
public:
  TestCommand() : Subcommand("test", "Build a project's tests and run them") {}

  void declare(OptionTable &Table) override {
    Table.repeated("--filter", "TEXT", Filters, "Only the tests whose names hold TEXT");
    Table.repeated("--skip", "TEXT", Skips, "Leave out the tests whose names hold TEXT");
    Table.number("--timeout", TimeLimit, 1, 1'000'000, "Fail a test that runs for N seconds");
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
    // No earlier run's report may pass for this one's, and a wrong path is said before the build.
    if (bool IsDevice = false; sys::fs::is_other(Junit, IsDevice) || !IsDevice)
      if (Error Failure = writeReport(*Opened))
        return Failure;
    std::vector<std::string> Programs;
    // The lock goes before the tests start, since they may call cxo themselves.
    if (Expected<BuildResult> Built = build(*Opened, *Tests, Arguments.Request))
      Programs = Built->Products;
    else
      return Built.takeError();

    printStatus("Running", countOf(Tests->size(), "test") + describeDevice());
    for (auto [Test, Program] : zip_equal(*Tests, Programs)) {
      if (Error Failure = runAndPrint(Test->Name, Program, Opened->root()))
        return Failure;
      if (const int Signal = Outcomes.back().Interruption; Signal != 0) {
        reportError(writeReport(*Opened));
        endBySignal(Signal);
      }
    }
    const size_t Failed = countVerdicts(Outcomes, Verdict::Failed);
    outs() << countVerdicts(Outcomes, Verdict::Passed) << " passed, " << Failed << " failed, "
           << countVerdicts(Outcomes, Verdict::Skipped) << " skipped\n";
    outs().flush();
    return joinErrors(writeReport(*Opened), Failed == 0 ? Error::success() : alreadyReported());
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

  Error runAndPrint(const std::string &Name, const std::string &Program,
                    const std::string &Folder) {
    std::vector<std::string> Command = {Program};
    append_range(Command, TestArguments);
    showProgress("Testing", Name);
    Expected<TestOutcome> Outcome = runTest(Name, Command, Folder, TimeLimit.value_or(0));
    clearProgress();
    if (!Outcome)
      return Outcome.takeError();
    print(Outcomes.emplace_back(std::move(*Outcome)));
    return Error::success();
  }

  Error writeReport(const Project &Opened) const {
    return Junit.empty() ? Error::success()
                         : writeFile(Junit, renderJunit(Opened.own().Name, Outcomes));
  }

  void print(const TestOutcome &Test) const {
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
  std::optional<int> TimeLimit;
  bool ShowOutput = false;
  std::vector<TestOutcome> Outcomes;
};

} // namespace

SubcommandPtr makeTest() { return std::make_unique<TestCommand>(); }

} // namespace cxo
