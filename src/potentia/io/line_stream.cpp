#include <potentia/io/line_stream.hpp>

#include <algorithm>
#include <utility>

namespace potentia::detail::io {

LineStream::LineStream(const std::string& path) : TextPlace(path), bytes_(path) {
  read_block();
  start_ = buffer_;
}

bool LineStream::read_block() {
  const std::string_view block = bytes_.next_block();
  if (block.empty()) return false;
  if (start_.empty()) lines_end_with_cr_ = block.find('\n') == npos && block.find('\r') < block.size() - 1;
  // What is left of the buffer is the start of a line. It keeps the buffer's flag, unless it is quick to look at.
  buffer_.erase(0, std::exchange(next_, 0));
  buffer_is_ascii_ = (buffer_is_ascii_ || (buffer_.size() <= block.size() && is_ascii(buffer_))) && is_ascii(block);
  const std::size_t zero = block.find('\0');
  const auto first_new = static_cast<std::ptrdiff_t>(buffer_.size());
  buffer_ += block.substr(0, zero);
  if (lines_end_with_cr_) std::replace(buffer_.begin() + first_new, buffer_.end(), '\r', '\n');
  if (zero != npos) throw NotText(path(), number_ + 1 + std::count(buffer_.begin(), buffer_.end(), '\n'));
  return true;
}

bool LineStream::next_line() {
  std::size_t end = buffer_.find('\n', next_);
  for (std::size_t searched = buffer_.size() - next_; end == npos && read_block(); searched = buffer_.size())
    end = buffer_.find('\n', searched);
  if (next_ == buffer_.size()) return false;
  typed_ = std::string_view(buffer_).substr(next_, end == npos ? npos : end + 1 - next_);
  next_ += typed_.size();
  ++number_;
  line_ = typed_.substr(0, typed_.size() - (end == npos ? 0 : 1));
  if (!buffer_is_ascii_ && !is_ascii(line_)) line_ = plain_ = plain_text(std::string(line_));
  if (record_ != nullptr) *record_ += typed_;
  return true;
}

bool LineStream::next_filled_line() {
  while (next_line())
    if (is_filled(line_)) return true;
  return false;
}

void LineStream::record(std::string* text) {
  record_ = text;
  if (text != nullptr) *text += typed_;
}

}  // namespace potentia::detail::io
