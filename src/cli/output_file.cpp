#include <cli/output_file.hpp>

#include <cli/output.hpp>
#include <potentia/io/text.hpp>

#include <fcntl.h>
#include <poll.h>
#include <sys/file.h>
#include <unistd.h>
#include <zlib.h>

#include <cerrno>
#include <climits>
#include <cstdio>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <utility>

namespace potentia::cli {
namespace {

namespace fs = std::filesystem;

bool names_descriptor(const fs::path& path) {
  std::error_code ignored;
  return fs::equivalent(path.parent_path(), "/dev/fd", ignored);
}

/// Where a chain of links ends, whether or not a file is there yet. It stops at a name such as /dev/fd/3.
fs::path behind_links(const std::string& name) {
  constexpr int most_links = 40;
  std::error_code ignored;
  fs::path path = fs::absolute(name, ignored);
  for (int i = 0; i < most_links && !names_descriptor(path) && fs::is_symlink(path, ignored); ++i)
    path = path.parent_path() / fs::read_symlink(path, ignored);
  return path;
}

bool is_same_file(const struct stat& a, const struct stat& b) { return a.st_dev == b.st_dev && a.st_ino == b.st_ino; }

/// The descriptor that the shell has opened on this file, if there is one.
std::optional<int> open_descriptor(const std::string& name) {
  if (const fs::path path = behind_links(name); names_descriptor(path))
    if (const auto number = detail::io::to_integer(path.filename().string())) return static_cast<int>(*number);
  struct stat file {
  }, stream{};
  for (const int standard : {STDOUT_FILENO, STDERR_FILENO})
    if (stat(name.c_str(), &file) == 0 && fstat(standard, &stream) == 0 && is_same_file(file, stream)) return standard;
  return {};
}

constexpr std::string_view draft_mark = ".potentia-", draft_ending = ".part";

std::string draft_of(const std::string& target) {
  return detail::concatenate(target, draft_mark, getpid(), draft_ending);
}

/// Removes what killed runs have left. A writer that is alive holds a lock on its draft.
void remove_old_drafts(const fs::path& target) {
  const std::string start = detail::concatenate(target.filename().string(), draft_mark);
  std::error_code error;
  for (fs::directory_iterator entry(target.parent_path(), error), end; !error && entry != end; entry.increment(error)) {
    const fs::path& path = entry->path();
    if (path.extension() != draft_ending || !detail::io::starts_with(path.filename().string(), start)) continue;
    const int draft = open(path.c_str(), O_RDWR | O_NONBLOCK | O_NOFOLLOW);
    if (draft < 0) continue;
    if (flock(draft, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK) unlink(path.c_str());
    close(draft);
  }
}

}  // namespace

bool is_stream(const std::string& path) {
  std::error_code ignored;
  return open_descriptor(path) || (fs::exists(path, ignored) && !fs::is_regular_file(path, ignored));
}

bool overwrites(const std::string& output, const std::string& other) {
  if (output.empty() || other.empty()) return false;
  struct stat a {
  }, b{};
  if (stat(output.c_str(), &a) == 0) return S_ISREG(a.st_mode) && stat(other.c_str(), &b) == 0 && is_same_file(a, b);
  std::error_code error;
  const fs::path future = fs::weakly_canonical(behind_links(output), error);
  return !error && future == fs::weakly_canonical(behind_links(other), error);
}

void refuse_overwriting(const char* option, const std::string& output, const char* role, const std::string& other) {
  if (overwrites(output, other))
    detail::fail(other, ": ", option, " would overwrite this ", role, "; give the output a name of its own");
}

OutputFile::OutputFile(std::string path, std::int64_t kept_bytes)
    : path_(std::move(path)),
      target_(behind_links(path_)),
      is_stream_(is_stream(path_)),
      size_(kept_bytes),
      published_size_(kept_bytes) {
  struct stat older {};
  const bool exists = stat(path_.c_str(), &older) == 0;
  if (exists && !is_stream_) {
    // A rename would not ask for permission, and root has it anyway. But whoever made the file read-only meant it.
    if ((older.st_mode & (S_IWUSR | S_IWGRP | S_IWOTH)) == 0) fail(EACCES);
    if (access(path_.c_str(), W_OK) != 0) fail(errno);
    older_ = older;
  }
  if (is_stream_) open_once();
  if (is_stream_ || kept_bytes > 0) return;
  // A folder that takes no new file may still hold one that can be written.
  if (exists && access(fs::path(target_).parent_path().c_str(), W_OK) != 0) return;
  draft_ = draft_of(target_);
  remove_old_drafts(target_);
  // This is a trial, to refuse a bad path early. A run that is killed before it writes leaves no draft.
  open_draft();
  close(std::exchange(descriptor_, -1));
  unlink(draft_.c_str());
}

OutputFile::~OutputFile() {
  if (descriptor_ < 0) return;
  close(descriptor_);
  if (!draft_.empty()) unlink(draft_.c_str());
}

std::string OutputFile::free_name() const {
  std::error_code ignored;
  // Beside the name that the user gave, unless that is a link to another place.
  const std::string& beside = fs::is_symlink(path_, ignored) ? target_ : path_;
  for (int number = 1;; ++number)
    if (std::string name = detail::concatenate(beside, '.', number); !fs::exists(fs::symlink_status(name, ignored)))
      return name;
}

std::string OutputFile::move_aside() {
  std::string name = free_name();
  if (std::rename(target_.c_str(), name.c_str()) != 0)
    throw WriteError(detail::concatenate(path_, ": cannot move the file to ", name, ": ", std::strerror(errno),
                                         "; --overwrite replaces it"));
  return name;
}

std::string OutputFile::copy_aside(std::int64_t end) {
  std::string name = free_name();
  OutputFile copy(name);
  copy.older_ = older_;
  std::ifstream in(target_, std::ios::binary);
  in.seekg(size_);
  std::vector<char> block(1 << 20);
  for (std::int64_t left = end - size_; left > 0; left -= in.gcount()) {
    if (!in.read(block.data(), std::min(left, static_cast<std::int64_t>(block.size())))) fail(EIO);
    copy.write({block.data(), static_cast<std::size_t>(in.gcount())});
  }
  copy.sync(), copy.publish();
  return name;
}

void OutputFile::open_draft() {
  descriptor_ = open(draft_.c_str(), O_WRONLY | O_CREAT | O_EXCL, older_ ? 0600 : 0666);
  if (descriptor_ < 0) fail(errno);
  flock(descriptor_, LOCK_EX | LOCK_NB);
  if (!older_) return;
  const struct stat& older = *older_;
  // Only root can keep the owner, and some file systems have neither owners nor modes.
  [[maybe_unused]] const bool keeps_group =
      fchown(descriptor_, older.st_uid, older.st_gid) == 0 || fchown(descriptor_, getuid(), older.st_gid) == 0;
  fchmod(descriptor_, older.st_mode & 0777);
}

void OutputFile::open_once() {
  if (descriptor_ >= 0) return;
  if (!draft_.empty()) return open_draft();
  const std::optional<int> stream = open_descriptor(path_);
  descriptor_ = stream ? dup(*stream) : open(path_.c_str(), is_stream_ ? O_WRONLY : O_WRONLY | O_APPEND);
  if (descriptor_ < 0 || (!is_stream_ && ftruncate(descriptor_, size_) != 0)) fail(errno);
}

void OutputFile::write(std::string_view bytes) {
  open_once();
  if (is_stream_) std::fflush(stdout);  // which may be the same stream
  for (std::string_view rest = bytes; !rest.empty();) {
    const bool may_wait = is_stream_ && gives_up_ != nullptr;
    if (may_wait) wait_for_reader();
    const ssize_t written =
        ::write(descriptor_, rest.data(), std::min<std::size_t>(rest.size(), may_wait ? PIPE_BUF : SIZE_MAX));
    if (written < 0) {
      const int error = errno;
      [[maybe_unused]] const bool is_undone = !is_stream_ && ftruncate(descriptor_, published_size_) == 0;
      fail(error);
    }
    rest.remove_prefix(written);
  }
  size_ += static_cast<std::int64_t>(bytes.size());
}

void OutputFile::wait_for_reader() const {
  pollfd request{descriptor_, POLLOUT, 0};
  for (int ready = 0; ready <= 0;)
    if (ready = poll(&request, 1, 1000); ready == 0 && gives_up_()) fail(EINTR);
}

void OutputFile::sync() {
  // Some file systems report a full disk only now. Others cannot wait at all.
  if (descriptor_ >= 0 && !is_stream_ && fsync(descriptor_) != 0 && errno != EINVAL && errno != ENOSYS) fail(errno);
}

void OutputFile::publish() {
  open_once();
  if (!draft_.empty() && std::rename(draft_.c_str(), target_.c_str()) != 0) fail(errno);
  draft_.clear();
  published_size_ = size_;
}

void OutputFile::fail(int error) const {
  throw WriteError(detail::concatenate(path_, ": cannot write the file: ", std::strerror(error)));
}

SpareRoom::SpareRoom(const std::string& path, std::int64_t bytes) : name_(draft_of(behind_links(path))), bytes_(bytes) {
  reserve();
}

void SpareRoom::reserve() {
  descriptor_ = open(name_.c_str(), O_WRONLY | O_CREAT | O_EXCL, 0600);
  if (descriptor_ < 0) return;
  unlink(name_.c_str());
#ifdef __linux__
  if (fallocate(descriptor_, 0, 0, bytes_) == 0) return;
#endif
  release();
}

void SpareRoom::release() {
  if (descriptor_ >= 0) close(std::exchange(descriptor_, -1));
}

void write_gzip(OutputFile& file, std::string_view bytes) {
  constexpr std::size_t most = 1 << 24;
  constexpr int window_with_gzip_header = 15 + 16, memory_level = 8;
  for (std::size_t first = 0; first < bytes.size(); first += most) {
    std::string part(bytes.substr(first, most));
    z_stream stream{};
    if (deflateInit2(&stream, Z_BEST_SPEED, Z_DEFLATED, window_with_gzip_header, memory_level, Z_DEFAULT_STRATEGY) !=
        Z_OK)
      throw std::bad_alloc();
    std::string packed(deflateBound(&stream, part.size()), '\0');
    stream.next_in = reinterpret_cast<Bytef*>(part.data()), stream.avail_in = static_cast<uInt>(part.size());
    stream.next_out = reinterpret_cast<Bytef*>(packed.data()), stream.avail_out = static_cast<uInt>(packed.size());
    deflate(&stream, Z_FINISH);
    deflateEnd(&stream);
    file.write({packed.data(), stream.total_out});
  }
}

std::string npy_head(const char* type, std::size_t rows, std::size_t columns) {
  constexpr char header_size = 118;  // with the ten bytes before it, a multiple of 64
  std::string header =
      detail::concatenate("{'descr': '", type, "', 'fortran_order': False, 'shape': (", rows, ", ", columns, "), }");
  header.resize(header_size - 1, ' ');
  return detail::concatenate("\x93NUMPY", '\1', '\0', header_size, '\0', header, '\n');
}

void write_npy(OutputFile& file, const char* type, std::size_t rows, std::size_t columns, std::string_view bytes) {
  file.write(npy_head(type, rows, columns));
  file.write(bytes);
}

}  // namespace potentia::cli
