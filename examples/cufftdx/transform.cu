#if __has_include(<cufftdx.hpp>)
#define CUFFTDX_DISABLE_CUTLASS_DEPENDENCY
#include <cufftdx.hpp>

// Transforms one thread's 16 complex numbers in place.
extern "C" __device__ bool transform(void *values) {
  using namespace cufftdx;
  using fft = decltype(Thread() + Size<16>() + Type<fft_type::c2c>() +
                       Direction<fft_direction::forward>() + Precision<float>());
  fft().execute(static_cast<fft::value_type *>(values));
  return true;
}
#else
extern "C" __device__ bool transform(void *) { return false; }
#endif
