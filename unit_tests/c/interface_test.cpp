// The C interface in a program that has started Kokkos itself, with host and device pointers.
#include <c/potentia.h>

#include <sys/wait.h>
#include <unistd.h>

#include <thread>

#include "c/statuses.hpp"
#include "testing.hpp"

namespace potentia::test {
namespace {

/// Arrays are in TypeParam's memory.
POTENTIA_SUITE(CInterface);

const double identity[9] = {1, 0, 0, 0, 1, 0, 0, 0, 1};

TYPED_TEST(CInterface, FieldLeavesPaddingAloneAndTakesComplexNumbersAtAnyAlignment) {
  const auto out = upload<TypeParam>(Values(1 + 2 * 3, 1.0)), psi = upload<TypeParam>(Values{0, 1, 2, 3, 4, 5, 6});
  const Index shape[3] = {1, 1, 2}, storage[3] = {1, 1, 3}, begin[3] = {0, 0, 4};
  const double strength[3] = {0, 0, 2}, origin[3] = {0, 0, 1};
  EXPECT_OK(potentia_add_linear_field(POTENTIA_COMPLEX_DOUBLE, 1, shape, storage, out.data() + 1, psi.data() + 1,
                                      strength, identity, begin, origin));
  EXPECT_EQ(download(out), (Values{1, 7, 13, 25, 33, 1, 1}));

  const auto add = [&](int type, Index bands, const Index* extents, void* to, const double* field) {
    return potentia_add_linear_field(type, bands, extents, shape, to, psi.data(), field, identity, nullptr, nullptr);
  };
  const double not_finite[3] = {0, NAN, 0};
  EXPECT_OK(add(POTENTIA_FLOAT, 0, shape, nullptr, strength));
  EXPECT_TRUE(is_refused(add(4, 1, shape, out.data(), strength), "potentia_add_linear_field: the type is 4"));
  EXPECT_TRUE(is_refused(add(1, -1, shape, out.data(), strength), "extent -1"));
  EXPECT_TRUE(is_refused(add(1, 1, storage, out.data(), strength), "shape[2] is 3"));
  EXPECT_TRUE(is_refused(add(1, 1, shape, nullptr, strength), "out is null"));
  EXPECT_TRUE(is_refused(add(1, 1, nullptr, out.data(), strength), "shape is null"));
  EXPECT_TRUE(is_refused(add(1, 1, shape, out.data(), not_finite), "must be finite"));
}

TYPED_TEST(CInterface, RadialIntegralsOfOneAndR) {
  const auto x = upload<TypeParam>(Values{0, 0.5, 1.5, 2}),
             values = upload<TypeParam>(Values{1, 1, 1, 1, 0, 0.5, 1.5, 2});
  const auto f = poisoned<TypeParam>(32), all = poisoned<TypeParam>(4), one = poisoned<TypeParam>(1);
  const auto list = upload<TypeParam>(std::vector<int>{1, 0, 1});
  potentia_grid* grid = nullptr;
  potentia_products *listed = nullptr, *dense = nullptr;
  potentia_integrals* fused = nullptr;
  EXPECT_OK(potentia_grid_create(&grid, 4, x.data()));
  EXPECT_OK(potentia_grid_spline(grid, 2, values.data(), f.data()));
  EXPECT_OK(potentia_grid_evaluate(grid, 2, f.data(), 2, x.data(), 1, all.data()));
  EXPECT_TRUE(within(download(all), {0, 0, 1, 1}, 1e-14));
  EXPECT_OK(potentia_products_create(&dense, grid, 0, -1, nullptr));
  EXPECT_OK(potentia_products_create(&listed, grid, 2, 1, list.data()));
  EXPECT_OK(potentia_integrals_create(&fused, grid, 1, 1, list.data()));
  EXPECT_TRUE(is_refused(potentia_grid_evaluate(grid, 2, f.data(), 2, x.data(), 3, all.data()), "derivative is 3"));
  EXPECT_OK(potentia_destroy(grid));  // plans outlive their grid

  EXPECT_OK(potentia_products_compute(dense, 2, f.data(), 2, f.data(), all.data()));
  EXPECT_TRUE(within(download(all), {2, 2, 2, 8.0 / 3}, 1e-14));
  EXPECT_OK(potentia_products_compute(listed, 2, f.data(), 2, f.data(), one.data()));
  EXPECT_TRUE(within(download(one), {4}, 1e-14));
  EXPECT_TRUE(is_refused(potentia_products_compute(listed, 1, f.data(), 2, f.data(), one.data()), "uses index 1"));
  EXPECT_OK(potentia_integrals_compute(fused, 1, 2, f.data(), 1, f.data(), one.data()));
  EXPECT_TRUE(within(download(one), {4}, 1e-14));
  EXPECT_TRUE(is_refused(potentia_grid_create(&grid, 4, values.data()), "increasing"));
  EXPECT_EQ(grid, nullptr);
  for (void* handle : std::vector<void*>{listed, dense, fused}) EXPECT_OK(potentia_destroy(handle));
}

std::string gaussian_upf() {
  const Pseudopotential species = gaussian_projectors({0}, 0.8);
  const auto words = [](const Values& values) {
    std::ostringstream text;
    text.precision(17);
    for (const double value : values) text << value << ' ';
    return text.str();
  };
  Values r_beta = species.projectors[0].r_beta;
  r_beta.resize(species.mesh.size());
  return detail::concatenate(R"(<UPF><PP_HEADER number_of_proj="1" mesh_size=")", r_beta.size(),
                             R"("/><PP_MESH><PP_R>)", words(species.mesh),
                             R"(</PP_R></PP_MESH><PP_NONLOCAL><PP_BETA.1 angular_momentum="0">)", words(r_beta),
                             "</PP_BETA.1><PP_DIJ>3</PP_DIJ></PP_NONLOCAL></UPF>");
}

TYPED_TEST(CInterface, ANormalisedProjectorIsAnEigenvectorOfItsOperator) {
  const ScratchFile file(gaussian_upf());
  const char* path = file.path().c_str();
  const double cell[9] = {9, 0, 0, 0, 9, 0, 0, 0, 9}, k[3] = {0.1, 0, 0}, position[3] = {0.1, 0.2, 0.3};
  const int types[2] = {0, 1};
  Index size = 0, rows = 0, width = 0;
  EXPECT_OK(potentia_gk_sphere(cell, k, 6, 0, nullptr, &size));
  std::vector<int> sphere(3 * size);
  EXPECT_TRUE(is_refused(potentia_gk_sphere(cell, k, 6, size - 1, sphere.data(), &size), "capacity"));
  EXPECT_OK(potentia_gk_sphere(cell, k, 6, size, sphere.data(), &size));
  const auto miller = upload<TypeParam>(sphere);
  potentia_species* species = nullptr;
  potentia_projectors* p = nullptr;
  potentia_pseudo* pseudo = nullptr;
  EXPECT_OK(potentia_pseudo_read(&pseudo, path));
  EXPECT_OK(potentia_species_create(&species, 1, &pseudo, 6, POTENTIA_QUADRATURE_SIRIUS));
  EXPECT_OK(potentia_destroy(pseudo));
  const auto create = [&](const int* type) {
    return potentia_projectors_create_with(&p, species, cell, 1, type, position, k, 1, miller.data(), 0, 0);
  };
  EXPECT_TRUE(is_refused(create(types + 1), "species 1"));
  EXPECT_OK(create(types));
  EXPECT_OK(potentia_projectors_set_k_point(p, k, size, miller.data()));
  EXPECT_OK(potentia_projectors_shape(p, &rows, &width));
  EXPECT_EQ(rows * width, 1);

  const auto beta = poisoned<TypeParam>(2 * size), h_psi = allocate<TypeParam, double>(2 * size);
  const auto overlap = poisoned<TypeParam>(2), d = poisoned<TypeParam>(1), forces = poisoned<TypeParam>(3);
  EXPECT_OK(potentia_projectors_values(p, beta.data()));
  EXPECT_OK(potentia_projectors_matrices(p, d.data(), nullptr));
  EXPECT_EQ(download(d), Values{1.5});
  const auto apply = [&](const double* matrix, double* out) {
    return potentia_projectors_apply_h_and_s(p, 1, beta.data(), POTENTIA_MATRICES_REAL, matrix, nullptr, out, nullptr);
  };
  EXPECT_OK(apply(nullptr, h_psi.data()));
  EXPECT_OK(apply(d.data(), h_psi.data()));
  EXPECT_OK(potentia_projectors_project(p, 1, h_psi.data(), overlap.data()));
  EXPECT_TRUE(within(download(overlap), {3, 0}, 1e-5));
  Values stress(9, NAN);
  EXPECT_OK(potentia_projectors_forces_with(p, 1, beta.data(), d.data(), nullptr, POTENTIA_MATRICES_REAL, nullptr,
                                            nullptr, forces.data(), stress.data()));
  EXPECT_TRUE(within(download(forces), Values(3), 1e-6));  // the overlap is at its maximum
  EXPECT_TRUE(within(stress, Values(9), 1e-6));
  EXPECT_TRUE(is_refused(apply(nullptr, beta.data()), "psi itself"));
  EXPECT_OK(potentia_destroy(p));
  EXPECT_OK(potentia_destroy(species));
}

TYPED_TEST(CInterface, EamOnItsOwnListAndOnAHostCodes) {
  // F = -rho, a density of 4 - r, and r phi = 0: an atom has the energy -(4 - r) for each neighbour.
  const ScratchFile file("\n\n\n1 Cu\n5 2 5 1 4\n29 63.5\n0 -2 -4 -6 -8\n4 3 2 1 0\n0 0 0 0 0\n");
  const char *path = file.path().c_str(), *elements[2] = {nullptr, "CU"};  // in any letter case
  potentia_eam* eam = nullptr;
  EXPECT_TRUE(is_refused(potentia_eam_read(&eam, 0, nullptr, 0, 2, elements, 0, 0), "no potential file"));
  EXPECT_TRUE(is_refused(potentia_eam_read(&eam, 1, &path, 5, 2, elements, 0, 0), "the style is 5"));
  EXPECT_TRUE(is_refused(potentia_eam_read(&eam, 1, &path, 0, 2, elements, 0, NAN), "the skin"));
  EXPECT_OK(potentia_eam_read(&eam, 1, &path, POTENTIA_STYLE_DETECT, 2, elements, POTENTIA_PRECISION_DOUBLE, 0.5));
  double cutoff = 0, energy = 0, virial[6];
  EXPECT_OK(potentia_eam_cutoff(eam, &cutoff));
  EXPECT_EQ(cutoff, 4);
  EXPECT_TRUE(is_refused(potentia_eam_forces(eam, 0, nullptr, nullptr, nullptr, &energy, nullptr, nullptr), "first"));

  // A chain with a spacing of 3: first periodic, and then as one atom with one of its ghosts.
  const auto x = upload<TypeParam>(Values{0, 0, 0, 3, 0, 0}), forces = upload<TypeParam>(Values{1, 1, 1});
  const auto types = upload<TypeParam>(std::vector<int>{1, 1}), atoms = upload<TypeParam>(std::vector<int>{0, 1});
  const auto offsets = upload<TypeParam>(std::vector<Index>{0, 1});
  const auto slope = poisoned<TypeParam>(1);
  const double cell[9] = {3};
  const int periodic[3] = {1, 0, 0};
  Index past_table = 0;
  EXPECT_OK(potentia_eam_densities(eam, 1, 1, x.data(), types.data(), cell, periodic, nullptr, nullptr));
  EXPECT_OK(potentia_eam_forces(eam, 0, nullptr, nullptr, nullptr, &energy, virial, &past_table));
  EXPECT_TRUE(within({energy, virial[0], static_cast<double>(past_table)}, {-2, -6, -1}, 1e-12));
  for (const bool has_list : {false, true}) {
    const auto densities = [&] {
      return potentia_eam_densities(eam, 2, 1, x.data(), types.data(), nullptr, nullptr,
                                    has_list ? offsets.data() : nullptr, atoms.data() + 1);
    };
    EXPECT_OK(densities());
    EXPECT_TRUE(
        is_refused(potentia_eam_forces(eam, 0, nullptr, nullptr, nullptr, nullptr, nullptr, nullptr), "got no F'"));
    EXPECT_OK(densities());
    EXPECT_OK(potentia_eam_pack(eam, 1, atoms.data(), slope.data()));
    EXPECT_OK(potentia_eam_unpack(eam, 1, atoms.data() + 1, slope.data()));
    EXPECT_OK(potentia_eam_forces(eam, 1, forces.data(), nullptr, nullptr, &energy, nullptr, nullptr));
    EXPECT_TRUE(within(download(forces), {has_list ? 5.0 : 3.0, 1, 1}, 1e-12));
  }
  EXPECT_TRUE(is_refused(potentia_eam_densities(eam, 1, 2, x.data(), types.data(), cell, periodic, nullptr, nullptr),
                         "owned is 2"));
  EXPECT_TRUE(is_refused(potentia_eam_densities(eam, 1, 1, x.data(), types.data(), cell, nullptr, nullptr, nullptr),
                         "independent"));
  EXPECT_OK(potentia_destroy(eam));
}

TYPED_TEST(CInterface, AdpOnAHalfList) {
  // F = -rho, a density of 4 - r, u = 1, and neither phi nor w.
  const ScratchFile file("\n\n\n1 Cu\n5 2 5 1 4\n29 63.5\n0 -2 -4 -6 -8\n4 3 2 1 0\n0 0 0 0 0\n1 1 1 1 1\n0 0 0 0 0\n");
  const char *path = file.path().c_str(), *element = "Cu";
  potentia_eam* eam = nullptr;
  EXPECT_OK(potentia_eam_read(&eam, 1, &path, POTENTIA_STYLE_ADP, 1, &element, POTENTIA_PRECISION_DOUBLE, 0));
  EXPECT_TRUE(is_refused(potentia_eam_set_listing(eam, 3), "the listing is 3"));
  EXPECT_OK(potentia_eam_set_listing(eam, POTENTIA_LISTING_HALF));

  // Atom 0 lists atom 2, which is a ghost of the distant atom 1. Such a dimer has the energy r^2 - 2 (4 - r).
  const auto x = upload<TypeParam>(Values{0, 0, 0, 50, 0, 0, 3, 0, 0});
  const auto types = upload<TypeParam>(std::vector<int>{0, 0, 0});
  const auto owner = upload<TypeParam>(std::vector<int>{1}), ghost = upload<TypeParam>(std::vector<int>{2});
  const auto offsets = upload<TypeParam>(std::vector<Index>{0, 1, 1});
  const auto buffer = poisoned<TypeParam>(9), forces = poisoned<TypeParam>(9);
  EXPECT_TRUE(is_refused(potentia_eam_densities(eam, 3, 2, x.data(), types.data(), nullptr, nullptr, nullptr, nullptr),
                         "a list of your own"));
  EXPECT_OK(potentia_eam_densities(eam, 3, 2, x.data(), types.data(), nullptr, nullptr, offsets.data(), ghost.data()));
  int width = 0;
  EXPECT_OK(potentia_eam_exchange_width(eam, &width));
  EXPECT_EQ(width, 9);
  EXPECT_OK(potentia_eam_pack_densities(eam, 1, ghost.data(), buffer.data()));
  EXPECT_OK(potentia_eam_add_densities(eam, 1, owner.data(), buffer.data()));
  EXPECT_OK(potentia_eam_pack(eam, 1, owner.data(), buffer.data()));
  EXPECT_OK(potentia_eam_unpack(eam, 1, ghost.data(), buffer.data()));
  double energy = 0;
  EXPECT_OK(potentia_eam_forces(eam, 0, forces.data(), nullptr, nullptr, &energy, nullptr, nullptr));
  EXPECT_NEAR(energy, 7, 1e-12);
  EXPECT_TRUE(within(download(forces), {8, 0, 0, 0, 0, 0, -8, 0, 0}, 1e-12));
  EXPECT_OK(potentia_destroy(eam));
}

TYPED_TEST(CInterface, GravityOfTwoBodies) {
  const auto mass = upload<TypeParam>(Values{2, 3, NAN}), x = upload<TypeParam>(Values{0, 0, 0, 0, 4, 0, 1, 1, 1});
  const auto v = upload<TypeParam>(Values{0, 0, 0, 1, 0, 0}), potential = poisoned<TypeParam>(2),
             jerk = poisoned<TypeParam>(3);
  const auto targets = upload<TypeParam>(std::vector<int>{0, 2});
  potentia_gravity* g = nullptr;
  EXPECT_TRUE(is_refused(potentia_gravity_create(&g, INFINITY, 0, 0), "G is inf"));
  EXPECT_TRUE(is_refused(potentia_gravity_create(&g, 1, 0, 2), "the precision is 2"));
  EXPECT_TRUE(is_refused(potentia_gravity_create(nullptr, 1, 0, 0), "null"));
  EXPECT_OK(potentia_gravity_create(&g, 2, 0, POTENTIA_PRECISION_REDUCED));
  double energy = NAN;
  EXPECT_OK(potentia_gravity_energy(g, 0, nullptr, nullptr, &energy));
  EXPECT_EQ(energy, 0);
  EXPECT_OK(potentia_gravity_energy(g, 2, mass.data(), x.data(), &energy));
  EXPECT_NEAR(energy, -3, 1e-15);
  EXPECT_OK(
      potentia_gravity_field(g, 2, mass.data(), x.data(), nullptr, 2, nullptr, potential.data(), nullptr, nullptr));
  EXPECT_TRUE(within(download(potential), {-1.5, -1}, 1e-15));
  EXPECT_OK(
      potentia_gravity_field(g, 2, mass.data(), x.data(), v.data(), 1, targets.data(), nullptr, nullptr, jerk.data()));
  EXPECT_TRUE(within(download(jerk), {6.0 / 64, 0, 0}, 1e-15));
  EXPECT_TRUE(is_refused(potentia_gravity_energy(g, 3, mass.data(), x.data(), &energy), "particle 2: its mass"));
  EXPECT_TRUE(is_refused(potentia_gravity_field(g, 2, mass.data(), x.data(), nullptr, 2, targets.data(),
                                                potential.data(), nullptr, nullptr),
                         "out of range"));
  EXPECT_TRUE(is_refused(
      potentia_gravity_field(g, 2, mass.data(), x.data(), nullptr, 1, targets.data(), nullptr, nullptr, jerk.data()),
      "velocity is null"));
  EXPECT_OK(potentia_destroy(g));
}

TEST(CHandles, StaleAndForeignOnesAreRefused) {
  potentia_gravity* g = nullptr;
  double value = 0;
  EXPECT_OK(potentia_gravity_create(&g, 1, 0, 0));
  EXPECT_TRUE(is_refused(potentia_eam_cutoff(reinterpret_cast<potentia_eam*>(g), &value), "another kind"));
  EXPECT_OK(potentia_destroy(g));
  EXPECT_TRUE(is_refused(potentia_gravity_energy(g, 0, nullptr, nullptr, &value), "destroyed"));
  EXPECT_TRUE(is_refused(potentia_destroy(g), "destroyed already"));
  EXPECT_OK(potentia_destroy(nullptr));
  EXPECT_OK(potentia_gravity_create(&g, 1, 0, 0));  // left for the end of Kokkos
  EXPECT_STREQ(potentia_backend(), Kokkos::DefaultExecutionSpace::name());
}

TEST(CHandles, WorkFromOtherThreadsAndFromAParallelRegion) {
  const Cluster cluster = plummer(700);
  potentia_gravity* g = nullptr;
  EXPECT_OK(potentia_gravity_create(&g, 1, 0, 0));
  Values energies(5);
  const auto sum = [&](int i) {
    EXPECT_OK(potentia_gravity_energy(g, 700, cluster.masses.data(), cluster.positions[0].data(), &energies[i]));
  };
  sum(0);
  std::thread first(sum, 1), second(sum, 2);
  first.join(), second.join();
#pragma omp parallel for num_threads(2)
  for (int i = 3; i < 5; ++i) sum(i);
  EXPECT_EQ(energies, Values(5, energies[0]));
  EXPECT_LT(energies[0], -0.1);
}

TEST(CInterfaceAfterFork, RefusesCallsInTheChildAndGoesOnInTheParent) {
  const double mass[2] = {1, 1}, position[6] = {0, 0, 0, 4, 0, 0};
  double energy = 0;
  potentia_gravity* gravity = nullptr;
  EXPECT_OK(potentia_gravity_create(&gravity, 1, 0, POTENTIA_PRECISION_DOUBLE));
  const pid_t child = fork();
  if (child == 0) {
    alarm(60);
    const bool refused = is_refused(potentia_gravity_energy(gravity, 2, mass, position, &energy), "forked");
    _exit(refused && potentia_destroy(gravity) == POTENTIA_OK ? 0 : 1);
  }
  int status = -1;
  waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
  EXPECT_OK(potentia_gravity_energy(gravity, 2, mass, position, &energy));
  EXPECT_EQ(energy, -0.25);
  EXPECT_OK(potentia_destroy(gravity));
}

}  // namespace
}  // namespace potentia::test
