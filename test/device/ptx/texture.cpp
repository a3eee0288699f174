// Textures and surfaces.
// RUN: %cxo inspect %s --arch sm_75 | FileCheck %s --implicit-check-not=__local_depot
#include <cxo/texture.hpp>

using namespace cxo;
using enum geometry;

// The layer comes first.
// CHECK-LABEL: .entry {{.*}}textures
// CHECK: ld.param.b32 [[LAYER:%r[0-9]+]], [{{.*}}param_2];
// CHECK: tex.1d.v4.f32.s32
// CHECK: tex.2d.v4.f32.f32
// CHECK: tex.level.3d.v4.f32.f32
// CHECK: tex.grad.a2d.v4.f32.f32 {{.*}}, [%rd{{[0-9]+}}, {[[LAYER]],
// CHECK: tex.a1d.v4.s32.f32
// CHECK: tex.cube.v4.u32.f32
// CHECK: tex.acube.v4.f32.f32
// CHECK: tld4.g.2d.v4.f32.f32
[[cxo::kernel]] void textures(std::uint64_t object, vec<float, 4> *out, unsigned layer) {
  out[0][0] = texture_ref<float, line>(object).fetch(3);
  out[1] = texture_ref<vec<float, 4>, plane>(object).sample({1, 2});
  out[2][0] = texture_ref<float, volume>(object).sample({1, 2, 3}, 1);
  out[3][0] = texture_ref<float, layered_plane>(object).sample({1, 2, layer}, {1, 0}, {0, 1});
  out[4][0] = static_cast<float>(texture_ref<int, layered_line>(object).sample({1, layer}));
  out[5][0] = static_cast<float>(texture_ref<unsigned, cube>(object).sample({1, 0, 0}));
  out[6][0] = texture_ref<float, layered_cube>(object).sample({1, 0, 0, layer});
  out[7] = texture_ref<vec<float, 2>, plane>(object).gather<1>({1, 2});
}

// CHECK-LABEL: .entry {{.*}}surfaces
// CHECK: suld.b.1d.b8.zero
// CHECK: sust.b.a1d.b8.clamp
// CHECK: suld.b.3d.v4.b32.zero
// CHECK: sust.b.2d.v4.b32.zero
[[cxo::kernel]] void surfaces(std::uint64_t object) {
  surface_ref<char, layered_line, surface_edge::clamp>(object).store(
      {1, 2}, surface_ref<char, line>(object).load(3));
  surface_ref<vec<int, 4>, plane>(object).store(
      {1, 2}, surface_ref<vec<int, 4>, volume>(object).load({1, 2, 3}));
}
