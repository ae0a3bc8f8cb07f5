#include <cli/run_start.hpp>

#include <cli/output.hpp>
#include <cli/output_file.hpp>
#include <cli/ranks.hpp>
#include <potentia/core/fingerprint.hpp>
#include <potentia/io/line_stream.hpp>
#include <potentia/io/writing.hpp>

#include <utility>

namespace potentia::cli {
namespace {

using detail::io::FileOutline;

FileOutline outline_on_all_ranks(const std::string& path) {
  const FileOutline own = ranks::rank() == 0 ? detail::io::outline_of(path) : FileOutline{};
  return {ranks::from_first(own.step), ranks::from_first(own.run_settings), ranks::from_first(own.has_more_frames)};
}

/// A checkpoint holds what the options for reading have made of the input, so they must not act on it again.
LoadedSystem load_checkpoint(const RunArguments& arguments, setup::Purpose purpose) {
  MetalArguments plain = arguments;
  plain.structure = checkpoint_path(arguments);
  plain.reading = {};
  plain.masses = {};
  purpose.draws_velocities = false;
  return load_system(plain, purpose);
}

/// Each rank gets its block of the rows as a frame of its own, so that none needs the memory for all atoms.
setup::StructureFile read_own_block(const std::string& path, std::int64_t atoms) {
  std::optional<detail::io::LineStream> lines;
  std::string comment;
  ranks::on_first([&] {
    lines.emplace(path).next_line();
    if (detail::io::to_integer(detail::io::trimmed(lines->line())) != atoms)
      refuse_checkpoint(path, detail::concatenate("it does not have ", atoms, " atoms"));
    lines->next_line();
    comment = lines->line();
  });
  std::string text = ranks::handed_out([&](int rank) {
    const auto [first, end] = ranks::block_of(atoms, rank);
    std::string block = detail::concatenate(end - first, '\n', comment, '\n');
    for (std::int64_t atom = first; atom < end; ++atom) {
      if (!lines->next_filled_line() || lines->line_is_unfinished()) refuse_checkpoint(path, "it is cut short");
      block.append(lines->line()) += '\n';
    }
    return block;
  });
  return detail::io::parse_structure({path, std::move(text), 1 + ranks::block_of(atoms).first}, {}, front);
}

bool has_same_kinds_of_atoms(const Structure& a, const Structure& b) {
  const auto fixed_axes = [](const Structure& s, std::size_t i) {
    return s.fixed.empty() ? std::array<bool, 3>{} : s.fixed[i];
  };
  for (std::size_t i = 0; i < a.types.size(); ++i)
    if (a.type_names[a.types[i]] != b.type_names[b.types[i]] || fixed_axes(a, i) != fixed_axes(b, i)) return false;
  return true;
}

/// Takes from the checkpoint what a run changes. The rest stays as the input has it.
void move_to_checkpoint(Structure& share, const std::string& path, std::int64_t atoms, bool is_md) {
  setup::StructureFile file = read_own_block(path, atoms);
  Structure& saved = file.structure;
  if (ranks::any(!file.is_own || !has_same_kinds_of_atoms(share, saved))) refuse_checkpoint(path, "it has been edited");
  share.cell = saved.cell;
  share.origin = saved.origin;
  share.positions = std::move(saved.positions);
  if (!is_md) return;
  setup::settle_motion(file, {}, {setup::Purpose::dynamics}, front);
  share.velocities = std::move(saved.velocities);
  share.momenta = std::move(saved.momenta);
  share.masses = std::move(saved.masses);
  share.step = saved.step;
  share.time = saved.time;
  share.continuation = saved.continuation;
}

}  // namespace

RunStart::RunStart(const RunArguments& arguments, RunRecord settings, setup::Purpose purpose)
    : copies(arguments.replicate), record(std::move(settings)) {
  const std::string path = checkpoint_path(arguments);
  if (arguments.resume) require_resumable(arguments.final_state);
  const FileOutline saved = arguments.resume ? outline_on_all_ranks(path) : FileOutline{};
  const std::optional<RunRecord> stored = saved.has_more_frames ? std::nullopt : RunRecord::parse(saved.run_settings);
  appends_to_input = ranks::from_first(overwrites(arguments.trajectory, arguments.structure));
  const bool writes_to_input =
      ranks::from_first(overwrites(arguments.final_state, arguments.structure)) || appends_to_input;
  const bool has_lost_input = writes_to_input && stored && !stored->start && stored->other_options_than(record).empty();

  system = has_lost_input ? load_checkpoint(arguments, purpose) : load_system(arguments, purpose);
  if (has_lost_input) copies = {1, 1, 1};
  atoms = replicated_size(system.structure, copies);
  step = system.structure.step;
  const auto signatures = detail::signatures_of(system.structure);
  record.potential = detail::io::hexadecimal(system.potential_checksum);
  record.first_step = has_lost_input ? stored->first_step : step;
  if (!writes_to_input) record.start = signatures.fingerprint();

  is_resumed = record.resumes_from(path, stored, has_lost_input || saved.has_more_frames || saved.step > step);
  if (is_resumed) {
    record = *stored, step = saved.step, inherits_history = true;
    if (!has_lost_input) checkpoint_ = path;
    return;
  }
  const std::optional<RunRecord> earlier = RunRecord::parse(system.run_settings);
  inherits_history = earlier && step > 0;
  record.history =
      inherits_history
          ? earlier->history
          : detail::io::hexadecimal(detail::mixed_in(signatures.hash(), detail::hash_of_text(record.text())));
}

Structure RunStart::take_share() {
  Structure share = own_share(std::exchange(system.structure, {}), copies);
  if (!checkpoint_.empty()) move_to_checkpoint(share, checkpoint_, atoms, record.command == "md");
  return share;
}

}  // namespace potentia::cli
