// The specialised forms of one kernel for one kind of launch: their PTX, and assembling and loading
// it.
#pragma once

#include "runtime/cuda/CudaModule.h"
#include "runtime/cuda/PtxConstants.h"

#include <array>
#include <string>
#include <vector>

namespace cxo::rt::cuda {

/// What must be equal for launches of a kernel to share a specialised form.
struct Signature {
  Signature() = default;
  explicit Signature(const Launch &Work);

  /// The same in every process.
  std::uint64_t hash() const;
  bool operator==(const Signature &) const = default;
  /// Whether a variant that merges blocks in that way serves the launches, and might pay.
  bool takes(const EntryPoint &Variant, const CudaDevice &Gpu) const;

  dim3 Grid, Block, Cluster;
  std::uint32_t SharedBytes = 0, Proved = 0;
  bool Cooperative = false, TakesVariants = false, TakesMerging = false;
  /// Of the first `Count` of `abi::Kernel::Special`. Any others stay variables.
  std::uint32_t Count = 0;
  std::array<std::uint64_t, 24> Values = {};
};

/// These two are true also if the driver does not say.
bool needsMoreLocalMemory(const Driver &Api, const EntryPoint &Form, const EntryPoint &Usual);
/// Blocks may wait for one another where they all run at once, in a cooperative launch or not. This
/// tells whether they do so with `Usual` and would not with `Form`.
bool splitsGrid(const CudaDevice &Gpu, const Signature &Fixed, const EntryPoint &Form,
                const EntryPoint &Usual);

/// Its functions need the device's context to be current, and throw if they fail.
class Candidates {
public:
  static constexpr std::size_t MostForms = 8;

  /// Throws `ptx::Unsuitable` if there are none.
  Candidates(CudaModule &Code, const abi::Kernel &Kernel, const Signature &Fixed);

  std::size_t size() const { return Forms.size(); }
  /// A hash of all that their speeds follow from.
  std::uint64_t key() const;

  /// Assembles one form or all, and returns how many the driver took. Each takes tens of
  /// milliseconds, unless the driver has it in its cache. Launches go on meanwhile.
  std::size_t assemble(std::optional<std::size_t> Only);
  bool isAssembled(std::size_t Index) const { return Forms[Index].Assembled; }
  /// The result serves in place of `Usual`, and stays loaded. Waits for the GPU to be idle.
  EntryPoint load(std::size_t Index, const EntryPoint &Usual) const;

private:
  struct Form {
    const char *Symbol;
    EntryPoint Entry;
    ptx::Specialized Ptx;
    LibraryHandle Assembled = nullptr;
  };

  void add(const ptx::Module &Original, const char *Symbol, EntryPoint Entry);
  void shareVariables(const ptx::Specialized &Ptx, ModuleHandle Loaded) const;
  void fitLaunch(const EntryPoint &Entry, const EntryPoint &Usual) const;

  CudaModule &Code;
  CudaDevice &Gpu;
  const Driver &Api;
  const abi::Kernel &Kernel;
  const Signature Fixed;
  std::vector<Form> Forms;
};

} // namespace cxo::rt::cuda
