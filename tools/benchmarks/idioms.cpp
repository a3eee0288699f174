// The idioms under cxo.
#include "idioms.hpp"

#include <cxo/cxo.hpp>

template <class Idiom>
[[cxo::kernel]] void run(int n, const float *__restrict in, const float *const *__restrict rows,
                         float *__restrict out) {
  const int i = cxo::block::id().x * cxo::block::dim().x + cxo::thread::id().x;
  if (i < n)
    Idiom::step(i, n, in, rows, out);
}

int main() {
  const std::vector<float> host_in = random_input();
  cxo::stream stream;
  const auto in = cxo::buffer<float>::from_host(stream, host_in);
  const auto rows = cxo::buffer<const float *>::from_host(stream, rows_of(in.data()));
  return measure_all([&]<class Idiom>(Idiom) {
    constexpr int n = threads_of<Idiom>();
    auto out = cxo::buffer<float>::zeroed(stream, floats);
    const double milliseconds = time_launches(
        [&] { cxo::launch<run<Idiom>>(stream, {{n / block}, {block}}, n, in, rows, out); },
        [&] { stream.sync(); });
    return report<Idiom>("cxo", milliseconds, host_in, out.to_vector(stream));
  });
}
