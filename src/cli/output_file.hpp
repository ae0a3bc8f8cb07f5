// Files that the commands write, and the rule that none replaces what the run reads.
#pragma once

#include <cstdint>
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
/// file's permissions, and refuses one that is read-only.
class OutputFile {
 public:
  /// With `kept_bytes`, it goes on after so many bytes of the present file instead, and drops the rest.
  explicit OutputFile(std::string path, std::int64_t kept_bytes = 0);
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile();

  void write(std::string_view bytes);
  /// Writing may go on afterwards.
  void publish();

 private:
  void open_once();
  void open_draft();
  [[noreturn]] void fail(int error) const;

  std::string path_, target_;
  std::string draft_;  // empty if the target itself is written
  bool is_stream_;
  int descriptor_ = -1;
  std::int64_t size_, published_size_;
};

/// Adds the bytes to a gzip file, which may consist of any number of compressed parts.
void write_gzip(OutputFile& file, std::string_view bytes);

/// A two-dimensional array in NumPy's format; `type` is a NumPy code such as "<f8".
void write_npy(OutputFile& file, const char* type, std::size_t rows, std::size_t columns, std::string_view bytes);

}  // namespace potentia::cli
