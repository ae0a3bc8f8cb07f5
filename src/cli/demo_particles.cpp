// The demo's problems with particles: copper in angstrom and eV, and stars in units with G = 1.
#include <cli/demo.hpp>

#include <potentia/gravity.hpp>
#include <potentia/md.hpp>
#include <potentia/relax.hpp>
#include <setup/force_fields.hpp>
#include <support/problems.hpp>
#include <support/transfer.hpp>

namespace potentia::cli::demo {

using detail::pi;
using namespace support;

namespace {

constexpr double copper_lattice_constant = 3.615;

struct CrystalEnergy {
  double per_atom;
  double rate;  ///< In millions of atoms a second, with their forces.
};

CrystalEnergy energy_of(const Structure& crystal, const setup::Potential& potential) {
  const auto n = static_cast<double>(crystal.positions.size());
  const auto field = setup::force_field_of(Exec(), potential, crystal.type_names, ForcePrecision::double_precision);
  const auto x = upload<Exec>(crystal.positions);
  const auto types = upload<Exec>(crystal.types);
  const auto forces = allocate<Exec, double>(x.extent(0), 3);
  NeighborList<Exec> list(crystal.cell, field->needs().reach, 0, field->needs().list);
  list.update(Exec(), x);
  ForceOutputs<Exec> outputs{forces};
  outputs.energy = true;
  double energy = 0;
  const double seconds = seconds_for(
      [&] { energy = detail::evaluate_at_once(Exec(), *field, x, types, list.neighbors(), outputs).energy; });
  return {energy / n, 1e-6 * n / seconds};
}

/// The first atom's ADP energy in a cubic box, straight from the formulas, without tables or a neighbour list.
double adp_energy_of_first_atom(const TightBinding& model, const Structure& crystal, double edge) {
  double pairs = 0, density = 0;
  Vec3 dipole{};
  Mat3 quadrupole{};
  for (std::size_t j = 1; j < crystal.positions.size(); ++j) {
    Vec3 d{};
    for (int a = 0; a < 3; ++a) d[a] = std::remainder(crystal.positions[j][a] - crystal.positions[0][a], edge);
    const double r = detail::norm(d);
    if (r >= model.cutoff) continue;
    pairs += model.pair(r) / 2;
    density += model.density(r);
    const double u = dipole_function(0, 0, r, model.cutoff), w = quadrupole_function(0, 0, r, model.cutoff);
    for (int a = 0; a < 3; ++a) {
      dipole[a] += u * d[a];
      for (int b = 0; b < 3; ++b) quadrupole[a][b] += w * (d[a] * d[b] - (a == b ? r * r / 3 : 0));
    }
  }
  double angular = detail::dot(dipole, dipole) / 2;
  for (const Vec3& row : quadrupole) angular += detail::dot(row, row) / 2;
  return pairs - std::sqrt(density) + angular;
}

/// The lattice constant at which a perfect fcc crystal has the least enthalpy, by bisection on the slope.
double lattice_constant_at(const TightBinding& model, double pressure_in_bar) {
  constexpr double bar = 1e-25 / 1.602176634e-19;  // in eV per cubic angstrom
  const auto enthalpy = [&](double a) { return model.fcc_energy(a) + pressure_in_bar * bar * a * a * a / 4; };
  double low = 3.3, high = 3.9;
  while (high - low > 1e-11) {
    const double middle = (low + high) / 2;
    if (enthalpy(middle + 1e-5) > enthalpy(middle - 1e-5))
      high = middle;
    else
      low = middle;
  }
  return low;
}

}  // namespace

Outcome eam() {
  const TightBinding copper;
  const CrystalEnergy found = energy_of(fcc(20, copper_lattice_constant), copper.tabulate());
  const double known = copper.fcc_energy(copper_lattice_constant);
  return {"eam", "Cleri-Rosato fcc Cu / (eV/atom)", found.per_atom, known, 1e-9, found.rate, "M atoms/s"};
}

/// The angular terms vanish in a cubic crystal, so every second plane is moved. All atoms still have the same energy.
Outcome adp() {
  constexpr int cells = 12;
  const TightBinding copper;
  Structure crystal = fcc(cells, copper_lattice_constant);
  for (Vec3& position : crystal.positions)
    if (std::lround(2 * position[2] / copper_lattice_constant) % 2 == 1) position[2] += 0.3;
  const CrystalEnergy found = energy_of(crystal, with_angular_terms(copper.tabulate()));
  const double known = adp_energy_of_first_atom(copper, crystal, cells * copper_lattice_constant);
  return {"adp", "distorted fcc Cu / (eV/atom)", found.per_atom, known, 1e-9, found.rate, "M atoms/s"};
}

/// MEAM's pair function is made so that the reference crystal follows the Rose curve. This one is compressed by 3%.
Outcome meam() {
  constexpr double scale = 0.97;
  const MeamPotential potential = made_up_meam();
  const MeamReference& rose = potential.elements[0].reference;
  const CrystalEnergy found = energy_of(fcc(10, scale * std::sqrt(2.0) * rose.re), potential);
  const double a = rose.alpha * (scale - 1), known = -rose.energy * (1 + a + rose.repuls * a * a * a) * std::exp(-a);
  return {"meam", "Rose curve of fcc / (eV/atom)", found.per_atom, known, 1e-9, found.rate, "M atoms/s"};
}

/// A stretched crystal with displaced atoms must find its way back to the perfect one.
Outcome relaxation() {
  constexpr int cells = 4;
  const TightBinding copper;
  Structure crystal = fcc(cells, 3.7);
  rattle(crystal, 0.05, 1);
  Relaxation<Exec> run(Exec(), copper.tabulate(), crystal, {1e-6, CellFreedom::iso});
  const Stopwatch clock;
  const RelaxReport report = run.converge(Exec());
  const double rate = 1e-3 * static_cast<double>(report.steps) / clock.seconds();
  const double found = detail::norm(report.cell.vectors[0]) / cells;
  return {"relax", "a of relaxed Cu / angstrom", found, lattice_constant_at(copper, 0), 1e-7, rate, "k steps/s"};
}

/// The barostat compresses a crystal by 2% along each axis. The known answer is that of the crystal at rest: at 1 K the
/// lattice constant is larger by about 1e-5 of itself, and fluctuates by about 5e-5.
Outcome constant_pressure() {
  constexpr int cells = 4, steps = 300;
  constexpr double pressure_in_bar = 1e5;
  const TightBinding copper;
  DynamicsOptions options;
  options.dt = 0.005;
  options.thermostat = Langevin{1};
  options.barostat = Barostat{pressure_in_bar};
  Dynamics<Exec> run(Exec(), copper.tabulate(), fcc(cells, copper_lattice_constant), options);
  const Stopwatch clock;
  const double found = std::cbrt(run.advance(Exec(), steps).volume) / cells;
  const double rate = 1e-3 * steps / clock.seconds();
  const double known = lattice_constant_at(copper, pressure_in_bar);
  return {"npt", "a of Cu, 10 GPa, 1 K / angstrom", found, known, 3e-4, rate, "k steps/s"};
}

Outcome gravity() {
  constexpr int n = 32768;
  const Cluster cluster = plummer(n);
  const auto mass = upload<Exec>(cluster.masses);
  const auto position = upload<Exec>(cluster.positions);
  Gravity<Exec> gravity;
  double energy = 0;
  const double seconds = seconds_for([&] { energy = gravity.energy(Exec(), {mass, position}); });
  // The answer is that of the smooth sphere; a sample of n stars scatters round it by about 1 / sqrt(n).
  return {"gravity",        "W of a sampled Plummer sphere", energy,     -3 * pi / 32,
          3 / std::sqrt(n), 0.5e-9 * n * n / seconds,        "G pairs/s"};
}

/// Equal masses on a cubic grid of unit size. Pairs with the same separation are counted, which gives the exact energy.
Outcome multipole() {
  constexpr int side = 32, n = side * side * side;  // a GPU would sum a much smaller problem directly
  constexpr double spacing = 1.0 / side, each = 1.0 / n;
  // Along one axis, this many ordered pairs of grid points are so many spacings apart.
  const auto pairs_apart = [](int spacings) { return (spacings == 0 ? 1.0 : 2.0) * (side - spacings); };
  std::vector<Vec3> grid;
  double known = 0;
  for (int i = 0; i < side; ++i)
    for (int j = 0; j < side; ++j)
      for (int k = 0; k < side; ++k) {
        grid.push_back({i * spacing, j * spacing, k * spacing});
        const double pairs = pairs_apart(i) * pairs_apart(j) * pairs_apart(k) / 2;
        if (i + j + k > 0) known -= pairs * each * each / detail::norm(grid.back());
      }
  const auto mass = upload<Exec>(std::vector<double>(n, each));
  const auto position = upload<Exec>(grid);
  GravityOptions options;
  options.method = GravityMethod::fmm;
  Gravity<Exec> gravity(options);
  double energy = 0;
  const double seconds = seconds_for([&] { energy = gravity.energy(Exec(), {mass, position}); });
  return {"multipole", "W of 32^3 stars on a grid", energy, known, options.tolerance, 1e-6 * n / seconds, "M stars/s"};
}

/// Unit masses in a row, one unit apart. The regular force leaves out the neighbours within 2.5 units, so on the first
/// star it is the sum of 1 / k^2 from k = 3 to n - 1.
Outcome regular_force() {
  constexpr int n = 16384, targets = 512, room = 8;
  std::vector<Vec3> row(n);
  for (int i = 0; i < n; ++i) row[i][0] = i;
  GravitySources<Exec> sources;
  sources.prepare(Exec(), {upload<Exec>(std::vector<double>(n, 1)), upload<Exec>(row), allocate<Exec, double>(n, 3)});
  row.resize(targets);
  const auto position = upload<Exec>(row), velocity = allocate<Exec, double>(targets, 3);
  const auto radius2 = upload<Exec>(std::vector<double>(targets, 2.5 * 2.5)), step = allocate<Exec, double>(targets);
  const auto acceleration = allocate<Exec, double>(targets, 3), jerk = allocate<Exec, double>(targets, 3);
  const auto count = allocate<Exec, int>(targets);
  const auto index = allocate<Exec, int>(targets, room);
  const double seconds = seconds_for([&] {
    sources.regular_field(Exec(), {position, velocity, radius2, step}, {{}, acceleration, jerk}, {count, index});
  });
  // The whole series is pi^2 / 6. Its terms from k = n on add up to 1 / (n - 1/2), within 1 / n^3.
  const double known = pi * pi / 6 - 1 - 0.25 - 1 / (n - 0.5);
  const double rate = 1e-9 * n * targets / seconds;
  return {"regular", "force beyond a star's neighbours", download(acceleration)[0], known, 1e-11, rate, "G pairs/s"};
}

}  // namespace potentia::cli::demo
