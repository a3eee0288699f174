#include "compile/MakeRule.h"

#include "clang/Options/Options.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Option/ArgList.h"

using namespace llvm;
namespace option = clang::options;

namespace cxo {

std::string escapeForMake(StringRef Path) {
  std::string Escaped;
  for (const char Letter : Path) {
    if (Letter == ' ' || Letter == '#' || Letter == '$')
      Escaped += Letter == '$' ? '$' : '\\';
    Escaped += Letter;
  }
  return Escaped;
}

std::vector<std::string> prerequisitesOf(StringRef Rule) {
  std::vector<std::string> Words(1);
  for (StringRef Rest = Rule.split(':').second; !Rest.empty();) {
    const StringRef Next = Rest.take_front(Rest.front() == '\\' ? 2 : 1);
    if (Next == " " || Next.back() == '\n')
      Words.emplace_back();
    else
      Words.back() += Next;
    Rest = Rest.drop_front(Next.size());
  }
  erase(Words, "");
  return Words;
}

std::string makeRule(StringRef Object, ArrayRef<std::string> Prerequisites,
                     const opt::ArgList &Given) {
  std::vector<std::string> Targets;
  for (const opt::Arg *Each : Given.filtered(option::OPT_MT, option::OPT_MQ))
    Targets.push_back(Each->getOption().matches(option::OPT_MQ) ? escapeForMake(Each->getValue())
                                                                : Each->getValue());
  if (Targets.empty())
    Targets.push_back(escapeForMake(Object));
  const SetVector<StringRef> Files(Prerequisites.begin(), Prerequisites.end());
  std::string Rule = join(Targets, " ") + ": " + join(Files, " \\\n  ") + "\n";
  if (Given.hasArg(option::OPT_MP) && !Files.empty())
    for (const StringRef Header : drop_begin(Files))
      Rule += Header.str() + ":\n";
  return Rule;
}

} // namespace cxo
