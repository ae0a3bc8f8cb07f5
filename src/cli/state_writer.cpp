#include <cli/state_writer.hpp>

#include <cli/output.hpp>
#include <cli/ranks.hpp>

#include <algorithm>
#include <filesystem>
#include <utility>

namespace potentia::cli {
namespace {

void check_output_options(const RunArguments& arguments, const Cell& cell, bool has_frames) {
  const std::vector<std::string>& columns = arguments.columns;
  if (std::count(columns.begin(), columns.end(), "stresses") > 0 && detail::determinant(cell.vectors) == 0)
    detail::fail("--columns: stresses need a cell with a volume; virials do not");
  if (!columns.empty() && !has_frames) warn("--columns has no effect without an output in extended XYZ");
  if (arguments.wrap && !has_frames && arguments.final_state.empty()) warn("--wrap has no effect without an output");
}

/// A type without atoms may have no name, and LAMMPS still wants a mass for it.
std::vector<double> masses_of_types(const EamSystem& system) {
  const std::vector<std::string>& names = system.structure.type_names;
  std::vector<double> masses =
      system.listed_masses.empty() ? std::vector<double>(names.size(), 1) : system.listed_masses;
  for (std::size_t type = 0; type < names.size(); ++type)
    for (const EamElement& element : system.potential.elements)
      if (element.name == names[type]) masses[type] = element.mass;
  return masses;
}

void write_text(OutputFile& file, std::string_view text, bool packs) {
  packs ? write_gzip(file, text) : file.write(text);
}

/// The whole structure on rank 0.
Structure all_shares(Structure share) {
  detail::io::for_each_atom_array(share, [](auto& values) { values = ranks::gathered(std::move(values)); });
  return share;
}

}  // namespace

StateWriter::StateWriter(const RunArguments& arguments, const EamSystem& start, std::int64_t atoms, bool has_trajectory)
    : arguments_(arguments),
      atoms_(atoms),
      mask_has_axes_(detail::io::needs_mask_with_axes(start.structure)),
      type_masses_(masses_of_types(start)) {
  const std::string& path = arguments.final_state;
  for (const std::string& potential : arguments.potentials) refuse_overwriting("--final", path, "potential", potential);
  if (start.frames > 1) refuse_overwriting("--final", path, "trajectory", arguments.structure);
  check_output_options(arguments, start.structure.cell,
                       has_trajectory || !(path.empty() || arguments.wants_data_file()));
  if (!start.skipped_sections.empty())
    refuse_overwriting("--final", path, "data file, and lose the sections that are not read", arguments.structure);
  if (arguments.wants_data_file())
    blame(path, [&] {
      for (const std::string& change : detail::io::lammps_data_changes(start.structure))
        warn(detail::concatenate(path, ": ", change));
    });
}

void StateWriter::open() {
  if (ranks::rank() == 0 && !arguments_.final_state.empty()) final_state_.emplace(arguments_.final_state);
}

/// The ranks' shares follow one another under one header.
void StateWriter::write_frame(std::optional<OutputFile>& file, Snapshot snapshot, bool packs) const {
  Structure& share = snapshot.share;
  if (arguments_.wrap) {
    const detail::io::Wrapper wrapper(share.cell, share.origin);
    for (Vec3& position : share.positions) wrapper.wrap(position);
  }
  const detail::io::FrameText text = detail::io::frame_text(share, mask_has_axes_, snapshot.results);
  std::string header = std::to_string(atoms_) + '\n' + text.comment;
  ranks::collect(text.rows, [&](std::string_view rows) {
    write_text(*file, std::exchange(header, {}), packs);
    write_text(*file, rows, packs);
  });
  if (file) file->publish();
}

void StateWriter::write_final_state(Snapshot snapshot) {
  const bool packs = std::filesystem::path(arguments_.final_state).extension() == ".gz";
  if (!arguments_.wants_data_file()) return write_frame(final_state_, std::move(snapshot), packs);
  const Structure whole = all_shares(std::move(snapshot.share));
  if (!final_state_) return;
  write_text(*final_state_, detail::io::lammps_data_text(whole, type_masses_), packs);
  final_state_->publish();
}

}  // namespace potentia::cli
