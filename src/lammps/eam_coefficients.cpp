#include <lammps/eam_coefficients.hpp>

#include <algorithm>
#include <tuple>

namespace potentia::lammps {
namespace {

/// The item's place in the list. It is appended if it is not there yet.
template <class T>
int place_in(std::vector<T>& list, const T& item) {
  const auto place = std::find(list.begin(), list.end(), item) - list.begin();
  if (place == static_cast<std::ptrdiff_t>(list.size())) list.push_back(item);
  return static_cast<int>(place);
}

/// Types share an element of the result if they have the same one in the source, and act alike on the same types.
/// Between types that do not act on each other, the tables are zero. So are all those of a type that has only ZBL.
TypeTables select_tables(const EamPotential& source, const std::vector<int>& source_element, const TypePairs& acts,
                         const Zbl& zbl) {
  TypeTables result{{{}, source.dr, source.drho, source.cutoff, source.rho_max, {zbl.inner, zbl.outer}},
                    std::vector<int>(acts.size(), -1)};
  const auto is_embedded = [&](std::size_t type) {
    return source_element[type] >= 0 && std::count(acts[type].begin(), acts[type].end(), true) > 0;
  };
  std::vector<std::tuple<int, std::vector<bool>, std::vector<double>>> kinds;
  std::vector<std::size_t> first_types;  // of each kind
  for (std::size_t type = 1; type < acts.size(); ++type) {
    const std::vector<ZblPair> repulsions = zbl.pairs.empty() ? std::vector<ZblPair>() : zbl.pairs[type];
    const auto repels = [](const ZblPair& pair) { return pair.strength != 0; };
    if (!is_embedded(type) && std::none_of(repulsions.begin(), repulsions.end(), repels)) continue;
    result.element[type] = place_in(kinds, {source_element[type], acts[type], numbers_of(repulsions)});
    if (kinds.size() > first_types.size()) first_types.push_back(type);
  }

  std::vector<std::string> names;
  for (const std::size_t a : first_types) {
    const EamElement& from = source.elements[std::max(source_element[a], 0)];
    const bool is_taken = std::find(names.begin(), names.end(), from.name) != names.end() || from.name.empty();
    names.push_back(is_taken ? detail::concatenate(from.name, " (type ", a, ")") : from.name);
    EamElement element{names.back(), from.mass, from.embedding, {}, {}};
    if (!is_embedded(a)) element.embedding.assign(from.embedding.size(), 0);
    for (const auto kind : {&EamElement::density, &EamElement::pair, &EamElement::dipole, &EamElement::quadrupole}) {
      if ((from.*kind).empty()) continue;
      for (const std::size_t b : first_types)
        (element.*kind)
            .push_back(acts[a][b] && is_embedded(a) && is_embedded(b) ? (from.*kind)[source_element[b]]
                                                                      : std::vector<double>((from.*kind)[0].size()));
    }
    result.potential.elements.push_back(std::move(element));
    if (zbl.pairs.empty()) continue;
    std::vector<ZblPair>& row = result.potential.zbl.pairs.emplace_back();
    for (const std::size_t b : first_types) row.push_back(zbl.pairs[a][b]);
  }
  return result;
}

}  // namespace

std::vector<double> numbers_of(const std::vector<ZblPair>& row) {
  std::vector<double> numbers;
  for (const ZblPair& pair : row) numbers.insert(numbers.end(), {pair.strength, pair.screening_length});
  return numbers;
}

std::vector<std::string> TypeTables::element_names() const {
  std::vector<std::string> names(element.size());
  for (std::size_t type = 0; type < names.size(); ++type)
    if (element[type] >= 0) names[type] = potential.elements[element[type]].name;
  return names;
}

void Coefficients::add_funcfl(const std::string& path, const detail::io::Funcfl& file) {
  if (funcfls_.empty()) *this = Coefficients(types());
  funcfl_of_path_[path] = static_cast<int>(funcfls_.size());
  funcfls_.push_back(file);
}

void Coefficients::assign_funcfl(int type, const std::string& path) { element_[type] = funcfl_of_path_.at(path); }

void Coefficients::assign_all(EamPotential potential, const std::vector<std::string>& names) {
  std::vector<std::string> known;
  known.reserve(potential.elements.size());
  for (const EamElement& element : potential.elements) known.push_back(element.name);
  Coefficients assigned(types());
  for (int type = 1; type <= types(); ++type) {
    const std::string& name = names[type - 1];
    if (name == "NULL") continue;
    const auto found = std::find(known.begin(), known.end(), name);
    if (found == known.end()) detail::fail("the potential has no element '", name, "', only ", detail::joined(known));
    assigned.element_[type] = static_cast<int>(found - known.begin());
  }
  assigned.alloy_ = std::move(potential);
  *this = std::move(assigned);
}

double Coefficients::mass(int type) const {
  return funcfls_.empty() ? alloy_.elements[element_[type]].mass : funcfls_[element_[type]].mass;
}

/// As in LAMMPS, a funcfl file counts here even if no type uses it any more.
double Coefficients::cutoff() const {
  double cutoff = alloy_.cutoff;
  for (const detail::io::Funcfl& file : funcfls_) cutoff = std::max(cutoff, file.grids.cutoff);
  return cutoff;
}

TypeTables Coefficients::tables(const TypePairs& acts, const Zbl& zbl) const {
  if (funcfls_.empty()) return select_tables(alloy_, element_, acts, zbl);
  // Only the files in use decide the common grid.
  std::vector<int> in_use, element = element_;
  for (int& index : element)
    if (index >= 0) index = place_in(in_use, index);
  std::vector<detail::io::Funcfl> files;
  files.reserve(in_use.size());
  for (const int index : in_use) files.push_back(funcfls_[index]);
  EamPotential mixed = detail::io::mix(files);
  mixed.cutoff = cutoff();
  return select_tables(mixed, element, acts, zbl);
}

}  // namespace potentia::lammps
