// Sizes are often written in the source, a few lines above the launch. The compiler can then build
// the forms of a kernel that the runtime would take a tenth of a second to. A wrong guess makes a
// form that no launch uses, so nothing here needs proof.
//
//   int taps = 7; ... launch<blur>(s, launch_config::for_elements(n), taps, in, out);
//   =>   the block is (256, 1, 1), and the first argument is 7
#include "parse/Launches.h"

#include "clang/AST/ASTContext.h"
#include "clang/AST/DeclTemplate.h"
#include "clang/AST/ExprCXX.h"

using namespace clang;

namespace cxo {
namespace {

constexpr std::size_t MostLaunches = 2, MostCalls = 16;
/// Of the fields of one launch's arguments, and of the expressions behind one field.
constexpr unsigned MostFields = 64, MostSteps = 64;

/// Indices of fields, from the outermost struct inwards.
using Path = ArrayRef<unsigned>;
using Guess = std::optional<llvm::APSInt>;

bool isNamed(const NamedDecl *D, StringRef Name) {
  return D && D->getIdentifier() && D->getName() == Name;
}

/// The type of a configuration's shapes, which adds only constructors to `dim3`.
bool isShape(const Expr &E) { return isNamed(E.getType()->getAsRecordDecl(), "launch_dim3"); }

/// The kernel, or the closure's class. Null if it is no launch.
const Decl *launchedBy(const FunctionDecl &Callee) {
  const TemplateArgumentList *Arguments = Callee.getTemplateSpecializationArgs();
  if (!isNamed(&Callee, "launch") || !Arguments ||
      !isNamed(dyn_cast<NamespaceDecl>(Callee.getDeclContext()), "cxo"))
    return nullptr;
  const TemplateArgument &First = Arguments->get(0);
  const Decl *Found = nullptr;
  if (First.getKind() == TemplateArgument::Declaration)
    Found = First.getAsDecl();
  else if (First.getKind() == TemplateArgument::Type)
    Found = First.getAsType()->getAsCXXRecordDecl();
  return Found ? Found->getCanonicalDecl() : nullptr;
}

void keepCommon(ExpectedLaunch &Kept, const ExpectedLaunch &Other) {
  if (Kept.Grid != Other.Grid)
    Kept.Grid = {};
  if (Kept.Block != Other.Block)
    Kept.Block = {};
  llvm::erase_if(Kept.Arguments, [&](const KernelArgument &Each) {
    return !llvm::is_contained(Other.Arguments, Each);
  });
}

} // namespace

class LaunchReader::Guesser {
public:
  Guesser(LaunchReader &File, const FunctionDecl &Kernel)
      : File(File), Kernel(Kernel), Context(Kernel.getASTContext()) {}

  /// The call ends with the configuration, and then an argument for each of the kernel's.
  ExpectedLaunch read(const CallExpr &Call) {
    ExpectedLaunch Found;
    if (Call.getNumArgs() <= Kernel.getNumParams())
      return Found;
    const unsigned First = Call.getNumArgs() - Kernel.getNumParams();
    if (const Expr *Config = Call.getArg(First - 1);
        isNamed(Config->getType()->getAsRecordDecl(), "launch_config")) {
      Found.Grid = dimensions(Config, 0);
      Found.Block = dimensions(Config, 1);
    }
    for (const auto [Index, Param] : llvm::enumerate(Kernel.parameters())) {
      const Expr *Passed = Call.getArg(First + Index);
      const QualType Type = Param->getType();
      if (Type->isIntegralOrEnumerationType() ||
          Context.hasSameUnqualifiedType(Type, Passed->getType()))
        addFields(Found, {static_cast<unsigned>(Index)}, Type, Passed, {});
    }
    return Found;
  }

private:
  std::array<unsigned, 3> dimensions(const Expr *Config, unsigned Field) {
    std::array<unsigned, 3> Found = {};
    for (const unsigned Axis : {0U, 1U, 2U}) {
      const Guess Extent = guess(Config, {Field, Axis});
      if (!Extent || Extent->isZero())
        return {};
      Found[Axis] = Extent->extOrTrunc(32).getZExtValue();
    }
    return Found;
  }

  void addFields(ExpectedLaunch &Found, KernelArgument Place, QualType Type, const Expr *Passed,
                 Path Within) {
    if (++Fields > MostFields)
      return;
    if (Type->isIntegralOrEnumerationType()) {
      Place.Size = Context.getTypeSizeInChars(Type).getQuantity();
      if (const Guess Value = guess(Passed, Within); Value && Place.Size <= 8) {
        Place.Value = Value->extOrTrunc(8 * Place.Size).getZExtValue();
        Found.Arguments.push_back(Place);
      }
    } else if (const RecordDecl *Struct = Type->getAsRecordDecl(); Struct && !Struct->isUnion()) {
      for (const FieldDecl *Field : Struct->fields()) {
        SmallVector<unsigned> Deeper(Within);
        Deeper.push_back(Field->getFieldIndex());
        const unsigned Offset = Place.Offset + Context.getFieldOffset(Field) / 8;
        if (!Field->isBitField())
          addFields(Found, {Place.Param, Offset}, Field->getType(), Passed, Deeper);
      }
    }
  }

  Guess guess(const Expr *E, Path Within) {
    Steps = 0;
    return valueOf(E, Within);
  }

  Guess valueOf(const Expr *E, Path Within) {
    if (!E || ++Steps > MostSteps || E->isValueDependent() || E->containsErrors())
      return std::nullopt;
    if (Expr::EvalResult Folded; E->EvaluateAsRValue(Folded, Context) && !Folded.HasSideEffects)
      return partOf(Folded.Val, Within);
    Guess Value = follow(*E->IgnoreParens(), Within);
    if (!Value || !Within.empty())
      return Value;
    if (!E->getType()->isIntegralOrEnumerationType() || E->getType()->isBooleanType())
      return std::nullopt;
    return llvm::APSInt(Value->extOrTrunc(Context.getIntWidth(E->getType())),
                        E->getType()->isUnsignedIntegerOrEnumerationType());
  }

  static Guess partOf(const APValue &Whole, Path Within) {
    if (Within.empty())
      return Whole.isInt() ? Guess(Whole.getInt()) : std::nullopt;
    if (Whole.isStruct() && Whole.getStructNumFields() == 0 && Whole.getStructNumBases() == 1)
      return partOf(Whole.getStructBase(0), Within);
    if (!Whole.isStruct() || Within[0] >= Whole.getStructNumFields())
      return std::nullopt;
    return partOf(Whole.getStructField(Within[0]), Within.drop_front());
  }

  /// One step towards the sources of an expression that is not constant.
  Guess follow(const Expr &E, Path Within) {
    if (const auto *Cast = dyn_cast<CastExpr>(&E))
      return Cast->path_empty() || isShape(*Cast->getSubExpr())
                 ? valueOf(Cast->getSubExpr(), Within)
                 : std::nullopt;
    if (const auto *Full = dyn_cast<FullExpr>(&E))
      return valueOf(Full->getSubExpr(), Within);
    if (const auto *Temporary = dyn_cast<MaterializeTemporaryExpr>(&E))
      return valueOf(Temporary->getSubExpr(), Within);
    if (const auto *Name = dyn_cast<DeclRefExpr>(&E))
      return valueOf(sourceOf(*Name->getDecl()), Within);
    if (const auto *Made = dyn_cast<CXXConstructExpr>(&E); Made && isShape(E) && Within.size() == 1)
      return Made->getNumArgs() == 3 ? valueOf(Made->getArg(Within[0]), {})
                                     : valueOf(Made->getArg(0), Within);
    if (const auto *Copy = dyn_cast<CXXConstructExpr>(&E))
      return Copy->getConstructor()->isCopyOrMoveConstructor() ? valueOf(Copy->getArg(0), Within)
                                                               : std::nullopt;
    if (const auto *List = dyn_cast<InitListExpr>(&E))
      return List->isTransparent() ? valueOf(List->getInit(0), Within)
                                   : elementOf(E, List->inits(), Within);
    if (const auto *List = dyn_cast<CXXParenListInitExpr>(&E))
      return elementOf(E, List->getInitExprs(), Within);
    if (const auto *Member = dyn_cast<MemberExpr>(&E))
      return memberOf(*Member, Within);
    if (const auto *Operator = dyn_cast<BinaryOperator>(&E))
      return resultOf(*Operator);
    if (const auto *Call = dyn_cast<CallExpr>(&E))
      return resultOf(*Call, Within);
    return std::nullopt;
  }

  /// Null unless it is a variable that keeps the value which one expression gives it.
  const Expr *sourceOf(const ValueDecl &Named) const {
    const auto *Var = dyn_cast<VarDecl>(&Named);
    if (!Var || (!Var->getType().getNonReferenceType().isConstQualified() &&
                 File.Changes.lookup(Var->getCanonicalDecl()) > 0))
      return nullptr;
    const auto *Param = dyn_cast<ParmVarDecl>(Var);
    if (!Param)
      return Var->getAnyInitializer();
    const auto *Owner = dyn_cast<FunctionDecl>(Param->getDeclContext());
    const CallExpr *Call = Owner ? File.OnlyCall.lookup(Owner->getCanonicalDecl()) : nullptr;
    if (!Call || Call->getNumArgs() < Owner->getNumParams())
      return nullptr;
    // An operator's call starts with its object.
    const bool Shifted =
        isa<CXXOperatorCallExpr>(Call) && Call->getNumArgs() > Owner->getNumParams();
    return Call->getArg(Param->getFunctionScopeIndex() + Shifted);
  }

  Guess elementOf(const Expr &List, ArrayRef<Expr *> Elements, Path Within) {
    if (Within.empty())
      return Elements.size() == 1 ? valueOf(Elements[0], Within) : std::nullopt;
    const CXXRecordDecl *Struct = List.getType()->getAsCXXRecordDecl();
    if (!Struct || Struct->getNumBases() + Within[0] >= Elements.size())
      return std::nullopt;
    return valueOf(Elements[Struct->getNumBases() + Within[0]], Within.drop_front());
  }

  Guess memberOf(const MemberExpr &Member, Path Within) {
    const auto *Field = dyn_cast<FieldDecl>(Member.getMemberDecl());
    if (!Field || Member.isArrow() || Field->getParent()->isUnion())
      return std::nullopt;
    SmallVector<unsigned> Deeper = {Field->getFieldIndex()};
    llvm::append_range(Deeper, Within);
    return valueOf(Member.getBase(), Deeper);
  }

  Guess resultOf(const BinaryOperator &Operator) {
    const Guess Left = valueOf(Operator.getLHS(), {}), Right = valueOf(Operator.getRHS(), {});
    if (!Left || !Right)
      return std::nullopt;
    const llvm::APSInt Other(Right->extOrTrunc(Left->getBitWidth()), Left->isUnsigned());
    switch (Operator.getOpcode()) {
    case BO_Add:
      return *Left + Other;
    case BO_Sub:
      return *Left - Other;
    case BO_Mul:
      return *Left * Other;
    case BO_Div:
      return Other.isZero() ? std::nullopt : Guess(*Left / Other);
    default:
      return std::nullopt;
    }
  }

  /// For a function that is one `return`.
  Guess resultOf(const CallExpr &Call, Path Within) {
    const FunctionDecl *Callee = Call.getDirectCallee();
    const auto *Body = Callee ? dyn_cast_or_null<CompoundStmt>(Callee->getBody()) : nullptr;
    const auto *Return =
        Body && Body->size() == 1 ? dyn_cast<ReturnStmt>(Body->body_front()) : nullptr;
    if (!Return)
      return std::nullopt;
    const Decl *Key = Callee->getCanonicalDecl();
    const CallExpr *Before = std::exchange(File.OnlyCall[Key], &Call);
    const Guess Result = valueOf(Return->getRetValue(), Within);
    File.OnlyCall[Key] = Before;
    return Result;
  }

  LaunchReader &File;
  const FunctionDecl &Kernel;
  const ASTContext &Context;
  unsigned Fields = 0, Steps = 0;
};

void LaunchReader::note(const Stmt &Next) {
  if (const auto *Name = dyn_cast<DeclRefExpr>(&Next); Name && isa<VarDecl>(Name->getDecl())) {
    ++Changes[Name->getDecl()->getCanonicalDecl()];
  } else if (const auto *Cast = dyn_cast<ImplicitCastExpr>(&Next)) {
    if (Cast->getCastKind() == CK_LValueToRValue || Cast->getType().isConstQualified())
      excuse(Cast->getSubExpr());
  } else if (const auto *Lambda = dyn_cast<LambdaExpr>(&Next)) {
    for (const Expr *Captured : Lambda->capture_inits())
      excuse(Captured);
  } else if (const auto *Call = dyn_cast<CallExpr>(&Next)) {
    noteCall(*Call);
  }
}

void LaunchReader::noteCall(const CallExpr &Call) {
  const FunctionDecl *Callee = Call.getDirectCallee();
  if (!Callee)
    return;
  const Decl *Launched = launchedBy(*Callee);
  if (!Launched) {
    // A lambda's statements come twice: in its function, and in the one around it.
    const auto Place = OnlyCall.try_emplace(Callee->getCanonicalDecl(), &Call).first;
    if (Place->second != &Call)
      Place->second = nullptr;
    return;
  }
  for (const Expr *Passed : Call.arguments())
    excuse(Passed);
  if (auto &Calls = Launches[Launched];
      Calls.size() < MostCalls && !llvm::is_contained(Calls, &Call))
    Calls.push_back(&Call);
}

/// If it names a variable or a part of one, that use changes nothing.
void LaunchReader::excuse(const Stmt *Use) {
  const auto IsBaseOfShape = [](const Stmt *Part) {
    const auto *Cast = dyn_cast_or_null<ImplicitCastExpr>(Part);
    return Cast && !Cast->path_empty() && isShape(*Cast->getSubExpr());
  };
  while (isa_and_present<MemberExpr, ParenExpr>(Use) || IsBaseOfShape(Use))
    Use = *Use->child_begin();
  if (const auto *Name = dyn_cast_or_null<DeclRefExpr>(Use))
    --Changes[Name->getDecl()->getCanonicalDecl()];
}

std::vector<ExpectedLaunch> LaunchReader::launchesOf(const FunctionDecl &Kernel) {
  const Decl *Launched = &Kernel;
  if (isNamed(&Kernel, "closure_kernel") && Kernel.getNumParams() > 0)
    Launched = Kernel.getParamDecl(0)->getType()->getAsCXXRecordDecl();
  std::vector<ExpectedLaunch> Found;
  for (const CallExpr *Call : Launches.lookup(Launched ? Launched->getCanonicalDecl() : nullptr))
    if (ExpectedLaunch Next = Guesser(*this, Kernel).read(*Call); !llvm::is_contained(Found, Next))
      Found.push_back(std::move(Next));
  if (Found.size() > MostLaunches) {
    for (const ExpectedLaunch &Each : llvm::drop_begin(Found))
      keepCommon(Found.front(), Each);
    Found.resize(1);
  }
  return Found;
}

} // namespace cxo
