#include "compile/ForeignInputs.h"

#include "cache/Lookups.h"
#include "compile/CudaSource.h"
#include "compile/MakeRule.h"
#include "runtime/Text.h"
#include "support/Error.h"
#include "support/Path.h"

#include "clang/Basic/LangOptions.h"
#include "clang/Driver/Driver.h"
#include "clang/Options/Options.h"
#include "llvm/Option/ArgList.h"
#include "llvm/Support/Path.h"

using namespace llvm;
namespace option = clang::options;

namespace cxo {
namespace {

/// What the command line asks of its inputs.
enum class Goal : std::uint8_t { Link, Object, Assembly, Check, Text, Rule };

Goal goalOf(const opt::InputArgList &Given) {
  if (Given.hasArg(option::OPT_M, option::OPT_MM))
    return Goal::Rule;
  if (Given.hasArg(option::OPT_E))
    return Goal::Text;
  if (Given.hasArg(option::OPT_fsyntax_only))
    return Goal::Check;
  if (Given.hasArg(option::OPT_S))
    return Goal::Assembly;
  return Given.hasArg(option::OPT_c) ? Goal::Object : Goal::Link;
}

/// After -x, a file is Clang's to read, whatever its name.
std::vector<const opt::Arg *> foreignInputsOf(const opt::InputArgList &Given) {
  std::vector<const opt::Arg *> Found;
  bool ByName = true;
  for (const opt::Arg *Each : Given.filtered(option::OPT_x, option::OPT_INPUT))
    if (Each->getOption().matches(option::OPT_x))
      ByName = Each->containsValue("none");
    else if (ByName && foreignKindOf(Each->getValue()))
      Found.push_back(Each);
  return Found;
}

auto prefixMapsOf(const opt::InputArgList &Given) {
  return Given.filtered(option::OPT_ffile_prefix_map_EQ, option::OPT_fmacro_prefix_map_EQ);
}

/// As `__FILE__` would give it.
std::string mappedPath(StringRef Path, const opt::InputArgList &Given) {
  clang::LangOptions Language;
  for (const opt::Arg *Each : prefixMapsOf(Given))
    Language.MacroPrefixMap.emplace(StringRef(Each->getValue()).split('='));
  SmallString<128> Mapped = Path;
  Language.remapPathPrefix(Mapped);
  return std::string(Mapped);
}

std::string withExtension(StringRef Path, StringRef Extension) {
  SmallString<128> Changed = Path;
  sys::path::replace_extension(Changed, Extension);
  return std::string(Changed);
}

CudaJob cudaJobFor(StringRef Path, const opt::InputArgList &Given, const OwnFlags &Own) {
  CudaJob Job;
  Job.Path = Path;
  Job.Identity = Job.RecordedName = mappedPath(Path, Given);
  Job.Options = Own.Device;
  Job.UseNvcc = Own.UseNvcc;
  Job.ListsSystemHeaders = !Given.hasArg(option::OPT_MM, option::OPT_MMD);
  Job.Flags = {"-std=" + Given.getLastArgValue(option::OPT_std_EQ, "c++20").str()};
  for (const opt::Arg *Each : Given.filtered(option::OPT_I, option::OPT_isystem, option::OPT_D,
                                             option::OPT_U, option::OPT_include))
    append_values(Job.Flags, Each->getOption().getPrefixedName().str(), Each->getValue());
  for (const std::string &Flag : Job.Flags)
    Job.Identity += '\n' + mappedPath(Flag, Given);
  for (const opt::Arg *Each : prefixMapsOf(Given))
    Job.PrefixMaps.push_back(Each->getAsString(Given));
  return Job;
}

Expected<CompiledForeign> read(StringRef Path, Goal Wanted, const opt::InputArgList &Given,
                               const OwnFlags &Own) {
  const std::optional<ForeignCode::Kind> Form = foreignKindOf(Path);
  if (Form == ForeignCode::Bitcode)
    return (Wanted == Goal::Text || Wanted == Goal::Rule
                ? preprocessCudaSource
                : compileCudaSource)(cudaJobFor(Path, Given, Own));
  Expected<std::string> Bytes = readFile(Path);
  if (!Bytes)
    return Bytes.takeError();
  // nvJitLink does not know PTX that starts with a byte order mark.
  if (Bytes->starts_with(rt::ByteOrderMark))
    Bytes->erase(0, rt::ByteOrderMark.size());
  if (Bytes->empty())
    return failure("'" + Path + "' is empty");
  return CompiledForeign{{mappedPath(Path, Given), {{*Form, {}, std::move(*Bytes)}}},
                         {escapeForMake(Path)}};
}

Error writeOutput(StringRef Path, StringRef Content) {
  if (Path != "-" && Path != "/dev/stdout")
    return writeFile(Path, Content);
  (outs() << Content).flush();
  return Error::success();
}

/// Empty if no rule is wanted.
std::string ruleFileFor(StringRef Object, Goal Wanted, const opt::InputArgList &Given) {
  if (Wanted == Goal::Link)
    return "";
  for (const opt::Arg *Each : Given.filtered(option::OPT_Wp_COMMA))
    if (Each->getNumValues() == 2 && is_contained({"-MD", "-MMD"}, StringRef(Each->getValue())))
      return Each->getValue(1);
  const StringRef Output = Given.getLastArgValue(option::OPT_o);
  if (Given.hasArg(option::OPT_MD, option::OPT_MMD))
    return Given
        .getLastArgValue(option::OPT_MF, withExtension(Output.empty() ? Object : Output, "d"))
        .str();
  if (Wanted != Goal::Rule)
    return "";
  return Given.getLastArgValue(option::OPT_MF, Output.empty() ? "-" : Output).str();
}

Error compileOne(StringRef Path, const std::string &Object, Goal Wanted,
                 const opt::InputArgList &Given, const OwnFlags &Own) {
  if (Wanted == Goal::Assembly)
    return usageError("'-S' cannot take '" + Path + "', of which cxo makes no host code\n" +
                      "help: use '-c'");
  cache::Lookups Seen;
  Seen.noteLookup(Path);
  Expected<CompiledForeign> Made = read(Path, Wanted, Given, Own);
  if (!Made)
    return Made.takeError();
  if (const std::string RuleFile = ruleFileFor(Object, Wanted, Given); !RuleFile.empty())
    if (Error Failure = writeOutput(RuleFile, makeRule(Object, Made->Prerequisites, Given)))
      return Failure;
  if (!Own.LookupsFile.empty())
    if (Error Failure = writeFile(Own.LookupsFile, Seen.asFile()))
      return Failure;
  if (Wanted == Goal::Rule || Wanted == Goal::Check)
    return Error::success();
  if (Wanted != Goal::Text)
    return writeFile(Object, Made->File.asObject());
  // The object has the file's name, even if no architecture gives it code.
  std::string Text = "// " + Made->File.Name + "\n";
  for (const ForeignCode &Each : Made->File.Codes)
    Text += Each.Bytes;
  return writeOutput(Given.getLastArgValue(option::OPT_o, "-"), Text);
}

} // namespace

Expected<bool> ForeignInputs::compile(const clang::driver::Driver &Parser, const OwnFlags &Own,
                                      SmallVectorImpl<const char *> &Args) {
  if (none_of(Args, [](const char *Arg) { return foreignKindOf(Arg).has_value(); }))
    return true;
  bool Invalid = false;
  const opt::InputArgList Given =
      Parser.ParseArgStrings(ArrayRef(Args).drop_front(), true, Invalid);
  if (Invalid)
    return usageError("");
  const std::vector<const opt::Arg *> Foreign = foreignInputsOf(Given);
  if (Foreign.empty() || Given.hasArg(option::OPT__HASH_HASH_HASH))
    return true;
  const Goal Wanted = goalOf(Given);
  const bool Links = Wanted == Goal::Link;
  const std::size_t Inputs = Given.getAllArgValues(option::OPT_INPUT).size();
  if (!Links && Inputs > 1 && Given.hasArg(option::OPT_o))
    return usageError("'-o' cannot name the objects of several files");
  if (Links) {
    Expected<TempFolder> Made = TempFolder::create();
    if (!Made)
      return Made.takeError();
    Scratch.emplace(std::move(*Made));
  }

  for (const opt::Arg *Input : Foreign) {
    const StringRef Path = Input->getValue();
    std::string Object = withExtension(sys::path::filename(Path), "o");
    if (Scratch)
      Object = joinPath(Scratch->path(), Twine(Objects.size()) + "-" + Object);
    else if (Wanted == Goal::Object)
      Object = Given.getLastArgValue(option::OPT_o, Object).str();
    Objects.push_back(Object);
    if (Error Failure = compileOne(Path, Object, Wanted, Given, Own))
      return Failure;
    Args[Input->getIndex() + 1] = Links ? Objects.back().c_str() : nullptr;
  }
  erase(Args, nullptr);
  Args.push_back("-Qunused-arguments");
  return Links || Foreign.size() < Inputs;
}

} // namespace cxo
