// The readers behind read_structure_text() and parse_structure(), and what they share.
#pragma once

#include <potentia/io/line_stream.hpp>
#include <potentia/io/structure_file.hpp>

namespace potentia::detail::io {

/// These read one frame. They start with the file's first line that is not blank, or a data file's title, as the
/// current one.
StructureFile read_xyz(TextFile& file, const std::string& given_properties, const Front& front);
StructureFile read_lammps_dump(TextFile& file);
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

LastNumber last_number_of(const StructureFile& frame);
inline constexpr std::string_view no_last_newline =
    "the trajectory ends without a newline, so its last number may be cut short";

/// What stands above a frame's atoms.
struct FrameHead {
  std::string xyz_comment, dump_step;
  std::string lammps_units;  ///< LAMMPS writes them only in a run's first frame, so they stay for the later ones.
};

/// These two start on a frame's first line, and end on its last. They return false if the file ends first.
bool skip_xyz_frame(LineStream& lines, FrameHead& head);
bool skip_dump_frame(LineStream& lines, FrameHead& head);
using SkipFrame = bool (*)(LineStream&, FrameHead&);
/// By a file's first line that is not blank. Null for a data file, which has no frames.
SkipFrame skipper_for(std::string_view line);
void go_to_first_words(LineStream& lines);
using ReadFrame = std::function<StructureFile(TextFile&)>;

/// Takes one frame's text from a trajectory, and only counts the lines of the others. `read` is for a last frame that
/// may be cut in its last number.
StructureText choose_frame(LineStream& lines, std::int64_t frame, SkipFrame skip, const ReadFrame& read);

/// A column of zeros is how OVITO writes masses that it does not know. Other masses must be above zero.
void check_mass_column(const TextFile& file, StructureFile& result);

/// The name with underscores for the characters that Properties cannot hold.
std::string column_name(std::string_view name);
/// For a column whose file does not say what kind of values it has.
void infer_kind(AtomColumn& column);

}  // namespace potentia::detail::io
