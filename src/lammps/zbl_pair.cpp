#include <lammps/zbl_pair.hpp>

#include <lammps/styles.hpp>

#include <atom.h>
#include <force.h>
#include <input.h>

#include <algorithm>

namespace potentia::lammps {

namespace utils = LAMMPS_NS::utils;
using detail::io::starts_with;

ZblStyle::ZblStyle(LAMMPS* lammps) : StandIn(lammps, "zbl") {
#ifdef LMP_KOKKOS
  if (lammps->kokkos == nullptr) return;
  kokkosable = 1;
  execution_space = LAMMPS_NS::Device;
  datamask_read = datamask_modify = 0;  // the original looks after its own arrays
#endif
}

void ZblStyle::settings(int count, char** words) {
  original_.start_over("zbl", {words, words + count});
  original_.make();  // which checks the words
  by_type_.inner = utils::numeric(FLERR, words[0], false, lmp);
  by_type_.outer = utils::numeric(FLERR, words[1], false, lmp);
}

void ZblStyle::coeff(int count, char** words) {
  if (allocated == 0) allocate();
  hand_over_line({{words, words + count}});
  int first_i = 0, last_i = 0, first_j = 0, last_j = 0;
  utils::bounds(FLERR, words[0], 1, atom->ntypes, first_i, last_i, error);
  utils::bounds(FLERR, words[1], 1, atom->ntypes, first_j, last_j, error);
  for (int i = first_i; i <= last_i; ++i)
    for (int j = std::max(i, first_j); j <= last_j; ++j)
      atomic_numbers_[{i, j}] = {utils::numeric(FLERR, words[2], false, lmp),
                                 utils::numeric(FLERR, words[3], false, lmp)};
}

EamInput* ZblStyle::partner() const {
  const std::vector<Pair*> all = pair_styles(lmp, "^zbl");
  const std::vector<EamInput*> partners = own_styles<EamInput>(lmp);
  return !partners.empty() && all.front() == this ? partners.front() : nullptr;
}

std::optional<Obstacle> ZblStyle::obstacle() const {
  if (std::optional<Obstacle> found = StandIn::obstacle()) return found;
  if (may_split_styles(lmp) || compute_flag == 0)
    return Obstacle{"the input may need its share apart from EAM's", true};
  const EamInput* eam = partner();
  if (eam == nullptr || !eam->can_add_zbl(by_type_.outer))
    return Obstacle{"no EAM style on Potentia's neighbor list can take it on", true};
  return {};
}

void ZblStyle::init_style() {
  by_type_.pairs.assign(atom->ntypes + 1, std::vector<ZblPair>(atom->ntypes + 1));
  const bool is_added = begin_run();
  if (EamInput* eam = partner()) eam->add_zbl(is_added ? &by_type_ : nullptr);
  if (!is_added) return;
  original_.prepare();  // for single()
  log_status(" (Potentia " POTENTIA_VERSION "): within the passes of the EAM style");
}

double ZblStyle::init_one(int i, int j) {
  const auto [z1, z2] =
      setflag[i][j] != 0 ? atomic_numbers_[{i, j}] : std::array{atomic_numbers_[{i, i}][0], atomic_numbers_[{j, j}][0]};
  by_type_.pairs[i][j] = by_type_.pairs[j][i] = {z1 * z2 * force->qqr2e * force->qelectron * force->qelectron,
                                                 zbl_pair(z1, z2).screening_length * force->angstrom};
  return init_original_pair(i, j);
}

void ZblStyle::compute(int eflag, int vflag) {
  if (hands_over_run())
    hand_over_step(eflag, vflag);
  else
    ev_init(eflag, vflag);
}

double ZblStyle::single(int i, int j, int i_type, int j_type, double r2, double coulomb_factor, double factor,
                        double& force_over_r) {
  return original_.get()->single(i, j, i_type, j_type, r2, coulomb_factor, factor, force_over_r);
}

LAMMPS_NS::Pair* make_zbl(LAMMPS* lammps) {
  const LAMMPS_NS::Input& input = *lammps->input;
  const auto is_eam = [](const char* word) { return starts_with(word, "eam") || starts_with(word, "adp"); };
  if (input.narg > 0 && starts_with(input.arg[0], "hybrid/overlay") &&
      std::any_of(input.arg, input.arg + input.narg, is_eam))
    return new ZblStyle(lammps);
  std::string name = lammps->kokkos != nullptr ? "zbl/kk" : "zbl";
  if (lammps->suffix_enable != 0 && lammps->suffix2 != nullptr && !starts_with(lammps->suffix2, "potentia"))
    if (const std::string second = std::string("zbl/") + lammps->suffix2; lammps->force->pair_map->count(second) > 0)
      name = second;  // as in `-sf hybrid potentia omp`
  int has_suffix = 0;
  return lammps->force->new_pair(name, 0, has_suffix);
}

}  // namespace potentia::lammps
