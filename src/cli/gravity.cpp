#include <cli/commands.hpp>
#include <cli/gravity_units.hpp>
#include <cli/inputs.hpp>
#include <cli/output.hpp>
#include <cli/output_file.hpp>
#include <cli/ranks.hpp>

#include <potentia/gravity.hpp>
#include <support/transfer.hpp>

#include <nlohmann/json.hpp>

#include <algorithm>

#ifdef POTENTIA_HAS_MPI
#include <potentia/mpi.hpp>
#endif

namespace potentia::cli {
namespace {

using Exec = Kokkos::DefaultExecutionSpace;

struct Fields {
  std::vector<double> potential, acceleration, jerk;
};

struct Sums {
  double energy = 0;
  std::int64_t coincident = 0;
  Fields fields;  // on rank 0 alone
};

/// Takes the particles from rank 0's table. `exec` is there for a Summer that needs it to count coincident pairs.
template <class Summer, class... MaybeExec>
Sums sum_with(Summer gravity, ParticleTable table, bool wants_fields, const std::function<void(const char*)>& begin,
              const MaybeExec&... exec) {
  using namespace support;
  const bool moving = ranks::any(!table.velocities.empty() || (ranks::rank() == 0 && table.masses.empty()));
  const auto mass = upload<Exec>(ranks::dealt(std::move(table.masses)));
  const auto position = upload<Exec>(ranks::dealt(std::move(table.positions)));
  const auto velocity = upload<Exec>(ranks::dealt(std::move(table.velocities)));
  Gravity<Exec>::Particles particles{mass, position};
  if (moving) particles.velocity = velocity;
  begin("energy");
  Sums sums{gravity.energy(Exec(), particles), gravity.coincident_pairs(exec...), {}};
  if (!wants_fields) return sums;

  const auto potential = allocate<Exec, double>(mass.size());
  const auto acceleration = allocate<Exec, double>(mass.size(), 3),
             jerk = allocate<Exec, double>(velocity.extent(0), 3);
  Gravity<Exec>::Field field{potential, acceleration};
  if (moving) field.jerk = jerk;
  begin("fields");
  gravity.field(Exec(), particles, field);
  sums.fields = {ranks::gathered(download(potential)), ranks::gathered(download(acceleration)),
                 ranks::gathered(download(jerk))};
  return sums;
}

Sums sum(ParticleTable table, GravityOptions options, bool wants_fields) {
  std::optional<Progress> progress;
  const char* task = nullptr;
  options.progress = [&](double fraction) { progress->show(task, fraction); };
  const auto begin = [&](const char* next) { progress.emplace(), task = next; };
#ifdef POTENTIA_HAS_MPI
  if (ranks::count() > 1)
    return sum_with(mpi::Gravity<Exec>(MPI_COMM_WORLD, options), std::move(table), wants_fields, begin);
#endif
  return sum_with(Gravity<Exec>(options), std::move(table), wants_fields, begin, Exec());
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
  require_same_file(arguments.file);
  ParticleTable table;
  GravityUnits units;
  std::optional<OutputFile> output;
  if (ranks::rank() == 0) {
    refuse_overwriting("--output", arguments.output, "particle table", arguments.file);
    detail::io::TextFile text(arguments.file);
    detail::io::particles::TableFile file = detail::io::particles::read_table_file(text, format);
    warn_of(file.warnings);
    units = settle_units(file, arguments);
    table = std::move(file.table);
    if (!arguments.output.empty()) output.emplace(arguments.output);
  }
  const std::size_t n = table.masses.size();
  const double kinetic = kinetic_energy(table);
  const std::string format_name = name_of(table.format, particle_formats);

  const GravityOptions options{
      ranks::from_first(units.G), arguments.softening,
      arguments.precision == "fast" ? GravityPrecision::fast : GravityPrecision::double_precision};
  const auto [energy, coincident, fields] =
      sum(std::move(table), options, arguments.per_particle || !arguments.output.empty());
  if (ranks::rank() > 0) return;
  const double ratio = energy == 0 ? NAN : kinetic / std::abs(energy);
  for (const auto& values :
       {{energy, std::isnan(kinetic) ? 0 : kinetic}, fields.potential, fields.acceleration, fields.jerk})
    if (!std::all_of(values.begin(), values.end(), [](double value) { return std::isfinite(value); }))
      detail::fail(arguments.file, ": in these units the results overflow a double");
  if (coincident > 0)
    warn(detail::concatenate(coincident, " coincident pair", coincident > 1 ? "s" : "",
                             " of particles left out of the sums"));
  if (output) {
    output->write(table_of(fields));
    output->publish();
  }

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
      result["jerk"] = std::isnan(kinetic) ? Json() : json_rows(fields.jerk, 3);
    }
    print_json(result);
    return;
  }
  std::printf("particles           %zu\nformat              %s, in %s precision\n", n, format_name.c_str(),
              arguments.precision.c_str());
  print_quantity("G", options.G, units.of_G.c_str());
  print_quantity("softening", options.softening, units.of_length.c_str());
  print_quantity("potential energy W", energy, units.of_energy.c_str());
  print_quantity("kinetic energy K", kinetic, units.of_energy.c_str());
  print_quantity("virial ratio K/|W|", ratio, "");
  if (arguments.per_particle) std::printf("\n%s", table_of(fields).c_str());
}

}  // namespace potentia::cli
