// The contract between compiled objects and the runtime: what an object stores about its kernels,
// and what device code finds at run time.
//
// Objects outlive the compiler that made them. After a release, a change to a layout or a meaning
// here needs a new `Version`, and a runtime that still reads the old ones.
#pragma once

#include <cxo/detail/primitives.hpp>

#include <cstdint>

namespace cxo::abi {

inline constexpr std::uint32_t Version = 1;

template <class T> struct Table {
  const T *Data;
  std::uint64_t Size;

  const T *begin() const { return Data; }
  const T *end() const { return Data + Size; }
  const T &operator[](std::uint64_t Index) const { return Data[Index]; }
};

struct Dim3 {
  std::uint32_t X, Y, Z;
};

//===--- Stored in objects ---===//

/// A declared parameter. Empty classes have their C++ size, 1, and are passed like any other.
struct Param {
  const char *Name;
  std::uint32_t Size, Align;
};

enum class SliceKind : std::uint32_t { ReadOnly, Writable, Disjoint };

/// A slice that is a parameter or lies within one: a pointer, then a count of elements.
struct SliceField {
  /// As the user would write it: "in", "args.rows[1]".
  const char *Name;
  std::uint64_t ElementSize;
  std::uint32_t ParamIndex, Offset;
  SliceKind Kind;
  /// 1 with `[[cxo::may_alias]]`: it may overlap the other slices that have this.
  std::uint32_t MayAlias;
};

struct CpuBlock;

/// With `detail::waits`, runs the one thread (X, Y, Z). Without it, runs every thread of the block;
/// X is how many neighbouring blocks it may run as one, and Y and Z are 0. `Args` holds the address
/// of each declared parameter.
using CpuEntry = void (*)(const CpuBlock *Block, void *const *Args, std::uint32_t X,
                          std::uint32_t Y, std::uint32_t Z);

/// Evaluates a kernel's `cxo::precondition`s on the host, reading only the shapes in `Block`.
/// Returns 0, or 1 more than the site of the first that fails.
using Precondition = std::uint32_t (*)(const CpuBlock *Block, void *const *Args);

/// Tests on the host whether bounds checks can fail in a launch, reading only the shapes in
/// `Block`. A kernel's checks form up to `ProofBits` groups. A bit is clear if one in its group
/// might fail.
using Proof = std::uint32_t (*)(const CpuBlock *Block, void *const *Args);

/// On a GPU, the bits that all of a kernel's proofs have left set are the highest of the tag.
inline constexpr unsigned ProofBits = 8, ProofShift = 64 - ProofBits;

/// Set in a GPU launch's tag if no work before it can have faulted, so that the kernel need not
/// read `StreamState::Faulted`.
inline constexpr std::uint64_t NoFaultBefore = 2;

/// An integer of 1, 2, 4 or 8 bytes that is a parameter or lies within one.
struct IntegerField {
  std::uint32_t ParamIndex, Offset, Size;
};

/// Another PTX entry with a kernel's parameters and results. It serves only launches for which the
/// kernel's proofs, if it has any, have left every bit set.
struct Variant {
  const char *Symbol;
  /// The `Code`s that have it.
  std::uint32_t Arch, Suffix;
  /// Each block does the work of this many neighbours along `Axis`, where 0 is x. If it is not 1, a
  /// grid of N blocks along that axis is launched as N / Merged + N % Merged, and the tag has
  /// N % Merged in place of the proofs' bits. The launch must then be neither cooperative nor in
  /// clusters, and have no dynamic shared memory.
  std::uint32_t Merged, Axis;
  /// 1 if it may well be slower, and is for the runtime to try. It is only in the PTX.
  std::uint32_t Trial;
  /// As in `Kernel`.
  std::uint32_t Faultless;
};

/// A piece of a parameter, of 1, 2, 4 or 8 bytes, which a tile kernel's entry takes by itself.
struct TileArgument {
  std::uint32_t ParamIndex, Offset, Size;
  /// The entry serves only launches in which this, read as unsigned, is a multiple of `Multiple`
  /// and from `Least` to `Most`.
  std::uint32_t Multiple;
  std::uint64_t Least, Most;
};

/// The entry of a tile kernel, in a cubin of its own. After `Arguments` it takes a `StreamState *`,
/// the tag, and a 32-bit number above 1 that differs from that of the launches before it.
struct TileCode {
  Table<char> Cubin;
  Table<TileArgument> Arguments;
  /// As in `Code` and `Kernel`.
  std::uint32_t Arch, Faultless;
};

struct Kernel {
  /// For people: "map<int, (lambda at a.cpp:3:9)>".
  const char *Name;
  /// The PTX entry. After the declared parameters it takes a `StreamState *` and a 64-bit tag.
  const char *Symbol;
  Table<Param> Params;
  Table<SliceField> Slices;
  /// Indices into `Image::Variables`.
  Table<std::uint32_t> Variables;
  /// Null if the file was not built for the CPU device, or if `CpuLacks` is set.
  CpuEntry Cpu;
  /// A feature of this kernel that the CPU device lacks, or null.
  const char *CpuLacks;
  /// `detail::kernel_flag`s, on GPUs and on the CPU device.
  std::uint32_t GpuFlags, CpuFlags;
  /// The static shared memory that the kernel reaches, in bytes.
  std::uint32_t SharedBytes;
  /// From `[[cxo::launch_bounds]]`: the most threads in a block, or 0.
  std::uint32_t MaxThreads;
  /// From `[[cxo::cluster_dims]]`, or zeros.
  Dim3 Cluster;
  /// An estimate of the stack that one thread needs on the CPU device, recursion aside.
  std::uint32_t CpuStackBytes;
  /// From `[[cxo::block_dims]]`, or zeros.
  Dim3 Block;
  /// 1 if the entry `Symbol` can record no fault, on any GPU.
  std::uint32_t Faultless;
  /// Null if the kernel has none.
  Precondition Requires;
  Table<Proof> GpuProofs, CpuProofs;
  Table<Variant> Variants;
  /// The sizes and strides that GPU code might run faster with as constants.
  Table<IntegerField> Special;
  /// A tile kernel's GPU code, which is in no `Code`. Of those that serve a launch, the first is
  /// the fastest.
  Table<TileCode> Tiles;
};

enum class CodeKind : std::uint32_t { Cubin, Ptx };

struct Code {
  /// PTX ends with a NUL, which `Size` counts.
  Table<char> Bytes;
  CodeKind Kind;
  /// 90, and 0, 'a' or 'f'.
  std::uint32_t Arch, Suffix;
  /// The largest stack frame of any function, in bytes.
  std::uint32_t LargestFrame;
};

/// A place in the source that a fault or a barrier can name.
struct Site {
  const char *File;
  /// Never null, maybe empty.
  const char *Text;
  std::uint32_t Line;
  detail::site_kind Kind;
};

enum class VariableKind : std::uint32_t {
  /// A constant whose value only the host knows. `Symbol` is a copy, filled from `Host` before the
  /// first launch that needs it, and before every launch until `Image::Initialised`.
  Snapshot,
  /// Not const, but no kernel writes it. `Symbol` is a copy, refreshed by each launch that finds
  /// `Host` changed.
  Watched,
  /// A `cxo::device_global`. `Symbol` is a pointer, to be aimed at the device's one instance of
  /// `Host`, which starts as a copy of `Host`.
  Global,
  /// A mutable function-local static. Like `Global`, but it starts as `Initial`, and a launch is
  /// refused if `Host` no longer equals that: the host has been using its own instance.
  Static,
  /// A `cxo::device_constant`. `Symbol` is a copy in constant memory, which starts as `Host` and
  /// follows the host's writes.
  Constant,
};

struct Variable {
  const char *Name;
  /// Its name in the PTX. Missing from a module whose optimised code does not use it.
  const char *Symbol;
  /// The CPU device's `Symbol`, or null if that does not use it.
  void *Cpu;
  const void *Host;
  /// For `Static`; null means zeros.
  const void *Initial;
  /// For `Snapshot` and `Watched`: where the variable holds pointers to constant data. Each must be
  /// null or point into a read-only, non-executable segment of a loaded ELF file, which the runtime
  /// copies to the device.
  Table<std::uint64_t> PointerOffsets;
  std::uint64_t Size;
  std::uint32_t Align;
  VariableKind Kind;
};

/// The device code of one source file. Writable.
struct Image {
  std::uint32_t Version;
  /// Set once the static initialisers that the variables depend on have run.
  std::uint32_t Initialised;
  /// The runtime's own; starts null.
  void *Loaded;
  const char *File;
  Table<Code> Codes;
  Table<Kernel> Kernels;
  Table<Site> Sites;
  Table<Variable> Variables;
  /// The size of `CpuBlock::Shared`, which holds the shared variables of all the image's kernels.
  std::uint64_t CpuSharedBytes;
};

//===--- Seen by device code ---===//

/// In mapped host memory. The first faulting thread on a stream fills it, `Ready` last.
struct FaultRecord {
  /// The launch's tag: the address of its `kernel_descriptor`, plus 1 with `traps_on_fault`, plus
  /// `NoFaultBefore` and the bits from `ProofShift` on. Bits 48 to 55 are the runtime's own.
  std::uint64_t Launch;
  std::uint64_t A, B;
  Dim3 Block, Thread;
  std::uint32_t Site;
  std::uint32_t Ready;
};

/// In device memory, one for each stream.
struct StreamState {
  /// Made nonzero by a fault. Kernels do nothing until the runtime clears it.
  std::uint32_t Faulted;
  /// How far below its entry a thread's stack may grow in an `unbounded_stack` kernel.
  std::uint32_t StackBytes;
  FaultRecord *Record;
};

/// The runtime's services to code on the CPU device. Defined in CpuCalls.h.
struct CpuCalls;

/// One block on the CPU device. Constant while the block runs.
struct CpuBlock {
  /// Aligned to 1024 bytes.
  char *Shared;
  /// As in `StreamState`.
  std::uint32_t StackBytes;
  Dim3 BlockDim;
  Dim3 GridDim, BlockId;
  const CpuCalls *Calls;
  /// The runtime's own.
  void *Scheduler;
  /// Aligned to 1024 bytes.
  char *DynamicShared;
  std::uint32_t DynamicSharedBytes;
  /// Ones if the launch has no clusters.
  Dim3 ClusterDim;
  /// The bits that all of the kernel's proofs have left set.
  std::uint32_t Proved;
};

} // namespace cxo::abi

/// What `cxo::launch` is given. It has the linkage of its kernel.
struct cxo::detail::kernel_descriptor {
  abi::Image *Image;
  std::uint64_t Index;
};
