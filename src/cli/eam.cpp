#include <cli/loaded_system.hpp>
#include <cli/output.hpp>
#include <cli/ranks.hpp>

#include <setup/force_fields.hpp>
#include <support/transfer.hpp>

#include <nlohmann/json.hpp>

#ifdef POTENTIA_HAS_MPI
#include <potentia/mpi.hpp>
#endif

namespace potentia::cli {

namespace {

using Exec = Kokkos::DefaultExecutionSpace;

/// Per-atom values are flat, and on rank 0 alone.
struct Results {
  ForceTotals totals;
  ForceStatus status;
  std::vector<double> forces, energies, virials;
};

Results evaluate(const LoadedSystem& system) {
  using namespace support;
  const Exec exec;
  const Structure& structure = system.structure;
#ifdef POTENTIA_HAS_MPI
  if (ranks::count() > 1) {
    const auto own = mpi::evaluate(MPI_COMM_WORLD, exec, system.potential, own_share(structure), system.precision);
    const auto gathered = [](const auto& rows) {
      const auto* first = reinterpret_cast<const double*>(rows.data());
      return ranks::gathered(std::vector(first, reinterpret_cast<const double*>(rows.data() + rows.size())));
    };
    return {own.totals, own.status, gathered(own.forces), gathered(own.energies), gathered(own.virials)};
  }
#endif
  const std::size_t n = structure.positions.size();
  const auto field = setup::force_field_of(exec, system.potential, structure.type_names, system.precision);
  const auto x = upload<Exec>(structure.positions);
  const auto forces = allocate<Exec, double>(n, 3), virials = allocate<Exec, double>(n, 6);
  const auto energies = allocate<Exec, double>(n);
  ForceOutputs<Exec> outputs{forces, energies, virials};
  outputs.energy = outputs.virial = true;
  NeighborList<Exec> list(structure.cell, field->needs().reach, 0, field->needs().list);
  list.update(exec, x);
  const auto types = upload<Exec>(structure.types);
  const ForceTotals totals = detail::evaluate_at_once(exec, *field, x, types, list.neighbors(), outputs);
  return {totals, field->check(exec), download(forces), download(energies), download(virials)};
}

}  // namespace

void run_eam(const MetalArguments& arguments, bool json) {
  const LoadedSystem system = load_system(arguments);
  const Structure& structure = system.structure;
  const std::size_t n = structure.positions.size();
  Results results;
  blame(arguments.structure, [&] { results = evaluate(system); });
  if (ranks::rank() > 0) return;
  const auto& [totals, status, forces, energies, virials] = results;
  warn_past_table(status.atom_past_table);

  if (json) {
    print_json({{"n", n},
                {"style", system.style},
                {"precision", system.precision_name()},
                {"energy", totals.energy},
                {"virial", totals.virial},
                {"forces", json_rows(forces, 3)},
                {"energies", energies},
                {"virials", json_rows(virials, 6)}});
    return;
  }
  double largest = 0;
  for (std::size_t i = 0; i < n; ++i)
    largest = std::fmax(largest, std::hypot(forces[3 * i], forces[3 * i + 1], forces[3 * i + 2]));
  std::printf("atoms            %zu\nstyle            %s, in %s precision\n", n, system.style.c_str(),
              system.precision_name());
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
