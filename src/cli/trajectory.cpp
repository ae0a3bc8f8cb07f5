#include <cli/trajectory.hpp>

#include <cli/output.hpp>
#include <cli/ranks.hpp>

#include <cerrno>
#include <cstring>
#include <fstream>
#include <limits>

namespace potentia::cli {
namespace {

void refuse_lost_files(const MdArguments& arguments, const EamSystem& start) {
  const std::string& trajectory = arguments.trajectory;
  for (const std::string& potential : arguments.potentials)
    refuse_overwriting("--trajectory", trajectory, "potential", potential);
  if (!is_stream(trajectory)) refuse_overwriting("--final", arguments.final_state, "trajectory", trajectory);
  const bool only_appends = start.structure.step > 0 && start.is_last_whole_frame;
  if (!only_appends)
    refuse_overwriting("--trajectory", trajectory, start.frames > 1 ? "trajectory" : "structure", arguments.structure);
}

/// What a trajectory already holds, seen from the step at which a run continues.
struct EarlierFrames {
  std::int64_t bytes = 0, last_step = -1;  // of the frames up to that step
  std::int64_t later = 0;                  // the number of frames past it
  bool ends_torn = false;
};

/// Goes through the file line by line, since it may be larger than the memory.
EarlierFrames scan_trajectory(const std::string& path, std::int64_t atoms, std::int64_t step) {
  EarlierFrames frames;
  std::ifstream in(path, std::ios::binary);
  if (!in && errno != ENOENT)
    detail::fail(path, ": cannot read the trajectory to append to it: ", std::strerror(errno));
  const std::string count = std::to_string(atoms);
  for (std::string line; std::getline(in, line);) {
    const std::string_view first = detail::io::trimmed(line);
    if (first.empty()) continue;
    if (in.eof() ? !detail::io::starts_with(count, first) : first != count)
      detail::fail(path, ": a continued run appends to its trajectory, but this is no extended XYZ trajectory of ",
                   atoms, " atoms; remove it, or give the output another name");
    std::getline(in, line);
    for (std::int64_t i = 0; i < atoms && in.good(); ++i) in.ignore(std::numeric_limits<std::streamsize>::max(), '\n');
    frames.ends_torn = !in.good();
    if (frames.ends_torn) break;
    if (const std::int64_t its_step = detail::io::step_in_comment(line); its_step > step)
      ++frames.later;
    else
      frames = {in.tellg(), its_step};
  }
  return frames;
}

}  // namespace

Trajectory::Trajectory(const MdArguments& arguments, const EamSystem& start, std::int64_t atoms)
    : arguments_(arguments), atoms_(atoms), first_step_(start.structure.step) {
  refuse_lost_files(arguments, start);
}

void Trajectory::open() {
  const std::string& path = arguments_.trajectory;
  if (ranks::rank() == 0 && !path.empty()) {
    const bool appends = first_step_ > 0 && !is_stream(path);
    const EarlierFrames earlier = appends ? scan_trajectory(path, atoms_, first_step_) : EarlierFrames{};
    file.emplace(path, earlier.bytes);
    if (earlier.later > 0)
      warn(detail::concatenate(path, ": the run continues from step ", first_step_, ", so it replaces the ",
                               earlier.later, earlier.later > 1 ? " frames" : " frame", " after that"));
    if (earlier.ends_torn) warn(path + ": the last frame is cut short, and is replaced");
    // An appended trajectory gets the frames that an unbroken run would write.
    const bool is_due = first_step_ % arguments_.every == 0 || earlier.ends_torn;
    wants_first_frame_ = earlier.bytes == 0 || (is_due && earlier.last_step != first_step_);
  }
  wants_first_frame_ = ranks::from_first(wants_first_frame_);
}

bool Trajectory::wants_frame(std::int64_t step) const {
  return !arguments_.trajectory.empty() && (step == first_step_ ? wants_first_frame_ : step % arguments_.every == 0);
}

}  // namespace potentia::cli
