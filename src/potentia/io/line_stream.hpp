// The lines of a file that may be larger than the memory. They are the lines that a TextFile would have.
#pragma once

#include <potentia/io/text.hpp>

namespace potentia::detail::io {

class LineStream : public TextPlace {
 public:
  explicit LineStream(const std::string& path);

  /// The file's first bytes.
  std::string_view start() const { return start_; }

  bool next_line();
  /// Moves to the next line that has words before any '#', if there is one.
  bool next_filled_line();
  /// It lasts until the next move.
  std::string_view line() const { return line_; }
  /// Whether this line ends the file without a newline.
  bool line_is_unfinished() const { return !typed_.empty() && typed_.back() != '\n'; }

  /// Appends this line and each later one to the text, as they were typed. Null ends that.
  void record(std::string* text);

 private:
  bool read_block();

  ByteStream bytes_;
  std::string start_, buffer_, plain_;
  std::size_t next_ = 0;           // in the buffer
  std::string_view typed_, line_;  // the first has the newline
  bool lines_end_with_cr_ = false, buffer_is_ascii_ = true;
  std::string* record_ = nullptr;
};

}  // namespace potentia::detail::io
