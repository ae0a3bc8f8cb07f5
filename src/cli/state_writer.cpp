#include <cli/state_writer.hpp>

#include <cli/joint_output.hpp>
#include <cli/output.hpp>
#include <cli/ranks.hpp>
#include <potentia/io/own_keys.hpp>

#include <algorithm>

namespace potentia::cli {
namespace {

/// A type without atoms may have no name, and LAMMPS still wants a mass for it.
std::vector<double> masses_of_types(const LoadedSystem& system) {
  const std::vector<std::string>& names = system.structure.type_names;
  std::vector<double> masses =
      system.listed_masses.empty() ? std::vector<double>(names.size(), 1) : system.listed_masses;
  const setup::MassByName defaults = setup::masses_of(system.potential);
  for (std::size_t type = 0; type < names.size(); ++type)
    if (const auto found = defaults.find(names[type]); found != defaults.end()) masses[type] = found->second;
  return masses;
}

std::int64_t likely_row_bytes(const RunArguments& arguments, const Structure& start) {
  constexpr std::int64_t per_number = 22;
  std::int64_t numbers = start.ids.empty() ? 10 : 11;
  for (const std::string& name : arguments.columns) numbers += name == "energies" ? 1 : name == "forces" ? 3 : 6;
  for (const AtomColumn& column : start.columns) numbers += column.width;
  return per_number * numbers;
}

/// Writes rank 0's head, and then the rows of each rank in turn. A rank makes its next rows while those before are
/// written.
template <class AppendRow>
void write_rows(std::optional<OutputFile>& file, bool packs, const std::string& head, std::size_t rows,
                const AppendRow& append_row) {
  write_jointly(file, packs, [&](const TextSink& write) { ranks::shares().write_rows(head, rows, append_row, write); });
}

/// Runs write() while the share has the record among its keys.
template <class Write>
void with_record(Structure& share, const RunRecord& record, const Write& write) {
  share.keys.push_back(detail::io::run_key(record.text()));
  write();
  share.keys.pop_back();
}

}  // namespace

void refuse_stresses_without_volume(const RunArguments& arguments, const Cell& cell) {
  const std::vector<std::string>& columns = arguments.columns;
  if (std::count(columns.begin(), columns.end(), "stresses") > 0 && detail::determinant(cell.vectors) == 0)
    detail::fail("--columns: stresses need a cell with a volume; virials do not");
}

void warn_of_idle_output_options(const RunArguments& arguments) {
  const bool has_state = !arguments.final_state.empty();
  const bool has_frames = !arguments.trajectory.empty() || (has_state && !arguments.wants_data_file());
  if (!arguments.columns.empty() && !has_frames) warn("--columns has no effect without an output in extended XYZ");
  if (arguments.wrap && !has_frames && !has_state) warn("--wrap has no effect without an output");
}

void wrap_if_wanted(const RunArguments& arguments, Structure& share) {
  if (!arguments.wrap) return;
  const detail::io::Wrapper wrapper(share.cell, share.origin);
  for (Vec3& position : share.positions) wrapper.wrap(position);
}

StateWriter::StateWriter(const RunArguments& arguments, const RunStart& start)
    : atoms_(start.atoms),
      frame_bytes_(4096 + atoms_ * likely_row_bytes(arguments, start.system.structure)),
      mask_has_axes_(detail::io::needs_mask_with_axes(start.system.structure)) {
  const Structure& atoms = start.system.structure;
  refuse_stresses_without_volume(arguments, atoms.cell);
  warn_of_idle_output_options(arguments);
  if (!arguments.wants_data_file()) return;
  const auto copies = atoms.positions.empty() ? 1 : atoms_ / static_cast<std::int64_t>(atoms.positions.size());
  layout_.emplace(atoms, copies, masses_of_types(start.system));
  blame(arguments.final_state, [&] {
    for (const std::string& change : detail::io::lammps_data_changes(atoms, *layout_))
      warn(detail::concatenate(arguments.final_state, ": ", change));
  });
}

void StateWriter::write_frame(std::optional<OutputFile>& file, Snapshot& snapshot, const RunRecord& record,
                              bool packs) const {
  Structure& share = snapshot.share;
  with_record(share, record, [&] {
    const detail::io::FrameText text(share, mask_has_axes_, snapshot.results);
    write_rows(file, packs, text.head(atoms_), share.positions.size(),
               [&](std::string& part, std::size_t atom) { text.append_row(part, atom); });
  });
}

void StateWriter::write_data(std::optional<OutputFile>& file, Snapshot& snapshot, const RunRecord& record,
                             bool packs) const {
  Structure& share = snapshot.share;
  with_record(share, record, [&] {
    const detail::io::DataText text(share, ranks::block_of(atoms_).first, layout_.value(), ranks::largest);
    write_rows(file, packs, text.head(), share.positions.size(),
               [&](std::string& part, std::size_t atom) { text.append_atom(part, atom); });
    if (!ranks::any(!share.velocities.empty() || !share.momenta.empty())) return;
    write_rows(file, packs, std::string(text.velocities_title), share.positions.size(),
               [&](std::string& part, std::size_t atom) { text.append_velocity(part, atom); });
  });
}

}  // namespace potentia::cli
