#include <lammps/pair_plan.hpp>

#include <lammps/monte_carlo.hpp>

#include <atom.h>
#include <force.h>
#include <neighbor.h>

#include <algorithm>
#include <utility>

namespace potentia::lammps {
namespace {

bool are_same(const Zbl& a, const Zbl& b) {
  return a.inner == b.inner && a.outer == b.outer &&
         std::equal(a.pairs.begin(), a.pairs.end(), b.pairs.begin(), b.pairs.end(),
                    [](const auto& row, const auto& other) { return numbers_of(row) == numbers_of(other); });
}

}  // namespace

std::optional<Obstacle> PairPlan::obstacle() const {
  if (std::optional<Obstacle> found = StandIn::obstacle()) return found;
  const bool has_sgcmc = has_fix(lmp, "sgcmc");
  if (refusal()) return Obstacle{*refusal(), !has_sgcmc && !may_be_scaled()};  // eam/kk has no densities and no scale
  if (has_sgcmc && force->pair != this) return Obstacle{"fix sgcmc may move atoms between the parts of a hybrid style"};
  return {};
}

void PairPlan::init_style() {
  acts_.assign(atom->ntypes + 1, std::vector<bool>(atom->ntypes + 1));
  is_new_run_ = true;
  const bool is_ours = begin_run();
  uses_lammps_list_ = is_ours && needs_list();
  has_spare_list_ = is_ours && atom->ntypes > 1 && may_be_scaled();
  lends_to_sgcmc_ = force->pair == this && has_fix(lmp, "sgcmc") && original_.name() != "adp";
  if (uses_lammps_list_) request_list();
  if (has_spare_list_) request_spare_list();
  if (lends_to_sgcmc_ && is_ours) original_.prepare();
  if (lends_to_sgcmc_) lend_to_sgcmc(lmp, *original_.get());
  if (is_ours)
    log_status(detail::concatenate(
        " (Potentia " POTENTIA_VERSION "): ", precision() == EamPrecision::mixed ? "mixed" : "double", " precision, ",
        kokkosable != 0 ? "KOKKOS" : "host", " arrays, ", uses_lammps_list_ ? "LAMMPS's" : "Potentia's",
        " neighbor list"));
}

bool PairPlan::needs_list() const {
  // Potentia's list takes 8192 neighbours an atom. That is enough for any solid up to this range.
  if (neighbor->oneatom > 8192 && coefficients().cutoff() + neighbor->skin > 20 * force->angstrom) return true;
  return needs_lammps_list(lmp) || has_compute(lmp, computes_needing_list());
}

/// These call single(), whose result depends on which atom of a pair has it in LAMMPS's half list.
std::string_view PairPlan::computes_needing_list() const {
  return "fabric group/group hbond/local hma pair/local pressure/cylinder stress/cartesian stress/cylinder stress/mop "
         "stress/mop/profile stress/spherical";
}

bool PairPlan::may_be_scaled() const {
  const int size = (atom->ntypes + 1) * (atom->ntypes + 1);
  return may_scale(lmp) || std::count(scale_[0], scale_[0] + size, 1.0) < size;
}

bool PairPlan::can_add_zbl(double outer) const {
  return !obstacle() && !needs_list() && !may_be_scaled() && compute_flag != 0 && outer <= coefficients().cutoff();
}

/// A hybrid style calls this only for the pairs of types that it gives to this style.
double PairPlan::init_one(int i, int j) {
  acts_[i][j] = acts_[j][i] = true;
  if (setflag[i][j] == 0) scale_[i][j] = 1;
  scale_[j][i] = scale_[i][j];
  return original_.is_prepared() ? init_original_pair(i, j) : coefficients().cutoff();
}

const std::shared_ptr<const TypeTables>& PairPlan::tables() {
  if (std::exchange(is_new_run_, false)) {
    const Zbl zbl = zbl_ != nullptr ? *zbl_ : Zbl();
    if (acts_ != acts_in_tables_ || !are_same(zbl, zbl_in_tables_)) tables_.reset();
    acts_in_tables_ = acts_;
    zbl_in_tables_ = zbl;
  }
  if (std::exchange(revision_in_tables_, revision()) != revision()) tables_.reset();
  if (!tables_) tables_ = std::make_shared<const TypeTables>(coefficients().tables(acts_, zbl_in_tables_));
  return tables_;
}

std::optional<double> PairPlan::common_scale() const {
  std::optional<double> common;
  for (std::size_t i = 1; i < acts_.size(); ++i)
    for (std::size_t j = i; j < acts_.size(); ++j) {
      if (!acts_[i][j]) continue;
      if (common && *common != scale_[i][j]) return {};
      common = scale_[i][j];
    }
  return common.value_or(1);
}

void PairPlan::run_original(int eflag, int vflag) {
  const int types = atom->ntypes;
  if (!hands_over_run()) {
    if (!has_spare_list_) stop_all("a scale that differs between pairs of types must be set before the run is set up");
    log_hand_over("the scale differs between pairs of types");
  }
  if (!original_.is_prepared()) {
    original_.prepare();
    for (int i = 1; i <= types; ++i)
      for (int j = i; j <= types; ++j)
        if (acts_[i][j]) init_original_pair(i, j);
  }
  int dimensions = 0;
  if (auto* scale = static_cast<double**>(original_.get()->extract("scale", dimensions)))
    std::copy_n(scale_[0], (types + 1) * (types + 1), scale[0]);
  else if (common_scale() != 1.0)
    stop_all("LAMMPS's own " + original_.name() + ", which has to do this step, cannot be scaled");
  hand_over_step(eflag, vflag);
}

std::vector<PairPlan*> eam_styles(LAMMPS* lammps) {
  std::vector<PairPlan*> ours;
  for (const char* family : {"^eam", "^adp"})
    for (LAMMPS_NS::Pair* style : pair_styles(lammps, family))
      if (auto* input = dynamic_cast<PairPlan*>(style)) ours.push_back(input);
  return ours;
}

}  // namespace potentia::lammps
