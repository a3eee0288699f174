// The libm functions that each target supplies: libdevice on a GPU, the host's libm on the CPU
// device. The device library defines all the others.
#pragma once

#include "llvm/ADT/StringRef.h"
#include "llvm/IR/Intrinsics.h"

namespace cxo {

struct MathFunction {
  /// The name of the `double` form.
  llvm::StringLiteral Name;
  /// What the optimiser knows it by, if anything.
  llvm::Intrinsic::ID Intrinsic = llvm::Intrinsic::not_intrinsic;
  /// Whether a GPU needs libdevice for it, having no instruction.
  bool InLibdevice = true;
};

inline constexpr MathFunction MathFunctions[] = {
    {"acos", llvm::Intrinsic::acos},
    {"acosh"},
    {"asin", llvm::Intrinsic::asin},
    {"asinh"},
    {"atan", llvm::Intrinsic::atan},
    {"atan2", llvm::Intrinsic::atan2},
    {"atanh"},
    {"cbrt"},
    {"ceil", llvm::Intrinsic::ceil, false},
    {"copysign", llvm::Intrinsic::copysign, false},
    {"cos", llvm::Intrinsic::cos},
    {"cosh", llvm::Intrinsic::cosh},
    {"erf"},
    {"erfc"},
    {"exp", llvm::Intrinsic::exp},
    {"exp10", llvm::Intrinsic::exp10},
    {"exp2", llvm::Intrinsic::exp2},
    {"expm1"},
    {"fabs", llvm::Intrinsic::fabs, false},
    {"fdim"},
    {"floor", llvm::Intrinsic::floor, false},
    {"fma", llvm::Intrinsic::fma, false},
    {"fmax", llvm::Intrinsic::maxnum, false},
    {"fmin", llvm::Intrinsic::minnum, false},
    {"fmod"},
    {"hypot"},
    {"j0"},
    {"j1"},
    {"jn"},
    {"ldexp", llvm::Intrinsic::ldexp},
    {"lgamma"},
    {"llrint", llvm::Intrinsic::llrint},
    {"llround", llvm::Intrinsic::llround},
    {"log", llvm::Intrinsic::log},
    {"log10", llvm::Intrinsic::log10},
    {"log1p"},
    {"log2", llvm::Intrinsic::log2},
    {"logb"},
    {"lrint", llvm::Intrinsic::lrint},
    {"lround", llvm::Intrinsic::lround},
    {"nearbyint", llvm::Intrinsic::nearbyint, false},
    {"nextafter"},
    {"pow", llvm::Intrinsic::pow},
    {"remainder"},
    {"rint", llvm::Intrinsic::rint, false},
    {"round", llvm::Intrinsic::round, false},
    {"roundeven", llvm::Intrinsic::roundeven, false},
    {"scalbn", llvm::Intrinsic::ldexp},
    {"sin", llvm::Intrinsic::sin},
    {"sinh", llvm::Intrinsic::sinh},
    {"sqrt", llvm::Intrinsic::sqrt, false},
    {"tan", llvm::Intrinsic::tan},
    {"tanh", llvm::Intrinsic::tanh},
    {"tgamma"},
    {"trunc", llvm::Intrinsic::trunc, false},
    {"y0"},
    {"y1"},
    {"yn"},
};

/// Null if there is none.
inline const MathFunction *mathFunctionFor(llvm::Intrinsic::ID Intrinsic) {
  for (const MathFunction &Each : MathFunctions)
    if (Intrinsic != llvm::Intrinsic::not_intrinsic && Each.Intrinsic == Intrinsic)
      return &Each;
  return nullptr;
}

} // namespace cxo
