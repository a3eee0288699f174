// Writes the tables of runtime/Abi.h as LLVM constants.
#include "object/Image.h"

#include "ir/LlvmPasses.h"
#include "ir/Marks.h"
#include "ir/Rewrite.h"
#include "ir/Unit.h"
#include "object/Payload.h"
#include "runtime/Forms.h"
#include "runtime/Tiles.h"

#include "llvm/IR/ConstantFold.h"
#include "llvm/Linker/Linker.h"
#include "llvm/Target/TargetMachine.h"
#include "llvm/Transforms/Utils/Cloning.h"
#include "llvm/Transforms/Utils/ModuleUtils.h"

using namespace llvm;

namespace cxo {
namespace {

/// The driver reads a cubin in place, as an ELF file.
constexpr Align CodeAlign = Align::Constant<16>();

class ImageWriter {
public:
  ImageWriter(Module &M, const Unit &U) : M(M), U(U), B(M.getContext()) {
    for (Function *Entry : entryPoints(M))
      CpuEntries[Entry->getFnAttributeAsParsedInteger(mark::Entry)] = Entry;
    for (Function &F : M)
      if (F.hasFnAttribute(mark::Precondition))
        Preconditions[F.getFnAttributeAsParsedInteger(mark::Precondition)] = &F;
      else if (F.hasFnAttribute(mark::GpuProof))
        GpuProofs[F.getFnAttributeAsParsedInteger(mark::GpuProof)].push_back(&F);
      else if (F.hasFnAttribute(mark::CpuProof))
        CpuProofs[F.getFnAttributeAsParsedInteger(mark::CpuProof)].push_back(&F);
    for (GlobalVariable &Var : M.globals())
      if (const std::optional<unsigned> Index = mirrorIndex(Var))
        CpuCopies[*Index] = &Var;
    // The names are the host's too.
    for (GlobalObject &G : M.global_objects())
      if (!G.isDeclaration() && !G.hasAppendingLinkage()) {
        G.setLinkage(GlobalValue::InternalLinkage);
        G.setName(G.getName() + ".cpu");
      }
    // The runtime writes these.
    for (const auto &[Index, Copy] : CpuCopies)
      cast<GlobalVariable>(Copy)->setConstant(false);
  }

  void write(ArrayRef<GpuCode> Gpus, ArrayRef<TileCode> Tiles, const Twine &Symbol) {
    for (const TileCode &Each : Tiles)
      TileCodes[Each.KernelIndex].push_back(tileCode(Each));
    std::vector<Constant *> Codes;
    for (const GpuCode &Each : Gpus) {
      Codes.push_back(code(Each, abi::CodeKind::Cubin, Each.Cubin));
      if (!Each.Ptx.empty())
        Codes.push_back(code(Each, abi::CodeKind::Ptx, Each.Ptx + '\0'));
      if (!Each.Forms.empty())
        Codes.push_back(formList(Each));
    }
    Constant *Fields = record<abi::Image>(
        {word(abi::Version), word(0), null(), text(U.File),
         table(Codes, [](Constant *C) { return C; }),
         table(U.Kernels, [&](const Kernel &K) { return kernel(K); }),
         table(U.Sites, [&](const Site &S) { return site(S); }),
         table(seq<unsigned>(U.Variables.size()), [&](unsigned Index) { return variable(Index); }),
         B.getInt64(U.CpuSharedBytes)});
    auto *Image = new GlobalVariable(M, Fields->getType(), false, GlobalValue::ExternalLinkage,
                                     Fields, Symbol);
    Image->setVisibility(GlobalValue::HiddenVisibility);
    Image->setAlignment(Align(alignof(abi::Image)));
    if (any_of(U.Variables,
               [](const Variable &V) { return V.Kind == abi::VariableKind::Snapshot; }))
      markInitialisedAtStart(*Image);
    else
      Image->setInitializer(withInitialised(Fields));
  }

private:
  Constant *null() { return ConstantPointerNull::get(B.getPtrTy()); }
  template <class T> Constant *word(T Value) {
    return B.getInt32(static_cast<std::uint32_t>(Value));
  }

  template <class Layout> Constant *record(ArrayRef<Constant *> Fields) {
    Constant *Whole = ConstantStruct::getAnon(Fields);
    assert(M.getDataLayout().getTypeAllocSize(Whole->getType()) == sizeof(Layout) &&
           "the image's tables must match runtime/Abi.h");
    return Whole;
  }

  Constant *addressOf(Constant *Contents, MaybeAlign Alignment = {}) {
    auto *Var = new GlobalVariable(M, Contents->getType(), true, GlobalValue::PrivateLinkage,
                                   Contents, "cxo.table");
    Var->setAlignment(Alignment.value_or(M.getDataLayout().getABITypeAlign(Contents->getType())));
    return Var;
  }

  Constant *text(StringRef Text) {
    Constant *&Known = Texts[Text];
    return Known ? Known : Known = addressOf(ConstantDataArray::getString(M.getContext(), Text));
  }

  template <class Range, class Describe> Constant *table(const Range &Items, Describe Row) {
    const SmallVector<Constant *> Rows(map_range(Items, Row));
    Constant *Data = null();
    if (!Rows.empty())
      Data =
          addressOf(ConstantArray::get(ArrayType::get(Rows.front()->getType(), Rows.size()), Rows));
    return ConstantStruct::getAnon({Data, B.getInt64(Rows.size())});
  }

  Constant *code(const GpuCode &Gpu, abi::CodeKind Kind, StringRef Bytes) {
    Constant *Data =
        addressOf(ConstantDataArray::getString(M.getContext(), Bytes, false), CodeAlign);
    return record<abi::Code>({Data, B.getInt64(Bytes.size()), word(Kind), word(Gpu.Arch.Number),
                              word(Gpu.Arch.Suffix), word(Gpu.LargestFrame)});
  }

  Constant *tileCode(const TileCode &Tile) {
    const auto Argument = [&](const abi::TileArgument &A) {
      return record<abi::TileArgument>({word(A.ParamIndex), word(A.Offset), word(A.Size),
                                        word(A.Multiple), B.getInt64(A.Least), B.getInt64(A.Most)});
    };
    Constant *Data =
        addressOf(ConstantDataArray::getString(M.getContext(), Tile.Cubin, false), CodeAlign);
    return record<abi::TileCode>({Data, B.getInt64(Tile.Cubin.size()),
                                  table(Tile.Arguments, Argument), word(Tile.Arch),
                                  word(!Tile.CanFault)});
  }

  Constant *variant(const Variant &V) {
    return record<abi::Variant>({text(V.Symbol), word(V.Arch.Number), word(V.Arch.Suffix),
                                 word(V.Merged), word(V.Axis), word(V.Trial), word(!V.CanFault)});
  }

  Constant *form(const Form &Made) {
    const auto &[Grid, Block, Arguments] = Made.Fixed;
    const auto Field = [&](const KernelArgument &A) {
      return record<abi::FixedField>(
          {word(A.Param), word(A.Offset), word(A.Size), B.getInt64(A.Value)});
    };
    return record<abi::Form>({B.getInt64(Made.KernelIndex), variant(Made.Entry), word(Grid[0]),
                              word(Grid[1]), word(Grid[2]), word(Block[0]), word(Block[1]),
                              word(Block[2]), table(Arguments, Field)});
  }

  Constant *formList(const GpuCode &Gpu) {
    Constant *Rows = table(Gpu.Forms, [&](const Form &Made) { return form(Made); });
    return record<abi::Code>({Rows->getAggregateElement(0U),
                              B.getInt64(Gpu.Forms.size() * sizeof(abi::Form)), word(abi::FormList),
                              word(Gpu.Arch.Number), word(Gpu.Arch.Suffix), word(0)});
  }

  Constant *kernel(const Kernel &K) {
    const KernelInfo &Info = K.Info;
    const auto Param = [&](const KernelParam &P) {
      return record<abi::Param>({text(P.Name), word(P.Size), word(P.Align)});
    };
    const auto Slice = [&](const KernelSlice &S) {
      return record<abi::SliceField>({text(S.Name), B.getInt64(S.ElementSize), word(S.Param),
                                      word(S.Offset), word(S.Kind), word(S.MayAlias)});
    };
    const auto Other = [&](const Variant &V) { return variant(V); };
    const auto Field = [&](const IntegerField &F) {
      return record<abi::IntegerField>({word(F.Param), word(F.Offset), word(F.Size)});
    };
    return record<abi::Kernel>({text(Info.Name),
                                text(K.Symbol),
                                table(Info.Params, Param),
                                table(Info.Slices, Slice),
                                table(K.Variables, [&](unsigned Index) { return word(Index); }),
                                CpuEntries.lookup_or(Info.Index, null()),
                                K.CpuLacks.empty() ? null() : text(K.CpuLacks),
                                word(K.GpuFlags),
                                word(K.CpuFlags | (Info.Tile ? abi::TileKernel : 0)),
                                word(K.SharedBytes),
                                word(Info.MaxThreads),
                                word(Info.Cluster[0]),
                                word(Info.Cluster[1]),
                                word(Info.Cluster[2]),
                                word(K.CpuStackBytes),
                                word(Info.Block[0]),
                                word(Info.Block[1]),
                                word(Info.Block[2]),
                                word(!K.GpuCanFault),
                                Preconditions.lookup_or(Info.Index, null()),
                                table(GpuProofs.lookup(Info.Index), std::identity()),
                                table(CpuProofs.lookup(Info.Index), std::identity()),
                                table(K.Variants, Other),
                                table(K.Special, Field),
                                table(TileCodes.lookup(Info.Index), std::identity())});
  }

  Constant *site(const Site &S) {
    return record<abi::Site>({text(S.File), text(S.Text), word(S.Line), word(S.Kind)});
  }

  Constant *variable(unsigned Index) {
    const Variable &V = U.Variables[Index];
    // The host need not define what no finished kernel uses.
    const bool Used =
        any_of(U.Kernels, [&](const Kernel &K) { return K.Variables.contains(Index); });
    return record<abi::Variable>(
        {text(V.Name), text(V.Symbol), CpuCopies.lookup_or(Index, null()),
         Used ? M.getOrInsertGlobal(V.HostSymbol, B.getInt8Ty()) : null(),
         V.Initial ? addressOf(V.Initial) : null(),
         table(V.PointerOffsets, [&](std::uint64_t Offset) { return B.getInt64(Offset); }),
         B.getInt64(V.Size), word(V.Align), word(V.Kind)});
  }

  Constant *withInitialised(Constant *Fields) {
    return ConstantFoldInsertValueInstruction(Fields, word(1), {1});
  }

  /// The constructor runs after the file's own, since it follows them in the list.
  void markInitialisedAtStart(GlobalVariable &Image) {
    Function *Mark = Function::Create(FunctionType::get(B.getVoidTy(), false),
                                      GlobalValue::InternalLinkage, "cxo.initialised", M);
    B.SetInsertPoint(BasicBlock::Create(M.getContext(), "", Mark));
    B.CreateStore(word(1),
                  B.CreateConstGEP1_64(B.getInt8Ty(), &Image, offsetof(abi::Image, Initialised)))
        ->setAtomic(AtomicOrdering::Release);
    B.CreateRetVoid();
    appendToGlobalCtors(M, Mark, UINT16_MAX);
  }

  Module &M;
  const Unit &U;
  IRBuilder<> B;
  DenseMap<unsigned, Constant *> CpuEntries, CpuCopies, Preconditions;
  DenseMap<unsigned, SmallVector<Constant *, 1>> GpuProofs, CpuProofs, TileCodes;
  StringMap<Constant *> Texts;
};

} // namespace

std::unique_ptr<Module> buildImage(const Unit &U, DeviceCode Code, StringRef FileId,
                                   LLVMContext &Context) {
  std::unique_ptr<Module> M = std::move(Code.Cpu);
  if (!M) {
    M = std::make_unique<Module>(U.File, Context);
    const std::unique_ptr<TargetMachine> Host = createMachine(std::nullopt, U.Options);
    M->setTargetTriple(Host->getTargetTriple());
    M->setDataLayout(Host->createDataLayout());
  }
  if (NamedMDNode *Flags = M->getModuleFlagsMetadata())
    M->eraseNamedMetadata(Flags);
  for (const std::shared_ptr<Module> &Each : U.LaunchCode) {
    Each->setTargetTriple(M->getTargetTriple());
    Each->setDataLayout(M->getDataLayout());
    if (Linker::linkModules(*M, CloneModule(*Each)))
      reportFatalInternalError("the code for launches cannot join its image");
  }
  ImageWriter(*M, U).write(Code.Gpus, Code.Tiles, ImagePrefix + FileId);

  // The host's sanitizers and coverage run after the image has joined its module.
  for (GlobalVariable &Var : M->globals())
    if (!Var.isDeclaration() && !Var.hasAppendingLinkage())
      Var.setNoSanitizeMetadata();
  for (Function &F : *M)
    if (!F.isDeclaration()) {
      F.addFnAttr(Attribute::DisableSanitizerInstrumentation);
      F.addFnAttr(Attribute::NoSanitizeCoverage);
    }
  return M;
}

} // namespace cxo
