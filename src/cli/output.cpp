#include <cli/output.hpp>

#include <cli/ranks.hpp>
#include <potentia/core/error.hpp>

#include <nlohmann/json.hpp>

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <filesystem>
#include <utility>

namespace potentia::cli {

void print_json(const Json& object) { std::puts(object.dump(-1, ' ', false, Json::error_handler_t::replace).c_str()); }

Json json_rows(const std::vector<double>& values, std::size_t width) {
  Json rows = Json::array();
  for (const double* row = values.data(); row != values.data() + values.size(); row += width)
    rows.push_back(std::vector<double>(row, row + width));
  return rows;
}

void flush_output() {
  if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0)
    detail::fail("cannot write the output: ", std::strerror(errno));
}

void report(std::string_view message) {
  std::string line(message);
  std::replace_if(
      line.begin(), line.end(), [](unsigned char c) { return c < ' '; }, ' ');
  std::fprintf(stderr, "potentia: %s\n", line.c_str());
}

void warn(const std::string& message) {
  if (ranks::rank() == 0) report("warning: " + message);
}

void blame(const std::string& path, const std::function<void()>& step) {
  try {
    step();
  } catch (const detail::OutOfMemory&) {
    throw;
  } catch (const Error& error) {
    detail::fail(path, ": ", detail::cause_of(error));
  }
}

void Progress::show(const char* what, double fraction) {
  const double elapsed = clock_.seconds();
  if (ranks::rank() > 0 || isatty(STDERR_FILENO) == 0 || elapsed < 0.5 || fraction <= 0) return;
  std::fprintf(stderr, "\r%s: %.0f%%, about %.0f s left\033[K", what, 100 * fraction,
               elapsed * (1 - fraction) / fraction);
  visible_ = true;
}

void Progress::clear() {
  if (visible_) std::fputs("\r\033[K", stderr);
  visible_ = false;
}

OutputFile::OutputFile(std::string path) : path_(std::move(path)) {
  namespace fs = std::filesystem;
  std::error_code ignored;
  // A device or a pipe is written to, not replaced; so is the file behind a link.
  const bool is_special = fs::exists(path_, ignored) && !fs::is_regular_file(path_, ignored);
  target_ = fs::is_symlink(path_, ignored) ? fs::weakly_canonical(path_, ignored).string() : path_;
  if (!is_special) draft_ = detail::concatenate(target_, '.', getpid(), ".part");
  open_once();
  if (is_special) return;
  // That was a trial, to refuse a bad path early. A run that is killed before it writes leaves no draft.
  close(std::exchange(descriptor_, -1));
  unlink(draft_.c_str());
}

OutputFile::~OutputFile() {
  if (descriptor_ < 0) return;
  close(descriptor_);
  if (!draft_.empty()) unlink(draft_.c_str());
}

void OutputFile::open_once() {
  if (descriptor_ >= 0) return;
  descriptor_ =
      draft_.empty() ? open(path_.c_str(), O_WRONLY) : open(draft_.c_str(), O_WRONLY | O_CREAT | O_EXCL, 0666);
  if (descriptor_ < 0) fail(errno);
}

void OutputFile::write(std::string_view bytes) {
  open_once();
  for (std::string_view rest = bytes; !rest.empty();) {
    const ssize_t written = ::write(descriptor_, rest.data(), rest.size());
    if (written < 0) {
      const int error = errno;
      [[maybe_unused]] const int undone = ftruncate(descriptor_, published_size_);
      fail(error);
    }
    rest.remove_prefix(written);
  }
  size_ += static_cast<std::int64_t>(bytes.size());
}

void OutputFile::publish() {
  open_once();
  if (!draft_.empty() && std::rename(draft_.c_str(), target_.c_str()) != 0) fail(errno);
  draft_.clear();
  published_size_ = size_;
}

void OutputFile::fail(int error) const { detail::fail(path_, ": cannot write the file: ", std::strerror(error)); }

void write_npy(OutputFile& file, const char* type, std::size_t rows, std::size_t columns, std::string_view bytes) {
  constexpr char header_size = 118;  // with the ten bytes before it, a multiple of 64
  std::string header =
      detail::concatenate("{'descr': '", type, "', 'fortran_order': False, 'shape': (", rows, ", ", columns, "), }");
  header.resize(header_size - 1, ' ');
  file.write(detail::concatenate("\x93NUMPY", '\1', '\0', header_size, '\0', header, '\n'));
  file.write(bytes);
}

}  // namespace potentia::cli
