#include <cli/checkpoints.hpp>

#include <cli/ranks.hpp>

#include <filesystem>
#include <set>

namespace potentia::cli {

Checkpoints::Checkpoints(const CheckpointArguments& arguments, bool is_resumed)
    : options_(arguments), is_resumed_(is_resumed), is_saved_(is_resumed) {
  if (!*this) return;
  is_stream_ = ranks::from_first(is_stream(arguments.final_state));
  if (is_stream_ && arguments.checkpoint) warn("--checkpoint has no effect, since --final is no regular file");
}

void Checkpoints::open() {
  if (*this) ranks::on_first([&] { file_.emplace(options_.final_state); });
}

void Checkpoints::begin(const std::vector<std::string>& paths,
                        const std::function<const char*(const std::string&)>& holds, bool at_once,
                        std::int64_t spare_bytes) {
  if (!*this || is_stream_) return;
  ranks::on_first([&] {
    for (const std::string& path : std::set(paths.begin(), paths.end())) {
      const char* const contents = is_resumed_ || options_.overwrite ? nullptr : holds(path);
      if (contents == nullptr) continue;
      to_set_aside_[path] = contents;
      // A file that is overwritten in place cannot wait.
      if (OutputFile file(path); at_once || !file.has_draft()) set_aside_if_ahead(path, file);
    }
    if (spare_bytes > 0) room_.emplace(options_.final_state, spare_bytes);
  });
  since_last_ = {};
}

void Checkpoints::set_aside_if_ahead(const std::string& path, OutputFile& file) {
  const auto older = to_set_aside_.find(path);
  if (std::error_code ignored; older == to_set_aside_.end() || !std::filesystem::exists(path, ignored)) return;
  warn(detail::concatenate(path, ": it holds ", older->second, ", so it is moved to ", file.move_aside()));
  to_set_aside_.erase(older);
}

bool Checkpoints::is_checkpoint_due() const {
  return *this && !is_stream_ && ranks::from_first(is_checkpoint_due_here());
}

bool Checkpoints::is_checkpoint_due_here() const {
  if (!*this || is_stream_ || ranks::rank() > 0) return false;
  constexpr double usual_seconds = 600, most_share = 0.01;
  const double interval = options_.checkpoint.value_or(std::max(usual_seconds, last_seconds_ / most_share));
  return since_last_.seconds() >= interval;
}

void Checkpoints::write_file(const std::string& path, std::optional<OutputFile>& file,
                             const std::function<void()>& write_text) {
  try {
    ranks::on_first<WriteError>([&] {
      if (!file) file.emplace(path);
    });
    write_text();
    ranks::on_first<WriteError>([&] { file->sync(), set_aside_if_ahead(path, *file), file->publish(); });
  } catch (const WriteError&) {
    file.reset();
    throw;
  }
  file.reset();
}

void Checkpoints::save(bool is_unfinished, const std::function<void()>& write_files) {
  const Stopwatch clock;
  if (room_) room_->release();
  write_files();
  if (room_ && is_unfinished) room_->reserve();
  is_saved_ = true;
  last_seconds_ = clock.seconds();
  since_last_ = {};
}

std::string Checkpoints::advice() const {
  if (!is_saved_ || is_stream_) return {};
  return detail::concatenate("; repeat the command", options_.resume ? "" : " with --resume", ", or continue from ",
                             options_.final_state);
}

}  // namespace potentia::cli
