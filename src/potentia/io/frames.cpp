// Choosing a frame of a trajectory, whose last one is torn if its writer was killed.
#include <potentia/io/structure_formats.hpp>

namespace potentia::detail::io {
namespace {

bool skips_whole_frame(TextFile& file, const FrameFormat& format, bool is_first) {
  try {
    return format.skip();
  } catch (const Error&) {
    if (is_first || !file.line_is_unfinished()) throw;
    return false;
  }
}

}  // namespace

StructureFile read_chosen_frame(TextFile& file, std::int64_t frame, const FrameFormat& format) {
  std::vector<TextFile::Mark> starts;
  bool is_torn = false, lacks_newline = false;
  do {
    starts.push_back(file.mark());
    is_torn = !skips_whole_frame(file, format, starts.size() == 1);
    lacks_newline = file.line_is_unfinished();
  } while (!is_torn && file.next_filled_line());
  const std::int64_t last_line = file.line_number();
  const auto all = static_cast<std::int64_t>(starts.size());
  const auto read = [&](std::int64_t index, LastNumber& last_number) {
    file.go_to(starts[index]);
    return format.read(last_number);
  };

  // A single frame has nothing to fall back on, so reading it names the fault.
  if (all == 1) is_torn = lacks_newline = false;
  LastNumber ending = LastNumber::whole, ignored{};
  if (!is_torn && lacks_newline) {
    try {
      read(all - 1, ending);
    } catch (const Error&) {
      if (file.line_number() != last_line) throw;
      ending = LastNumber::cut;
    }
    is_torn = ending == LastNumber::cut;
  }

  const std::int64_t whole = is_torn ? all - 1 : all, index = frame < 0 ? frame + whole : frame;
  if (index < 0 || index >= whole)
    fail(file.path(), ": there is no frame ", frame, "; the file has ", whole, is_torn ? " whole" : "",
         whole == 1 ? " frame" : " frames", ", counted from 0");
  StructureFile result = read(index, ignored);
  result.frames = all;
  result.is_last_whole_frame = index == whole - 1;
  if (is_torn)
    result.warnings.push_back(file.message_at(starts.back().number, "the last frame is cut short, and is skipped"));
  else if (ending == LastNumber::unknown && result.is_last_whole_frame)
    result.warnings.push_back(
        file.message_at(last_line, "the trajectory ends without a newline, so its last number may be cut short"));
  return result;
}

}  // namespace potentia::detail::io
