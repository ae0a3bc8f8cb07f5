#include <potentia/projectors.hpp>

#include <complex>
#include <random>

#include "dropin.hpp"
#include "harness.hpp"
#include "projectors/silicon.hpp"

namespace potentia::bench {
namespace {

using Complex = Kokkos::complex<double>;

template <class Real, bool DropIn = false>
void phases(benchmark::State& state, int atoms, int per_atom, int size) {
  std::vector<std::array<int, 4>> rows(atoms);
  for (int a = 0; a < atoms; ++a) rows[a] = {per_atom, a * per_atom, a % 2 * per_atom, a};
  std::mt19937 random(1);
  std::vector<Vec3> gk(size);
  for (Vec3& g : gk)
    for (double& component : g) component = static_cast<int>(random() % 61) - 30 + 0.25;
  const auto table = scrambled_array<Kokkos::complex<Real>>(2 * per_atom, size);
  const auto positions = scrambled_array<double>(atoms, 3);
  const auto gk_view = upload<Exec>(gk);
  const auto beta = allocate<Exec, Kokkos::complex<Real>>(atoms * per_atom, size);
  const auto descriptions = upload<Exec>(rows);
  const ProjectorPhases<Exec> kernel(Exec(), descriptions);
  const double seconds = time_calls(state, 11, [&] {
    if constexpr (DropIn && has_drop_ins)
      (sizeof(Real) == 8 ? create_beta_gk_gpu_double : create_beta_gk_gpu_float)(
          atoms, size, descriptions.data(), table.data(), gk_view.data(), positions.data(), beta.data());
    else
      kernel.apply(Exec(), table, gk_view, positions, beta);
  });
  state.counters["GB/s"] = 2e-9 * sizeof(Real) * static_cast<double>(beta.size()) / seconds;

  double error = 0;
  for (const Index flat : sample_offsets(beta.size())) {
    const Index g = flat % size, atom = flat / size / per_atom;
    const Index at = (rows[atom][2] + flat / size % per_atom) * size + g;
    const double turns = detail::dot(gk[g], {scrambled(3 * atom), scrambled(3 * atom + 1), scrambled(3 * atom + 2)});
    const auto expected =
        std::complex(scrambled(2 * at), scrambled(2 * at + 1)) * std::polar(1.0, -2 * detail::pi * turns);
    const auto found = element(beta, flat);
    error = worse(error, std::abs(std::complex<double>(found.real(), found.imag()) / expected - 1.0));
  }
  require_small(state, error, sizeof(Real) == 8 ? 1e-12 : 3e-7);
}

struct Store {
  double* values;
  KOKKOS_FUNCTION void operator()(Index block) const {
    POTENTIA_SIMD
    for (Index i = 256 * block; i < 256 * (block + 1); ++i) values[i] = static_cast<double>(block);
  }
};

/// The CPU's peer: a plain loop that stores as many bytes as projectors/double_256x18.
void store_loop(benchmark::State& state) {
  constexpr Index blocks = Index{2} * 18 * 60001;
  const auto values = allocate<Exec, double>(256 * blocks);
  const double seconds =
      time_calls(state, 11, [&] { detail::for_each("store", Exec(), blocks, Store{values.data()}); });
  state.counters["GB/s"] = 8e-9 * static_cast<double>(values.size()) / seconds;
  require_small(state, std::abs(element(values, 256 * blocks - 1) - (blocks - 1)), 0);
}

/// Checks <psi_m|V|psi_n> for the first and last band against the projections of those two alone.
double operator_error(Projectors<Exec>& projectors, const RowMajor<Exec, Complex, 2>& psi,
                      const RowMajor<Exec, Complex, 2>& v_psi) {
  const auto band = [](const auto& view, Index n) {
    return Kokkos::subview(view, Kokkos::pair<Index, Index>(n, n + 1), Kokkos::ALL);
  };
  const auto projections = [&](Index n) {
    const auto result = allocate<Exec, Complex>(1, projectors.rows());
    projectors.project(Exec(), band(psi, n), result);
    return download(result);
  };
  const Index last = detail::length(psi) - 1;
  const auto left = projections(0), right = projections(last);
  const std::vector<double> d = download(projectors.d_matrices(Exec()));
  Complex expected = 0, found = 0;
  for (std::size_t i = 0; i < d.size(); ++i)
    expected += Kokkos::conj(left[i / 18]) * d[i] * right[i / 324 * 18 + i % 18];
  const auto bra = download(band(psi, 0)), ket = download(band(v_psi, last));
  for (std::size_t g = 0; g < bra.size(); ++g) found += Kokkos::conj(bra[g]) * ket[g];
  return Kokkos::abs(found - expected) / Kokkos::abs(expected);
}

void apply(benchmark::State& state, int cells, std::size_t size, int bands) {
  constexpr double cutoff = 6.4;
  const ProjectorAtoms atoms = silicon(cells);
  const Vec3 k{0.1, 0.2, 0.3};
  auto miller = gk_sphere(atoms.cell, k, cutoff);
  miller.resize(size);
  const ProjectorTables<Exec> tables(Exec(), {gaussian_projectors({0, 0, 1, 1, 2, 2}, 0.6)}, cutoff);
  Projectors<Exec> projectors(Exec(), tables, atoms, k, upload<Exec>(miller), {1900000000});
  const auto psi = scrambled_array<Complex>(bands, size);
  const auto v_psi = allocate<Exec, Complex>(bands, size);
  const double seconds = time_calls(state, 3, [&] { projectors.apply(Exec(), psi, v_psi); });
  state.counters["Tflop/s"] =
      16e-12 * static_cast<double>(projectors.rows()) * static_cast<double>(psi.size()) / seconds;
  Kokkos::deep_copy(v_psi, Complex(0));
  projectors.apply(Exec(), psi, v_psi);
  require_small(state, operator_error(projectors, psi, v_psi), 1e-10);
}

}  // namespace

void add_projectors() {
  add("projectors/double_256x18", phases<double>, 256, 18, 60001);
  add("projectors/float_256x18", phases<float>, 256, 18, 60001);
  add("projectors/double_512x4", phases<double>, 512, 4, 60001);
  if (detail::on_host<Exec>) add("peer/projectors_store_loop", store_loop);
  add("projectors/apply_si64", apply, 2, 37000, 128);
  add("projectors/apply_si64_one_band", apply, 2, 37000, 1);
  add(detail::on_host<Exec> ? "large/apply_si511" : "projectors/apply_si511", apply, 4, 296000, 1024);
  add("large/apply_70000_bands", apply, 1, 4000, 70000);
  add("large/projectors_double_512x18x296000", phases<double>, 512, 18, 296000);
  add("large/projectors_float_512x18x296001", phases<float>, 512, 18, 296001);
  if (!has_drop_ins) return;
  add("dropin/double_256x18", phases<double, true>, 256, 18, 60001);
  add("dropin/float_256x18", phases<float, true>, 256, 18, 60001);
  add("dropin/double_512x4", phases<double, true>, 512, 4, 60001);
}

}  // namespace potentia::bench
