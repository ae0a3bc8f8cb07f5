#include <cli/eam_system.hpp>
#include <cli/output.hpp>

#include <potentia/eam.hpp>
#include <support/transfer.hpp>

#include <nlohmann/json.hpp>

namespace potentia::cli {

void run_eam(const EamArguments& arguments, bool json) {
  using Exec = Kokkos::DefaultExecutionSpace;
  using namespace support;
  const EamSystem system = load_system(arguments);
  const Structure& structure = system.structure;
  const std::size_t n = structure.positions.size();

  const Exec exec;
  Eam<Exec> eam(exec, system.potential, structure.type_names,
                arguments.precision == "mixed" ? EamPrecision::mixed : EamPrecision::double_precision);
  const auto x = upload<Exec>(structure.positions);
  const auto force_view = allocate<Exec, double>(n, 3);
  const auto energy_view = allocate<Exec, double>(n);
  const auto virial_view = allocate<Exec, double>(n, 6);
  Eam<Exec>::Outputs outputs{force_view, energy_view, virial_view};
  outputs.energy = outputs.virial = true;
  EamTotals totals;
  blame(arguments.structure, [&] {
    NeighborList<Exec> list(structure.cell, eam.cutoff());
    list.update(exec, x);
    totals = eam.compute(exec, x, upload<Exec>(structure.types), list.neighbors(), outputs);
  });
  if (!std::isfinite(totals.energy))
    detail::fail(arguments.potentials[0], ": the tables are not finite where this structure needs them");
  warn_past_table(eam.check(exec).atom_past_table);

  const std::vector<double> forces = download(force_view);
  const std::vector<double> energies = download(energy_view);
  if (json) {
    print_json({{"n", n},
                {"style", system.style},
                {"precision", arguments.precision},
                {"energy", totals.energy},
                {"virial", totals.virial},
                {"forces", json_rows(forces, 3)},
                {"energies", energies},
                {"virials", json_rows(download(virial_view), 6)}});
    return;
  }
  double largest = 0;
  for (std::size_t i = 0; i < n; ++i)
    largest = std::fmax(largest, std::hypot(forces[3 * i], forces[3 * i + 1], forces[3 * i + 2]));
  std::printf("atoms            %zu\nstyle            %s, in %s precision\n", n, system.style.c_str(),
              arguments.precision.c_str());
  std::printf("energy           %.12g eV\n", totals.energy);
  if (n > 0) std::printf("energy per atom  %.12g eV\n", totals.energy / static_cast<double>(n));
  std::printf("largest force    %.6g eV/angstrom\nvirial          ", largest);
  for (const double component : totals.virial) std::printf(" %.8g", component);
  std::printf(" eV (xx yy zz xy xz yz)\n");
  if (!arguments.per_atom) return;
  std::printf("\n%8s %-7s %16s %16s %16s %16s\n", "atom", "element", "energy/eV", "fx/(eV/A)", "fy/(eV/A)",
              "fz/(eV/A)");
  for (std::size_t i = 0; i < n; ++i)
    std::printf("%8zu %-7s %16.9f %16.9f %16.9f %16.9f\n", i, structure.type_names[structure.types[i]].c_str(),
                energies[i], forces[3 * i], forces[3 * i + 1], forces[3 * i + 2]);
}

}  // namespace potentia::cli
