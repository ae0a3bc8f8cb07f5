#include <cli/commands.hpp>
#include <cli/output.hpp>

#include <potentia/gravity.hpp>
#include <support/transfer.hpp>

#include <nlohmann/json.hpp>

#include <algorithm>

namespace potentia::cli {
namespace {

using Exec = Kokkos::DefaultExecutionSpace;

constexpr double amuse_G = 6.67428e-11;  // AMUSE is what labels files in SI, and this is its value

struct Fields {
  std::vector<double> potential, acceleration, jerk;
};

Fields sum_fields(Gravity<Exec>& gravity, const Gravity<Exec>::Particles& particles, std::size_t n) {
  using namespace support;
  const auto potential = allocate<Exec, double>(n);
  const auto acceleration = allocate<Exec, double>(n, 3);
  const auto jerk = allocate<Exec, double>(particles.velocity ? n : 0, 3);
  Gravity<Exec>::Field field{potential, acceleration};
  if (particles.velocity) field.jerk = jerk;
  gravity.field(Exec(), particles, field);
  return {download(potential), download(acceleration), download(jerk)};
}

std::string table_of(const Fields& fields) {
  std::string text = fields.jerk.empty() ? "# potential ax ay az\n" : "# potential ax ay az jx jy jz\n";
  const auto append = [&](const char* format, double value) {
    char digits[32];
    text.append(digits, std::snprintf(digits, sizeof(digits), format, value));
  };
  for (std::size_t i = 0; i < fields.potential.size(); ++i) {
    append("% .16e", fields.potential[i]);
    for (const auto* vectors : {&fields.acceleration, &fields.jerk})
      for (std::size_t c = 0; c < 3 && !vectors->empty(); ++c) append(" % .16e", (*vectors)[3 * i + c]);
    text += '\n';
  }
  return text;
}

/// NaN without velocities.
double kinetic_energy(const ParticleTable& table) {
  if (table.velocities.size() != table.masses.size()) return NAN;
  long double sum = 0;
  for (std::size_t i = 0; i < table.masses.size(); ++i)
    for (const long double v : table.velocities[i]) sum += table.masses[i] * v * v / 2;
  return static_cast<double>(sum);
}

void print_quantity(const char* name, double value, const char* unit) {
  if (std::isnan(value))
    std::printf("%-19s undefined\n", name);
  else
    std::printf("%-19s %.15g%s\n", name, value, unit);
}

}  // namespace

void run_gravity(const GravityArguments& arguments, bool json) {
  std::optional<ParticleFormat> format;
  if (!arguments.format.empty()) format = particle_formats.at(arguments.format);
  const ParticleTable table = read_particles(arguments.file, format);
  const std::size_t n = table.masses.size();
  std::optional<OutputFile> output;
  if (!arguments.output.empty()) output.emplace(arguments.output);

  std::optional<Progress> progress;
  const char* task = "energy";
  const GravityOptions options{
      arguments.G.value_or(table.in_si_units ? amuse_G : 1), arguments.softening,
      arguments.precision == "fast" ? GravityPrecision::fast : GravityPrecision::double_precision,
      [&](double fraction) { progress->show(task, fraction); }};
  Gravity<Exec> gravity(options);
  const auto mass = support::upload<Exec>(table.masses);
  const auto position = support::upload<Exec>(table.positions);
  const auto velocity = support::upload<Exec>(table.velocities);
  Gravity<Exec>::Particles particles{mass, position};
  if (table.velocities.size() == n) particles.velocity = velocity;

  progress.emplace();
  const double energy = gravity.energy(Exec(), particles);
  const std::int64_t coincident = gravity.coincident_pairs(Exec());
  progress.emplace();
  task = "fields";
  const Fields fields = arguments.per_particle || output ? sum_fields(gravity, particles, n) : Fields{};
  progress.reset();

  const double kinetic = kinetic_energy(table);
  const double ratio = energy == 0 ? NAN : kinetic / std::abs(energy);
  for (const auto& values :
       {{energy, std::isnan(kinetic) ? 0 : kinetic}, fields.potential, fields.acceleration, fields.jerk})
    if (!std::all_of(values.begin(), values.end(), [](double value) { return std::isfinite(value); }))
      detail::fail(arguments.file, ": in these units the results overflow a double");
  if (coincident > 0)
    report(detail::concatenate("warning: ", coincident, " coincident pair", coincident > 1 ? "s" : "",
                               " of particles left out of the sums"));
  if (output) {
    output->write(table_of(fields));
    output->publish();
  }

  const std::string format_name = name_of(table.format, particle_formats);
  if (json) {
    Json result = {{"n", n},
                   {"format", format_name},
                   {"precision", arguments.precision},
                   {"G", options.G},
                   {"softening", options.softening},
                   {"potential_energy", energy},
                   {"kinetic_energy", kinetic},
                   {"virial_ratio", ratio},
                   {"coincident_pairs", coincident}};
    if (arguments.per_particle) {
      result["potential"] = fields.potential;
      result["acceleration"] = json_rows(fields.acceleration, 3);
      result["jerk"] = particles.velocity ? json_rows(fields.jerk, 3) : Json();
    }
    print_json(result);
    return;
  }
  const char* unit = table.in_si_units ? " J" : " (in the file's units)";
  std::printf("particles           %zu\nformat              %s, in %s precision\n", n, format_name.c_str(),
              arguments.precision.c_str());
  print_quantity("G", options.G,
                 table.in_si_units ? " m^3/(kg s^2)"
                 : arguments.G     ? ""
                                   : " (the default; --G sets it)");
  print_quantity("softening", options.softening, table.in_si_units ? " m" : "");
  print_quantity("potential energy W", energy, unit);
  print_quantity("kinetic energy K", kinetic, unit);
  print_quantity("virial ratio K/|W|", ratio, "");
  if (arguments.per_particle) std::printf("\n%s", table_of(fields).c_str());
}

}  // namespace potentia::cli
