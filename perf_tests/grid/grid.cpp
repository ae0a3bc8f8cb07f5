#include <potentia/grid.hpp>

#include "harness.hpp"

namespace potentia::bench {

/// Sums |a - b|^2 and |b|^2.
struct SquaredDistance {
  const double *a, *b;
  KOKKOS_FUNCTION void operator()(Index i, detail::Sums<double, 2>& sums) const {
    sums[0] += (a[i] - b[i]) * (a[i] - b[i]);
    sums[1] += b[i] * b[i];
  }
};

namespace {

using GridValue = Kokkos::complex<double>;
constexpr double grid_spacing = 0.5;
constexpr Vec3 grid_field{0.001, 0.002, 0.003};

GridHamiltonian<Exec> with_potential_and_field(Index n, bool is_periodic) {
  const Mat3 steps{{{grid_spacing, 0, 0}, {0, grid_spacing, 0}, {0, 0, grid_spacing}}};
  GridHamiltonian<Exec> h(Exec(), {{n, n, n}, steps, {is_periodic, is_periodic, is_periodic}});
  h.set_potential(Exec(), scrambled_array<double>(n, n, n));
  h.set_field(grid_field);
  return h;
}

/// The first part of H psi at a flat index of scrambled bands, by the 19-point formula.
double plain_product(Index flat, Index n, Index parts, bool is_periodic) {
  constexpr double second[] = {-49.0 / 18, 1.5, -0.15, 1.0 / 90};
  double potential = scrambled(flat % (n * n * n)), sum = 0;
  for (Index c = 2, stride = 1; c >= 0; --c, stride *= n) {
    const Index i = flat / stride % n;
    potential += grid_field[c] * grid_spacing * static_cast<double>(i);
    for (Index k = -3; k <= 3; ++k)
      if (const Index j = (i + k + n) % n; is_periodic || j == i + k)
        sum -= second[std::abs(k)] / (2 * grid_spacing * grid_spacing) * scrambled(parts * (flat + (j - i) * stride));
  }
  return sum + potential * scrambled(parts * flat);
}

template <class T>
void grid_product(benchmark::State& state, Index bands, Index n, bool is_periodic) {
  auto h = with_potential_and_field(n, is_periodic);
  const auto psi = scrambled_array<T>(bands, n, n, n), out = allocate<Exec, T>(bands, n, n, n);
  const double seconds = time_calls(state, 21, [&] { h.apply_h(Exec(), psi, out); });
  state.counters["GB/s"] = 2e-9 * sizeof(T) * static_cast<double>(psi.size()) / seconds;
  double error = 0;
  for (const Index flat : sample_offsets(psi.size())) {
    const double expected = plain_product(flat, n, sizeof(T) / sizeof(double), is_periodic);
    error = worse(error, std::abs(GridValue(element(out, flat)).real() - expected));
  }
  require_small(state, error, 1e-13);
}

/// 4 x 4 x 4 atoms, each with 13 projectors on 2007 points.
void add_atoms(GridHamiltonian<Exec>& h, int n) {
  std::vector<ProjectorSphere> atoms(64, ProjectorSphere{13});
  std::vector<double> matrices(atoms.size() * 169);
  for (int atom = 0; atom < 64; ++atom) {
    const auto centre = [&](int i) { return n * (2 * (i % 4) + 1) / 8; };
    for (int i = 0; i < 15 * 15 * 15; ++i) {
      const int x = i / 225 - 7, y = i / 15 % 15 - 7, z = i % 15 - 7;
      if (x * x + y * y + z * z <= 61)
        atoms[atom].points.push_back({centre(atom / 16) + x, centre(atom / 4) + y, centre(atom) + z});
    }
    atoms[atom].values = random_values(atoms[atom].points.size() * 13, atom);
    for (int i = 0; i < 169; ++i) matrices[atom * 169 + i] = 1e-3 / (1 + std::abs(i / 13 - i % 13));
  }
  h.set_projectors(Exec(), atoms);
  const auto view = upload<Exec>(matrices.data(), 64, 13, 13);
  h.set_matrices(Exec(), view, view);
}

/// A whole solve that is cut off after 20 iterations, over 20. So its start and end count too.
void grid_iteration(benchmark::State& state, Index bands, Index n) {
  constexpr int iterations = 20;
  constexpr double t = 0.165;  // half of 8 attoseconds
  auto h = with_potential_and_field(n, false);
  add_atoms(h, static_cast<int>(n));
  const auto b = scrambled_array<GridValue>(bands, n, n, n), x = allocate<Exec, GridValue>(bands, n, n, n);
  // A solve gives up at its first block, and a host's blocks hold less than all bands.
  const Index block = detail::on_host<Exec> ? 1 : bands;
  bool ran_to_the_limit = true;
  std::vector<double> times(detail::on_host<Exec> ? 3 : 9);
  for (double& time : times) {
    Kokkos::deep_copy(x, GridValue(0));
    time = seconds_for([&] {
      for (Index first = 0; first < bands; first += block) {
        const auto part = [&](const auto& all) {
          return Kokkos::subview(all, Kokkos::make_pair(first, first + block), Kokkos::ALL, Kokkos::ALL, Kokkos::ALL);
        };
        try {
          h.solve(Exec(), t, part(x), part(b), {1e-15, iterations});
          ran_to_the_limit = false;
        } catch (const ConvergenceError&) {  // NOLINT(bugprone-empty-catch)
        }
      }
    });
  }
  std::sort(times.begin(), times.end());
  while (state.KeepRunning()) state.SetIterationTime(times[times.size() / 2] / iterations);

  h.apply(Exec(), t, x, x);
  const auto reals = [](const auto& view) { return reinterpret_cast<const double*>(view.data()); };
  const auto sums = detail::reduce<detail::Sums<double, 2>>("residual", Exec(), 2 * Index(x.size()),
                                                            SquaredDistance{reals(x), reals(b)});
  require_small(state, ran_to_the_limit ? std::sqrt(sums[0] / sums[1]) : NAN, 1e-3);
}

}  // namespace

void add_grid() {
  add("grid/apply_32x112", grid_product<GridValue>, 32, 112, false);
  add("grid/apply_real_64x112", grid_product<double>, 64, 112, false);
  add("grid/apply_periodic_32x112", grid_product<GridValue>, 32, 112, true);
  add("grid/cscg_32x112", grid_iteration, 32, 112);
  add("large/grid_apply_270x160", grid_product<GridValue>, 270, 160, false);
}

}  // namespace potentia::bench
