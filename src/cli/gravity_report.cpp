#include <cli/gravity_report.hpp>

#include <cli/output.hpp>
#include <cli/ranks.hpp>

#include <nlohmann/json.hpp>

#include <algorithm>
#include <filesystem>

namespace potentia::cli {
namespace {

std::size_t row_width(const GravityReport& report) { return report.jerk.empty() ? 4 : 7; }

std::vector<double> rows_of(const GravityReport& report) {
  std::vector<double> rows;
  rows.reserve(report.potential.size() * row_width(report));
  for (std::size_t i = 0; i < report.potential.size(); ++i) {
    rows.push_back(report.potential[i]);
    for (const auto* vectors : {&report.acceleration, &report.jerk})
      for (std::size_t c = 0; c < 3 && !vectors->empty(); ++c) rows.push_back((*vectors)[3 * i + c]);
  }
  return rows;
}

std::string table_of(const GravityReport& report) {
  std::string text = report.jerk.empty() ? "# potential ax ay az\n" : "# potential ax ay az jx jy jz\n";
  std::size_t count = 0;
  for (const double value : rows_of(report)) {
    char digits[32];
    text.append(digits, std::snprintf(digits, sizeof(digits), "% .16e", value));
    text += ++count % row_width(report) == 0 ? '\n' : ' ';
  }
  return text;
}

double virial_ratio(double kinetic, double energy) { return energy == 0 ? NAN : kinetic / std::abs(energy); }

std::string precision_of(const GravityArguments& arguments) {
  return arguments.method == "fmm" ? "double" : arguments.precision.value_or("double");
}

void print_as_json(const GravityReport& report, const GravityArguments& arguments) {
  Json result = {{"n", report.n},
                 {"format", setup::particle_formats.name_of(report.format)},
                 {"precision", precision_of(arguments)},
                 {"G", report.units.G},
                 {"softening", report.softening},
                 {"potential_energy", report.energy},
                 {"kinetic_energy", report.kinetic.total},
                 {"virial_ratio", virial_ratio(report.kinetic.total, report.energy)},
                 {"coincident_pairs", report.coincident},
                 {"kinetic_energy_com", report.kinetic.internal},
                 {"virial_ratio_com", virial_ratio(report.kinetic.internal, report.energy)},
                 {"method", report.used_fmm ? "fmm" : "direct"},
                 {"tolerance", report.tolerance.value_or(NAN)},
                 {"kernel", report.kernel},
                 {"per_particle_softening", report.has_own_softenings},
                 {"columns", report.columns}};
  if (arguments.per_particle) {
    result["potential"] = report.potential;
    result["acceleration"] = json_rows(report.acceleration, 3);
    result["jerk"] = report.has_jerk ? json_rows(report.jerk, 3) : Json();
  }
  print_json(result);
}

void print_words(const char* name, const std::string& words) { std::printf("%-19s %s\n", name, words.c_str()); }

void print_quantity(const char* name, double value, const std::string& unit) {
  if (std::isnan(value))
    print_words(name, "undefined");
  else
    std::printf("%-19s %.15g%s\n", name, value, unit.c_str());
}

void print_as_table(const GravityReport& report, const GravityArguments& arguments) {
  const GravityUnits& units = report.units;
  print_words("particles", std::to_string(report.n));
  print_words("format", setup::particle_formats.name_of(report.format) +
                            (report.used_fmm ? "" : ", in " + precision_of(arguments) + " precision"));
  std::string columns;
  for (const std::string& name : report.columns) columns += ',' + (name.empty() ? "-" : name);
  std::replace_if(
      columns.begin(), columns.end(), [](unsigned char c) { return c < ' '; }, ' ');
  print_words("columns", columns.substr(1));
  if (report.tolerance)
    print_words("method", report.used_fmm ? detail::concatenate("fmm, to a tolerance of ", *report.tolerance)
                                          : "direct, in place of fmm");
  print_quantity("G", units.G, units.of_G);
  const std::string kernel = report.kernel == "spline" ? ", with the spline kernel" : "";
  if (report.has_own_softenings)
    print_words("softening", "each particle's own" + kernel);
  else
    print_quantity("softening", report.softening, units.of_length + kernel);
  print_quantity("potential energy W", report.energy, units.of_energy);
  print_quantity("kinetic energy K", report.kinetic.total, units.of_energy);
  print_quantity("virial ratio K/|W|", virial_ratio(report.kinetic.total, report.energy), "");
  print_quantity("K in COM frame", report.kinetic.internal, units.of_energy);
  print_quantity("K/|W| in COM frame", virial_ratio(report.kinetic.internal, report.energy), "");
  if (arguments.per_particle) std::printf("\n%s", table_of(report).c_str());
}

}  // namespace

GravityUnits units_in_report(const setup::ParticleSystem& system, const GravityArguments& arguments) {
  using Source = setup::ParticleSystem::Source;
  const auto& [mass, length, speed] = system.table.units;
  if (mass == 1 && length == 1 && speed == 1) return {system.G, " m^3/(kg s^2)", " m", " J"};
  GravityUnits units{system.G};
  if (arguments.units) units.of_energy = " (in " + *arguments.units + " units)";
  if (system.source_of_G == Source::labels) units.of_G = " (for the units that the file's labels name)";
  if (system.source_of_G == Source::state) units.of_G = " (as the state records)";
  if (system.source_of_G == Source::fallback) units.of_G = " (the default; --G or --units sets it)";
  return units;
}

KineticEnergy kinetic_energy(const ParticleTable& table) {
  if (table.velocities.size() != table.masses.size()) return {};
  using Velocity = std::array<long double, 3>;
  const auto in_frame = [&](const Velocity& frame) {
    long double sum = 0;
    for (std::size_t i = 0; i < table.masses.size(); ++i)
      for (int c = 0; c < 3; ++c) {
        const long double v = table.velocities[i][c] - frame[c];
        sum += table.masses[i] * v * v / 2;
      }
    return static_cast<double>(sum);
  };
  // Subtracting M V^2 / 2 from the total would lose the digits of a cluster that moves fast.
  long double mass = 0;
  Velocity drift{};
  for (std::size_t i = 0; i < table.masses.size(); ++i) {
    mass += table.masses[i];
    for (int c = 0; c < 3; ++c) drift[c] += static_cast<long double>(table.masses[i]) * table.velocities[i][c];
  }
  for (long double& component : drift) component = mass > 0 ? component / mass : 0;
  return {in_frame({}), in_frame(drift)};
}

bool GravityReport::is_finite() const {
  for (const auto* values : {&potential, &acceleration, &jerk})
    if (!std::all_of(values->begin(), values->end(), [](double value) { return std::isfinite(value); })) return false;
  return std::isfinite(energy) && !std::isinf(kinetic.total);
}

void write_fields(OutputFile& file, const std::string& path, const GravityReport& report) {
  if (detail::io::lower_case(std::filesystem::path(path).extension().string()) == ".npy")
    write_npy(file, "<f8", report.n, row_width(report), ranks::bytes_of(rows_of(report)));
  else
    file.write(table_of(report));
  file.publish();
}

void print_report(const GravityReport& report, const GravityArguments& arguments, bool json) {
  (json ? print_as_json : print_as_table)(report, arguments);
}

}  // namespace potentia::cli
