// The `cxo::` attributes. Each becomes an `annotate` attribute, which Clang carries through
// redeclarations, templates and precompiled headers.
#include "ir/KernelInfo.h"
#include "parse/Parse.h"
#include "parse/Report.h"

#include "clang/AST/Attr.h"
#include "clang/Sema/EnterExpressionEvaluationContext.h"
#include "clang/Sema/ParsedAttr.h"
#include "clang/Sema/Sema.h"

#include <cstring>

using namespace clang;

namespace cxo {
namespace {

constexpr llvm::StringLiteral Prefix = "cxo.";

/// Null after an error. Clang does not look up a first argument that is only a name.
Expr *argumentOf(Sema &S, const ParsedAttr &Attr, unsigned Index) {
  if (Attr.isArgExpr(Index))
    return Attr.getArgAsExpr(Index);
  const IdentifierLoc &Bare = *Attr.getArgAsIdent(Index);
  UnqualifiedId Name;
  Name.setIdentifier(Bare.getIdentifierInfo(), Bare.getLoc());
  CXXScopeSpec NoScope;
  const EnterExpressionEvaluationContext Constant(
      S, Sema::ExpressionEvaluationContext::ConstantEvaluated);
  return S.ActOnIdExpression(S.getCurScope(), NoScope, {}, Name, false, false).get();
}

class FunctionAttribute : public ParsedAttrInfo {
public:
  FunctionAttribute(const char *Scoped, unsigned Required, unsigned Optional)
      : Name(StringRef(Scoped).split("::").second),
        // Clang drops the arguments of an attribute whose unscoped spelling it does not know.
        Names{{ParsedAttr::AS_CXX11, Scoped},
              {ParsedAttr::AS_CXX11, std::strrchr(Scoped, ':') + 1}} {
    Spellings = ArrayRef(Names).take_front(Required + Optional ? 2 : 1);
    NumArgs = Required;
    OptArgs = Optional;
  }

  bool diagAppertainsToDecl(Sema &S, const ParsedAttr &Attr, const Decl *D) const override {
    if (!isa<FunctionDecl>(D))
      reportError(S.Context, Attr.getLoc(), "[[cxo::%0]] applies only to functions") << Name;
    return isa<FunctionDecl>(D);
  }

  AttrHandling handleDeclAttribute(Sema &S, Decl *D, const ParsedAttr &Attr) const override {
    SmallVector<Expr *, 3> Args;
    for (unsigned Index = 0; Index < Attr.getNumArgs(); ++Index)
      Args.push_back(argumentOf(S, Attr, Index));
    if (is_contained(Args, nullptr))
      return AttributeNotApplied;
    clang::Attr *Annotation = S.CreateAnnotationAttr(Attr, (Prefix + Name).str(), Args);
    if (!Annotation)
      return AttributeNotApplied;
    D->addAttr(Annotation);
    return AttributeApplied;
  }

private:
  StringRef Name;
  Spelling Names[2];
};

struct KernelAttribute : FunctionAttribute {
  explicit KernelAttribute(const char *Scoped = "cxo::kernel") : FunctionAttribute(Scoped, 0, 0) {}

  AttrHandling handleDeclAttribute(Sema &S, Decl *D, const ParsedAttr &Attr) const override {
    auto &Kernel = *cast<FunctionDecl>(D);
    // Any lambda can be launched, so the mark adds nothing.
    if (const auto *Method = dyn_cast<CXXMethodDecl>(D); Method && Method->getParent()->isLambda())
      return AttributeApplied;
    FunctionAttribute::handleDeclAttribute(S, D, Attr);
    // A template's instances are checked when they are emitted.
    if (Kernel.isTemplated() || Kernel.isInvalidDecl())
      return AttributeApplied;
    Kernel.addAttr(UsedAttr::CreateImplicit(S.Context));
    const bool Complete = all_of(Kernel.parameters(), [&](const ParmVarDecl *Param) {
      return S.isCompleteType(Param->getLocation(), Param->getType());
    });
    if (Complete && !Kernel.getReturnType()->isUndeducedType())
      checkKernel(Kernel);
    return AttributeApplied;
  }
};

/// The host and CUDA pass only these in the same way.
bool crossesToCuda(QualType Type, const ASTContext &Context) {
  if (Type->isPointerOrReferenceType())
    return !Type->getPointeeType()->isFunctionType();
  return Type->isSpecificBuiltinType(BuiltinType::Float) ||
         Type->isSpecificBuiltinType(BuiltinType::Double) ||
         (Type->isIntegralOrEnumerationType() && !Type->isBitIntType() &&
          Context.getTypeSize(Type) <= 64);
}

struct DeviceFunctionAttribute : FunctionAttribute {
  DeviceFunctionAttribute() : FunctionAttribute("cxo::device_function", 0, 0) {}

  AttrHandling handleDeclAttribute(Sema &S, Decl *D, const ParsedAttr &Attr) const override {
    const auto &F = *cast<FunctionDecl>(D);
    if (!F.isInExternCContext() || F.isTemplated() || isa<CXXMethodDecl>(F) || F.isVariadic() ||
        F.getStorageClass() == SC_Static) {
      reportError(S.Context, Attr.getLoc(),
                  "[[cxo::device_function]] is for extern \"C\" functions with fixed parameters, "
                  "which are shared with CUDA; a kernel calls other functions with no mark");
      return AttributeNotApplied;
    }
    const auto Check = [&](QualType Type, SourceLocation Where) {
      if (!Type->isVoidType() && !crossesToCuda(Type, S.Context))
        reportError(S.Context, Where,
                    "%0 cannot pass between cxo and CUDA; use integers of up to 64 bits, float, "
                    "double, and pointers or references to data")
            << Type;
    };
    Check(F.getReturnType(), F.getLocation());
    for (const ParmVarDecl *Param : F.parameters())
      Check(Param->getType(), Param->getLocation());
    return FunctionAttribute::handleDeclAttribute(S, D, Attr);
  }
};

struct TileKernelAttribute : KernelAttribute {
  TileKernelAttribute() : KernelAttribute("cxo::tile_kernel") {}

  AttrHandling handleDeclAttribute(Sema &S, Decl *D, const ParsedAttr &Attr) const override {
    // Its launch decides which kind of kernel a lambda is.
    if (const auto *Method = dyn_cast<CXXMethodDecl>(D); Method && Method->getParent()->isLambda())
      return AttributeApplied;
    D->addAttr(S.CreateAnnotationAttr(Attr, (Prefix + "kernel").str(), {}));
    return KernelAttribute::handleDeclAttribute(S, D, Attr);
  }
};

struct TileOccupancyAttribute : FunctionAttribute {
  TileOccupancyAttribute() : FunctionAttribute("cxo::tile_occupancy", 1, 0) {}
};

struct TileClusterAttribute : FunctionAttribute {
  TileClusterAttribute() : FunctionAttribute("cxo::tile_cluster", 1, 0) {}
};

struct TileWarpsAttribute : FunctionAttribute {
  TileWarpsAttribute() : FunctionAttribute("cxo::tile_warps", 1, 0) {}
};

struct TileAlignedAttribute : FunctionAttribute {
  TileAlignedAttribute() : FunctionAttribute("cxo::tile_aligned", 0, 0) {}
};

struct LaunchBoundsAttribute : FunctionAttribute {
  LaunchBoundsAttribute() : FunctionAttribute("cxo::launch_bounds", 1, 1) {}
};

struct ClusterDimsAttribute : FunctionAttribute {
  ClusterDimsAttribute() : FunctionAttribute("cxo::cluster_dims", 1, 2) {}
};

struct BlockDimsAttribute : FunctionAttribute {
  BlockDimsAttribute() : FunctionAttribute("cxo::block_dims", 1, 2) {}
};

struct UncheckedIndexingAttribute : FunctionAttribute {
  UncheckedIndexingAttribute() : FunctionAttribute("cxo::unchecked_indexing", 0, 0) {}
};

struct NoChecksInLoopsAttribute : FunctionAttribute {
  NoChecksInLoopsAttribute() : FunctionAttribute("cxo::no_checks_in_loops", 0, 0) {}
};

struct MayAliasAttribute : FunctionAttribute {
  MayAliasAttribute() : FunctionAttribute("cxo::may_alias", 0, 0) {}

  bool diagAppertainsToDecl(Sema &S, const ParsedAttr &Attr, const Decl *D) const override {
    const bool Fits = isa<FunctionDecl, ParmVarDecl>(D);
    if (!Fits)
      reportError(S.Context, Attr.getLoc(),
                  "[[cxo::may_alias]] applies only to kernels and their parameters");
    return Fits;
  }
};

} // namespace

void registerAttributes() {
  static const ParsedAttrInfoRegistry::Add<BlockDimsAttribute> Block("cxo::block_dims", "");
  static const ParsedAttrInfoRegistry::Add<MayAliasAttribute> Alias("cxo::may_alias", "");
  static const ParsedAttrInfoRegistry::Add<UncheckedIndexingAttribute> Unchecked(
      "cxo::unchecked_indexing", "");
  static const ParsedAttrInfoRegistry::Add<NoChecksInLoopsAttribute> Strict(
      "cxo::no_checks_in_loops", "");
  static const ParsedAttrInfoRegistry::Add<DeviceFunctionAttribute> Cuda("cxo::device_function",
                                                                         "");
  static const ParsedAttrInfoRegistry::Add<KernelAttribute> Kernel("cxo::kernel", "");
  static const ParsedAttrInfoRegistry::Add<LaunchBoundsAttribute> Bounds("cxo::launch_bounds", "");
  static const ParsedAttrInfoRegistry::Add<ClusterDimsAttribute> Cluster("cxo::cluster_dims", "");
  static const ParsedAttrInfoRegistry::Add<TileKernelAttribute> Tile("cxo::tile_kernel", "");
  static const ParsedAttrInfoRegistry::Add<TileOccupancyAttribute> Occupancy("cxo::tile_occupancy",
                                                                             "");
  static const ParsedAttrInfoRegistry::Add<TileClusterAttribute> Team("cxo::tile_cluster", "");
  static const ParsedAttrInfoRegistry::Add<TileWarpsAttribute> Warps("cxo::tile_warps", "");
  static const ParsedAttrInfoRegistry::Add<TileAlignedAttribute> Aligned("cxo::tile_aligned", "");
}

std::optional<SmallVector<std::int64_t, 3>> attributeOf(const Decl &D, StringRef Name) {
  for (const AnnotateAttr *Annotation : D.specific_attrs<AnnotateAttr>()) {
    if (StringRef Text = Annotation->getAnnotation(); !Text.consume_front(Prefix) || Text != Name)
      continue;
    SmallVector<std::int64_t, 3> Values;
    for (const Expr *Arg : Annotation->args()) {
      const auto Value =
          Arg->isValueDependent() ? std::nullopt : Arg->getIntegerConstantExpr(D.getASTContext());
      Values.push_back(Value ? Value->tryExtValue().value_or(-1) : -1);
    }
    return Values;
  }
  return std::nullopt;
}

StringRef roleOf(QualType Type) {
  if (const CXXRecordDecl *Class = Type->getAsCXXRecordDecl())
    for (const AnnotateAttr *Annotation : Class->specific_attrs<AnnotateAttr>())
      if (StringRef Text = Annotation->getAnnotation(); Text.consume_front(Prefix))
        return Text;
  return "";
}

} // namespace cxo
