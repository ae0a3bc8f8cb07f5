#include <setup/metal.hpp>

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

void settle_frame(StructureFile& file, const Names& elements, const std::function<MassByName(const Names&)>& masses_for,
                  const StructureOptions& options, const MassByName& masses, const Purpose& purpose,
                  const Front& front) {
  settle_geometry(file, options, front);
  settle_types(file, options, elements, front);
  require_elements(file, elements, front);
  const MassByName defaults = masses_for(file.structure.type_names);
  settle_motion(file, options, purpose, front);
  settle_masses(file, masses, defaults, purpose, front);
  warn_of_file(file, front);
}

MetalSystem settle_metal(StructureFile file, const PotentialFiles& files, const StructureOptions& options,
                         const MassByName& masses, const Purpose& purpose, const Front& front) {
  Potential potential;
  const auto masses_for = [&](const Names& names) { return masses_of(potential = files.potential(names)); };
  settle_frame(file, files.element_names(), masses_for, options, masses, purpose, front);
  return {std::move(file), std::move(potential)};
}

}  // namespace potentia::setup
