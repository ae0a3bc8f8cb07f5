// Each kernel on a built-in problem with a known answer.
#include <cli/commands.hpp>
#include <cli/output.hpp>

#include <potentia/eam.hpp>
#include <potentia/field.hpp>
#include <potentia/gravity.hpp>
#include <potentia/projectors.hpp>
#include <potentia/radial.hpp>
#include <support/problems.hpp>
#include <support/transfer.hpp>

#include <nlohmann/json.hpp>

#include <algorithm>

namespace potentia::cli {
namespace {

using Exec = Kokkos::DefaultExecutionSpace;
using detail::pi;
using namespace support;

struct Outcome {
  const char *kernel, *quantity;
  double computed, known, tolerance;  // the last is relative
  double rate;
  const char* rate_unit;
};

/// The best of three calls, after one that allocates.
template <class Call>
double seconds_for(const Call& call) {
  double best = HUGE_VAL;
  for (int i = 0; i < 4; ++i) {
    const Stopwatch clock;
    call();
    Exec().fence();
    if (i > 0) best = std::min(best, clock.seconds());
  }
  return best;
}

Outcome field() {
  constexpr int n = 160;
  constexpr double h = 0.125;
  const Vec3 centre{9, 10, 11};
  const LinearField field{{0.01, 0.02, 0.03}, {{{h, 0, 0}, {0, h, 0}, {0, 0, h}}}};
  std::vector<double> gaussian;
  for (int i = 0; i < n; ++i)
    for (int j = 0; j < n; ++j)
      for (int k = 0; k < n; ++k) {
        const Vec3 r{i * h - centre[0], j * h - centre[1], k * h - centre[2]};
        gaussian.push_back(std::exp(-detail::dot(r, r) / 2) / std::pow(pi, 0.75));
      }
  const auto psi = upload<Exec>(gaussian.data(), n, n, n);
  const auto out = allocate<Exec, double>(n, n, n);
  add_linear_field(Exec(), out, psi, field);
  const std::vector<double> applied = download(out);
  long double energy = 0;
  for (std::size_t i = 0; i < applied.size(); ++i) energy += gaussian[i] * applied[i] * (h * h * h);
  const double seconds = seconds_for([&] { add_linear_field(Exec(), out, psi, field); });
  return {"field",
          "<E.r> of a Gaussian / hartree",
          static_cast<double>(energy),
          detail::dot(field.strength, centre),
          1e-12,
          24e-9 * n * n * n / seconds,
          "GB/s"};
}

Outcome radial() {
  constexpr int points = 1500, shells = 16, functions = shells * (shells + 1) / 2;
  const std::vector<double> r = exponential_grid(1e-6, 1000, points);
  std::vector<double> values;
  for (int n = 1; n <= shells; ++n)
    for (int l = 0; l < n; ++l)
      for (const double radius : r) values.push_back(hydrogen(n, l, radius));
  const RadialGrid<Exec> grid(Exec(), upload<Exec>(r));
  const auto splines = allocate<Exec, double>(functions, 4, points);
  grid.spline(Exec(), upload<Exec>(values.data(), functions, points), splines);
  InnerProducts<Exec> products(Exec(), grid, 1);
  const auto result = allocate<Exec, double>(functions, functions);
  const double seconds = seconds_for([&] { products.all(Exec(), splines, splines, result); });
  constexpr int state_2p = 2;
  return {"radial",
          "<1/r> of hydrogen 2p * bohr",
          download(result)[state_2p * functions + state_2p],
          0.25,
          1e-7,
          1e-6 * functions * functions / seconds,
          "M integrals/s"};
}

Outcome projectors() {
  constexpr double cutoff = 7, edge = 20;
  ProjectorAtoms atoms{{{{edge, 0, 0}, {0, edge, 0}, {0, 0, edge}}}, std::vector<int>(16, 0), {}};
  for (int i = 0; i < 16; ++i) atoms.positions.push_back({0.06 * i, 0.37 * i, 0.71 * i});
  const Vec3 k{0.25, 0.1, 0};
  const auto miller = gk_sphere(atoms.cell, k, cutoff);
  const ProjectorTables<Exec> tables(Exec(), {gaussian_projectors({0, 1, 2}, 0.8)}, cutoff);
  Projectors<Exec> projectors(Exec(), tables, atoms, k, upload<Exec>(miller));
  const auto beta = allocate<Exec, Kokkos::complex<double>>(projectors.rows(), miller.size());
  const double seconds = seconds_for([&] { projectors.values(Exec(), beta); });
  double norm = 0;
  for (const auto& value : download(beta)) norm += value.real() * value.real() + value.imag() * value.imag();
  return {"projectors",
          "<beta|beta> of s, p, d Gaussians",
          norm / static_cast<double>(projectors.rows()),
          1,
          1e-6,
          16e-9 * static_cast<double>(beta.size()) / seconds,
          "GB/s"};
}

Outcome eam() {
  constexpr double lattice_constant = 3.615;
  const TightBinding copper;
  const Structure crystal = fcc(20, lattice_constant);
  const auto n = static_cast<double>(crystal.positions.size());
  Eam<Exec> eam(Exec(), copper.tabulate(), crystal.type_names);
  const auto x = upload<Exec>(crystal.positions);
  const auto types = upload<Exec>(crystal.types);
  const auto forces = allocate<Exec, double>(x.extent(0), 3);
  NeighborList<Exec> list(crystal.cell, eam.cutoff());
  list.update(Exec(), x);
  Eam<Exec>::Outputs outputs{forces};
  outputs.energy = true;
  double energy = 0;
  const double seconds = seconds_for([&] { energy = eam.compute(Exec(), x, types, list.neighbors(), outputs).energy; });
  return {"eam",      "Cleri-Rosato fcc Cu / (eV/atom)",
          energy / n, copper.fcc_energy(lattice_constant),
          1e-9,       1e-6 * n / seconds,
          "M atoms/s"};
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

}  // namespace

void run_demo(bool json) {
  if (!json)
    std::printf("Potentia %s on %s\n\n%-11s %-33s %13s %13s %8s %8s  %s\n", POTENTIA_VERSION, Exec::name(), "kernel",
                "quantity", "computed", "known", "error", "allowed", "rate");
  Json rows = Json::array();
  std::vector<std::string> wrong;
  for (const auto run : {field, radial, projectors, eam, gravity}) {
    const Outcome o = run();
    const double error = std::abs(o.computed / o.known - 1);
    if (!(error <= o.tolerance)) wrong.emplace_back(o.kernel);
    rows.push_back({{"kernel", o.kernel},
                    {"quantity", o.quantity},
                    {"computed", o.computed},
                    {"known", o.known},
                    {"tolerance", o.tolerance},
                    {"rate", o.rate},
                    {"rate_unit", o.rate_unit}});
    if (!json)
      std::printf("%-11s %-33s %13.9f %13.9f %8.0e %8.0e  %.3g %s\n", o.kernel, o.quantity, o.computed, o.known, error,
                  o.tolerance, o.rate, o.rate_unit);
  }
  if (!wrong.empty()) detail::fail("wrong results from: ", detail::joined(wrong));
  if (json) print_json({{"backend", Exec::name()}, {"kernels", rows}});
}

}  // namespace potentia::cli
