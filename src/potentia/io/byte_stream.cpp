#include <potentia/io/byte_stream.hpp>

#include <zlib.h>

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

void read_blocks(const std::string& path, const std::function<bool(std::string_view)>& is_binary,
                 const std::function<void(std::string_view)>& take) {
  ByteStream in(path);
  std::string_view block = in.next_block();
  const bool takes_zeros = !block.empty() && is_binary && is_binary(block);
  for (std::int64_t line = 1; !block.empty(); block = in.next_block()) {
    if (!takes_zeros) {
      const std::string_view text = block.substr(0, block.find('\0'));
      for (std::size_t at = 0; (at = text.find('\n', at)) != std::string_view::npos; ++at) ++line;
      if (text.size() < block.size()) throw NotText(path, line);
    }
    take(block);
  }
}

std::string read_bytes(const std::string& path, const std::function<bool(std::string_view)>& is_binary) {
  std::string text;
  read_blocks(path, is_binary, [&](std::string_view block) { text += block; });
  return text;
}

}  // namespace potentia::detail::io
