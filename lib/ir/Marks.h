// The attributes and metadata through which `parse` tells later stages what only the AST knows.
// They are stored in objects' bitcode, so a change of meaning needs a new payload version.
#pragma once

#include "llvm/ADT/StringRef.h"

namespace cxo::mark {

using Name = llvm::StringLiteral;

//===--- On functions ---===//

/// A kernel's definition. The value is its `KernelInfo`.
inline constexpr Name Kernel = "cxo.kernel";
/// An entry point. The value is the index of its kernel.
inline constexpr Name Entry = "cxo.entry";
/// An entry point that others launch, with no hidden parameters.
inline constexpr Name Foreign = "cxo.foreign";
/// A further entry point of a kernel. The value is `abi::Variant::Merged`.
inline constexpr Name Variant = "cxo.variant";
/// `noinline` only because of host flags such as -O0.
inline constexpr Name Inlinable = "cxo.inlinable";
/// Multiplications and additions are not to be fused.
inline constexpr Name Unfused = "cxo.unfused";
/// Returns a pointer or reference to const.
inline constexpr Name ReturnsConst = "cxo.returns-const";
/// Leads to something that no device can run, unless optimisation proves that it does not.
inline constexpr Name Doubtful = "cxo.doubtful";
/// An `abi::Precondition`. The value is the index of its kernel.
inline constexpr Name Precondition = "cxo.precondition";
/// An `abi::Proof` for a GPU or for the CPU device. The value is the index of its kernel.
inline constexpr Name GpuProof = "cxo.gpu-proof", CpuProof = "cxo.cpu-proof";
/// The program's own definition of a function that the host's library has too.
inline constexpr Name Replacement = "cxo.replacement";
/// From the device library.
inline constexpr Name DeviceLibrary = "cxo.device-library";

//===--- On declarations of functions and variables ---===//

/// Belongs to the host's C or C++ library, so no other file will define it for the device.
inline constexpr Name HostLibrary = "cxo.host-library";
/// Any use that survives optimisation is an error with this message...
inline constexpr Name Refusal = "cxo.refusal";
/// ...and this advice.
inline constexpr Name Help = "cxo.help";

//===--- On variables ---===//

/// The name that the user wrote. Variables that Clang made up have none.
inline constexpr Name SourceName = "cxo.name";
/// "shared", "global" or "constant".
inline constexpr Name Role = "cxo.role";
/// Const, with no mutable member.
inline constexpr Name Const = "cxo.const";
/// A function-local static.
inline constexpr Name Local = "cxo.local";
/// Initialised by code. The value is "first" if nothing could name the variable before that, and
/// "caller" for a local static that takes its value from its function's first caller.
inline constexpr Name Dynamic = "cxo.dynamic";
/// The function that initialises it before `main`.
inline constexpr Name Initialiser = "cxo.initialiser";
/// The offsets, comma-separated, of its pointers to const data that holds no pointers.
inline constexpr Name Pointers = "cxo.pointers";
/// Holds any other pointer, or has an unknown size: its bytes cannot be copied to a device.
inline constexpr Name Opaque = "cxo.opaque";
/// Its file changes it after initialisation. The value says where.
inline constexpr Name Written = "cxo.written";
/// Nothing can change it after initialisation.
inline constexpr Name Unchanged = "cxo.unchanged";
/// `main` or a static initialiser reaches it other than through a kernel.
inline constexpr Name HostUsed = "cxo.host-used";
/// The symbol by which other objects reach the host's instance, if not the variable's own.
inline constexpr Name HostSymbol = "cxo.host-symbol";
/// Stands for a host variable. The value is its index in `Unit::Variables`.
inline constexpr Name Mirror = "cxo.mirror";

//===--- On an entry point's parameters ---===//

/// Declared `__restrict`. As `noalias`, it would let a load cross a wait for another kernel's data.
inline constexpr Name Restrict = "cxo.restrict";

//===--- On calls ---===//

/// A question about the architecture from `cxo::target`, whose answer the program sees. The
/// headers' other questions only choose how to reach the same result.
inline constexpr Name TargetQuery = "cxo.target-query";

//===--- On loops ---===//

/// The copy of a loop that keeps its checks, and runs only if one of them may fail.
inline constexpr Name Fallback = "cxo.fallback";

//===--- Named metadata ---===//

/// The `DIFile`s of system headers and of cxo's own, which reports look past.
inline constexpr Name LibraryFiles = "cxo.library-files";
/// The file's `DeviceOptions`.
inline constexpr Name Options = "cxo.options";

//===--- Names ---===//

inline constexpr Name PrimitivePrefix = "__cxo_";
/// Replaces "llvm.nvvm." until the calls are known to be valid.
inline constexpr Name NvvmPrefix = "__cxo_nvvm.";

/// Precedes the name of a libm function that each target supplies in its own way.
inline constexpr Name MathPrefix = "__cxo_math.";

/// Ends the name of an entry point that stays out of the cubin: see `abi::Variant::Trial`.
inline constexpr Name TrialSuffix = "$trial";

/// Follows the name of a constant to make that of its forward declaration.
inline constexpr Name ForwardSuffix = "$forward";

} // namespace cxo::mark
