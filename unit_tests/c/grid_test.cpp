// The grid's Hamiltonian through the C interface, with host and device pointers.
#include "c/statuses.hpp"
#include "grid/problem.hpp"

namespace potentia::test {
namespace {

/// Arrays are in TypeParam's memory.
POTENTIA_SUITE(CGrid);

TYPED_TEST(CGrid, MultipliesAndSolvesAsThePlainLoopDoes) {
  GridProblem p({5, 6, 4}, {true, false, true}, 2, true, true);
  p.k = {0.1, 0, 0.3};
  p.kinetic = 0.4;
  std::vector<int> steps, projectors, points;
  std::vector<Index> counts;
  Values weights, values;
  for (const auto& [step, weight] : p.grid.directions) {
    steps.insert(steps.end(), step.begin(), step.end());
    weights.push_back(weight);
  }
  for (const ProjectorSphere& atom : p.atoms) {
    projectors.push_back(atom.projectors);
    counts.push_back(Index(atom.points.size()));
    for (const auto& point : atom.points) points.insert(points.end(), point.begin(), point.end());
    values.insert(values.end(), atom.values.begin(), atom.values.end());
  }
  const int periodic[] = {1, 0, 1};
  potentia_hamiltonian* h = nullptr;
  EXPECT_OK(potentia_hamiltonian_create(&h, p.grid.shape.data(), fcc_steps[0].data(), periodic, 2, 6, steps.data(),
                                        weights.data()));
  EXPECT_OK(potentia_hamiltonian_set_k_point(h, p.k.data()));
  EXPECT_OK(potentia_hamiltonian_set_kinetic_factor(h, p.kinetic));
  EXPECT_OK(potentia_hamiltonian_set_field(h, p.strength.data(), p.origin.data()));
  EXPECT_OK(potentia_hamiltonian_set_potential(h, POTENTIA_COMPLEX_DOUBLE, upload<TypeParam>(p.potential).data()));
  EXPECT_OK(potentia_hamiltonian_set_projectors(h, 4, projectors.data(), counts.data(), points.data(), values.data()));
  EXPECT_OK(potentia_hamiltonian_set_matrices(h, upload<TypeParam>(p.dh).data(), p.d_overlap.data()));

  const Values bands = p.random_bands(2, 1);
  const auto psi = upload<TypeParam>(bands), out = poisoned<TypeParam>(bands.size()),
             x = allocate<TypeParam, double>(bands.size());
  EXPECT_OK(potentia_hamiltonian_apply_h(h, POTENTIA_COMPLEX_DOUBLE, 2, psi.data(), out.data()));
  EXPECT_TRUE(within(download(out), p.product(0, 1, bands), 1e-12));
  EXPECT_OK(potentia_hamiltonian_apply_s(h, POTENTIA_COMPLEX_DOUBLE, 2, psi.data(), out.data()));
  EXPECT_TRUE(within(download(out), p.product(1, 0, bands), 1e-12));
  EXPECT_OK(potentia_hamiltonian_apply(h, 0.05, 2, psi.data(), out.data()));
  int iterations = 0;
  EXPECT_OK(potentia_hamiltonian_solve(h, 0.05, 2, x.data(), out.data(), 1e-12, 1000, 1e-15, &iterations));
  EXPECT_TRUE(within(download(x), bands, 1e-10));
  EXPECT_GT(iterations, 5);

  EXPECT_TRUE(is_refused(potentia_hamiltonian_solve(h, 1, 2, x.data(), out.data(), 1e-12, 2, 1e-15, nullptr),
                         "in 2 iterations", POTENTIA_NOT_CONVERGED));
  EXPECT_TRUE(is_refused(potentia_hamiltonian_solve(h, 1, 2, x.data(), x.data(), 1e-8, 9, 0, nullptr), "same array"));
  EXPECT_TRUE(is_refused(potentia_hamiltonian_apply_h(h, POTENTIA_FLOAT, 2, psi.data(), out.data()), "the type is 0"));
  EXPECT_TRUE(is_refused(potentia_hamiltonian_apply_h(h, POTENTIA_DOUBLE, 2, nullptr, out.data()), "psi is null"));
  EXPECT_OK(potentia_destroy(h));
}

TEST(CGridDomain, AFunctionThatFailsEndsTheCall) {
  const Index shape[] = {2, 1, 1}, own[] = {1, 1, 1}, begin[] = {0, 0, 0};
  const potentia_exchange exchange = [](void* context, int, Index, const double*, const double*, double*, double*) {
    return *static_cast<int*>(context);
  };
  const potentia_sum sum = [](void*, Index count, double* values) {
    for (Index i = 0; i < count; ++i) values[i] *= 2;
    return 0;
  };
  int status = 7;
  potentia_hamiltonian* h = nullptr;
  EXPECT_OK(potentia_hamiltonian_create_on_domain(&h, shape, box_steps[0].data(), nullptr, 1, 0, nullptr, nullptr,
                                                  begin, own, exchange, sum, &status));
  double psi = 1;
  EXPECT_TRUE(is_refused(potentia_hamiltonian_apply_h(h, POTENTIA_DOUBLE, 1, &psi, &psi), "exchange returned 7",
                         POTENTIA_FAILURE));
  EXPECT_OK(potentia_destroy(h));
}

}  // namespace
}  // namespace potentia::test
