#include <potentia/augmentation.hpp>
#include <potentia/core/gemm.hpp>

#include <complex>
#include <optional>

#include "harness.hpp"
#include "memory_meter.hpp"
#include "projectors/silicon.hpp"

namespace potentia::bench {

using Complex = Kokkos::complex<double>;
using Miller = std::vector<std::array<int, 3>>;

/// The steps of the stored-Q method that are not matrix products. Each takes one block of G-vectors for each index.
struct StoredQ {
  static constexpr Index pairs = 18 * 19 / 2, block = 256;
  const double *miller, *positions;  // [3][G] and [atom][3]
  const double* q;                   // [pair][G][2]
  Index size, atoms, first, count;   // the last two are the slab's
  double* phases;                    // [atom][G of the slab][2]
};

/// phases = S_a, times conj(V) if there is one, and then conjugated, so that a real product gives Re(conj(V) S_a Q).
struct StoredQPhases : StoredQ {
  const double* potential;
  KOKKOS_FUNCTION void operator()(Index flat) const {
    const Index atom = flat / (count / block), begin = flat % (count / block) * block;
    const double x = positions[3 * atom], y = positions[3 * atom + 1], z = positions[3 * atom + 2];
    const double *h = miller + first + begin, *k = h + size, *l = k + size;
    double* to = phases + 2 * (atom * count + begin);
    std::uint64_t quadrants[block];
    double rests[block];
    POTENTIA_SIMD
    for (Index i = 0; i < block; ++i) detail::split_turns(h[i] * x + k[i] * y + l[i] * z, quadrants[i], rests[i]);
    POTENTIA_SIMD
    for (Index i = 0; i < block; ++i) detail::phase_of_split(quadrants[i], rests[i], to[2 * i], to[2 * i + 1]);
    if (potential == nullptr) return;
    const double* v = potential + 2 * (first + begin);
    POTENTIA_SIMD
    for (Index i = 0; i < block; ++i) {
      const double re = to[2 * i], im = to[2 * i + 1];
      to[2 * i] = v[2 * i] * re + v[2 * i + 1] * im;
      to[2 * i + 1] = v[2 * i + 1] * re - v[2 * i] * im;
    }
  }
};

/// density = sum over pairs of Q times the product of the phases with the density matrices.
struct StoredQSum : StoredQ {
  const double* products;  // [pair][G of the slab][2]
  double* density;
  KOKKOS_FUNCTION void operator()(Index index) const {
    double sum[2 * block] = {};
    for (Index pair = 0; pair < pairs; ++pair) {
      const double *a = q + 2 * (pair * size + first + index * block),
                   *b = products + 2 * (pair * count + index * block);
      POTENTIA_SIMD
      for (Index i = 0; i < block; ++i) {
        sum[2 * i] += a[2 * i] * b[2 * i] - a[2 * i + 1] * b[2 * i + 1];
        sum[2 * i + 1] += a[2 * i] * b[2 * i + 1] + a[2 * i + 1] * b[2 * i];
      }
    }
    for (Index i = 0; i < 2 * block; ++i) density[2 * (first + index * block) + i] = sum[i];
  }
};

namespace {

enum class Step { density, d_matrices, forces };

/// 512 atoms of one species with two each of s, p and d, and the shortest G-vectors of a half sphere.
struct ChargedCrystal {
  static constexpr Index rows = 18, count = 512;
  std::vector<Pseudopotential> species{gaussian_ultrasoft({0, 0, 1, 1, 2, 2}, 0.6)};
  ProjectorAtoms atoms = silicon(4);
  Miller miller;
  RowMajor<Exec, double, 4> rho;
  RowMajor<Exec, Complex, 2> potential;

  ChargedCrystal(Index size, Index spins)
      : rho(scrambled_array<double>(spins, count, rows, rows)), potential(scrambled_array<Complex>(spins, size)) {
    // Off their sites, the atoms give a field at every G.
    const std::vector<double> shifts = random_values(3 * count, 1);
    for (Index i = 0; i < 3 * count; ++i) atoms.positions[i / 3][i % 3] += 0.01 * shifts[i];
    const double cutoff = 1.02 * std::cbrt(12 * detail::pi * detail::pi * static_cast<double>(size) / volume());
    for (const auto& g : gk_sphere(atoms.cell, {}, cutoff))
      if (g >= std::array<int, 3>{} && static_cast<Index>(miller.size()) < size) miller.push_back(g);
  }
  double volume() const { return detail::determinant(atoms.cell); }

  /// The relative error of the first spin's density at a few G-vectors, against sums over one atom at a time.
  double density_error(const std::vector<Complex>& density) const {
    const std::vector<Index> offsets = sample_offsets(miller.size());
    Miller few;
    for (const Index g : offsets) few.push_back(miller[g]);
    Augmentation<Exec> one(Exec(), species, {atoms.cell, {0}, {{0, 0, 0}}}, upload<Exec>(few));
    const auto part = allocate<Exec, Complex>(few.size());
    std::vector<std::complex<double>> expected(few.size());
    for (Index a = 0; a < count; ++a) {
      one.density(Exec(), Kokkos::subview(rho, 0, Kokkos::pair<Index, Index>(a, a + 1), Kokkos::ALL, Kokkos::ALL),
                  part);
      const std::vector<Complex> values = download(part);
      for (std::size_t i = 0; i < few.size(); ++i) {
        const double turns = detail::dot({1.0 * few[i][0], 1.0 * few[i][1], 1.0 * few[i][2]}, atoms.positions[a]);
        expected[i] +=
            std::complex<double>(values[i].real(), values[i].imag()) * std::polar(1.0, -2 * detail::pi * turns);
      }
    }
    double error = 0;
    for (std::size_t i = 0; i < few.size(); ++i) {
      const std::complex<double> found(density[offsets[i]].real(), density[offsets[i]].imag());
      error = worse(error, std::abs(found / expected[i] - 1.0));
    }
    return error;
  }

  /// The sum over the whole sphere of the volume times conj(V) density, with each term times weight(G).
  template <class Weight>
  Complex integral(const std::vector<Complex>& density, const Weight& weight) const {
    const std::vector<Complex> v = download(potential);
    Complex sum = 0;
    for (std::size_t i = 0; i < v.size(); ++i) {
      const std::size_t g = i % miller.size();
      sum += (g == 0 ? 1 : 2) * volume() * weight(miller[g]) * Kokkos::conj(v[i]) * density[i];
    }
    return sum;
  }
  /// The relative difference between the energy from the screened D and that from the density.
  double d_error(const std::vector<double>& screened, const std::vector<double>& bare,
                 const std::vector<Complex>& density) const {
    const std::vector<double> weights = download(rho);
    double energy = 0;
    for (std::size_t i = 0; i < weights.size(); ++i) energy += weights[i] * (screened[i] - bare[i]);
    return std::abs(energy / integral(density, [](const auto& /*g*/) { return 1.0; }).real() - 1);
  }
};

void augmentation(benchmark::State& state, Step step, Index size, Index spins) {
  const ChargedCrystal work(size, spins);
  const auto miller = upload<Exec>(work.miller);
  const auto density = allocate<Exec, Complex>(spins, size);
  const auto d = allocate<Exec, double>(spins, ChargedCrystal::count, ChargedCrystal::rows, ChargedCrystal::rows);
  const auto forces = allocate<Exec, double>(ChargedCrystal::count, 3);
  std::optional<MemoryMeter> meter(std::in_place);
  Augmentation<Exec> charges(Exec(), work.species, work.atoms, miller, {1350000000, true});
  time_calls(state, detail::on_host<Exec> ? 5 : 11, [&] {
    if (step == Step::density) charges.density(Exec(), work.rho, density);
    if (step == Step::d_matrices) charges.d_matrices(Exec(), work.potential, d);
    if (step == Step::forces) charges.forces(Exec(), work.rho, work.potential, forces);
  });
  state.counters["GB"] = 1e-9 * MemoryMeter::peak_bytes();
  meter.reset();

  if (step != Step::density) charges.density(Exec(), work.rho, density);
  const std::vector<Complex> field = download(density);
  double error = work.density_error(field);
  if (step == Step::d_matrices) {
    const std::vector<double> screened = download(d);
    charges.d_matrices(Exec(), allocate<Exec, Complex>(spins, size), d);
    error = worse(error, work.d_error(screened, download(d), field));
  } else if (step == Step::forces) {  // together they are the force on the whole density
    const std::vector<double> each = download(forces);
    double total = 0;
    for (Index a = 0; a < ChargedCrystal::count; ++a) total += each[3 * a];
    const auto g_x = [&](const auto& g) { return 2 * detail::pi * g[0] / work.atoms.cell[0][0]; };
    error = worse(error, std::abs(total / -work.integral(field, g_x).imag() - 1));
  }
  require_small(state, error, 1e-9);
}

/// The CPU's peer, SIRIUS's method: a stored Q(G) for each i <= j, and one real product with the phases. It has
/// Potentia's fast phases, and slabs that stay in the cache.
void stored_q(benchmark::State& state, Step step, Index size) {
  constexpr Index pairs = StoredQ::pairs, atoms = ChargedCrystal::count, rows = ChargedCrystal::rows, slab = 1024;
  const ChargedCrystal work(size, 1);
  const auto miller = upload<Exec>(work.miller);
  std::vector<double> units(pairs * rows * rows), by_pair(atoms * pairs), indices(3 * size);
  const std::vector<double> rho = download(work.rho);
  for (Index i = 0, pair = 0; i < rows; ++i)
    for (Index j = i; j < rows; ++j, ++pair) {
      units[(pair * rows + i) * rows + j] = work.volume();
      for (Index a = 0; a < atoms; ++a)
        by_pair[pair * atoms + a] =
            (rho[(a * rows + i) * rows + j] + (i == j ? 0 : rho[(a * rows + j) * rows + i])) / work.volume();
    }
  for (Index i = 0; i < 3 * size; ++i) indices[i] = work.miller[i % size][i / size];
  const auto q = allocate<Exec, Complex>(pairs, size);
  Augmentation<Exec> one(Exec(), work.species, {work.atoms.cell, {0}, {{0, 0, 0}}}, miller);
  for (Index pair = 0; pair < pairs; ++pair)
    one.density(Exec(), upload<Exec>(&units[pair * rows * rows], 1, rows, rows), Kokkos::subview(q, pair, Kokkos::ALL));

  const auto index_view = upload<Exec>(indices), weights = upload<Exec>(by_pair);
  const auto positions = upload<Exec>(work.atoms.positions);
  const auto phases = allocate<Exec, double>(2 * slab * atoms), products = allocate<Exec, double>(2 * slab * pairs);
  const auto sums = allocate<Exec, double>(pairs * atoms);
  const auto density = allocate<Exec, Complex>(size);
  const auto reals = [](const auto& view) { return reinterpret_cast<double*>(view.data()); };
  const auto run = [&](Step wanted) {
    for (Index first = 0; first < size; first += slab) {
      const StoredQ data{index_view.data(), positions.data(), reals(q), size, atoms, first, slab, phases.data()};
      const detail::Columns<const double> phase_matrix{phases.data(), 2 * slab, atoms, 2 * slab};
      detail::for_each("phases", Exec(), atoms * slab / StoredQ::block,
                       StoredQPhases{data, wanted == Step::density ? nullptr : reals(work.potential)});
      if (wanted == Step::density) {
        detail::multiply<Exec, double>(Exec(), phase_matrix, {weights.data(), atoms, pairs, atoms},
                                       {products.data(), 2 * slab, pairs, 2 * slab});
        detail::for_each("sum", Exec(), slab / StoredQ::block, StoredQSum{data, products.data(), reals(density)});
      } else {
        detail::multiply_adjoint<Exec, double>(Exec(), phase_matrix, {reals(q) + 2 * first, 2 * slab, pairs, 2 * size},
                                               {sums.data(), atoms, pairs, atoms}, first > 0);
      }
    }
  };
  time_calls(state, 5, [&] { run(step); });

  run(Step::density);
  const std::vector<Complex> field = download(density);
  double error = work.density_error(field);
  if (step == Step::d_matrices) {  // its sums count each stored G once
    const std::vector<double> found = download(sums);
    double energy = 0;
    for (std::size_t i = 0; i < found.size(); ++i) energy += found[i] * by_pair[i] * work.volume();
    const auto once = [](const auto& g) { return g == std::array<int, 3>{} ? 1.0 : 0.5; };
    error = worse(error, std::abs(energy / work.integral(field, once).real() - 1));
  }
  require_small(state, error, 1e-9);
}

}  // namespace

void add_augmentation() {
  constexpr Index full = 2000000, small = 204800;
  const std::string group = detail::on_host<Exec> ? "large/augmentation_" : "augmentation/";
  add(group + "density_512", augmentation, Step::density, full, 1);
  add(group + "d_matrices_512", augmentation, Step::d_matrices, full, 1);
  add(group + "forces_512", augmentation, Step::forces, full, 1);
  add(group + "density_512_two_spins", augmentation, Step::density, full, 2);
  if (!detail::on_host<Exec>) return;
  add("augmentation/density_512x204800", augmentation, Step::density, small, 1);
  add("peer/augmentation_density_512x204800", stored_q, Step::density, small);
  add("augmentation/d_matrices_512x204800", augmentation, Step::d_matrices, small, 1);
  add("peer/augmentation_d_matrices_512x204800", stored_q, Step::d_matrices, small);
}

}  // namespace potentia::bench
