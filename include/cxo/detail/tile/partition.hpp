// Outputs, cut into tiles that each have one owner.
//
// Guaranteed: a block stores only to tiles that no other block of the launch can reach through the
// partition. A partition is made on the host, where it is checked that no two places of the tensor
// share an address; the block's own index, which it cannot choose, decides what it owns.
#pragma once

#include <cxo/detail/tile/memory.hpp>
#include <cxo/thread.hpp>

#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <utility>

namespace cxo::detail::tiling {

template <class T, int Rank> struct grouped_view {
  tiles::tensor_view<T, Rank> view;
  int rows;
};

// In libcxo_rt. Throws if places share an address, or if there are too many tiles.
void check_partition(int rank, const int *extents, const int *strides, const int *tile, int rows);

CXO_INLINE std::uint64_t block_count() noexcept {
  const dim3 blocks = cxo::grid::dim();
  return std::uint64_t{blocks.x} * blocks.y * blocks.z;
}

// Past `INT_MAX` blocks own nothing.
CXO_INLINE int clipped(std::uint64_t number) noexcept {
  return static_cast<int>(least(number, __INT_MAX__));
}

CXO_INLINE int block_number() noexcept {
  const dim3 id = cxo::block::id(), blocks = cxo::grid::dim();
  return clipped((std::uint64_t{id.z} * blocks.y + id.y) * blocks.x + id.x);
}

// Divides numbers below 2^30 with a multiplication, since divisions would delay a block's first
// load.
struct divider {
  unsigned divisor = 1, factor = 1, shift = 0;

  static divider by(int number) noexcept {
    const auto divisor = static_cast<unsigned>(number > 1 ? number : 1);
    const auto shift = static_cast<unsigned>(30 + 31 - __builtin_clz(2 * divisor - 1));
    return {divisor, static_cast<unsigned>((std::uint64_t{1} << shift) / divisor + 1), shift};
  }

  // Leaves the quotient in `number`, and returns the remainder.
  CXO_INLINE unsigned take(unsigned &number) const noexcept {
    const auto quotient = static_cast<unsigned>(std::uint64_t{number} * factor >> shift);
    return std::exchange(number, quotient) - quotient * divisor;
  }
};

struct last_part {};

// What the kinds of partition share. Blocks are dealt the places along the first `Dealt` axes.
template <int Dealt, class T, int... E> class tiled_output {
  static_assert(!std::is_const_v<T>, "blocks may share what they only read: use a tensor_view");

public:
  using value_type = T;
  using tile_type = tile<T, E...>;
  static constexpr int rank = tile_type::rank;

  template <class Tensor>
    requires std::is_convertible_v<Tensor &, tiles::tensor_view<T, rank>>
  tiled_output(Tensor &&whole) // NOLINT(bugprone-forwarding-reference-overload)
      : tiled_output(grouped_view<T, rank>{whole, 1}) {}

  tiled_output(grouped_view<T, rank> whole) : view_(whole.view), rows_(whole.rows) {
    check_partition(rank, view_.shape().values, view_.strides().values, shape_of<tile_type>.extents,
                    rows_);
    if constexpr (Dealt >= 2) {
      if (part_count() == 0)
        return;
      const int height = tile_count(Dealt - 2), width = tile_count(Dealt - 1);
      const int rows = smallest(rows_, height);
      plane_ = divider::by(height * width);
      band_ = divider::by(rows * width);
      full_ = divider::by(rows);
      last_ = divider::by(height % rows);
      for (int back = 0; back < Dealt - 3; ++back)
        leading_[back] = divider::by(tile_count(Dealt - 3 - back));
    }
  }

  // Of the whole tensor.
  CXO_INLINE tiles::coordinates<rank> shape() const noexcept { return view_.shape(); }
  CXO_INLINE int extent(int axis) const { return view_.extent(axis); }
  CXO_INLINE int tile_count(int axis) const {
    return tiles::tile_count(extent(axis), tile_type::extent(axis));
  }

protected:
  friend struct dealer;
  static constexpr int dealt = Dealt;

  // How many parts there are to own.
  CXO_INLINE int part_count() const noexcept {
    return with_axes<Dealt>(
        [&]<int... Axes> { return static_cast<int>((1U * ... * wrapping(tile_count(Axes)))); });
  }

  CXO_INLINE tiles::coordinates<rank> place_of(int part) const noexcept {
    tiles::coordinates<rank> index;
    auto rest = static_cast<unsigned>(part);
    if constexpr (Dealt >= 2) {
      unsigned place = Dealt == 2 ? rest : plane_.take(rest);
      unsigned column = band_.take(place);
      const unsigned first = place * full_.divisor;
      const bool last = first + full_.divisor > wrapping(tile_count(Dealt - 2));
      const divider rows = {last ? last_.divisor : full_.divisor,
                            last ? last_.factor : full_.factor, last ? last_.shift : full_.shift};
      index.values[Dealt - 2] = static_cast<int>(first + rows.take(column));
      index.values[Dealt - 1] = static_cast<int>(column);
    }
    if constexpr (Dealt > 3)
      with_axes<Dealt - 3>([&]<int... Back> {
        ((index.values[Dealt - 3 - Back] = static_cast<int>(leading_[Back].take(rest))), ...);
      });
    if constexpr (Dealt != 2)
      index.values[0] = static_cast<int>(rest);
    return index;
  }

  CXO_INLINE tiles::coordinates<rank> own_place() const noexcept {
    return place_of(checked(block_number(), part_count()));
  }

  tiles::tensor_view<T, rank> view_;
  int rows_;
  // By the parts in the last two axes, in a band of rows, in a column of a whole band and of the
  // short one at the end, and along each earlier axis but the first.
  divider plane_, band_, full_, last_, leading_[Dealt > 3 ? Dealt - 3 : 1];
};

} // namespace cxo::detail::tiling

namespace cxo::tiles {

// An argument for a partition, whose tiles then go to blocks in bands of `rows` rows of tiles,
// column by column. Blocks that run together share more of their inputs in a product of matrices.
template <class Tensor, class T = typename std::remove_cvref_t<Tensor>::value_type,
          int Rank = std::remove_cvref_t<Tensor>::rank>
  requires std::is_convertible_v<Tensor &, tensor_view<T, Rank>>
detail::tiling::grouped_view<T, Rank> grouped(Tensor &&whole, int rows) {
  static_assert(Rank >= 2, "only the tiles of matrices can be grouped");
  return {whole, rows};
}

// Each block owns one tile. A launch makes it from a `tensor`, a `tensor_view` or `grouped`.
template <class T, int... E>
class partition : public detail::tiling::tiled_output<sizeof...(E), T, E...> {
  using base = detail::tiling::tiled_output<sizeof...(E), T, E...>;

public:
  using base::base;

  // The place of the block's tile, counted in tiles.
  CXO_INLINE coordinates<base::rank> index() const noexcept { return this->own_place(); }
  CXO_INLINE int index(int axis) const { return index()[axis]; }

  CXO_INLINE tile<T, E...> load(access_options options = {}) const noexcept {
    return detail::tiling::load_tile<E...>(this->view_, index(), options);
  }

  // Takes a tile or a scalar, and drops what lies past the tensor's edge.
  template <class X> CXO_INLINE void store(const X &x, access_options options = {}) const noexcept {
    detail::tiling::store_tile<E...>(this->view_, index(), x, options);
  }
};

// Each block owns a whole row of tiles: all those along the last axis.
template <class T, int... E>
class row_partition : public detail::tiling::tiled_output<sizeof...(E) - 1, T, E...> {
  static_assert(sizeof...(E) >= 2, "a row_partition has two or more dimensions");
  using base = detail::tiling::tiled_output<sizeof...(E) - 1, T, E...>;

public:
  using base::base;

  // The place of the row's first tile.
  CXO_INLINE coordinates<base::rank> index() const noexcept { return this->own_place(); }
  CXO_INLINE int index(int axis) const { return index()[axis]; }

  // These fault unless the row has a tile at `column`.
  CXO_INLINE tile<T, E...> load(int column, access_options options = {}) const noexcept {
    return detail::tiling::load_tile<E...>(this->view_, place(column), options);
  }
  template <class X>
  CXO_INLINE void store(int column, const X &x, access_options options = {}) const noexcept {
    detail::tiling::store_tile<E...>(this->view_, place(column), x, options);
  }

private:
  CXO_INLINE coordinates<base::rank> place(int column) const noexcept {
    constexpr int last = base::rank - 1;
    coordinates<base::rank> result = index();
    result.values[last] = detail::tiling::checked(column, this->tile_count(last));
    return result;
  }
};

template <class T, int... E> class persistent_partition;

// One tile of a `persistent_partition`, with the members of a `partition`'s.
template <class T, int... E> class owned_tile {
public:
  using value_type = T;
  using tile_type = tile<T, E...>;
  static constexpr int rank = sizeof...(E);

  CXO_INLINE coordinates<rank> index() const noexcept { return index_; }
  CXO_INLINE int index(int axis) const { return index_[axis]; }

  CXO_INLINE tile_type load(access_options options = {}) const noexcept {
    return detail::tiling::load_tile<E...>(view_, index_, options);
  }
  template <class X> CXO_INLINE void store(const X &x, access_options options = {}) const noexcept {
    detail::tiling::store_tile<E...>(view_, index_, x, options);
  }

private:
  friend persistent_partition<T, E...>;

  CXO_INLINE owned_tile(const tensor_view<T, rank> &view, coordinates<rank> index) noexcept
      : view_(view), index_(index) {}

  tensor_view<T, rank> view_;
  coordinates<rank> index_;
};

// For a grid of any size: of `n` blocks, each owns every `n`th tile, and visits them in a `for`.
template <class T, int... E>
class persistent_partition : public detail::tiling::tiled_output<sizeof...(E), T, E...> {
  using base = detail::tiling::tiled_output<sizeof...(E), T, E...>;

public:
  using base::base;

  class iterator {
  public:
    CXO_INLINE owned_tile<T, E...> operator*() const noexcept {
      return whole_->tile_at(detail::tiling::checked(part_, whole_->part_count()));
    }
    // No more than 2^30 parts and as long a step cannot overflow.
    CXO_INLINE iterator &operator++() noexcept {
      part_ += static_cast<int>(detail::least(detail::tiling::block_count(), 1 << 30));
      return *this;
    }
    CXO_INLINE bool operator==(detail::tiling::last_part) const noexcept {
      return part_ >= whole_->part_count();
    }

  private:
    friend persistent_partition;
    CXO_INLINE explicit iterator(const persistent_partition &whole) noexcept : whole_(&whole) {}

    const persistent_partition *whole_;
    int part_ = detail::tiling::block_number();
  };

  CXO_INLINE iterator begin() const noexcept { return iterator(*this); }
  CXO_INLINE detail::tiling::last_part end() const noexcept { return {}; }

private:
  CXO_INLINE owned_tile<T, E...> tile_at(int part) const noexcept {
    return {this->view_, this->place_of(part)};
  }
};

// The tile of `from` that has the shape and the place of the one that `owner` stands for.
template <class T, int Rank, template <class, int...> class Owner, class U, int... E>
  requires detail::tiling::one_of<Owner<U, E...>, partition<U, E...>, owned_tile<U, E...>>
CXO_INLINE auto load_like(const tensor_view<T, Rank> &from, const Owner<U, E...> &owner,
                          access_options options = {}) noexcept {
  static_assert(Rank == sizeof...(E), "load_like takes a tensor of the partition's rank");
  return tiles::load<E...>(from, owner.index(), options);
}

} // namespace cxo::tiles
