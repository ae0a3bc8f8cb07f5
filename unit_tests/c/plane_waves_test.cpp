// The C functions that a plane-wave host uses, against the C++ classes.
#include <potentia/augmentation.hpp>

#include "c/statuses.hpp"
#include "testing.hpp"

namespace potentia::test {
namespace {

/// Two atoms of a species that comes from arrays, laid out as in Quantum ESPRESSO.
struct CPlaneWaves : testing::Test {
  using Exec = Kokkos::DefaultExecutionSpace;
  using Number = Kokkos::complex<double>;
  Pseudopotential given = gaussian_ultrasoft({0, 1}, 0.7);
  ProjectorAtoms atoms{{{{7, 0, 0}, {1, 6, 0}, {0, 1, 8}}}, {0, 0}, {{0, 0, 0}, {0.2, 0.3, 0.4}}};
  std::vector<Vec3> start{{0, 0, 0}, {0, 0, 0}};
  Vec3 k{};
  std::vector<std::array<int, 3>> miller;
  Index size = 0;
  potentia_species* species = nullptr;

  void make_species(int flags) {
    const auto points = static_cast<Index>(given.mesh.size());
    const int ls[] = {0, 1};
    const double js[] = {0.5, 1.5};
    const bool coupled = flags == POTENTIA_SPINORS;
    Values r_beta, r2_q(9 * points);
    for (RadialProjector& projector : given.projectors) {
      projector.j = coupled ? js[projector.l] : 0;
      r_beta.insert(r_beta.end(), projector.r_beta.begin(), projector.r_beta.end());
    }
    for (const RadialCharge& charge : given.charges)
      std::copy(charge.r2_q.begin(), charge.r2_q.end(), &r2_q[(3 * charge.l + charge.first + charge.second) * points]);
    potentia_pseudo* pseudo = nullptr;
    EXPECT_OK(potentia_pseudo_create(&pseudo, points, given.mesh.data(), given.rab.data(), 2, ls,
                                     coupled ? js : nullptr, nullptr, r_beta.data(), given.d.data(), given.q.data()));
    EXPECT_TRUE(is_refused(potentia_pseudo_set_charges(pseudo, points, 2, r2_q.data()), "ls is 2"));
    EXPECT_OK(potentia_pseudo_set_charges(pseudo, points, 3, r2_q.data()));
    EXPECT_OK(potentia_pseudo_set_local(pseudo, 4, given.local_potential.data(), given.core_density.data(), nullptr));
    EXPECT_TRUE(is_refused(potentia_species_create(&species, 1, &pseudo, 3, 2), "the quadrature is 2"));
    EXPECT_OK(potentia_species_create(&species, 1, &pseudo, 3, POTENTIA_QUADRATURE_QE));
    EXPECT_OK(potentia_destroy(pseudo));
    miller.clear();
    for (const auto& g : gk_sphere(atoms.cell, k, 3))
      if (flags != POTENTIA_HALF_SPHERE || g >= std::array<int, 3>{}) miller.push_back(g);
    size = static_cast<Index>(miller.size());
  }

  static Values nine(const Mat3& m) { return flat(std::vector<Vec3>(m.begin(), m.end())); }
  static void expect_same(const Values& found, const Values& expected) {
    EXPECT_GT(largest(expected), 0);
    EXPECT_TRUE(within(found, expected, 1e-12 * largest(expected)));
  }
  /// Adds three elements to each row of a complex array.
  Values with_padding(const Values& values, double fill) const {
    Values result;
    for (std::size_t i = 0; i < values.size(); ++i) {
      result.push_back(values[i]);
      if ((i + 1) % (2 * size) == 0) result.insert(result.end(), 6, fill);
    }
    return result;
  }

  void check_projectors(int flags, int form) {
    make_species(flags);
    const Index spins = flags == POTENTIA_SPINORS ? 2 : 1, rows = 2 * spins;
    potentia_projectors* p = nullptr;
    EXPECT_OK(potentia_projectors_create_with(&p, species, atoms.cell[0].data(), 2, atoms.species.data(),
                                              start[0].data(), k.data(), size, miller[0].data(), flags, 0));
    EXPECT_OK(potentia_projectors_set_positions(p, atoms.positions[0].data()));
    EXPECT_TRUE(is_refused(potentia_projectors_set_leading_dimension(p, size - 1), "the leading dimension is"));
    EXPECT_OK(potentia_projectors_set_leading_dimension(p, size + 3));
    std::vector<std::array<int, 4>> labels(8);
    EXPECT_OK(potentia_projectors_row_labels(p, labels[0].data()));
    EXPECT_EQ(labels[5], (std::array{1, 1, 1, -1}));

    const Exec exec;
    Projectors<Exec> own(exec, ProjectorTables<Exec>(exec, {given}, 3, Quadrature::qe), atoms, k, upload<Exec>(miller),
                         {1 << 30, flags == POTENTIA_HALF_SPHERE, spins == 2});
    const Index count = form == POTENTIA_MATRICES_SPIN_BLOCKS ? 8 : 2;
    const Values d = random_values(32 * count, 1), waves = random_values(2 * rows * size, 2), weights{2, 0.5};
    const auto real_d = upload<Exec>(d.data(), 2, 4, 4);
    const auto complex_d = upload_as<Exec, Number>(d, count, 4, 4);
    using Matrices = Projectors<Exec>::Matrices;
    const Matrices matrices = form == POTENTIA_MATRICES_REAL ? Matrices(real_d) : Matrices(complex_d);
    const auto psi = upload_as<Exec, Number>(waves, rows, size), h_psi = upload_as<Exec, Number>(waves, rows, size);
    const auto s_psi = poisoned<Exec, Number>(rows, size);
    const auto occupations = upload<Exec>(weights);
    const auto own_rho = allocate<Exec, double>(spins * spins, 2, 4, 4);
    const auto own_forces = poisoned<Exec>(2, 3);
    own.apply_h_and_s(exec, psi, h_psi, s_psi, matrices);
    own.density_matrix(exec, psi, occupations, own_rho);
    own.forces(exec, {psi, occupations, occupations, matrices}, own_forces);

    const Values evc = with_padding(waves, NAN);
    Values h = with_padding(waves, 0.25), s = h, s_alone = h, rho(own_rho.size()), forces(6), stress(9);
    EXPECT_OK(potentia_projectors_apply_h_and_s(p, 2, evc.data(), form, d.data(), nullptr, h.data(), s.data()));
    EXPECT_OK(potentia_projectors_apply_h_and_s(p, 2, evc.data(), form, nullptr, nullptr, nullptr, s_alone.data()));
    EXPECT_OK(potentia_projectors_density_matrix(p, 2, evc.data(), weights.data(), rho.data()));
    EXPECT_OK(potentia_projectors_forces_with(p, 2, evc.data(), weights.data(), weights.data(), form, d.data(), nullptr,
                                              forces.data(), stress.data()));
    expect_same(h, with_padding(reals_of(h_psi), 0.25));
    expect_same(s, with_padding(reals_of(s_psi), 0.25));
    expect_same(s_alone, s);
    expect_same(rho, download(own_rho));
    expect_same(forces, download(own_forces));
    expect_same(stress, nine(own.stress(exec, {psi, occupations, occupations, matrices})));
    EXPECT_TRUE(is_refused(potentia_projectors_apply_h_and_s(p, 2, evc.data(), 3, nullptr, nullptr, h.data(), nullptr),
                           "form is 3"));

    Values blocks(256);
    const auto own_blocks = poisoned<Exec, Number>(8, 4, 4);
    own.spin_blocks(exec, real_d, own_blocks);
    EXPECT_OK(potentia_projectors_spin_blocks(p, 1, d.data(), blocks.data()));
    expect_same(blocks, reals_of(own_blocks));
    for (void* handle : {static_cast<void*>(p), static_cast<void*>(species)}) EXPECT_OK(potentia_destroy(handle));
  }
};

TEST_F(CPlaneWaves, ProjectorsTakePaddedBandsHalfSpheresSpinorsAndComplexD) {
  check_projectors(POTENTIA_HALF_SPHERE, POTENTIA_MATRICES_REAL);
  check_projectors(0, POTENTIA_MATRICES_COMPLEX);
  check_projectors(POTENTIA_SPINORS, POTENTIA_MATRICES_SPIN_BLOCKS);
}

TEST_F(CPlaneWaves, AugmentationAndFieldsGiveTheLibrarysResults) {
  make_species(POTENTIA_HALF_SPHERE);
  const Exec exec;
  const Values rho = random_values(64, 1), v = random_values(4 * size, 2);
  const auto matrices = upload<Exec>(rho.data(), 2, 2, 4, 4), own_d = poisoned<Exec>(2, 2, 4, 4);
  const auto potential = upload_as<Exec, Number>(v, 2, size), own_field = poisoned<Exec, Number>(2, size);
  const auto own_forces = poisoned<Exec>(2, 3);
  const auto own_q = poisoned<Exec>(2, 4, 4);
  Values field(v.size()), d(64), q(32), forces(6), stress(9);

  Augmentation<Exec> charges(exec, {given}, atoms, upload<Exec>(miller), {1 << 30, true});
  charges.density(exec, matrices, own_field);
  charges.d_matrices(exec, potential, own_d);
  charges.q_matrices(exec, own_q);
  charges.forces(exec, matrices, potential, own_forces);
  potentia_augmentation* a = nullptr;
  EXPECT_OK(potentia_augmentation_create(&a, species, atoms.cell[0].data(), 2, atoms.species.data(), start[0].data(),
                                         size, miller[0].data(), POTENTIA_HALF_SPHERE, 0));
  EXPECT_OK(potentia_augmentation_set_positions(a, atoms.positions[0].data()));
  EXPECT_OK(potentia_augmentation_density(a, 2, rho.data(), field.data()));
  EXPECT_OK(potentia_augmentation_d_matrices(a, 2, v.data(), d.data()));
  EXPECT_OK(potentia_augmentation_q_matrices(a, q.data()));
  EXPECT_OK(potentia_augmentation_forces(a, 2, rho.data(), v.data(), forces.data(), stress.data()));
  expect_same(field, reals_of(own_field));
  expect_same(d, download(own_d));
  expect_same(q, download(own_q));
  expect_same(forces, download(own_forces));
  expect_same(stress, nine(charges.stress(exec, matrices, potential)));

  AtomicFields<Exec> fields(exec, {given}, atoms, upload<Exec>(miller), {0, true});
  const auto partner = Kokkos::subview(potential, 0, ALL);
  const auto own_values = poisoned<Exec, Number>(size);
  fields.values(exec, AtomicField::core_density, own_values);
  fields.forces(exec, AtomicField::local_potential, partner, own_forces);
  potentia_fields* f = nullptr;
  Values values(2 * size);
  EXPECT_TRUE(is_refused(potentia_fields_create(&f, species, atoms.cell[0].data(), 2, atoms.species.data(),
                                                start[0].data(), size, miller[0].data(), 4),
                         "the flags are 4"));
  EXPECT_OK(potentia_fields_create(&f, species, atoms.cell[0].data(), 2, atoms.species.data(), start[0].data(), size,
                                   miller[0].data(), POTENTIA_HALF_SPHERE));
  EXPECT_OK(potentia_fields_set_positions(f, atoms.positions[0].data()));
  EXPECT_OK(potentia_fields_values(f, POTENTIA_CORE_DENSITY, values.data()));
  EXPECT_OK(potentia_fields_forces(f, POTENTIA_LOCAL_POTENTIAL, v.data(), forces.data(), stress.data()));
  expect_same(values, reals_of(own_values));
  expect_same(forces, download(own_forces));
  expect_same(stress, nine(fields.stress(exec, AtomicField::local_potential, partner)));
  EXPECT_TRUE(is_refused(potentia_fields_values(f, POTENTIA_ATOMIC_DENSITY, values.data()), "has no atomic density"));
  EXPECT_TRUE(is_refused(potentia_fields_values(f, 3, values.data()), "the field is 3"));
  for (void* handle : std::array<void*, 3>{a, f, species}) EXPECT_OK(potentia_destroy(handle));
}

}  // namespace
}  // namespace potentia::test
