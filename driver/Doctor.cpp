// `cxo doctor`.
#include "CommandLine.h"
#include "doctor/Checks.h"
#include "support/Console.h"
#include "support/Error.h"
#include "support/Text.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Format.h"
#include "llvm/Support/JSON.h"

using namespace llvm;

namespace cxo {
namespace {

std::pair<StringRef, raw_ostream::Colors> labelOf(Health State) {
  switch (State) {
  case Health::Ok:
    return {"ok", raw_ostream::GREEN};
  case Health::Absent:
    return {"absent", raw_ostream::CYAN};
  case Health::Skipped:
    return {"skipped", raw_ostream::CYAN};
  case Health::Warning:
    return {"warning", raw_ostream::YELLOW};
  case Health::Broken:
    return {"error", raw_ostream::RED};
  }
  llvm_unreachable("not a state of health");
}

void printRow(const Finding &Row) {
  constexpr unsigned LabelWidth = 9, NameWidth = 19;
  auto [Label, Color] = labelOf(Row.State);
  printBold(outs(), Color, Label);
  outs().indent(LabelWidth - Label.size()) << left_justify(Row.Name, NameWidth);
  const std::string Text = Row.Detail + (Row.Fix.empty() ? "" : "\nfix: " + Row.Fix);
  outs() << join(split(Text, '\n'), "\n" + std::string(LabelWidth + NameWidth, ' ')) << '\n';
  outs().flush();
}

void printJson(ArrayRef<Finding> Findings, bool CanBuild) {
  json::Array Checks;
  for (const Finding &Row : Findings)
    Checks.push_back(
        json::Object{{"name", Row.Name},
                     {"status", labelOf(Row.State).first},
                     {"detail", validUtf8(Row.Detail)},
                     {"fix", Row.Fix.empty() ? json::Value(nullptr) : validUtf8(Row.Fix)}});
  outs() << formatv(
      "{0:2}\n",
      json::Value(json::Object{{"version", 1}, {"ok", CanBuild}, {"checks", std::move(Checks)}}));
}

class DoctorCommand : public Subcommand {
public:
  DoctorCommand() : Subcommand("doctor", "Check that this machine can build and run kernels") {}

  void declare(OptionTable &Table) override { Table.flag("--json", Json, "Print JSON"); }

  Error run() override {
    std::vector<Finding> Findings;
    examineMachine([&](const Finding &Row) {
      if (!Json)
        printRow(Row);
      Findings.push_back(Row);
    });
    const size_t Errors = std::ranges::count(Findings, Health::Broken, &Finding::State);
    const size_t Warnings = std::ranges::count(Findings, Health::Warning, &Finding::State);
    if (Json)
      printJson(Findings, Errors == 0);
    else if (Errors != 0)
      outs() << "\ncxo cannot build: " << countOf(Errors, "error") << '\n';
    else
      outs() << "\ncxo can build" << (Warnings ? ", with " + countOf(Warnings, "warning") : "")
             << '\n';
    return Errors == 0 ? Error::success() : alreadyReported();
  }

private:
  bool Json = false;
};

} // namespace

SubcommandPtr makeDoctor() { return std::make_unique<DoctorCommand>(); }

} // namespace cxo
