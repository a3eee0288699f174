// The assembler has two freedoms that constants could make it use differently.
//
// It may fuse a product and a sum that name no rounding. cxo names it, but inline PTX need not, and
// such kernels are refused.
//
// It evaluates an approximate instruction with a constant operand more exactly than the GPU would.
// An operand that is a variable in the original, and might now become a constant, is hidden from
// it:
//
//   ex2.approx.f32 %r2, %r1;   =>   ld.const.b32 t, [zero]; xor.b32 t, t, %r1; ex2.approx.f32 %r2,
//   t;
#include "runtime/cuda/PtxRounding.h"

#include "runtime/Error.h"

#include <algorithm>
#include <set>

namespace cxo::rt::cuda::ptx {
namespace {

using Names = std::set<std::string, std::less<>>;

bool isAmong(std::string_view Word, std::initializer_list<std::string_view> Words) {
  return std::ranges::find(Words, Word) != Words.end();
}

bool isFloat(const Statement &Each) {
  return Each.type().starts_with('f') || Each.type().starts_with("bf");
}

bool isApproximate(const Statement &Each) {
  return Each.Operands.size() > 1 && (Each.has("approx") || Each.has("full"));
}

/// Whether its result follows from its operands alone.
bool isPure(const Statement &Each) {
  return !Each.Fixed &&
         isAmong(Each.operation(),
                 {"abs", "add",  "and",  "bfe", "copysign", "cos",  "cvt",  "div", "ex2",
                  "fma", "lg2",  "mad",  "max", "min",      "mov",  "mul",  "neg", "not",
                  "or",  "prmt", "rcp",  "rem", "rsqrt",    "selp", "setp", "shf", "shl",
                  "shr", "sin",  "sqrt", "sub", "tanh",     "xor"});
}

void refuseFusion(const Function &Code) {
  const auto Unrounded = [&](std::initializer_list<std::string_view> Operations) {
    return std::ranges::any_of(Code.Body, [&](const Statement &Each) {
      return isAmong(Each.operation(), Operations) && isFloat(Each) && !Each.has("rn") &&
             !Each.has("rz") && !Each.has("rm") && !Each.has("rp");
    });
  };
  if (Unrounded({"mul"}) && Unrounded({"add", "sub"}))
    throw Unsuitable("it has products and sums with no fixed rounding");
}

/// What the assembler can know of each register's value.
class Origins {
public:
  Origins(const Function &Code, bool IsEntry) : Code(Code), IsEntry(IsEntry) {
    const Writers Written = writersIn(Code);
    for (const auto &[Register, Statements] : Written)
      Unknowable.insert(Register);
    settle(Literal, true, [&](const Statement &Each, std::string_view Result) {
      return Written.find(Result)->second.size() == 1 && isPure(Each) && sources(Each).empty();
    });
    settle(Varying, true, [&](const Statement &Each, std::string_view) {
      return !isPure(Each) || std::ranges::any_of(sources(Each), [&](std::string_view Source) {
        return Varying.contains(Source) || !Written.contains(Source);
      });
    });
    settle(Unknowable, false,
           [&](const Statement &Each, std::string_view) { return !staysUnknown(Each); });
  }

  /// The same constant before and after.
  Names Literal;
  /// Takes, at least at times, a value that is not known when the original is assembled.
  Names Varying;
  /// Never known, whatever the integers are.
  Names Unknowable;

private:
  /// Adds or removes the results that pass `Test`, until nothing changes.
  template <class Predicate> void settle(Names &Set, bool Add, Predicate Test) {
    for (bool Changed = true; Changed;) {
      Changed = false;
      for (const Statement &Each : Code.Body) {
        for (const std::string_view Result : Each.results()) {
          if (Set.contains(Result) == Add || !Test(Each, Result))
            continue;
          if (Add)
            Set.emplace(Result);
          else
            Set.erase(Set.find(Result));
          Changed = true;
        }
      }
    }
  }

  /// Its operands, constants aside.
  std::vector<std::string_view> sources(const Statement &Each) const {
    std::vector<std::string_view> Found;
    for (std::size_t Index = 1; Index < Each.Operands.size(); ++Index)
      for (const std::string_view Word : wordsOf(Each.Operands[Index]))
        if ((Word[0] < '0' || Word[0] > '9') && !Literal.contains(Word))
          Found.push_back(Word);
    return Found;
  }

  bool staysUnknown(const Statement &Each) const {
    const auto Unknown = [&](std::string_view Source) { return Unknowable.contains(Source); };
    const std::string_view Operation = Each.operation();
    if (Operation == "ld" || Operation == "atom")
      return !Each.Fixed && (Each.has("global") || Each.has("shared") || Each.has("const") ||
                             (IsEntry && Each.has("param") &&
                              Each.Operands.back().find("retval") == std::string::npos));
    if (Operation == "selp" && Each.Operands.size() == 4)
      return Unknown(Each.Operands[1]) && Unknown(Each.Operands[2]);
    const std::vector<std::string_view> Sources = sources(Each);
    // An integer times 0 is known, and a floating-point number times 0 is not.
    if (isFloat(Each) && isAmong(Operation, {"add", "sub", "mul", "fma", "div"}))
      return std::ranges::any_of(Sources, Unknown);
    return (isPure(Each) || Operation == "shfl") && !Sources.empty() &&
           std::ranges::all_of(Sources, Unknown);
  }

  const Function &Code;
  bool IsEntry;
};

} // namespace

bool keepRounding(Function &Code, bool IsEntry, std::string_view Zero) {
  refuseFusion(Code);
  if (std::ranges::none_of(Code.Body, isApproximate))
    return false;

  const Origins Known(Code, IsEntry);
  bool Hid = false;
  for (Statement &Each : Code.Body) {
    if (!isApproximate(Each))
      continue;
    // Of a division, only the divisor goes through an approximation.
    std::string &Operand = Each.Operands.back();
    if (Operand.find_first_of("-0123456789") == 0 || Known.Literal.contains(Operand) ||
        Known.Unknowable.contains(Operand))
      continue;
    // A loop's counter, say. The original's may or may not have become constants.
    if (!Known.Varying.contains(Operand))
      throw Unsuitable("it approximates a function of constants that change");
    const std::string_view Type = Each.type();
    const char *Bits = Type == "f64" ? ".b64" : Type.ends_with("16") ? ".b16" : ".b32";
    Each.Before += concat(".reg ", Bits, " %cxo_hidden; ld.const", Bits, " %cxo_hidden, [", Zero,
                          "]; xor", Bits, " %cxo_hidden, %cxo_hidden, ", Operand, "; ");
    Operand = "%cxo_hidden";
    Hid = true;
  }
  return Hid;
}

} // namespace cxo::rt::cuda::ptx
