// What a tensor map tells the driver, and what it refuses first.
#include "Support.h"
#include "fake/FakeDriver.h"

#include <cxo/tensor_map.hpp>

namespace cxo::test {
namespace {

using testing::Each;
using testing::ElementsAre;

using Plain = box<float, swizzle::none, 8, 4>;

PROCESS_TEST(TensorMap, ListsDimensionsInnermostFirstAndStridesInBytes) {
  stream On;
  auto Data = buffer<half>::zeroed(On, 3 * 10 * 104);
  const fake::TensorMap &Last = fake::state().LastTensorMap;

  tensor_map<box<half, swizzle::bytes_128, 2, 8, 64>>(
      On, Data, {3, 10, 100}, {.strides = {0, 104}, .fill_with_nan = true, .fetch_bytes = 256});
  EXPECT_EQ(Last.Data, Data.data());
  EXPECT_THAT(Last.Extents, ElementsAre(100, 10, 3));
  EXPECT_THAT(Last.ByteStrides, ElementsAre(208, 2080));
  EXPECT_THAT(Last.Box, ElementsAre(64, 8, 2));
  EXPECT_THAT(Last.Steps, Each(1));
  EXPECT_THAT((std::array{Last.Element, Last.Interleave, Last.Swizzle, Last.Fetch, Last.Fill}),
              ElementsAre(6, 0, 3, 3, 1));

  const auto Counts = buffer<int>::zeroed(On, 7);
  tensor_map<const box<int, swizzle::bytes_32, 8>>(On, Counts, {7}, {.fetch_bytes = 0});
  EXPECT_THAT(Last.Extents, ElementsAre(7));
  EXPECT_THAT((std::array{Last.Element, Last.Swizzle, Last.Fetch, Last.Fill}),
              ElementsAre(3, 1, 0, 0));
}

PROCESS_TEST(TensorMap, CountsSkippedElementsAndListsCornersInnermostFirst) {
  stream On;
  auto Data = buffer<float>::zeroed(On, 2 * 5 * 6 * 4);
  const fake::TensorMap &Last = fake::state().LastTensorMap;

  tensor_map<Plain>(On, Data, {60, 4}, {.steps = {3}});
  EXPECT_THAT(Last.Box, ElementsAre(4, 24));
  EXPECT_THAT(Last.Steps, ElementsAre(1, 3));

  const auto Groups = buffer<vec<half, 8>>::zeroed(On, 2 * 3 * 10);
  using Interleaved = tensor_map<const box<vec<half, 8>, swizzle::none, 2, 1, 4>>;
  Interleaved(On, Groups, {2, 3, 10}, {.steps = {1, 1, 2}});
  EXPECT_THAT(Last.Box, ElementsAre(8, 1, 2));
  EXPECT_THAT(Last.ByteStrides, ElementsAre(160, 480));
  EXPECT_THAT((std::array{Last.Element, Last.Interleave}), ElementsAre(6, 1));
  EXPECT_ERROR(invalid_argument, "a multiple of 8 elements", Interleaved(On, Groups, {2, 3, 10}));

  im2col_map<Plain, 4>(On, Data, {2, 5, 6, 4}, {{-1, -2}, {-3, 4}}, {.steps = {1, 2, 3}});
  EXPECT_THAT(Last.Extents, ElementsAre(4, 6, 5, 2));
  EXPECT_THAT(Last.Box, ElementsAre(4, 8));
  EXPECT_THAT(Last.Steps, ElementsAre(1, 3, 2, 1));
  EXPECT_THAT(Last.Lower, ElementsAre(-2, -1));
  EXPECT_THAT(Last.Upper, ElementsAre(4, -3));
}

PROCESS_TEST(TensorMap, NeedsSm90) {
  fake::state().Arch = 80;
  stream On;
  auto Data = buffer<float>::zeroed(On, 64);
  EXPECT_ERROR(unsupported, "has no TMA; it needs sm_90", tensor_map<Plain>(On, Data, {8, 8}));
}

TEST(TensorMap, RefusesWhatTheEngineCannotCopy) {
  stream On(device::cpu());
  auto Data = buffer<float>::zeroed(On, 64);
  const auto Make = [&](std::size_t Rows, std::size_t Columns, tensor_map_options Options = {}) {
    return tensor_map<Plain>(On, Data, {Rows, Columns}, Options);
  };
  Make(8, 8);
  Make(6, 4, {.strides = {12}});
  EXPECT_ERROR(invalid_argument, "beyond the 64 elements", Make(6, 5, {.strides = {12}}));
  EXPECT_ERROR(invalid_argument, "beyond the 64 elements", Make(1ULL << 32, 1ULL << 32));
  EXPECT_ERROR(invalid_argument, "dimension 0 has 0 elements", Make(0, 8));
  EXPECT_ERROR(invalid_argument, "dimension 1 has 4294967297", Make(1, (1ULL << 32) + 1));
  EXPECT_ERROR(invalid_argument, "dimension 0 is 28 bytes", Make(8, 7));
  EXPECT_ERROR(invalid_argument, "less than 2^40", Make(1, 8, {.strides = {1ULL << 62}}));
  EXPECT_ERROR(invalid_argument, "takes 1 strides", Make(8, 8, {.strides = {8, 1}}));
  EXPECT_ERROR(invalid_argument, "fetch_bytes is 32", Make(8, 8, {.fetch_bytes = 32}));
  EXPECT_ERROR(invalid_argument, "multiple of 16 bytes",
               tensor_map<Plain>(On, slice<float>(Data).subslice(1, 32), {4, 8}));

  EXPECT_ERROR(invalid_argument, "takes 1 steps", Make(8, 8, {.steps = {1, 2}}));
  EXPECT_ERROR(invalid_argument, "dimension 0 is 9, and must be at most 8",
               Make(8, 8, {.steps = {9}}));
  EXPECT_ERROR(invalid_argument, "spans 320 elements",
               tensor_map<box<float, swizzle::none, 40, 4>>(On, Data, {8, 8}, {.steps = {8}}));

  const auto Images = [&](im2col_window Window, tensor_map_options Options = {}) {
    return im2col_map<Plain, 4>(On, Data, {2, 2, 4, 4}, Window, Options);
  };
  Images({{-128, 1}, {127, -2}});
  EXPECT_ERROR(invalid_argument, "from -128 to 127", Images({{-129}, {}}));
  EXPECT_ERROR(invalid_argument, "from -128 to 127", Images({{}, {0, 128}}));
  EXPECT_ERROR(invalid_argument, "empty in the tensor's dimension 2", Images({{0, 1}, {0, -3}}));
  EXPECT_ERROR(invalid_argument, "the images' 2 dimensions", Images({{0, 0, 1}, {}}));
  EXPECT_ERROR(invalid_argument, "cannot skip images", Images({}, {.steps = {2}}));

  auto Counts = buffer<int>::zeroed(On, 8);
  EXPECT_ERROR(invalid_argument, "needs floating-point",
               tensor_map<box<int, swizzle::none, 4>>(On, Counts, {8}, {.fill_with_nan = true}));
}

} // namespace
} // namespace cxo::test
