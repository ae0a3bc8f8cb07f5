// LAMMPS data files. They hold no boundary conditions, so all three axes are periodic.
#include <potentia/io/structure_formats.hpp>

#include <algorithm>
#include <map>

namespace potentia::detail {
namespace {

constexpr std::int64_t most_types = 100000;

struct AtomLine {
  std::int64_t id, line;
  int type;
  Vec3 position;
};

bool starts_with_element(std::string_view word) {
  const std::string_view symbol = word.substr(0, word.find_first_not_of("abcdefghijklmnopqrstuvwxyz", 1));
  for (int atomic_number = 1; atomic_number <= 118; ++atomic_number)
    if (element_symbol(atomic_number) == symbol) return true;
  return false;
}

class DataReader {
 public:
  explicit DataReader(TextFile& file) : file_(file) {}

  Structure read() {
    result_.types_are_numbered = true;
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
    if (atoms_.empty() && count_ > 0) file_.fail("the file ends without an Atoms section");
    for (const AtomLine& atom : atoms_) {
      result_.types.push_back(atom.type);
      result_.positions.push_back(atom.position);
    }
    return std::move(result_);
  }

 private:
  void advance() { more_ = file_.next_words(words_); }
  bool starts_with_number() const { return std::string_view("+-.0123456789").find(words_[0][0]) != npos; }
  bool has_number(std::ptrdiff_t from) const {
    return std::any_of(words_.begin() + from, words_.end(),
                       [](std::string_view word) { return to_number(word, Notation::fortran).has_value(); });
  }
  Words comment() const { return split(file_.line().substr(before_comment(file_.line()).size()), " \t\r#"); }

  std::string phrase(std::size_t first) const {
    std::string text;
    for (std::size_t i = first; i < words_.size(); ++i) text += concatenate(i > first ? " " : "", words_[i]);
    return text;
  }

  /// Returns whether the line is one of those that a header may have.
  bool read_header_line() {
    Mat3& cell = result_.cell.vectors;
    for (int c = 0; c < 3; ++c) {
      if (phrase(2) == concatenate("xyz"[c], "lo ", "xyz"[c], "hi")) {
        cell[c][c] = file_.finite_number(words_[1], "the box") - file_.finite_number(words_[0], "the box");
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
    } else if (phrase(1) == "atoms") {
      count_ = file_.integer(words_[0], "the number of atoms", 0, INT32_MAX);
    } else if (phrase(1) == "atom types") {
      result_.type_names.resize(file_.integer(words_[0], "the number of types", 0, most_types));
    } else {
      const bool counts_something =
          to_integer(words_[0]) && words_.size() > 1 && !has_number(1) && words_.back() != "yz";
      return counts_something || phrase(3) == "abc origin";
    }
    return true;
  }

  void read_header() {
    const Mat3& cell = result_.cell.vectors;
    result_.cell.periodic = {true, true, true};
    std::int64_t unknown_line = 0;
    for (advance(); more_ && has_number(0); advance())
      if (!read_header_line() && unknown_line == 0) unknown_line = file_.line_number();
    if (count_ < 0)
      file_.fail("this is neither XYZ, which starts with an atom count, nor LAMMPS data, whose header has 'N atoms'");
    if (unknown_line > 0)
      file_.fail_at(unknown_line, "this line of the header is neither a count nor a whole line of the box");
    if (!spans_space(cell)) file_.fail("the header ends without a box: it needs xlo xhi, ylo yhi and zlo zhi");
    if (count_ > 0 && result_.type_names.empty()) file_.fail("the header ends without 'N atom types'");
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
    do advance();
    while (more_ && (starts_with_number() || labels_.count(words_[0]) > 0));
  }

  int type(std::string_view word) const {
    if (const auto label = labels_.find(word); label != labels_.end()) return label->second;
    return static_cast<int>(file_.integer(word, "the atom type", 1, static_cast<int>(result_.type_names.size())) - 1);
  }

  /// A type is named by its label, or else by a comment on its mass that starts with an element.
  void read_names(const std::string& section) {
    read_section(section, static_cast<std::int64_t>(result_.type_names.size()), 2, [&] {
      const int index = type(words_[0]);
      std::string& name = result_.type_names[index];
      if (section == "Masses") {
        file_.finite_number(words_[1], "a mass");
        if (const Words remark = comment(); name.empty() && !remark.empty() && starts_with_element(remark[0]))
          name = remark[0];
      } else {
        name = words_[1];
        labels_[words_[1]] = index;
      }
    });
  }

  void read_atoms() {
    if (!atoms_.empty()) file_.fail("a second Atoms section");
    // For each style: the column of the type, and of x.
    static const std::map<std::string_view, std::pair<std::size_t, std::size_t>> styles = {
        {"atomic", {1, 2}}, {"charge", {1, 3}}, {"molecular", {2, 3}},
        {"bond", {2, 3}},   {"angle", {2, 3}},  {"full", {2, 4}}};
    const Words remark = comment();
    const auto named = remark.empty() ? styles.end() : styles.find(remark[0].substr(0, remark[0].find('/')));
    const auto style = named == styles.end() ? styles.find("atomic") : named;
    const std::size_t x = style->second.second;
    std::size_t width = 0;
    read_section("Atoms", count_, 1, [&] {
      if (width == 0) width = words_.size() == x + 6 ? x + 6 : x + 3;
      if (words_.size() != width)
        file_.fail("an atom has ", words_.size(), " values, expected ", width, " for the style ", style->first,
                   named == styles.end() ? " (name another as in 'Atoms # charge')" : "");
      Vec3 position = read_vector(file_, words_, x, "a position");
      for (std::size_t c = 0; x + 3 + c < width; ++c) {
        const auto cells = static_cast<double>(file_.integer(words_[x + 3 + c], "an image flag", INT32_MIN, INT32_MAX));
        for (int v = 0; v < 3; ++v) position[v] += cells * result_.cell.vectors[c][v];
      }
      if (!is_finite(position)) file_.fail("the image flags take the position past the range of a double");
      atoms_.push_back({file_.integer(words_[0], "the atom id", 1, INT64_MAX), file_.line_number(),
                        type(words_[style->second.first]), position});
    });
    std::stable_sort(atoms_.begin(), atoms_.end(), [](const AtomLine& a, const AtomLine& b) { return a.id < b.id; });
    for (std::size_t i = 1; i < atoms_.size(); ++i)
      if (atoms_[i].id == atoms_[i - 1].id)
        file_.fail_at(atoms_[i].line, "the atom id ", atoms_[i].id, " is used twice");
  }

  void read_velocities() {
    if (atoms_.empty() && count_ > 0) file_.fail("Velocities must come after Atoms");
    result_.velocities.resize(atoms_.size());
    std::vector<bool> seen(atoms_.size());
    read_section("Velocities", count_, 4, [&] {
      const auto id = file_.integer(words_[0], "the atom id", 1, INT64_MAX);
      const auto atom =
          std::partition_point(atoms_.begin(), atoms_.end(), [&](const AtomLine& a) { return a.id < id; });
      if (atom == atoms_.end() || atom->id != id) file_.fail("no atom has the id ", id);
      if (seen[atom - atoms_.begin()]) file_.fail("atom ", id, " has two velocities");
      seen[atom - atoms_.begin()] = true;
      result_.velocities[atom - atoms_.begin()] = read_vector(file_, words_, 1, "a velocity");
    });
  }

  TextFile& file_;
  Words words_;
  bool more_ = true;
  std::int64_t count_ = -1;
  std::map<std::string_view, int> labels_;
  std::vector<AtomLine> atoms_;
  Structure result_;
};

}  // namespace

Structure read_lammps_data(TextFile& file) { return DataReader(file).read(); }

}  // namespace potentia::detail
