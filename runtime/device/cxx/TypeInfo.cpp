// Run-time type information as the Itanium C++ ABI lays it out, and `dynamic_cast`.
//
// Only exception handling calls the virtual functions of a `type_info`, so its vtables here hold no
// functions, just a number that tells the kinds apart.

#include "runtime/device/support/Fault.h"

namespace cxo::device {

enum class TypeKind : std::uint8_t {
  Fundamental,
  Pointer,
  MemberPointer,
  Array,
  Function,
  Enum,
  ClassWithoutBases,
  ClassWithOneBase,
  ClassWithBases,
};

struct TypeVtable {
  std::ptrdiff_t OffsetToTop;
  const void *Type;
  alignas(8) TypeKind Kind;
};

struct TypeInfo {
  const TypeKind *Kind;
  const char *Name;
};

struct PointerInfo {
  TypeInfo Type;
  unsigned Qualifiers;
  const TypeInfo *Pointee;
};

#define CXO_VTABLE(Kind, Mangled)                                                                  \
  extern const TypeVtable Kind##Vtable asm("_ZTVN10__cxxabiv1" Mangled "_type_infoE");             \
  const TypeVtable Kind##Vtable{0, nullptr, TypeKind::Kind};
CXO_VTABLE(Fundamental, "23__fundamental")
CXO_VTABLE(Pointer, "19__pointer")
CXO_VTABLE(MemberPointer, "29__pointer_to_member")
CXO_VTABLE(Array, "17__array")
CXO_VTABLE(Function, "20__function")
CXO_VTABLE(Enum, "16__enum")
CXO_VTABLE(ClassWithoutBases, "17__class")
CXO_VTABLE(ClassWithOneBase, "20__si_class")
CXO_VTABLE(ClassWithBases, "21__vmi_class")

/// For T, T* and const T*, by T's mangled name.
#define CXO_FUNDAMENTAL(T)                                                                         \
  extern const TypeInfo Plain##T asm("_ZTI" #T);                                                   \
  extern const PointerInfo Pointer##T asm("_ZTIP" #T);                                             \
  extern const PointerInfo ConstPointer##T asm("_ZTIPK" #T);                                       \
  const TypeInfo Plain##T{&FundamentalVtable.Kind, #T};                                            \
  const PointerInfo Pointer##T{{&PointerVtable.Kind, "P" #T}, 0, &Plain##T};                       \
  const PointerInfo ConstPointer##T{{&PointerVtable.Kind, "PK" #T}, 1, &Plain##T};
#define CXO_FIVE(A, B, C, D, E)                                                                    \
  CXO_FUNDAMENTAL(A) CXO_FUNDAMENTAL(B) CXO_FUNDAMENTAL(C) CXO_FUNDAMENTAL(D) CXO_FUNDAMENTAL(E)
CXO_FIVE(v, b, c, a, h)
CXO_FIVE(s, t, i, j, l)
CXO_FIVE(m, x, y, n, o)
CXO_FIVE(f, d, e, g, Dh)
CXO_FIVE(w, Du, Ds, Di, Dn)

namespace {

struct BaseInfo {
  enum : std::uint8_t { Virtual = 1, Public = 2, OffsetShift = 8 };
  const TypeInfo *Type;
  long OffsetAndFlags;
};

struct OneBaseInfo {
  TypeInfo Type;
  const TypeInfo *Base;
};

/// Followed by `Count` of `BaseInfo`.
struct BasesInfo {
  TypeInfo Type;
  unsigned Flags;
  unsigned Count;
};

/// The rule of libstdc++'s `type_info::operator==`.
bool sameType(const TypeInfo *A, const TypeInfo *B) {
  return A->Name == B->Name || (A->Name[0] != '*' && __builtin_strcmp(A->Name, B->Name) == 0);
}

const char *vtableOf(const char *Object) { return *reinterpret_cast<const char *const *>(Object); }

/// A subobject, and the path by which it was reached from the complete object.
struct Subobject {
  const TypeInfo *Type;
  const char *Address;
  /// The target subobject on the path, if the path is public from there on.
  const char *Target;
  bool Public;
  unsigned NextBase;

  unsigned baseCount() const {
    if (*Type->Kind == TypeKind::ClassWithBases)
      return reinterpret_cast<const BasesInfo *>(Type)->Count;
    return *Type->Kind == TypeKind::ClassWithOneBase;
  }

  Subobject base(unsigned Index) const {
    if (*Type->Kind == TypeKind::ClassWithOneBase)
      return {reinterpret_cast<const OneBaseInfo *>(Type)->Base, Address, Target, Public, 0};
    const BaseInfo Base =
        reinterpret_cast<const BaseInfo *>(reinterpret_cast<const BasesInfo *>(Type) + 1)[Index];
    long Offset = Base.OffsetAndFlags >> BaseInfo::OffsetShift;
    if (Base.OffsetAndFlags & BaseInfo::Virtual)
      Offset = *reinterpret_cast<const long *>(vtableOf(Address) + Offset);
    const bool Open = Base.OffsetAndFlags & BaseInfo::Public;
    return {Base.Type, Address + Offset, Open ? Target : nullptr, Public && Open, 0};
  }
};

/// A subobject, if just one was found.
struct Candidate {
  const char *Address = nullptr;
  bool Ambiguous = false;

  void add(const char *Found) {
    Ambiguous |= Address && Address != Found;
    Address = Found;
  }
  const char *unique() const { return Ambiguous ? nullptr : Address; }
};

/// Only a class with several bases takes a level.
constexpr int DeepestBranching = 16;

} // namespace

extern "C" {

[[gnu::noinline]] const void *__dynamic_cast(const char *Source, const TypeInfo *SourceType,
                                             const TypeInfo *TargetType, std::ptrdiff_t) noexcept {
  const auto *Prefix = reinterpret_cast<const TypeVtable *>(vtableOf(Source) - 16);
  Subobject Path[DeepestBranching];
  int Depth = 0;
  Subobject At{static_cast<const TypeInfo *>(Prefix->Type), Source + Prefix->OffsetToTop, nullptr,
               true, 0};
  Candidate Downcast;
  Candidate Crosscast;
  bool SourceIsPublic = false;
  bool TargetIsPublic = false;
  for (;;) {
    if (sameType(At.Type, TargetType)) {
      At.Target = At.Address;
      Crosscast.add(At.Address);
      TargetIsPublic |= At.Public;
    } else if (At.Address == Source && sameType(At.Type, SourceType)) {
      SourceIsPublic |= At.Public;
      if (At.Target)
        Downcast.add(At.Target);
    }

    if (At.baseCount() == 0) {
      if (Depth == 0)
        break;
      At = Path[--Depth];
    }
    const unsigned Index = At.NextBase++;
    if (At.NextBase < At.baseCount()) {
      if (Depth == DeepestBranching)
        fault("dynamic_cast met multiple inheritance more than 16 levels deep");
      Path[Depth++] = At;
    }
    At = At.base(Index);
  }
  if (Downcast.Address)
    return Downcast.unique();
  return SourceIsPublic && TargetIsPublic ? Crosscast.unique() : nullptr;
}
}

} // namespace cxo::device
