// Weak scaling of MD on copper, beside an independent run on each rank. They take turns, since a machine's speed
// drifts. usage: mpirun -n P potentia_scaling Cu_u3.eam [CELLS [crystal|sphere|slab]]
// Each rank has about 4 CELLS^3 atoms; the default is 20. The sphere and the slab lie in a box that is mostly vacuum.
#include <potentia/io.hpp>
#include <potentia/mpi.hpp>
#include <support/problems.hpp>

#include <algorithm>
#include <cstdio>

#include "timing.hpp"

namespace {

using namespace potentia;
using Exec = Kokkos::DefaultExecutionSpace;

constexpr int rounds = 10, steps = 20;
constexpr double lattice_constant = 3.615;

/// This rank's block of a crystal that is as near to a cube as the rank count allows.
Structure share_of(Structure block) {
  std::array<int, 3> grid{1, 1, 1};
  for (int left = ranks, factor = 2; left > 1; left /= factor) {
    while (left % factor != 0) ++factor;
    *std::min_element(grid.begin(), grid.end()) *= factor;
  }
  for (int c = 0, place = rank; c < 3; place /= grid[c++]) {
    for (Vec3& position : block.positions) position[c] += place % grid[c] * block.cell.vectors[c][c];
    block.cell.vectors[c][c] *= grid[c];
  }
  return block;
}

/// This rank's rows of cells of a sphere, or of a slab that is four times as wide as thick.
Structure share_in_vacuum(bool is_sphere, int cells) {
  const double volume = std::pow(cells, 3) * ranks, radius = std::cbrt(volume * 3 / (4 * detail::pi));
  const int width = static_cast<int>(is_sphere ? 2 * radius + 2 : std::round(std::cbrt(4 * volume)));
  const int height = is_sphere ? width : std::max(static_cast<int>(std::round(volume / width / width)), 1);
  const Structure unit = support::fcc(1, 1);
  Structure share{unit.cell, unit.type_names, {}, {}, {}, {}};
  for (int c = 0; c < 3; ++c) share.cell.vectors[c][c] = lattice_constant * width * (is_sphere ? 3 : 1);
  for (int row = rank; row < width * height; row += ranks)
    for (int x = 0, y = row % width, z = row / width; x < width; ++x)
      for (const Vec3& site : unit.positions) {
        const Vec3 at{x + site[0] - width / 2.0, y + site[1] - width / 2.0, z + site[2] - height / 2.0};
        if (!is_sphere || detail::norm(at) < radius) share.positions.push_back(detail::scaled(at, lattice_constant));
      }
  share.types.resize(share.positions.size());
  return share;
}

double mean_of(std::int64_t count) {
  MPI_Allreduce(MPI_IN_PLACE, &count, 1, MPI_INT64_T, MPI_SUM, MPI_COMM_WORLD);
  return static_cast<double>(count) / ranks;
}

/// For all ranks at once to pass that many bytes round a ring.
double message_seconds(int bytes) {
  const std::vector<char> out(bytes);
  std::vector<char> in(bytes);
  return over_ranks(seconds_for([&] {
           for (int i = 0; i < 200; ++i)
             MPI_Sendrecv(out.data(), bytes, MPI_CHAR, (rank + 1) % ranks, 0, in.data(), bytes, MPI_CHAR,
                          (rank + ranks - 1) % ranks, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
         })) /
         200;
}

void measure(const EamPotential& potential, int cells, const std::string& shape) {
  if (shape != "crystal" && shape != "sphere" && shape != "slab")
    detail::fail("the workload is ", shape, ", expected crystal, sphere or slab");
  const Structure block = support::fcc(cells, lattice_constant);
  const DynamicsOptions options{0.005, 1, EamPrecision::double_precision, 1600, {}, 1};
  DynamicsOptions own = options;
  own.seed += rank;
  mpi::Dynamics divided(MPI_COMM_WORLD, Exec(), potential,
                        shape == "crystal" ? share_of(block) : share_in_vacuum(shape == "sphere", cells), options);
  Dynamics alone(Exec(), potential, block, own);
  // With the same work on all ranks, a barrier after each step shows what their uneven speeds alone cost.
  Dynamics unbound(Exec(), potential, block, options), in_step(Exec(), potential, block, options);
  const Thermo start = divided.advance(Exec(), 0);
  Thermo end = divided.advance(Exec(), steps);
  alone.advance(Exec(), steps);
  const std::int64_t builds[2] = {divided.list_builds(), alone.list_builds()};

  double seconds[4] = {}, imbalance = 1;
  for (int round = 0; round < rounds; ++round) {
    seconds[0] += seconds_for([&] { end = divided.advance(Exec(), steps); });
    imbalance = std::max(imbalance, divided.load().imbalance);
    seconds[1] += seconds_for([&] { alone.advance(Exec(), steps); });
    seconds[2] += seconds_for([&] {
      for (int i = 0; i < steps / 2; ++i) unbound.advance(Exec(), 1);
    });
    seconds[3] += seconds_for([&] {
      for (int i = 0; i < steps / 2; ++i) in_step.advance(Exec(), 1), MPI_Barrier(MPI_COMM_WORLD);
    });
  }
  for (double& time : seconds) time = over_ranks(time);
  const double latency = message_seconds(8), bandwidth = (1 << 17) / message_seconds(1 << 17);
  const mpi::Load load = divided.load();
  const double atoms = mean_of(load.atoms), ghosts = mean_of(load.ghosts);
  const double drift = (end.pe + end.ke - start.pe - start.ke) / ranks / atoms;
  if (!(std::abs(drift) < 2e-3)) detail::fail("wrong result: the energy changed by ", drift, " eV an atom");
  if (rank > 0) return;
  std::printf("ranks %d  ms a step %.3f (%d builds)  independent %.3f (%d builds)  share of their rate %.1f%%  ", ranks,
              1e3 * seconds[0] / (rounds * steps), static_cast<int>(divided.list_builds() - builds[0]),
              1e3 * seconds[1] / (rounds * steps), static_cast<int>(alone.list_builds() - builds[1]),
              100 * seconds[1] / seconds[0]);
  std::printf("atoms %.0f  ghosts %.0f  imbalance %.3f (%d rebalances)  ", atoms, ghosts, imbalance,
              static_cast<int>(load.rebalances));
  std::printf("with only a barrier %.1f%%  latency %.2f us  bandwidth %.2f GB/s\n", 100 * seconds[2] / seconds[3],
              1e6 * latency, 1e-9 * bandwidth);
}

}  // namespace

int main(int argc, char** argv) {
  return run_on_ranks(argc, argv, [&] {
    if (argc < 2) detail::fail("usage: potentia_scaling Cu_u3.eam [CELLS [crystal|sphere|slab]]");
    measure(read_eam({argv[1]}, EamStyle::funcfl), argc > 2 ? std::stoi(argv[2]) : 20, argc > 3 ? argv[3] : "crystal");
  });
}
