#include <potentia/io/xyz_comment.hpp>

#include <potentia/io/structure_formats.hpp>
#include <potentia/io/xyz_columns.hpp>

#include <algorithm>

namespace potentia::detail::io {
namespace {

constexpr std::string_view list_separators = " \t[],";

struct Piece {
  std::string_view inner;  // without its quotes or brackets
  std::string text;        // in a form that other readers take as one piece too
};

/// Takes a word, or whatever stands in quotes or brackets, off the front.
Piece take_piece(std::string_view& rest) {
  const std::size_t kind = rest.empty() ? npos : std::string_view("\"'{[").find(rest[0]);
  std::size_t begin = 0;
  std::size_t end = std::min({rest.find_first_of(blanks), rest.find('='), rest.size()});
  if (kind != npos) {
    int depth = 1;
    std::size_t i = 1;
    for (; i < rest.size(); ++i) {
      if (rest[i] == '\\')
        ++i;
      else if (rest[i] == "\"'}]"[kind] && --depth == 0)
        break;
      else if (kind >= 2 && rest[i] == rest[0])
        ++depth;
    }
    if (i < rest.size()) begin = 1, end = i;
  }
  const std::string_view inner = rest.substr(begin, end - begin), whole = rest.substr(0, end + begin);
  rest = trimmed(rest.substr(whole.size()));
  const bool is_sound = begin == 1 || (!whole.empty() && whole.find_first_of("\"'{}[]\\") == npos);
  return {inner, is_sound ? std::string(whole) : in_quotes(whole)};
}

bool starts_with_key(std::string_view text) {
  take_piece(text);
  return starts_with(text, "=");
}

/// Within quotes, no-break spaces and curly quotes are the user's text. Outside, they are meant as separators.
bool has_odd_separators(std::string_view rest) {
  while (!rest.empty()) {
    if (starts_with(rest, "=")) rest = trimmed(rest.substr(1));
    const char* const start = rest.data();
    const std::string_view word = take_piece(rest).inner;
    const std::string plain = plain_text(std::string(word));
    const bool is_bare = word.data() == start;
    if (is_bare && plain != word && (plain.find(' ') != npos || plain.find_first_not_of("\"'{[") != 0)) return true;
  }
  return false;
}

void read_cell(const TextFile& file, CommentItems& items, StructureFile& result) {
  const auto list = [&](const std::optional<std::string>& value, const char* name, std::size_t size) {
    Words words = value ? split(*value, list_separators) : Words();
    if (value && words.size() != size)
      file.fail(name, " has ", words.size(), " values, expected ", size, " in quotes",
                size == 9 ? ", with decimal points" : "");
    return words;
  };
  Cell& cell = result.structure.cell;
  const auto lattice = take_value(items, "lattice"), pbc = take_value(items, "pbc");
  if (const Words words = list(lattice, "Lattice", 9); !words.empty()) {
    for (std::size_t c = 0; c < 3; ++c) cell.vectors[c] = read_vector(file, words, 3 * c, "Lattice");
    cell.periodic = {true, true, true};
  }
  if (const Words words = list(pbc, "pbc", 3); !words.empty()) {
    for (int c = 0; c < 3; ++c) cell.periodic[c] = read_flag(file, words[c], "pbc");
    result.states_boundaries = true;
  }
  if (!spans_space(periodic_frame(cell)))
    result.cell_doubt = file.message("the periodic axes need independent vectors in Lattice");
  // Some files use this key for where the structure came from.
  const std::string origin = value_of(items, "origin").value_or("");
  if (const Words words = split(origin, list_separators);
      words.size() == 3 && std::all_of(words.begin(), words.end(), is_number)) {
    result.structure.origin = read_vector(file, words, 0, "Origin");
    take_value(items, "origin");
  }
}

/// to_extxyz() ends the line with Properties, pbc and step. ASE puts pbc last.
bool is_written_by_potentia(std::string_view line) {
  const Words words = split(line);
  const std::size_t n = words.size();
  return n >= 5 && starts_with(words[n - 5], "Properties=species:S:1:pos:R:3") && starts_with(words[n - 4], "pbc=\"") &&
         starts_with(words[n - 1], "step=");
}

/// Words such as "in bohr" may or may not be about the positions.
void doubt_lengths_if_words_name_a_unit(const TextFile& file, const CommentItems& items, StructureFile& result) {
  std::string prose;
  for (const CommentItem& item : items)
    if (!item.value || is_one_of(item.name, "comment title")) prose += ' ' + lower_case(item.value.value_or(item.name));
  for (const std::string_view sign : {"bohr", " in nm", "(nm)", " in nanomet", " in a.u", " atomic unit", " units: nm"})
    if (prose.find(sign) != npos)
      result.length_doubt =
          file.message("the comment says ", quote(trimmed(sign)), ", so the lengths may not be in angstrom");
}

}  // namespace

CommentItems comment_items(std::string_view line) {
  CommentItems items;
  for (std::string_view rest = trimmed(line); !rest.empty();) {
    const Piece key = take_piece(rest);
    CommentItem& item = items.emplace_back(CommentItem{lower_case(plain_text(std::string(key.inner))), {}, key.text});
    if (!starts_with(rest, "=")) continue;
    const bool has_gap = rest.find_first_of(blanks) == 1;
    rest = trimmed(rest.substr(1));
    // Blanks may stand around the '='. But in "note= pbc=..." the note is empty.
    const Piece value = has_gap && starts_with_key(rest) ? Piece{{}, "\"\""} : take_piece(rest);
    item.value = plain_text(std::string(value.inner));
    item.text += '=' + value.text;
  }
  return items;
}

StructureFile read_keys_of(std::string_view comment) {
  CommentItems items = comment_items(comment);
  StructureFile frame;
  take_keys({}, items, frame);
  return frame;
}

XyzComment read_xyz_comment(const TextFile& file, StructureFile& result) {
  const std::string_view line = trimmed(file.line_as_typed());
  CommentItems items = comment_items(has_odd_separators(line) ? file.line() : line);
  const bool says_nothing_of_cell = !value_of(items, "lattice") && !value_of(items, "pbc");
  XyzComment comment{take_value(items, "properties"), take_value(items, "type_names").value_or("")};
  result.is_own = is_written_by_potentia(file.line());
  if (result.is_own && starts_with(comment.properties.value_or(""), "species:S:1:pos:R:3:velo:R:3"))
    result.units.speed = 1;
  read_cell(file, items, result);
  take_keys(file.message(), items, result);
  if (says_nothing_of_cell && read_free_text(file, result)) return comment;
  if (!result.is_own && !result.units.length) doubt_lengths_if_words_name_a_unit(file, items, result);

  // In extended XYZ a bare word is a key too. In a plain file, it is part of a sentence.
  std::vector<std::string>& keys = result.structure.keys;
  const bool is_sentence = says_nothing_of_cell && !comment.properties &&
                           std::any_of(items.begin(), items.end(), [](const CommentItem& item) { return !item.value; });
  if (is_sentence) keys.push_back((value_of(items, "comment") ? "title=" : "comment=") + in_quotes(line));
  for (const CommentItem& item : items)
    if (!item.text.empty() && (item.value || !is_sentence)) keys.push_back(item.text);
  return comment;
}

}  // namespace potentia::detail::io
