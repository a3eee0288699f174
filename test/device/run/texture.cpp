// Textures and surfaces of each geometry, made with the driver's C interface.
// REQUIRES: gpu, cuda-headers
// RUN: %cxx -O1 -isystem %cuda-headers %s -o %t
// RUN: %run CXO_DEVICE=cuda %t
#include "../Inputs/compare.hpp"

#include <cxo/texture.hpp>

#include <cuda.h>
#include <dlfcn.h>

#include <algorithm>
#include <cstdlib>

using namespace cxo;
using namespace test;
using enum geometry;

// The driver is there only at run time. Its header gives most functions a longer name.
#define QUOTED(name) #name
#define DRIVER(name, ...) call<decltype(name)>(QUOTED(name), __VA_ARGS__)

template <class Function, class... Args> void call(const char *name, Args... args) {
  static void *const library = dlopen("libcuda.so.1", RTLD_NOW);
  if (const CUresult result = reinterpret_cast<Function *>(dlsym(library, name))(args...)) {
    std::printf("%s gave %d\n", name, result);
    std::exit(1);
  }
}

using texel = vec<float, 2>;
constexpr unsigned side = 4;

// It is linear, so a filter gives the same between the elements.
constexpr texel texel_at(float x, float y, float z) { return {x + 8 * y + 64 * z, 9 - x}; }

CUDA_ARRAY3D_DESCRIPTOR description(unsigned height, unsigned depth, unsigned flags) {
  return {side, height, depth, CU_AD_FORMAT_FLOAT, 2, flags | CUDA_ARRAY3D_SURFACE_LDST};
}

CUDA_RESOURCE_DESC resource_of(CUarray array) {
  return {.resType = CU_RESOURCE_TYPE_ARRAY, .res = {.array = {array}}};
}

// Fills an array through a surface, and reads it back in another kernel, beyond its edges too.
template <geometry Shape> void fill(CUarray array, unsigned height, unsigned depth) {
  const CUDA_RESOURCE_DESC resource = resource_of(array);
  CUsurfObject object = 0;
  DRIVER(cuSurfObjectCreate, &object, &resource);
  const auto place = [](int x, unsigned y, unsigned z) -> surface_ref<texel, Shape>::place {
    if constexpr (Shape == line)
      return {x};
    else if constexpr (Shape == plane)
      return {x, y};
    else if constexpr (Shape == layered_line)
      return {x, z};
    else
      return {x, y, z};
  };
  const launch_config all = {.block = {side, height, depth}};
  const surface_ref<texel, Shape> surface(object);
  const surface_ref<texel, Shape, surface_edge::clamp> clamped(object);
  launch(queue(), all, [=] {
    const auto [x, y, z] = thread::id();
    surface.store(place(x, y, z), texel_at(x, y, z));
    surface.store(place(x + (1 << 29), y, z), {});
  });
  compare(
      "surface " + std::to_string(static_cast<int>(Shape)), all,
      [=](unsigned) {
        const auto [x, y, z] = thread::id();
        return std::array{surface.load(place(x + 1, y, z)), clamped.load(place(x - 2, y, z))};
      },
      [&](unsigned i) {
        const unsigned x = i % side, y = i / side % height, z = i / side / height;
        return std::array{x + 1 < side ? texel_at(x + 1, y, z) : texel(),
                          texel_at(std::max(x, 2U) - 2, y, z)};
      });
}

CUtexObject texture_over(const CUDA_RESOURCE_DESC &resource, CUfilter_mode filter, unsigned flags) {
  CUDA_TEXTURE_DESC how = {.filterMode = filter, .flags = flags, .maxMipmapLevelClamp = 1};
  std::ranges::fill(how.addressMode, CU_TR_ADDRESS_MODE_CLAMP);
  CUtexObject object = 0;
  DRIVER(cuTexObjectCreate, &object, &resource, &how, nullptr);
  return object;
}

template <geometry Shape, geometry Stored = Shape>
texture_ref<texel, Shape> make(unsigned height, unsigned depth, unsigned flags = 0) {
  const CUDA_ARRAY3D_DESCRIPTOR wanted = description(height, depth, flags);
  CUarray array = nullptr;
  DRIVER(cuArray3DCreate, &array, &wanted);
  fill<Stored>(array, std::max(height, 1U), std::max(depth, 1U));
  return texture_ref<texel, Shape>(texture_over(resource_of(array), CU_TR_FILTER_MODE_LINEAR, 0));
}

// Level 1 has two elements, so its stores to the others are dropped.
texture_ref<texel, line> make_mipmap() {
  const CUDA_ARRAY3D_DESCRIPTOR wanted = description(0, 0, 0);
  CUmipmappedArray levels = nullptr;
  DRIVER(cuMipmappedArrayCreate, &levels, &wanted, 2);
  for (unsigned level = 0; level < 2; ++level) {
    CUarray array = nullptr;
    DRIVER(cuMipmappedArrayGetLevel, &array, levels, level);
    const CUDA_RESOURCE_DESC resource = resource_of(array);
    CUsurfObject object = 0;
    DRIVER(cuSurfObjectCreate, &object, &resource);
    launch(queue(), shape(1, side), [=] {
      surface_ref<texel, line>(object).store(thread::rank(), texel_at(thread::rank(), level, 0));
    });
  }
  return texture_ref<texel, line>(
      texture_over({.resType = CU_RESOURCE_TYPE_MIPMAPPED_ARRAY, .res = {.mipmap = {levels}}},
                   CU_TR_FILTER_MODE_POINT, CU_TRSF_NORMALIZED_COORDINATES));
}

int main() {
  auto numbers = upload(std::vector{5, -6, 7});
  CUcontext context = nullptr;
  DRIVER(cuDevicePrimaryCtxRetain, &context, 0);
  DRIVER(cuCtxSetCurrent, context);

  constexpr unsigned layered = CUDA_ARRAY3D_LAYERED, faces = CUDA_ARRAY3D_CUBEMAP;
  const auto one = make<line>(0, 0);
  const auto two = make<plane>(side, 0, CUDA_ARRAY3D_TEXTURE_GATHER);
  const auto three = make<volume>(side, 3);
  const auto lines = make<layered_line>(0, 3, layered);
  const auto planes = make<layered_plane>(side, 3, layered);
  const auto box = make<cube, layered_plane>(side, 6, faces);
  const auto boxes = make<layered_cube, layered_plane>(side, 12, faces | layered);
  const auto mipmap = make_mipmap();
  // An element's centre is half a unit in. The middles of the faces +y and -z are asked for.
  expect_each("samples",
              results(shape(1, 1),
                      [=](unsigned) {
                        const vec<float, 4> corners = two.gather({1, 2});
                        return std::array{one.sample(1.75F),
                                          two.sample({1, 2.75F}),
                                          three.sample({1, 2.75F, 2}),
                                          lines.sample({1.75F, 2}),
                                          planes.sample({1, 2.75F, 2}),
                                          box.sample({0, 1, 0}),
                                          boxes.sample({0, 0, -1, 1}),
                                          mipmap.sample(0.8F, 0),
                                          mipmap.sample(0.8F, 1),
                                          mipmap.sample(0.8F, 0.5F, 0),
                                          texel{corners[0], corners[1]},
                                          texel{corners[2], corners[3]}};
                      }),
              [](unsigned) {
                return std::array{texel_at(1.25F, 0, 0),
                                  texel_at(0.5F, 2.25F, 0),
                                  texel_at(0.5F, 2.25F, 1.5F),
                                  texel_at(1.25F, 0, 2),
                                  texel_at(0.5F, 2.25F, 2),
                                  texel_at(1.5F, 1.5F, 2),
                                  texel_at(1.5F, 1.5F, 11),
                                  texel_at(3, 0, 0),
                                  texel_at(1, 1, 0),
                                  texel_at(1, 1, 0),
                                  texel{16, 17},
                                  texel{9, 8}};
              });

  const auto start = reinterpret_cast<CUdeviceptr>(numbers.data());
  const texture_ref<int, line> flat(
      texture_over({.resType = CU_RESOURCE_TYPE_LINEAR,
                    .res = {.linear = {start, CU_AD_FORMAT_SIGNED_INT32, 1, 12}}},
                   CU_TR_FILTER_MODE_POINT, CU_TRSF_READ_AS_INTEGER));
  compare(
      "fetch", shape(1, 3), [=](unsigned i) { return flat.fetch(static_cast<int>(i)); },
      [](unsigned i) { return std::array{5, -6, 7}[i]; });
  return summary();
}
