// The texture units: filtered reads of a texture, and reads and writes of a surface. The CPU device
// lacks them.
//
// The host makes the objects with CUDA's C interface, such as `cuTexObjectCreate` and
// `cuSurfObjectCreate`, which also sets how a texture filters and wraps. Nothing checks that an
// object has the type and shape that its reference says. Coordinates go as in CUDA: x, y, z, and
// the layer last. What a kernel writes to a surface, only later kernels are sure to read.
#pragma once

#include <cxo/detail/assembly.hpp>
#include <cxo/detail/simt.hpp>
#include <cxo/vec.hpp>

#include <cstddef>
#include <cstdint>
#include <type_traits>

namespace cxo {

enum class geometry { line, plane, volume, cube, layered_line, layered_plane, layered_cube };

// What a surface does beyond its edge: reads give zeros and writes nothing, or both take the
// nearest element.
enum class surface_edge { zero, clamp };

namespace detail {

consteval bool is_layered(geometry shape) { return shape >= geometry::layered_line; }

consteval unsigned axes_of(geometry shape) {
  const unsigned axes[] = {1, 2, 3, 3, 1, 2, 3};
  return axes[static_cast<int>(shape)];
}

consteval const char *geometry_name(geometry shape) {
  const char *const names[] = {".1d", ".2d", ".3d", ".cube", ".a1d", ".a2d", ".acube"};
  return names[static_cast<int>(shape)];
}

// A place or a direction as PTX lists it: the layer first, and padded to 1, 2 or 4 registers.
template <class Number, unsigned Axes, bool Layered = false> struct texel_place {
  template <class... Numbers>
    requires(sizeof...(Numbers) == Axes + Layered && (std::is_arithmetic_v<Numbers> && ...))
  CXO_INLINE texel_place(Numbers... numbers) noexcept {
    unsigned axis = 0;
    (put(axis++, numbers), ...);
  }

  template <class Given> CXO_INLINE void put(unsigned axis, Given number) noexcept {
    if (axis == Axes)
      words[0] = static_cast<std::uint32_t>(number);
    else
      words[axis + Layered] = detail::bit_cast<std::uint32_t>(static_cast<Number>(number));
  }

  std::uint32_t words[Axes + Layered == 3 ? 4 : Axes + Layered] = {};
};

} // namespace detail

// A texture whose reads give a T: a `float`, `int` or `unsigned`, or a `vec` of 2 or 4 of them.
template <class T, geometry Shape> class texture_ref {
  using channel = typename detail::element_of<T>::type;
  static_assert((std::is_same_v<channel, float> || std::is_same_v<channel, int> ||
                 std::is_same_v<channel, unsigned>) &&
                    sizeof(T) <= 16,
                "a texture gives a float, int or unsigned, or a vec of 2 or 4 of them");

public:
  using place = detail::texel_place<float, detail::axes_of(Shape), detail::is_layered(Shape)>;
  using gradient = detail::texel_place<float, detail::axes_of(Shape)>;

  // Takes a `CUtexObject` or a `cudaTextureObject_t`.
  CXO_INLINE explicit texture_ref(std::uint64_t object) noexcept : object_(object) {}

  CXO_INLINE T sample(place at) const noexcept { return read<T, "tex", ".f32", ";">(at.words); }

  // In a mipmap, at that level of detail, or at the one that the two gradients call for.
  CXO_INLINE T sample(place at, float level) const noexcept {
    return read<T, "tex.level", ".f32", ", %3;">(at.words, level);
  }
  CXO_INLINE T sample(place at, gradient along_x, gradient along_y) const noexcept {
    return read<T, "tex.grad", ".f32", ", %3, %4;">(at.words, along_x.words, along_y.words);
  }

  // One channel of the four elements that a bilinear filter would blend.
  template <unsigned Channel = 0>
    requires(Shape == geometry::plane && Channel < sizeof(T) / 4)
  CXO_INLINE vec<channel, 4> gather(place at) const noexcept {
    constexpr const char *names[] = {"tld4.r", "tld4.g", "tld4.b", "tld4.a"};
    return read<vec<channel, 4>, detail::join(names[Channel]), ".f32", ";">(at.words);
  }

  // An element of a texture over linear memory.
  CXO_INLINE T fetch(int index) const noexcept
    requires(Shape == geometry::line)
  {
    const int at[] = {index};
    return read<T, "tex", ".s32", ";">(at);
  }

private:
  template <class Result, detail::text Opcode, detail::text Coordinate, detail::text Tail,
            class... Operands>
  CXO_INLINE Result read(const Operands &...operands) const noexcept {
    using namespace detail;
    __cxo_require("a texture", "70", 0);
    constexpr const char *type = std::is_same_v<channel, float> ? ".v4.f32"
                                 : std::is_signed_v<channel>    ? ".v4.s32"
                                                                : ".v4.u32";
    channel all[4];
    emit<join(Opcode, geometry_name(Shape), type, Coordinate, " %0, [%1, %2]", Tail), ptx_volatile>(
        out(all), object_, operands...);
    Result result;
    __builtin_memcpy(&result, all, sizeof(Result));
    return result;
  }

  std::uint64_t object_;
};

// A surface whose elements have the size of T, which is 1, 2, 4, 8 or 16 bytes and aligned to that.
// x counts elements, not bytes. A cube's faces are the layers of a `layered_plane`.
template <class T, geometry Shape, surface_edge Edge = surface_edge::zero> class surface_ref {
  static_assert(Shape != geometry::cube && Shape != geometry::layered_cube,
                "the faces of a cube are the layers of a layered_plane");
  using registers = detail::access_registers<T>;

public:
  using place = detail::texel_place<int, detail::axes_of(Shape), detail::is_layered(Shape)>;

  // Takes a `CUsurfObject` or a `cudaSurfaceObject_t`.
  CXO_INLINE explicit surface_ref(std::uint64_t object) noexcept : object_(object) {}

  CXO_INLINE T load(place at) const noexcept {
    registers bits;
    access<"suld.b", " %2, [%0, %1];">(at, detail::out(bits.words));
    T result;
    __builtin_memcpy(static_cast<void *>(&result), bits.words, sizeof(T));
    return result;
  }

  CXO_INLINE void store(place at, const T &value) const noexcept {
    registers bits = {};
    __builtin_memcpy(bits.words, &value, sizeof(T));
    access<"sust.b", " [%0, %1], %2;">(at, bits.words);
  }

private:
  template <detail::text Opcode, detail::text Tail, class Data>
  CXO_INLINE void access(place at, const Data &data) const noexcept {
    using namespace detail;
    __cxo_require("a surface", "70", 0);
    // An x that is far beyond the edge must not wrap back into the surface.
    constexpr int limit = INT32_MAX / sizeof(T);
    std::uint32_t &x = at.words[is_layered(Shape)];
    const auto column = static_cast<int>(x);
    x = static_cast<std::uint32_t>(column < 0 ? -1 : column > limit ? limit : column) * sizeof(T);
    emit<join(Opcode, geometry_name(Shape), registers::type,
              Edge == surface_edge::zero ? ".zero" : ".clamp", Tail)>(object_, at.words, data);
  }

  std::uint64_t object_;
};

} // namespace cxo
