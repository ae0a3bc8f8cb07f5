#include <lammps/pair_plan.hpp>

#include <runtime/runtime.hpp>
#include <setup/names.hpp>

#include <atom.h>
#include <force.h>
#include <neighbor.h>

#include <algorithm>
#include <utility>

namespace potentia::lammps {

std::optional<Obstacle> PairPlan::obstacle() const {
  if (runtime::is_forked_child()) return Obstacle{"this process was forked after a run, which threads do not survive"};
  if (std::optional<Obstacle> found = StandIn::obstacle()) return found;
  if (refusal_) return Obstacle{*refusal_, !may_be_scaled()};  // the KOKKOS package's styles have no scale
  if (has_fix(lmp, "sgcmc") && force->pair != this)
    return Obstacle{"fix sgcmc may move atoms between the parts of a hybrid style"};
  return {};
}

void PairPlan::init_style() {
  acts_.assign(atom->ntypes + 1, std::vector<bool>(atom->ntypes + 1));
  is_new_run_ = true;
  const bool is_ours = begin_run();
  uses_lammps_list_ = is_ours && needs_list();
  if (uses_lammps_list_) request_list();
  if (is_ours && atom->ntypes > 1 && may_be_scaled()) request_spare_lists();
  plan_run();
  if (is_ours)
    log_status(detail::concatenate(" (Potentia " POTENTIA_VERSION "): ", setup::force_precisions.name_of(precision()),
                                   " precision, ", kokkosable != 0 ? "KOKKOS" : "host", " arrays, ",
                                   uses_lammps_list_ ? "LAMMPS's" : "Potentia's", " neighbor list"));
}

bool PairPlan::needs_list() const {
  // Potentia's list takes 8192 neighbours an atom. That is enough for any solid up to this range.
  if (neighbor->oneatom > 8192 && cutoff() + neighbor->skin > 20 * force->angstrom) return true;
  return needs_lammps_list(lmp) || has_compute(lmp, computes_needing_list());
}

bool PairPlan::may_be_scaled() const {
  const int size = (atom->ntypes + 1) * (atom->ntypes + 1);
  return may_scale(lmp) || std::count(scale_[0], scale_[0] + size, 1.0) < size;
}

/// A hybrid style calls this only for the pairs of types that it gives to this style.
double PairPlan::init_one(int i, int j) {
  acts_[i][j] = acts_[j][i] = true;
  if (setflag[i][j] == 0) scale_[i][j] = 1;
  scale_[j][i] = scale_[i][j];
  return original_.is_prepared() ? init_original_pair(i, j) : cutoff();
}

bool PairPlan::run_changes_field() { return std::exchange(acts_in_field_, acts_) != acts_; }

int PairPlan::field_revision() {
  if (std::exchange(is_new_run_, false) && run_changes_field()) ++revision_;
  return revision_;
}

const char* PairPlan::step_obstacle() const {
  return common_scale() ? nullptr : "the scale differs between pairs of types";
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
    if (!has_spare_lists())
      stop_all("a scale that differs between pairs of types must be set before the run is set up");
    log_hand_over(step_obstacle());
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

}  // namespace potentia::lammps
