#include "link/Inputs.h"

#include "foreign/DeviceFunction.h"
#include "ir/LlvmPasses.h"
#include "link/LinkLine.h"
#include "support/Error.h"

#include "llvm/BinaryFormat/Magic.h"
#include "llvm/Bitcode/BitcodeReader.h"
#include "llvm/IR/Constants.h"
#include "llvm/IR/Module.h"
#include "llvm/Object/Archive.h"
#include "llvm/Object/ELFObjectFile.h"
#include "llvm/Support/FileSystem.h"

using namespace llvm;

namespace cxo {
namespace {

bool isObject(StringRef Bytes) {
  const file_magic Kind = identify_magic(Bytes);
  return Kind == file_magic::elf_relocatable || Kind == file_magic::bitcode;
}

struct GlobalSymbol {
  std::string Name;
  bool Undefined = false, Weak = false;
};

/// GCC's -flto keeps an object's symbols in a table of its own. An entry is the name and the comdat
/// group, each ending in a NUL, then the plugin interface's kind, and 13 more bytes.
void readGccSymbols(StringRef Table, std::vector<GlobalSymbol> &Found) {
  enum Kind : char { WeakDefinition = 1, Undefined, WeakUndefined };
  constexpr std::size_t FixedBytes = 14;
  while (!Table.empty()) {
    const auto [Name, Rest] = Table.split('\0');
    const StringRef Fixed = Rest.split('\0').second;
    if (Fixed.size() < FixedBytes)
      return;
    Found.push_back({Name.str(), Fixed[0] == Undefined || Fixed[0] == WeakUndefined,
                     Fixed[0] == WeakDefinition || Fixed[0] == WeakUndefined});
    Table = Fixed.drop_front(FixedBytes);
  }
}

std::vector<GlobalSymbol> globalSymbolsOf(const object::SymbolicFile &File) {
  using Symbol = object::BasicSymbolRef;
  std::vector<GlobalSymbol> Found;
  for (const Symbol &Each : File.symbols()) {
    const std::uint32_t Flags = expectedToOptional(Each.getFlags()).value_or(0);
    std::string Name;
    raw_string_ostream Out(Name);
    if ((Flags & Symbol::SF_Global) && !errorToBool(Each.printName(Out)))
      Found.push_back({Name, (Flags & Symbol::SF_Undefined) != 0, (Flags & Symbol::SF_Weak) != 0});
  }
  if (const auto *Object = dyn_cast<object::ObjectFile>(&File))
    for (const object::SectionRef &Section : Object->sections())
      if (expectedToOptional(Section.getName()).value_or("").starts_with(".gnu.lto_.symtab"))
        readGccSymbols(expectedToOptional(Section.getContents()).value_or(""), Found);
  return Found;
}

} // namespace

Expected<std::string> InputObject::section(StringRef Wanted) const {
  std::string Content;
  if (identify_magic(Bytes.getBuffer()) == file_magic::bitcode) {
    LLVMContext Context;
    Expected<std::unique_ptr<Module>> M = getLazyBitcodeModule(Bytes, Context, true);
    if (!M)
      return M.takeError();
    for (const GlobalVariable &Var : (*M)->globals())
      if (Var.getSection() == Wanted)
        Content += cast<ConstantDataArray>(Var.getInitializer())->getAsString();
    return Content;
  }
  auto File = object::ObjectFile::createObjectFile(Bytes);
  if (!File)
    return File.takeError();
  for (const object::SectionRef &Section : (*File)->sections())
    if (expectedToOptional(Section.getName()) == Wanted)
      Content += expectedToOptional(Section.getContents()).value_or("");
  return Content;
}

LinkInputs::LinkInputs(ArrayRef<std::string> LinkerArguments, bool Always) {
  const LinkLine Line = readLinkLine(LinkerArguments);
  std::vector<std::pair<MemoryBufferRef, bool>> Files;
  bool MayWait = Always;
  for (const LinkLine::File &Named : Line.Files) {
    if (!sys::fs::is_regular_file(Named.Path))
      continue;
    auto File = MemoryBuffer::getFile(Named.Path, false, /*RequiresNullTerminator=*/false);
    if (!File)
      continue;
    const StringRef Bytes = (*File)->getBuffer();
    const bool Shared = identify_magic(Bytes) == file_magic::elf_shared_object;
    if (!isObject(Bytes) && identify_magic(Bytes) != file_magic::archive && !Shared)
      continue;
    MayWait =
        MayWait ||
        (!Shared && (Bytes.starts_with(object::ThinArchiveMagic) || Bytes.contains(ImagePrefix) ||
                     Bytes.contains(ReplacementPrefix) || Bytes.contains(DeviceFunctionPrefix)));
    Files.emplace_back(**File, Named.Whole);
    Storage.emplace_back(std::move(*File));
  }
  if (!MayWait)
    return;
  initialiseLlvm();
  for (const auto &[File, Whole] : Files) {
    ++Position;
    addFile(File, Whole);
  }
  Wrapped.insert_range(Line.Wrapped);
  require("main");
  for (const std::string &Symbol : concat<const std::string>(Line.Required, NeededByLibraries))
    require(Symbol);
}

void LinkInputs::addFile(MemoryBufferRef File, bool Whole) {
  const std::string Path = File.getBufferIdentifier().str();
  if (isObject(File.getBuffer()))
    return addObject(File, Path, false);
  if (identify_magic(File.getBuffer()) == file_magic::elf_shared_object)
    return addSharedLibrary(File);
  auto Archive = expectedToOptional(object::Archive::create(File));
  if (!Archive)
    return;
  Error Failure = Error::success();
  for (const object::Archive::Child &Member : (*Archive)->children(Failure))
    if (const auto Bytes = expectedToOptional(Member.getMemoryBufferRef());
        Bytes && isObject(Bytes->getBuffer()))
      addObject(*Bytes, Path + "(" + Bytes->getBufferIdentifier().str() + ")", !Whole);
  consumeError(std::move(Failure));
  // A thin archive owns its members' bytes.
  Storage.emplace_back(std::move(*Archive));
}

void LinkInputs::addSharedLibrary(MemoryBufferRef Bytes) {
  const auto File = expectedToOptional(object::ObjectFile::createELFObjectFile(Bytes));
  if (!File)
    return;
  InputObject &Library = Objects.emplace_back(InputObject{.Name = Bytes.getBufferIdentifier().str(),
                                                          .Bytes = Bytes,
                                                          .Position = Position,
                                                          .Shared = true,
                                                          .NeededAt = 0});
  for (const object::SymbolRef Each :
       cast<object::ELFObjectFileBase>(**File).getDynamicSymbolIterators()) {
    const std::uint32_t Flags = expectedToOptional(Each.getFlags()).value_or(0);
    const StringRef Name = expectedToOptional(Each.getName()).value_or("");
    if (Flags & object::SymbolRef::SF_Undefined) {
      if (!(Flags & object::SymbolRef::SF_Weak) && !Definitions.contains(Name))
        NeededByLibraries.push_back(Name.str());
      continue;
    }
    // Like weak definitions, these yield to an object's and keep archives' members out.
    if (!Definitions.try_emplace(Name, Definition{&Library, true}).second)
      Further[Name].push_back(&Library);
  }
}

void LinkInputs::addObject(MemoryBufferRef Bytes, std::string Name, bool Lazy) {
  LLVMContext Context;
  const auto File = expectedToOptional(
      object::SymbolicFile::createSymbolicFile(Bytes, file_magic::unknown, &Context));
  if (!File)
    return;
  InputObject &Object = Objects.emplace_back(
      InputObject{.Name = std::move(Name), .Bytes = Bytes, .Position = Position});
  if (!Lazy)
    take(Object, 0);
  if (const auto *Elf = dyn_cast<object::ObjectFile>(File->get());
      Elf && any_of(Elf->sections(), [](const object::SectionRef &Section) {
        return expectedToOptional(Section.getName()) == ForeignSection;
      }))
    Foreign.push_back(&Object);
  for (auto &[SymbolName, Undefined, Weak] : globalSymbolsOf(**File)) {
    if (Undefined) {
      if (!Weak)
        Object.Undefined.push_back(std::move(SymbolName));
      continue;
    }
    if (StringRef Name = SymbolName; Name.consume_front(ReplacementPrefix))
      Replaced.push_back(Name.str());
    else if (Name.consume_front(DeviceFunctionPrefix))
      DeviceFunctions.push_back(Name.str());
    Definition &Known = Definitions[SymbolName];
    if (!Known.Object ||
        (!Lazy && (!Known.Object->isTaken() || Known.Object->Shared || (Known.Weak && !Weak))))
      Known = {&Object, Weak};
    else if (!Weak)
      Further[SymbolName].push_back(&Object);
  }
}

void LinkInputs::take(InputObject &Object, unsigned NeededAt) {
  if (!Object.isTaken())
    Taken.push_back(&Object);
  Object.NeededAt = std::min(NeededAt, Object.NeededAt.value_or(NeededAt));
}

void LinkInputs::require(StringRef Symbol) {
  const auto Need = [&](StringRef Name, unsigned At) {
    if (InputObject *Object = Definitions.lookup(Name).Object)
      take(*Object, At);
  };
  Need(Symbol, 0);
  for (; Satisfied < Taken.size(); ++Satisfied)
    for (const InputObject &Object = *Taken[Satisfied]; const std::string &Name : Object.Undefined)
      Need(Name, Object.Position);
}

Expected<std::vector<ForeignFile>> LinkInputs::foreignFiles() const {
  std::vector<ForeignFile> Files;
  // A link may name an archive twice.
  StringSet<> Seen;
  for (const InputObject *Object : Foreign) {
    Expected<std::string> Section = Object->section(ForeignSection);
    Expected<std::vector<ForeignFile>> Read =
        Section ? readForeignSection(*Section) : Section.takeError();
    if (!Read)
      return failure("cannot use '" + Object->Name + "': " + toString(Read.takeError()));
    for (ForeignFile &File : *Read)
      if (Seen.insert(File.encode()).second)
        Files.push_back(std::move(File));
  }
  return Files;
}

const InputObject *LinkInputs::definerOf(StringRef Symbol) const {
  if (Wrapped.contains(Symbol))
    return nullptr;
  const Definition Known = Definitions.lookup(Symbol);
  if (Known.Object && (Known.Weak || !Known.Object->isTaken()))
    for (const InputObject *Other : Further.lookup(Symbol))
      if (Other->isTaken() && !Other->Shared)
        return Other;
  return Known.Object;
}

const InputObject *LinkInputs::rivalOf(StringRef Symbol) const {
  const auto [First, Weak] = Definitions.lookup(Symbol);
  if (!First || Weak || First->NeededAt.value_or(0) <= First->Position)
    return nullptr;
  for (const InputObject *Other : Further.lookup(Symbol))
    if (Other->Position >= First->NeededAt)
      return Other->Bytes.getBuffer() == First->Bytes.getBuffer() ? nullptr : Other;
  return nullptr;
}

} // namespace cxo
