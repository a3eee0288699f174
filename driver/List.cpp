// `cxo list`.
#include "CommandLine.h"
#include "project/Project.h"
#include "support/Console.h"
#include "support/Error.h"
#include "support/Path.h"
#include "support/Text.h"
#include "toolchain/Toolchain.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/JSON.h"

using namespace llvm;

namespace cxo {
namespace {

struct Example {
  std::string Name, Description, Folder;
  std::vector<std::string> Needs;
};

Expected<Example> describe(const std::string &Name) {
  Expected<Package> Read = readPackage(joinPath(toolchain::examplesDir(), Name));
  if (!Read)
    return Read.takeError();
  Example Found = {Name, Read->Description, Read->Folder, Read->Needs};
  std::vector<Located> Modules = Read->Common.PkgConfig;
  for (const Target &Next : Read->Targets)
    append_range(Modules, Next.Own.PkgConfig);
  for (const Located &Module : Modules)
    if (!is_contained(Found.Needs, Module.Text))
      Found.Needs.push_back(Module.Text);
  return Found;
}

void printTable(ArrayRef<Example> Examples) {
  size_t Width = 0;
  for (const Example &Next : Examples)
    Width = std::max(Width, Next.Name.size() + 2);
  for (const Example &Next : Examples) {
    printBold(outs(), raw_ostream::GREEN, Next.Name);
    outs().indent(Width - Next.Name.size()) << Next.Description << '\n';
    outs().indent(Width) << "needs "
                         << (Next.Needs.empty() ? "no GPU or library" : join(Next.Needs, ", "))
                         << '\n';
  }
}

void printJson(ArrayRef<Example> Examples) {
  json::Array Entries;
  for (const Example &Next : Examples)
    Entries.push_back(json::Object{{"name", validUtf8(Next.Name)},
                                   {"description", Next.Description},
                                   {"needs", Next.Needs},
                                   {"path", validUtf8(Next.Folder)}});
  outs() << formatv("{0:2}\n",
                    json::Value(json::Object{{"version", 1}, {"examples", std::move(Entries)}}));
}

class ListCommand : public Subcommand {
public:
  ListCommand() : Subcommand("list", "Show the bundled examples and what each needs") {}

  void declare(OptionTable &Table) override { Table.flag("--json", Json, "Print JSON"); }

  Error run() override {
    std::vector<Example> Examples;
    for (const std::string &Name : listExamples())
      if (Error Failure = describe(Name).moveInto(Examples.emplace_back()))
        return Failure;
    if (Examples.empty())
      return failure("there are no examples in '" + toolchain::examplesDir() +
                     "'\nhelp: install cxo again");
    (Json ? printJson : printTable)(Examples);
    return Error::success();
  }

private:
  bool Json = false;
};

} // namespace

SubcommandPtr makeList() { return std::make_unique<ListCommand>(); }

} // namespace cxo
