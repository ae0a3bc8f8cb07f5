#include <potentia/io/text.hpp>

#include <algorithm>
#include <cerrno>
#include <charconv>
#include <cmath>
#include <cstring>
#include <fstream>
#include <iterator>

namespace potentia::detail {
namespace {

template <class T>
std::errc parse_whole(std::string_view word, T& value) {
  if (word.size() > 1 && word[0] == '+' && word[1] != '-') word.remove_prefix(1);
  const auto [end, error] = std::from_chars(word.data(), word.data() + word.size(), value);
  return end == word.data() + word.size() ? error : std::errc::invalid_argument;
}

}  // namespace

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

std::string_view before_comment(std::string_view line) { return line.substr(0, line.find('#')); }

std::string quote(std::string_view word) {
  constexpr std::size_t longest = 40;
  std::string text(word.substr(0, longest));
  std::replace_if(
      text.begin(), text.end(), [](unsigned char c) { return c < ' ' || c > '~'; }, '?');
  return "'" + text + (word.size() > longest ? "...'" : "'");
}

std::optional<double> to_number(std::string_view word, Notation notation) {
  double value = 0;
  const std::errc error = parse_whole(word, value);
  if (error == std::errc{}) return value;
  if (long double wide = 0; error == std::errc::result_out_of_range && parse_whole(word, wide) == std::errc{})
    return static_cast<double>(wide);
  const std::size_t mark = word.find_first_of("dD+-", 1);
  if (notation == Notation::c || mark == npos) return {};
  const bool has_letter = word[mark] == 'd' || word[mark] == 'D';
  // Fortran drops the letter only to make room for a third digit.
  if (!has_letter && word.size() - mark != 4) return {};
  return to_number(concatenate(word.substr(0, mark), 'e', word.substr(mark + (has_letter ? 1 : 0))), Notation::c);
}

std::optional<std::int64_t> to_integer(std::string_view word) {
  std::int64_t value = 0;
  if (parse_whole(word, value) == std::errc{}) return value;
  return {};
}

TextFile::TextFile(std::string path) : path_(std::move(path)) {
  std::ifstream in(path_, std::ios::binary);
  std::vector<char> block(1 << 16);
  while (in.read(block.data(), static_cast<std::streamsize>(block.size())).gcount() > 0) {
    const std::string_view part(block.data(), in.gcount());
    text_ += part;
    if (part.find('\0') == npos) continue;
    seek(text_.find('\0'));
    fail("this is not plain text (it is binary, compressed or UTF-16)");
  }
  if (!in.eof()) detail::fail(path_, ": cannot read the file: ", std::strerror(errno));
  if (text_.compare(0, 3, "\xEF\xBB\xBF") == 0) text_.erase(0, 3);
  for (std::size_t at = 0; (at = text_.find("\xC2\xA0", at)) != npos;)
    text_[at] = text_[at + 1] = ' ';  // a no-break space, as text from a web page has
  if (text_.find('\n') == npos) std::replace(text_.begin(), text_.end(), '\r', '\n');
  if (trimmed(text_).empty()) fail("the file is empty");
}

bool TextFile::next_line() {
  if (next_ >= text_.size()) return false;
  begin_ = next_;
  end_ = std::min(text_.find('\n', begin_), text_.size());
  next_ = std::min(end_ + 1, text_.size());
  ++number_;
  return true;
}

bool TextFile::next_words(Words& words) {
  while (next_line()) {
    split(before_comment(line()), words);
    if (!words.empty()) return true;
  }
  return false;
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
  if (offset < begin_) next_ = 0, number_ = 0;
  while (next_ <= offset && next_line()) {
  }
}

double TextFile::number(std::string_view word, std::string_view what, Notation notation) const {
  if (const auto value = to_number(word, notation)) return *value;
  const bool has_comma = word.find(',') != npos;
  const bool is_ascii = std::all_of(word.begin(), word.end(), [](unsigned char c) { return c < 128; });
  fail(what, ": ", quote(word), " is not a number",
       has_comma  ? " (use a decimal point, and blanks between values)"
       : is_ascii ? ""
                  : " (it has a character that is not ASCII)");
}

double TextFile::finite_number(std::string_view word, std::string_view what, Notation notation) const {
  const double value = number(word, what, notation);
  if (!std::isfinite(value)) fail(what, ": ", quote(word), " is not finite");
  return value;
}

std::int64_t TextFile::integer(std::string_view word, std::string_view what, std::int64_t least,
                               std::int64_t most) const {
  const auto value = to_integer(word);
  if (!value) fail(what, ": ", quote(word), " is not an integer");
  if (*value < least || *value > most) fail(what, " is ", *value, ", expected ", least, " to ", most);
  return *value;
}

std::string element_symbol(std::int64_t atomic_number) {
  static const Words symbols = split(
      "H He Li Be B C N O F Ne Na Mg Al Si P S Cl Ar K Ca Sc Ti V Cr Mn Fe Co Ni Cu Zn Ga Ge As Se Br Kr Rb Sr Y Zr Nb "
      "Mo Tc Ru Rh Pd Ag Cd In Sn Sb Te I Xe Cs Ba La Ce Pr Nd Pm Sm Eu Gd Tb Dy Ho Er Tm Yb Lu Hf Ta W Re Os Ir Pt Au "
      "Hg Tl Pb Bi Po At Rn Fr Ra Ac Th Pa U Np Pu Am Cm Bk Cf Es Fm Md No Lr Rf Db Sg Bh Hs Mt Ds Rg Cn Nh Fl Mc Lv "
      "Ts Og");
  const bool known = atomic_number >= 1 && atomic_number <= static_cast<std::int64_t>(symbols.size());
  return known ? std::string(symbols[atomic_number - 1]) : std::to_string(atomic_number);
}

}  // namespace potentia::detail
