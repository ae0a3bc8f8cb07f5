#include <potentia/radial.hpp>
#include <potentia/radial/direct.hpp>

#include "testing.hpp"

namespace potentia::test {
namespace {

POTENTIA_SUITE(Radial);

constexpr RadialMethod methods[] = {RadialMethod::automatic, RadialMethod::team_reduction,
                                    RadialMethod::matrix_product};

template <class Exec>
auto splines_of(const RadialGrid<Exec>& grid, const Values& values) {
  const std::size_t points = grid.points().size(), functions = values.size() / points;
  const auto coefficients = poisoned<Exec>(functions, 4, points);
  grid.spline(Exec(), upload<Exec>(values.data(), functions, points), coefficients);
  return coefficients;
}

/// max |f| / dx^p for each coefficient, as raw c and d are ill-conditioned where dx is tiny.
Values coefficient_scale(const Values& x, const Values& values) {
  const Values sizes = row_maxima(values, x.size());
  Values scale;
  for (std::size_t first = 0; first < values.size(); first += x.size())
    for (int p = 0; p < 4; ++p)
      for (std::size_t i = 0; i < x.size(); ++i)
        scale.push_back(i + 1 < x.size() ? sizes[first] / std::pow(x[i + 1] - x[i], p) : 0);
  return scale;
}

/// g[k + count(v) * j] = u_j v_k, cut after t^3.
Values truncated_products(const Values& u, const Values& v, std::size_t n) {
  Values g;
  for (std::size_t j = 0; j < u.size(); j += 4 * n)
    for (std::size_t k = 0; k < v.size(); k += 4 * n)
      for (std::size_t p = 0; p < 4; ++p)
        for (std::size_t i = 0; i < n; ++i) {
          g.push_back(0);
          for (std::size_t q = 0; q <= p; ++q) g.back() += u[j + q * n + i] * v[k + (p - q) * n + i];
        }
  return g;
}

Values part(const Values& values, std::size_t index, std::size_t parts) {
  const std::size_t size = values.size() / parts;
  return {values.data() + index * size, values.data() + (index + 1) * size};
}

template <class Exec>
void check_plain_case(const Case& c) {
  const Values x = c.npy("x").values;
  const RadialGrid<Exec> grid(Exec(), upload<Exec>(x));
  const auto stored = [&](const std::string& name) {
    const Npy coefficients = c.npy(name + "_coef");
    const Values values = c.npy(name + "_values").values;
    EXPECT_TRUE(within(download(splines_of(grid, values)), coefficients.values, 1e-13, coefficient_scale(x, values)));
    return upload<Exec>(coefficients.values.data(), coefficients.shape[0], 4, x.size());
  };
  const auto f = stored("f"), g = stored("g");
  const Npy pairs = c.npy("pairs");
  for (int power = 0; power < 3; ++power) {
    const auto expected = [&](const char* name) { return part(c.npy(name).values, power, 3); };
    for (const RadialMethod method : methods) {
      const auto result = poisoned<Exec>(pairs.shape[0]);
      InnerProducts<Exec>(Exec(), grid, upload<Exec>(pairs.integers().data(), pairs.shape[0], 2), power, method)
          .listed(Exec(), f, g, result);
      EXPECT_TRUE(within(download(result), expected("pairs_exact"), 1e-13, expected("pairs_scale")));
    }
    const auto all = poisoned<Exec>(f.extent(0), g.extent(0));
    InnerProducts<Exec>(Exec(), grid, power).all(Exec(), f, g, all);
    EXPECT_TRUE(within(download(all), expected("all_exact"), 1e-13, expected("all_scale")));
  }
}

template <class Exec>
void check_lapw_case(const Case& c) {
  const RadialGrid<Exec> grid(Exec(), upload<Exec>(c.npy("x").values));
  const std::size_t n = grid.points().size();
  const Values u = download(splines_of(grid, c.npy("f_values").values)),
               v = download(splines_of(grid, c.npy("v_values").values));
  const Values g = truncated_products(u, v, n);
  const auto lmmax = static_cast<int>(v.size() / (4 * n));
  const std::vector<int> pairs = c.npy("pairs").integers();
  std::vector<std::array<int, 3>> triples;
  for (std::size_t p = 0; p < pairs.size(); p += 2)
    triples.push_back({pairs[p], pairs[p + 1] % lmmax, pairs[p + 1] / lmmax});
  const Values scale = c.npy("pairs_scale").values;
  const auto check = [&](const Values& found) {
    EXPECT_TRUE(within(found, c.npy("pairs_sirius").values, 1e-13, scale));
    const Values exact = c.npy("pairs_exact").values;
    const std::vector<int> picked = c.npy("exact_index").integers();
    for (std::size_t i = 0; i < picked.size(); ++i) EXPECT_NEAR(found[picked[i]], exact[i], 1e-13 * scale[picked[i]]);
  };
  for (const RadialMethod method : {RadialMethod::team_reduction, RadialMethod::matrix_product}) {
    const auto plain = poisoned<Exec>(triples.size());
    InnerProducts<Exec>(Exec(), grid, upload<Exec>(pairs.data(), triples.size(), 2), 2, method)
        .listed(Exec(), upload<Exec>(u.data(), u.size() / (4 * n), 4, n),
                upload<Exec>(g.data(), g.size() / (4 * n), 4, n), plain);
    check(download(plain));
    const auto fused = poisoned<Exec>(1, triples.size());
    PotentialIntegrals<Exec>(Exec(), grid, upload<Exec>(triples), 2, method)
        .compute(Exec(), upload<Exec>(u.data(), 1, u.size() / (4 * n), 4, n), upload<Exec>(v.data(), 1, lmmax, 4, n),
                 fused);
    check(download(fused));
  }
}

TYPED_TEST(Radial, MatchesSirius) {
  POTENTIA_NEEDS_REFERENCE();
  for_each_case("radial", [](const Case& c) {
    c.has("v_values.npy") ? check_lapw_case<TypeParam>(c) : check_plain_case<TypeParam>(c);
  });
}

TYPED_TEST(Radial, ReproducesACubicWithItsDerivativesAndIntegrals) {
  for (const Values& x : {Values{1, 1.25, 1.5, 2}, exponential_grid(1, 2, 300)}) {
    const RadialGrid<TypeParam> grid(TypeParam(), upload<TypeParam>(x));
    Values values;
    for (const double r : x) values.push_back(r * r * r - r);
    const auto spline = splines_of(grid, values);
    const Values expected[] = {{0, 1.875, 6}, {2, 5.75, 11}, {6, 9, 12}};
    for (int m = 0; m < 3; ++m) {
      const auto out = poisoned<TypeParam>(1, 3);
      grid.evaluate(TypeParam(), spline, upload<TypeParam>(Values{1, 1.5, 2}), out, m);
      EXPECT_TRUE(within(download(out), expected[m], 1e-14 * std::pow(1e3, m)));
      const auto result = poisoned<TypeParam>(1, 1);
      InnerProducts<TypeParam>(TypeParam(), grid, m).all(TypeParam(), spline, spline, result);
      const auto moment = [m](int k) { return (std::pow(2, k + m + 1) - 1) / (k + m + 1); };
      EXPECT_NEAR(download(result)[0], moment(6) - 2 * moment(4) + moment(2), 1e-13);
    }
  }
}

TYPED_TEST(Radial, ListsAgreeWithAllPairsForDiscontinuousFunctionsInAnyLayout) {
  constexpr std::size_t n = 301;
  const RadialGrid<TypeParam> grid(TypeParam(), upload<TypeParam>(exponential_grid(0.01, 2, n)));
  for (const auto& [rows, columns] : {std::pair(5, 400), std::pair(50, 40)}) {
    const auto f = upload<TypeParam>(random_values(4 * n * rows, 1).data(), rows, 4, n);
    const auto storage = upload<TypeParam>(random_values(4 * n * columns, 2));
    const Kokkos::View<const double***, Kokkos::LayoutLeft, typename TypeParam::memory_space> g(storage.data(), columns,
                                                                                                4, n);
    const auto all = poisoned<TypeParam>(columns, rows);
    InnerProducts<TypeParam>(TypeParam(), grid).all(TypeParam(), f, g, transposed(all));
    const Values table = download(all);
    std::vector<std::array<int, 2>> pairs;
    Values expected;
    for (int p = 0; p < 900; ++p) {
      pairs.push_back({p * p % rows, 7 * p % columns});
      expected.push_back(table[pairs.back()[1] * rows + pairs.back()[0]]);
    }
    for (const RadialMethod method : methods) {
      const auto result = poisoned<TypeParam>(pairs.size());
      InnerProducts<TypeParam>(TypeParam(), grid, upload<TypeParam>(pairs), 2, method)
          .listed(TypeParam(), f, g, result);
      EXPECT_TRUE(within(download(result), expected, 1e-14));
    }
  }
}

TYPED_TEST(Radial, FusedIntegralsOfManyAtomsMatchExplicitProducts) {
  constexpr std::size_t n = 140, atoms = 3;
  const RadialGrid<TypeParam> grid(TypeParam(), upload<TypeParam>(exponential_grid(0.01, 2, n)));
  const Values u = random_values(atoms * 2 * 4 * n, 1), v = random_values(atoms * 3 * 4 * n, 2);
  std::vector<std::array<int, 3>> triples(12);
  for (int e = 0; e < 12; ++e) triples[e] = {e / 6, e % 3, e / 3 % 2};
  for (const RadialMethod method : methods) {
    const auto fused = poisoned<TypeParam>(atoms, 12);
    PotentialIntegrals<TypeParam>(TypeParam(), grid, upload<TypeParam>(triples), 1, method)
        .compute(TypeParam(), upload<TypeParam>(u.data(), atoms, 2, 4, n), upload<TypeParam>(v.data(), atoms, 3, 4, n),
                 fused);
    for (std::size_t atom = 0; atom < atoms; ++atom) {
      const Values own = part(u, atom, atoms), g = truncated_products(own, part(v, atom, atoms), n);
      const auto all = poisoned<TypeParam>(2, 6);
      InnerProducts<TypeParam>(TypeParam(), grid, 1)
          .all(TypeParam(), upload<TypeParam>(own.data(), 2, 4, n), upload<TypeParam>(g.data(), 6, 4, n), all);
      EXPECT_TRUE(within(part(download(fused), atom, atoms), download(all), 1e-14));
    }
  }
}

TYPED_TEST(Radial, ChoosesItsMethodByTheListsDensity) {
  const RadialGrid<TypeParam> grid(TypeParam(), upload<TypeParam>(Values{0, 1, 2, 3}));
  const auto method = [&](const std::vector<std::array<int, 2>>& pairs) {
    return InnerProducts<TypeParam>(TypeParam(), grid, upload<TypeParam>(pairs)).method();
  };
  EXPECT_EQ(method({{0, 0}, {0, 1}, {1, 1}}), RadialMethod::matrix_product);
  EXPECT_EQ(method({{0, 0}, {500, 1}, {1, 500}}), RadialMethod::team_reduction);
}

TYPED_TEST(Radial, RefusesBadArgumentsAndAcceptsEmptyOnes) {
  const TypeParam exec;
  const auto grid_of = [&](const Values& x) { return RadialGrid<TypeParam>(exec, upload<TypeParam>(x)); };
  EXPECT_TRUE(refuses([&] { grid_of({0, 1, 2}); }, "at least 4"));
  EXPECT_TRUE(refuses([&] { grid_of({0, 1, 1, 2}); }, "x(2) is 1"));
  EXPECT_TRUE(refuses([&] { grid_of({0, 1, NAN, 3}); }, "finite"));
  const auto grid = grid_of({0, 1, 2, 3});
  const auto f = allocate<TypeParam, double>(2, 4, 4);
  const auto integrate = [&](const std::vector<std::array<int, 2>>& pairs, int power, int results) {
    InnerProducts<TypeParam>(exec, grid, upload<TypeParam>(pairs), power)
        .listed(exec, f, f, allocate<TypeParam, double>(results));
  };
  EXPECT_TRUE(refuses([&] { integrate({{0, -1}}, 2, 1); }, "pairs(0, 1) is -1"));
  EXPECT_TRUE(refuses([&] { integrate({{0, 2}}, 2, 1); }, "g has 2 functions, but the list uses index 2"));
  EXPECT_TRUE(refuses([&] { integrate({{0, 1}}, 3, 1); }, "power is 3"));
  EXPECT_TRUE(refuses([&] { integrate({{0, 1}}, 2, 2); }, "result has extents (2), expected (1)"));
  EXPECT_NO_THROW(integrate({}, 2, 0));
}

// The SIRIUS drop-in takes this way for short lists. The two counts get teams of two widths.
TYPED_TEST(Radial, PairByPairIntegralsOfPowersAreExact) {
  const std::size_t n = 300;
  const Values x = exponential_grid(0.01, 2, n);
  Values dx(n), cubics(std::size_t{2} * 4 * n);  // the functions 1 and r
  for (std::size_t i = 0; i + 1 < n; ++i)
    dx[i] = x[i + 1] - x[i], cubics[i] = cubics[5 * n + i] = 1, cubics[4 * n + i] = x[i];
  const auto starts = upload<TypeParam>(x), widths = upload<TypeParam>(dx), f = upload<TypeParam>(cubics);
  for (const int count : {4, 800}) {
    std::vector<std::array<int, 2>> list(count);
    for (int k = 0; k < count; ++k) list[k] = {k % 2, k / 2 % 2};
    const auto pairs = upload<TypeParam>(list);
    const auto result = poisoned<TypeParam>(count);
    detail::radial::integrate_directly(
        TypeParam(), count, {pairs.data(), starts.data(), widths.data(), f.data(), f.data(), result.data(), n});
    const Values found = download(result);
    for (int k = 0; k < count; ++k) {
      const int power = 3 + list[k][0] + list[k][1];
      EXPECT_NEAR(found[k], (std::pow(x.back(), power) - std::pow(x[0], power)) / power, 1e-13);
    }
  }
}

}  // namespace
}  // namespace potentia::test
