#include <cli/evolve_start.hpp>

#include <cli/output.hpp>
#include <cli/output_file.hpp>
#include <potentia/core/fingerprint.hpp>
#include <potentia/io/writing.hpp>

namespace potentia::cli {
namespace {

setup::NBodySystem load_input(const EvolveArguments& arguments) {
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
  const auto add = [&](const auto& values) {
    for (const double value : values) hash = detail::mixed_in(hash, bits_in(value));
  };
  add(system.table.masses), add(system.table.softenings);
  for (const Vec3& position : system.table.positions) add(position);
  for (const Vec3& velocity : system.table.velocities) add(velocity);
  return static_cast<double>(hash >> 14);
}

}  // namespace

EvolveStart::EvolveStart(const EvolveArguments& arguments)
    : system(load_input(arguments)), path(arguments.file), record(system.settings) {
  const std::string& saved = arguments.final_state;
  record.start = fingerprint_of(system);
  if (arguments.resume) require_resumable(saved);
  if (overwrites(saved, arguments.file)) {
    // A table may have columns that a state does not keep.
    if (!system.is_state) refuse_overwriting("--final", saved, "particle table", arguments.file);
    if (arguments.resume && (arguments.start_time || arguments.at_rest))
      detail::fail(saved, ": with --resume, ", arguments.at_rest ? "--at-rest" : "--start-time",
                   " would act on the checkpoint again; give --final another name than the input's");
    is_resumed = arguments.resume;
  } else if (arguments.resume) {
    const auto keys = detail::io::particles::state_keys_of(saved);
    std::optional<RunRecord> stored = RunRecord::parse(keys.text("run").value_or(""));
    if (stored) stored->options = RunRecord(setup::recorded_settings(keys)).options;
    is_resumed = record.resumes_from(saved, stored, keys.number("time") > system.time);
    if (is_resumed) path = saved, system = setup::load_nbody_state(detail::io::TextFile(saved), front);
  }
  if (arguments.until < system.time)
    detail::fail(path, is_resumed ? ": cannot resume, since the run is" : ": the particles are", " at time ",
                 detail::io::number_text(system.time), ", which is past --until ",
                 detail::io::number_text(arguments.until), "; that is the time at which the run ends",
                 is_resumed ? "" : ", and --start-time sets the one at which it starts");
}

}  // namespace potentia::cli
