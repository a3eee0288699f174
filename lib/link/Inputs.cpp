#include "link/Inputs.h"

#include "foreign/DeviceFunction.h"
#include "ir/LlvmPasses.h"
#include "support/Error.h"
#include "support/Path.h"

#include "llvm/BinaryFormat/Magic.h"
#include "llvm/Bitcode/BitcodeReader.h"
#include "llvm/IR/Constants.h"
#include "llvm/IR/Module.h"
#include "llvm/Object/Archive.h"
#include "llvm/Object/ELFObjectFile.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/StringSaver.h"

using namespace llvm;

namespace cxo {
namespace {

struct NamedFile {
  std::string Path;
  /// Under --whole-archive.
  bool Whole = false;
};

/// What matters here of the command line that GNU ld, gold, lld and mold share.
struct LinkLine {
  std::vector<NamedFile> Files;
  /// From -u.
  std::vector<std::string> Required;
  std::vector<std::string> Wrapped;
};

/// Empty if there is none.
std::string findLibrary(StringRef Name, ArrayRef<std::string> Folders, bool Static) {
  const bool Exact = Name.consume_front(":");
  for (const std::string &Folder : Folders) {
    if (std::string Path = joinPath(Folder, "lib" + Name + ".so");
        !Exact && !Static && sys::fs::exists(Path))
      return Path;
    if (std::string Path = joinPath(Folder, Exact ? Name.str() : ("lib" + Name + ".a").str());
        sys::fs::exists(Path))
      return Path;
  }
  return "";
}

/// Whether the word after this option may name an object or a library that is no input. A soname
/// often names the output of the last link.
bool namesOtherFile(StringRef Flag) {
  return is_contained({"o", "output", "h", "soname", "exclude-libs", "plugin", "dynamic-linker",
                       "f", "auxiliary", "F", "filter"},
                      Flag);
}

LinkLine readLinkLine(ArrayRef<std::string> Given) {
  BumpPtrAllocator Memory;
  SmallVector<const char *> Args(
      map_range(Given, [](const std::string &Arg) { return Arg.c_str(); }));
  consumeError(cl::ExpansionContext(Memory, cl::TokenizeGNUCommandLine).expandResponseFiles(Args));

  std::size_t At = 0;
  // The value of an option such as -L, joined to it or after it.
  const auto Value = [&](StringRef Short, StringRef Long) -> std::optional<StringRef> {
    StringRef Arg = Args[At];
    if ((Arg == Short || Arg == Long) && At + 1 < Args.size())
      return Args[++At];
    if (Arg.consume_front((Long + "=").str()) || Arg.consume_front(Short))
      return Arg;
    return std::nullopt;
  };
  std::vector<std::string> Folders;
  for (At = 0; At < Args.size(); ++At)
    if (const auto Folder = Value("-L", "--library-path"))
      Folders.push_back(Folder->str());

  LinkLine Line;
  bool Static = false;
  bool Whole = false;
  std::vector<std::pair<bool, bool>> States;
  for (At = 0; At < Args.size(); ++At) {
    const StringRef Flag = StringRef(Args[At]).ltrim('-');
    if (Args[At][0] != '-') {
      Line.Files.push_back({Args[At], Whole});
    } else if (is_contained({"static", "Bstatic", "dn", "non_shared"}, Flag)) {
      Static = true;
    } else if (is_contained({"Bdynamic", "dy", "call_shared"}, Flag)) {
      Static = false;
    } else if (Flag == "whole-archive" || Flag == "no-whole-archive") {
      Whole = Flag == "whole-archive";
    } else if (Flag == "push-state") {
      States.emplace_back(Static, Whole);
    } else if (Flag == "pop-state" && !States.empty()) {
      std::tie(Static, Whole) = States.back();
      States.pop_back();
    } else if (const auto Library = Value("-l", "--library")) {
      Line.Files.push_back({findLibrary(*Library, Folders, Static), Whole});
    } else if (const auto Symbol = Value("-u", "--undefined")) {
      Line.Required.push_back(Symbol->str());
    } else if (const auto Wrapped = Value("-wrap", "--wrap")) {
      Line.Wrapped.push_back(Wrapped->ltrim('=').str());
    } else if (namesOtherFile(Flag)) {
      ++At;
    }
  }
  return Line;
}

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
  for (const NamedFile &Named : Line.Files) {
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
  for (const auto &[File, Whole] : Files)
    addFile(File, Whole);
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
  InputObject &Library =
      Objects.emplace_back(InputObject{Bytes.getBufferIdentifier().str(), Bytes, {}, true});
  for (const object::SymbolRef Each :
       cast<object::ELFObjectFileBase>(**File).getDynamicSymbolIterators()) {
    const std::uint32_t Flags = expectedToOptional(Each.getFlags()).value_or(0);
    const StringRef Name = expectedToOptional(Each.getName()).value_or("");
    // Like weak definitions, these yield to an object's and keep archives' members out.
    if (!(Flags & object::SymbolRef::SF_Undefined))
      Definitions.try_emplace(Name, Definition{&Library, true, true});
    else if (!(Flags & object::SymbolRef::SF_Weak) && !Definitions.contains(Name))
      NeededByLibraries.push_back(Name.str());
  }
}

void LinkInputs::addObject(MemoryBufferRef Bytes, std::string Name, bool Lazy) {
  LLVMContext Context;
  const auto File = expectedToOptional(
      object::SymbolicFile::createSymbolicFile(Bytes, file_magic::unknown, &Context));
  if (!File)
    return;
  InputObject &Object = Objects.emplace_back(InputObject{std::move(Name), Bytes, {}, !Lazy});
  if (!Lazy)
    Taken.push_back(&Object);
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
    if (!Known.Object || (!Lazy && (!Known.Object->Taken || Known.Shared || (Known.Weak && !Weak))))
      Known = {&Object, Weak};
    else if (!Weak)
      Strong[SymbolName].push_back(&Object);
  }
}

void LinkInputs::require(StringRef Symbol) {
  const auto Take = [&](StringRef Name) {
    if (InputObject *Object = Definitions.lookup(Name).Object;
        Object && !std::exchange(Object->Taken, true))
      Taken.push_back(Object);
  };
  Take(Symbol);
  for (; Satisfied < Taken.size(); ++Satisfied)
    for_each(Taken[Satisfied]->Undefined, Take);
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
  if (Known.Object && (Known.Weak || !Known.Object->Taken))
    for (const InputObject *Other : Strong.lookup(Symbol))
      if (Other->Taken)
        return Other;
  return Known.Object;
}

} // namespace cxo
