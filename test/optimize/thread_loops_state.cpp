// Threads that take their steps in turn keep their own values, in the order of their own steps.
// RUN: %cxx -O1 --offload-arch=cpu --no-fmad -ffp-contract=off %s -o %t
// RUN: %t
#include "../device/Inputs/compare.hpp"

#include <algorithm>

using namespace test;
using data = cxo::slice<const unsigned>;

[[gnu::noinline]] void stir(unsigned *state, unsigned value) {
  state[value % 4] = state[(value + 1) % 4] * 31 + value;
}

// `body(thread, threads, values)` gives the same in a kernel as on the host.
template <class Body> void check(const char *name, Body body) {
  for (const cxo::launch_config config : {shape(1, 1), shape(3, 7), shape(2, 64), shape(1, 1024)})
    for (const unsigned size : {1, 20, 128, 3000}) {
      const unsigned threads = config.grid.x * config.block.x;
      const std::vector<unsigned> values = tabulate(size, hash);
      compare(
          name, config,
          [=](unsigned i, cxo::slice<unsigned> in) { return body(i, threads, data(in)); },
          [&](unsigned i) { return body(i, threads, data(values.data(), size)); }, values);
    }
}

void carried_values() {
  check("a sum that rounds", [](unsigned first, unsigned step, data in) {
    float sum = static_cast<float>(first);
    for (std::size_t i = first; i < in.size(); i += step)
      sum = sum * 0.75F + static_cast<float>(in[i]);
    return sum;
  });
  check("values that swap, an old one and the counter", [](unsigned first, unsigned step, data in) {
    unsigned a = in[first % in.size()], b = 1, old = 2, i = first;
    const unsigned kept = a / (first + 1);
    for (; i < in.size(); i += step) {
      old = a;
      a = b;
      b = old + in[i] + kept;
    }
    return words(a, b, old, i, kept);
  });
  check("several exits", [](unsigned first, unsigned step, data in) {
    unsigned sum = 0;
    for (unsigned i = first; i < in.size(); i += step) {
      if (in[i] % 29 == 0)
        return words(sum, i);
      if (in[i] % 3 == 0)
        continue;
      if ((sum += in[i]) % 23 == 0)
        break;
    }
    return words(sum, ~0U);
  });
  check("two loops, one of them for some threads", [](unsigned first, unsigned step, data in) {
    unsigned most = 0, below = 0;
    if (hash(first) % 3 != 0)
      for (unsigned i = first; i < in.size(); i += step)
        most = std::max(most, in[i]);
    for (const unsigned *p = in.data() + first; p < in.data() + in.size(); p += step)
      below = below * 2 + (*p < most);
    return words(most, below);
  });
  check("loops within loops", [](unsigned first, unsigned step, data in) {
    unsigned digest = first;
    for (unsigned pass = 0; pass < in.size() % 5 + first % 2; ++pass) {
      for (unsigned i = first; i < in.size(); i += step)
        for (unsigned turn = in[i] % 4; turn > 0; --turn)
          digest = digest * 33 + in[i] + pass;
      digest ^= digest >> 7;
    }
    return digest;
  });
  check("a local array", [](unsigned first, unsigned step, data in) {
    std::array<unsigned, 4> state = {first, 1, 2, 3};
    for (unsigned i = first; i < in.size(); i += step)
      stir(state.data(), in[i]);
    return state;
  });
}

void updates() {
  constexpr unsigned size = 5000;
  const auto in = upload(tabulate(size, hash));
  auto totals = upload(std::vector<unsigned>(6)), kept = upload(std::vector<unsigned>(size));
  cxo::launch(
      queue(), shape(5, 100),
      [](data in, cxo::slice<unsigned> totals, cxo::slice<unsigned> kept) {
        unsigned sum = 0;
        for (auto i : cxo::thread::grid_stride(in.size())) {
          sum += in[i];
          if (in[i] % 2)
            kept[cxo::atomic_ref(totals[0]).fetch_add(1)] = 1;
        }
        cxo::atomic_ref(totals[1]).fetch_max(sum);
        cxo::atomic_ref(totals[2]).fetch_add(sum);
        if (sum % 3 == 0)
          cxo::atomic_ref(totals[3]).fetch_xor(sum);
        cxo::atomic_ref(totals[4]).fetch_sub(1);
        cxo::atomic_ref(totals[5]).fetch_or(1U << sum % 7);
      },
      in, totals, kept);
  std::array<unsigned, 6> wanted = {};
  for (unsigned t = 0; t < 500; ++t) {
    unsigned sum = 0;
    for (unsigned i = t; i < size; i += 500) {
      sum += hash(i);
      wanted[0] += hash(i) % 2;
    }
    wanted = {wanted[0],       std::max(wanted[1], sum),
              wanted[2] + sum, wanted[3] ^ (sum % 3 ? 0 : sum),
              wanted[4] - 1,   wanted[5] | 1U << sum % 7};
  }
  expect_each("totals", totals.to_vector(queue()), [&](unsigned i) { return wanted[i]; });
  expect_each("places", kept.to_vector(queue()), [&](unsigned i) { return i < wanted[0]; });

  auto sum = upload(std::vector<unsigned>(1));
  cxo::launch(
      queue(), shape(1, 64),
      [](data in, unsigned *sum) {
        unsigned own = 0;
        cxo::atomic_ref(own) += in[cxo::thread::id().x] % 2 + 1;
        cxo::atomic_ref(*sum) += own != 0;
      },
      in, sum.data());
  expect("an update of a local variable", sum.to_vector(queue())[0] == 64);

  // Each addition rounds by itself.
  auto large = upload(std::vector<float>{0x1p24F});
  cxo::launch(
      queue(), shape(2, 64), [](cxo::slice<float> total) { cxo::atomic_ref(total[0]) += 0.75F; },
      large);
  expect("rounding", large.to_vector(queue())[0] == 0x1p24F);
}

int main() {
  carried_values();
  updates();
  return summary();
}
