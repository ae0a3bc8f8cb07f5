// A file or pipe in memory, as pages that are dealt out among the processes. All of them read it in step, and each page
// comes from the process that holds it. So they all see the same bytes, as often as they like, and none holds them all.
#pragma once

#include <potentia/io/shares.hpp>
#include <potentia/io/text.hpp>

namespace potentia::detail::io {

class PagedFile {
 public:
  /// Rank 0 reads the file once, as read_bytes() does. Without `is_binary` it must be text.
  PagedFile(std::string path, const Shares& shares, const std::function<bool(std::string_view)>& is_binary = {});
  /// For one process that has the bytes already.
  PagedFile(std::string path, std::string bytes);

  const std::string& path() const { return path_; }
  const Shares& shares() const { return shares_; }
  std::size_t size() const { return starts_.back(); }
  bool has_newline() const { return has_newline_; }

  /// The rest of the page that holds this byte. It lasts until the next call of either function.
  std::string_view from(std::size_t offset);
  /// Fewer bytes if the file ends first.
  std::string read(std::size_t offset, std::size_t bytes);

 private:
  int holder_of(std::size_t page) const { return static_cast<int>(page % shares_.count); }
  bool pass_on(std::string& page);
  void add(std::string page);

  std::string path_;
  Shares shares_;
  std::vector<std::size_t> starts_{0};  // of each page, and the file's end
  std::vector<std::string> held_;
  std::string borrowed_;
  std::size_t open_ = npos;  // the page that from() gave last
  bool has_newline_ = false;
};

/// The lines that a TextFile would have, with a current one. Its text lasts only until the next move.
class PagedText : public TextPlace {
 public:
  explicit PagedText(PagedFile& file);

  const Shares& shares() const { return file_.shares(); }

  /// Moves to the next line, if there is one.
  bool next_line();
  std::string_view line() const { return line_; }
  /// Whether this line ends the file without a newline.
  bool line_is_unfinished() const { return next_ > file_.size(); }

  /// By default it stands before the first line.
  struct Mark {
    std::size_t begin = 0;
    std::int64_t number = 0;
  };
  Mark mark() const { return {begin_, number_}; }
  void go_to(const Mark& mark);

 private:
  PagedFile& file_;
  char line_end_;
  std::size_t begin_ = 0, next_ = 0;
  std::string_view line_;
  std::string copy_;  // of a line that spans pages, or that plain_text() has changed
};

}  // namespace potentia::detail::io
