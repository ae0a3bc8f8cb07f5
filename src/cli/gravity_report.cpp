#include <cli/gravity_report.hpp>

#include <cli/joint_output.hpp>
#include <cli/output.hpp>
#include <cli/ranks.hpp>

#include <nlohmann/json.hpp>

#include <algorithm>
#include <filesystem>

namespace potentia::cli {
namespace {

std::size_t row_width(const GravityReport& report) { return report.has_jerk ? 7 : 4; }

/// Hands `write` the head, and what append(text, value, ends_row) makes of all ranks' rows of fields.
template <class Append>
void write_values(const GravityReport& report, const std::string& head, const Append& append, const TextSink& write) {
  const std::size_t width = row_width(report);
  const auto append_row = [&](std::string& text, std::size_t i) {
    append(text, report.potential[i], false);
    for (std::size_t k = 1; k < width; ++k)
      append(text, (k < 4 ? report.acceleration : report.jerk)[3 * i + (k - 1) % 3], k + 1 == width);
  };
  ranks::shares().write_rows(head, report.potential.size(), append_row, write);
}

void write_table(const GravityReport& report, const TextSink& write) {
  const auto append = [](std::string& text, double value, bool ends_row) {
    char digits[32];
    text.append(digits, std::snprintf(digits, sizeof(digits), "% .16e", value));
    text += ends_row ? '\n' : ' ';
  };
  write_values(report, report.has_jerk ? "# potential ax ay az jx jy jz\n" : "# potential ax ay az\n", append, write);
}

void write_array(const GravityReport& report, const TextSink& write) {
  const auto append = [](std::string& bytes, double value, bool /*ends_row*/) {
    bytes.append(reinterpret_cast<const char*>(&value), sizeof(value));
  };
  write_values(report, npy_head("<f8", report.n, row_width(report)), append, write);
}

void print_text(std::string_view text) { std::fwrite(text.data(), 1, text.size(), stdout); }

/// A further member of a JSON object, which lists all ranks' values: singly, or in rows of `width`.
void print_json_list(const char* key, const std::vector<double>& values, std::size_t width) {
  const auto append_row = [&](std::string& text, std::size_t i) {
    if (i > 0 || ranks::rank() > 0) text += ',';  // rank 0 has a row if any rank has
    const double* const row = &values[i * width];
    text += json_text(width == 1 ? Json(*row) : Json(std::vector(row, row + width)));
  };
  ranks::shares().write_rows(detail::concatenate(",\"", key, "\":["), values.size() / width, append_row, print_text);
  print_text("]");
}

double virial_ratio(double kinetic, double energy) { return energy == 0 ? NAN : kinetic / std::abs(energy); }

std::string precision_of(const GravityArguments& arguments) {
  return arguments.method == "fmm" ? "double" : arguments.precision.value_or("double");
}

void print_as_json(const GravityReport& report, const GravityArguments& arguments) {
  const Json result = {{"n", report.n},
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
  if (!arguments.per_particle) return print_json(result);
  const std::string start = json_text(result);
  print_text({start.data(), start.size() - 1});
  print_json_list("potential", report.potential, 1);
  print_json_list("acceleration", report.acceleration, 3);
  report.has_jerk ? print_json_list("jerk", report.jerk, 3) : print_text(",\"jerk\":null");
  print_rest_of_json(",", Json::object());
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
  if (arguments.per_particle) print_text("\n"), write_table(report, print_text);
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
  using Velocity = std::array<long double, 3>;
  const auto in_frame = [&](const Velocity& frame) {
    return static_cast<double>(ranks::shares().in_turn(0.0L, [&](long double& sum) {
      for (std::size_t i = 0; i < table.masses.size(); ++i)
        for (int c = 0; c < 3; ++c) {
          const long double v = table.velocities[i][c] - frame[c];
          sum += table.masses[i] * v * v / 2;
        }
    }));
  };
  // Subtracting M V^2 / 2 from the total would lose the digits of a cluster that moves fast.
  struct Totals {
    long double mass;
    Velocity momentum;
  };
  const Totals all = ranks::shares().in_turn(Totals{}, [&](Totals& sum) {
    for (std::size_t i = 0; i < table.masses.size(); ++i) {
      sum.mass += table.masses[i];
      for (int c = 0; c < 3; ++c) sum.momentum[c] += static_cast<long double>(table.masses[i]) * table.velocities[i][c];
    }
  });
  Velocity drift{};
  for (int c = 0; c < 3 && all.mass > 0; ++c) drift[c] = all.momentum[c] / all.mass;
  return {in_frame({}), in_frame(drift)};
}

bool GravityReport::is_finite() const {
  for (const auto* values : {&potential, &acceleration, &jerk})
    if (!std::all_of(values->begin(), values->end(), [](double value) { return std::isfinite(value); })) return false;
  return std::isfinite(energy) && !std::isinf(kinetic.total);
}

void write_fields(std::optional<OutputFile>& file, const std::string& path, const GravityReport& report) {
  const bool is_array = detail::io::lower_case(std::filesystem::path(path).extension().string()) == ".npy";
  write_jointly(file, false, [&](const TextSink& write) { (is_array ? write_array : write_table)(report, write); });
  ranks::on_first([&] { file->publish(); });
}

void print_report(const GravityReport& report, const GravityArguments& arguments, bool json) {
  (json ? print_as_json : print_as_table)(report, arguments);
}

}  // namespace potentia::cli
