#include <potentia/radial.hpp>

#include "testing.hpp"

namespace potentia::test {
namespace {

POTENTIA_SUITE(Bessel);

/// r^l exp(-r^2 / 2) transforms into sqrt(pi / 2) q^l exp(-q^2 / 2).
TYPED_TEST(Bessel, GaussiansAndTheirSlopesHaveTheirClosedForms) {
  const TypeParam exec;
  for (const int points : {2001, 2002}) {
    const Values r = exponential_grid(1e-5, 14, points);
    Values rab, q;
    for (const double radius : r) rab.push_back(radius * std::log(r[1] / r[0]));
    for (int i = -10; i < 140; ++i) q.push_back(0.04 * i);
    for (const Quadrature quadrature : {Quadrature::sirius, Quadrature::qe}) {
      BesselTransform<TypeParam> transform(exec, upload<TypeParam>(r), 2, quadrature, upload<TypeParam>(rab));
      for (const int l : {0, 1, 4, 12}) {
        Values f, values, slopes;
        for (const double radius : r) f.push_back(std::pow(radius, l) * std::exp(-radius * radius / 2));
        for (const double x : q) {
          const double gaussian = std::sqrt(detail::pi / 2) * std::exp(-x * x / 2);
          values.push_back(std::pow(x, l) * gaussian);
          slopes.push_back(((l > 0 ? l * std::pow(x, l - 1) : 0) - std::pow(x, l + 1)) * gaussian);
        }
        const double tolerance = (quadrature == Quadrature::qe ? 1e-12 : 1e-6) * largest(values);
        const auto out = poisoned<TypeParam>(1, q.size());
        transform.values(exec, l, upload<TypeParam>(f.data(), 1, points), upload<TypeParam>(q), out);
        EXPECT_TRUE(within(download(out), values, tolerance)) << l;
        transform.derivatives(exec, l, upload<TypeParam>(f.data(), 1, points), upload<TypeParam>(q), out);
        EXPECT_TRUE(within(download(out), slopes, tolerance)) << l;
      }
    }
  }
}

TYPED_TEST(Bessel, SimpsonsRuleIsExactForAParabolaOnOddAndEvenCounts) {
  for (const std::size_t points : {4, 5, 8}) {
    Values r;
    for (std::size_t i = 0; i < points; ++i) r.push_back(1 + 0.5 * static_cast<double>(i));
    const auto out = poisoned<TypeParam>(1, 1);
    BesselTransform<TypeParam>(TypeParam(), upload<TypeParam>(r), 1, Quadrature::qe,
                               upload<TypeParam>(Values(points, 0.5)))
        .values(TypeParam(), 0, upload<TypeParam>(r.data(), 1, points), upload<TypeParam>(Values{0}), out);
    EXPECT_NEAR(download(out)[0], (std::pow(r.back(), 3) - 1) / 3, 1e-13);
  }
}

TYPED_TEST(Bessel, RefusesBadArguments) {
  const TypeParam exec;
  const auto r = upload<TypeParam>(Values{0, 1, 2, 3});
  const auto f = allocate<TypeParam, double>(1, 4);
  EXPECT_TRUE(refuses([&] { BesselTransform<TypeParam>(exec, r, 3); }, "power is 3"));
  EXPECT_TRUE(refuses([&] { BesselTransform<TypeParam>(exec, r, 2, Quadrature::qe); }, "rab has extents (0)"));
  BesselTransform<TypeParam> transform(exec, r);
  EXPECT_TRUE(refuses([&] { transform.values(exec, 13, f, r, f); }, "l is 13"));
  EXPECT_TRUE(refuses([&] { transform.values(exec, 0, f, r, allocate<TypeParam, double>(2, 4)); }, "out has extents"));
}

}  // namespace
}  // namespace potentia::test
