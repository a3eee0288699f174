#include "link/Sources.h"

#include "ir/Source.h"

using namespace llvm;

namespace cxo {

std::list<SourceModule> &Sources::filesOf(const InputObject &Object) {
  const auto [Known, IsNew] = Files.try_emplace(&Object);
  if (Error Failure = IsNew ? read(Object, Known->second) : Error::success())
    Problem = "cannot use '" + Object.Name + "': " + toString(std::move(Failure));
  return Known->second;
}

SourceModule *Sources::definerOf(StringRef Symbol) {
  const StringRef Name = GlobalValue::dropLLVMManglingEscape(Symbol);
  const InputObject *Object = Inputs.definerOf(Name);
  if (!Object)
    return nullptr;
  if (const InputObject *Rival = Inputs.rivalOf(Name))
    Problem = "a kernel uses '" + readableName(Name) + "', and linkers differ on whether it is " +
              "that of '" + Object->Name + "' or of '" + Rival->Name + "'\n" +
              "help: link with only one of them, or put the first after the files that use it";
  SourceModule *Found = nullptr;
  for (SourceModule &File : filesOf(*Object))
    if (const GlobalValue *G = File.IR->getNamedValue(Symbol); G && !G->isDeclarationForLinker() &&
                                                               !G->hasLocalLinkage() &&
                                                               (!Found || !G->isWeakForLinker()))
      Found = &File;
  return Found;
}

Error Sources::read(const InputObject &Object, std::list<SourceModule> &Opened) {
  Expected<std::string> Section = Object.section(PayloadSection);
  if (!Section)
    return Section.takeError();
  Expected<std::vector<Payload>> Payloads = readPayloads(*Section);
  if (!Payloads)
    return Payloads.takeError();
  for (const Payload &Each : *Payloads) {
    if (Error Failure = Each.bitcode().moveInto(Bitcodes.emplace_back()))
      return Failure;
    Expected<SourceModule> File = openSource({Bitcodes.back(), Object.Name}, Each.FileId, Context);
    if (!File)
      return File.takeError();
    Opened.push_back(std::move(*File));
  }
  return Error::success();
}

} // namespace cxo
