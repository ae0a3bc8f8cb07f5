// Lines, words and numbers, for every reader.
#pragma once

#include <potentia/io.hpp>
#include <potentia/io/byte_stream.hpp>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace potentia::detail::io {

using Words = std::vector<std::string_view>;
using Warnings = std::vector<std::string>;

inline constexpr std::string_view blanks = " \t\r\f\v\n";
inline constexpr auto npos = std::string_view::npos;

std::string_view trimmed(std::string_view text);
std::string lower_case(std::string_view text);
/// Replaces `words` by the non-empty pieces of the text.
void split(std::string_view text, Words& words, std::string_view separators = blanks);
Words split(std::string_view text, std::string_view separators = blanks);
inline bool starts_with(std::string_view text, std::string_view start) { return text.substr(0, start.size()) == start; }
/// Whether the word is one of the blank-separated choices.
bool is_one_of(std::string_view word, std::string_view choices);
std::string_view before_comment(std::string_view line);
/// Whether the line has words before any '#'.
inline bool is_filled(std::string_view line) {
  const std::size_t first = line.find_first_not_of(blanks);
  return first != npos && line[first] != '#';
}
/// A word in quotes, cut short and made printable, for a message.
std::string quote(std::string_view word);
/// The whole text in double quotes, with a backslash before any quote or backslash in it.
std::string in_quotes(std::string_view text);
std::string with_blanks(const std::string_view* first, const std::string_view* end);
bool is_ascii(std::string_view text);
/// With plain blanks, minus signs and quotes in place of those of word processors.
std::string plain_text(std::string text);

enum class Notation { c, fortran };  ///< Fortran's also has 1.0D-3 and 1.0-100.

/// The nearest double, in any locale.
std::optional<double> to_number(std::string_view word, Notation notation);
inline bool is_number(std::string_view word) { return to_number(word, Notation::fortran).has_value(); }
std::optional<std::int64_t> to_integer(std::string_view word);
/// Also takes 1e3 and 10.0.
std::optional<std::int64_t> to_whole_number(std::string_view word);

/// A line of a file, for the messages about it.
class TextPlace {
 public:
  const std::string& path() const { return path_; }
  std::int64_t line_number() const { return number_; }
  /// Another line of the same file.
  TextPlace at(std::int64_t line) const { return TextPlace(path_, line); }

  double number(std::string_view word, std::string_view what, Notation notation = Notation::fortran) const;
  double finite_number(std::string_view word, std::string_view what, Notation notation = Notation::fortran) const;
  std::int64_t integer(std::string_view word, std::string_view what, std::int64_t least, std::int64_t most) const;

  template <class... Parts>
  std::string message_at(std::int64_t line, const Parts&... parts) const {
    return concatenate(path_, ":", line > 0 ? line : 1, ": ", parts...);
  }
  template <class... Parts>
  std::string message(const Parts&... parts) const {
    return message_at(number_, parts...);
  }
  template <class... Parts>
  [[noreturn]] void fail_at(std::int64_t line, const Parts&... parts) const {
    throw Error(message_at(line, parts...));
  }
  template <class... Parts>
  [[noreturn]] void fail(const Parts&... parts) const {
    fail_at(number_, parts...);
  }

 protected:
  explicit TextPlace(std::string path, std::int64_t number = 0) : number_(number), path_(std::move(path)) {}

  std::int64_t number_;

 private:
  std::string path_;
};

/// A file in memory, with a current line.
class TextFile : public TextPlace {
 public:
  explicit TextFile(const std::string& path) : TextFile(path, read_text(path)) {}
  /// The text may be a part of the file, from `first_line` on.
  TextFile(std::string path, std::string text, std::int64_t first_line = 1);

  std::string_view text() const { return text_; }

  /// Moves to the next line, if there is one.
  bool next_line();
  /// These two move to the next line that has words before any '#', if there is one.
  bool next_filled_line();
  bool next_words(Words& words);
  /// These two name what is missing if the file ends first.
  std::string_view require_line(std::string_view what);
  Words require_words(std::string_view what);

  std::string_view line() const { return std::string_view(text_).substr(begin_, end_ - begin_); }
  /// The line before plain_text(). If that changed the file, this searches from the start.
  std::string_view line_as_typed() const;

  struct Mark {
    std::size_t begin, end, next;
    std::int64_t number;
  };
  Mark mark() const { return {begin_, end_, next_, number_}; }
  void go_to(const Mark& mark) { begin_ = mark.begin, end_ = mark.end, next_ = mark.next, number_ = mark.number; }
  /// Makes the line that holds this byte the current one.
  void seek(std::size_t offset);
  /// Goes to before the first line.
  void rewind() { go_to({0, 0, 0, first_line_ - 1}); }

 private:
  std::string text_;
  std::string typed_;  // empty if it is the same as the text
  std::size_t begin_ = 0, end_ = 0, next_ = 0;
  std::int64_t first_line_;
};

/// The word after the tag UNITS: of a LAMMPS potential file. Moves to its place, the first line that is not blank.
std::optional<std::string_view> stated_units(TextFile& file);

}  // namespace potentia::detail::io
