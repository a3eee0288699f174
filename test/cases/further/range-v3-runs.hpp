// Signal segmentation: range-v3 views and actions over generated samples.
// needs: librange-v3-dev
#include <cstdint>
#include <range/v3/action/sort.hpp>
#include <range/v3/action/unique.hpp>
#include <range/v3/numeric/accumulate.hpp>
#include <range/v3/range/conversion.hpp>
#include <range/v3/view/chunk.hpp>
#include <range/v3/view/enumerate.hpp>
#include <range/v3/view/iota.hpp>
#include <range/v3/view/sliding.hpp>
#include <range/v3/view/transform.hpp>
#include <vector>

HD inline std::uint64_t compute(std::uint32_t i) {
  namespace views = ranges::views;
  const auto samples = views::iota(0u, 20 + i % 9) |
                       views::transform([i](unsigned k) { return (i + k) * 2654435761u >> 26; }) |
                       ranges::to<std::vector>();
  const auto total = [](auto window) { return ranges::accumulate(window, 0u); };
  auto levels = samples | views::sliding(3) | views::transform(total) | ranges::to<std::vector>();
  levels |= ranges::actions::sort | ranges::actions::unique;
  std::uint64_t hash = 0;
  for (auto [index, group] : levels | views::chunk(4) | views::enumerate)
    hash = hash * 1009 + (index + 1) * total(group);
  return hash;
}
