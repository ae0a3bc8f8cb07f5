// The readers behind read_structure_file(), and what they share.
#pragma once

#include <potentia/io/structure_file.hpp>

namespace potentia::detail::io {

/// These start with the file's first line that is not blank, or a data file's title, as the current one.
StructureFile read_xyz(TextFile& file, const StructureOptions& options, const Front& front);
StructureFile read_lammps_dump(TextFile& file, std::int64_t frame);
StructureFile read_lammps_data(TextFile& file, const Front& front);

inline Vec3 read_vector(const TextFile& file, const Words& words, std::size_t first, std::string_view what) {
  return {file.finite_number(words[first], what), file.finite_number(words[first + 1], what),
          file.finite_number(words[first + 2], what)};
}

inline std::optional<std::int64_t> to_step(std::string_view word) {
  const auto step = to_whole_number(word);
  return step >= 0 && step <= INT64_MAX / 2 ? step : std::nullopt;
}

/// Whether a frame's last number is all there, as far as the frame itself can show.
enum class LastNumber { whole, cut, unknown };

/// Both functions start on a frame's first line, and end on its last.
struct FrameFormat {
  std::function<bool()> skip;  ///< Returns false if the file ends first.
  std::function<StructureFile(LastNumber&)> read;
};

/// Reads one frame of a trajectory, and only counts the lines of the others.
StructureFile read_chosen_frame(TextFile& file, std::int64_t frame, const FrameFormat& format);

/// A column of zeros is how OVITO writes masses that it does not know. Other masses must be above zero.
void check_mass_column(const TextFile& file, StructureFile& result);

/// The name with underscores for the characters that Properties cannot hold.
std::string column_name(std::string_view name);
/// For a column whose file does not say what kind of values it has.
void infer_kind(AtomColumn& column);

}  // namespace potentia::detail::io
