// The chunked pipeline as lazy operations. The time includes making them, but for the graph.
#include "pipeline.hpp"

#include <cxo/async.hpp>
#include <cxo/cxo.hpp>

[[cxo::kernel]] void mix_all(cxo::disjoint_slice<unsigned> values, unsigned rounds) {
  if (unsigned *value = values.get(cxo::thread::index_1d()))
    *value = mix(*value, rounds);
}

int main() {
  auto input = cxo::pinned_buffer<unsigned>::uninitialized(cxo::device(), elements);
  auto output = cxo::pinned_buffer<unsigned>::uninitialized(cxo::device(), elements);
  auto values = cxo::buffer<unsigned>::uninitialized(elements).sync();
  make_input(input.data());

  for (const workload &work : workloads) {
    const auto piece = [&](std::size_t index) {
      const cxo::slice<unsigned> part = values.subslice(index * chunk, chunk);
      return cxo::copy(input.subslice(index * chunk, chunk), part) >>
             cxo::launch<mix_all>(cxo::launch_config::for_elements(chunk, block_size), part,
                                  work.rounds) >>
             cxo::copy(part, output.subslice(index * chunk, chunk));
    };
    const auto in_series = [&] {
      cxo::operation<> all = cxo::just();
      for (std::size_t index = 0; index < chunks; ++index)
        all = std::move(all) >> piece(index);
      return all;
    };
    const auto in_parallel = [&] {
      std::vector<cxo::operation<>> all;
      for (std::size_t index = 0; index < chunks; ++index)
        all.push_back(piece(index));
      return cxo::when_all(std::move(all));
    };
    const auto time = [&](auto make) {
      return time_pipeline(input.data(), output.data(), work.rounds, [&] { make().sync(); });
    };

    const cxo::graph recorded(in_parallel());
    const double series = time(in_series), parallel = time(in_parallel);
    const double replayed = time([&] { return recorded.replay(); });
    if (series < 0 || parallel < 0 || replayed < 0)
      return 1;
    std::printf("overlap, %s | cxo | %.4f\n", work.name, parallel);
    std::printf("overlap, %s | cxo in series | %.4f\n", work.name, series);
    std::printf("in parallel, %s | cxo | %.4f\n", work.name, parallel);
    std::printf("in series, %s | cxo | %.4f\n", work.name, series);
    std::printf("as a graph, %s | cxo | %.4f\n", work.name, replayed);
  }
}
