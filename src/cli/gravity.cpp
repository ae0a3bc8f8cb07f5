#include <cli/commands.hpp>
#include <cli/gravity_report.hpp>
#include <cli/inputs.hpp>
#include <cli/output.hpp>
#include <cli/ranks.hpp>

#include <potentia/gravity.hpp>
#include <support/transfer.hpp>

#ifdef POTENTIA_HAS_MPI
#include <potentia/mpi.hpp>
#endif

namespace potentia::cli {
namespace {

using Exec = Kokkos::DefaultExecutionSpace;
using Particles = Gravity<Exec>::Particles;
using Field = Gravity<Exec>::Field;

/// Fills in the report's energy, and `field` unless that is empty.
void sum_views(GravityOptions options, const Particles& particles, const Field& field, GravityReport& report) {
  std::optional<Progress> progress(std::in_place);
  const char* task = "energy";
  options.progress = [&](double fraction) { progress->show(task, fraction); };
  const auto begin_fields = [&] { progress.emplace(), task = "fields"; };
#ifdef POTENTIA_HAS_MPI
  if (ranks::count() > 1) {
    mpi::Gravity<Exec> gravity(MPI_COMM_WORLD, options);
    report.energy = gravity.energy(Exec(), particles);
    report.coincident = gravity.coincident_pairs();
    begin_fields();
    if (field.potential) gravity.field(Exec(), particles, field);
    return;
  }
#endif
  Gravity<Exec> gravity(options);
  const bool at_once = field.potential && options.method == GravityMethod::fmm;
  if (at_once) begin_fields();
  report.energy = at_once ? gravity.energy_and_field(Exec(), particles, field) : gravity.energy(Exec(), particles);
  report.coincident = gravity.coincident_pairs(Exec());
  report.used_fmm = gravity.method_used() == GravityMethod::fmm;
  begin_fields();
  if (field.potential && !at_once) gravity.field(Exec(), particles, field);
}

/// Takes the particles from rank 0's table, and leaves the fields in its report.
void sum(ParticleTable table, const GravityOptions& options, bool wants_fields, GravityReport& report) {
  using namespace support;
  const bool with_jerk = ranks::any(report.has_jerk);
  if (!with_jerk) table.velocities = std::vector<Vec3>();
  const auto mass = upload<Exec>(ranks::dealt(std::move(table.masses)));
  const auto position = upload<Exec>(ranks::dealt(std::move(table.positions)));
  const auto velocity = upload<Exec>(ranks::dealt(std::move(table.velocities)));
  const auto softening = upload<Exec>(ranks::dealt(std::move(table.softenings)));
  Particles particles{mass, position};
  if (with_jerk) particles.velocity = velocity;
  if (ranks::any(report.has_own_softenings)) particles.softening = softening;

  const std::size_t rows = wants_fields ? mass.size() : 0;
  const auto potential = allocate<Exec, double>(rows);
  const auto acceleration = allocate<Exec, double>(rows, 3), jerk = allocate<Exec, double>(velocity.extent(0), 3);
  Field field;
  if (wants_fields) field = {potential, acceleration};
  if (with_jerk) field.jerk = jerk;
  sum_views(options, particles, field, report);
  report.potential = ranks::gathered(download(potential));
  report.acceleration = ranks::gathered(download(acceleration));
  report.jerk = ranks::gathered(download(jerk));
}

GravityOptions options_of(const GravityArguments& arguments, double G) {
  GravityOptions options{G, arguments.softening.value_or(0)};
  if (arguments.precision == "fast") options.precision = GravityPrecision::fast;
  if (arguments.method == "fmm") options.method = GravityMethod::fmm;
  if (arguments.tolerance) options.tolerance = *arguments.tolerance;
  if (arguments.kernel == "spline") options.kernel = GravityKernel::spline;
  return options;
}

/// Of options and columns that will not have the effect that they seem to have.
void warn_of_idle_input(const GravityArguments& arguments, const ParticleTable& table) {
  if (arguments.softening && !table.softenings.empty())
    warn(arguments.file + ": its softening column is not used, since --softening is given");
  if (arguments.kernel == "spline" && (arguments.softening ? *arguments.softening == 0 : table.softenings.empty()))
    warn("--kernel spline has no effect without a softening");
  if (arguments.method != "fmm") {
    if (arguments.tolerance) warn("--tolerance has no effect without --method fmm");
    return;
  }
  if (arguments.precision) warn("--precision has no effect with --method fmm; --tolerance sets its error");
  if (arguments.wants_fields() && !table.velocities.empty())
    warn("--method fmm leaves out the jerks, which only the direct sum gives");
  if (ranks::count() > 1)
    warn("on several ranks --method fmm takes the direct sum; run it as one process");
  else if (arguments.tolerance && *arguments.tolerance < 1e-6)
    warn("with a tolerance below 1e-6, --method fmm takes the direct sum");
}

/// Also notes in the report what follows from the file alone.
ParticleTable read_table(const GravityArguments& arguments, GravityReport& report) {
  std::optional<ParticleFormat> format;
  if (!arguments.format.empty()) format = particle_formats.at(arguments.format);
  detail::io::particles::TableFile file = detail::io::particles::read_table_file(arguments.file, format);
  report.units = settle_units(file, arguments);
  warn_of(file.warnings);
  ParticleTable& table = file.table;
  warn_of_idle_input(arguments, table);
  if (arguments.softening) table.softenings.clear();
  report.n = table.masses.size();
  report.format = table.format;
  report.has_own_softenings = !table.softenings.empty();
  report.has_jerk = arguments.wants_fields() && arguments.method != "fmm" && table.velocities.size() == report.n;
  report.kinetic = kinetic_energy(table);
  return std::move(table);
}

}  // namespace

void run_gravity(const GravityArguments& arguments, bool json) {
  require_same_file(arguments.file);
  ParticleTable table;
  GravityReport report;
  std::optional<OutputFile> output;
  if (ranks::rank() == 0) {
    refuse_overwriting("--output", arguments.output, "particle table", arguments.file);
    table = read_table(arguments, report);
    if (!arguments.output.empty()) output.emplace(arguments.output);
  }
  const GravityOptions options = options_of(arguments, ranks::from_first(report.units.G));
  if (options.method == GravityMethod::fmm) report.tolerance = options.tolerance;
  sum(std::move(table), options, arguments.wants_fields(), report);
  if (ranks::rank() > 0) return;

  if (!report.is_finite()) detail::fail(arguments.file, ": in these units the results overflow a double");
  if (report.coincident > 0)
    warn(detail::concatenate(report.coincident, " coincident pair", report.coincident > 1 ? "s" : "",
                             " of particles left out of the sums"));
  if (output) write_fields(*output, arguments.output, report);
  print_report(report, arguments, json);
}

}  // namespace potentia::cli
