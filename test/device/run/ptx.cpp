// Inline PTX with every kind of operand.
// REQUIRES: gpu
// RUN: %cxx -O1 %s -o %t
// RUN: %run CXO_DEVICE=cuda %t
// RUN: %cxx --device-opt=0 %s -o %t.plain
// RUN: %run CXO_DEVICE=cuda %t.plain
#include "../Inputs/compare.hpp"

#include <cxo/half.hpp>
#include <cxo/ptx.hpp>

using namespace cxo;
using namespace test;

int main() {
  compare(
      "registers", shape(1, 64),
      [](unsigned i) {
        uint32_t low, high, sum = i, lane;
        ptx::pure<"mov.b64 {%0, %1}, %2;">(ptx::out(low), ptx::out(high), hash64(i));
        ptx::pure<"mad.lo.u32 %0, %1, %2, %0;">(ptx::inout(sum), low, ptx::immediate<3>);
        ptx::pure<"mov.u32 %0, %laneid;">(ptx::out(lane));
        bool less;
        ptx::pure<"setp.lt.f32 %0, %1, %2;">(ptx::out(less), static_cast<float>(i), 20.0F);
        double chosen;
        ptx::pure<"selp.f64 %0, %1, %2, %3;">(ptx::out(chosen), 5.0, 6.0, i % 2 == 0);
        half doubled;
        ptx::pure<"add.f16 %0, %1, %1;">(ptx::out(doubled), half(i));
        uint64_t halves[2];
        ptx::pure<"mov.b128 %0, %1;">(ptx::out(halves), __uint128_t{i} << 64 | 9);
        return words(low, high, sum, lane, less, chosen, float{doubled}, halves[0], halves[1]);
      },
      [](unsigned i) {
        return words(hash(i), hash(~i), i + 3 * hash(i), i % 32, i < 20, 5 + i % 2, 2 * i, 9, i);
      });

  compare(
      "memory", shape(1, 32),
      [](unsigned i, slice<unsigned> in) {
        static shared_array<unsigned, 32, 4> staged;
        unsigned quad[4], own = 0;
        ptx::execute<"ld.global.v4.u32 %0, [%1];">(ptx::out(quad), ptx::global(&in[4 * i]));
        ptx::execute<"st.shared.v4.u32 [%0], %1;\nbar.warp.sync -1;">(ptx::shared(&staged[i][0]),
                                                                      quad);
        ptx::execute<"st.u32 [%0], %1;">(&own, staged[31 - i][2]);
        return own;
      },
      [](unsigned i) { return hash(4 * (31 - i) + 2); }, tabulate(128, hash));

  // Each copy of the text has its own registers and labels.
  compare(
      "labels", shape(1, 32),
      [](unsigned i) {
        const auto triangle = [](unsigned n) {
          unsigned sum;
          ptx::pure<"{ .reg .pred more; .reg .u32 left; mov.u32 %0, 0; mov.u32 left, %1;\n"
                    "$again: add.u32 %0, %0, left; sub.u32 left, left, 1;\n"
                    "setp.gt.s32 more, left, 0; @more bra $again; }">(ptx::out(sum), n);
          return sum;
        };
        return words(triangle(i), triangle(2 * i));
      },
      [](unsigned i) { return words(i * (i + 1) / 2, i * (2 * i + 1)); });
  return summary();
}
