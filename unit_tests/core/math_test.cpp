#include <potentia/core/launch.hpp>
#include <potentia/core/math.hpp>

#include "testing.hpp"

namespace potentia::test {

struct Evaluate {
  detail::Array<const double*> x;
  detail::Array<double**> out;
  KOKKOS_FUNCTION void operator()(Index i) const {
    out(0, i) = detail::inverse_sqrt(exp2(10 * x(i)));
    out(1, i) = exp2(10 * x(i));
    out(2, i) = detail::inverse_sqrt(static_cast<float>(exp2(x(i))));
    detail::unit_phase(x(i), out(3, i), out(4, i));
  }
};

namespace {

POTENTIA_SUITE(Math);

TEST(Warps, AreAsWideAsKokkosHasThemOnThisGpu) {
  using Device = Kokkos::DefaultExecutionSpace;
  if (detail::on_host<Device>) GTEST_SKIP() << "this build has no GPU back end";
  EXPECT_EQ(detail::warp_size<Device>, Kokkos::TeamPolicy<Device>::vector_length_max());
}

TYPED_TEST(Math, RootsAndPhasesAreGoodToRounding) {
  constexpr std::size_t n = 20000;
  Values x = random_values(n, 1);
  for (std::size_t i = 0; i < n; ++i) x[i] = i < 64 ? static_cast<double>(i) / 8 - 4 : 60 * x[i];
  const auto arguments = upload<TypeParam>(x);
  const auto out = poisoned<TypeParam>(5, n);
  detail::for_each("evaluate", TypeParam(), n, Evaluate{arguments, out});
  const Values found = download(out);
  for (std::size_t i = 0; i < n; ++i) {
    const long double angle = 2 * std::acos(-1.0L) * (x[i] - std::round(x[i]));
    ASSERT_LT(std::abs(found[i] * std::sqrt(static_cast<long double>(found[n + i])) - 1), 4e-16) << x[i];
    ASSERT_NEAR(found[2 * n + i] * std::exp2(x[i] / 2), 1, 2.5e-7) << x[i];
    ASSERT_LT(std::abs(found[3 * n + i] - std::cos(angle)), 3e-16) << x[i];
    ASSERT_LT(std::abs(found[4 * n + i] + std::sin(angle)), 3e-16) << x[i];
  }
}

}  // namespace
}  // namespace potentia::test
