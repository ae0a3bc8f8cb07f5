#include <potentia/core/exponential.hpp>
#include <potentia/core/simd_host.hpp>

#include "testing.hpp"

namespace potentia::test {
namespace {

template <class Real>
struct Vectors : testing::Test {};
using Reals = testing::Types<float, double>;
TYPED_TEST_SUITE(Vectors, Reals);

TYPED_TEST(Vectors, GivePowersOfTwo) {
  using Real = TypeParam;
  for (const double value : random_values(2000, 2))
    for (const double range : {1.0, detail::largest_exponent<Real>}) {
      const auto x = static_cast<Real>(range * value);
      const double expected = std::exp2(double{x}), tolerance = 4 * detail::epsilon_of<Real>;
      ASSERT_NEAR(detail::power_of_two(x) / expected, 1, tolerance) << x;
      ASSERT_NEAR(detail::power_of_two(detail::Simd<Real>(x))[1] / expected, 1, tolerance) << x;
    }
}

TYPED_TEST(Vectors, GatherColumnsAndInvertRoots) {
  using Real = TypeParam;
  constexpr int width = detail::simd_width<Real>;
  const Values values = random_values(4000, 1);
  std::vector<Real> records;
  for (const double value : values) records.push_back(static_cast<Real>(std::exp2(20 * value)));
  for (std::size_t first = 0; first < 800; ++first) {
    const auto record = [&](std::size_t i) { return &records[4 * (first + i * i % 37)]; };
    detail::Simd<Real> columns[4];
    detail::gather_columns<Real>(record, columns);
    for (int v = 0; v < 4; ++v)
      for (int i = 0; i < width; ++i) {
        ASSERT_EQ(columns[v][i], record(i)[v]);
        const long double product = inverse_sqrt(columns[v])[i] * std::sqrt(static_cast<long double>(record(i)[v]));
        ASSERT_LT(std::abs(product - 1), 2 * std::numeric_limits<Real>::epsilon());
      }
  }
}

TYPED_TEST(Vectors, CompareAndKeepEveryChoiceOfLanes) {
  using Real = TypeParam;
  constexpr int width = detail::simd_width<Real>;
  for (std::uint32_t bits = 0; bits < 1U << width; ++bits) {
    Real values[width];
    std::uint32_t integers[width];
    std::vector<Real> expected;
    std::vector<std::uint32_t> expected_lanes;
    for (int i = 0; i < width; ++i) {
      const bool is_chosen = (bits >> i & 1) != 0;
      values[i] = is_chosen ? static_cast<Real>(-1 - i) : i % 2 == 0 ? 0 : NAN;
      integers[i] = is_chosen ? 6 : i % 2 == 0 ? 7 : ~0U;
      if (is_chosen) expected.push_back(values[i]), expected_lanes.push_back(i);
    }
    const auto vector = detail::Simd<Real>::load(values);
    ASSERT_EQ(bits_below(vector, detail::Simd<Real>(0)), bits);
    ASSERT_EQ(bits_below(detail::Indices<Real>::load(integers), detail::Indices<Real>(7)), bits);
    store_chosen(vector, bits, values);
    store_chosen(detail::lane_numbers<Real>(), bits, integers);
    ASSERT_EQ(std::vector(values, values + detail::count_bits(bits)), expected);
    ASSERT_EQ(std::vector(integers, integers + detail::count_bits(bits)), expected_lanes);
  }
}

TYPED_TEST(Vectors, LoadNoMoreThanThereIs) {
  constexpr int width = detail::simd_width<TypeParam>;
  for (int count = 1; count < width + 2; ++count) {
    const std::vector<int> values(count, 5);
    const auto loaded = load_first(values.data(), count, detail::Indices<TypeParam>(9));
    for (int i = 0; i < width; ++i) EXPECT_EQ(loaded[i], i < count ? 5 : 9);
  }
}

}  // namespace
}  // namespace potentia::test
