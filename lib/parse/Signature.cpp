// Checks that a kernel's parameters can be copied to a device, and finds the slices among them.
#include "ir/KernelInfo.h"
#include "parse/Parse.h"
#include "parse/Report.h"

#include "clang/AST/DeclCXX.h"
#include "clang/AST/DeclTemplate.h"
#include "clang/AST/RecordLayout.h"
#include "clang/Basic/SourceManager.h"

using namespace clang;

namespace cxo {
namespace {

/// What a GPU takes, less the two hidden parameters.
constexpr unsigned MostParameterBytes = 32764 - 20;
constexpr std::int64_t MostThreads = 1024, DeepestBlock = 64, MostClusterBlocks = 16;

/// Applies -ffile-prefix-map to a kernel's place, and to those of the lambdas in its name.
class MappedPaths final : public PrintingCallbacks {
public:
  explicit MappedPaths(const LangOptions &Language) : Language(Language) {}

  std::string remapPath(StringRef Path) const override {
    SmallString<128> Mapped = Path;
    Language.remapPathPrefix(Mapped);
    return std::string(Mapped);
  }

private:
  const LangOptions &Language;
};

QualType firstTemplateArgument(QualType Type) {
  const auto *Instance = cast<ClassTemplateSpecializationDecl>(Type->getAsCXXRecordDecl());
  return Instance->getTemplateArgs()[0].getAsType();
}

/// The class whose object `cxo::launch` is calling, if `Kernel` is the kernel that does so.
const CXXRecordDecl *closureOf(const FunctionDecl &Kernel) {
  if (!Kernel.getIdentifier() || Kernel.getName() != "closure_kernel" ||
      !StringRef(Kernel.getQualifiedNameAsString()).starts_with("cxo::detail::"))
    return nullptr;
  QualType Closure = Kernel.getParamDecl(0)->getType();
  if (roleOf(Closure) == "trusted")
    Closure = firstTemplateArgument(Closure);
  return Closure->getAsCXXRecordDecl();
}

const FunctionDecl *callOperatorOf(const CXXRecordDecl &Closure) {
  const DeclarationName Name = Closure.getASTContext().DeclarationNames.getCXXOperatorName(OO_Call);
  const DeclContext::lookup_result Found = Closure.lookup(Name);
  return Found.isSingleResult() ? Found.front()->getAsFunction() : nullptr;
}

/// Whether `Class` is one of cxo's called `Name`, or derives from one.
bool isCxoClass(const CXXRecordDecl *Class, StringRef Name) {
  if (!Class)
    return false;
  if (Class->getIdentifier() && Class->getName() == Name)
    return StringRef(Class->getQualifiedNameAsString()).starts_with("cxo::");
  return Class->hasDefinition() && any_of(Class->bases(), [&](const CXXBaseSpecifier &Base) {
           return isCxoClass(Base.getType()->getAsCXXRecordDecl(), Name);
         });
}

/// The rule of `cxo::detail::passed_as_bytes`: assignments, such as `std::pair`'s, need not be
/// trivial.
bool isPassedAsBytes(QualType Type, const ASTContext &Context) {
  const CXXRecordDecl *Class = Type->getAsCXXRecordDecl();
  return Type.isTriviallyCopyableType(Context) ||
         (Class && Type.isTriviallyCopyConstructibleType(Context) &&
          !Class->hasNonTrivialMoveConstructor());
}

/// What to do instead of passing a `Type`, by value or by reference: `Usual`, for most types.
StringRef adviceFor(QualType Type, StringRef Usual) {
  const CXXRecordDecl *Class = Type.getNonReferenceType()->getAsCXXRecordDecl();
  if (isCxoClass(Class, "tensor"))
    return "a tensor stays on the host; take a cxo::tensor_view or a partition by value, and pass "
           "the tensor to the launch";
  if (isCxoClass(Class, "tile"))
    return "tiles exist only within a kernel; take a cxo::tensor_view, and load from it";
  if (isCxoClass(Class, "owned_array") || isCxoClass(Class, "buffer"))
    return "a buffer stays on the host; take a cxo::slice parameter, and pass the buffer to the "
           "launch";
  if (isCxoClass(Class, "thread_index") || isCxoClass(Class, "strided_index"))
    return "each thread gets its own index inside the kernel, as from cxo::thread::index_1d()";
  if (Class && Class->hasDefinition() && Class->isInStdNamespace() && Class->getIdentifier() &&
      Class->getName() == "tuple")
    return "pass its members one by one, or in a struct";
  return Usual;
}

/// A parameter, or something inside one.
struct Part {
  QualType Type;
  std::string Name;
  unsigned Offset = 0;
  /// The innermost declaration on the way here that the user wrote, and its type.
  SourceLocation Blame;
  QualType BlameType;
  bool Trusted = false, InUnion = false, MayAlias = false;
};

class KernelChecker {
public:
  explicit KernelChecker(const FunctionDecl &Kernel)
      : Kernel(Kernel), Context(Kernel.getASTContext()), Closure(closureOf(Kernel)),
        Written(Closure && callOperatorOf(*Closure) ? callOperatorOf(*Closure) : &Kernel) {}

  std::optional<KernelInfo> run() {
    describe();
    checkFunction();
    for (unsigned Index = 0; Index < Kernel.getNumParams(); ++Index)
      checkParameter(Index);
    checkTotalSize();
    readLaunchAttributes();
    readTileAttributes();
    if (Valid)
      return Info;
    if (!Closure && Kernel.getPointOfInstantiation().isValid())
      reportNote(Context, Kernel.getPointOfInstantiation(), "kernel '%0' is instantiated here")
          << Info.Name;
    return std::nullopt;
  }

private:
  template <unsigned N> DiagnosticBuilder error(SourceLocation Where, const char (&Format)[N]) {
    Valid = false;
    return reportError(Context, Where, Format);
  }

  SourceLocation location() const {
    return Closure ? Closure->getLocation() : Kernel.getLocation();
  }

  void describe() {
    PrintingPolicy Policy = Context.getPrintingPolicy();
    Policy.SuppressUnwrittenScope = true;
    const MappedPaths Paths(Context.getLangOpts());
    Policy.Callbacks = &Paths;
    llvm::raw_string_ostream Name(Info.Name);
    if (Closure)
      QualType(Context.getCanonicalTagType(Closure)).print(Name, Policy);
    else
      Kernel.getNameForDiagnostic(Name, Policy, /*Qualified=*/true);
    const SourceManager &Sources = Context.getSourceManager();
    if (const PresumedLoc Where = Sources.getPresumedLoc(location()); Where.isValid())
      Info.Where = {Paths.remapPath(Where.getFilename()), "", Where.getLine(), Where.getColumn()};
  }

  void checkFunction() {
    if (!Kernel.getReturnType()->isVoidType()) {
      error(location(), "kernel '%0' returns %1, but a kernel must return void")
          << Info.Name << Kernel.getReturnType() << Kernel.getReturnTypeSourceRange();
      reportNote(Context, {}, "write results to a cxo::slice or cxo::disjoint_slice parameter");
    }
    if (Kernel.isExternC() &&
        llvm::is_contained({"_", "WARP_SZ", "function_name", "inlined_at"}, Info.Name))
      error(location(), "'%0' is reserved in PTX, so an extern \"C\" kernel cannot have that name")
          << Info.Name;
    if (Kernel.isVariadic())
      error(location(), "kernel '%0' cannot take '...'; use a parameter pack") << Info.Name;
    if (const auto *Method = dyn_cast<CXXMethodDecl>(&Kernel); Method && !Method->isStatic())
      error(location(), "kernel '%0' is a member function, so it must be static") << Info.Name;
  }

  void checkParameter(unsigned Index) {
    const ParmVarDecl *Param = Kernel.getParamDecl(Index);
    const QualType Type = Param->getType();
    if (Closure && Index > 0 && Written->getNumParams() + 1 == Kernel.getNumParams())
      Param = Written->getParamDecl(Index - 1);
    std::string Name = Param->getName().str();
    if (Closure && Index == 0)
      Name.clear();
    else if (Name.empty() || Param->isParameterPack() || !isUsers(Param->getLocation()))
      Name = "#" + std::to_string(Index + (Closure ? 0 : 1));
    const SourceLocation Where = isUsers(Param->getLocation()) ? Param->getLocation() : location();

    if (Type->isReferenceType()) {
      error(Where, "kernel parameter '%0' is a reference, which would point into the host's memory")
          << Name << Param->getSourceRange();
      reportNote(Context, {}, "%0")
          << adviceFor(Type, "take it by value, or take a cxo::slice of a cxo::buffer");
      return;
    }
    if (!isPassedAsBytes(Type, Context)) {
      error(Where, "kernel parameter '%0' has type %1, which is not trivially copyable")
          << Name << Type << Param->getSourceRange();
      reportNote(Context, {}, "%0")
          << adviceFor(Type, "arguments reach the device as bytes; put a container's elements in a "
                             "cxo::buffer and take a cxo::slice");
      return;
    }

    const TypeInfoChars Layout = Context.getTypeInfoInChars(Type);
    if (Layout.Width.isZero())
      error(Where, "kernel parameter '%0' has type %1, whose size is zero") << Name << Type;
    const bool Scalar = Layout.Width.getQuantity() <= 8 &&
                        ((Type->isIntegralOrEnumerationType() && !Type->isBitIntType()) ||
                         Type->isPointerType() || Type->isSpecificBuiltinType(BuiltinType::Float) ||
                         Type->isSpecificBuiltinType(BuiltinType::Double));
    Info.Params.push_back({Name.empty() ? "captures" : Name,
                           static_cast<unsigned>(Layout.Width.getQuantity()),
                           static_cast<unsigned>(Layout.Align.getQuantity()), Scalar});
    Part Whole{Type, Name, 0, Where, Type};
    Whole.MayAlias = attributeOf(*Param, "may_alias") || attributeOf(*Written, "may_alias");
    // A raw pointer is the one address that may be passed openly.
    if (Layout.Width.getQuantity() <= MostParameterBytes &&
        (!Type->isPointerType() || Type->isFunctionPointerType()))
      inspect(Whole);
  }

  void checkTotalSize() {
    std::uint64_t Bytes = 0;
    for (const KernelParam &Param : Info.Params)
      Bytes = llvm::alignTo(Bytes, Param.entryAlign()) + Param.Size;
    if (Bytes <= MostParameterBytes)
      return;
    error(location(), "the parameters of kernel '%0' take %1 bytes, but a GPU takes at most %2")
        << Info.Name << std::to_string(Bytes) << MostParameterBytes;
    reportNote(Context, {}, "put large data in a cxo::buffer and take a cxo::slice");
  }

  void readLaunchAttributes() {
    if (auto Bounds = attributeOf(*Written, "launch_bounds")) {
      Bounds->resize(2, 0);
      if ((*Bounds)[0] < 1 || (*Bounds)[0] > MostThreads || (*Bounds)[1] < 0 ||
          (*Bounds)[1] > MostThreads)
        error(location(), "[[cxo::launch_bounds]] takes 1 to %0 threads and, optionally, a number "
                          "of blocks")
            << MostThreads;
      Info.MaxThreads = (*Bounds)[0];
      Info.MinBlocks = (*Bounds)[1];
    }
    if (auto Dims = attributeOf(*Written, "cluster_dims")) {
      Dims->resize(3, 1);
      if (any_of(*Dims, [](std::int64_t Dim) { return Dim < 1 || Dim > MostClusterBlocks; }) ||
          (*Dims)[0] * (*Dims)[1] * (*Dims)[2] > MostClusterBlocks)
        error(location(), "[[cxo::cluster_dims]] takes positive sizes whose product is at most %0")
            << MostClusterBlocks;
      llvm::copy(*Dims, Info.Cluster.begin());
    }
    if (auto Dims = attributeOf(*Written, "block_dims")) {
      Dims->resize(3, 1);
      const std::int64_t Most = Info.MaxThreads ? Info.MaxThreads : MostThreads;
      if (any_of(*Dims, [](std::int64_t Dim) { return Dim < 1 || Dim > MostThreads; }) ||
          (*Dims)[2] > DeepestBlock || (*Dims)[0] * (*Dims)[1] * (*Dims)[2] > Most)
        error(location(), "[[cxo::block_dims]] takes positive sizes whose product is at most %0, "
                          "and a depth of at most %1")
            << Most << DeepestBlock;
      llvm::copy(*Dims, Info.Block.begin());
    }
    Info.UncheckedIndexing = attributeOf(*Written, "unchecked_indexing").has_value();
    Info.NoChecksInLoops = attributeOf(*Written, "no_checks_in_loops").has_value();
  }

  /// 0 if it is absent, which is also a value that it may have.
  unsigned tileHint(const char *Name, bool (*Allows)(std::int64_t), const char *Allowed) {
    const auto Given = attributeOf(*Written, Name);
    if (!Given || Given->front() == 0)
      return 0;
    if (!Allows(Given->front()))
      error(location(), "[[cxo::%0]] takes %1, or 0 for no hint") << Name << Allowed;
    return Given->front();
  }

  void readTileAttributes() {
    const bool IsTile = attributeOf(Kernel, "tile_kernel").has_value();
    for (const char *Name : {"tile_occupancy", "tile_cluster", "tile_warps", "tile_aligned"})
      if (!IsTile && attributeOf(*Written, Name))
        error(location(), "[[cxo::%0]] applies only to a [[cxo::tile_kernel]]") << Name;
    if (!IsTile)
      return;
    for (const char *Name : {"launch_bounds", "cluster_dims", "block_dims"})
      if (attributeOf(*Written, Name))
        error(location(), "[[cxo::%0]] does not apply to a tile kernel, which has no threads")
            << Name;
    Info.Block = {1, 1, 1};
    Info.Tile = {tileHint(
                     "tile_occupancy", [](std::int64_t N) { return N >= 1 && N <= 32; }, "1 to 32"),
                 tileHint(
                     "tile_cluster",
                     [](std::int64_t N) {
                       return N >= 1 && N <= MostClusterBlocks && llvm::isPowerOf2_64(N);
                     },
                     "1, 2, 4, 8 or 16"),
                 tileHint(
                     "tile_warps", [](std::int64_t N) { return N == 4 || N == 8; }, "4 or 8"),
                 attributeOf(*Written, "tile_aligned").has_value()};
  }

  bool isUsers(SourceLocation Where) const {
    return Where.isValid() && !Context.getSourceManager().isInSystemHeader(Where);
  }

  void inspect(Part Whole) {
    const StringRef Role = roleOf(Whole.Type);
    if (Role == "slice" || Role == "disjoint_slice" || Role == "tensor")
      return addSlice(Whole, Role == "disjoint_slice");
    Whole.Trusted |= Role == "trusted";
    Info.Params.back().InPlace |= Role == "in_place";
    if (Role == "shared" || Role == "global" || Role == "constant") {
      error(Whole.Blame, "%0 cannot be passed to a kernel; kernels name such variables directly")
          << Whole.Type;
    } else if (const ConstantArrayType *Array = Context.getAsConstantArrayType(Whole.Type)) {
      inspectElements(Whole, *Array);
    } else if (const CXXRecordDecl *Class = Whole.Type->getAsCXXRecordDecl()) {
      inspectMembers(Whole, *Class);
    } else if (Whole.Type->isFunctionPointerType() || Whole.Type->isFunctionReferenceType() ||
               Whole.Type->isMemberFunctionPointerType()) {
      error(Whole.Blame, "'%0' holds the address of a host function, which a GPU cannot call")
          << Whole.Name;
      reportNote(Context, {}, "pass a lambda, or name the function in a template argument");
    } else if (!Whole.Trusted && (Whole.Type->isPointerType() || Whole.Type->isReferenceType())) {
      refuseAddress(Whole);
    }
  }

  void addSlice(const Part &Slice, bool Disjoint) {
    // Another member of the union may be the one in use, so a launch cannot check this one.
    if (Slice.InUnion)
      return;
    const QualType Element = firstTemplateArgument(Slice.Type);
    const abi::SliceKind Kind = Disjoint ? abi::SliceKind::Disjoint
                                : Context.getBaseElementType(Element).isConstQualified()
                                    ? abi::SliceKind::ReadOnly
                                    : abi::SliceKind::Writable;
    const std::optional<CharUnits> Size = Context.getTypeSizeInCharsIfKnown(Element);
    Info.Slices.push_back({Slice.Name, static_cast<unsigned>(Info.Params.size() - 1), Slice.Offset,
                           static_cast<std::uint64_t>(Size ? Size->getQuantity() : 1), Kind,
                           Slice.MayAlias});
    if (roleOf(Slice.Type) == "tensor")
      Info.Slices.back().Rank =
          cast<ClassTemplateSpecializationDecl>(Slice.Type->getAsCXXRecordDecl())
              ->getTemplateArgs()[1]
              .getAsIntegral()
              .getZExtValue();
  }

  void inspectElements(const Part &Whole, const ConstantArrayType &Array) {
    Part Element = Whole;
    Element.Type = Array.getElementType();
    for (std::uint64_t Index = 0; Index < Array.getZExtSize(); ++Index) {
      const std::size_t SlicesBefore = Info.Slices.size();
      Element.Name = Whole.Name + "[" + std::to_string(Index) + "]";
      inspect(Element);
      if (Info.Slices.size() == SlicesBefore || !Valid)
        return;
      Element.Offset += Context.getTypeSizeInChars(Element.Type).getQuantity();
    }
  }

  void inspectMembers(const Part &Whole, const CXXRecordDecl &Class) {
    const ASTRecordLayout &Layout = Context.getASTRecordLayout(&Class);
    for (const CXXBaseSpecifier &Base : Class.bases()) {
      Part Inherited = Whole;
      Inherited.Type = Base.getType();
      Inherited.Offset +=
          Layout.getBaseClassOffset(Base.getType()->getAsCXXRecordDecl()).getQuantity();
      inspect(Inherited);
    }
    for (const FieldDecl *Field : Class.fields()) {
      Part Member = Whole;
      Member.Type = Field->getType();
      Member.Offset += Layout.getFieldOffset(Field->getFieldIndex()) / Context.getCharWidth();
      Member.InUnion |= Class.isUnion();
      if (isUsers(Field->getLocation())) {
        const std::string Name = nameOf(*Field, Class);
        Member.Name += (Member.Name.empty() || Name.empty() ? "" : ".") + Name;
        // A struct may be right for other uses, so the kernel that takes it is to blame.
        if (Class.isLambda() || &Class == Closure)
          Member.Blame = Field->getLocation();
        Member.BlameType = Member.Type;
      }
      inspect(Member);
    }
  }

  static std::string nameOf(const FieldDecl &Field, const CXXRecordDecl &Class) {
    if (!Class.isLambda())
      return Field.getName().str();
    const LambdaCapture *Capture = Class.getCapture(Field.getFieldIndex());
    return Capture->capturesVariable() ? Capture->getCapturedVar()->getName().str() : "this";
  }

  void refuseAddress(const Part &Address) {
    if (Address.BlameType->isReferenceType())
      error(Address.Blame, "'%0' is captured or held by reference, so kernel '%1' would read the "
                           "host's memory")
          << Address.Name << Info.Name;
    else
      error(Address.Blame, "'%0', of type %1, carries a pointer into kernel '%2', and a GPU cannot "
                           "follow one into the host's memory")
          << Address.Name << Address.BlameType << Info.Name;
    reportNote(Context, {},
               "%0; if the device can reach the address, vouch for it with cxo::trusted")
        << adviceForAddress(Address);
  }

  StringRef adviceForAddress(const Part &Address) const {
    if (!Address.BlameType->isReferenceType())
      return Address.Name == "this" || StringRef(Address.Name).ends_with(".this")
                 ? "capture '*this', or copies of the members"
                 : "use a cxo::slice";
    const QualType Target = Address.BlameType.getNonReferenceType();
    if (Target->isIncompleteType() || Target.isTriviallyCopyConstructibleType(Context))
      return "capture it by value";
    return adviceFor(Target, "put its data in a cxo::buffer, and take a cxo::slice");
  }

  const FunctionDecl &Kernel;
  const ASTContext &Context;
  const CXXRecordDecl *Closure;
  /// The function that the user wrote, or the kernel if a closure has not just one.
  const FunctionDecl *Written;
  KernelInfo Info;
  bool Valid = true;
};

} // namespace

std::optional<KernelInfo> checkKernel(const FunctionDecl &Kernel) {
  return KernelChecker(Kernel).run();
}

} // namespace cxo
