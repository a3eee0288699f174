// Wrong ranges are refused, and a fault in a closure is reported and leaves the device working.
// RUN: %cxx -O1 %s -o %t
// RUN: %run %t | FileCheck %s
#include "../runtime/Inputs/report.hpp"
#include "Inputs/span.hpp"

#include <cxo/algorithm.hpp>

#include <cstring>
#include <stdexcept>
#include <vector>

int main() {
  cxo::stream s;
  auto a = cxo::buffer<int>::from_host(s, {1, 2, 3, 4}), b = cxo::buffer<int>::zeroed(s, 3);
  const auto twice = [](int x) { return 2 * x; };

  // CHECK: sizes: cxo::transform has an input of 4 elements and an output of 3
  attempt("sizes", s, [&] { cxo::transform(s, a, b, twice); });
  // CHECK: shifted: the output of cxo::transform overlaps an input
  attempt("shifted", s, [&] { cxo::transform(s, a.subslice(0, 3), a.subslice(1, 3), twice); });
  // CHECK: scan: the output of cxo::inclusive_scan overlaps an input
  attempt("scan", s, [&] { cxo::inclusive_scan(s, a.subslice(1, 3), a.subslice(0, 3)); });
  // CHECK: result: cxo::reduce_into writes one element, and its output has 3
  attempt("result", s, [&] { cxo::reduce_into(s, a, b, 0); });
  // CHECK: within: the output of cxo::reduce_into lies within its input
  attempt("within", s, [&] { cxo::reduce_into(s, a, a.subslice(3, 1), 0); });
  // CHECK: moved: {{.*}} was moved from or never allocated
  attempt("moved", s, [&] { cxo::reduce_into(s, cxo::buffer<int>(), b.subslice(0, 1), 0); });

  const auto look_up = [](cxo::slice<const int> table) {
    return [table](int i) { return table[i]; };
  };
  // CHECK: captured: {{.*}}the writable slice {{.*}} overlaps
  attempt("captured", s, [&] { cxo::transform(s, a, a, look_up(a)); });
  // CHECK: untouched: 1 2 3 4.
  show("untouched", s, a);
  // CHECK: bounds: {{.*}}errors.cpp:[[#@LINE-6]] {{.*}}index {{3|4}} is out of bounds for size 3
  attempt("bounds", s, [&] { cxo::transform(s, a, a, look_up(b)); });

  // The operation faults on the first value that covers two positions and enough others: in a
  // thread's run, a warp's tree, a block, a group of tiles or the chain of groups. Any other fault
  // means that it was given a value that nobody made.
  const unsigned size = s.get_device().is_gpu() ? 8'000'000 : 300'000;
  std::vector<span<>> spans;
  for (unsigned i = 1; i <= size; ++i)
    spans.emplace_back(i);
  const auto in = cxo::buffer<span<>>::from_host(s, spans);
  auto out = cxo::buffer<span<>>::uninitialized(s, size);
  unsigned reported = 0;
  for (const unsigned at : {1U, 100'000U, size - 1})
    for (const unsigned length : {1, 30, 700, 3000, 100'000, 250'000}) {
      const auto op = [=](const span<> &left, const span<> &right) {
        const span<> both = join()(left, right);
        if (both.first <= at && at < both.last && both.last - both.first >= length)
          throw std::length_error("too long");
        return both;
      };
      for (const bool scans : {false, true})
        try {
          if (scans)
            cxo::inclusive_scan(s, in, out, op);
          else
            cxo::reduce_into(s, in, out.subslice(0, 1), span<>(0), op);
          s.sync();
        } catch (const cxo::error &thrown) {
          reported += thrown.kind() == cxo::error_kind::fault &&
                      std::strstr(thrown.what(), "std::length_error: too long");
        }
    }
  // CHECK: faults: 36 reported
  std::printf("faults: %u reported\n", reported);

  a.copy_from(s, {1, 2, 3, 4});
  cxo::inclusive_scan(s, a, a);
  // CHECK: afterwards: 1 3 6 10.
  show("afterwards", s, a);
}
