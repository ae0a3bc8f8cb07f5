#include <setup/metal.hpp>

#include <potentia/io/elements.hpp>
#include <setup/elements.hpp>

namespace potentia::setup {
namespace {

using namespace detail;

void require_elements(StructureFile& file, const Names& elements, const Front& front) {
  Names& names = file.structure.type_names;
  if (names.size() == 1 && names[0].empty() && elements.size() == 1) names = {usual_spelling(elements[0], elements)};
  const std::vector<bool> has_atoms = types_with_atoms(file.structure);
  for (std::size_t type = 0; type < names.size(); ++type) {
    if (find_element(elements, names[type])) continue;
    if (!has_atoms[type])
      names[type].clear();
    else if (names[type].empty())
      fail(file.path, ": atom type ", type + 1, " has no name; name the types with ", front.option("types"), ", from ",
           joined(elements));
    else
      fail(file.path, ": the element '", names[type], "' is not in the potential, which has ", joined(elements), " (",
           front.option("types"), " renames the types)");
  }
}

}  // namespace

void accept_potential(const EamFiles& files, const Front& front) {
  if (!files.style_doubt().empty())
    fail(files.style_doubt(), "; to leave them out, give ", front.option("style", "eam/alloy"));
  front.warn_of(files.warnings());
}

EamPotential potential_for(const EamFiles& files, const Names& names) {
  const Names elements = files.element_names();
  Names in_use;
  std::map<std::string, std::string> callers_spelling;
  for (const std::string& name : names)
    if (const auto place = find_element(elements, name)) {
      in_use.push_back(elements[*place]);
      callers_spelling.emplace(elements[*place], name);
    }
  EamPotential potential = files.potential(in_use);
  for (EamElement& element : potential.elements)
    if (const auto found = callers_spelling.find(element.name); found != callers_spelling.end())
      element.name = found->second;
  return potential;
}

void settle_zbl(EamPotential& potential, const ZblRadii& radii, const Names& names, const Front& front) {
  const auto [inner, outer] = radii;
  if (!(inner > 0 && inner <= outer && outer <= potential.cutoff))
    fail(front.option("zbl"), " has the radii ", inner, " and ", outer,
         ", expected 0 < inner <= outer <= the potential's cutoff, ", potential.cutoff);
  // The atomic numbers in setfl files are often placeholders, so only the names can tell.
  std::vector<std::optional<int>> numbers;
  for (const EamElement& element : potential.elements) {
    numbers.push_back(io::atomic_number(element.name));
    if (!numbers.back() && (names.empty() || find_element(names, element.name)))
      fail(front.option("zbl"), " needs atomic numbers, but the potential's element '", element.name,
           "' is not a chemical symbol");
  }
  potential.zbl = {inner, outer};
  for (const std::optional<int>& a : numbers) {
    std::vector<ZblPair>& row = potential.zbl.pairs.emplace_back();
    for (const std::optional<int>& b : numbers) row.push_back(a && b ? zbl_pair(*a, *b) : ZblPair());
  }
}

MassByName masses_of(const EamPotential& potential) {
  MassByName masses;
  for (const EamElement& element : potential.elements) masses.emplace(element.name, element.mass);
  return masses;
}

MetalSystem settle_metal(StructureFile file, const EamFiles& files, const StructureOptions& options,
                         const MassByName& masses, const Purpose& purpose, const Front& front) {
  const Names elements = files.element_names();
  settle_geometry(file, options, front);
  settle_types(file, options, elements, front);
  require_elements(file, elements, front);
  EamPotential potential = potential_for(files, file.structure.type_names);
  settle_motion(file, options, purpose, front);
  settle_masses(file, masses, masses_of(potential), purpose, front);
  warn_of_file(file, front);
  return {std::move(file), std::move(potential)};
}

}  // namespace potentia::setup
