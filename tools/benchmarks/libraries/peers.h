// CUB and cuBLAS behind a C interface, so that one program can take turns between them and cxo.
// Each call queues its work on a CUDA stream, and a failure ends the program.
#pragma once

#include <cstddef>
#include <cstdint>

// x -> scale * x + shift. Composing these is associative and does not commute.
struct affine {
  std::uint32_t scale, shift;
};

#ifdef __CUDACC__
#define BOTH_SIDES __host__ __device__
#else
#define BOTH_SIDES
#endif

struct compose {
  BOTH_SIDES affine operator()(affine f, affine g) const {
    return {g.scale * f.scale, g.scale * f.shift + g.shift};
  }
};

struct scale_and_shift {
  float scale, shift;
  template <class T> BOTH_SIDES auto operator()(T x) const { return scale * x + shift; }
};

// The greatest value, and of equals the least tag.
struct tagged {
  std::uint32_t value, tag;
};

struct best {
  BOTH_SIDES tagged operator()(tagged a, tagged b) const {
    return a.value > b.value || (a.value == b.value && a.tag < b.tag) ? a : b;
  }
};

extern "C" {
void cub_transform_f32(void *stream, const float *in, float *out, int n, scale_and_shift f);
void cub_transform_f64(void *stream, const double *in, double *out, int n, scale_and_shift f);
void cub_transform_u8(void *stream, const std::uint8_t *in, float *out, int n, scale_and_shift f);
void cub_add_f32(void *stream, const float *a, const float *b, float *out, int n);
void cub_sum_f32(void *stream, const float *in, float *out, int n);
void cub_sum_f64(void *stream, const double *in, double *out, int n);
void cub_max_u32(void *stream, const std::uint32_t *in, std::uint32_t *out, int n);
void cub_sum_u8(void *stream, const std::uint8_t *in, std::uint32_t *out, int n);
void cub_best(void *stream, const tagged *in, tagged *out, int n);
void cub_scan_u8(void *stream, const std::uint8_t *in, std::uint8_t *out, int n);
void cub_scan_u32(void *stream, const std::uint32_t *in, std::uint32_t *out, int n);
void cub_scan_f32(void *stream, const float *in, float *out, int n);
void cub_scan_f64(void *stream, const double *in, double *out, int n);
void cub_scan_affine(void *stream, const affine *in, affine *out, int n);

// c = a * transpose(b), all bfloat16 and stored by rows, summed in float.
void cublas_gemm(void *stream, const void *a, const void *b, void *c, int m, int n, int k);
// The same with the fastest of the algorithms that cuBLASLt suggests, found at the first call.
void cublaslt_gemm(void *stream, const void *a, const void *b, void *c, int m, int n, int k);
}
