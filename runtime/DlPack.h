// The structures of DLPack 1, under other names so that programs may include its own header.
#pragma once

#include <cstdint>

namespace cxo::rt::dlpack {

inline constexpr std::uint32_t MajorVersion = 1, MinorVersion = 1;
inline constexpr std::uint64_t ReadOnlyFlag = 1;

enum class Place : std::int32_t { Cpu = 1, Cuda = 2, CudaHost = 3, CudaManaged = 13 };

struct Tensor {
  void *Data;
  Place Where = Place::Cpu;
  std::int32_t Ordinal;
  std::int32_t Rank;
  std::uint8_t Code, Bits;
  std::uint16_t Lanes;
  /// In elements. Null strides mean row-major order with no gaps.
  std::int64_t *Shape, *Strides;
  std::uint64_t ByteOffset;
};

struct Unversioned {
  Tensor Described;
  void *Context;
  void (*Deleter)(Unversioned *);
};

/// All versions agree up to the flags.
struct Versioned {
  std::uint32_t Major, Minor;
  void *Context;
  void (*Deleter)(Versioned *);
  std::uint64_t Flags;
  Tensor Described;
};

} // namespace cxo::rt::dlpack
