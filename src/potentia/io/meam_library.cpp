#include <potentia/io/meam_library.hpp>

#include <algorithm>
#include <set>

namespace potentia::detail::io {
namespace {

constexpr std::array<std::string_view, 19> library_columns{"elt", "lat", "z",  "ielement", "atwt", "alpha", "b0",
                                                           "b1",  "b2",  "b3", "alat",     "esub", "asub",  "t0",
                                                           "t1",  "t2",  "t3", "rozero",   "ibar"};
constexpr std::size_t multi_state_columns = 25;

std::size_t library_column(std::string_view name) {
  return static_cast<std::size_t>(std::find(library_columns.begin(), library_columns.end(), name) -
                                  library_columns.begin());
}

/// From the current line on. An entry starts on a new line, and may take any number of them.
MeamEntry read_meam_entry(TextFile& file) {
  const TextPlace start = file.at(file.line_number());
  const std::string_view first_line = file.line();
  MeamEntry entry;
  Words& words = entry.words;
  const char* cut = nullptr;
  while (!cut) {
    for (const std::string_view word : unquoted_words(file.line(), blanks)) words.push_back(word);
    entry.lines.resize(words.size(), file.line_number());
    if (words.size() >= library_columns.size()) break;
    if (!file.next_filled_line())
      cut = "the file ends";
    else if (starts_meam_entry(file.line()))
      cut = "the next entry starts";
  }
  // A published library starts with the columns' names, and no '#' before them.
  const bool is_header = words.size() == library_columns.size() && words[0] == library_columns[0];
  const bool looks_right = !words.empty() && !is_number(words[0]) && (words.size() < 3 || is_number(words[2]));
  if (!is_header && !looks_right && !starts_meam_entry(first_line))
    start.fail("expected an entry of a MEAM library, which starts with 'elt lat z ielement atwt', but found ",
               quote(trimmed(first_line)));
  if (cut) file.fail_at(entry.lines.back(), cut, " after ", words.size(), " of the 19 values of ", quote(words[0]));
  if (words.size() == multi_state_columns && std::all_of(words.begin() + 2, words.end(), is_number))
    file.fail_at(entry.lines[0], "the entry of ", quote(entry.name()),
                 " has 25 values, as in LAMMPS's meam/ms, which is left to LAMMPS");
  return entry;
}

}  // namespace

std::pair<std::int64_t, std::string_view> MeamEntry::place_of(const meam::Setting& setting) const {
  const std::string_view keyword = setting.keyword;
  const std::string_view column = keyword == "Ec"     ? "esub"
                                  : keyword == "re"   ? "alat"
                                  : keyword == "rho0" ? "rozero"
                                                      : keyword;
  return {lines.at(library_column(column)), column};
}

Words unquoted_words(std::string_view line, std::string_view separators) {
  Words words;
  for (std::string_view word : split(before_comment(line), std::string(separators) + "'\"")) {
    // Word processors curl single quotes.
    for (const std::string_view curly : {"\xE2\x80\x98", "\xE2\x80\x99"}) {
      if (starts_with(word, curly)) word.remove_prefix(curly.size());
      if (word.size() >= curly.size() && word.substr(word.size() - curly.size()) == curly)
        word.remove_suffix(curly.size());
    }
    if (!word.empty()) words.push_back(word);
  }
  return words;
}

std::optional<MeamLattice> to_lattice(std::string_view word) {
  for (const meam::LatticeFacts& facts : meam::lattices)
    if (facts.name == lower_case(word)) return static_cast<MeamLattice>(&facts - meam::lattices);
  return {};
}

std::string lattice_names(bool of_library) {
  Words names;
  for (const meam::LatticeFacts& facts : meam::lattices)
    if (!of_library || facts.re_squared > 0) names.push_back(facts.name);
  return joined(names);
}

bool starts_meam_entry(std::string_view line) {
  const Words words = unquoted_words(line, blanks);
  if (words.size() < 2 || is_number(words[0]) || is_number(words[1])) return false;
  // Other text, such as the remark "Cu fcc" in an EAM file, has neither the quotes nor z, ielement and atwt.
  if (words.size() >= 5 && to_whole_number(words[2]) && to_whole_number(words[3]) && is_number(words[4]) &&
      (to_lattice(words[1]) || words.size() == 5 || words.size() >= library_columns.size()))
    return true;
  return to_lattice(words[1]) && before_comment(line).find_first_of("'\"") != npos;
}

std::vector<MeamEntry> read_meam_entries(TextFile& file) {
  std::vector<MeamEntry> entries;
  std::set<std::string_view> names;
  for (file.rewind(); file.next_filled_line();) {
    MeamEntry entry = read_meam_entry(file);
    if (entry.name() != library_columns[0] && names.insert(entry.name()).second) entries.push_back(std::move(entry));
  }
  return entries;
}

MeamElement to_element(const MeamEntry& entry, const TextPlace& file) {
  const std::string of = " of " + quote(entry.name());
  const auto number = [&](std::string_view column) {
    const std::size_t at = library_column(column);
    return file.at(entry.lines[at]).finite_number(entry.words[at], concatenate(column, of));
  };
  const auto require = [&](bool holds, std::string_view column, const auto&... expected) {
    const std::size_t at = library_column(column);
    if (!holds) file.fail_at(entry.lines[at], column, of, " is ", quote(entry.words[at]), ", expected ", expected...);
  };
  const auto whole_number = [&](std::string_view column) {
    const double value = number(column);
    require(value == std::floor(value) && std::abs(value) < 1e9, column, "a whole number");
    return static_cast<int>(value);
  };

  // LAMMPS drops the rest of the last line. A number there shows that the others are not in their places.
  if (entry.words.size() > library_columns.size() && is_number(entry.words[library_columns.size()]))
    file.fail_at(entry.lines.back(), "the entry", of, " has ", entry.words.size(), " values, expected 19");
  const auto lattice = to_lattice(entry.words[1]);
  require(lattice && meam::facts_of(*lattice).re_squared > 0, "lat", "one of ", lattice_names(true));
  const meam::LatticeFacts& facts = meam::facts_of(*lattice);
  require(number("z") == facts.neighbors, "z", facts.neighbors, " for ", facts.name);
  require(number("alat") > 0, "alat", "more than zero");
  require(number("t0") == 1, "t0", 1);
  return {std::string(entry.name()),
          number("atwt"),
          whole_number("ielement"),
          {*lattice, number("esub"), number("alat") * std::sqrt(facts.re_squared), number("alpha")},
          number("asub"),
          {number("b0"), number("b1"), number("b2"), number("b3")},
          {number("t1"), number("t2"), number("t3")},
          number("rozero"),
          whole_number("ibar")};
}

}  // namespace potentia::detail::io
