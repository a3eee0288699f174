// c = a * transpose(b) in bfloat16, summed in float, on Hopper's tensor cores (sm_90a).
//
// One block stays on each multiprocessor and works through tiles of c. In it, one thread keeps the
// copy engine filling a ring of shared memory with panels of a and b, and each of the other
// warpgroups multiplies them for 64 of the tile's rows. The engine reads zeros beyond a matrix's
// edges and drops what is written there, so ragged sizes need no code.
#pragma once

#include <cxo/cxo.hpp>
#include <cxo/mma.hpp>
#include <cxo/tma.hpp>
#include <cxo/tuning.hpp>
#include <cxo/wgmma.hpp>

#include <algorithm>
#include <stdexcept>

namespace gemm {

using cxo::bfloat16;

constexpr unsigned divide_up(std::size_t count, unsigned each) { return (count + each - 1) / each; }

// Rows of 64 elements, which is also how far one step goes along k.
template <unsigned Rows> using panel = cxo::box<bfloat16, cxo::swizzle::bytes_128, Rows, 64>;

// A block makes tiles of `Rows` by `Columns`. The blocks of a cluster make tiles below one another,
// which need the same panels of b: each fetches a share, and sends it to all.
template <unsigned Rows, unsigned Columns, unsigned Cluster> struct tiling {
  static constexpr unsigned rows = Rows, columns = Columns, cluster = Cluster;
  static constexpr unsigned consumer_warps = Rows / 16, threads = 32 * consumer_warps + 128;

  struct stage {
    panel<Rows> a;
    panel<Columns> b;
  };
  static constexpr unsigned stages = 192 * 1024 / sizeof(stage);

  struct shared_memory {
    stage ring[stages];
    // Each warp's results on their way out.
    panel<16> outbox[consumer_warps][2];
  };

  using a_map = cxo::tensor_map<const panel<Rows>>;
  using b_map = cxo::tensor_map<const panel<Columns / Cluster>>;
  using c_map = cxo::tensor_map<panel<16>>;

  // Two for each stage. One array of them costs the cluster half the waits that two would.
  static constexpr cxo::scope scope = Cluster > 1 ? cxo::scope::cluster : cxo::scope::block;
  using barriers = cxo::mbarrier_array<2 * stages, scope>;
  static constexpr unsigned arrivals = consumer_warps * Cluster;
};

// Barriers hand over only the engine's data and leave to overwrite it, which the cheap scope
// covers.
constexpr cxo::scope cheap = cxo::scope::block;

// A cluster's tiles form a grid of `down` by `across`, and each takes `steps` along k.
struct schedule {
  unsigned down, across, steps;

  // The widths show the compiler that coordinates are never negative, so it drops those checks.
  struct place {
    unsigned row : 22, column : 22;
  };

  unsigned size() const { return down * across; }

  // Tiles snake along bands of 8 rows. Those that run at one time then cover a square, which keeps
  // the fewest panels in the second-level cache.
  place operator[](unsigned tile) const {
    const unsigned band = tile / (8 * across), within = tile % (8 * across);
    const unsigned height = std::min(8U, down - 8 * band), column = within / height;
    return {8 * band + within % height, band % 2 ? across - 1 - column : column};
  }
};

// What the roles of a block share. Step number `turn` of its life uses stage `turn % stages`, which
// goes from `empty` to `full` and back.
template <class T> struct pipeline {
  T::shared_memory &memory;
  const T::barriers &barriers;
  schedule tiles;
  unsigned first = cxo::cluster::id().x, stride = cxo::cluster::grid_dim().x;
  unsigned rank = cxo::cluster::block_rank() % T::cluster;

  auto full(unsigned turn) const { return barriers[turn % T::stages]; }
  auto empty(unsigned turn) const { return barriers[T::stages + turn % T::stages]; }
  unsigned top(unsigned tile) const { return (tiles[tile].row * T::cluster + rank) * T::rows; }
  unsigned left(unsigned tile) const { return tiles[tile].column * T::columns; }
};

// For one thread. It runs ahead into the next tile while the others finish theirs.
template <class T>
void produce(const pipeline<T> &p, const typename T::a_map &a, const typename T::b_map &b) {
  constexpr unsigned share = T::columns / T::cluster, everyone = (1U << T::cluster) - 1;
  bool backwards = false;
  for (unsigned tile = p.first, turn = 0; tile < p.tiles.size(); tile += p.stride) {
    const unsigned top = p.top(tile), left = p.left(tile) + p.rank * share;
    for (unsigned step = 0; step < p.tiles.steps; ++step, ++turn) {
      cxo::unroll<1>();
      const unsigned k = 64 * (backwards ? p.tiles.steps - 1 - step : step);
      auto &stage = p.memory.ring[turn % T::stages];
      const auto full = p.full(turn);
      p.empty(turn).template wait_phase<cheap>(turn / T::stages - 1);
      full.expect(sizeof stage);
      full.template arrive<cheap>(T::arrivals);
      cxo::tma::load(stage.a, a, {top, k}, full);
      if constexpr (T::cluster == 1)
        cxo::tma::load(stage.b, b, {left, k}, full);
      else
        cxo::tma::load_multicast(stage.b.template rows<share>(p.rank), b, {left, k}, full,
                                 everyone);
    }
    // The next tile starts with the panels of a that the cache has seen last.
    backwards = !backwards;
  }
}

// A warp's 16 rows of a finished tile, rounded. They wait in registers and leave 64 columns at a
// time, while the tensor cores work on the next tile.
template <class T> struct finished_rows {
  static constexpr unsigned parts = T::columns / 64;

  // Sends the parts whose number is `wanted`.
  template <class F> void send(const T::c_map &c, panel<16> (&outbox)[2], F wanted) const {
    for (unsigned part = 0; part < parts; ++part) {
      cxo::unroll();
      if (!wanted(part))
        continue;
      panel<16> &box = outbox[part % 2];
      // After an odd number of parts, the last tile's last one is in this same box.
      if (parts % 2 != 0 && part == 0)
        cxo::tma::wait_read();
      else
        cxo::tma::wait_read<1>();
      cxo::warp::sync();
      cxo::mma::store<cxo::mma::row_major>(
          values.template piece<64>(part),
          [&](unsigned row, unsigned column) -> bfloat16 & { return box(row, column); });
      cxo::fence_async_proxy();
      cxo::warp::sync();
      if (cxo::warp::elect()) {
        // Nothing reads c again, so it should leave the cache before a and b do.
        cxo::tma::store(c, {top, left + 64 * part}, box, cxo::cache_policy::evict_first());
        cxo::tma::commit();
      }
    }
  }

  cxo::wgmma::accumulator<bfloat16, T::columns> values;
  unsigned top = 0, left = 0;
};

// For whole warpgroups.
template <class T> void consume(const pipeline<T> &p, const typename T::c_map &c, unsigned warp) {
  cxo::wgmma::accumulator<float, T::columns> sums;
  finished_rows<T> previous;
  // A stage is empty once every block that writes to it has heard from every warp.
  const auto release = [&](unsigned turn) {
    const unsigned block = cxo::warp::lane();
    if (block >= T::cluster)
      return;
    if constexpr (T::cluster == 1)
      p.empty(turn).arrive();
    else
      p.empty(turn).template arrive_at<cheap>(block);
  };

  for (unsigned tile = p.first, turn = 0; tile < p.tiles.size(); tile += p.stride) {
    for (unsigned step = 0; step < p.tiles.steps; ++step, ++turn) {
      cxo::unroll<1>();
      const auto &stage = p.memory.ring[turn % T::stages];
      p.full(turn).template wait_phase<cheap>(turn / T::stages);
      cxo::wgmma::fence(sums);
      for (unsigned k = 0; k < 64; k += 16)
        cxo::wgmma::multiply_add(sums, cxo::k_major<64>(stage.a, warp / 4 * 64, k),
                                 cxo::k_major<T::columns>(stage.b, 0, k), step > 0 || k > 0);
      cxo::wgmma::commit();
      // This step's products keep the tensor cores busy from here on.
      cxo::wgmma::wait<1>();
      if (step > 0)
        release(turn - 1);
      if (tile != p.first && step < previous.parts)
        previous.send(c, p.memory.outbox[warp],
                      [&](unsigned part) { return step == std::min(part, p.tiles.steps - 1); });
    }
    previous.top = p.top(tile) + 16 * warp;
    previous.left = p.left(tile);
    cxo::wgmma::wait(sums);
    release(turn - 1);
    previous.values = cxo::mma::convert<bfloat16>(sums);
  }
  previous.send(c, p.memory.outbox[warp], [](unsigned) { return true; });
  cxo::tma::wait_read();
}

template <class T>
[[cxo::kernel, cxo::block_dims(T::threads), cxo::launch_bounds(T::threads, 1),
  cxo::cluster_dims(T::cluster)]] void
kernel(typename T::a_map a, typename T::b_map b, typename T::c_map c, schedule tiles) {
  cxo::precondition(cxo::grid::dim().x <= tiles.size() * T::cluster, "every block has a tile");
  cxo::tma::prefetch(a);
  cxo::tma::prefetch(b);
  cxo::tma::prefetch(c);
  static cxo::mbarrier_storage<2 * T::stages, T::scope> storage;
  const typename T::barriers barriers(storage, T::arrivals);
  const pipeline<T> p = {cxo::dynamic_shared<typename T::shared_memory>()[0], barriers, tiles};

  // The shuffle tells ptxas that the whole warp takes one branch.
  const unsigned warp = cxo::warp::shuffle(cxo::warp::rank(), 0);
  if (warp < T::consumer_warps) {
    if constexpr (T::columns > 128)
      cxo::warpgroup::increase_registers<232>();
    consume(p, c, warp);
  } else {
    if constexpr (T::columns > 128)
      cxo::warpgroup::decrease_registers<40>();
    if (warp == T::consumer_warps && cxo::warp::elect())
      produce(p, a, b);
  }
}

using operand = cxo::matrix_view<const bfloat16>;
using result = cxo::matrix_view<bfloat16>;

template <class Map, class T> Map map_of(cxo::stream &s, cxo::matrix_view<T> m) {
  const cxo::slice<T> elements(m.data(), (m.rows() - 1) * m.stride() + m.cols());
  return Map(s, elements, {m.rows(), m.cols()}, {.strides = {m.stride()}});
}

// Each matrix has from 1 to 2^24 rows and columns, and each row starts at a multiple of 16 bytes.
template <class T> void launch(T, cxo::stream &s, operand a, operand b, result c) {
  if (a.cols() != b.cols() || c.rows() != a.rows() || c.cols() != b.rows())
    throw std::invalid_argument("gemm needs a of m by k, b of n by k and c of m by n");
  if (a.empty() || b.empty() || std::max({a.rows(), b.rows(), a.cols()}) > 1 << 24)
    throw std::invalid_argument("gemm needs m, n and k from 1 to 2^24");
  const schedule tiles = {divide_up(c.rows(), T::rows * T::cluster),
                          divide_up(c.cols(), T::columns), divide_up(a.cols(), 64)};
  // More clusters than these would finish no sooner.
  const unsigned rounds =
      divide_up(tiles.size(), s.get_device().multiprocessor_count() / T::cluster);
  const unsigned clusters = divide_up(tiles.size(), rounds);
  cxo::launch<kernel<T>>(s,
                         {.grid = {clusters * T::cluster},
                          .block = {T::threads},
                          .shared_bytes = sizeof(typename T::shared_memory)},
                         map_of<typename T::a_map>(s, a), map_of<typename T::b_map>(s, b),
                         map_of<typename T::c_map>(s, c), tiles);
}

// Large tiles reuse the most, if there are enough of them to fill the GPU. The sizes are {m, n, k}.
struct paired : tiling<128, 256, 2> {
  static constexpr const char *name = "128x256 paired";
  static bool prefers(cxo::problem_size size) { return size[0] * size[1] >= 4096 * 4096; }
};
struct large : tiling<128, 256, 1> {
  static constexpr const char *name = "128x256";
  static bool prefers(cxo::problem_size size) { return size[0] * size[1] > 132 * 128 * 128; }
};
struct medium : tiling<128, 128, 1> {
  static constexpr const char *name = "128x128";
  static bool prefers(cxo::problem_size size) { return size[0] * size[1] > 132 * 64 * 128; }
};
struct small : tiling<64, 128, 1> {
  static constexpr const char *name = "64x128";
};
// Only the tuner takes this one: for sizes at which the others' last round leaves the GPU half
// idle.
struct narrow : tiling<128, 192, 2> {
  static constexpr const char *name = "128x192 paired";
};
using family = cxo::kernel_family<paired, large, medium, small, narrow>;

inline void multiply(cxo::stream &s, const family &tilings, operand a, operand b, result c) {
  tilings.run(s, {c.rows(), c.cols(), a.cols()}, [&](auto each) { launch(each, s, a, b, c); });
}

// Finds the fastest tiling for this size, unless it is known, and leaves c as it is.
inline std::string_view tune(cxo::stream &s, family &tilings, operand a, operand b, result c) {
  return tilings.tune(s, {c.rows(), c.cols(), a.cols()}, {c},
                      [&](auto each) { launch(each, s, a, b, c); });
}

} // namespace gemm
