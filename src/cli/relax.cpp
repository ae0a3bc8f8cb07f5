#include <cli/frame_list.hpp>
#include <cli/runs.hpp>
#include <cli/supervisor.hpp>
#include <potentia/batch.hpp>
#include <potentia/md/lbfgs.hpp>
#include <potentia/md/shortfall.hpp>

namespace potentia::cli {
namespace {

void print_report(const RelaxReport& report, const LoadedSystem& system, std::int64_t atoms) {
  std::printf("atoms            %lld\nstyle            %s, in %s precision\n", static_cast<long long>(atoms),
              system.style.c_str(), system.precision_name());
  std::printf("converged        %s, after %lld steps\n", report.converged ? "yes" : "no",
              static_cast<long long>(report.steps));
  std::printf("energy           %.12g eV\n", report.energy);
  if (atoms > 0) std::printf("energy per atom  %.12g eV\n", report.energy / static_cast<double>(atoms));
  std::printf("largest force    %.3g eV/angstrom\n", report.fmax);
  if (!std::isnan(report.stress[0])) {
    std::printf("stress          ");
    for (const double component : report.stress) std::printf(" %.1f", component);
    std::printf(" bar (xx yy zz xy xz yz)\n");
  }
  for (int c = 0; c < 3 && report.cell.vectors != Mat3{}; ++c) {
    const Vec3& vector = report.cell.vectors[c];
    std::printf("cell vector %c    %.8f %.8f %.8f angstrom\n", "abc"[c], vector[0], vector[1], vector[2]);
  }
}

RelaxOptions relax_options(const RelaxArguments& arguments, ForcePrecision precision) {
  RelaxOptions options = setup::relaxation_cell(arguments.pressure, arguments.cell, front).applied_to(RelaxOptions{});
  options.fmax = arguments.fmax.value_or(options.fmax);
  options.skin = arguments.skin;
  options.precision = precision;
  return options;
}

double largest_residual(const RelaxReport& report) { return std::max(report.fmax, report.cell_fmax); }

Json json_of(const RelaxReport& report, std::int64_t list_builds) {
  return {{"converged", report.converged}, {"steps", report.steps},     {"force_calls", report.force_calls},
          {"energy", report.energy},       {"fmax", report.fmax},       {"stress", runs::json_stress(report.stress)},
          {"cell", report.cell.vectors},   {"list_builds", list_builds}};
}

setup::Purpose purpose_of(const RelaxArguments& arguments) {
  return {setup::Purpose::relaxation, !arguments.final_state.empty(), false, arguments.wants_data_file()};
}

constexpr double minimizer_bytes = sizeof(float) * 3 * (2 * detail::md::history_slots + 1);  // for each atom

FrameOutcome outcome_of(Relaxed found, const RelaxArguments& arguments, bool json) {
  const RelaxReport& report = found.report;
  if (std::isnan(report.energy)) return {found.error};
  FrameOutcome outcome{found.error, true, found.results.status.atom_past_table};
  const double volume = detail::md::volume_of(report.cell);
  if (json)
    outcome.values = json_of(report, found.list_builds);
  else
    outcome.row =
        formatted(" %9s %8lld %20.12g %16.10g %12.3g %14.9g %14.1f\n", report.converged ? "yes" : "no",
                  static_cast<long long>(report.steps), report.energy,
                  report.energy / static_cast<double>(std::max<std::size_t>(found.structure.positions.size(), 1)),
                  report.fmax, volume, (0 - report.stress[0] - report.stress[1] - report.stress[2]) / 3);
  outcome.state = std::move(found.structure);
  if (!arguments.columns.empty())
    outcome.results = runs::frame_results(std::move(found.results), volume, arguments.columns);
  return outcome;
}

void relax_all_frames(const RelaxArguments& arguments, bool json) {
  const auto require_room = [&](const Structure& start, const setup::Potential& potential, std::int64_t atoms) {
    runs::refuse_oversized(arguments, start, potential, atoms, minimizer_bytes);
  };
  const auto compute = [&](const FrameGroup& group) {
    const auto is_per_atom = [](const std::string& column) { return column != "forces"; };
    const BatchOptions options{std::any_of(arguments.columns.begin(), arguments.columns.end(), is_per_atom),
                               group.progress};
    std::vector<Relaxed> all = relax(runs::Exec(), group.potential, group.structures,
                                     relax_options(arguments, group.precision), arguments.steps, options);
    for (std::size_t k = 0; k < all.size(); ++k) group.give(k, outcome_of(std::move(all[k]), arguments, json));
  };
  const std::string heading = formatted(" %9s %8s %20s %16s %12s %14s %14s", "converged", "steps", "energy/eV",
                                        "per_atom/eV", "fmax/(eV/A)", "volume/A^3", "press/bar");
  const Json no_values{{"converged", false}, {"energy", nullptr}};
  run_on_all_frames(
      arguments, {"relax", purpose_of(arguments), heading, no_values, runs::part_atoms(), require_room, compute}, json);
}

}  // namespace

void run_relax(const RelaxArguments& arguments, bool json) {
  if (arguments.frames == StructureArguments::Frames::all) return relax_all_frames(arguments, json);
  RunStart start(arguments, RunRecord(arguments), purpose_of(arguments));
  runs::refuse_oversized(arguments, start.system.structure, start.system.potential, start.atoms, minimizer_bytes);
  const StateWriter writer(arguments, start);
  FinalState final_state(arguments, start, writer);
  const RelaxOptions options = relax_options(arguments, start.system.precision);
  auto run = runs::start(arguments, start, options);
  final_state.open();
  final_state.begin();
  warn_of_other_frames(arguments, start.system);

  const std::int64_t earlier_steps = start.record.relaxation_steps;
  RelaxReport report;
  const auto advance = [&](std::int64_t steps) {
    report = run.advance(runs::Exec(), steps);
    report.steps += earlier_steps;
  };
  const auto is_over = [&] { return report.converged || report.stalled || report.steps >= arguments.steps; };
  const auto save = [&] {
    if (!final_state || (is_over() && final_state.is_complete_at(start.step, report.steps))) return;
    RunRecord record = start.record;
    record.relaxation_steps = report.steps;
    record.is_unfinished = !is_over();
    final_state.write([&] { return runs::snapshot_of(run, arguments); }, record);
  };
  const auto take_steps = [&] {
    Progress progress;
    advance(0);
    const double first = largest_residual(report);
    while (!is_over() && !stop_is_requested()) {
      if (report.steps > earlier_steps && final_state.is_checkpoint_due()) save();
      progress.show("relax", std::log(first / largest_residual(report)) / std::log(first / options.fmax));
      advance(std::min(arguments.steps - report.steps, runs::slice_of(start)));
    }
    progress.clear();
    warn_past_table(run.status().atom_past_table);
  };
  const auto print_as_json = [&](const std::string& error) {
    runs::print_results(arguments, start, earlier_steps, error, json_of(report, run.list_builds()));
  };
  const auto place = [&] { return detail::concatenate("step ", report.steps); };
  supervise({take_steps, save, place, [&](bool) { return final_state.advice(); }, print_as_json}, json);

  if (json)
    print_as_json({});
  else
    print_report(report, start.system, start.atoms);
  flush_output();
  const bool can_go_on = final_state && !report.stalled;
  if (!report.converged)
    detail::fail(detail::md::shortfall(report), can_go_on ? "; continue from " + arguments.final_state : "");
}

}  // namespace potentia::cli
