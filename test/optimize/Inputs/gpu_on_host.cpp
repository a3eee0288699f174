// Runs the entry points that gpu_ir_for_host.py lists, with a GPU's registers, barriers and
// shuffles, and compares each variant with its kernel.
#include "block_data.hpp"

#include "runtime/Abi.h"

#include <algorithm>
#include <array>
#include <cstdio>
#include <string>
#include <ucontext.h>
#include <utility>

namespace {

struct slice {
  const unsigned *data;
  std::size_t size;
};

struct entry {
  const char *name;
  void (*run)(const slice *, const slice *, const slice *, const slice *, unsigned,
              cxo::abi::StreamState *, std::uint64_t);
};

struct thread {
  ucontext_t context;
  std::array<char, 32768> stack;
  bool running;
  unsigned offered;
};

std::array<thread, 64> threads;
ucontext_t scheduler;
unsigned current, n;
std::array<unsigned, 2> block, grid;
std::array<slice, 4> slices;
const entry *launched;
cxo::abi::StreamState state;
std::uint64_t tag;

void wait_for_block() { swapcontext(&threads[current].context, &scheduler); }

void run_thread() {
  launched->run(slices.data(), &slices[1], &slices[2], &slices[3], n, &state, tag);
  threads[current].running = false;
}

void run_block() {
  for (thread &each : threads) {
    getcontext(&each.context);
    each.context.uc_stack = {each.stack.data(), 0, each.stack.size()};
    each.context.uc_link = &scheduler;
    each.running = true;
    makecontext(&each.context, run_thread, 0);
  }
  while (std::ranges::any_of(threads, &thread::running))
    for (current = 0; current < threads.size(); ++current)
      if (threads[current].running)
        swapcontext(&scheduler, &threads[current].context);
}

// The outputs, or where the fault was and its index.
std::vector<unsigned> launch(const entry &kernel, const block_case &with) {
  const std::vector<unsigned> in = with.in(), at = with.at();
  std::vector<unsigned> out(with.threads() * 4 + 16);
  slices = {{{in.data(), in.size()},
             {at.data(), at.size()},
             {&out[16], out.size() - 16},
             {out.data(), 16}}};
  cxo::abi::FaultRecord record = {};
  state = {0, 0, &record};
  launched = &kernel;
  n = with.n;
  grid = {with.blocks_x, with.blocks_y};
  tag = 0;
  const std::string name = kernel.name;
  for (const unsigned axis : {0, 1})
    if (const std::size_t mark = name.find(axis ? "$y" : "$x"); mark != std::string::npos) {
      const unsigned merged = name[mark + 2] - '0', over = grid[axis] % merged;
      grid[axis] = grid[axis] / merged + over;
      tag = std::uint64_t{over} << cxo::abi::ProofShift;
    }
  for (block[1] = 0; block[1] < grid[1]; ++block[1])
    for (block[0] = 0; block[0] < grid[0] && !record.Ready; ++block[0])
      run_block();
  if (!record.Ready)
    return out;
  return {record.Block.X, record.Block.Y, record.Thread.X, record.Thread.Y, unsigned(record.A)};
}

} // namespace

extern "C" {

extern const entry entries[];

unsigned read_ptx_sreg_tid_x() { return current % 32; }
unsigned read_ptx_sreg_tid_y() { return current / 32; }
unsigned read_ptx_sreg_tid_z() { return 0; }
unsigned read_ptx_sreg_ntid_x() { return 32; }
unsigned read_ptx_sreg_ntid_y() { return 2; }
unsigned read_ptx_sreg_ctaid_x() { return block[0]; }
unsigned read_ptx_sreg_ctaid_y() { return block[1]; }
unsigned read_ptx_sreg_ctaid_z() { return 0; }
unsigned read_ptx_sreg_nctaid_x() { return grid[0]; }
unsigned read_ptx_sreg_nctaid_y() { return grid[1]; }
void membar_sys() {}
bool isspacep_local(const void *) { return false; }
unsigned load_skip_flag(const unsigned *, unsigned) { return 0; }
unsigned atomic_add(unsigned *sum, unsigned value) { return (*sum += value) - value; }
unsigned atomic_swap(unsigned *place, unsigned value) { return std::exchange(*place, value); }
void barrier_cta_sync_aligned_all(unsigned) { wait_for_block(); }

// The kernels shuffle only where the whole block does.
unsigned shfl_sync_bfly_i32(unsigned, unsigned value, unsigned flipped, unsigned) {
  threads[current].offered = value;
  wait_for_block();
  value = threads[current ^ flipped].offered;
  wait_for_block();
  return value;
}

void end_thread() {
  threads[current].running = false;
  wait_for_block();
}
}

int main() {
  unsigned compared = 0, faults = 0, differences = 0;
  for (const block_case &with : block_cases) {
    std::vector<unsigned> wanted;
    for (const entry *each = entries; each->name; ++each) {
      const std::vector<unsigned> got = launch(*each, with);
      if (std::string(each->name).find('$') == std::string::npos) {
        wanted = got;
        continue;
      }
      ++compared;
      faults += got.size() == 5;
      if (got != wanted) {
        ++differences;
        std::printf("%s differs on %u by %u blocks\n", each->name, with.blocks_x, with.blocks_y);
      }
    }
  }
  std::printf("%u launches, %u faults, %u differences\n", compared, faults, differences);
  return differences != 0;
}
