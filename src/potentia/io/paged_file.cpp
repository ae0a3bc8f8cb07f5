#include <potentia/io/paged_file.hpp>

#include <exception>
#include <utility>

namespace potentia::detail::io {

PagedFile::PagedFile(std::string path, const Shares& shares, const std::function<bool(std::string_view)>& is_binary)
    : path_(std::move(path)), shares_(shares) {
  constexpr std::size_t page_bytes = 1 << 18;
  std::string page;
  std::exception_ptr failure;
  try {
    const auto take = [&](std::string_view block) {
      page += block;
      if (page.size() >= page_bytes) pass_on(page);
    };
    if (shares_.rank == 0) read_blocks(path_, is_binary, take);
  } catch (const Error&) {
    failure = std::current_exception();
  }
  while (pass_on(page)) {
  }
  shares_.together([&] {
    if (failure) std::rethrow_exception(failure);
  });
}

PagedFile::PagedFile(std::string path, std::string bytes) : path_(std::move(path)) { add(std::move(bytes)); }

/// Takes rank 0's page. An empty one ends the file.
bool PagedFile::pass_on(std::string& page) {
  std::size_t bytes = page.size();
  shares_.broadcast(&bytes, sizeof(bytes), 0);
  if (bytes == 0) return false;
  page.resize(bytes);
  shares_.broadcast(page.data(), bytes, 0);
  add(std::exchange(page, {}));
  return true;
}

void PagedFile::add(std::string page) {
  const bool is_held_here = holder_of(starts_.size() - 1) == shares_.rank;
  has_newline_ = has_newline_ || page.find('\n') != npos;
  starts_.push_back(size() + page.size());
  if (is_held_here) held_.push_back(std::move(page));
}

std::string_view PagedFile::from(std::size_t offset) {
  if (offset >= size()) return {};
  const bool is_open = open_ != npos && offset >= starts_[open_] && offset < starts_[open_ + 1];
  if (!is_open) open_ = std::upper_bound(starts_.begin(), starts_.end(), offset) - starts_.begin() - 1;
  std::string& page = holder_of(open_) == shares_.rank ? held_[open_ / shares_.count] : borrowed_;
  if (!is_open) {
    page.resize(starts_[open_ + 1] - starts_[open_]);
    shares_.broadcast(page.data(), page.size(), holder_of(open_));
  }
  return std::string_view(page).substr(offset - starts_[open_]);
}

std::string PagedFile::read(std::size_t offset, std::size_t bytes) {
  std::string result;
  while (result.size() < bytes && offset + result.size() < size())
    result += from(offset + result.size()).substr(0, bytes - result.size());
  return result;
}

PagedText::PagedText(PagedFile& file)
    : TextPlace(file.path()), file_(file), line_end_(file.has_newline() ? '\n' : '\r') {
  bool is_empty = true;
  while (is_empty && next_line()) is_empty = trimmed(line_).empty();
  go_to({});
  if (is_empty) fail("the file is empty");
}

bool PagedText::next_line() {
  if (next_ >= file_.size()) return false;
  go_to({next_, number_ + 1});
  return true;
}

void PagedText::go_to(const Mark& mark) {
  next_ = begin_ = mark.begin, number_ = mark.number, line_ = {};
  if (number_ == 0) return;
  std::string_view part = file_.from(begin_);
  std::size_t end = part.find(line_end_);
  line_ = part.substr(0, end);
  if (end == npos) {
    for (copy_ = part; end == npos && !(part = file_.from(begin_ + copy_.size())).empty(); copy_ += part.substr(0, end))
      end = part.find(line_end_);
    line_ = copy_;
  }
  next_ += line_.size() + 1;
  if (!is_ascii(line_)) line_ = copy_ = plain_text(std::string(line_));
}

}  // namespace potentia::detail::io
