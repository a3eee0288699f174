// Complex numbers as the C library passes them.
#pragma once

#include "runtime/device/math/Real.h"

namespace cxo::device {

template <class T> struct Complex {
  T Re;
  T Im;
};

template <class T> struct NativeComplex;
#define CXO_NATIVE(T)                                                                              \
  template <> struct NativeComplex<T> {                                                            \
    using Type = _Complex T;                                                                       \
  };
CXO_NATIVE(float)
CXO_NATIVE(double)
CXO_NATIVE(long double)
#undef CXO_NATIVE
template <class T> using Native = typename NativeComplex<T>::Type;

template <class T, class From> Native<T> toNative(Complex<From> Z) {
  return __builtin_complex(T(Z.Re), T(Z.Im));
}
template <class T, class From> Complex<T> fromNative(From Z) {
  return {T(__real__ Z), T(__imag__ Z)};
}

} // namespace cxo::device
