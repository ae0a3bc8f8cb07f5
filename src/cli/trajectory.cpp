#include <cli/trajectory.hpp>

#include <cli/interrupt.hpp>
#include <cli/output.hpp>
#include <cli/ranks.hpp>

namespace potentia::cli {
namespace {

using detail::concatenate;

void refuse_lost_inputs(const MdArguments& arguments, const LoadedSystem& start) {
  const std::string& trajectory = arguments.trajectory;
  for (const std::string& potential : arguments.potentials)
    refuse_overwriting("--trajectory", trajectory, "potential", potential);
  const bool only_appends = start.structure.step > 0 && start.is_last_whole_frame;
  if (!only_appends)
    refuse_overwriting("--trajectory", trajectory, start.frames > 1 ? "trajectory" : "structure", arguments.structure);
}

}  // namespace

Trajectory::Trajectory(const MdArguments& arguments, const RunStart& start, const StateWriter& writer)
    : arguments_(arguments), start_(start), writer_(writer), record_(start.record) {
  record_.is_unfinished = false;
  if (arguments.trajectory.empty()) return;
  refuse_lost_inputs(arguments, start.system);
  ranks::on_first([&] {
    older_ = scan_trajectory(arguments, start);
    const bool may_replace = arguments.overwrite && !start.appends_to_input;
    if (older_.have_other_format && start.step > 0 && !may_replace)
      detail::fail(arguments.trajectory,
                   ": a continued run appends to its trajectory, but this is no extended XYZ trajectory of ",
                   start.atoms, " atoms; remove it, or give the output another name");
  });
}

bool Trajectory::open() {
  if (arguments_.trajectory.empty()) return false;
  bool loses_frames = false;
  ranks::on_first([&] {
    // A run that is over leaves the file alone, since a later run may have added to it.
    const bool is_over = start_.is_resumed && start_.step == record_.first_step + arguments_.steps;
    if (is_over && (older_.others > 0 || older_.are_of_other_run)) {
      wants_first_frame_ = false;
      return;
    }
    file_.emplace(arguments_.trajectory, older_.kept_bytes);
    file_->give_up_waiting_if(interrupted);
    loses_frames = clear_the_way();
    if (older_.kept_bytes > 0) file_->publish();
    // An appended trajectory gets the frames that an unbroken run would write.
    const bool opens_file = older_.kept_bytes == 0 && start_.step == record_.first_step;
    wants_first_frame_ = opens_file || (start_.step % arguments_.every == 0 && older_.kept_step != start_.step);
  });
  wants_first_frame_ = ranks::from_first(wants_first_frame_);
  return loses_frames;
}

bool Trajectory::clear_the_way() {
  const std::string& path = arguments_.trajectory;
  const bool loses_all = older_.are_of_other_run ? older_.bytes > 0 : older_.kept_bytes == 0 && older_.others > 0;
  const bool loses_frames = (loses_all || older_.others > 0) && !older_.will_be_repeated;
  const std::string later = concatenate(path, ": the run continues from step ", start_.step, ", so the ", older_.others,
                                        older_.others > 1 ? " frames after that are" : " frame after that is");
  if (loses_frames && !arguments_.overwrite && loses_all)
    warn(concatenate(path, start_.step > 0 ? ": its frames do not lead up to this run's start" : ": the file exists",
                     ", so it is moved to ", file_->move_aside()));
  else if (loses_frames && !arguments_.overwrite)
    warn(concatenate(later, " moved to ", file_->copy_aside(older_.whole_bytes)));
  else if (loses_frames && !loses_all)
    warn(later + " replaced");
  if (!loses_all && !older_.are_of_other_run && older_.ends_torn)
    warn(path + ": the last frame is cut short, and is replaced");
  return loses_frames;
}

bool Trajectory::wants_frame(std::int64_t step) const {
  return !arguments_.trajectory.empty() && (step == start_.step ? wants_first_frame_ : step % arguments_.every == 0);
}

void Trajectory::write(Snapshot snapshot) {
  wrap_if_wanted(arguments_, snapshot.share);
  writer_.write_frame(file_, snapshot, record_, false);
  ranks::on_first<WriteError>([&] { file_->publish(); });
}

void Trajectory::sync() {
  ranks::on_first<WriteError>([&] {
    if (file_) file_->sync();
  });
}

}  // namespace potentia::cli
