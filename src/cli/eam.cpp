#include <cli/frame_list.hpp>
#include <cli/runs.hpp>
#include <potentia/batch.hpp>
#include <support/transfer.hpp>

namespace potentia::cli {

namespace {

using Exec = Kokkos::DefaultExecutionSpace;

/// Per-atom values are flat, and on rank 0 alone.
struct Results {
  ForceTotals totals;
  ForceStatus status;
  std::vector<double> forces, energies, virials;
};

template <class Row>
std::vector<double> flattened(const std::vector<Row>& rows) {
  return {reinterpret_cast<const double*>(rows.data()), reinterpret_cast<const double*>(rows.data() + rows.size())};
}

Results evaluate(const LoadedSystem& system) {
  using namespace support;
  const Exec exec;
  const Structure& structure = system.structure;
#ifdef POTENTIA_HAS_MPI
  if (ranks::count() > 1) {
    const auto own = mpi::evaluate(MPI_COMM_WORLD, exec, system.potential, own_share(structure), system.precision);
    const auto gathered = [](const auto& rows) { return ranks::gathered(flattened(rows)); };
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

Json json_of(const Results& results) {
  return {{"energy", results.totals.energy},
          {"virial", results.totals.virial},
          {"forces", json_rows(results.forces, 3)},
          {"energies", results.energies},
          {"virials", json_rows(results.virials, 6)}};
}

double largest_force(const std::vector<double>& forces) {
  double largest = 0;
  for (std::size_t i = 0; i < forces.size(); i += 3)
    largest = std::fmax(largest, std::hypot(forces[i], forces[i + 1], forces[i + 2]));
  return largest;
}

/// Passes the table of --per-atom to print(), a line at a time.
void list_atoms(const Structure& structure, const Results& results,
                const std::function<void(const std::string&)>& print) {
  print(formatted("\n%8s %-7s %16s %16s %16s %16s\n", "atom", "element", "energy/eV", "fx/(eV/A)", "fy/(eV/A)",
                  "fz/(eV/A)"));
  const std::vector<double>& forces = results.forces;
  for (std::size_t i = 0; i < structure.types.size(); ++i)
    print(formatted("%8zu %-7s %16.9f %16.9f %16.9f %16.9f\n", i, structure.type_names[structure.types[i]].c_str(),
                    results.energies[i], forces[3 * i], forces[3 * i + 1], forces[3 * i + 2]));
}

FrameOutcome outcome_of(const Structure& structure, const Evaluated& found, bool per_atom, bool json) {
  if (!found.error.empty()) return {found.error};
  const ForceResults& own = found.results;
  const Results results{own.totals, own.status, flattened(own.forces), own.energies, flattened(own.virials)};
  FrameOutcome outcome{{}, true, own.status.atom_past_table};
  if (json) {
    outcome.values = json_of(results);
    return outcome;
  }
  const auto atoms = static_cast<double>(std::max<std::size_t>(structure.types.size(), 1));
  outcome.row =
      formatted(" %20.12g %16.10g %12.6g", own.totals.energy, own.totals.energy / atoms, largest_force(results.forces));
  for (const double component : own.totals.virial) outcome.row += formatted(" %14.8g", component);
  outcome.row += '\n';
  if (!per_atom) return outcome;
  list_atoms(structure, results, [&](const std::string& line) { outcome.row += line; });
  outcome.row += '\n';
  return outcome;
}

void evaluate_all_frames(const MetalArguments& arguments, bool json) {
  RunArguments without_outputs;
  static_cast<MetalArguments&>(without_outputs) = arguments;
  const auto compute = [&](const FrameGroup& group) {
    const std::vector<Evaluated> all = potentia::evaluate(Exec(), group.potential, group.structures, group.precision,
                                                          {json || arguments.per_atom, group.progress});
    for (std::size_t k = 0; k < all.size(); ++k)
      group.give(k, outcome_of(group.structures[k], all[k], arguments.per_atom, json));
  };
  std::string heading = formatted(" %20s %16s %12s", "energy/eV", "per_atom/eV", "fmax/(eV/A)");
  for (const char* axes : {"xx", "yy", "zz", "xy", "xz", "yz"}) heading += formatted("   virial_%s/eV", axes);
  run_on_all_frames(without_outputs, {"eam", {}, heading, {{"energy", nullptr}}, runs::part_atoms(), {}, compute},
                    json);
}

}  // namespace

void run_eam(const MetalArguments& arguments, bool json) {
  if (arguments.frames == StructureArguments::Frames::all) return evaluate_all_frames(arguments, json);
  const LoadedSystem system = load_system(arguments);
  const Structure& structure = system.structure;
  const std::size_t n = structure.positions.size();
  Results results;
  blame(arguments.structure, [&] { results = evaluate(system); });
  if (ranks::rank() > 0) return;
  const ForceTotals& totals = results.totals;
  warn_of_other_frames(arguments, system);
  warn_past_table(results.status.atom_past_table);

  if (json) {
    Json all{{"n", n}, {"style", system.style}, {"precision", system.precision_name()}};
    Json values = json_of(results);
    for (const auto& item : values.items()) all[item.key()] = std::move(item.value());
    return print_json(with_frame(std::move(all), system));
  }
  std::printf("atoms            %zu\nstyle            %s, in %s precision\n", n, system.style.c_str(),
              system.precision_name());
  std::printf("energy           %.12g eV\n", totals.energy);
  if (n > 0) std::printf("energy per atom  %.12g eV\n", totals.energy / static_cast<double>(n));
  std::printf("largest force    %.6g eV/angstrom\nvirial          ", largest_force(results.forces));
  for (const double component : totals.virial) std::printf(" %.8g", component);
  std::printf(" eV (xx yy zz xy xz yz)\n");
  if (arguments.per_atom)
    list_atoms(structure, results, [](const std::string& line) { std::fputs(line.c_str(), stdout); });
}

}  // namespace potentia::cli
