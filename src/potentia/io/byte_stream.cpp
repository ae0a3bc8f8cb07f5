#include <potentia/io/byte_stream.hpp>

#include <zlib.h>

#include <algorithm>
#include <cerrno>
#include <cstring>

namespace potentia::detail::io {

ByteStream::ByteStream(std::string path) : path_(std::move(path)), in_(gzopen(path_.c_str(), "rb"), gzclose) {
  if (!in_) fail(path_, ": cannot read the file: ", std::strerror(errno));
  block_.resize(1 << 16);
}

std::string_view ByteStream::next_block() {
  const int size = gzread(in_.get(), block_.data(), static_cast<unsigned>(block_.size()));
  if (size > 0) return {block_.data(), static_cast<std::size_t>(size)};
  int error = Z_OK;
  gzerror(in_.get(), &error);
  if (error != Z_OK)
    fail(path_, ": cannot read the file: ",
         error == Z_ERRNO ? std::strerror(errno) : "its gzip data are cut short or damaged");
  return {};
}

std::string read_bytes(const std::string& path, const std::function<bool(std::string_view)>& is_binary) {
  ByteStream in(path);
  std::string text;
  bool takes_zeros = false;
  for (std::string_view part; !(part = in.next_block()).empty();) {
    if (text.empty()) takes_zeros = is_binary(part);
    const std::size_t zero = takes_zeros ? std::string_view::npos : part.find('\0');
    text += part.substr(0, zero);
    if (zero != std::string_view::npos) throw NotText(path, 1 + std::count(text.begin(), text.end(), '\n'));
  }
  return text;
}

}  // namespace potentia::detail::io
