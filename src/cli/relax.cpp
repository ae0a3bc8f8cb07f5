#include <cli/interrupt.hpp>
#include <cli/runs.hpp>
#include <potentia/md/lbfgs.hpp>
#include <potentia/md/shortfall.hpp>

namespace potentia::cli {
namespace {

void print_report(const RelaxReport& report, const EamSystem& system, std::int64_t atoms) {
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

double largest_residual(const RelaxReport& report) { return std::max(report.fmax, report.cell_fmax); }

}  // namespace

void run_relax(const RelaxArguments& arguments, bool json) {
  const bool has_final_state = !arguments.final_state.empty();
  EamSystem system =
      load_system(arguments, {setup::Purpose::relaxation, has_final_state, false, arguments.wants_data_file()});
  const std::int64_t atoms = replicated_size(system.structure, arguments.replicate);
  runs::refuse_oversized(system, atoms, arguments.skin, sizeof(float) * 6 * detail::md::history_slots);
  StateWriter writer(arguments, system, atoms, false);
  const RelaxOptions options{arguments.fmax.value_or(RelaxOptions{}.fmax), setup::cell_freedoms.at(arguments.cell),
                             arguments.pressure.value_or(0), arguments.skin, system.precision};
  const runs::Exec exec;
  auto run = runs::start(arguments, system, options);
  system.structure = {};  // the run has its own copy
  writer.open();

  catch_interrupts();
  Progress progress;
  RelaxReport report = run.advance(exec, 0);
  const double first = largest_residual(report);
  while (!report.converged && !report.stalled && report.steps < arguments.steps && !ranks::any(interrupted())) {
    progress.show("relax", std::log(first / largest_residual(report)) / std::log(first / options.fmax));
    report = run.advance(exec, std::min(arguments.steps - report.steps, runs::slice_of(atoms)));
  }
  progress.clear();
  warn_past_table(run.status().atom_past_table);

  if (has_final_state) writer.write_final_state(runs::snapshot_of(run, arguments));
  const std::string advice = has_final_state ? "; continue from " + arguments.final_state : "";
  if (ranks::any(stop_catching_interrupts())) detail::fail("interrupted at step ", report.steps, advice);
  if (json)
    print_json({{"n", atoms},
                {"style", system.style},
                {"precision", system.precision_name()},
                {"ranks", ranks::count()},
                {"converged", report.converged},
                {"steps", report.steps},
                {"force_calls", report.force_calls},
                {"energy", report.energy},
                {"fmax", report.fmax},
                {"stress", runs::json_stress(report.stress)},
                {"cell", report.cell.vectors},
                {"list_builds", run.list_builds()}});
  else
    print_report(report, system, atoms);
  flush_output();
  if (!report.converged) detail::fail(detail::md::shortfall(report), report.stalled ? "" : advice);
}

}  // namespace potentia::cli
