// An image is found by what `extract` gives the later stages, which an edit to host code leaves
// alone unless it moves the kernels' lines. But a file's id is a hash of all its code, and is part
// of symbols. So the stages always work with stand-ins for the ids, and those are replaced last.
#include "pipeline/CachedImage.h"

#include "cache/Cache.h"
#include "ir/Marks.h"
#include "ir/Unit.h"
#include "pipeline/Kernels.h"
#include "pipeline/Pipeline.h"
#include "ptx/Ptx.h"
#include "support/Path.h"
#include "support/Timings.h"
#include "toolchain/TileTools.h"
#include "toolchain/Toolchain.h"
#include "toolchain/Toolkit.h"

#include "llvm/Bitcode/BitcodeReader.h"
#include "llvm/IR/DebugInfo.h"
#include "llvm/IR/Module.h"
#include "llvm/Transforms/Utils/Cloning.h"

using namespace llvm;

namespace cxo {
namespace {

constexpr StringLiteral StandIn = "cxo_file_";

/// One use of the sources, in which each file has a stand-in for its id.
class OpenFiles {
public:
  explicit OpenFiles(ImageSources &Sources) : Sources(Sources), Own(*disguise(&Sources.open())) {}

  SourceModule *operator()(StringRef Symbol) { return disguise(Sources.definerOf(Symbol)); }

  SourceModule &own() { return Own; }
  SourceFinder others() { return Sources.hasOtherFiles() ? SourceFinder(*this) : SourceFinder(); }
  ArrayRef<ForeignFile> foreign() const { return Sources.foreignFiles(); }
  const std::vector<std::string> &realIds() const { return Ids; }

private:
  SourceModule *disguise(SourceModule *File) {
    if (File && !File->FileId.starts_with(StandIn))
      Ids.push_back(std::exchange(File->FileId, (StandIn + Twine(Ids.size())).str()));
    return File;
  }

  ImageSources &Sources;
  std::vector<std::string> Ids;
  SourceModule &Own;
};

/// Drops what tells of the file's host code and means nothing to any stage.
std::string essenceOf(Module &M, const DeviceOptions &Options) {
  for (StructType *Named : M.getIdentifiedStructTypes())
    Named->setName("");
  for (DICompileUnit *Whole : M.debug_compile_units()) {
    Whole->replaceEnumTypes(nullptr);
    Whole->replaceRetainedTypes(nullptr);
    Whole->replaceGlobalVariables(nullptr);
    Whole->replaceImportedEntities(nullptr);
    Whole->replaceMacros(nullptr);
  }

  DebugInfoFinder Found;
  Found.processModule(M);
  SmallPtrSet<DIFile *, 32> Files;
  for (const DICompileUnit *Each : Found.compile_units())
    Files.insert(Each->getFile());
  for (const DISubprogram *Each : Found.subprograms())
    Files.insert(Each->getFile());
  for (const DIScope *Each : Found.scopes())
    Files.insert(Each->getFile());
  Files.erase(nullptr);

  NamedMDNode *Libraries = M.getOrInsertNamedMetadata(mark::LibraryFiles);
  SmallVector<DIFile *> Used;
  for (MDNode *File : Libraries->operands())
    if (Files.contains(cast<DIFile>(File)))
      Used.push_back(cast<DIFile>(File));
  sort(Used, [](const DIFile *A, const DIFile *B) {
    return std::pair(A->getFilename(), A->getDirectory()) <
           std::pair(B->getFilename(), B->getDirectory());
  });
  Libraries->clearOperands();
  for (DIFile *File : Used)
    Libraries->addOperand(File);

  // -g gives each file a checksum, which only --device-debug keeps.
  ValueToValueMapTy Plain;
  for (DIFile *File : Files)
    if (File->getChecksum() && !Options.Debug)
      Plain.MD()[File].reset(
          DIFile::get(M.getContext(), File->getFilename(), File->getDirectory()));
  return Plain.hasMD() ? bitcodeOf(*CloneModule(M, Plain)) : bitcodeOf(M);
}

/// None if the stages are bound to fail, and must say why.
std::optional<cache::Key> keyOf(OpenFiles &Files, ArrayRef<std::string> LlvmArguments) {
  Module &Whole = *Files.own().IR;
  cache::Key Key("image");
  Key.number(static_cast<bool>(Files.others())).number(LlvmArguments.size());
  for (const std::string &Argument : LlvmArguments)
    Key.text(Argument);
  if (const NamedMDNode *Stored = Whole.getNamedMetadata(mark::Options))
    Key.text(cast<MDString>(Stored->getOperand(0)->getOperand(0))->getString());

  const DeviceOptions Options = loadOptions(Whole);
  const ArchList &Archs = Options.Archs;
  Key.tool(toolchain::deviceLibrary());
  if (Archs.Native || !Archs.Gpus.empty())
    for (auto *Find : {toolchain::llc, toolchain::ptxas, toolchain::libdevice})
      Key.tool(Find());
  if (Archs.Native) {
    const auto Local = expectedToOptional(localGpuArch());
    if (!Local)
      return std::nullopt;
    Key.number(Local->value_or(GpuArch()).Number);
  }

  for (const ForeignFile &File : Files.foreign())
    Key.text(File.encode());
  if (!Files.foreign().empty())
    Key.tool(toolchain::nvJitLink());

  Unit Unused;
  const std::optional<std::unique_ptr<Module>> Reached = expectedToOptional(
      extractReachable(Files.own(), chooseKernels(Whole, Unused, nullptr), Files.others()));
  if (!Reached)
    return std::nullopt;
  if ((Archs.Native || !Archs.Gpus.empty()) &&
      any_of(Unused.Kernels, [](const Kernel &K) { return K.Info.Tile.has_value(); })) {
    const auto Assembler = expectedToOptional(toolchain::tileiras());
    if (!Assembler)
      return std::nullopt;
    Key.tool(Assembler->Path);
  }
  Key.text(essenceOf(**Reached, Options));
  return Key;
}

void write(RecordWriter &Out, const Place &Where, StringRef Message) {
  Out.text(Where.File).text(Where.Directory).number(Where.Line).number(Where.Column).text(Message);
}

Note readNote(RecordReader &In) {
  return {{In.text().str(), In.text().str(), static_cast<unsigned>(In.number()),
           static_cast<unsigned>(In.number())},
          In.text().str()};
}

std::string encode(const ImageBitcode &Image) {
  RecordWriter Out;
  Out.text(Image.Bitcode).number(Image.Diagnostics.size());
  for (const Diagnostic &Each : Image.Diagnostics) {
    write(Out, Each.Where, Each.Message);
    Out.number(to_underlying(Each.Level)).number(Each.Notes.size());
    for (const Note &Further : Each.Notes)
      write(Out, Further.Where, Further.Message);
  }
  return Out.bytes();
}

ImageBitcode decode(StringRef Bytes, const std::vector<std::string> &FileIds) {
  RecordReader In(Bytes);
  ImageBitcode Image{In.text().str(), FileIds, std::vector<Diagnostic>(In.count())};
  for (Diagnostic &Each : Image.Diagnostics) {
    const Note Main = readNote(In);
    Each = {static_cast<Severity>(In.number()), Main.Where, Main.Message,
            std::vector<Note>(In.count())};
    for (Note &Further : Each.Notes)
      Further = readNote(In);
  }
  return Image;
}

} // namespace

std::unique_ptr<Module> ImageBitcode::read(LLVMContext &Context) const {
  std::unique_ptr<Module> Image = cantFail(parseBitcodeFile({Bitcode, "image"}, Context));
  for (GlobalValue &G : Image->global_values()) {
    const auto [Stem, Ending] = G.getName().rsplit(StandIn);
    if (std::size_t Index = 0; !G.hasLocalLinkage() && Stem.ends_with(".") &&
                               !Ending.getAsInteger(10, Index) && Index < FileIds.size())
      G.setName(Stem.str() + FileIds[Index]);
  }
  return Image;
}

ImageBitcode makeImage(ImageSources &Sources, Observer *Watcher,
                       ArrayRef<std::string> LlvmArguments) {
  std::optional<cache::Key> Key;
  if (!Watcher && cache::isOn() && environment("CXO_VERIFY").empty()) {
    const Stopwatch Clock;
    OpenFiles Files(Sources);
    const std::string Name = Files.own().IR->getSourceFileName();
    Key = keyOf(Files, LlvmArguments);
    const std::optional<cache::Entry> Saved = Key ? cache::load(*Key) : std::nullopt;
    recordTime(Name, "extract", Clock.seconds());
    if (Saved) {
      ImageBitcode Image = decode(Saved->Content, Files.realIds());
      if (!Image.Bitcode.empty())
        recordReuse(Name, "image");
      return Image;
    }
  }

  OpenFiles Files(Sources);
  FinishedImage Made = compileKernels(Files.own(), Files.others(), Files.foreign(), Watcher);
  ImageBitcode Image{Made.IR ? bitcodeOf(*Made.IR) : "", Files.realIds(),
                     std::move(Made.Diagnostics)};
  // A failure may be the machine's, and may name a file that was kept for it.
  if (Key && none_of(Image.Diagnostics,
                     [](const Diagnostic &Each) { return Each.Level == Severity::Error; }))
    cache::store(*Key, encode(Image));
  return Image;
}

} // namespace cxo
