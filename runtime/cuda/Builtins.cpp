#include "runtime/cuda/Builtins.h"

#include "runtime/Fault.h"
#include "runtime/cuda/CudaDevice.h"

#include <algorithm>
#include <cstddef>

namespace cxo::rt::cuda {
namespace {

static_assert(offsetof(abi::FaultRecord, Launch) == 0 && offsetof(abi::FaultRecord, Site) == 48 &&
              offsetof(abi::FaultRecord, Ready) == 52 && offsetof(MappedFault, Id) == 56);
static_assert(offsetof(abi::StreamState, Faulted) == 0 && offsetof(abi::StreamState, Record) == 8);
static_assert(EpochShift == 48 && MaxEpoch == 255);

// A slot that is cleared gets another id for its next fault, far from those that the host gives.
constexpr const char *Source = R"(.version 6.3
.target sm_75
.address_size 64

.visible .entry cxo_pass_fault(.param .u64 from, .param .u64 last_epoch, .param .u64 to,
                               .param .u64 epoch, .param .u64 clear) {
  .reg .pred p;
  .reg .b32 flag;
  .reg .b64 source, state, record, tag, id, a, b;
  ld.param.u64 source, [from];
  ld.volatile.u32 flag, [source+52];
  setp.eq.u32 p, flag, 0;
  @p ret;
  membar.sys;
  ld.volatile.u64 tag, [source];
  bfe.u64 a, tag, 48, 8;
  ld.param.u64 b, [last_epoch];
  setp.gt.u64 p, a, b;
  @p ret;

  ld.volatile.u64 id, [source+56];
  ld.param.u64 state, [to];
  atom.exch.b32 flag, [state], 1;
  setp.ne.u32 p, flag, 0;
  @p bra passed;
  ld.u64 record, [state+8];
  ld.param.u64 a, [epoch];
  bfi.b64 tag, a, tag, 48, 8;
  st.volatile.u64 [record], tag;
  mov.u64 a, 8;
word:
  add.u64 b, source, a;
  ld.volatile.u32 flag, [b];
  add.u64 b, record, a;
  st.volatile.u32 [b], flag;
  add.u64 a, a, 4;
  setp.lt.u64 p, a, 52;
  @p bra word;
  st.volatile.u64 [record+56], id;
  membar.sys;
  st.volatile.u32 [record+52], 1;

passed:
  ld.param.u64 state, [clear];
  setp.eq.u64 p, state, 0;
  @p ret;
  st.volatile.u32 [state], 0;
  st.volatile.u32 [source+52], 0;
  add.u64 id, id, 0x10000000000;
  st.volatile.u64 [source+56], id;
  ret;
}

.visible .entry cxo_fill_words(.param .u64 to, .param .u64 even, .param .u64 odd,
                               .param .u64 words) {
  .reg .pred p;
  .reg .b32 lane, threads, block, blocks;
  .reg .b64 base, count, index, step, value, other;
  mov.u32 lane, %tid.x;
  mov.u32 threads, %ntid.x;
  mov.u32 block, %ctaid.x;
  mov.u32 blocks, %nctaid.x;
  cvt.u64.u32 index, lane;
  mad.wide.u32 index, block, threads, index;
  mul.wide.u32 step, blocks, threads;
  ld.param.u64 base, [to];
  ld.param.u64 count, [words];
  ld.param.u64 value, [even];
  ld.param.u64 other, [odd];
  and.b32 lane, lane, 1;
  setp.eq.u32 p, lane, 0;
  selp.b64 value, value, other, p;
next:
  setp.ge.u64 p, index, count;
  @p ret;
  mad.lo.u64 other, index, 8, base;
  st.u64 [other], value;
  add.u64 index, index, step;
  bra next;
}
)";

/// Even, so that a thread always writes the same word of the pair.
constexpr unsigned FillThreads = 256;
constexpr std::uint64_t FillBlocksPerMultiprocessor = 32;

} // namespace

void Builtins::load() {
  const std::scoped_lock Guard(Lock);
  if (FillWords)
    return;
  const CudaDevice::RelaxedScope Current(Gpu);
  ModuleHandle Loaded = nullptr;
  Gpu.check(Gpu.Api.cuModuleLoadDataEx(&Loaded, Source, 0, nullptr, nullptr), "cuModuleLoadDataEx");
  Gpu.check(Gpu.Api.cuModuleGetFunction(&PassFault, Loaded, "cxo_pass_fault"),
            "cuModuleGetFunction");
  Gpu.check(Gpu.Api.cuModuleGetFunction(&FillWords, Loaded, "cxo_fill_words"),
            "cuModuleGetFunction");
}

void Builtins::passFault(StreamHandle On, const FaultHistory::Source &From, const FaultSlot &To,
                         unsigned Epoch, bool Move) {
  load();
  std::array<std::uint64_t, 5> Values = {toAddress(From.Slot->Mapped), From.LastEpoch, To.State,
                                         Epoch, Move ? From.Slot->State : 0};
  std::array<void *, 5> Arguments = {&Values[0], &Values[1], &Values[2], &Values[3], &Values[4]};
  Gpu.check(Gpu.Api.cuLaunchKernel(PassFault, 1, 1, 1, 1, 1, 1, 0, On, Arguments.data(), nullptr),
            "cuLaunchKernel");
}

void Builtins::fillWords(StreamHandle On, void *To, std::array<std::uint64_t, 2> Pair,
                         std::uint64_t Words) {
  load();
  const unsigned Blocks = std::min((Words + FillThreads - 1) / FillThreads,
                                   FillBlocksPerMultiprocessor * Gpu.Info.Multiprocessors);
  std::array<void *, 4> Arguments = {&To, &Pair[0], &Pair[1], &Words};
  Gpu.check(Gpu.Api.cuLaunchKernel(FillWords, Blocks, 1, 1, FillThreads, 1, 1, 0, On,
                                   Arguments.data(), nullptr),
            "cuLaunchKernel");
}

} // namespace cxo::rt::cuda
