// Puts a finished image into an object file: its own file's, or at the link one made for it.
#include "extract/Extract.h"
#include "ir/LlvmPasses.h"
#include "ir/Options.h"
#include "object/Image.h"
#include "object/Payload.h"

#include "llvm/Demangle/Demangle.h"
#include "llvm/IR/LegacyPassManager.h"
#include "llvm/IR/Module.h"
#include "llvm/Object/ObjectFile.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Target/TargetMachine.h"

using namespace llvm;

namespace cxo {

Error embedImage(Module &Host, std::unique_ptr<Module> Image, StringRef FileId) {
  if (Error Failure = joinModules(Host, std::move(Image)))
    return Failure;
  // Two files with the same content have the same id, but each has its own variables.
  for (GlobalAlias &Alias : Host.aliases())
    if (Alias.getName().ends_with(FileId))
      Alias.replaceAllUsesWith(Alias.getAliasee());
  GlobalVariable *Own = Host.getNamedGlobal((ImagePrefix + FileId).str());
  Own->setLinkage(GlobalValue::InternalLinkage);
  Own->setName("cxo.image");
  return Error::success();
}

std::string emitImageObject(Module &Image) {
  const std::unique_ptr<TargetMachine> Machine = createMachine(std::nullopt, {});
  Image.setTargetTriple(Machine->getTargetTriple());
  Image.setDataLayout(Machine->createDataLayout());
  SmallString<0> Object;
  raw_svector_ostream Out(Object);
  legacy::PassManager Passes;
  Machine->addPassesToEmitFile(Passes, Out, nullptr, CodeGenFileType::ObjectFile);
  Passes.run(Image);
  return std::string(Object);
}

std::string describeSymbols(StringRef Object) {
  auto File = object::ObjectFile::createObjectFile({Object, "object"});
  if (!File) {
    consumeError(File.takeError());
    return "the output is not an ELF object\n";
  }
  using Symbol = object::SymbolRef;
  std::string Text;
  for (const Symbol &Each : (*File)->symbols()) {
    const std::uint32_t Flags =
        expectedToOptional(Each.getFlags()).value_or(Symbol::SF_FormatSpecific);
    const StringRef Name = expectedToOptional(Each.getName()).value_or("");
    if (Flags & Symbol::SF_FormatSpecific || Name.starts_with(".L"))
      continue;
    const char *Kind = Flags & Symbol::SF_Undefined ? "undefined"
                       : Flags & Symbol::SF_Weak    ? "weak"
                       : Flags & Symbol::SF_Global  ? "global"
                                                    : "local";
    Text += formatv("{0,-10}{1}\n", Kind, demangle(Name));
  }
  return Text;
}

} // namespace cxo
