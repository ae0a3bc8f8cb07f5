// The bytes of a file or pipe, unpacked if it is gzip.
#pragma once

#include <potentia/core/error.hpp>

#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

struct gzFile_s;

namespace potentia::detail::io {

class ByteStream {
 public:
  explicit ByteStream(std::string path);

  /// Is empty at the end, and lasts until the next call.
  std::string_view next_block();

 private:
  std::string path_;
  std::unique_ptr<gzFile_s, int (*)(gzFile_s*)> in_;
  std::vector<char> block_;
};

class NotText : public Error {
 public:
  NotText(const std::string& path, std::int64_t line)
      : Error(concatenate(path, ":", line,
                          ": this is not plain text (it is binary, UTF-16, or compressed but not with gzip)")) {}
};

/// Calls take() with each block in turn. Throws NotText at the first zero byte, unless there is an `is_binary` that
/// accepts the file's first bytes.
void read_blocks(const std::string& path, const std::function<bool(std::string_view)>& is_binary,
                 const std::function<void(std::string_view)>& take);
/// All of those blocks.
std::string read_bytes(const std::string& path, const std::function<bool(std::string_view)>& is_binary);
inline std::string read_text(const std::string& path) { return read_bytes(path, {}); }

}  // namespace potentia::detail::io
