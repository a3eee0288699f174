// Runs cxo's passes by name on a file of IR, and prints the result.
//
//   cxo-opt --passes=exceptions,faults --arch=sm_90 input.ll
#include "ir/LlvmPasses.h"
#include "pipeline/Stage.h"
#include "support/Console.h"
#include "support/Error.h"
#include "support/Suggest.h"

#include "llvm/IR/Module.h"
#include "llvm/IR/Verifier.h"
#include "llvm/IRReader/IRReader.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/InitLLVM.h"
#include "llvm/Support/SourceMgr.h"
#include "llvm/Target/TargetMachine.h"

using namespace llvm;
using namespace cxo;

namespace {

struct Arguments {
  cl::OptionCategory Own{"cxo-opt"};
  cl::opt<std::string> Input{cl::Positional, cl::desc("FILE"), cl::init("-"), cl::cat(Own)};
  cl::list<std::string> Passes{"passes", cl::desc("The passes, in order"), cl::CommaSeparated,
                               cl::cat(Own)};
  cl::opt<std::string> Arch{"arch", cl::desc("The target: sm_NN, or cpu"), cl::init("sm_90"),
                            cl::cat(Own)};
  cl::opt<bool> AtLink{"at-link", cl::desc("Act as the link step does"), cl::cat(Own)};
  cl::opt<bool> List{"list", cl::desc("List the passes"), cl::cat(Own)};
};

void print(StringRef Level, const Place &Where, StringRef Message) {
  if (!Where.File.empty())
    errs() << Where.File << ':' << Where.Line << ": ";
  errs() << Level << ": " << Message << '\n';
}

Error run(const Arguments &Given) {
  std::vector<std::string> Names;
  for (const cxo::Pass &Each : AllPasses)
    Names.push_back(Each.Name.str());
  if (Given.List) {
    for (const std::string &Name : Names)
      outs() << Name << '\n';
    return Error::success();
  }
  Expected<ArchList> Archs = parseArchList(Given.Arch);
  if (!Archs)
    return Archs.takeError();

  LLVMContext Context;
  SMDiagnostic Problem;
  const std::unique_ptr<Module> M = parseIRFile(Given.Input, Problem, Context);
  if (!M)
    Problem.print("cxo-opt", errs());
  if (!M || verifyModule(*M, &errs()))
    return alreadyReported();
  Unit U;
  U.File = Given.Input;
  U.Options = loadOptions(*M);
  U.AtLink = Given.AtLink;
  if (!Archs->Gpus.empty())
    U.Device.Gpu = Archs->Gpus.front();
  const std::unique_ptr<TargetMachine> Machine = createMachine(U.Device.Gpu, U.Options);
  U.Device.Machine = Machine.get();

  for (const std::string &Name : Given.Passes) {
    const auto Found = find(Names, Name);
    if (Found == Names.end())
      return usageError("unknown pass '" + Name + "'" + suggest(Name, Names, "the passes"));
    AllPasses[Found - Names.begin()].Run(*M, U);
    verify(*M, Name);
  }
  for (const Diagnostic &Each : U.Diagnostics) {
    print(Each.Level == Severity::Error     ? "error"
          : Each.Level == Severity::Warning ? "warning"
                                            : "remark",
          Each.Where, Each.Message);
    for (const Note &Further : Each.Notes)
      print("note", Further.Where, Further.Message);
  }
  outs() << *M;
  return U.failed() ? alreadyReported() : Error::success();
}

} // namespace

int main(int Argc, char **Argv) {
  const InitLLVM Init(Argc, Argv);
  initialiseLlvm();
  Arguments Given;
  cl::HideUnrelatedOptions(Given.Own);
  if (!cl::ParseCommandLineOptions(Argc, Argv, "Runs cxo's passes on LLVM IR\n", &errs()))
    return 2;
  return reportError(run(Given));
}
