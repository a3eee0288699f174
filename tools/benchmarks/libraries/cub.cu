// CUB at its best in ordinary use: 32-bit sizes, the entry points that it has tunings for, and
// workspace that is allocated once.
#include "peer_support.cuh"

#include <cub/device/device_reduce.cuh>
#include <cub/device/device_scan.cuh>
#include <cub/device/device_transform.cuh>

#define CUB(algorithm, ...)                                                                        \
  std::size_t bytes = workspace_bytes;                                                             \
  check(cub::algorithm(workspace(), bytes, __VA_ARGS__, cudaStream_t(stream)), #algorithm)

void cub_transform_f32(void *stream, const float *in, float *out, int n, scale_and_shift f) {
  check(cub::DeviceTransform::Transform(in, out, n, f, cudaStream_t(stream)), "Transform");
}
void cub_transform_f64(void *stream, const double *in, double *out, int n, scale_and_shift f) {
  check(cub::DeviceTransform::Transform(in, out, n, f, cudaStream_t(stream)), "Transform");
}
void cub_transform_u8(void *stream, const std::uint8_t *in, float *out, int n, scale_and_shift f) {
  check(cub::DeviceTransform::Transform(in, out, n, f, cudaStream_t(stream)), "Transform");
}
void cub_add_f32(void *stream, const float *a, const float *b, float *out, int n) {
  check(cub::DeviceTransform::Transform(cuda::std::tuple(a, b), out, n, cuda::std::plus<>(),
                                        cudaStream_t(stream)),
        "Transform");
}
void cub_sum_f32(void *stream, const float *in, float *out, int n) {
  CUB(DeviceReduce::Sum, in, out, n);
}
void cub_sum_f64(void *stream, const double *in, double *out, int n) {
  CUB(DeviceReduce::Sum, in, out, n);
}
void cub_max_u32(void *stream, const std::uint32_t *in, std::uint32_t *out, int n) {
  CUB(DeviceReduce::Max, in, out, n);
}
void cub_sum_u8(void *stream, const std::uint8_t *in, std::uint32_t *out, int n) {
  CUB(DeviceReduce::Sum, in, out, n);
}
void cub_best(void *stream, const tagged *in, tagged *out, int n) {
  CUB(DeviceReduce::Reduce, in, out, n, best(), tagged{});
}
void cub_scan_u8(void *stream, const std::uint8_t *in, std::uint8_t *out, int n) {
  CUB(DeviceScan::InclusiveSum, in, out, n);
}
void cub_scan_u32(void *stream, const std::uint32_t *in, std::uint32_t *out, int n) {
  CUB(DeviceScan::InclusiveSum, in, out, n);
}
void cub_scan_f32(void *stream, const float *in, float *out, int n) {
  CUB(DeviceScan::InclusiveSum, in, out, n);
}
void cub_scan_f64(void *stream, const double *in, double *out, int n) {
  CUB(DeviceScan::InclusiveSum, in, out, n);
}
void cub_scan_affine(void *stream, const affine *in, affine *out, int n) {
  CUB(DeviceScan::InclusiveScan, in, out, compose(), n);
}
