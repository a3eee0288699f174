// One warp copies ahead into a ring of shared memory while another computes.
#include <cxo/copy_async.hpp>
#include <cxo/cxo.hpp>
#include <cxo/integer.hpp>
#include <cxo/mbarrier.hpp>
#include <cxo/reduce.hpp>
#include <cxo/vec.hpp>

#include <cstdint>
#include <cstdio>
#include <vector>

// Sixteen signed bytes.
using piece = cxo::vec<std::int32_t, 4>;

constexpr unsigned stages = 3, steps = 20, row_bytes = steps * 32 * sizeof(piece);

// A block adds up the squares of one row of bytes.
[[cxo::kernel]] void square_sums(cxo::slice<const std::int8_t> bytes, cxo::slice<int> sums) {
  static cxo::shared_array<piece, stages, 32> ring;
  static cxo::mbarrier_storage<stages> full_storage, free_storage;
  const cxo::mbarrier_array full(full_storage, 32), free(free_storage, 32);
  const auto row = bytes.subslice(cxo::block::rank() * row_bytes, row_bytes);
  const unsigned lane = cxo::warp::lane();

  if (cxo::warp::rank() == 0) {
    for (unsigned step = 0; step < steps; ++step) {
      const unsigned stage = step % stages;
      if (step >= stages)
        free[stage].wait_phase(step / stages - 1);
      const auto &source = cxo::as_vectors<sizeof(piece)>(row)[step * 32 + lane];
      cxo::copy_async(ring[stage][lane], reinterpret_cast<const piece &>(source));
      cxo::arrive_after_copies(full[stage]);
    }
  } else {
    int sum = 0;
    for (unsigned step = 0; step < steps; ++step) {
      const unsigned stage = step % stages;
      full[stage].wait_phase(step / stages);
      for (const std::int32_t four : ring[stage][lane])
        sum = cxo::dot4(four, four, sum);
      free[stage].arrive();
    }
    sum = cxo::warp::reduce(sum);
    if (lane == 0)
      sums[cxo::block::rank()] = sum;
  }
}

int main() {
  constexpr unsigned rows = 16;
  std::vector<std::int8_t> bytes(rows * row_bytes);
  std::vector<int> wanted(rows);
  for (unsigned j = 0; j < bytes.size(); ++j) {
    bytes[j] = static_cast<std::int8_t>(j * j % 251);
    wanted[j / row_bytes] += bytes[j] * bytes[j];
  }

  cxo::stream stream;
  const auto in = cxo::buffer<std::int8_t>::from_host(stream, bytes);
  auto sums = cxo::buffer<int>::zeroed(stream, rows);
  cxo::launch<square_sums>(stream, {.grid = {rows}, .block = {64}}, in, sums);

  const bool correct = sums.to_vector(stream) == wanted;
  std::printf("async-pipeline: %u rows %s\n", rows, correct ? "correct" : "WRONG");
  return correct ? 0 : 1;
}
