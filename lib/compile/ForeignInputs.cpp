#include "compile/ForeignInputs.h"

#include "cache/Lookups.h"
#include "compile/CudaSource.h"
#include "runtime/Text.h"
#include "support/Error.h"
#include "support/Path.h"

#include "clang/Driver/Driver.h"
#include "clang/Options/Options.h"
#include "llvm/Option/ArgList.h"
#include "llvm/Support/Path.h"

using namespace llvm;
namespace option = clang::options;

namespace cxo {
namespace {

/// In spellings that Clang and nvcc share.
std::vector<std::string> preprocessorFlags(const opt::InputArgList &Given) {
  std::vector<std::string> Flags = {"-std=" +
                                    Given.getLastArgValue(option::OPT_std_EQ, "c++20").str()};
  for (const opt::Arg *Each : Given.filtered(option::OPT_I, option::OPT_isystem, option::OPT_D,
                                             option::OPT_U, option::OPT_include))
    append_values(Flags, Each->getOption().getPrefixedName().str(), Each->getValue());
  return Flags;
}

std::string escapeForMake(StringRef Path) {
  std::string Escaped;
  for (const char Letter : Path) {
    if (Letter == ' ' || Letter == '#' || Letter == '$')
      Escaped += Letter == '$' ? '$' : '\\';
    Escaped += Letter;
  }
  return Escaped;
}

std::string withExtension(StringRef Path, StringRef Extension) {
  SmallString<128> Changed = Path;
  sys::path::replace_extension(Changed, Extension);
  return std::string(Changed);
}

Expected<CompiledForeign> read(StringRef Path, const opt::InputArgList &Given,
                               const OwnFlags &Own) {
  if (foreignKindOf(Path) == ForeignCode::Bitcode)
    return compileCudaSource(Path, preprocessorFlags(Given), Own.Device, Own.UseNvcc);
  Expected<std::string> Bytes = readFile(Path);
  if (!Bytes)
    return Bytes.takeError();
  // nvJitLink does not know PTX that starts with a byte order mark.
  if (Bytes->starts_with(rt::ByteOrderMark))
    Bytes->erase(0, rt::ByteOrderMark.size());
  if (Bytes->empty())
    return failure("'" + Path + "' is empty");
  return CompiledForeign{{Path.str(), {{*foreignKindOf(Path), {}, std::move(*Bytes)}}},
                         " " + escapeForMake(Path) + "\n"};
}

Error compileOne(StringRef Path, const std::string &Object, const opt::InputArgList &Given,
                 const OwnFlags &Own) {
  cache::Lookups Seen;
  Seen.noteLookup(Path);
  Expected<CompiledForeign> Made = read(Path, Given, Own);
  if (!Made)
    return Made.takeError();
  if (Given.hasArg(option::OPT_c) && Given.hasArg(option::OPT_MD, option::OPT_MMD)) {
    const std::string Target = Given.hasArg(option::OPT_MT)
                                   ? Given.getLastArgValue(option::OPT_MT).str()
                                   : escapeForMake(Given.getLastArgValue(option::OPT_MQ, Object));
    if (Error Failure = writeFile(Given.getLastArgValue(option::OPT_MF, withExtension(Object, "d")),
                                  Target + ":" + Made->Prerequisites))
      return Failure;
  }
  if (!Own.LookupsFile.empty())
    if (Error Failure = writeFile(Own.LookupsFile, Seen.asFile()))
      return Failure;
  return writeFile(Object, Made->File.asObject());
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
  // With -x, or for anything but an object or a link, the file is Clang's to read.
  if (Given.hasArg(option::OPT_x, option::OPT_E, option::OPT_S, option::OPT_M, option::OPT_MM,
                   option::OPT_fsyntax_only, option::OPT__HASH_HASH_HASH))
    return true;
  const bool Links = !Given.hasArg(option::OPT_c);
  const std::size_t Inputs = Given.getAllArgValues(option::OPT_INPUT).size();
  if (!Links && Inputs > 1 && Given.hasArg(option::OPT_o))
    return usageError("'-o' cannot name the objects of several files");

  std::size_t Compiled = 0;
  for (const opt::Arg *Input : Given.filtered(option::OPT_INPUT)) {
    const StringRef Path = Input->getValue();
    if (!foreignKindOf(Path))
      continue;
    std::string Object = withExtension(sys::path::filename(Path), "o");
    if (Links && !Scratch) {
      Expected<TempFolder> Made = TempFolder::create();
      if (!Made)
        return Made.takeError();
      Scratch.emplace(std::move(*Made));
    }
    Objects.push_back(Links ? joinPath(Scratch->path(), Twine(Compiled) + "-" + Object)
                            : Given.getLastArgValue(option::OPT_o, Object).str());
    if (Error Failure = compileOne(Path, Objects.back(), Given, Own))
      return Failure;
    Args[Input->getIndex() + 1] = Links ? Objects.back().c_str() : nullptr;
    ++Compiled;
  }
  erase(Args, nullptr);
  if (Compiled > 0)
    Args.push_back("-Qunused-arguments");
  return Links || Compiled == 0 || Compiled < Inputs;
}

} // namespace cxo
