// The demo's problems in electronic structure, in hartree atomic units.
#include <cli/demo.hpp>

#include <potentia/augmentation.hpp>
#include <potentia/field.hpp>
#include <potentia/projectors.hpp>
#include <potentia/radial.hpp>
#include <support/problems.hpp>
#include <support/transfer.hpp>

namespace potentia::cli::demo {

using detail::pi;
using namespace support;

namespace {

/// Eight atoms of one species in a periodic cube, half an edge apart.
ProjectorAtoms eight_atoms(double edge) {
  ProjectorAtoms atoms{{{{edge, 0, 0}, {0, edge, 0}, {0, 0, edge}}}, std::vector<int>(8, 0), {}};
  for (const double x : {0.1, 0.6})
    for (const double y : {0.2, 0.7})
      for (const double z : {0.3, 0.8}) atoms.positions.push_back({x, y, z});
  return atoms;
}

double sum_of_squares(const std::vector<Kokkos::complex<double>>& values) {
  double sum = 0;
  for (const auto& value : values) sum += value.real() * value.real() + value.imag() * value.imag();
  return sum;
}

}  // namespace

Outcome field() {
  constexpr int n = 160;
  constexpr double h = 0.125;
  const Vec3 centre{9, 10, 11};
  const LinearField field{{0.01, 0.02, 0.03}, {{{h, 0, 0}, {0, h, 0}, {0, 0, h}}}};
  std::vector<double> gaussian;
  for (int i = 0; i < n; ++i)
    for (int j = 0; j < n; ++j)
      for (int k = 0; k < n; ++k) {
        const Vec3 r{i * h - centre[0], j * h - centre[1], k * h - centre[2]};
        gaussian.push_back(std::exp(-detail::dot(r, r) / 2) / std::pow(pi, 0.75));
      }
  const auto psi = upload<Exec>(gaussian.data(), n, n, n);
  const auto out = allocate<Exec, double>(n, n, n);
  add_linear_field(Exec(), out, psi, field);
  const std::vector<double> applied = download(out);
  long double energy = 0;
  for (std::size_t i = 0; i < applied.size(); ++i) energy += gaussian[i] * applied[i] * (h * h * h);
  const double seconds = seconds_for([&] { add_linear_field(Exec(), out, psi, field); });
  return {"field",
          "<E.r> of a Gaussian / hartree",
          static_cast<double>(energy),
          detail::dot(field.strength, centre),
          1e-12,
          24e-9 * n * n * n / seconds,
          "GB/s"};
}

Outcome radial() {
  constexpr int points = 1500, shells = 16, functions = shells * (shells + 1) / 2;
  const std::vector<double> r = exponential_grid(1e-6, 1000, points);
  std::vector<double> values;
  for (int n = 1; n <= shells; ++n)
    for (int l = 0; l < n; ++l)
      for (const double radius : r) values.push_back(hydrogen(n, l, radius));
  const RadialGrid<Exec> grid(Exec(), upload<Exec>(r));
  const auto splines = allocate<Exec, double>(functions, 4, points);
  grid.spline(Exec(), upload<Exec>(values.data(), functions, points), splines);
  InnerProducts<Exec> products(Exec(), grid, 1);
  const auto result = allocate<Exec, double>(functions, functions);
  const double seconds = seconds_for([&] { products.all(Exec(), splines, splines, result); });
  constexpr int state_2p = 2;
  return {"radial",
          "<1/r> of hydrogen 2p * bohr",
          download(result)[state_2p * functions + state_2p],
          0.25,
          1e-7,
          1e-6 * functions * functions / seconds,
          "M integrals/s"};
}

/// Hydrogen's p states in momentum space. For 2p the integral of R(r) j_1(q r) r^2 is 128 q / (sqrt(6) (1 + 4 q^2)^3).
Outcome bessel() {
  constexpr int points = 1500, functions = 16, momenta = 200;
  const std::vector<double> r = exponential_grid(1e-6, 1000, points), q = exponential_grid(0.25, 4, momenta);
  std::vector<double> values;
  for (int n = 2; n < 2 + functions; ++n)
    for (const double radius : r) values.push_back(hydrogen(n, 1, radius));
  BesselTransform<Exec> transform(Exec(), upload<Exec>(r));
  const auto f = upload<Exec>(values.data(), functions, points);
  const auto at = upload<Exec>(q);
  const auto result = allocate<Exec, double>(functions, momenta);
  const double seconds = seconds_for([&] { transform.values(Exec(), 1, f, at, result); });
  const double known = 128 * q[0] / (std::sqrt(6.0) * std::pow(1 + 4 * q[0] * q[0], 3));
  const double rate = 1e-6 * functions * momenta / seconds;
  return {"bessel", "hydrogen 2p at q = 0.25 / bohr", download(result)[0], known, 1e-7, rate, "M integrals/s"};
}

Outcome projectors() {
  constexpr double cutoff = 7, edge = 20;
  ProjectorAtoms atoms{{{{edge, 0, 0}, {0, edge, 0}, {0, 0, edge}}}, std::vector<int>(16, 0), {}};
  for (int i = 0; i < 16; ++i) atoms.positions.push_back({0.06 * i, 0.37 * i, 0.71 * i});
  const Vec3 k{0.25, 0.1, 0};
  const auto miller = gk_sphere(atoms.cell, k, cutoff);
  const ProjectorTables<Exec> tables(Exec(), {gaussian_projectors({0, 1, 2}, 0.8)}, cutoff);
  Projectors<Exec> projectors(Exec(), tables, atoms, k, upload<Exec>(miller));
  const auto beta = allocate<Exec, Kokkos::complex<double>>(projectors.rows(), miller.size());
  const double seconds = seconds_for([&] { projectors.values(Exec(), beta); });
  const double norm = sum_of_squares(download(beta));
  return {"projectors",
          "<beta|beta> of s, p, d Gaussians",
          norm / static_cast<double>(projectors.rows()),
          1,
          1e-6,
          16e-9 * static_cast<double>(beta.size()) / seconds,
          "GB/s"};
}

/// D holds the eigenvalues of L.S for a p shell, so the operator is L.S on that shell. A p_z orbital with spin up is
/// one third j = 1/2 and two thirds j = 3/2, which makes the mean of (L.S)^2 equal to 1/3 + (2/3) / 4.
Outcome spin_orbit() {
  constexpr double cutoff = 7;
  constexpr int bands = 16, row_of_p_z = 1;
  Pseudopotential species = gaussian_projectors({1, 1}, 0.8);
  species.projectors[0].j = 0.5;
  species.projectors[1].j = 1.5;
  species.d = {-1, 0, 0, 0.5};
  species.q.clear();
  const ProjectorAtoms atoms = eight_atoms(16);
  const Vec3 k{0.25, 0.1, 0};
  const auto miller = gk_sphere(atoms.cell, k, cutoff);
  const std::size_t waves = miller.size();
  const ProjectorTables<Exec> tables(Exec(), {species}, cutoff);
  ProjectorOptions options;
  options.spinors = true;
  Projectors<Exec> projectors(Exec(), tables, atoms, k, upload<Exec>(miller), options);

  // Every band is the first atom's p_z projector in its spin-up row, and zero in its spin-down row.
  const auto beta = allocate<Exec, Kokkos::complex<double>>(projectors.rows(), waves);
  projectors.values(Exec(), beta);
  const auto rows = download(beta);
  std::vector<Kokkos::complex<double>> spinors(waves * 2 * bands);
  for (int band = 0; band < bands; ++band) std::copy_n(&rows[waves * row_of_p_z], waves, &spinors[waves * 2 * band]);
  const auto psi = upload<Exec>(spinors.data(), 2 * bands, waves);
  const auto h_psi = allocate<Exec, Kokkos::complex<double>>(2 * bands, waves);

  projectors.apply(Exec(), psi, h_psi);
  const double mean = sum_of_squares(download(h_psi)) / bands;
  const double seconds = seconds_for([&] { projectors.apply(Exec(), psi, h_psi); });
  return {"spin-orbit", "<(L.S)^2> of p_z with spin up", mean, 0.5, 1e-6, 1e-3 * bands / seconds, "k bands/s"};
}

/// Each atom holds one electron in the cloud exp(-r^2) / pi^(3/2). Its Fourier series is summed at the first atom.
Outcome augmentation() {
  constexpr double cutoff = 9;
  Pseudopotential species = gaussian_ultrasoft({0}, 1);
  for (std::size_t i = 0; i < species.mesh.size(); ++i) {
    const double r = species.mesh[i];
    species.charges[0].r2_q[i] = 4 * pi * r * r * std::exp(-r * r) / std::pow(pi, 1.5);
  }
  const ProjectorAtoms atoms = eight_atoms(12);
  const auto miller = gk_sphere(atoms.cell, {0, 0, 0}, cutoff);
  Augmentation<Exec> charges(Exec(), {species}, atoms, upload<Exec>(miller));
  const std::vector<double> ones(atoms.positions.size(), 1);
  const auto occupations = upload<Exec>(ones.data(), ones.size(), 1, 1);
  const auto density = allocate<Exec, Kokkos::complex<double>>(miller.size());
  const double seconds = seconds_for([&] { charges.density(Exec(), occupations, density); });

  const auto coefficients = download(density);
  const Vec3& at = atoms.positions[0];
  double peak = 0;
  for (std::size_t g = 0; g < miller.size(); ++g) {
    const double phase = 2 * pi * (miller[g][0] * at[0] + miller[g][1] * at[1] + miller[g][2] * at[2]);
    peak += coefficients[g].real() * std::cos(phase) - coefficients[g].imag() * std::sin(phase);
  }
  const double rate = 1e-6 * static_cast<double>(miller.size()) / seconds;
  return {"augmentation", "peak of a Gaussian * bohr^3", peak, std::pow(pi, -1.5), 1e-6, rate, "M G-vectors/s"};
}

}  // namespace potentia::cli::demo
