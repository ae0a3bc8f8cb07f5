#include <setup/nbody_system.hpp>

#include <potentia/io/writing.hpp>

namespace potentia::setup {
namespace {

using namespace detail;
using namespace detail::io;
using namespace detail::io::particles;

Front without_warnings(const Front& front) {
  return {front.wording, [](const std::string& /*warning*/) {}};
}

/// PeTar writes a cluster in its own frame, but an external field needs its place in the galaxy.
void add_offsets(TableFile& file) {
  for (Vec3& position : file.table.positions) position = combine({1, 1, 0}, {position, file.offsets[0], {}});
  for (Vec3& velocity : file.table.velocities) velocity = combine({1, 1, 0}, {velocity, file.offsets[1], {}});
  file.offsets_warning.clear();
}

/// In words, or empty if there is no difference.
std::string first_difference(const NBodySettings& recorded, const NBodySettings& wanted, const Front& front) {
  // The integrator and the method come before the options that they bring.
  Names names{"integrator", "method"};
  names.insert(names.end(), nbody_setting_names.begin(), nbody_setting_names.end());
  for (const std::string& name : names) {
    const auto own = recorded.find(name), other = wanted.find(name);
    if (own == recorded.end() && other != wanted.end()) return "without " + front.option(name);
    if (own != recorded.end() && (other == wanted.end() || own->second != other->second))
      return "with " + front.option(name, own->second);
  }
  return {};
}

bool has_own_softenings(const NBodySystem& system) { return system.shares.any(!system.table.softenings.empty()); }

void take_up_state(NBodySystem& system, TableFile& file, const NBodySettings& given, const NBodyInput& input,
                   const Front& front) {
  const StateKeys& keys = *file.state;
  if (const auto units = keys.text("units"); units && *units != text_of_units(system.table.units))
    fail(file.path, ": the state is in the units ", *units, ", which its run keeps; leave out ", front.option("units"));
  NBodySettings recorded = recorded_settings(keys);
  const NBodySettings wanted = changed_settings(recorded, given);
  try {
    recorded = completed_settings(recorded, file.has_softening_column, without_warnings(front));
  } catch (const Error& error) {
    fail(file.path, ": among the options that the state records, ", error.what());
  }
  // A conflict is the first thing to report, since the options that it lacks would be of no use.
  const auto refuse_change = [&](const std::string& difference) {
    if (difference.empty()) return;
    if (!input.change_options)
      fail(file.path, ": the state is from a run ", difference, ". Leave that option out, or give ",
           front.option("change_options", "true"), " to go on with the new value");
    system.has_changed_options = true;
  };
  if (file.has_softening_column && input.gravity.reading.softening)
    refuse_change("whose particles have their own softening, in place of " + front.option("softening"));
  for (const char* choice : {"integrator", "method"})
    if (given.count(choice) > 0 && given.at(choice) != recorded.at(choice))
      refuse_change("with " + front.option(choice, recorded.at(choice)));
  system.settings = completed_settings(wanted, has_own_softenings(system), front);
  refuse_change(first_difference(recorded, system.settings, front));

  system.is_state = true;
  system.has_changed_options |= input.start_time || input.at_rest;
  system.memory = std::move(file.memory);
  system.first_energy = keys.number("first_energy");
  system.run = keys.text("run").value_or("");
}

NBodySystem settle_nbody_system(TableFile file, const NBodyInput& input, const Front& front) {
  const GravityInput& gravity = input.gravity;
  if (!file.has_velocities && !input.at_rest)
    fail(file.path, ": the table has no velocities. Name their columns vx, vy and vz with ", front.option("columns"),
         ", or give ", front.option("at_rest", "true"));
  NBodySettings given = input.settings;
  if (given.count("external") > 0 && !external_terms(given["external"]).empty()) add_offsets(file);

  // Those warnings are about options that overrule the file. For a state, that is refused or asked for.
  ParticleSystem particles = settle_particles(file, gravity, file.state ? without_warnings(front) : front);
  NBodySystem system{std::move(particles.table), std::move(file.labels)};
  ParticleTable& table = system.table;
  system.shares = file.shares, system.first_row = file.kept.first;
  system.source_of_G = particles.source_of_G;
  // Without velocities, labels give the G for km/s.
  if (!file.has_velocities && !table.units.speed && particles.source_of_G == ParticleSystem::Source::labels)
    table.units.speed = 1000;
  if (input.at_rest) table.velocities.assign(table.masses.size(), {});
  system.time = input.start_time ? *input.start_time : stated_time(file, table.units, front);

  given["G"] = number_text(particles.G);
  if (gravity.reading.softening) given["softening"] = number_text(*gravity.reading.softening);
  if (file.state)
    take_up_state(system, file, given, input, front);
  else
    system.settings = completed_settings(given, has_own_softenings(system), front);
  return system;
}

}  // namespace

std::string NBodySystem::name_of(std::int64_t particle) const {
  const auto has = [&](const Names& column) { return !column.empty() && !column[particle].empty(); };
  if (has(labels.names))
    return concatenate('\'', labels.names[particle], '\'', has(labels.ids) ? " (id " + labels.ids[particle] + ')' : "");
  return has(labels.ids) ? "id " + labels.ids[particle] : concatenate("row ", first_row + particle);
}

NBodySettings recorded_settings(const StateKeys& keys) {
  NBodySettings settings;
  for (const std::string& name : nbody_setting_names)
    if (const auto value = keys.text(name)) settings[name] = *value;
  return settings;
}

NBodySystem load_nbody_system(const std::string& path, const NBodyInput& input, const Front& front) {
  const GravityInput& gravity = input.gravity;
  return settle_nbody_system(read_table_file(path, gravity.format, gravity.reading, front, gravity.shares), input,
                             front);
}

NBodySystem load_nbody_state(PagedFile text, const Front& front) {
  TableFile file = read_text_table(text, {}, {}, front);
  if (!file.state) fail(file.path, ": this is a particle table, but no state of a run");
  return settle_nbody_system(std::move(file), {}, front);
}

std::string fresh_start_warning(const std::string& path) {
  return path + ": the state has been edited, so the integrator starts afresh from the values in it";
}

void write_nbody_state(const NBodySystem& system, const TextSink& write) {
  const ParticleTable& table = system.table;
  if (!system.shares.any(!table.masses.empty())) fail("a run without particles has no state to store");
  system.shares.together([&] {
    for (std::size_t i = 0; i < table.masses.size(); ++i)
      for (int c = 0; c < 3; ++c)
        if (!std::isfinite(table.positions[i][c]) || !std::isfinite(table.velocities[i][c]))
          fail("at time ", system.time, " the motion of ", system.name_of(static_cast<std::int64_t>(i)),
               " has overflowed a double");
  });

  std::vector<std::pair<std::string, std::string>> keys{{"time", number_text(system.time)}};
  if (const std::string units = text_of_units(table.units); !units.empty()) keys.emplace_back("units", units);
  for (const std::string& name : nbody_setting_names)
    if (system.settings.count(name) > 0) keys.emplace_back(name, system.settings.at(name));
  if (system.first_energy) keys.emplace_back("first_energy", number_text(*system.first_energy));
  if (!system.run.empty()) keys.emplace_back("run", system.run);
  write_state_file(keys, table, system.labels, system.memory, system.shares, write);
}

}  // namespace potentia::setup
