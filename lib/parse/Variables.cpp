// Records what a static variable's C++ type says about copying it to a device.
#include "ir/Marks.h"
#include "parse/Parse.h"
#include "parse/Report.h"

#include "clang/AST/DeclCXX.h"
#include "clang/AST/DeclTemplate.h"
#include "clang/AST/ExprCXX.h"
#include "clang/AST/RecordLayout.h"
#include "llvm/ADT/SmallPtrSet.h"
#include "llvm/IR/GlobalVariable.h"

using namespace clang;

namespace cxo {
namespace {

/// A variable with more pointers than this counts as opaque.
constexpr std::size_t MostPointers = 4096;

/// Whether `Holds` is true of `Type`, or of an element, base or member at any depth.
bool anyPart(const ASTContext &Context, QualType Type, llvm::function_ref<bool(QualType)> Holds) {
  Type = Context.getBaseElementType(Type);
  if (Holds(Type))
    return true;
  const CXXRecordDecl *Class = Type->getAsCXXRecordDecl();
  if (!Class || !Class->hasDefinition())
    return false;
  const auto Within = [&](QualType Inner) { return anyPart(Context, Inner, Holds); };
  return any_of(Class->bases(), [&](const auto &Base) { return Within(Base.getType()); }) ||
         any_of(Class->fields(), [&](const FieldDecl *Field) { return Within(Field->getType()); });
}

bool mayHoldAddress(const ASTContext &Context, QualType Type) {
  return anyPart(Context, Type, [](QualType Part) {
    if (const auto *Atomic = Part->getAs<AtomicType>())
      Part = Atomic->getValueType();
    const CXXRecordDecl *Class = Part->getAsCXXRecordDecl();
    return Part->isIncompleteType() || Part->isFunctionType() || Part->isPointerType() ||
           Part->isReferenceType() || Part->isMemberFunctionPointerType() ||
           (Class && Class->isDynamicClass());
  });
}

/// Collects the offsets of pointers to plain constant data. False if there is any other address.
bool findPointers(const ASTContext &Context, QualType Type, std::uint64_t Offset,
                  std::vector<std::uint64_t> &Found) {
  if (!mayHoldAddress(Context, Type))
    return true;
  if (Type->isPointerType() || Type->isReferenceType()) {
    Found.push_back(Offset);
    const QualType Pointee = Type->getPointeeType();
    return Found.size() <= MostPointers && Pointee.isConstant(Context) &&
           !mayHoldAddress(Context, Pointee);
  }
  if (const ConstantArrayType *Array = Context.getAsConstantArrayType(Type)) {
    const std::uint64_t Stride = Context.getTypeSizeInChars(Array->getElementType()).getQuantity();
    for (std::uint64_t Index = 0; Index < Array->getZExtSize(); ++Index)
      if (!findPointers(Context, Array->getElementType(), Offset + Index * Stride, Found))
        return false;
    return true;
  }

  const CXXRecordDecl *Class = Type->getAsCXXRecordDecl();
  if (!Class || !Class->hasDefinition() || Class->isUnion() || Class->isDynamicClass())
    return false;
  const ASTRecordLayout &Layout = Context.getASTRecordLayout(Class);
  for (const CXXBaseSpecifier &Base : Class->bases()) {
    const CharUnits At = Layout.getBaseClassOffset(Base.getType()->getAsCXXRecordDecl());
    if (!findPointers(Context, Base.getType(), Offset + At.getQuantity(), Found))
      return false;
  }
  return all_of(Class->fields(), [&](const FieldDecl *Field) {
    const std::uint64_t At = Layout.getFieldOffset(Field->getFieldIndex()) / Context.getCharWidth();
    return findPointers(Context, Field->getType(), Offset + At, Found);
  });
}

/// Whether a const object of this type still lets its user change what it points to. A class that
/// defines its own copying is taken to own its memory and to guard it, as containers do.
bool isShallow(const ASTContext &Context, QualType Type,
               llvm::SmallPtrSetImpl<const Decl *> &Seen) {
  Type = Context.getBaseElementType(Type);
  if (Type->isPointerType() || Type->isReferenceType())
    return !Type->getPointeeType().isConstant(Context) && !Type->getPointeeType()->isFunctionType();
  const CXXRecordDecl *Class = Type->getAsCXXRecordDecl();
  if (!Class || !Class->hasDefinition() || !Seen.insert(Class).second)
    return false;
  const auto Within = [&](QualType Inner) { return isShallow(Context, Inner, Seen); };
  if (none_of(Class->ctors(), [](const CXXConstructorDecl *Constructor) {
        return Constructor->isCopyConstructor() && Constructor->isUserProvided();
      }))
    return any_of(Class->bases(), [&](const auto &Base) { return Within(Base.getType()); }) ||
           any_of(Class->fields(),
                  [&](const FieldDecl *Field) { return Within(Field->getType()); });
  const auto *Instance = dyn_cast<ClassTemplateSpecializationDecl>(Class);
  return Instance &&
         any_of(Instance->getTemplateArgs().asArray(), [&](const TemplateArgument &Arg) {
           return Arg.getKind() == TemplateArgument::Type && Within(Arg.getAsType());
         });
}

bool isConst(const ASTContext &Context, QualType Type) {
  if (Type->isReferenceType())
    return true;
  const CXXRecordDecl *Class = Context.getBaseElementType(Type)->getAsCXXRecordDecl();
  return Type.isConstant(Context) &&
         !(Class && Class->hasDefinition() && Class->hasMutableFields());
}

/// libstdc++ does not declare it const, but nothing ever writes it.
bool isNoopCoroutineFrame(const VarDecl &Declared) {
  return Declared.getIdentifier() && Declared.getName() == "_S_fr" &&
         Declared.getDeclContext()->getEnclosingNamespaceContext()->isStdNamespace();
}

/// Whether `Init` reads the parameters or local variables of the function around it.
bool dependsOnCall(const Expr &Init, const DeclContext *Function) {
  for (SmallVector<const Stmt *, 32> Stack = {&Init}; !Stack.empty();) {
    const Stmt *Next = Stack.pop_back_val();
    if (isa<CXXThisExpr>(Next) &&
        cast<Expr>(Next)->getType()->getPointeeCXXRecordDecl() == Function->getParent())
      return true;
    const auto *Use = dyn_cast<DeclRefExpr>(Next);
    const auto *Var = Use && !Use->isNonOdrUse() ? dyn_cast<VarDecl>(Use->getDecl()) : nullptr;
    if (Var && Var->hasLocalStorage() && Var->getDeclContext()->Encloses(Function)) {
      // Tags and policies carry no value.
      const CXXRecordDecl *Class = Var->getType().getNonReferenceType()->getAsCXXRecordDecl();
      if (!Class || !Class->hasDefinition() || !Class->isEmpty())
        return true;
    }
    for (const Stmt *Child : Next->children())
      if (Child)
        Stack.push_back(Child);
  }
  return false;
}

} // namespace

void checkSharedVariable(const VarDecl &Declared) {
  const ASTContext &Context = Declared.getASTContext();
  const QualType Type = Declared.getType();
  if (!anyPart(Context, Type, [](QualType Part) { return roleOf(Part) == "shared"; }))
    return;
  const auto *Construction = dyn_cast_or_null<CXXConstructExpr>(Declared.getInit());
  const bool Uninitialised =
      !Declared.hasInit() ||
      (Construction && Construction->getConstructor()->isTrivial() &&
       Construction->getParenOrBraceRange().isInvalid() && Construction->getNumArgs() == 0);
  if (Declared.getStorageDuration() != SD_Static)
    reportError(Context, Declared.getLocation(),
                "shared memory belongs to the whole block, so %0 must be static")
        << &Declared;
  else if (roleOf(Context.getBaseElementType(Type)) != "shared")
    reportError(Context, Declared.getLocation(),
                "%0 has a member that lives in shared memory; make each a static variable of its "
                "own, or put the whole struct in one")
        << &Declared;
  else if (!Uninitialised)
    reportError(Context, Declared.getLocation(),
                "shared memory is uninitialised, so %0 cannot have an initialiser; let the threads "
                "fill it, then call cxo::block::sync()")
        << &Declared;
}

void annotateVariable(llvm::GlobalVariable &Var, const VarDecl &Declared) {
  const ASTContext &Context = Declared.getASTContext();
  const VarDecl *Definition = Declared.getDefinition();
  const QualType Type = (Definition ? *Definition : Declared).getType();
  Var.addAttribute(mark::SourceName, Declared.isStaticLocal()
                                         ? Declared.getNameAsString()
                                         : Declared.getQualifiedNameAsString());
  if (Var.isConstant() && Var.hasDefinitiveInitializer() &&
      roleOf(Context.getBaseElementType(Type)).empty())
    return;

  checkSharedVariable(Declared);
  const StringRef Role = roleOf(Context.getBaseElementType(Type));
  if (Role == "shared" || Role == "global" || Role == "constant") {
    Var.addAttribute(mark::Role, Role);
    if (Role != "shared" && Type->isArrayType())
      reportError(Context, Declared.getLocation(),
                  "%0 is an array of device variables; declare one that holds a std::array")
          << &Declared;
    return;
  }
  if (anyPart(Context, Type,
              [](QualType Part) { return roleOf(Part) == "global" || roleOf(Part) == "constant"; }))
    reportError(Context, Declared.getLocation(),
                "%0 has a device variable as a member; declare that member static")
        << &Declared;

  const bool Dynamic =
      Definition && Definition->hasInit() && !Definition->hasConstantInitialization();
  const bool FromCaller = Dynamic && Declared.isStaticLocal() &&
                          dependsOnCall(*Definition->getInit(), Declared.getDeclContext());
  llvm::SmallPtrSet<const Decl *, 8> Seen;
  if ((isConst(Context, Type) || isNoopCoroutineFrame(Declared)) && !FromCaller &&
      !(Dynamic && isShallow(Context, Type, Seen)))
    Var.addAttribute(mark::Const);
  if (Declared.isStaticLocal())
    Var.addAttribute(mark::Local);
  if (Dynamic)
    Var.addAttribute(mark::Dynamic, FromCaller                  ? "caller"
                                    : Definition->isFirstDecl() ? "first"
                                                                : "");

  std::vector<std::uint64_t> Offsets;
  if (Type->isIncompleteType() || !findPointers(Context, Type, 0, Offsets)) {
    Var.addAttribute(mark::Opaque);
  } else if (!Offsets.empty()) {
    std::string List;
    llvm::raw_string_ostream Out(List);
    llvm::interleave(Offsets, Out, ",");
    Var.addAttribute(mark::Pointers, List);
  }
}

} // namespace cxo
