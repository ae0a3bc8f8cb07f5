#include <potentia/io/frame_stream.hpp>

namespace potentia::detail::io {

FrameStream::FrameStream(const std::string& path) : lines_(path), frame_{path, {}} {
  lines_.record(&frame_.text);
  go_to_first_words(lines_);
  format_ = skipper_for(lines_.line());
}

std::optional<std::int64_t> FrameStream::pass_xyz_head() {
  const auto atoms = to_integer(trimmed(lines_.line()));
  return lines_.next_line() ? atoms : std::nullopt;
}

std::optional<std::int64_t> FrameStream::pass_dump_head() {
  std::optional<std::int64_t> atoms;
  for (;;) {
    const Words words = split(lines_.line());
    const std::string item(words.size() > 1 && words[0] == "ITEM:" ? words[1] : "");
    if (item == "ATOMS") return atoms;
    if (!lines_.next_filled_line()) return {};
    if (item == "NUMBER") atoms = to_integer(trimmed(lines_.line()));
    if (item == "UNITS") lammps_units_ = trimmed(lines_.line());
  }
}

bool FrameStream::next() {
  if (!has_next_) return false;
  ++count_, has_next_ = false;
  if (format_ == nullptr) {
    while (lines_.next_line()) {
    }
    return true;
  }
  frame_ = {lines_.path(), {}, lines_.line_number()};
  lines_.record(&frame_.text);
  const auto stated = format_ == skip_xyz_frame ? pass_xyz_head() : pass_dump_head();
  std::int64_t rows = 0;
  std::size_t size = frame_.text.size();
  for (lacks_newline_ = lines_.line_is_unfinished(); lines_.next_filled_line(); ++rows) {
    // Where a killed writer has stopped within a line, only the count tells to which frame that belongs.
    has_next_ = lines_.line_is_unfinished() ? rows == stated && split(lines_.line()).size() < 3
                                            : skipper_for(lines_.line()) == format_;
    if (has_next_) break;
    size = frame_.text.size(), lacks_newline_ = lines_.line_is_unfinished();
  }
  lines_.record(nullptr);
  frame_.text.resize(size);
  frame_.lammps_units = lammps_units_;
  fault_.clear();
  if (!has_next_ && count_ > 1 && (!stated || rows < *stated))
    fault_ = lines_.message_at(frame_.first_line, "the last frame is cut short");
  else if (stated && rows != *stated)
    fault_ =
        lines_.message_at(frame_.first_line, "the frame should have ", *stated, " atoms, but has lines for ", rows);
  return true;
}

StructureFile FrameStream::parse(const StructureOptions& options, const Front& front) {
  if (!fault_.empty()) throw Error(fault_);
  StructureFile file = parse_structure(std::move(frame_), options, front);
  const LastNumber ending = lacks_newline_ && count_ > 1 ? last_number_of(file) : LastNumber::whole;
  if (ending == LastNumber::cut) lines_.fail("the last frame is cut short");
  if (ending == LastNumber::unknown) file.warnings.push_back(lines_.message(no_last_newline));
  return file;
}

}  // namespace potentia::detail::io
