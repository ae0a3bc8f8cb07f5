#include <potentia/radial.hpp>

#include <numeric>
#include <random>

#include "dropin.hpp"
#include "harness.hpp"

namespace potentia::bench {

constexpr int points = 1500;

/// One segment of the integral of f g r^2, from the product's seven coefficients.
template <class Coefficient>
KOKKOS_FORCEINLINE_FUNCTION double segment(double x, double h, const Coefficient& f, const Coefficient& g) {
  const double k0 = f(0) * g(0), k1 = f(0) * g(1) + f(1) * g(0), k2 = f(0) * g(2) + f(1) * g(1) + f(2) * g(0);
  const double k3 = f(0) * g(3) + f(1) * g(2) + f(2) * g(1) + f(3) * g(0);
  const double k4 = f(1) * g(3) + f(2) * g(2) + f(3) * g(1), k5 = f(2) * g(3) + f(3) * g(2), k6 = f(3) * g(3);
  const auto term = [x](double now, double before, double earlier, double inverse) {
    return (earlier + x * (2 * before + x * now)) * inverse;
  };
  return h *
         (term(k0, 0, 0, 1) + h * (term(k1, k0, 0, 1. / 2) +
                                   h * (term(k2, k1, k0, 1. / 3) +
                                        h * (term(k3, k2, k1, 1. / 4) +
                                             h * (term(k4, k3, k2, 1. / 5) +
                                                  h * (term(k5, k4, k3, 1. / 6) +
                                                       h * (term(k6, k5, k4, 1. / 7) +
                                                            h * (term(0, k6, k5, 1. / 8) + h * k6 * (1. / 9)))))))));
}

struct Stored {
  const double* at;
  KOKKOS_FORCEINLINE_FUNCTION double operator()(Index p) const { return at[p * points]; }
};

KOKKOS_INLINE_FUNCTION double integral(const double* x, const double* f, const double* g) {
  double sum = 0;
  POTENTIA_SIMD_SUM(sum)
  for (Index i = 0; i < points - 1; ++i) sum += segment(x[i], x[i + 1] - x[i], Stored{f + i}, Stored{g + i});
  return sum;
}

/// The CPU's peer: each pair on its own, threaded and vectorised.
struct PairByPair {
  const double *x, *f, *g;
  const int* pairs;
  double* result;
  KOKKOS_FUNCTION void operator()(Index p) const {
    result[p] = integral(x, f + Index{4} * points * pairs[2 * p], g + Index{4} * points * pairs[2 * p + 1]);
  }
};

namespace {

using Pairs = std::vector<std::array<int, 2>>;

std::vector<double> radii() { return exponential_grid(1e-6, 2, points); }

std::vector<double> function_of(Index index) {
  std::vector<double> coefficients(std::size_t{4} * points);
  for (std::size_t i = 0; i < coefficients.size(); ++i)
    coefficients[i] = scrambled(index * 4 * points + static_cast<Index>(i));
  return coefficients;
}

/// An LAPW atom: 40 radial functions against their products with 81 components of the potential.
Pairs lapw_pairs() {
  Pairs pairs;
  for (int lm = 1; lm < 81; ++lm)
    for (int i = 0; i < 40; ++i)
      for (int j = 0; j <= i; ++j)
        if ((static_cast<int>(std::sqrt(lm)) + i % 10 + j % 10) % 2 == 0) pairs.push_back({i, lm + 81 * j});
  return pairs;
}

Pairs random_pairs(int count, int functions) {
  std::mt19937 random(1);
  Pairs pairs(count);
  for (auto& pair : pairs)
    for (int& index : pair) index = static_cast<int>(random() % functions);
  return pairs;
}

Pairs all_pairs(int functions) {
  Pairs pairs;
  for (int i = 0; i < functions * functions; ++i) pairs.push_back({i / functions, i % functions});
  return pairs;
}

enum class Way { plan, peer, drop_in };

void listed(benchmark::State& state, int f_count, int g_count, const Pairs& pairs, RadialMethod method, Way way) {
  const std::vector<double> x = radii();
  const RadialGrid<Exec> grid(Exec(), upload<Exec>(x));
  const auto f = scrambled_array<double>(f_count, 4, points);
  const auto g = scrambled_array<double>(g_count, 4, points);
  const auto list = upload<Exec>(pairs);
  const auto result = allocate<Exec, double>(pairs.size());
  InnerProducts<Exec> plan(Exec(), grid, list, 2, method);
  const PairByPair plain{grid.points().data(), f.data(), g.data(), list.data(), result.data()};
  std::vector<double> widths(points);
  std::adjacent_difference(x.begin(), x.end(), widths.begin());
  const auto dx = upload<Exec>(widths.data() + 1, points - 1);
  const double seconds = time_calls(state, 11, [&] {
    if (way == Way::plan)
      plan.listed(Exec(), f, g, result);
    else if (way == Way::peer)
      detail::for_each("pair_by_pair", Exec(), detail::length(result), plain);
    else if constexpr (has_drop_ins)
      spline_inner_product_gpu_v3(list.data(), static_cast<int>(pairs.size()), points, plain.x, dx.data(), f.data(),
                                  g.data(), result.data());
  });
  state.counters["G pair-points/s"] = 1e-9 * points * static_cast<double>(pairs.size()) / seconds;
  double error = 0;
  for (const Index p : sample_offsets(pairs.size())) {
    const double expected = integral(x.data(), function_of(pairs[p][0]).data(), function_of(pairs[p][1]).data());
    error = worse(error, std::abs(element(result, p) / expected - 1));
  }
  require_small(state, error, 1e-13);
}

void fused(benchmark::State& state, int atoms, RadialMethod method) {
  std::vector<std::array<int, 3>> triples;
  for (const auto& [i, product] : lapw_pairs()) triples.push_back({i, product % 81, product / 81});
  const std::vector<double> x = radii();
  const RadialGrid<Exec> grid(Exec(), upload<Exec>(x));
  const auto u = scrambled_array<double>(atoms, 40, 4, points);
  const auto v = scrambled_array<double>(atoms, 81, 4, points);
  const auto result = allocate<Exec, double>(atoms, triples.size());
  PotentialIntegrals<Exec> plan(Exec(), grid, upload<Exec>(triples), 2, method);
  state.counters["ms/atom"] = 1e3 * time_calls(state, 11, [&] { plan.compute(Exec(), u, v, result); }) / atoms;
  double error = 0;
  for (const Index flat : sample_offsets(result.size())) {
    const Index atom = flat / detail::length(result, 1);
    const auto [i, k, j] = triples[flat % detail::length(result, 1)];
    const std::vector<double> right = function_of(40 * atom + j), potential = function_of(81 * atom + k);
    std::vector<double> product(right.size());
    for (int p = 0; p < 4; ++p)
      for (int q = 0; q <= p; ++q)
        for (int s = 0; s < points; ++s)
          product[p * points + s] += right[q * points + s] * potential[(p - q) * points + s];
    error = worse(
        error,
        std::abs(element(result, flat) / integral(x.data(), function_of(40 * atom + i).data(), product.data()) - 1));
  }
  require_small(state, error, 1e-13);
}

}  // namespace

void add_radial() {
  constexpr auto automatic = RadialMethod::automatic, team = RadialMethod::team_reduction,
                 product = RadialMethod::matrix_product;
  add("radial/lapw", listed, 40, 3240, lapw_pairs(), automatic, Way::plan);
  add("radial/all_1024", listed, 1024, 1024, all_pairs(1024), automatic, Way::plan);
  add("radial/sparse_20000", listed, 4096, 4096, random_pairs(20000, 4096), automatic, Way::plan);
  add("radial/lapw_team_reduction", listed, 40, 3240, lapw_pairs(), team, Way::plan);
  add("radial/lapw_matrix_product", listed, 40, 3240, lapw_pairs(), product, Way::plan);
  add("radial/fused_lapw_1_atom", fused, 1, automatic);
  add("radial/fused_lapw_16_atoms", fused, 16, automatic);
  add("radial/fused_lapw_team_reduction", fused, 16, team);
  if (detail::on_host<Exec>) add("peer/radial_lapw_pair_by_pair", listed, 40, 3240, lapw_pairs(), automatic, Way::peer);
  if (!has_drop_ins) return;
  add("dropin/lapw", listed, 40, 3240, lapw_pairs(), automatic, Way::drop_in);
  add("dropin/all_1024", listed, 1024, 1024, all_pairs(1024), automatic, Way::drop_in);
  add("dropin/sparse_20000", listed, 4096, 4096, random_pairs(20000, 4096), automatic, Way::drop_in);
}

}  // namespace potentia::bench
