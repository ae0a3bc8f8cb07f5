#include "augmentation/cases.hpp"
#include "mpi/shares.hpp"

namespace potentia::test {
namespace {

struct Divided {
  using Exec = test::Exec;
  using Projectors = mpi::Projectors<Exec>;
  using Augmentation = mpi::Augmentation<Exec>;
  using AtomicFields = mpi::AtomicFields<Exec>;

  template <class Class, class... Arguments>
  static Class make(const Arguments&... arguments) {
    return Class(MPI_COMM_WORLD, Exec(), arguments...);
  }
  static auto& local(Projectors& projectors) { return projectors.local(); }
  static Values share(const Values& values, std::size_t rows, std::size_t width) {
    return columns_of(values, rows, width);
  }
};

TEST(DividedPwCases, Match) {
  POTENTIA_NEEDS_REFERENCE();
  POTENTIA_NEEDS_PSEUDOPOTENTIALS();
  for_each_case("augmentation", check_augmentation_case<Divided>);
  for_each_case("spin-orbit", [](const Case& c) { check_spin_orbit_case<Divided>(c, Quadrature::qe); });
}

/// D, forces and stress for two spins on a half sphere, after a move.
template <class Division>
Values sums_over_g() {
  using Value = Kokkos::complex<double>;
  const std::vector<Pseudopotential> species{gaussian_ultrasoft({0, 1}, 0.7)};
  const ProjectorAtoms atoms{{{{7, 0, 0}, {1, 6, 0}, {0, 1, 8}}}, {0, 0}, {{0, 0, 0}, {0, 0, 0}}};
  Values indices;
  for (const auto& g : gk_sphere(atoms.cell, {}, 4))
    if (g >= std::array{0, 0, 0}) indices.insert(indices.begin(), g.begin(), g.end());
  const Values own = Division::share(indices, 1, 3);
  const std::size_t size = own.size() / 3;
  const auto miller = upload<Exec>(std::vector<int>(own.begin(), own.end()).data(), size, 3);
  const auto potential =
      upload_as<Exec, Value>(Division::share(random_values(4 * indices.size() / 3, 1), 2, 2), 2, size);
  const auto density = upload_as<Exec, Value>(Division::share(random_values(2 * indices.size() / 3, 2), 1, 2), size);
  const auto rho = upload<Exec>(random_values(64, 3).data(), 2, 2, 4, 4), d = poisoned<Exec>(2, 2, 4, 4);
  const auto forces = poisoned<Exec>(2, 3), local_forces = poisoned<Exec>(2, 3);

  const ProjectorOptions options{1 << 14, true};
  auto charges = Division::template make<typename Division::Augmentation>(species, atoms, miller, options);
  auto fields = Division::template make<typename Division::AtomicFields>(species, atoms, miller, options);
  const std::vector<Vec3> moved{{0.1, 0, 0.2}, {0.2, 0.3, 0.4}};
  charges.set_positions(Exec(), moved);
  fields.set_positions(Exec(), moved);
  charges.d_matrices(Exec(), potential, d);
  charges.forces(Exec(), rho, potential, forces);
  fields.forces(Exec(), AtomicField::local_potential, density, local_forces);
  Values all;
  for (const Values& part :
       {download(d), download(forces), flat(charges.stress(Exec(), rho, potential)), download(local_forces),
        flat(fields.stress(Exec(), AtomicField::local_potential, density))})
    all.insert(all.end(), part.begin(), part.end());

  const bool is_wrong_here = std::is_same_v<Division, Undivided<Exec>> || rank() + 1 == ranks();
  const auto wrong = allocate<Exec, Value>(2, size + (is_wrong_here ? 1 : 0));
  EXPECT_TRUE(refuses([&] { charges.d_matrices(Exec(), wrong, d); }, "potential has extents"));
  return all;
}

TEST(DividedAugmentation, MatchesOneProcess) {
  const Values expected = sums_over_g<Undivided<Exec>>();
  EXPECT_TRUE(within(sums_over_g<Divided>(), expected, 1e-12 * largest(expected)));
}

}  // namespace
}  // namespace potentia::test
