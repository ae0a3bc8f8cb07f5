// The DYNAMO potential formats, read as LAMMPS reads them.
#include <potentia/io/eam_files.hpp>

#include <potentia/io/elements.hpp>

#include <algorithm>
#include <cmath>

namespace potentia {
namespace detail::io {
namespace {

using Table = std::vector<double>;

constexpr std::int64_t most_points = 1 << 23;
constexpr std::size_t most_elements = 255;
constexpr std::size_t most_values = 1 << 26;  // in the tables of all pairs of elements

/// The file's units in one of those wanted, from a UNITS: tag on the first line that is not blank.
double energy_unit(TextFile& file, double wanted_per_ev) {
  const auto tag = stated_units(file);
  const std::string_view units = tag.value_or("metal");
  if (units != "metal" && units != "real") file.fail("the units are ", quote(units), ", expected metal or real");
  file.seek(0);
  return tag ? (units == "real" ? kcal_per_mol_per_ev : 1) / wanted_per_ev : 1;
}

EamGrids read_grids(TextFile& file) {
  const Words words = file.require_words("the line 'Nrho drho Nr dr cutoff'");
  if (words.size() < 5) file.fail("expected 'Nrho drho Nr dr cutoff', but the line has ", words.size(), " values");
  const auto positive = [&](int i, const char* name) {
    const double value = file.finite_number(words[i], name, Notation::c);
    if (value <= 0) file.fail(name, " is ", value, ", expected more than zero");
    return value;
  };
  const EamGrids grids{file.integer(words[0], "Nrho", 5, most_points), file.integer(words[2], "Nr", 5, most_points),
                       positive(1, "drho"), positive(3, "dr"), positive(4, "the cutoff")};
  const auto rho_max = words.size() > 5 ? to_number(words[5], Notation::c) : std::nullopt;
  if (rho_max && *rho_max > 0 && *rho_max < grids.rho_max() - grids.drho)
    file.fail("the sixth value makes the densities start below zero, as in LAMMPS's eam/he, which is not supported");
  return grids;
}

/// Returns the atomic number.
std::int64_t read_element_line(TextFile& file, double& mass) {
  const Words words = file.require_words("the line 'atomic-number mass'");
  const auto atomic_number = file.integer(words[0], "the atomic number", INT32_MIN, INT32_MAX);
  if (words.size() < 2) file.fail("expected 'atomic-number mass', but the line has one value");
  mass = file.finite_number(words[1], "the mass", Notation::c);
  return atomic_number;
}

/// A table starts on a new line, and surplus values on its last line are dropped.
Table read_table(TextFile& file, std::int64_t points, const std::string& name, double unit = 1) {
  Table table;
  for (Words words; static_cast<std::int64_t>(table.size()) < points;) {
    if (!file.next_words(words))
      file.fail("the file ends in ", name, ", after ", table.size(), " of ", points, " values");
    words.resize(std::min<std::size_t>(words.size(), points - table.size()));
    for (const std::string_view word : words) table.push_back(file.number(word, name, Notation::c) / unit);
  }
  return table;
}

/// A table for each pair of elements, in the order (1,1), (2,1), (2,2), (3,1) and so on.
void read_pair_tables(TextFile& file, EamPotential& potential, std::vector<Table> EamElement::*kind, const char* name,
                      double unit) {
  std::vector<EamElement>& elements = potential.elements;
  const auto points = static_cast<std::int64_t>(elements[0].density[0].size());
  for (EamElement& element : elements) (element.*kind).resize(elements.size());
  for (std::size_t a = 0; a < elements.size(); ++a)
    for (std::size_t b = 0; b <= a; ++b)
      (elements[a].*kind)[b] = (elements[b].*kind)[a] = read_table(
          file, points, concatenate("the ", name, " table of ", elements[a].name, "-", elements[b].name), unit);
}

/// A Finnis-Sinclair file has more density tables than a setfl file, and an ADP file goes on with two more kinds.
EamPotential read_setfl(TextFile& file, EamStyle style, double units_per_ev = 1) {
  const double unit = energy_unit(file, units_per_ev);
  for (int line = 1; line < 3; ++line) file.require_line("the end of its three comment lines");
  const Words names = file.require_words("the line of element names");
  const auto n = static_cast<std::size_t>(file.integer(names[0], "the number of elements", 1, most_elements));
  if (names.size() != n + 1) file.fail("the line names ", names.size() - 1, " elements, but counts ", n);
  const EamGrids grids = read_grids(file);

  if (n * n * grids.r_points > most_values)
    file.fail(n, " elements with ", grids.r_points, " points need too many table values; the limit is ", most_values);

  EamPotential potential{std::vector<EamElement>(n), grids.dr, grids.drho, grids.cutoff, grids.rho_max()};
  for (std::size_t a = 0; a < n; ++a) {
    EamElement& element = potential.elements[a];
    element.name = names[a + 1];
    read_element_line(file, element.mass);
    element.embedding = read_table(file, grids.rho_points, "the embedding table of " + element.name, unit);
    for (std::size_t b = 0; b < n; ++b)
      element.density.push_back(b == 0 || style == EamStyle::finnis_sinclair
                                    ? read_table(file, grids.r_points, "a density table of " + element.name)
                                    : element.density[0]);
  }
  read_pair_tables(file, potential, &EamElement::pair, "pair", unit);
  if (style == EamStyle::adp) {
    // The energy holds their squares.
    read_pair_tables(file, potential, &EamElement::dipole, "dipole", std::sqrt(unit));
    read_pair_tables(file, potential, &EamElement::quadrupole, "quadrupole", std::sqrt(unit));
  }
  return potential;
}

Funcfl read_funcfl(TextFile& file, double units_per_ev = 1) {
  const double unit = energy_unit(file, units_per_ev);
  Funcfl element;
  element.name = element_symbol(read_element_line(file, element.mass));
  element.grids = read_grids(file);
  element.embedding = read_table(file, element.grids.rho_points, "the embedding table", unit);
  element.charge = read_table(file, element.grids.r_points, "the charge table", std::sqrt(unit));
  element.density = read_table(file, element.grids.r_points, "the density table");
  return element;
}

/// The Lagrange cubic through four old points, at each new one. A shorter table continues at its last value.
Table resample(const Table& old, double old_step, double step, double end) {
  const double points = std::floor(end / step + 0.5);
  Table table(static_cast<std::size_t>(points));
  for (std::size_t i = 0; i < table.size(); ++i) {
    const double u = static_cast<double>(i) * step / old_step;
    const double k = std::clamp(std::floor(u), 1.0, static_cast<double>(old.size() - 3));
    const double s = std::min(u - k, 2.0);
    const double* y = &old[static_cast<std::size_t>(k) - 1];
    table[i] = -s * (s - 1) * (s - 2) / 6 * y[0] + (s * s - 1) * (s - 2) / 2 * y[1] - s * (s + 1) * (s - 2) / 2 * y[2] +
               s * (s * s - 1) / 6 * y[3];
  }
  return table;
}

/// Whether numbers follow the last table: the sign of a file read in the wrong style.
bool has_more_tables(TextFile& file) {
  Words words;
  return file.next_words(words) && to_number(words[0], Notation::c);
}

/// Whether the current line is a degree and that polynomial's coefficients, and ends the file.
bool ends_with_polynomial(TextFile& file) {
  Words words = split(before_comment(file.line()));
  const auto degree = to_integer(words[0]);
  return degree > 0 && *degree == static_cast<std::int64_t>(words.size()) - 2 && !file.next_words(words);
}

/// Whether a dipole table for each pair of elements follows the tables of a setfl file, and then still more values.
bool is_adp(TextFile& file) {
  try {
    EamPotential potential = read_setfl(file, EamStyle::setfl);
    read_pair_tables(file, potential, &EamElement::dipole, "dipole", 1);
  } catch (const Error&) {
    return false;
  }
  return has_more_tables(file);
}

/// For a file that was to be read in another style.
void refuse_adp(TextFile& file) {
  if (!is_adp(file)) return;
  read_setfl(file, EamStyle::setfl);
  file.fail_at(file.line_number() + 1,
               "dipole and quadrupole tables follow the pair tables: this is an ADP potential, whose style is adp");
}

bool is_finnis_sinclair(TextFile& file) {
  try {
    read_setfl(file, EamStyle::finnis_sinclair);
  } catch (const Error&) {
    return false;
  }
  return !has_more_tables(file);
}

EamStyle detect_style(TextFile& file) {
  std::vector<EamStyle> whole, with_surplus;
  std::string failure;
  std::int64_t failure_line = -1;
  bool is_cd = false;
  for (const EamStyle style : {EamStyle::funcfl, EamStyle::setfl, EamStyle::finnis_sinclair}) {
    try {
      std::size_t elements = 0;
      if (style == EamStyle::funcfl)
        read_funcfl(file);
      else
        elements = read_setfl(file, style).elements.size();
      const bool has_surplus = has_more_tables(file);
      (has_surplus ? with_surplus : whole).push_back(style);
      is_cd |= style == EamStyle::setfl && elements > 1 && has_surplus && ends_with_polynomial(file);
      if (elements == 1) break;  // the last two styles are then the same
    } catch (const Error& error) {
      // The reading that got furthest tells best what is wrong.
      if (file.line_number() > failure_line) failure = error.what();
      failure_line = std::max(failure_line, file.line_number());
    }
  }
  if (is_cd && whole.empty())
    file.fail("a polynomial follows the tables, as in LAMMPS's eam/cd, which is not supported");
  if (whole.empty() && is_adp(file)) return EamStyle::adp;
  const std::vector<EamStyle>& fitting = whole.empty() ? with_surplus : whole;
  // Surplus tables are no proof of a style if another reading ran on to the end: the file may be cut short.
  const bool cut_short = whole.empty() && failure.find("the file ends") != npos;
  if (fitting.empty() || cut_short) fail(failure, " (the styles are eam, eam/alloy, eam/fs and adp)");
  if (fitting.size() > 1)
    file.fail_at(1, "the file fits more than one style; choose from eam, eam/alloy, eam/fs and adp");
  return fitting[0];
}

}  // namespace

EamPotential mix(const std::vector<Funcfl>& files) {
  constexpr double hartree_bohr = 27.2 * 0.529;  // as rounded in LAMMPS
  EamPotential potential;
  double r_max = 0;
  for (const Funcfl& file : files) {
    potential.dr = std::max(potential.dr, file.grids.dr);
    potential.drho = std::max(potential.drho, file.grids.drho);
    potential.cutoff = std::max(potential.cutoff, file.grids.cutoff);
    potential.rho_max = std::max(potential.rho_max, file.grids.rho_max());
    r_max = std::max(r_max, file.grids.r_max());
  }
  if (!std::isfinite(r_max + potential.rho_max)) fail("potentia::read_eam: a table's step is too large");
  const auto in_r = [&](const Funcfl& file, const Table& table) {
    return resample(table, file.grids.dr, potential.dr, r_max);
  };
  for (const Funcfl& a : files) {
    EamElement element{a.name,
                       a.mass,
                       resample(a.embedding, a.grids.drho, potential.drho, potential.rho_max),
                       std::vector<Table>(files.size(), in_r(a, a.density)),
                       {}};
    const Table own_charge = in_r(a, a.charge);
    for (const Funcfl& b : files) {
      Table pair = in_r(b, b.charge);
      for (std::size_t k = 0; k < pair.size(); ++k) pair[k] = hartree_bohr * (own_charge[k] * pair[k]);
      element.pair.push_back(pair);
    }
    potential.elements.push_back(element);
  }
  return potential;
}

EamPotential mix(const std::vector<Funcfl>& files, const std::vector<std::string>& in_use) {
  std::vector<Funcfl> used;
  std::copy_if(files.begin(), files.end(), std::back_inserter(used), [&](const Funcfl& element) {
    return std::find(in_use.begin(), in_use.end(), element.name) != in_use.end();
  });
  return mix(used.empty() ? files : used);
}

EamFiles::EamFiles(const std::vector<std::string>& paths, std::optional<EamStyle> style, const Opener& open,
                   double units_per_ev) {
  if (paths.empty()) fail("potentia::read_eam: there is no potential file");
  if (paths.size() > most_elements) fail("potentia::read_eam: ", paths.size(), " files, expected 1 to ", most_elements);
  for (const std::string& path : paths) {
    if (&path != paths.data() && style_ != EamStyle::funcfl)
      fail(path, ": only funcfl files (style eam) can be combined");
    TextFile file = open(path);
    if (&path == paths.data()) style_ = style ? *style : detect_style(file);
    try {
      read(file, units_per_ev);
    } catch (const Error&) {
      if (style_ != EamStyle::adp) refuse_adp(file);
      throw;
    }
    if (has_more_tables(file)) judge_surplus(file, style.has_value());
  }
}

void EamFiles::read(TextFile& file, double units_per_ev) {
  if (style_ != EamStyle::funcfl) {
    alloy_ = read_setfl(file, style_, units_per_ev);
    return;
  }
  Funcfl element = read_funcfl(file, units_per_ev);
  for (const Funcfl& other : funcfls_)
    if (other.name == element.name) file.fail_at(2, "a second file for the element ", element.name);
  funcfls_.push_back(std::move(element));
}

void EamFiles::judge_surplus(TextFile& file, bool style_is_given) {
  const std::int64_t line = file.line_number();
  std::size_t surplus = split(before_comment(file.line())).size();
  for (Words words; file.next_words(words);) surplus += words.size();
  const bool is_alloy = style_ == EamStyle::setfl && alloy_.elements.size() > 1;
  if (is_alloy && is_finnis_sinclair(file))
    file.fail_at(line, "tables remain after the last of style eam/alloy: this is an eam/fs file");
  if (style_ != EamStyle::adp) refuse_adp(file);
  // Some tables are merely a few values longer than their header says.
  if (!style_is_given && style_ == EamStyle::setfl &&
      surplus > std::max<std::size_t>(20, alloy_.elements[0].pair[0].size() / 10))
    style_doubt_ =
        file.message_at(line, surplus, " values follow the last table, as in an ADP or eam/fs file that is cut short");
  warnings_.push_back(
      file.message_at(line, "the values from here on follow the last table; as in LAMMPS, they are not used"));
}

std::vector<std::string> EamFiles::element_names() const {
  std::vector<std::string> names;
  names.reserve(alloy_.elements.size() + funcfls_.size());
  for (const EamElement& element : alloy_.elements) names.push_back(element.name);
  for (const Funcfl& element : funcfls_) names.push_back(element.name);
  return names;
}

EamPotential EamFiles::potential(const std::vector<std::string>& in_use) const {
  return style_ == EamStyle::funcfl ? mix(funcfls_, in_use) : alloy_;
}

}  // namespace detail::io

EamStyle detect_eam_style(const std::string& path) {
  detail::io::TextFile file(path);
  return detail::io::detect_style(file);
}

}  // namespace potentia
