#include <potentia/io/text.hpp>

#include <fast_float/fast_float.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <iterator>

namespace potentia::detail::io {
namespace {

/// from_chars takes no leading plus sign.
std::string_view without_plus(std::string_view word) {
  return word.size() > 1 && word[0] == '+' && word[1] != '-' ? word.substr(1) : word;
}

/// A whole word as a decimal number. One past the range of a double becomes zero or infinite.
std::optional<double> to_decimal(std::string_view word) {
  word = without_plus(word);
  double value = 0;
  const auto [end, error] = fast_float::from_chars(word.data(), word.data() + word.size(), value);
  if (error == std::errc::invalid_argument || end != word.data() + word.size()) return {};
  return value;
}

/// Word processors and web pages put these in place of plain characters. LAMMPS, too, reads them as the plain ones.
constexpr std::pair<std::string_view, std::string_view> plain_forms[] = {
    {"\xEF\xBB\xBF", ""},    // byte-order mark
    {"\xE2\x80\x8B", ""},    // zero-width space
    {"\xC2\xA0", " "},       // no-break space
    {"\xE2\x81\xA0", ""},    // word joiner
    {"\xE2\x80\x80", " "},   // en quad
    {"\xE2\x80\x81", " "},   // em quad
    {"\xE2\x80\x82", " "},   // en space
    {"\xE2\x80\x83", " "},   // em space
    {"\xE2\x80\x84", " "},   // third of an em
    {"\xE2\x80\x85", " "},   // quarter of an em
    {"\xE2\x80\x86", " "},   // sixth of an em
    {"\xE2\x80\x87", " "},   // figure space
    {"\xE2\x80\x88", " "},   // punctuation space
    {"\xE2\x80\x89", " "},   // thin space
    {"\xE2\x80\x8A", " "},   // hair space
    {"\xE2\x80\xAF", " "},   // narrow no-break space
    {"\xE2\x88\x92", "-"},   // minus
    {"\xE2\x80\x93", "-"},   // en dash
    {"\xE2\x80\x9C", "\""},  // curly quotes
    {"\xE2\x80\x9D", "\""}};

}  // namespace

// Has no early exit, so that the loop vectorises.
bool is_ascii(std::string_view text) {
  unsigned char bits = 0;
  for (const char c : text) bits |= static_cast<unsigned char>(c);
  return bits < 128;
}

std::string plain_text(std::string text) {
  if (is_ascii(text)) return text;
  for (const auto& [typographic, plain] : plain_forms) {
    std::size_t at = text.find(typographic);
    if (at == npos) continue;
    std::string result;
    std::size_t done = 0;
    for (; at != npos; at = text.find(typographic, done)) {
      result.append(text, done, at - done).append(plain);
      done = at + typographic.size();
    }
    text = std::move(result.append(text, done));
  }
  return text;
}

std::string_view trimmed(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(blanks), text.size()));
  return text.substr(0, text.find_last_not_of(blanks) + 1);
}

std::string lower_case(std::string_view text) {
  std::string result(text);
  for (char& c : result)
    if (c >= 'A' && c <= 'Z') c = static_cast<char>(c - 'A' + 'a');
  return result;
}

void split(std::string_view text, Words& words, std::string_view separators) {
  words.clear();
  for (std::size_t begin = text.find_first_not_of(separators); begin != npos;) {
    const std::size_t end = text.find_first_of(separators, begin);
    words.push_back(text.substr(begin, end - begin));
    begin = text.find_first_not_of(separators, end);
  }
}

Words split(std::string_view text, std::string_view separators) {
  Words words;
  split(text, words, separators);
  return words;
}

bool is_one_of(std::string_view word, std::string_view choices) {
  for (std::size_t begin = 0; begin < choices.size();) {
    const std::size_t end = std::min(choices.find(' ', begin), choices.size());
    if (choices.substr(begin, end - begin) == word) return true;
    begin = end + 1;
  }
  return false;
}

std::string_view before_comment(std::string_view line) { return line.substr(0, line.find('#')); }

std::string quote(std::string_view word) {
  constexpr std::size_t longest = 40;
  std::string text(word.substr(0, longest));
  std::replace_if(
      text.begin(), text.end(), [](unsigned char c) { return c < ' ' || c > '~'; }, '?');
  return "'" + text + (word.size() > longest ? "...'" : "'");
}

std::string in_quotes(std::string_view text) {
  std::string result = "\"";
  for (const char c : text) {
    if (c == '"' || c == '\\') result += '\\';
    result += c;
  }
  return result + '"';
}

std::string with_blanks(const std::string_view* first, const std::string_view* end) {
  std::string text;
  for (const std::string_view* word = first; word != end; ++word) text.append(word == first ? "" : " ").append(*word);
  return text;
}

std::optional<double> to_number(std::string_view word, Notation notation) {
  if (const auto value = to_decimal(word)) return value;
  const std::size_t mark = word.find_first_of("dD+-", 1);
  if (notation == Notation::c || mark == npos) return {};
  const bool has_letter = word[mark] == 'd' || word[mark] == 'D';
  // Fortran drops the letter only to make room for a third digit.
  if (!has_letter && word.size() - mark != 4) return {};
  return to_number(concatenate(word.substr(0, mark), 'e', word.substr(mark + (has_letter ? 1 : 0))), Notation::c);
}

std::optional<std::int64_t> to_integer(std::string_view word) {
  word = without_plus(word);
  std::int64_t value = 0;
  const auto [end, error] = std::from_chars(word.data(), word.data() + word.size(), value);
  if (error == std::errc{} && end == word.data() + word.size()) return value;
  return {};
}

std::optional<std::int64_t> to_whole_number(std::string_view word) {
  if (const auto value = to_integer(word)) return value;
  const auto value = to_number(word, Notation::c);
  if (!value || !(std::abs(*value) <= 0x1p53) || *value != std::floor(*value)) return {};
  return static_cast<std::int64_t>(*value);
}

TextFile::TextFile(std::string path, std::string text, std::int64_t first_line)
    : TextPlace(std::move(path), first_line - 1), text_(std::move(text)), first_line_(first_line) {
  if (text_.find('\n') == npos) std::replace(text_.begin(), text_.end(), '\r', '\n');
  if (const std::string_view mark = plain_forms[0].first; starts_with(text_, mark)) text_.erase(0, mark.size());
  if (!is_ascii(text_) && std::any_of(std::begin(plain_forms), std::end(plain_forms),
                                      [&](const auto& form) { return text_.find(form.first) != npos; })) {
    typed_ = std::move(text_);
    text_ = plain_text(typed_);
  }
  if (trimmed(text_).empty()) fail("the file is empty");
}

std::string_view TextFile::line_as_typed() const {
  if (typed_.empty()) return line();
  std::string_view rest = typed_;
  for (std::int64_t i = first_line_; i < number_; ++i) rest.remove_prefix(rest.find('\n') + 1);
  return rest.substr(0, rest.find('\n'));
}

bool TextFile::next_line() {
  if (next_ >= text_.size()) return false;
  begin_ = next_;
  end_ = std::min(text_.find('\n', begin_), text_.size());
  next_ = std::min(end_ + 1, text_.size());
  ++number_;
  return true;
}

bool TextFile::next_filled_line() {
  while (next_line())
    if (is_filled(line())) return true;
  return false;
}

bool TextFile::next_words(Words& words) {
  if (!next_filled_line()) return false;
  split(before_comment(line()), words);
  return true;
}

std::string_view TextFile::require_line(std::string_view what) {
  if (!next_line()) fail("the file ends before ", what);
  return line();
}

Words TextFile::require_words(std::string_view what) {
  Words words;
  if (!next_words(words)) fail("the file ends before ", what);
  return words;
}

void TextFile::seek(std::size_t offset) {
  if (offset < begin_) next_ = 0, number_ = first_line_ - 1;
  while (next_ <= offset && next_line()) {
  }
}

std::optional<std::string_view> stated_units(TextFile& file) {
  file.seek(file.text().find_first_not_of(blanks));
  const Words words = split(file.line());
  const auto tag = std::find(words.begin(), words.end(), "UNITS:");
  if (tag == words.end() || tag + 1 == words.end()) return {};
  return tag[1];
}

double TextPlace::number(std::string_view word, std::string_view what, Notation notation) const {
  if (const auto value = to_number(word, notation)) return *value;
  const bool has_comma = word.find(',') != npos;
  fail(what, ": ", quote(word), " is not a number",
       has_comma        ? " (use a decimal point, and blanks between values)"
       : is_ascii(word) ? ""
                        : " (it has a character that is not ASCII)");
}

double TextPlace::finite_number(std::string_view word, std::string_view what, Notation notation) const {
  const double value = number(word, what, notation);
  if (!std::isfinite(value)) fail(what, ": ", quote(word), " is not finite");
  return value;
}

std::int64_t TextPlace::integer(std::string_view word, std::string_view what, std::int64_t least,
                                std::int64_t most) const {
  const auto value = to_integer(word);
  if (!value) fail(what, ": ", quote(word), " is not an integer");
  if (*value < least || *value > most) fail(what, " is ", *value, ", expected ", least, " to ", most);
  return *value;
}

}  // namespace potentia::detail::io
