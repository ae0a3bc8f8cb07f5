#include <cli/evolve_report.hpp>

#include <potentia/io/writing.hpp>

namespace potentia::cli {
namespace {

constexpr double seconds_in_myr = 1e6 * detail::io::particles::year;

std::string units_in_words(const setup::NBodySystem& system) {
  const std::optional<double> seconds = setup::time_unit(system.table.units);
  const std::string units = setup::text_of_units(system.table.units);
  if (!seconds)
    return system.source_of_G == setup::ParticleSystem::Source::fallback
               ? "the file's, with the default G; --G or --units sets it"
               : "the file's; that of time is a length over a speed";
  const std::pair<double, const char*> spans[] = {
      {seconds_in_myr, "Myr"}, {detail::io::particles::year, "yr"}, {86400, "days"}, {1, "s"}};
  const auto* const span =
      std::find_if(spans, std::end(spans) - 1, [&](const auto& some) { return *seconds >= some.first / 2; });
  return detail::concatenate(units, "; that of time is ", *seconds / span->first, ' ', span->second);
}

}  // namespace

EvolveReport::EvolveReport(const EvolveArguments& arguments, const EvolveStart& start, bool json)
    : system_(start.system),
      particles_(start.particles),
      json_(json),
      may_resume_(arguments.resume),
      is_resumed_(start.is_resumed),
      first_time_(start.system.time) {}

void EvolveReport::print_head() const {
  if (json_) return;
  std::printf("particles  %zu, %s time %.15g\noptions   ", particles_, is_resumed_ ? "resumed at" : "from",
              first_time_);
  for (const std::string& name : setup::nbody_setting_names)
    if (system_.settings.count(name) > 0) std::printf(" %s", front.option(name, system_.settings.at(name)).c_str());
  std::printf("%s\nunits      %s\n", system_.table.softenings.empty() ? "" : ", and each particle's own softening",
              units_in_words(system_).c_str());
  std::printf("%14s %19s %10s %13s %13s %13s %13s %14s\n", "time", "energy", "dE/|E0|", "kinetic", "potential",
              "|momentum|", "|ang. mom.|", "particle-steps");
}

void EvolveReport::add(const EvolveRow& row) {
  last_time_ = row.time;
  const double first = system_.first_energy.value_or(0);
  const double error = first == 0 ? NAN : (row.energy() - first) / std::abs(first);
  if (json_)
    return rows_.push_back({{"time", row.time},
                            {"energy", row.energy()},
                            {"energy_error", error},
                            {"kinetic_energy", row.kinetic},
                            {"potential_energy", row.potential},
                            {"external_energy", row.external},
                            {"momentum", row.momentum},
                            {"angular_momentum", row.angular_momentum},
                            {"blocks", row.blocks},
                            {"particle_steps", row.particle_steps}});
  std::printf("%14.9g %19.12g %10.2e %13.6g %13.6g %13.6g %13.6g %14lld\n", row.time, row.energy(), error, row.kinetic,
              row.potential + row.external, detail::norm(row.momentum), detail::norm(row.angular_momentum),
              static_cast<long long>(row.particle_steps));
  ranks::on_first<WriteError>(flush_output);
}

void EvolveReport::note_close_pair(std::int64_t particle, std::int64_t neighbor, double distance) {
  close_pair_ = {{"rows", {particle}}, {"names", {system_.name_of(particle)}}, {"distance", Json()}};
  if (neighbor < 0) return;
  close_pair_["rows"].push_back(neighbor);
  close_pair_["names"].push_back(system_.name_of(neighbor));
  close_pair_["distance"] = distance;
}

void EvolveReport::print_summary(double time, std::int64_t particle_steps, double seconds,
                                 const std::string& error) const {
  const double rate = seconds > 0 ? static_cast<double>(particle_steps) / seconds : 0;
  if (!json_) {
    std::printf("%.4g particle-steps/s\n", rate);
    return;
  }
  Json all{{"n", particles_}};
  for (const std::string& name : setup::nbody_setting_names) {
    const auto found = system_.settings.find(name);
    const double number = setup::number_in(system_.settings, name);
    all[name] = found == system_.settings.end() ? Json() : std::isnan(number) ? Json(found->second) : Json(number);
  }
  const std::string units = setup::text_of_units(system_.table.units);
  all.update({{"softening", setup::number_in(system_.settings, "softening")},
              {"per_particle_softening", !system_.table.softenings.empty()},
              {"units", units.empty() ? Json() : Json(units)},
              {"time_unit_myr", setup::time_unit(system_.table.units).value_or(NAN) / seconds_in_myr},
              {"start_time", first_time_},
              {"time", time}});
  if (has_row_at(time)) all.update(rows_.back());
  all.update({{"log", rows_}, {"particle_steps_per_second", rate}});
  if (may_resume_) all["resumed_at"] = is_resumed_ ? Json(first_time_) : Json();
  if (!close_pair_.is_null()) all["close_pair"] = close_pair_;
  if (!error.empty()) all["error"] = error;
  print_json(std::move(all));
}

}  // namespace potentia::cli
