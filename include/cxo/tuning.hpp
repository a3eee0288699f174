// Choosing among variants of one piece of work: by the problem's size, or by measuring them.
//
// The variant for a device and a size is the first of these that exists: the one forced by `force`,
// the one forced by CXO_VARIANT, the one that `tune` found fastest in this or an earlier process,
// and the default. Only `tune` ever repeats work. All variants must give an acceptable result.
//
// A tuning file that cannot be read or written is reported on stderr, and is never an error.
// Several threads may share a tuner or a family, and several processes a file.
#pragma once

#include <cxo/detail/function_ref.hpp>
#include <cxo/device.hpp>
#include <cxo/matrix.hpp>
#include <cxo/slice.hpp>
#include <cxo/stream.hpp>
#include <cxo/timing.hpp>

#include <cstddef>
#include <initializer_list>
#include <span>
#include <string_view>
#include <type_traits>

namespace cxo {

// Up to eight numbers that tell one problem from another, such as {m, n, k}.
class problem_size {
public:
  template <class... Numbers>
    requires(sizeof...(Numbers) <= 8 && (std::is_integral_v<Numbers> && ...))
  constexpr problem_size(Numbers... numbers) noexcept
      : numbers_{static_cast<std::size_t>(numbers)...}, count_(sizeof...(Numbers)) {}

  constexpr std::size_t size() const noexcept { return count_; }
  constexpr const std::size_t *begin() const noexcept { return numbers_; }
  constexpr const std::size_t *end() const noexcept { return numbers_ + count_; }
  // Throws if `i` is out of bounds.
  constexpr std::size_t operator[](std::size_t i) const {
    detail::check_part("problem_size", i, 1, count_);
    return numbers_[i];
  }

private:
  std::size_t numbers_[8], count_;
};

namespace detail {

struct tuner_state;

// Device memory that the work writes: a buffer, a slice or a matrix view.
struct written_memory {
  template <class Range, class T = typename std::remove_cvref_t<Range>::value_type>
    requires std::is_convertible_v<Range &, slice<T>>
  written_memory(Range &&range) noexcept // NOLINT(bugprone-forwarding-reference-overload)
      : data(range.data()), row_bytes(range.size() * sizeof(T)), pitch(row_bytes) {}

  template <class T, std::size_t Width>
    requires(!std::is_const_v<T>)
  written_memory(const matrix_view<T, Width> &matrix) noexcept
      : data(matrix.data()), row_bytes(matrix.cols() * sizeof(T)),
        pitch(matrix.stride() * sizeof(T)), rows(matrix.rows()) {}

  void *data;
  std::size_t row_bytes, pitch, rows = 1;
};

} // namespace detail

struct tuning_options {
  // Where results are kept. If empty, CXO_TUNING_FILE, or else cxo.tuning in the working directory.
  std::string_view file = {};
  // Raise it when the variants' code changes, to outdate their saved results. Adding, removing or
  // renaming a variant does that too.
  unsigned revision = 0;
  timing_options timing = {};
};

// Chooses among variants that are known by their number in a list of names. `accepts(number)`, if
// given, says whether a variant can do the problem at hand.
class tuner {
public:
  // The variants' names must differ. A name has up to 100 printable ASCII characters, with none of
  // `|#,=` and no space at either end.
  tuner(std::string_view family, std::span<const std::string_view> variants,
        const tuning_options &options = {});
  tuner(std::string_view family, std::initializer_list<std::string_view> variants,
        const tuning_options &options = {})
      : tuner(family, std::span(variants.begin(), variants.size()), options) {}
  tuner(const tuner &) = delete;
  tuner &operator=(const tuner &) = delete;
  ~tuner();

  // Until the next call; an empty name ends it. Throws if there is no such variant.
  void force(std::string_view variant);

  // Measures nothing. The default is `preferred`, or else the first that accepts. Throws if a
  // forced variant does not accept, or if none does.
  [[nodiscard]] std::size_t choose(device on, problem_size size, std::size_t preferred = 0,
                                   detail::function_ref<bool(std::size_t)> accepts = {}) const;

  // Unless a variant is forced or saved, times `work(number)` for each, and saves the fastest.
  // Returns the choice. A variant whose launch is refused is left out; any other error is thrown.
  //
  // `writes` must list all the device memory that the work writes and that matters to you. Each run
  // finds it as it was at the call, and so do you afterwards, also after an error.
  std::size_t tune(stream &s, problem_size size,
                   std::initializer_list<detail::written_memory> writes,
                   detail::function_ref<void(std::size_t)> work,
                   detail::function_ref<bool(std::size_t)> accepts = {});

private:
  detail::tuner_state *state_;
};

// The same for variants that are types, so that each can be a kernel's template argument. The work
// is a closure that takes a value of any of them. A policy has these static members:
//
//   name                        as for a `tuner`
//   bool accepts(problem_size)  optional: whether it can do that problem
//   bool prefers(problem_size)  optional: the default is the first policy that accepts and prefers
template <class... Policies> class kernel_family {
  static_assert(sizeof...(Policies) > 0, "a family needs at least one policy");

public:
  explicit kernel_family(std::string_view name, const tuning_options &options = {})
      : tuner_(name, names, options) {}

  static constexpr std::string_view names[sizeof...(Policies)] = {Policies::name...};

  void force(std::string_view variant) { tuner_.force(variant); }

  // The name of the policy that `run` would take.
  [[nodiscard]] std::string_view choose(device on, problem_size size) const {
    return names[number_for(on, size)];
  }

  // Calls `work(policy)` once.
  template <class F> void run(stream &s, problem_size size, F &&work) const {
    call(number_for(s.get_device(), size), work);
  }

  // As `tuner::tune`: it leaves `writes` as it found them, so `run` comes after it.
  template <class F>
  std::string_view tune(stream &s, problem_size size,
                        std::initializer_list<detail::written_memory> writes, F &&work) {
    const bool accepted[] = {accepts<Policies>(size)...};
    return names[tuner_.tune(
        s, size, writes, [&](std::size_t number) { call(number, work); },
        [&](std::size_t number) { return accepted[number]; })];
  }

private:
  template <class Policy> static bool accepts([[maybe_unused]] problem_size size) {
    if constexpr (requires { &Policy::accepts; } || requires { Policy::accepts(size); })
      return Policy::accepts(size);
    else
      return true;
  }

  template <class Policy> static bool prefers([[maybe_unused]] problem_size size) {
    if constexpr (requires { &Policy::prefers; } || requires { Policy::prefers(size); })
      return Policy::prefers(size);
    else
      return true;
  }

  std::size_t number_for(device on, problem_size size) const {
    const bool accepted[] = {accepts<Policies>(size)...};
    std::size_t preferred = 0;
    static_cast<void>(
        ((accepted[preferred] && prefers<Policies>(size) ? true : (++preferred, false)) || ...));
    return tuner_.choose(on, size, preferred < sizeof...(Policies) ? preferred : 0,
                         [&](std::size_t number) { return accepted[number]; });
  }

  template <class F> static void call(std::size_t number, F &work) {
    ((number-- == 0 ? static_cast<void>(work(Policies())) : void()), ...);
  }

  tuner tuner_;
};

} // namespace cxo
