// Checks the description of a tensor and has the driver encode it. The driver says only that a
// value is invalid, and the CPU device has no driver, so every rule is checked here first.
#include "runtime/Access.h"
#include "runtime/cuda/CudaDevice.h"

#include <cxo/tensor_map.hpp>

#include <algorithm>
#include <array>
#include <bit>

namespace cxo {
namespace {

using namespace rt;

constexpr unsigned MaxRank = 5, MaxStep = 8, MaxBox = 256;
constexpr std::uint64_t MaxExtent = std::uint64_t{1} << 32, StrideLimit = std::uint64_t{1} << 40;

template <class... Types> [[noreturn]] void invalid(const Types &...Parts) {
  fail(error_kind::invalid_argument, "cannot make the tensor map: ", Parts...);
}

/// Innermost first, as the driver takes it.
struct Layout {
  std::array<std::uint64_t, MaxRank> Extents = {}, ByteStrides = {};
  std::array<unsigned, MaxRank> Box = {}, Steps = {};
  std::array<int, MaxRank - 2> Lower = {}, Upper = {};
};

bool isInterleaved(const detail::tensor_description &Tensor) { return Tensor.element_bytes == 16; }

Layout checkLayout(const detail::tensor_description &Tensor) {
  const std::size_t *Given = Tensor.options->strides;
  for (unsigned Dim = Tensor.rank - 1; Dim < MaxRank - 1; ++Dim)
    if (Given[Dim] != 0)
      invalid("a tensor of ", Tensor.rank, " dimensions takes ", Tensor.rank - 1, " strides");
  const unsigned Stepped = Tensor.rank - !isInterleaved(Tensor);
  for (unsigned Dim = Stepped; Dim < MaxRank; ++Dim)
    if (Tensor.options->steps[Dim] > 1)
      invalid("this tensor takes ", Stepped, " steps");

  Layout Result;
  // Extents and strides are small enough that these cannot overflow.
  __uint128_t Last = 0, Dense = 1;
  for (unsigned Inner = 0; Inner < Tensor.rank; ++Inner) {
    const unsigned Dim = Tensor.rank - 1 - Inner;
    const std::uint64_t Extent = Tensor.extents[Dim];
    if (Extent == 0 || Extent > MaxExtent)
      invalid("dimension ", Dim, " has ", Extent, " elements, and must have from 1 to 2^32");
    const __uint128_t Stride = Inner > 0 && Given[Dim] != 0 ? Given[Dim] : Dense;
    if (Stride * Tensor.element_bytes >= StrideLimit)
      invalid("the stride of dimension ", Dim, " must be less than 2^40 bytes");
    const auto ByteStride = static_cast<std::uint64_t>(Stride * Tensor.element_bytes);
    if (Inner > 0 && ByteStride % 16 != 0)
      invalid("the stride of dimension ", Dim, " is ", ByteStride,
              " bytes, and must be a multiple of 16; pad the rows and set the option 'strides'");
    Result.Extents[Inner] = Extent;
    Result.ByteStrides[Inner] = ByteStride;
    Result.Steps[Inner] = std::max(Tensor.options->steps[Dim], 1U);
    if (Result.Steps[Inner] > MaxStep)
      invalid("the step of dimension ", Dim, " is ", Result.Steps[Inner], ", and must be at most ",
              MaxStep);
    Last += (Extent - 1) * Stride;
    Dense = Extent * Stride;
  }
  if (Last >= Tensor.size)
    invalid("the tensor reaches beyond the ", Tensor.size, " elements that it is given");
  return Result;
}

/// The driver's box counts the elements that steps skip, too.
void addBox(Layout &Shape, const detail::tensor_description &Tensor) {
  for (unsigned Inner = 0; Inner < Tensor.rank; ++Inner) {
    const unsigned Dim = Tensor.rank - 1 - Inner;
    Shape.Box[Inner] = Tensor.box_extents[Dim] * Shape.Steps[Inner];
    if (Shape.Box[Inner] > MaxBox)
      invalid("with its step, the box spans ", Shape.Box[Inner], " elements of dimension ", Dim,
              ", and may span ", MaxBox);
  }
  // The driver measures an interleaved row as if each of its elements were a single channel.
  constexpr std::array<unsigned, 10> Channels = {16, 8, 4, 4, 2, 2, 8, 4, 2, 8};
  if (const unsigned Multiple = Channels[static_cast<int>(Tensor.element)];
      isInterleaved(Tensor) && Shape.Box[0] % Multiple != 0)
    invalid("a row of this interleaved box must span a multiple of ", Multiple, " elements");
}

void addWindow(Layout &Shape, const detail::tensor_description &Tensor) {
  if (Shape.Steps[Tensor.rank - 1] != 1)
    invalid("an im2col_map cannot skip images; its first step must be 1");
  const unsigned Dims = Tensor.rank - 2;
  const int Limit = 1 << (16 / Dims - 1);
  for (unsigned Dim = 0; Dim < MaxRank - 2; ++Dim) {
    const int Lower = Tensor.window->lower[Dim], Upper = Tensor.window->upper[Dim];
    if (Dim >= Dims) {
      if (Lower != 0 || Upper != 0)
        invalid("the window has more than the images' ", Dims, " dimensions");
      continue;
    }
    if (std::min(Lower, Upper) < -Limit || std::max(Lower, Upper) >= Limit)
      invalid("the window's corners must be from ", -Limit, " to ", Limit - 1);
    if (static_cast<std::int64_t>(Tensor.extents[Dim + 1]) + Upper <= Lower)
      invalid("the window is empty in the tensor's dimension ", Dim + 1);
    Shape.Lower[Dims - 1 - Dim] = Lower;
    Shape.Upper[Dims - 1 - Dim] = Upper;
  }
}

void checkOptions(const detail::tensor_description &Tensor) {
  if (reinterpret_cast<std::uintptr_t>(Tensor.data) % 16 != 0)
    invalid("its elements must start at a multiple of 16 bytes");
  if (const unsigned Fetch = Tensor.options->fetch_bytes;
      Fetch != 0 && Fetch != 64 && Fetch != 128 && Fetch != 256)
    invalid("fetch_bytes is ", Fetch, ", and must be 0, 64, 128 or 256");
  if (Tensor.options->fill_with_nan && Tensor.element < detail::tensor_element::f16)
    invalid("fill_with_nan needs floating-point elements of at least 16 bits");
}

} // namespace

void detail::encode_tensor_map(const stream &s, const tensor_description &tensor, void *encoded) {
  Device &Target = access::get(s).Owner;
  Layout Shape = checkLayout(tensor);
  if (tensor.window)
    addWindow(Shape, tensor);
  else
    addBox(Shape, tensor);
  checkOptions(tensor);
  if (!Target.Info.IsGpu)
    return;

  auto &Gpu = static_cast<cuda::CudaDevice &>(Target);
  if (Gpu.Info.Arch < 90)
    fail(error_kind::unsupported, Gpu.Info.Name, " has no TMA; it needs sm_90");
  // The driver numbers both in doublings: 32, 64 and 128 bytes, and 64, 128 and 256.
  const int Swizzle = std::bit_width(static_cast<unsigned>(tensor.pattern) / 32);
  const int Fetch = std::bit_width(tensor.options->fetch_bytes / 64);
  const cuda::CudaDevice::Scope Bound(Gpu);
  const auto Element = static_cast<int>(tensor.element);
  void *Data = const_cast<void *>(tensor.data);
  if (tensor.window)
    Gpu.check(Gpu.Api.cuTensorMapEncodeIm2col(
                  encoded, Element, tensor.rank, Data, Shape.Extents.data(),
                  Shape.ByteStrides.data() + 1, Shape.Lower.data(), Shape.Upper.data(),
                  tensor.box_extents[1], tensor.box_extents[0], Shape.Steps.data(),
                  /*Interleave=*/0, Swizzle, Fetch, tensor.options->fill_with_nan),
              "cuTensorMapEncodeIm2col");
  else
    Gpu.check(Gpu.Api.cuTensorMapEncodeTiled(
                  encoded, Element, tensor.rank, Data, Shape.Extents.data(),
                  Shape.ByteStrides.data() + 1, Shape.Box.data(), Shape.Steps.data(),
                  isInterleaved(tensor), Swizzle, Fetch, tensor.options->fill_with_nan),
              "cuTensorMapEncodeTiled");
}

} // namespace cxo
