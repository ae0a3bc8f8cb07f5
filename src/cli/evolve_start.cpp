#include <cli/evolve_start.hpp>

#include <cli/inputs.hpp>
#include <cli/output.hpp>
#include <cli/output_file.hpp>
#include <potentia/core/fingerprint.hpp>
#include <potentia/io/writing.hpp>

namespace potentia::cli {
namespace {

setup::NBodySystem load_input(const EvolveArguments& arguments) {
  require_same_file(arguments.file);
  setup::NBodySettings given = arguments.settings;
  if (arguments.method) given["method"] = *arguments.method;
  if (arguments.kernel) given["kernel"] = *arguments.kernel;
  if (arguments.precision) given["precision"] = *arguments.precision;
  if (arguments.tolerance) given["tolerance"] = detail::io::number_text(*arguments.tolerance);
  return setup::load_nbody_system(
      arguments.file, {arguments.input(), given, arguments.start_time, arguments.at_rest, arguments.change_options},
      front);
}

/// A whole number that a double holds.
double fingerprint_of(const setup::NBodySystem& system) {
  using detail::io::particles::bits_in;
  std::uint64_t hash = bits_in(system.time);
  const auto add_numbers = [](std::uint64_t& so_far, const auto& values) {
    for (const double value : values) so_far = detail::mixed_in(so_far, bits_in(value));
  };
  for (const auto* numbers : {&system.table.masses, &system.table.softenings})
    hash = system.shares.in_turn(hash, [&](std::uint64_t& so_far) { add_numbers(so_far, *numbers); });
  for (const auto* vectors : {&system.table.positions, &system.table.velocities})
    hash = system.shares.in_turn(hash, [&](std::uint64_t& so_far) {
      for (const Vec3& vector : *vectors) add_numbers(so_far, vector);
    });
  return static_cast<double>(hash >> 14);
}

/// For a run whose --final is its input.
void refuse_loss_of_input(const EvolveArguments& arguments, const setup::NBodySystem& system) {
  // A table may have columns that a state does not keep.
  if (!system.is_state) refuse_overwriting("--final", arguments.final_state, "particle table", arguments.file);
  if (arguments.resume && (arguments.start_time || arguments.at_rest))
    detail::fail(arguments.final_state, ": with --resume, ", arguments.at_rest ? "--at-rest" : "--start-time",
                 " would act on the checkpoint again; give --final another name than the input's");
}

}  // namespace

EvolveStart::EvolveStart(const EvolveArguments& arguments)
    : system(load_input(arguments)), path(arguments.file), record(system.settings) {
  const std::string& saved = arguments.final_state;
  record.start = fingerprint_of(system);
  if (ranks::count() > 1 && system.settings.at("integrator") != "leapfrog")
    detail::fail("Hermite's block steps cannot be divided among ", ranks::count(),
                 " ranks; give --integrator leapfrog and --dt, or start it without the launcher");
  bool has_checkpoint = false;
  ranks::on_first([&] {
    if (arguments.resume) require_resumable(saved);
    if (overwrites(saved, arguments.file)) {
      refuse_loss_of_input(arguments, system);
      is_resumed = arguments.resume;
    } else if (arguments.resume) {
      const auto keys = detail::io::particles::state_keys_of(saved);
      std::optional<RunRecord> stored = RunRecord::parse(keys.text("run").value_or(""));
      if (stored) stored->options = RunRecord(setup::recorded_settings(keys)).options;
      is_resumed = has_checkpoint = record.resumes_from(saved, stored, keys.number("time") > system.time);
    }
  });
  is_resumed = ranks::from_first(is_resumed);
  if (ranks::from_first(has_checkpoint)) {
    path = saved, system = {};  // which makes room
    system = setup::load_nbody_state({saved, ranks::shares()}, front);
  }
  particles = system.shares.counts(system.table.masses.size()).all;
  if (arguments.until < system.time)
    detail::fail(path, is_resumed ? ": cannot resume, since the run is" : ": the particles are", " at time ",
                 detail::io::number_text(system.time), ", which is past --until ",
                 detail::io::number_text(arguments.until), "; that is the time at which the run ends",
                 is_resumed ? "" : ", and --start-time sets the one at which it starts");
}

}  // namespace potentia::cli
