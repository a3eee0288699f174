// The warp's matrix instructions on the CPU device. Each lane gets every lane's operands, and works
// out its own share of the result.
#pragma once

#include <cxo/block_scale.hpp>
#include <cxo/detail/simt.hpp>
#include <cxo/detail/sparsity.hpp>
#include <cxo/fragment.hpp>
#include <cxo/warp.hpp>

#include <cstdint>
#include <limits>
#include <type_traits>

namespace cxo::detail {

template <class T> struct from_each_lane {
  CXO_INLINE explicit from_each_lane(const T &mine) noexcept {
    __cxo_cpu_exchange(wait_site(), warp_op::matrix, warp::all_lanes, each_lane, &mine, sizeof(T),
                       lanes);
  }

  T lanes[32];
};

template <class A, class B> struct mma_operands {
  A a;
  B b;
};

template <class A, class B, class Scale, unsigned Count> struct scaled_operands {
  A a;
  B b;
  mma::a_scales<Scale, Count> a_scales;
  mma::b_scales<Scale, Count> b_scales;
};

// NOLINTBEGIN(bugprone-signed-char-misuse): an `int8_t` here is a number
template <class Sum, class Operands, unsigned K>
void read_row(const Operands (&lanes)[32], unsigned row, Sum (&values)[K]) noexcept {
  for (unsigned lane = row % 8 * 4; lane < row % 8 * 4 + 4; ++lane)
    for (unsigned i = 0; i < lanes[lane].a.size(); ++i)
      if (const mma::position p = lanes[lane].a.position_of(i, lane); p.row == row)
        values[p.column] = lanes[lane].a.get(i);
}

template <unsigned Selector, class Sum, class Operands, unsigned K>
void read_sparse_row(const Operands (&lanes)[32], unsigned row, Sum (&values)[K]) noexcept {
  using layout = sparsity<typename decltype(Operands::a)::element_type, K>;
  const unsigned quad = row % 8 * 4;
  unsigned places[K / layout::chunk_columns] = {};
  for (unsigned holder = 0; holder < layout::holders; ++holder) {
    const unsigned lane = quad + Selector * layout::holders + holder;
    for (unsigned slot = 0; slot < 8; ++slot)
      if (const auto c = layout::described(lane, slot); c.row == row)
        places[c.index] = lanes[lane].a.metadata >> 4 * slot & 15;
  }
  for (unsigned lane = quad; lane < quad + 4; ++lane) {
    const auto &stored = lanes[lane].a.values;
    for (unsigned i = 0; i < stored.size(); ++i)
      if (const mma::position p = stored.position_of(i, lane); p.row == row)
        values[layout::full_column(p.column, places[layout::chunk_of(p.column)])] = stored.get(i);
  }
}

// A GPU leaves the order and the rounding of a floating-point sum open, except for `double`.
template <mma::product Product, unsigned Selector, class C, class Operands>
void multiply_add_on_cpu(C &c, const Operands (&lanes)[32], unsigned self) noexcept {
  using value = typename C::value_type;
  using sum = std::conditional_t<std::is_integral_v<value>, std::int64_t, double>;
  constexpr unsigned depth = decltype(Operands::b)::rows;

  sum rows[2][depth] = {}, columns[2][depth] = {};
  for (unsigned j = 0; j < C::rows / 8; ++j) {
    if constexpr (requires { lanes[0].a.metadata; })
      detail::read_sparse_row<Selector>(lanes, self / 4 + 8 * j, rows[j]);
    else
      detail::read_row(lanes, self / 4 + 8 * j, rows[j]);
  }
  // The quad with a column's number holds it.
  for (unsigned lane = self % 4 * 8; lane < self % 4 * 8 + 8; ++lane)
    for (unsigned i = 0; i < lanes[lane].b.size(); ++i)
      columns[lane / 4 % 2][lanes[lane].b.position_of(i, lane).row] = lanes[lane].b.get(i);

  if constexpr (requires { lanes[0].a_scales; })
    for (unsigned j = 0; j < 2; ++j)
      for (unsigned k = 0; k < depth; ++k) {
        const unsigned part = k * lanes[0].a_scales.size() / depth;
        rows[j][k] *= lanes[self / 4 * 4 + j].a_scales.get(part);
        columns[j][k] *= lanes[self % 4 * 8 + 4 * j].b_scales.get(part);
      }

  for (unsigned i = 0; i < C::size(); ++i) {
    sum total = c.get(i);
    for (unsigned k = 0; k < depth; ++k) {
      const sum x = rows[i / 2][k], y = columns[i % 2][k];
      if constexpr (std::is_same_v<value, double>)
        total = __builtin_fma(x, y, total);
      else
        total += Product == mma::product::exclusive_or ? x != y : x * y;
    }
    if constexpr (Product == mma::product::saturating) {
      using limits = std::numeric_limits<value>;
      total = total < limits::min() ? limits::min() : total > limits::max() ? limits::max() : total;
    }
    c.set(i, static_cast<value>(total));
  }
}
// NOLINTEND(bugprone-signed-char-misuse)

// Where half `i` of a lane's register lies in an 8 by 8 matrix of 16-bit elements.
CXO_INLINE constexpr mma::position place_in_matrix(unsigned lane, unsigned i,
                                                   bool transposed) noexcept {
  const unsigned across = lane / 4, along = lane % 4 * 2 + i;
  return transposed ? mma::position{along, across} : mma::position{across, along};
}

// Copies between a lane's registers and shared memory. Lanes 8 * N and up give matrix N's rows.
template <bool Store, bool Transposed, unsigned Count>
CXO_INLINE void move_matrices_on_cpu(void *row, std::uint32_t (&registers)[Count]) noexcept {
  if (warp::lane() < 8 * Count)
    expect_shared_on_cpu(row, 16);
  const from_each_lane<void *> rows(row);
  for (unsigned i = 0; i < 2 * Count; ++i) {
    const mma::position p = place_in_matrix(warp::lane(), i % 2, Transposed);
    char *const memory = static_cast<char *>(rows.lanes[i / 2 * 8 + p.row]) + 2 * p.column;
    char *const held = reinterpret_cast<char *>(registers) + 2 * i;
    __builtin_memcpy(Store ? memory : held, Store ? held : memory, 2);
  }
  // On a GPU the lanes do this at one time.
  warp::sync();
}

} // namespace cxo::detail
