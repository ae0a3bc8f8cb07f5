// LAMMPS data files. They hold no boundary conditions, so all three axes are periodic unless Potentia's title says
// more.
#include <potentia/io/elements.hpp>
#include <potentia/io/lammps.hpp>
#include <potentia/io/own_keys.hpp>
#include <potentia/io/writing.hpp>
#include <potentia/io/xyz_columns.hpp>
#include <potentia/io/xyz_comment.hpp>

#include <algorithm>
#include <map>
#include <set>

namespace potentia::detail::io {
namespace {

/// "Cu", "Cu_2 surface" and "cu" do, but not "in g/mol".
bool names_an_element(const Words& remark) {
  const std::string_view word = remark.empty() ? "" : remark[0];
  return standard_mass(word.substr(0, word.find_first_not_of("abcdefghijklmnopqrstuvwxyz", 1))) ||
         (remark.size() == 1 && as_symbol(word));
}

/// write_data ends its title with "units = metal". People also type "units metal".
std::optional<std::string_view> units_in_title(std::string_view title) {
  const Words words = split(title, " \t\r=:,;()#");
  const bool has_tag = title.find("units =") != npos;
  for (std::size_t i = 0; i + 1 < words.size(); ++i)
    if (lower_case(words[i]) == "units" && (has_tag || words[i + 1] == "lj" || lammps_units(words[i + 1])))
      return words[i + 1];
  return {};
}

class DataReader {
 public:
  DataReader(TextFile& file, const Front& front) : file_(file), front_(front) {}

  StructureFile read() {
    const auto units = units_in_title(file_.line());
    result_.format = StructureFile::Format::lammps_data;
    structure_.types_are_numbered = true;
    structure_.cell.periodic = {true, true, true};
    result_.is_own = file_.line().find(own_data_title) != npos;
    if (result_.is_own) read_own_title(), read_own_comments();
    read_header();
    while (more_) {
      const std::string section = lower_case(phrase(0));
      if (section == "atoms")
        read_atoms();
      else if (section == "velocities")
        read_velocities();
      else if (section == "masses" || section == "atom type labels")
        read_names(section == "masses" ? "Masses" : "Atom Type Labels");
      else
        skip_section();
    }
    if (structure_.ids.empty() && count_ > 0) file_.fail("the file ends without an Atoms section");
    result_.skipped_sections.assign(skipped_.begin(), skipped_.end());
    if (result_.is_own && structure_.masses.empty() && !result_.listed_masses.empty())  // those that the run had
      for (const int type : structure_.types) structure_.masses.push_back(result_.listed_masses[type]);
    check_mass_column(file_, result_);
    if (units) take_lammps_units(file_, *units, result_);
    return std::move(result_);
  }

 private:
  void advance() { more_ = file_.next_words(words_); }
  bool starts_with_number() const { return std::string_view("+-.0123456789").find(words_[0][0]) != npos; }
  bool has_number(std::ptrdiff_t from) const { return std::any_of(words_.begin() + from, words_.end(), is_number); }
  Words comment() const { return split(file_.line().substr(before_comment(file_.line()).size()), " \t\r#"); }

  std::string phrase(std::size_t first) const {
    return with_blanks(words_.data() + std::min(first, words_.size()), words_.data() + words_.size());
  }

  /// It has what a run needs to go on, and a data file has no other place for.
  void read_own_title() {
    const Words words = split(file_.line(), " \t\r=,");
    for (std::size_t i = 0; i + 1 < words.size(); ++i) {
      if (words[i] == "time") structure_.time = file_.finite_number(words[i + 1], "the title's time");
      if (words[i] == "step") {
        const auto step = to_step(words[i + 1]);
        if (!step) file_.fail("the title's step is ", quote(words[i + 1]), ", not a count");
        structure_.step = *step;
      }
      for (std::size_t c = 0; c < 3 && words[i] == "boundary"; ++c) {
        const std::string_view flag = i + 1 + c < words.size() ? words[i + 1 + c] : "";
        if (!is_one_of(flag, "p f s m")) file_.fail("the title's boundary needs three of p, f, s and m");
        structure_.cell.periodic[c] = flag == "p";
        result_.states_boundaries = true;
      }
    }
  }

  /// The lines under the title hold a comment line of extended XYZ. Its Properties name the comments after the atoms.
  void read_own_comments() {
    const TextFile::Mark title = file_.mark();
    std::string text;
    while (file_.next_line() && starts_with(file_.line(), own_data_comment)) {
      const std::string_view typed = file_.line_as_typed(),
                             part = typed.substr(std::min(own_data_comment.size(), typed.size()));
      text += part.substr(0, part.rfind('|'));
    }
    file_.go_to(title);
    CommentItems items = comment_items(text);
    if (const auto properties = take_value(items, "properties")) remarks_.emplace(file_, *properties, front_, result_);
    if (remarks_ && remarks_->names_atoms()) file_.fail("the comments may not name the atoms' species, ids or motion");
    take_own_keys(file_.message(), items, true, result_);
    for (const CommentItem& item : items)
      if (!item.text.empty()) structure_.keys.push_back(item.text);
  }

  void read_remark(std::size_t atom) {
    const Words words =
        split(file_.line().substr(std::min(before_comment(file_.line()).size() + 1, file_.line().size())));
    if (words.size() != remarks_->width())
      file_.fail("the atom's comment has ", words.size(), " values, but Properties under the title names ",
                 remarks_->width());
    remarks_->read_atom(atom, words);
  }

  /// Returns whether the line is one of those that a header may have.
  bool read_header_line() {
    Mat3& cell = structure_.cell.vectors;
    for (int c = 0; c < 3; ++c) {
      if (phrase(2) == concatenate("xyz"[c], "lo ", "xyz"[c], "hi")) {
        structure_.origin[c] = file_.finite_number(words_[0], "the box");
        cell[c][c] = file_.finite_number(words_[1], "the box") - structure_.origin[c];
        if (cell[c][c] <= 0) file_.fail("the box's upper bound is not above its lower one");
        return true;
      }
      if (phrase(3) == concatenate("abc"[c], "vec")) {
        cell[c] = read_vector(file_, words_, 0, "a box vector");
        return true;
      }
    }
    if (phrase(3) == "xy xz yz") {
      const Vec3 tilt = read_vector(file_, words_, 0, "a tilt");
      cell[1][0] = tilt[0], cell[2][0] = tilt[1], cell[2][1] = tilt[2];
    } else if (phrase(3) == "abc origin") {
      structure_.origin = read_vector(file_, words_, 0, "the origin");
    } else if (phrase(1) == "atoms") {
      count_ = file_.integer(words_[0], "the number of atoms", 0, INT32_MAX);
    } else if (phrase(1) == "atom types") {
      structure_.type_names.resize(file_.integer(words_[0], "the number of types", 0, most_types));
    } else {
      return to_integer(words_[0]) && words_.size() > 1 && !has_number(1) && words_.back() != "yz";  // another count
    }
    return true;
  }

  void read_header() {
    const Mat3& cell = structure_.cell.vectors;
    std::int64_t unknown_line = 0;
    for (advance(); more_ && has_number(0); advance())
      if (!read_header_line() && unknown_line == 0) unknown_line = file_.line_number();
    if (count_ < 0)
      file_.fail(
          "this is neither XYZ, which starts with an atom count, nor a LAMMPS dump, nor LAMMPS data, whose header "
          "has 'N atoms'",
          conversion_advice);
    if (unknown_line > 0)
      file_.fail_at(unknown_line, "this line of the header is neither a count nor a whole line of the box");
    if (!spans_space(cell)) file_.fail("the header ends without a box: it needs xlo xhi, ylo yhi and zlo zhi");
    if (count_ > 0 && structure_.type_names.empty()) file_.fail("the header ends without 'N atom types'");
  }

  /// Calls read_line() for each of a section's lines.
  template <class ReadLine>
  void read_section(const std::string& name, std::int64_t lines, std::size_t fewest_words, const ReadLine& read_line) {
    for (std::int64_t i = 0; i < lines; ++i) {
      advance();
      if (!more_ || (!starts_with_number() && labels_.count(words_[0]) == 0))
        file_.fail("the ", name, " section ends after ", i, " of ", lines, " lines");
      if (words_.size() < fewest_words)
        file_.fail("a line of ", name, " has ", words_.size(), " values, expected ", fewest_words);
      read_line();
    }
    advance();
    if (more_ && starts_with_number())
      file_.fail("the ", name, " section has more than the header's ", lines, " lines");
  }

  void skip_section() {
    skipped_.insert(quote(phrase(0)));
    do advance();
    while (more_ && (starts_with_number() || labels_.count(words_[0]) > 0));
  }

  int type(std::string_view word) const {
    if (const auto label = labels_.find(word); label != labels_.end()) return label->second;
    return static_cast<int>(file_.integer(word, "the atom type", 1, static_cast<int>(structure_.type_names.size())) -
                            1);
  }

  /// A type is named by its label, or else by a comment on its mass that starts with an element.
  void read_names(const std::string& section) {
    read_section(section, static_cast<std::int64_t>(structure_.type_names.size()), 2, [&] {
      const int index = type(words_[0]);
      std::string& name = structure_.type_names[index];
      if (section == "Masses") {
        result_.listed_masses.resize(structure_.type_names.size());
        result_.listed_masses[index] = file_.finite_number(words_[1], "a mass");
        if (const Words remark = comment(); name.empty() && names_an_element(remark)) name = remark[0];
      } else {
        name = words_[1];
        labels_[words_[1]] = index;
      }
    });
  }

  void read_atoms() {
    if (!structure_.ids.empty()) file_.fail("a second Atoms section");
    // For each style: the column of the type, and of x.
    static const std::map<std::string_view, std::pair<std::size_t, std::size_t>> styles = {
        {"atomic", {1, 2}}, {"charge", {1, 3}}, {"molecular", {2, 3}},
        {"bond", {2, 3}},   {"angle", {2, 3}},  {"full", {2, 4}}};
    const Words remark = comment();
    const auto named = remark.empty() ? styles.end() : styles.find(remark[0].substr(0, remark[0].find('/')));
    const auto style = named == styles.end() ? styles.find("atomic") : named;
    const std::size_t x = style->second.second;
    const bool has_charge = style->first == "charge" || style->first == "full";
    std::size_t width = 0;
    std::vector<std::int64_t> lines;
    const bool has_molecule = style->second.first == 2;
    AtomColumn molecules{"mol", 'I'}, charges{"q"};
    read_section("Atoms", count_, 1, [&] {
      if (width == 0) width = words_.size() == x + 6 ? x + 6 : x + 3;
      if (words_.size() != width)
        file_.fail("an atom has ", words_.size(), " values, expected ", width, " for the style ", style->first,
                   named == styles.end() ? " (name another as in 'Atoms # charge')" : "");
      if (remarks_) read_remark(lines.size());
      structure_.positions.push_back(read_vector(file_, words_, x, "a position"));
      if (width > x + 3)
        result_.images.push_back(read_image_flags(file_, {words_[x + 3], words_[x + 4], words_[x + 5]}));
      structure_.ids.push_back(file_.integer(words_[0], "the atom id", 1, INT64_MAX));
      structure_.types.push_back(type(words_[style->second.first]));
      lines.push_back(file_.line_number());
      if (has_molecule) molecules.values.emplace_back(words_[1]);
      if (has_charge) charges.values.emplace_back(words_[x - 1]);
    });
    if (remarks_) remarks_->finish();
    if (has_molecule) structure_.columns.push_back(std::move(molecules));
    if (has_charge) structure_.columns.push_back(std::move(charges));
    order_by_id(file_, lines, result_);
  }

  void read_velocities() {
    const std::vector<std::int64_t>& ids = structure_.ids;
    if (ids.empty() && count_ > 0) file_.fail("Velocities must come after Atoms");
    structure_.velocities.resize(ids.size());
    std::vector<bool> seen(ids.size());
    read_section("Velocities", count_, 4, [&] {
      const auto id = file_.integer(words_[0], "the atom id", 1, INT64_MAX);
      const auto atom = static_cast<std::size_t>(std::lower_bound(ids.begin(), ids.end(), id) - ids.begin());
      if (atom == ids.size() || ids[atom] != id) file_.fail("no atom has the id ", id);
      if (seen[atom]) file_.fail("atom ", id, " has two velocities");
      seen[atom] = true;
      structure_.velocities[atom] = read_vector(file_, words_, 1, "a velocity");
    });
  }

  TextFile& file_;
  const Front& front_;
  std::optional<XyzColumns> remarks_;
  Words words_;
  bool more_ = true;
  std::int64_t count_ = -1;
  std::map<std::string_view, int> labels_;
  std::set<std::string> skipped_;
  StructureFile result_;
  Structure& structure_ = result_.structure;
};

}  // namespace

StructureFile read_lammps_data(TextFile& file, const Front& front) { return DataReader(file, front).read(); }

}  // namespace potentia::detail::io
