#include <potentia/io/elements.hpp>
#include <setup/elements.hpp>
#include <setup/structure.hpp>

#include <algorithm>

namespace potentia::setup {
namespace {

using namespace detail;

bool contains(const Names& names, const std::string& name) {
  return std::find(names.begin(), names.end(), name) != names.end();
}

/// Whether `elements` has every name in `wanted` that is not empty.
bool has_all(const Names& elements, const Names& wanted) {
  return std::all_of(wanted.begin(), wanted.end(),
                     [&](const std::string& name) { return name.empty() || find_element(elements, name); });
}

/// Numeric species are type numbers, unless they make sense only as atomic numbers.
bool are_atomic_numbers(const StructureFile& file, const Names& given, const Names& elements) {
  const std::vector<std::int64_t>& numbers = file.species_numbers;
  const Names& symbols = file.structure.type_names;
  const std::int64_t least = *std::min_element(numbers.begin(), numbers.end()),
                     most = *std::max_element(numbers.begin(), numbers.end());
  if (const auto named = static_cast<std::int64_t>(given.size()); named > 0)
    return most > named && (least > named || has_all(given, symbols));
  if (!elements.empty()) return most > static_cast<std::int64_t>(elements.size()) && has_all(elements, symbols);
  // Type numbers seldom skip more than one value, and atomic numbers nearly always do.
  return least > 0 && most > static_cast<std::int64_t>(numbers.size()) + 1 && most <= io::heaviest_element;
}

void take_as_type_numbers(StructureFile& file) {
  const std::vector<std::int64_t>& numbers = file.species_numbers;
  const auto [least, most] = std::minmax_element(numbers.begin(), numbers.end());
  const std::int64_t first = *least == 0 ? 0 : 1;
  for (int& type : file.structure.types) type = static_cast<int>(numbers[type] - first);
  file.structure.type_names.assign(*most - first + 1, "");
  file.structure.types_are_numbered = true;
}

/// Gives each atom the first of these types that has its name. Every type with atoms must have one.
void take_types_by_name(Structure& s, const Names& names) {
  std::map<std::string, int> first;
  for (const std::string& name : names) first.emplace(name, &name - names.data());
  std::vector<int> renumbered;
  for (const std::string& name : s.type_names) renumbered.push_back(first[name]);
  for (int& type : s.types) type = renumbered[type];
  s.type_names = names;
}

/// As when a file has both cu and Cu.
void merge_equal_species(Structure& s) {
  Names distinct;
  std::map<std::string, bool> seen;
  for (const std::string& name : s.type_names)
    if (seen.emplace(name, true).second) distinct.push_back(name);
  if (distinct.size() < s.type_names.size()) take_types_by_name(s, distinct);
}

/// Items such as X=Cu.
void rename_by_pairs(StructureFile& file, const Names& pairs, const Names& elements, const Front& front) {
  Names renamed = file.structure.type_names;
  for (const std::string& pair : pairs) {
    const std::size_t mark = pair.find('=');
    if (mark == std::string::npos || mark == 0 || mark + 1 == pair.size())
      fail(front.option("types"), " takes either a list of elements, or only pairs such as X=Cu; not ",
           io::quote(pair));
    const std::string old = usual_spelling(pair.substr(0, mark), elements);
    if (!contains(file.structure.type_names, old))
      fail(file.path, ": ", front.option("types"), " renames ", old, ", which the file does not have");
    for (std::size_t type = 0; type < renamed.size(); ++type)
      if (file.structure.type_names[type] == old) renamed[type] = usual_spelling(pair.substr(mark + 1), elements);
  }
  file.structure.type_names = renamed;
}

/// The order of appearance is in doubt if it would change a species that the list has. So it is if the species are
/// H, He, ... in another order: that is what ASE calls a LAMMPS file's types.
bool order_is_in_doubt(const Names& names, const Names& given) {
  Names lightest;
  for (std::size_t type = 0; type < names.size(); ++type) {
    if (names[type] != given[type] && contains(given, names[type])) return true;
    lightest.push_back(io::element_symbol(static_cast<std::int64_t>(type) + 1));
  }
  return names != lightest && has_all(lightest, names);
}

void rename_in_order(StructureFile& file, const Names& given, const Names& elements, const Front& front) {
  Names& names = file.structure.type_names;
  const bool by_number = file.structure.types_are_numbered;
  const bool may_name_more = by_number && file.format != StructureFile::Format::lammps_data;
  if (given.size() < names.size() || (given.size() > names.size() && !may_name_more))
    fail(file.path, ": the file has ", names.size(), " atom types, but ", front.option("types"), " names ",
         given.size());
  const bool numbers_ascend = std::is_sorted(file.species_numbers.begin(), file.species_numbers.end());
  if (!by_number && (!numbers_ascend || order_is_in_doubt(names, given)))
    fail(file.path, ": the species appear in the order ", joined(names),
         ", so it is not clear which is to be which; give pairs, as in ",
         front.option("types", names[0] + '=' + given.back()));
  for (std::size_t type = 0; type < names.size(); ++type)
    if (names[type] != given[type] && (by_number ? find_element(elements, names[type]).has_value() : names.size() > 1))
      front.warn(concatenate(file.path, ": ", front.option("types"), " turns ", names[type], " into ", given[type],
                             by_number ? "" : ", by the order in which the species appear"));
  names = given;
}

/// If an XYZ file's species are all in the list, they stay what they are, and the list only numbers them.
bool numbers_own_species(Structure& s, const Names& given) {
  const std::vector<bool> has_atoms = types_with_atoms(s);
  bool agrees = s.types_are_numbered;
  for (std::size_t type = 0; type < has_atoms.size(); ++type) {
    if (!has_atoms[type]) continue;
    if (!contains(given, s.type_names[type])) return false;
    agrees = agrees && type < given.size() && given[type] == s.type_names[type];
  }
  if (agrees)
    s.type_names = given;  // two types may be one element
  else
    take_types_by_name(s, given);
  return true;
}

void drop_other_species_columns(Structure& s) {
  const auto names_species = [](const AtomColumn& column) {
    return io::is_one_of(io::lower_case(column.name), "element z");
  };
  s.columns.erase(std::remove_if(s.columns.begin(), s.columns.end(), names_species), s.columns.end());
}

}  // namespace

std::vector<bool> types_with_atoms(const Structure& structure) {
  std::vector<bool> has_atoms(structure.type_names.size());
  for (const int type : structure.types) has_atoms[type] = true;
  return has_atoms;
}

void settle_types(StructureFile& file, const StructureOptions& options, const Names& elements, const Front& front) {
  Structure& s = file.structure;
  const bool has_pairs = std::any_of(options.types.begin(), options.types.end(),
                                     [](const std::string& item) { return item.find('=') != std::string::npos; });
  Names given = has_pairs ? Names() : options.types;
  respell(s.type_names, elements);
  respell(given, elements);
  if (!file.species_numbers.empty() && !are_atomic_numbers(file, given, elements)) take_as_type_numbers(file);

  if (has_pairs) rename_by_pairs(file, options.types, elements, front), drop_other_species_columns(s);
  if (!s.types_are_numbered) merge_equal_species(s);
  if (given.empty()) return;
  const bool species_are_the_atoms_own = file.format == StructureFile::Format::xyz || !s.types_are_numbered;
  if (!species_are_the_atoms_own || !numbers_own_species(s, given))
    rename_in_order(file, given, elements, front), drop_other_species_columns(s);
  s.types_are_numbered = true;
}

}  // namespace potentia::setup
