// Slices seen as matrices, stored row by row.
//
// The guarantees are those of slice.hpp. Rows and columns are checked apart, so a column past the
// last never reaches the next row. To a launch's check for overlap, a view covers everything from
// its first element to its last.
#pragma once

#include <cxo/buffer.hpp>
#include <cxo/detail/macros.hpp>
#include <cxo/slice.hpp>
#include <cxo/thread.hpp>

#include <cstddef>
#include <type_traits>

namespace cxo {

// Any thread may reach any element. A `Width` fixes the number of columns at compile time.
template <class T, std::size_t Width = detail::dynamic_width> class matrix_view {
  static_assert(Width > 0, "a fixed width must be at least 1");
  static constexpr bool fixed = Width != detail::dynamic_width;

public:
  using element_type = T;
  using value_type = std::remove_cv_t<T>;
  using size_type = std::size_t;

  matrix_view() = default;

  // Faults, or on the host throws, unless there are exactly `rows` times `cols` elements.
  CXO_INLINE constexpr matrix_view(slice<T> elements, std::size_t rows, std::size_t cols)
    requires(!fixed)
      : matrix_view(elements, rows, cols, cols) {
    std::size_t count = 0;
    if (__builtin_mul_overflow(rows, cols, &count) || count != elements.size()) [[unlikely]]
      detail::misfit(detail::site_kind::message,
                     "a matrix's rows times its columns is not the size of its slice");
  }

  // The same, unless the elements make whole rows.
  CXO_INLINE constexpr matrix_view(slice<T> elements)
    requires fixed
      : matrix_view(elements, elements.size() / Width, Width, Width) {
    if (elements.size() % Width != 0) [[unlikely]]
      detail::misfit(detail::site_kind::message,
                     "the size of a matrix's slice is not a multiple of its width");
  }

  template <class Buffer>
    requires(fixed && detail::is_buffer<std::remove_const_t<Buffer>> &&
             std::is_convertible_v<Buffer &, slice<T>>)
  matrix_view(Buffer &elements) : matrix_view(slice<T>(elements.data(), elements.size())) {}

  // May add const, and may forget the width.
  template <class U, std::size_t OtherWidth>
    requires((std::is_same_v<U, T> || std::is_same_v<const U, T>) &&
             (!fixed || OtherWidth == Width))
  CXO_INLINE constexpr matrix_view(const matrix_view<U, OtherWidth> &other) noexcept
      : matrix_view(other.covered_, other.rows(), other.cols(), other.stride()) {}

  CXO_INLINE constexpr std::size_t rows() const noexcept { return rows_; }
  CXO_INLINE constexpr std::size_t cols() const noexcept { return fixed ? Width : cols_; }
  // The elements from the start of one row to the start of the next.
  CXO_INLINE constexpr std::size_t stride() const noexcept { return fixed ? Width : stride_; }
  [[nodiscard]] CXO_INLINE constexpr bool empty() const noexcept {
    return rows() == 0 || cols() == 0;
  }
  CXO_INLINE constexpr T *data() const noexcept { return covered_.data(); }

  // Faults if the row or the column is out of bounds.
  CXO_INLINE constexpr T &operator()(std::size_t r, std::size_t c) const noexcept {
    if (r >= rows()) [[unlikely]]
      __cxo_fault(detail::site_kind::bounds, "row", r, rows());
    if (c >= cols()) [[unlikely]]
      __cxo_fault(detail::site_kind::bounds, "column", c, cols());
    return unchecked(r, c);
  }

  // Null if the row or the column is out of bounds.
  CXO_INLINE constexpr T *get(std::size_t r, std::size_t c) const noexcept {
    if (r >= rows() || c >= cols())
      return nullptr;
    T *element = data() + (r * stride() + c);
    CXO_ASSUME(element != nullptr);
    return element;
  }

  // No check: a place that is out of bounds is undefined behaviour.
  CXO_INLINE constexpr T &unchecked(std::size_t r, std::size_t c) const noexcept {
    return data()[r * stride() + c];
  }

  CXO_REFUSED("a matrix_view takes a row and a column; write m(row, column) or m.row(row)")
  slice<T> operator[](detail::other_index) const;

  // These two fault, or on the host throw, unless the part is within this view.
  CXO_INLINE constexpr slice<T> row(std::size_t r) const {
    if (r >= rows()) [[unlikely]]
      detail::misfit(detail::site_kind::bounds, "row", r, rows());
    return slice<T>(data() + r * stride(), cols());
  }
  [[nodiscard]] CXO_INLINE constexpr matrix_view<T> submatrix(std::size_t first_row,
                                                              std::size_t first_col,
                                                              std::size_t row_count,
                                                              std::size_t col_count) const {
    detail::check_part("row", first_row, row_count, rows());
    detail::check_part("column", first_col, col_count, cols());
    return part(first_row, first_col, row_count, col_count);
  }

private:
  template <class, std::size_t> friend class matrix_view;
  template <class, class> friend class disjoint_slice;

  CXO_INLINE constexpr matrix_view(slice<T> covered, std::size_t rows, std::size_t cols,
                                   std::size_t stride) noexcept
      : covered_(covered), rows_(rows), cols_(cols), stride_(stride) {}

  CXO_INLINE constexpr matrix_view<T> part(std::size_t r, std::size_t c, std::size_t row_count,
                                           std::size_t col_count) const noexcept {
    if (row_count == 0 || col_count == 0)
      return {slice<T>(data(), 0), row_count, col_count, 0};
    return {slice<T>(data() + (r * stride() + c), (row_count - 1) * stride() + col_count),
            row_count, col_count, stride()};
  }

  // First, where the compiler looks for it in a `disjoint_slice`.
  slice<T> covered_;
  std::size_t rows_ = 0, cols_ = 0, stride_ = 0;
};

template <class T>
matrix_view(detail::owned_array<T> &, std::size_t, std::size_t) -> matrix_view<T>;
template <class T>
matrix_view(const detail::owned_array<T> &, std::size_t, std::size_t) -> matrix_view<const T>;

namespace detail {

namespace types {

template <class T, std::size_t Width> class disjoint_matrix : public disjoint_base<T> {
public:
  disjoint_matrix() = default;
  template <std::size_t OtherWidth>
    requires(Width == dynamic_width || OtherWidth == Width)
  CXO_INLINE constexpr disjoint_matrix(const matrix_view<T, OtherWidth> &whole) noexcept
      : whole_(whole) {}
  CXO_INLINE constexpr disjoint_matrix(slice<T> whole)
    requires(Width != dynamic_width)
      : whole_(whole) {}

  CXO_INLINE constexpr std::size_t rows() const noexcept { return whole_.rows(); }
  CXO_INLINE constexpr std::size_t cols() const noexcept { return whole_.cols(); }
  [[nodiscard]] CXO_INLINE constexpr bool empty() const noexcept { return whole_.empty(); }

private:
  template <class, class> friend class cxo::disjoint_slice;

  matrix_view<T, Width> whole_;
};

} // namespace types
using types::disjoint_matrix;

} // namespace detail

#define CXO_OWN_INDEX_2D                                                                           \
  CXO_REFUSED("this disjoint_slice takes the thread's own index, from cxo::thread::index_2d(); "   \
              "to write anywhere, take a cxo::matrix_view<T>")

// Made from a `matrix_view`, or with a fixed width also from a buffer or a slice.
template <class T, std::size_t Width>
class CXO_ROLE("disjoint_slice")
    disjoint_slice<T, planar<Width>> : public detail::disjoint_matrix<T, Width> {
public:
  using detail::disjoint_matrix<T, Width>::disjoint_matrix;

  // This thread's element, or null if the matrix ends before it.
  CXO_INLINE T *get(const thread_index<planar<>> &index) const noexcept {
    return this->whole_.get(index.row(), index.col());
  }

  // This thread's element. Faults if the matrix ends before it.
  CXO_INLINE T &operator[](const thread_index<planar<>> &index) const noexcept {
    return this->whole_(index.row(), index.col());
  }

  // No check: a matrix that ends before this thread's element is undefined behaviour.
  CXO_INLINE T &unchecked(const thread_index<planar<>> &index) const noexcept {
    return this->whole_.unchecked(index.row(), index.col());
  }

  CXO_OWN_INDEX_2D T *get(detail::other_index) const;
  CXO_OWN_INDEX_2D T &operator[](detail::other_index) const;
  CXO_OWN_INDEX_2D T &operator()(detail::other_index, detail::other_index) const;
  CXO_OWN_INDEX_2D T &unchecked(detail::other_index) const;
};

template <class T, std::size_t Rows, std::size_t Cols, std::size_t Width>
class CXO_ROLE("disjoint_slice")
    disjoint_slice<T, planar_tiles<Rows, Cols, Width>> : public detail::disjoint_matrix<T, Width> {
  static_assert(Rows > 0 && Rows <= detail::largest_tile && Cols > 0 &&
                    Cols <= detail::largest_tile,
                "a tile has from 1 to 2^20 rows and columns");

public:
  using detail::disjoint_matrix<T, Width>::disjoint_matrix;

  // This thread's elements, from row `index.row() * Rows` and column `index.col() * Cols` on: fewer
  // at the edges, and none past them.
  CXO_INLINE matrix_view<T> tile(const thread_index<planar<>> &index) const noexcept {
    const std::size_t r = index.row() * Rows, c = index.col() * Cols;
    if (r >= this->rows() || c >= this->cols())
      return {};
    return this->whole_.part(r, c, detail::least(Rows, this->rows() - r),
                             detail::least(Cols, this->cols() - c));
  }

  CXO_OWN_INDEX_2D matrix_view<T> tile(detail::other_index) const;
  CXO_REFUSED("this disjoint_slice gives each thread a tile; write tile(index)(row, column)")
  T &operator[](detail::other_index) const;
};

#undef CXO_OWN_INDEX_2D

} // namespace cxo
