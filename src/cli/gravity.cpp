#include <cli/commands.hpp>
#include <cli/gravity_report.hpp>
#include <cli/inputs.hpp>
#include <cli/output.hpp>
#include <cli/ranks.hpp>

#include <potentia/gravity.hpp>
#include <setup/idle_options.hpp>
#include <support/transfer.hpp>

#ifdef POTENTIA_HAS_MPI
#include <potentia/mpi.hpp>
#endif

#include <utility>

namespace potentia::cli {
namespace {

using Exec = Kokkos::DefaultExecutionSpace;
using Particles = Gravity<Exec>::Particles;
using Field = Gravity<Exec>::Field;

std::int64_t coincident_pairs_of(Gravity<Exec>& gravity) { return gravity.coincident_pairs(Exec()); }
#ifdef POTENTIA_HAS_MPI
std::int64_t coincident_pairs_of(mpi::Gravity<Exec>& gravity) { return gravity.coincident_pairs(); }
#endif

/// Fills in the report's energy, and `field` unless that is empty.
void sum_views(GravityOptions options, const Particles& particles, const Field& field, GravityReport& report) {
  std::optional<Progress> progress(std::in_place);
  const char* task = "energy";
  options.progress = [&](double fraction) { progress->show(task, fraction); };
  const auto begin_fields = [&] { progress.emplace(), task = "fields"; };
  const auto sum_with = [&](auto gravity) {
    const bool at_once = field.potential && options.method == GravityMethod::fmm;
    if (at_once) begin_fields();
    report.energy = at_once ? gravity.energy_and_field(Exec(), particles, field) : gravity.energy(Exec(), particles);
    report.coincident = coincident_pairs_of(gravity);
    report.used_fmm = gravity.method_used() == GravityMethod::fmm;
    begin_fields();
    if (field.potential && !at_once) gravity.field(Exec(), particles, field);
  };
#ifdef POTENTIA_HAS_MPI
  if (ranks::count() > 1) return sum_with(mpi::Gravity<Exec>(MPI_COMM_WORLD, options));
#endif
  sum_with(Gravity<Exec>(options));
}

/// Takes this rank's share of the particles, and leaves their fields in the report.
void sum(ParticleTable table, const GravityOptions& options, bool wants_fields, GravityReport& report) {
  using namespace support;
  if (!report.has_jerk) table.velocities = std::vector<Vec3>();
  const auto mass = upload<Exec>(std::exchange(table.masses, {}));
  const auto position = upload<Exec>(std::exchange(table.positions, {}));
  const auto velocity = upload<Exec>(std::exchange(table.velocities, {}));
  const auto softening = upload<Exec>(std::exchange(table.softenings, {}));
  Particles particles{mass, position};
  if (report.has_jerk) particles.velocity = velocity;
  if (report.has_own_softenings) particles.softening = softening;

  const std::size_t rows = wants_fields ? mass.size() : 0;
  const auto potential = allocate<Exec, double>(rows);
  const auto acceleration = allocate<Exec, double>(rows, 3), jerk = allocate<Exec, double>(velocity.extent(0), 3);
  Field field;
  if (wants_fields) field = {potential, acceleration};
  if (report.has_jerk) field.jerk = jerk;
  sum_views(options, particles, field, report);
  report.potential = download(potential);
  report.acceleration = download(acceleration);
  report.jerk = download(jerk);
}

/// What the file has a say in comes from the report.
GravityOptions options_of(const GravityArguments& arguments, const GravityReport& report) {
  GravityOptions options{report.units.G, report.softening};
  options.precision = setup::gravity_precisions.at(arguments.precision.value_or("double"));
  options.method = setup::gravity_methods.at(arguments.method.value_or("direct"));
  options.tolerance = arguments.tolerance.value_or(options.tolerance);
  options.kernel = setup::gravity_kernels.at(report.kernel);
  return options;
}

/// Also notes in the report what follows from the file alone.
ParticleTable read_table(const GravityArguments& arguments, GravityReport& report) {
  setup::ParticleSystem system = setup::load_particles(arguments.file, arguments.input(), front);
  report.softening = system.softening;
  report.kernel = arguments.kernel.value_or(system.kernel.value_or("plummer"));
  if (system.kernel && report.kernel != *system.kernel)
    warn(detail::concatenate(arguments.file, ": its kernel, ", *system.kernel,
                             ", is not used, since --kernel is given"));
  ParticleTable& table = system.table;
  const bool is_fmm = arguments.method == "fmm";
  const bool has_velocities = ranks::any(!table.velocities.empty());
  report.has_own_softenings = ranks::any(!table.softenings.empty());
  setup::check_gravity_options({is_fmm, arguments.precision.has_value(), report.kernel == "spline",
                                report.softening > 0 || report.has_own_softenings, arguments.tolerance},
                               front);
  if (is_fmm && arguments.wants_fields() && has_velocities)
    warn("--method fmm leaves out the jerks, which only the direct sum gives");
  report.units = units_in_report(system, arguments);
  report.columns = table.columns;
  report.n = ranks::shares().counts(table.masses.size()).all;
  report.format = table.format;
  report.has_jerk = arguments.wants_fields() && !is_fmm && (has_velocities || report.n == 0);
  if (has_velocities || report.n == 0) report.kinetic = kinetic_energy(table);
  return std::move(table);
}

}  // namespace

void run_gravity(const GravityArguments& arguments, bool json) {
  require_same_file(arguments.file);
  ranks::on_first([&] { refuse_overwriting("--output", arguments.output, "particle table", arguments.file); });
  GravityReport report;
  ParticleTable table = read_table(arguments, report);
  std::optional<OutputFile> output;
  if (!arguments.output.empty()) ranks::on_first([&] { output.emplace(arguments.output); });
  const GravityOptions options = options_of(arguments, report);
  if (options.method == GravityMethod::fmm) report.tolerance = options.tolerance;
  sum(std::move(table), options, arguments.wants_fields(), report);

  if (ranks::any(!report.is_finite())) detail::fail(arguments.file, ": in these units the results overflow a double");
  if (report.coincident > 0)
    warn(detail::concatenate(report.coincident, " coincident pair", report.coincident > 1 ? "s" : "",
                             " of particles left out of the sums"));
  if (!arguments.output.empty()) write_fields(output, arguments.output, report);
  print_report(report, arguments, json);
}

}  // namespace potentia::cli
