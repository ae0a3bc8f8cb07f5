// Choosing a frame of a trajectory, whose last one is torn if its writer was killed. The file is read once, and only
// the frames that may still be the chosen one are kept.
#include <potentia/io/structure_formats.hpp>

#include <deque>

namespace potentia::detail::io {
namespace {

struct Frames {
  std::deque<StructureText> last;       // as many as a count from the end can need
  std::optional<StructureText> wanted;  // by a count from the start, once it has left those
  std::int64_t count = 0;
  bool is_torn = false, lacks_newline = false;
};

Frames scan(LineStream& lines, SkipFrame skip, std::int64_t wanted) {
  Frames frames;
  FrameHead head;
  do {
    StructureText frame{lines.path(), {}, lines.line_number()};
    // One more than the count from the end, in case the last one is torn.
    const auto kept = static_cast<std::int64_t>(frames.last.size());
    if (kept > 0 && wanted > -kept) {
      if (frames.count - kept == wanted)
        frames.wanted = std::move(frames.last.front());
      else
        frame.text = std::move(frames.last.front().text), frame.text.clear();  // for its memory
      frames.last.pop_front();
    }
    // A text that had to grow would be there twice for a moment.
    if (const std::size_t usual = frames.last.empty() ? 0 : frames.last.back().text.size();
        usual > frame.text.capacity())
      frame.text.reserve(usual + usual / 8);
    lines.record(&frame.text);
    try {
      frames.is_torn = !skip(lines, head);
    } catch (const Error&) {
      if (frames.count == 0 || !lines.line_is_unfinished()) throw;
      frames.is_torn = true;
    }
    lines.record(nullptr);
    frames.lacks_newline = lines.line_is_unfinished();
    frame.lammps_units = head.lammps_units;
    frames.last.push_back(std::move(frame));
    ++frames.count;
  } while (!frames.is_torn && lines.next_filled_line());
  return frames;
}

LastNumber ending_of(const StructureText& frame, std::int64_t last_line, const ReadFrame& read) {
  TextFile file(frame.path, frame.text, frame.first_line);
  try {
    return last_number_of(read(file));
  } catch (const Error&) {
    if (file.line_number() != last_line) throw;
    return LastNumber::cut;
  }
}

}  // namespace

StructureText choose_frame(LineStream& lines, std::int64_t frame, SkipFrame skip, const ReadFrame& read) {
  Frames frames = scan(lines, skip, frame);
  const std::int64_t all = frames.count, last_line = lines.line_number(), last_start = frames.last.back().first_line;

  // A single frame has nothing to fall back on, so reading it names the fault.
  LastNumber ending = LastNumber::whole;
  if (all > 1 && frames.is_torn) ending = LastNumber::cut;
  if (all > 1 && !frames.is_torn && frames.lacks_newline) ending = ending_of(frames.last.back(), last_line, read);
  const bool is_torn = ending == LastNumber::cut;

  const std::int64_t whole = is_torn ? all - 1 : all, index = frame < 0 ? frame + whole : frame;
  if (index < 0 || index >= whole)
    fail(lines.path(), ": there is no frame ", frame, "; the file has ", whole, is_torn ? " whole" : "",
         whole == 1 ? " frame" : " frames", ", counted from 0");
  StructureText chosen = std::move(frames.wanted ? *frames.wanted : *(frames.last.end() - (all - index)));
  chosen.frames = all;
  chosen.frame = index;
  chosen.is_last_whole_frame = index == whole - 1;
  if (is_torn)
    chosen.warning = lines.message_at(last_start, "the last frame is cut short, and is skipped");
  else if (ending == LastNumber::unknown && chosen.is_last_whole_frame)
    chosen.warning = lines.message_at(last_line, no_last_newline);
  return chosen;
}

}  // namespace potentia::detail::io
