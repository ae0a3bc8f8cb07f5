// Files that the commands write, and the rule that none replaces what the run reads.
#pragma once

#include <sys/stat.h>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace potentia::cli {

/// Whether the path names a device, a pipe or a stream that is already open, such as /dev/stdout. Those are written
/// through, and never replaced or read back.
bool is_stream(const std::string& path);

/// Whether writing to `output` would change the file `other`, by whatever names or links.
bool overwrites(const std::string& output, const std::string& other);
/// `role` says what the other file is to this run.
void refuse_overwriting(const char* option, const std::string& output, const char* role, const std::string& other);

/// A file that replaces the one at its path only on publish(), and grows only by what publish() confirms. It keeps that
/// file's permissions, and refuses one that is read-only. Its failures are WriteErrors.
class OutputFile {
 public:
  /// With `kept_bytes`, it goes on after so many bytes of the present file instead, and drops the rest.
  explicit OutputFile(std::string path, std::int64_t kept_bytes = 0);
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile();

  /// Whether writing leaves the present file as it is until publish().
  bool has_draft() const { return !draft_.empty(); }

  /// While the present file is whole, these two save what would be lost under the first free name of FILE.1, FILE.2 and
  /// so on, and return that name. The first takes the whole file. The second takes what follows the kept bytes, up to
  /// `end`.
  std::string move_aside();
  std::string copy_aside(std::int64_t end);

  /// A write to a pipe then fails if the condition holds and the reader has taken nothing for a second.
  void give_up_waiting_if(bool (*condition)()) { gives_up_ = condition; }

  void write(std::string_view bytes);
  /// Waits until what is written is on the disk, where it outlasts a crash of the machine.
  void sync();
  /// Writing may go on afterwards.
  void publish();

 private:
  void open_once();
  void open_draft();
  void wait_for_reader() const;
  std::string free_name() const;
  [[noreturn]] void fail(int error) const;

  std::string path_, target_;
  std::string draft_;                 // empty if the target itself is written
  std::optional<struct stat> older_;  // of the file that was there
  bool is_stream_;
  bool (*gives_up_)() = nullptr;
  int descriptor_ = -1;
  std::int64_t size_, published_size_;
};

/// Room on the disk beside a file, which no other writer can take. It has no name, so it goes when the process does.
/// Where there is no such room, or no way to hold it, this does nothing.
class SpareRoom {
 public:
  SpareRoom(const std::string& path, std::int64_t bytes);
  SpareRoom(const SpareRoom&) = delete;
  SpareRoom& operator=(const SpareRoom&) = delete;
  ~SpareRoom() { release(); }

  void reserve();
  void release();

 private:
  std::string name_;
  std::int64_t bytes_;
  int descriptor_ = -1;
};

/// Adds the bytes to a gzip file, which may consist of any number of compressed parts.
void write_gzip(OutputFile& file, std::string_view bytes);

/// What stands before the values of a two-dimensional array in NumPy's format; `type` is a NumPy code such as "<f8".
std::string npy_head(const char* type, std::size_t rows, std::size_t columns);
void write_npy(OutputFile& file, const char* type, std::size_t rows, std::size_t columns, std::string_view bytes);

}  // namespace potentia::cli
