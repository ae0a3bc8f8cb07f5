#include "mpi/shares.hpp"
#include "projectors/crystal.hpp"

namespace potentia::test {
namespace {

using Complex = Kokkos::complex<double>;

TEST(DividedProjectors, MatchSirius) {
  POTENTIA_NEEDS_REFERENCE();
  for_each_case("projectors", [](const Case& c) {
    const Crystal crystal = crystal_of(c);
    const auto miller = share_of(crystal.miller);
    const Npy psi = c.npy("psi");
    const std::size_t bands = psi.shape[0];
    // With this workspace the ranks, left to themselves, would take chunks of different sizes.
    mpi::Projectors<Exec> projectors(
        MPI_COMM_WORLD, Exec(),
        ProjectorTables<Exec>(Exec(), crystal.species, c.number("/gk_cutoff"), Quadrature::sirius), crystal.atoms,
        crystal.k, upload<Exec>(miller), {static_cast<Index>((crystal.miller.size() + 6) * 16 * 18)});
    const auto waves = upload_as<Exec, Complex>(columns_of(psi.values, bands), bands, miller.size());
    const auto beta_psi = poisoned<Exec, Complex>(bands, projectors.local().rows());
    const auto v_psi = allocate<Exec, Complex>(bands, miller.size());
    projectors.project(Exec(), waves, beta_psi);
    projectors.apply(Exec(), waves, v_psi);
    const Values projections = c.npy("beta_psi").values, applied = c.npy("vnl_psi").values;
    EXPECT_TRUE(within(reals_of(beta_psi), projections, 1e-12 * largest(projections)));
    EXPECT_TRUE(within(reals_of(v_psi), columns_of(applied, bands), 1e-12 * largest(applied)));
  });
}

template <class Real>
void check_against_one_process(bool half_sphere, std::size_t bands, double tolerance) {
  using Value = Kokkos::complex<Real>;
  const ProjectorAtoms atoms{
      {{{7, 0, 0}, {1, 6, 0}, {0, 1, 8}}}, {0, 0, 0}, {{0, 0, 0}, {0.2, 0.3, 0.4}, {0.7, 0.1, 0.6}}};
  const Vec3 k = half_sphere ? Vec3{} : Vec3{0.1, 0.2, -0.3};
  std::vector<std::array<int, 3>> miller;
  for (const auto& g : gk_sphere(atoms.cell, k, 4))
    if (!half_sphere || g >= std::array{0, 0, 0}) miller.push_back(g);
  const ProjectorTables<Exec> tables(Exec(), {gaussian_projectors({0, 1}, 0.7)}, 4);
  Projectors<Exec, Real> alone(Exec(), tables, atoms, k, upload<Exec>(miller), {1 << 30, half_sphere});
  const auto workspace = static_cast<Index>(8 * (miller.size() + 2 * bands) * sizeof(Value));
  mpi::Projectors<Exec, Real> divided(MPI_COMM_WORLD, Exec(), tables, atoms, k, upload<Exec>(miller),
                                      {workspace, half_sphere});
  divided.set_k_point(Exec(), k, upload<Exec>(share_of(miller)));

  const Values psi = random_values(2 * bands * miller.size(), 3);
  const auto occupations = upload<Exec>(random_values(bands, 4));
  const auto results = [&](auto& projectors, const Values& values) {
    const std::size_t size = values.size() / 2 / bands;
    const auto waves = upload_as<Exec, Value>(values, bands, size), h_psi = upload_as<Exec, Value>(values, bands, size);
    const auto forces = poisoned<Exec>(3, 3);
    projectors.apply(Exec(), waves, h_psi);
    projectors.forces(Exec(), {waves, occupations, occupations}, forces);
    const Mat3 stress = projectors.stress(Exec(), {waves, occupations});
    return std::array{reals_of(h_psi), download(forces), flat(std::vector<Vec3>(stress.begin(), stress.end()))};
  };
  const auto expected = results(alone, psi), found = results(divided, columns_of(psi, bands));
  EXPECT_TRUE(within(found[0], columns_of(expected[0], bands), tolerance * largest(expected[0])));
  for (const int i : {1, 2}) EXPECT_TRUE(within(found[i], expected[i], tolerance * largest(expected[i])));

  const auto wrong = allocate<Exec, Value>(bands, share_of(miller).size() + (rank() + 1 == ranks() ? 1 : 0));
  EXPECT_TRUE(refuses([&] { divided.project(Exec(), wrong, allocate<Exec, Value>(bands, 12)); }, "psi has extents"));
}

TEST(DividedProjectors, MatchOneProcess) {
  check_against_one_process<double>(false, 3, 1e-12);
  check_against_one_process<double>(true, 260, 1e-12);
  check_against_one_process<float>(false, 3, 2e-5);
}

}  // namespace
}  // namespace potentia::test
