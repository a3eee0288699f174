// `cxo --complete WORD...`, which the scripts in packaging/completions call. The last word is the
// one being typed. Each line of the answer is a candidate, and perhaps a tab and its description.
// A last line ":files" asks the shell to offer files too.
#include "CommandLine.h"
#include "project/Project.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/raw_ostream.h"

using namespace llvm;

namespace cxo {
namespace {

class Completer {
public:
  explicit Completer(StringRef Typed) : Typed(Typed) {}

  void subcommands(ArrayRef<SubcommandPtr> Subcommands) const {
    for (const SubcommandPtr &Next : Subcommands)
      offer(Next->Name, Next->Summary);
    offer("c++", CompilerSummary);
    offer("help", "Show a subcommand's options");
    if (Typed.starts_with('-')) {
      offer("--help", "Show the subcommands");
      offer("--version", "Show the version");
    }
  }

  void arguments(ArrayRef<DeclaredOption> Options, ArrayRef<std::string> Before) const {
    if (is_contained(Before, "--"))
      return files();
    for (const DeclaredOption &Option : Options) {
      if (!Option.takesValue())
        continue;
      if (!Before.empty() && is_contained(Option.Names, Before.back()))
        return values(Option, "");
      if (const std::string Start = Option.Names.back() + "="; Typed.starts_with(Start))
        return values(Option, Start);
    }
    for (const DeclaredOption &Option : Options) {
      if (Option.Names.back().starts_with('-') != Typed.starts_with('-'))
        continue;
      if (Typed.starts_with('-'))
        offer(Option.Names.back(), Option.Help);
      else if (Option.Names.back() == "WHAT")
        programs();
      else
        files();
    }
  }

  static void files() { outs() << ":files\n"; }

private:
  void offer(const Twine &Candidate, StringRef Description = "") const {
    if (const std::string Text = Candidate.str(); StringRef(Text).starts_with(Typed))
      outs() << Text << (Description.empty() ? "" : "\t") << Description << '\n';
  }

  void values(const DeclaredOption &Option, StringRef Start) const {
    if (Option.Placeholder == "FILE" || Option.Placeholder == "DIR")
      return files();
    if (Option.Placeholder == "LIST" && Typed.contains(','))
      Start = Typed.take_front(Typed.rfind(',') + 1);
    for (const std::string &Choice : Option.Choices)
      offer(Start + Choice);
  }

  void programs() const {
    if (const std::optional<std::string> Folder = findProjectFolder("."))
      if (const std::optional<Package> Own = expectedToOptional(readPackage(*Folder)))
        for (const Target &Next : Own->Targets)
          offer(Next.Name, "target");
    for (const std::string &Name : listExamples())
      offer(Name, "example");
    files();
  }

  StringRef Typed;
};

} // namespace

void complete(ArrayRef<SubcommandPtr> Subcommands, ArrayRef<std::string> Words) {
  const Completer Answer(Words.empty() ? StringRef() : StringRef(Words.back()));
  if (Words.size() <= 1 || (Words.size() == 2 && Words.front() == "help"))
    return Answer.subcommands(Subcommands);
  if (Words.front() == "c++")
    return Completer::files();
  for (const SubcommandPtr &Next : Subcommands)
    if (Words.front() == Next->Name)
      Answer.arguments(optionsOf(*Next), Words.drop_front().drop_back());
}

} // namespace cxo
