#include <cli/runs.hpp>
#include <cli/supervisor.hpp>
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

}  // namespace

void run_relax(const RelaxArguments& arguments, bool json) {
  RunStart start(arguments, RunRecord(arguments),
                 {setup::Purpose::relaxation, !arguments.final_state.empty(), false, arguments.wants_data_file()});
  runs::refuse_oversized(arguments, start, sizeof(float) * 6 * detail::md::history_slots);
  const StateWriter writer(arguments, start);
  FinalState final_state(arguments, start, writer);
  const RelaxOptions options = relax_options(arguments, start.system.precision);
  auto run = runs::start(arguments, start, options);
  final_state.open();
  final_state.begin();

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
