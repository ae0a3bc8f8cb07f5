#include "grid/problem.hpp"
#include "mpi/shares.hpp"

namespace potentia::test {
namespace {

/// Cuts the grid unevenly. `turn` chooses the axis that is cut first.
GridDomain domain_of(const GridShape& whole, int turn) {
  int cuts[3] = {}, own[3];
  MPI_Dims_create(ranks(), 3, cuts);
  std::rotate(cuts, cuts + turn, cuts + 3);
  const std::array<int, 3> stride{cuts[1] * cuts[2], cuts[2], 1};
  GridDomain domain;
  std::array<std::array<int, 2>, 3> neighbours{};
  for (int c = 0; c < 3; ++c) {
    own[c] = rank() / stride[c] % cuts[c];
    domain.begin[c] = whole[c] * own[c] / cuts[c];
    domain.shape[c] = whole[c] * (own[c] + 1) / cuts[c] - domain.begin[c];
    for (const int side : {0, 1})
      neighbours[c][side] = rank() + ((own[c] + 2 * side - 1 + cuts[c]) % cuts[c] - own[c]) * stride[c];
  }
  domain.exchange = [neighbours](const GridFaces& f) {
    const int lower = f.to_lower != nullptr ? neighbours[f.axis][0] : MPI_PROC_NULL;
    const int upper = f.to_upper != nullptr ? neighbours[f.axis][1] : MPI_PROC_NULL;
    const auto shift = [&](const double* sent, int to, double* received, int from) {
      MPI_Sendrecv(sent, sent != nullptr ? int(f.count) : 0, MPI_DOUBLE, to, 0, received,
                   received != nullptr ? int(f.count) : 0, MPI_DOUBLE, from, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    };
    shift(f.to_lower, lower, f.from_upper, upper);
    shift(f.to_upper, upper, f.from_lower, lower);
  };
  domain.sum = [](double* values, Index count) {
    MPI_Allreduce(MPI_IN_PLACE, values, int(count), MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
  };
  return domain;
}

TEST(GridDomains, MultiplyAndSolveAsTheWholeGridDoes) {
  for (int turn = 0; turn < 3; ++turn) {
    GridProblem p({7, 8, 7}, {turn != 0, turn != 0, turn == 1}, 2, turn != 0, turn == 0);
    if (turn == 1) p.k = {0.2, 0.3, -0.4};
    const GridDomain domain = domain_of(p.grid.shape, turn);
    auto h = p.make(Exec(), domain);
    const Values all = p.random_bands(2, 3), own = p.part_of(all, domain);
    const auto psi = upload_bands<Exec>(own, domain.shape), b = upload_bands<Exec>(own, domain.shape);
    h.apply(Exec(), 0.01, psi, b);
    EXPECT_TRUE(within(reals_of(b), p.part_of(p.product(1, {0, 0.01}, all), domain), 1e-13)) << turn;
    const auto x = upload_bands<Exec>(Values(own.size()), domain.shape);
    h.solve(Exec(), 0.01, x, b, {1e-8});
    EXPECT_TRUE(within(reals_of(x), own, 1e-6)) << turn;
    EXPECT_THROW(h.solve(Exec(), 1, x, b, {1e-8, 2}), ConvergenceError);
  }
}

TEST(GridDomains, AreAllRefusedIfOneIsThinnerThanTheStencil) {
  if (ranks() == 1) GTEST_SKIP() << "one process has no domains";
  const RealSpaceGrid grid{{11, 12, 12}, box_steps, {}, 6};
  EXPECT_THROW(GridHamiltonian<Exec>(Exec(), grid, domain_of(grid.shape, 0)), Error);
}

}  // namespace
}  // namespace potentia::test
