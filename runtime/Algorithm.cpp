// The checks of <cxo/algorithm.hpp>. Its kernels may work in place, so their launches let any
// overlap pass.
#include "runtime/Error.h"

#include <cxo/detail/range_checks.hpp>

#include <algorithm>
#include <cstdint>

namespace cxo {
namespace {

bool overlap(detail::range_extent A, detail::range_extent B) {
  const auto First = reinterpret_cast<std::uintptr_t>(A.data);
  const auto Second = reinterpret_cast<std::uintptr_t>(B.data);
  return std::max(First, Second) <
         std::min(First + A.size * A.element_size, Second + B.size * B.element_size);
}

} // namespace

void detail::check_elementwise(const char *algorithm, range_extent in, range_extent out) {
  if (in.size != out.size)
    rt::fail(error_kind::invalid_argument, "cxo::", algorithm, " has an input of ", in.size,
             " elements and an output of ", out.size);
  if (overlap(in, out) && (in.data != out.data || in.element_size != out.element_size))
    rt::fail(error_kind::invalid_argument, "the output of cxo::", algorithm,
             " overlaps an input; it must be that input exactly, or apart from it");
}

void detail::check_reduction(range_extent in, range_extent out) {
  if (out.size != 1)
    rt::fail(error_kind::invalid_argument,
             "cxo::reduce_into writes one element, and its output has ", out.size);
  if (overlap(in, out))
    rt::fail(error_kind::invalid_argument, "the output of cxo::reduce_into lies within its input");
}

} // namespace cxo
