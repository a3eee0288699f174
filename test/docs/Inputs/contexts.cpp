// Surroundings for the manual's fragments. A line `// @PAGE TEXT` stands for the one piece of that
// page that holds TEXT, where a piece is a part of a sample between blank lines.
#include <cxo/algorithm.hpp>
#include <cxo/async.hpp>
#include <cxo/atomic.hpp>
#include <cxo/cuda_module.hpp>
#include <cxo/cxo.hpp>
#include <cxo/device_variable.hpp>
#include <cxo/dlpack.hpp>
#include <cxo/fence.hpp>
#include <cxo/fp.hpp>
#include <cxo/half.hpp>
#include <cxo/mbarrier.hpp>
#include <cxo/mma.hpp>
#include <cxo/profile.hpp>
#include <cxo/ptx.hpp>
#include <cxo/specialize.hpp>
#include <cxo/target.hpp>
#include <cxo/tensor_map_storage.hpp>
#include <cxo/texture.hpp>
#include <cxo/tma.hpp>
#include <cxo/tuning.hpp>
#include <cxo/vec.hpp>
#include <cxo/wgmma.hpp>

#include <array>
#include <cstdio>
#include <span>
#include <vector>

using cxo::half;
using float_buffer = cxo::buffer<float>;
using inputs = cxo::slice<const float>;
using outputs = cxo::disjoint_slice<float>;

extern cxo::stream stream;
extern cxo::device device;
extern cxo::launch_config config;
extern std::size_t n, rows, cols;
extern float_buffer in, out;

void algorithms(const float_buffer &prices, float_buffer &taxed, float rate) {
  // @algorithms cxo::transform
}

namespace async_page {
[[cxo::kernel]] void vecadd(inputs a, inputs b, outputs c);
[[cxo::kernel]] void relax(outputs x);
cxo::operation<float> residual(const float_buffer &x);
struct pool {
  void submit(auto work) { work(); }
};
// @async using floats
// @async cxo::operation<std::vector<float>> add
// @async cxo::task<int> solve
void run(std::vector<float> x, std::vector<float> y, floats a, floats b) {
  // @async std::vector<float> sums = add
  // @async cxo::graph adder
  // @async auto [first, second]
}
cxo::task<> resume_elsewhere(std::vector<float> x, std::vector<float> y, pool &my_pool) {
  // @async continues_on
}
} // namespace async_page

namespace device_library_page {
[[cxo::kernel]] void shared(std::size_t byte_offset, std::size_t count) {
  // @device-library dynamic_shared<half>
}
[[cxo::kernel]] void atomics(cxo::slice<float> total, cxo::slice<int> counts, float x, int bin) {
  // @device-library fetch_add
}
[[cxo::kernel]] void numbers(inputs floats, float a, float b, float c, int i) {
  // @device-library as_vectors
}
[[cxo::kernel]] void barriers(unsigned arrivals, unsigned s, unsigned step) {
  constexpr unsigned stages = 4;
  // @device-library mbarrier_storage
}

using box = cxo::box<half, cxo::swizzle::bytes_128, 64, 64>;
void copies(cxo::buffer<half> &buffer, cxo::mbarrier<> barrier, cxo::slice<box> tiles,
            std::size_t columns, int row, int column) {
  // @device-library using tile
  // @device-library arrive_and_expect
}
void convolves(cxo::buffer<half> &buffer, cxo::mbarrier<> barrier, cxo::slice<box> tiles) {
  using tile = box;
  const std::size_t images = 2, height = 32, width = 32, channels = 64;
  const int image = 0, y = 0, x = 0, channel = 0, dy = 0, dx = 0;
  // @device-library im2col_map
}
[[cxo::kernel]] void describes(cxo::slice<cxo::tensor_map_storage<const box>> maps,
                               cxo::slice<const half> elements, std::size_t rows,
                               std::size_t columns) {
  // @device-library .describe(
}

[[cxo::kernel]] void multiplies(cxo::matrix_view<half> tile, cxo::matrix_view<const half> weights,
                                cxo::matrix_view<float> out) {
  // @device-library mma::a_fragment
}
void multiplies_in_groups(const box &a, const cxo::box<half, cxo::swizzle::bytes_128, 128, 64> &b) {
  // @device-library wgmma::accumulator
}
[[cxo::kernel]] void samples(unsigned long long texture_object, unsigned long long surface_object,
                             int x, int y) {
  // @device-library texture_ref
}
[[cxo::kernel]] void splits(std::uint64_t whole) {
  // @device-library ptx::pure
}
void with_wgmma(), with_mma();
[[cxo::kernel]] void chooses() {
  // @device-library target::supports
}
} // namespace device_library_page

namespace device_linking_page {
// @device-linking cxo::device_function
// @device-linking void scale
} // namespace device_linking_page

namespace interop_page {
void modules(float_buffer &x, float_buffer &y) {
  // @interop cuda_module::from_file
}
[[cxo::kernel]] void kernel(cxo::matrix_view<const float> in, outputs results);
void tensors(float_buffer &buffer, float_buffer &results, DLManagedTensorVersioned *theirs,
             std::int64_t rows, std::int64_t cols) {
  // @interop to_dlpack
  // @interop dlpack_tensor
}
} // namespace interop_page

namespace runtime_page {
// @runtime void twice
// @runtime void transpose
// @runtime cxo::device_global
void first() {
  // @runtime cxo::stream stream;
}
void launches(float_buffer &a, float_buffer &b, std::array<float, 9> values, float scale) {
  // @runtime [scale]
  // @runtime prepared_launch
  // @runtime cxo::launch<transpose>
  // @runtime weights.write
}
[[cxo::kernel]] void strides(inputs in, outputs out) {
  // @runtime grid_stride
}
} // namespace runtime_page

namespace safety_page {
// @safety cxo::precondition
// @safety may_alias
} // namespace safety_page

namespace specialization_page {
[[cxo::kernel]] void blur(int width, int height, inputs in, outputs out);
void run(int width, int height) {
  // @specialization cxo::specialize
}
} // namespace specialization_page

namespace streams_page {
[[cxo::kernel]] void step(outputs data);
void run(const std::vector<float> &values, cxo::pinned_buffer<float> &pinned,
         cxo::matrix_view<float> image, float_buffer &tile, std::size_t y, std::size_t x,
         cxo::device first, cxo::device second) {
  // @streams uploads, compute
  // @streams returns at once
  // @streams subslice
  // @streams can_access
  // @streams profile_range
}
} // namespace streams_page

namespace tuning_page {
[[cxo::kernel]] void blur(inputs in, outputs out);
void launch_with(unsigned threads);
// @tuning struct narrow
void measures() {
  // @tuning cxo::measure
}
void families(float_buffer &values) {
  // @tuning kernel_family
}
void tuners(float_buffer &values) {
  // @tuning cxo::tuner
}
} // namespace tuning_page
