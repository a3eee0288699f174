#include "project/Tests.h"

#include "support/Process.h"
#include "support/Text.h"

using namespace llvm;

namespace cxo {
namespace {

/// As in Automake and Meson.
constexpr int SkipStatus = 77;

/// A test may print without end, and libxml2 refuses a report with more than 10 MB in one text.
class BoundedOutput {
public:
  void add(StringRef Bytes) {
    const StringRef First = Bytes.take_front(KeptBytes - Start.size());
    Start += First;
    End += Bytes.drop_front(First.size());
    if (End.size() > 2 * KeptBytes)
      shorten();
  }

  std::string finish() {
    shorten();
    std::string Text = Start;
    if (LeftOut != 0)
      Text += "\n[cxo left out " + countOf(LeftOut, "byte") + "]\n";
    Text += End;
    return Text.empty() || Text.ends_with('\n') ? Text : Text + '\n';
  }

private:
  static constexpr size_t KeptBytes = 1 << 20;

  void shorten() {
    const size_t Excess = End.size() - std::min(End.size(), KeptBytes);
    End.erase(0, Excess);
    LeftOut += Excess;
  }

  std::string Start, End;
  size_t LeftOut = 0;
};

Verdict verdictOf(const ProcessResult &Ended) {
  if (Ended.TimedOut || Ended.Interruption != 0)
    return Verdict::Failed;
  if (Ended.succeeded())
    return Verdict::Passed;
  return Ended.ExitCode == SkipStatus ? Verdict::Skipped : Verdict::Failed;
}

} // namespace

Expected<TestOutcome> runTest(const std::string &Name, ArrayRef<std::string> Command,
                              const std::string &Folder, int TimeLimit) {
  BoundedOutput Output;
  ProcessOptions Options;
  Options.Folder = Folder;
  Options.OnOutput = [&](StringRef Bytes) { Output.add(Bytes); };
  Options.TimeLimit = TimeLimit;
  const Stopwatch Watch;
  Expected<ProcessResult> Ended = supervise(Command, Options);
  if (!Ended)
    return Ended.takeError();
  std::string End = Ended->describeEnd();
  if (Ended->Interruption != 0)
    End = "was interrupted";
  else if (Ended->TimedOut)
    End = "did not end in " + std::to_string(TimeLimit) + " s";
  return TestOutcome{
      Name, verdictOf(*Ended), End, Output.finish(), Watch.seconds(), Ended->Interruption};
}

size_t countVerdicts(ArrayRef<TestOutcome> Outcomes, Verdict Result) {
  return std::ranges::count(Outcomes, Result, &TestOutcome::Result);
}

} // namespace cxo
