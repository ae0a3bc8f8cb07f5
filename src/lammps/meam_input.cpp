#include <lammps/meam_input.hpp>

#include <potentia/io/meam_files.hpp>

#include <atom.h>
#include <force.h>
#include <neighbor.h>

#include <algorithm>

namespace potentia::lammps {

MeamInput::MeamInput() {
  one_coeff = 1;
  single_enable = 0;
  centroidstressflag = LAMMPS_NS::CENTROID_NOTAVAIL;
  // The original's exchanges and lists. LAMMPS asks for the sizes before it is known who will do the work.
  comm_forward = 38;
  comm_reverse = 30;
  original_lists_ = {{1, LAMMPS_NS::NeighConst::REQ_FULL}, {2, LAMMPS_NS::NeighConst::REQ_DEFAULT}};
  comm_reverse_off = 6;  // a virial
}

/// As in LAMMPS, it is the first word after an element that is NULL or names a file.
std::size_t MeamInput::find_parameter_file(const Words& words) const {
  const auto count = static_cast<int>(words.size());
  const int expected = count - atom->ntypes - 1;
  int found = 4;
  while (found < count && words[found] != "NULL" && LAMMPS_NS::utils::get_potential_file_path(words[found]).empty())
    ++found;
  if (found == expected) return found;
  std::string cause;
  if (found < count && (found < expected || words[found] != "NULL"))
    cause = detail::concatenate(", but found ", count - found - 1, " after ", words[found]);
  else if (expected >= 4)
    cause = ", but cannot open the parameter file " + words[expected];
  detail::fail("expected pair_coeff * * LIBRARY ELEMENT... PARAMETERS and an element for each of the ", atom->ntypes,
               " atom types", cause);
}

void MeamInput::take_line(CoeffLine line) {
  const Words& words = line.words;
  const std::size_t library = 2, parameters = find_parameter_file(words);
  const Words elements(&words[library + 1], &words[parameters]);
  Words element_of_type{""};
  for (std::size_t word = parameters + 1; word < words.size(); ++word) {
    const bool is_listed = std::find(elements.begin(), elements.end(), words[word]) != elements.end();
    if (!is_listed && words[word] != "NULL")
      detail::fail("the element '", words[word],
                   "' is not among those before the parameter file: ", detail::joined(elements));
    element_of_type.push_back(is_listed ? words[word] : "");
  }
  element_of_type_ = element_of_type;

  line.is_sought_by_all_ranks = true;
  line.files[library] = load_file(words[library]);
  if (words[parameters] != "NULL") line.files[parameters] = load_file(words[parameters]);
  reset_scale();
  refusal_.reset();
  original_.start_over(original_.name());
  const auto parse = [&] {
    detail::io::TextFile library_file = shared_file(line, library);
    std::optional<detail::io::TextFile> parameter_file;
    if (line.files.count(parameters) > 0) parameter_file = shared_file(line, parameters);
    detail::io::Warnings warnings;
    potential_ = detail::io::parse_meam(library_file, parameter_file ? &*parameter_file : nullptr, elements, warnings);
    show_warnings(warnings);
  };
  if (!parse_or_hand_over(line, parse)) return;

  std::vector<std::optional<double>> masses(atom->ntypes);
  for (int type = 1; type <= atom->ntypes; ++type)
    for (const MeamElement& element : potential_.elements)
      if (element.name == element_of_type_[type]) masses[type - 1] = element.mass;
  take_types(masses);
  original_.keep(std::move(line));
}

/// LAMMPS screens a pair by the neighbours of whichever atom has it in the half list. If the two atoms' neighbours
/// differ by more than their distances, its numbers depend on that choice.
std::optional<Obstacle> MeamInput::obstacle() const {
  if (std::optional<Obstacle> found = PairPlan::obstacle()) return found;
  if (!excludes_some_pairs() && !may_have_bonds()) return {};
  return Obstacle{"bonds or exclusions may hide an atom from one side of a pair that it screens", !may_be_scaled()};
}

/// To exclude a group from all atoms, as fix gcmc does, hides its atoms from both sides.
bool MeamInput::excludes_some_pairs() const {
  constexpr int all = 0;
  for (int k = 0; k < neighbor->nex_type; ++k)
    if (has_element(neighbor->ex1_type[k]) && has_element(neighbor->ex2_type[k])) return true;
  for (int k = 0; k < neighbor->nex_group; ++k)
    if (neighbor->ex1_group[k] != all && neighbor->ex2_group[k] != all) return true;
  return neighbor->nex_mol > 0 || detail::io::starts_with(force->pair_style, "hybrid/molecular");
}

/// Molecules of NULL types do not count. All ranks must call this together.
bool MeamInput::may_have_bonds() const {
  if (atom->nbondtypes == 0) return false;
  if (atom->nspecial == nullptr || has_fix(lmp, "*/swap bond/* deposit gcmc gemc pour set sgcmc widom")) return true;
  std::string found;
  for (int i = 0; i < atom->nlocal; ++i)
    if (has_element(atom->type[i]) && atom->nspecial[i][0] > 0) found = "yes";
  share(comm, found);
  return !found.empty();
}

/// A hybrid style shows which pairs of types it has kept for this style only after the lists must be asked for.
void MeamInput::plan_run() {
  const auto types = atom->ntypes + 1 - std::count(element_of_type_.begin(), element_of_type_.end(), "");
  pairs_awaited_ = static_cast<int>(types * (types + 1) / 2);
  if (force->pair != this && types > 1 && !hands_over_run() && !has_spare_lists()) request_spare_lists();
}

double MeamInput::init_one(int i, int j) {
  if (!acts()[i][j] && --pairs_awaited_ == 0 && !may_be_scaled()) withdraw_spare_lists();
  return PairPlan::init_one(i, j);
}

const char* MeamInput::step_obstacle() const {
  if (pairs_awaited_ > 0) return "the hybrid style has taken some pairs of its types from it";
  return PairPlan::step_obstacle();
}

}  // namespace potentia::lammps
