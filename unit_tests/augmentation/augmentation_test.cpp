#include <potentia/augmentation.hpp>

#include <numeric>

#include "testing.hpp"

namespace potentia::test {
namespace {

POTENTIA_SUITE(Charges);
POTENTIA_SUITE(LocalFields);

using Amplitude = Kokkos::complex<double>;
using Sphere = std::vector<std::array<int, 3>>;

constexpr double spread = 0.7;
constexpr std::size_t width = 12;
/// The species have 12, 4, 0 and 2 rows. The second is norm-conserving, and the last has only even L.
const std::vector<Pseudopotential> kinds = [] {
  Pseudopotential plain = gaussian_ultrasoft({1, 0}, spread);
  plain.q.clear(), plain.charges.clear(), plain.core_density.clear();
  return std::vector{gaussian_ultrasoft({3, 2}, spread), plain, gaussian_ultrasoft({}, spread),
                     gaussian_ultrasoft({0, 0}, spread)};
}();
const ProjectorAtoms solid{{{{6, 0.3, 0}, {-0.5, 6.5, 0.2}, {0.4, 0, 7}}},
                           {3, 0, 1, 2, 0},
                           {{0.1, 0.2, 0.3}, {0.3, 0, 0}, {0.6, -0.4, 1.2}, {0.9, 0.1, 0.7}, {0.5, 0.5, -3.4}}};
const Sphere sphere = gk_sphere(solid.cell, {}, 3.5);

Vec3 fractional(const std::array<int, 3>& g) { return {1.0 * g[0], 1.0 * g[1], 1.0 * g[2]}; }
double length_of(const std::array<int, 3>& g) {
  return 2 * detail::pi * detail::norm(detail::combine(fractional(g), detail::dual(solid.cell)));
}
double inner(const Values& a, const Values& b) { return std::inner_product(a.begin(), a.end(), b.begin(), 0.0); }

/// Checks forces and stress against central differences of energy(atoms).
void expect_derivatives(const Values& forces, const Mat3& stress,
                        const std::function<double(const ProjectorAtoms&)>& energy) {
  // One direction among all the positions, and one among all strains, test every component at once.
  const Values move = random_values(forces.size(), 11), strain = random_values(9, 12);
  const auto slope = [&](bool strains) {
    constexpr double step = 1e-5;
    double difference = 0;
    for (const double h : {step, -step}) {
      ProjectorAtoms changed = solid;
      for (int c = 0; c < 3; ++c)
        for (int v = 0; v < 3; ++v) {
          for (int mu = 0; mu < 3 && strains; ++mu) changed.cell[c][mu] += h * strain[3 * mu + v] * solid.cell[c][v];
          for (std::size_t a = 0; a < solid.species.size() && !strains; ++a)
            changed.positions[a][c] += h * move[3 * a + v] * detail::dual(solid.cell)[c][v];
        }
      difference += energy(changed) / (2 * h);
    }
    return difference;
  };
  const double volume = detail::determinant(solid.cell);
  const Values tensor = flat(std::vector<Vec3>(stress.begin(), stress.end()));
  EXPECT_NEAR(inner(forces, move), -slope(false), 1e-7 * largest(forces));
  EXPECT_NEAR(volume * inner(tensor, strain), slope(true), 1e-7 * volume * largest(tensor));
}

/// If each charge is the product of its two projectors, then Q_ij(r) = beta_i(r) beta_j(r), and Q_ij(G) is their
/// convolution. This ties the Gaunt coefficients and phases to the projectors' own harmonics.
TYPED_TEST(Charges, ProductsOfProjectorsGiveTheirConvolution) {
  const TypeParam exec;
  Pseudopotential species = gaussian_ultrasoft({3, 0, 1, 2}, 1);
  for (RadialCharge& charge : species.charges)
    for (std::size_t p = 0; p < charge.r2_q.size(); ++p)
      charge.r2_q[p] = species.projectors[charge.first].r_beta[p] * species.projectors[charge.second].r_beta[p];
  const ProjectorAtoms atom{{{{13, 0, 0}, {1, 13, 0}, {0, 1, 13}}}, {0}, {{0.1, 0.2, 0.3}}};
  const Sphere waves = gk_sphere(atom.cell, {}, 6.5), few{{0, 0, 0}, {1, -2, 3}, {-2, 1, 0}};
  const ProjectorTables<TypeParam> tables(exec, {species}, 6.5, Quadrature::qe);
  const auto beta_at = [&](const std::array<int, 3>& shift) {
    Sphere shifted = waves;
    for (auto& g : shifted) g = {g[0] + shift[0], g[1] + shift[1], g[2] + shift[2]};
    const auto beta = poisoned<TypeParam, Amplitude>(16, waves.size());
    Projectors<TypeParam>(exec, tables, atom, {}, upload<TypeParam>(shifted)).values(exec, beta);
    return download(beta);
  };
  const Values rho = random_values(256, 1);
  const auto density = poisoned<TypeParam, Amplitude>(few.size());
  const auto q = poisoned<TypeParam>(1, 16, 16);
  Augmentation<TypeParam> charges(exec, {species}, atom, upload<TypeParam>(few));
  charges.density(exec, upload<TypeParam>(rho.data(), 1, 16, 16), density);
  charges.q_matrices(exec, q);

  const std::vector<Amplitude> left = beta_at({}), found = download(density);
  for (std::size_t g = 0; g < few.size(); ++g) {
    const std::vector<Amplitude> right = beta_at(few[g]);
    Amplitude sum = 0;
    for (std::size_t e = 0; e < 256; ++e)
      for (std::size_t w = 0; w < waves.size(); ++w)
        sum += rho[e] * Kokkos::conj(left[e / 16 * waves.size() + w]) * right[e % 16 * waves.size() + w];
    EXPECT_LT(Kokkos::abs(detail::determinant(atom.cell) * found[g] - sum), 1e-8) << g;
  }
  Values identity(256);
  for (std::size_t i = 0; i < 256; i += 17) identity[i] = 1;
  EXPECT_TRUE(within(download(q), identity, 1e-10));
}

TYPED_TEST(Charges, DForcesAndStressAreDerivativesOfTheEnergy) {
  const TypeParam exec;
  const auto miller = upload<TypeParam>(sphere);
  const Values v = random_values(4 * sphere.size(), 1), weights = random_values(10 * width * width, 2);
  const auto potential = upload_as<TypeParam, Amplitude>(v, 2, sphere.size());
  const auto rho = upload<TypeParam>(weights.data(), 2, 5, width, width);
  const auto energy = [&](const ProjectorAtoms& atoms) {
    const auto density = poisoned<TypeParam, Amplitude>(2, sphere.size());
    Augmentation<TypeParam>(exec, kinds, atoms, miller).density(exec, rho, density);
    return detail::determinant(atoms.cell) * inner(v, reals_of(density));
  };
  ProjectorAtoms elsewhere = solid;
  elsewhere.positions[1] = {};
  Augmentation<TypeParam> charges(exec, kinds, elsewhere, miller);
  charges.set_positions(exec, solid.positions);
  ASSERT_EQ(charges.width(), width);
  const auto forces = poisoned<TypeParam>(5, 3);
  charges.forces(exec, rho, potential, forces);
  expect_derivatives(download(forces), charges.stress(exec, rho, potential), energy);

  const auto d = poisoned<TypeParam>(2, 5, width, width), bare = poisoned<TypeParam>(2, 5, width, width);
  charges.d_matrices(exec, potential, d);
  charges.d_matrices(exec, allocate<TypeParam, Amplitude>(2, sphere.size()), bare);
  EXPECT_NEAR(inner(weights, download(d)) - inner(weights, download(bare)), energy(solid), 1e-10);
}

TYPED_TEST(Charges, ByDefaultTheOverlapHasTheirIntegrals) {
  const TypeParam exec;
  const auto miller = upload<TypeParam>(sphere);
  const auto integrals = poisoned<TypeParam>(5, width, width);
  Augmentation<TypeParam>(exec, kinds, solid, miller).q_matrices(exec, integrals);
  Projectors<TypeParam> as_qe(exec, ProjectorTables<TypeParam>(exec, kinds, 0), solid, {}, miller);
  EXPECT_GT(largest(download(integrals)), 0.1);
  EXPECT_TRUE(within(download(as_qe.q_matrices(exec)), download(integrals), 1e-13));
  // The q of these species has nothing to do with their charges.
  Projectors<TypeParam> as_sirius(exec, ProjectorTables<TypeParam>(exec, kinds, 0, Quadrature::sirius), solid, {},
                                  miller);
  EXPECT_FALSE(within(download(as_sirius.q_matrices(exec)), download(integrals), 0.01));
}

TYPED_TEST(Charges, SpinChannelsGetTheBareDButTheMagnetisationDoesNot) {
  const TypeParam exec;
  const auto miller = upload<TypeParam>(sphere);
  Projectors<TypeParam> projectors(exec, ProjectorTables<TypeParam>(exec, kinds, 0), solid, {}, miller);
  const Values bare = download(projectors.d_matrices(exec));
  Augmentation<TypeParam> charges(exec, kinds, solid, miller);
  for (const std::size_t spins : {1, 2, 4}) {
    const auto d = poisoned<TypeParam>(spins, 5, width, width);
    charges.d_matrices(exec, allocate<TypeParam, Amplitude>(spins, sphere.size()), d);
    Values expected = bare;
    if (spins == 2) expected.insert(expected.end(), bare.begin(), bare.end());
    expected.resize(spins * bare.size());
    EXPECT_EQ(download(d), expected);
  }
}

/// Many atoms go in several chunks, and a small workspace makes several slabs. On a host it also makes the threads
/// share each slab, so that BLAS is compared with the threads' own products.
TYPED_TEST(Charges, HalfSpheresSlabsChunksAndSpinsGiveTheSameResults) {
  const TypeParam exec;
  constexpr std::size_t atoms = 200, spins = 3, block = 16 * atoms;
  const std::vector<Pseudopotential> species{gaussian_ultrasoft({0, 1}, spread)};
  ProjectorAtoms many{solid.cell, std::vector<int>(atoms), {}};
  const Values x = random_values(3 * atoms, 1), weights = random_values(spins * block, 2);
  for (std::size_t a = 0; a < atoms; ++a) many.positions.push_back({x[3 * a], x[3 * a + 1], x[3 * a + 2]});
  Sphere half;
  for (const auto& g : gk_sphere(solid.cell, {}, 4.5))
    if (g >= std::array<int, 3>{}) half.insert(half.begin(), g);  // G = 0 comes last
  Sphere whole = half;
  for (std::size_t i = 0; i + 1 < half.size(); ++i) whole.push_back({-half[i][0], -half[i][1], -half[i][2]});

  struct Results {
    Values density, d, forces = Values(3 * atoms), stress = Values(9);
  };
  const auto add_results = [&](Augmentation<TypeParam>& charges, const Values& v, std::size_t first, std::size_t count,
                               Results& all) {
    const std::size_t size = v.size() / (2 * count);
    const auto rho = upload<TypeParam>(&weights[first * block], count, atoms, 4, 4);
    const auto potential = upload_as<TypeParam, Amplitude>(v, count, size);
    const auto density = poisoned<TypeParam, Amplitude>(size, count);
    const auto d = poisoned<TypeParam>(count, atoms, 4, 4);
    const auto forces = poisoned<TypeParam>(atoms, 3);
    charges.density(exec, rho, transposed(density));
    charges.d_matrices(exec, potential, d);
    charges.forces(exec, rho, potential, forces);
    const Mat3 stress = charges.stress(exec, rho, potential);
    const Values field = reals_of(density), on_atoms = download(forces);
    for (std::size_t s = 0; s < count; ++s)
      for (std::size_t i = 0; i < 2 * half.size(); ++i) all.density.push_back(field[2 * (i / 2 * count + s) + i % 2]);
    for (const double value : download(d)) all.d.push_back(value);
    for (std::size_t i = 0; i < on_atoms.size(); ++i) all.forces[i] += on_atoms[i];
    for (int i = 0; i < 9; ++i) all.stress[i] += stress[i / 3][i % 3];
  };

  Results together, apart;
  const Values v = random_values(2 * spins * half.size(), 3);
  Augmentation<TypeParam> on_half(exec, species, many, upload<TypeParam>(half), {100000, true});
  Augmentation<TypeParam> on_whole(exec, species, many, upload<TypeParam>(whole));
  add_results(on_half, v, 0, spins, together);
  for (std::size_t s = 0; s < spins; ++s) {
    Values one(v.data() + 2 * s * half.size(), v.data() + 2 * (s + 1) * half.size());
    for (std::size_t i = 0; i + 1 < half.size(); ++i) one.insert(one.end(), {one[2 * i], -one[2 * i + 1]});
    add_results(on_whole, one, s, 1, apart);
  }
  for (const auto part : {&Results::density, &Results::d, &Results::forces, &Results::stress})
    EXPECT_TRUE(within(together.*part, apart.*part, 1e-12 * largest(apart.*part)));
}

TYPED_TEST(Charges, RefusesBadArgumentsAndAcceptsEmptyOnes) {
  const TypeParam exec;
  const ProjectorAtoms atom{solid.cell, {0}, {{0, 0, 0}}};
  const Pseudopotential good = gaussian_ultrasoft({0, 1}, spread);
  const auto run = [&](const Pseudopotential& species, const ProjectorAtoms& atoms, const Sphere& miller,
                       const ProjectorOptions& options = {}, int rows = 4) {
    Augmentation<TypeParam> charges(exec, {species}, atoms, upload<TypeParam>(miller), options);
    const auto rho = allocate<TypeParam, double>(atoms.species.size(), rows, rows);
    const auto field = allocate<TypeParam, Amplitude>(miller.size());
    charges.density(exec, rho, field);
    charges.d_matrices(exec, field, rho);
    charges.forces(exec, rho, field, allocate<TypeParam, double>(atoms.species.size(), 3));
    charges.stress(exec, rho, field);
  };
  const std::pair<std::function<void(Pseudopotential&)>, const char*> faults[] = {
      {[](Pseudopotential& p) { p.charges.clear(); }, "not the charges Q(r)"},
      {[](Pseudopotential& p) { p.rab.clear(); }, "needs rab"},
      {[](Pseudopotential& p) { p.charges.clear(), p.fault = "Si.upf:3: cut short"; }, "Si.upf:3: cut short"},
      {[](Pseudopotential& p) { p.charges.resize(2001); }, "the limit is 2000"},
      {[](Pseudopotential& p) { p.charges[0].l = 1; }, "does not fit their l"},
      {[](Pseudopotential& p) { p.charges[0].second = 2; }, "first <= second < 2"},
      {[](Pseudopotential& p) { p.charges.push_back(p.charges[0]); }, "is given twice"},
      {[](Pseudopotential& p) { p.charges[0].r2_q[0] = NAN; }, "is not finite"}};
  for (const auto& [spoil, message] : faults) {
    Pseudopotential bad = good;
    spoil(bad);
    EXPECT_TRUE(refuses([&] { run(bad, atom, {{0, 0, 0}}); }, message));
  }
  EXPECT_TRUE(refuses([&] { run(good, atom, {{999, 0, 0}}); }, "the limit is 200"));
  EXPECT_TRUE(refuses([&] { run(good, atom, sphere, {1 << 20, true}); }, "only one of G and -G"));
  EXPECT_TRUE(refuses([&] { run(good, atom, sphere, {100}); }, "the smallest slab needs"));
  EXPECT_TRUE(refuses([&] { run(good, atom, sphere, {}, 3); }, "rho has extents (1, 1, 3, 3)"));
  EXPECT_TRUE(refuses([&] { run(good, {solid.cell, {1}, {{0, 0, 0}}}, sphere); }, "atom 0 has species 1"));
  EXPECT_NO_THROW(run(good, atom, {}));
  EXPECT_NO_THROW(run(good, {solid.cell, {}, {}}, sphere));
  EXPECT_NO_THROW(run({}, atom, sphere));
}

TYPED_TEST(LocalFields, GaussiansAndABareNucleusHaveTheirClosedForms) {
  const TypeParam exec;
  Pseudopotential nucleus = kinds[2];
  nucleus.is_coulomb = true;
  nucleus.core_density.clear();
  const ProjectorAtoms pair{solid.cell, {1, 0}, {solid.positions[0], solid.positions[2]}};
  AtomicFields<TypeParam> fields(exec, {kinds[2], nucleus}, pair, upload<TypeParam>(sphere));
  const auto values = poisoned<TypeParam, Amplitude>(sphere.size());
  for (const AtomicField field :
       {AtomicField::local_potential, AtomicField::core_density, AtomicField::atomic_density}) {
    Values expected;
    for (const auto& g : sphere) {
      const double g2 = std::pow(length_of(g), 2), gaussian = std::exp(-g2 * spread * spread / 4);
      const double coulomb = g2 > 0 ? -16 * detail::pi / g2 : 0;
      const double forms[3][2] = {{coulomb, g2 > 0 ? coulomb * gaussian : 4 * detail::pi * spread * spread},
                                  {0, gaussian},
                                  {4 * gaussian, 4 * gaussian}};
      std::complex<double> sum = 0;
      for (int a = 0; a < 2; ++a)
        sum += forms[static_cast<int>(field)][a] / detail::determinant(solid.cell) *
               std::polar(1.0, -2 * detail::pi * detail::dot(fractional(g), pair.positions[a]));
      expected.insert(expected.end(), {sum.real(), sum.imag()});
    }
    fields.values(exec, field, values);
    EXPECT_TRUE(within(reals_of(values), expected, 1e-9 * largest(expected))) << static_cast<int>(field);
  }
}

TYPED_TEST(LocalFields, ForcesAndStressAreDerivativesOfTheEnergy) {
  const TypeParam exec;
  const auto miller = upload<TypeParam>(sphere);
  const Values numbers = random_values(2 * sphere.size(), 1);
  const auto partner = upload_as<TypeParam, Amplitude>(numbers, sphere.size());
  const auto forces = poisoned<TypeParam>(5, 3);
  AtomicFields<TypeParam> fields(exec, kinds, solid, miller);
  for (const AtomicField field : {AtomicField::local_potential, AtomicField::core_density}) {
    fields.forces(exec, field, partner, forces);
    expect_derivatives(download(forces), fields.stress(exec, field, partner), [&](const ProjectorAtoms& atoms) {
      const auto values = poisoned<TypeParam, Amplitude>(sphere.size());
      AtomicFields<TypeParam>(exec, kinds, atoms, miller).values(exec, field, values);
      return detail::determinant(solid.cell) * inner(numbers, reals_of(values));
    });
  }
}

TYPED_TEST(LocalFields, AFunctionThatASpeciesLacksIsNamed) {
  Pseudopotential species = kinds[2];
  species.local_potential.clear();
  AtomicFields<TypeParam> fields(TypeParam(), {species}, {solid.cell, {0}, {{0, 0, 0}}}, upload<TypeParam>(sphere));
  const auto values = poisoned<TypeParam, Amplitude>(sphere.size());
  EXPECT_TRUE(refuses([&] { fields.values(TypeParam(), AtomicField::local_potential, values); }, "(X) has no local"));
  EXPECT_NO_THROW(fields.values(TypeParam(), AtomicField::atomic_density, values));
}

}  // namespace
}  // namespace potentia::test
