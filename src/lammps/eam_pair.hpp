// The EAM and ADP styles. Beside their forces they give densities and single pairs to LAMMPS's other commands.
#pragma once

#include <lammps/eam_input.hpp>
#include <lammps/monte_carlo.hpp>
#include <lammps/plain_pair.hpp>
#include <lammps/single_pair.hpp>
#include <potentia/eam/field.hpp>

namespace potentia::lammps {

/// `Arrays` is PlainPair or KokkosPair.
template <class Arrays>
class EamPair : public EamInput, public Arrays {
 public:
  using Exec = typename Arrays::Exec;

  EamPair(LAMMPS* lammps, EamStyle style, ForcePrecision precision)
      : PairPlan(lammps, name_of(style), precision), EamInput(style) {
    if (kokkosable != 0) single_enable = 0;  // as in LAMMPS's eam/kk
  }

  /// For the trial moves of fix sgcmc with `atomic/energy yes`. It is on the host, and takes the types as they are now.
  double compute_atomic_energy(int i, LAMMPS_NS::NeighList* full_list) override {
    if (hands_over_run()) return original_.get()->compute_atomic_energy(i, full_list);
    return single_pair().atomic_energy(i, atom->x, atom->type, full_list->firstneigh[i], full_list->numneigh[i]);
  }

  /// "rho" and "fp", for fix pair.
  void* extract_peratom(const char* name, int& columns) override {
    if (!detail::io::is_one_of(name, "rho fp")) return nullptr;
    columns = 0;
    if (original_.is_prepared() && is_originals_turn()) return original_.get()->extract_peratom(name, columns);
    if (!this->has_stepped() || field_->needs().forward_width != 1) return nullptr;
    Embedded& values = embedded();
    return (detail::io::is_one_of(name, "rho") ? values.densities : values.slopes).data();
  }

 protected:
  /// rho and F' of each atom, from the last step.
  struct Embedded {
    std::vector<double> densities, slopes;
    bool is_current = false;
  };

  void plan_run() override {
    EamInput::plan_run();
    single_.reset();
  }

  const SinglePair& single_pair() { return single_ ? *single_ : single_.emplace(tables()); }

  Embedded& embedded() {
    if (embedded_.is_current) return embedded_;
    Evaluator<Exec>& evaluator = this->evaluator();
    const Index all = evaluator.atoms();
    embedded_.densities.resize(all + 1);  // never empty, since LAMMPS takes a null pointer for an error
    embedded_.slopes.resize(all + 1);
    runtime::call([&] {
      read_densities(embedded_.densities.data());
      evaluator.pack_to_host(evaluator.forward_exchange(), evaluator.members_of(0, all), embedded_.slopes.data());
    });
    embedded_.is_current = true;
    return embedded_;
  }

  void after_first_pass() override { embedded_.is_current = false; }

  void after_step() override {
    if (lends_to_sgcmc()) read_densities(densities_of(lmp, *original_.get()));
  }

  typename Arrays::Field make_field() override {
    const TypeTables& current = tables();
    const std::vector<std::string> names = current.element_names();
    if (precision() == ForcePrecision::mixed && comm->me == 0)
      if (const auto warning = mixed_precision_warning(current.potential, names)) warn(*warning);
    auto made = std::make_unique<UncheckedEam>(Exec(), current.potential, names, precision());
    // An alloy with a long cutoff has more pairs than the usual cache holds. This is enough for a typical rank's atoms.
    made->stages().allow_cache(Index{256} << 20);
    field_ = made.get();
    return {std::move(made), names};
  }

 private:
  /// Leaves all faults for check(), which the step calls when it has stored the results.
  struct UncheckedEam final : detail::eam::EamField<Exec> {
    using detail::eam::EamField<Exec>::EamField;
    ForceTotals finish(const Exec& exec) override { return this->stages().collect_unchecked(exec, this->outputs()); }
  };

  void read_densities(double* owned_densities) {
    Evaluator<Exec>& evaluator = this->evaluator();
    const auto read = [this](Span<const int> members, Span<double> values) {
      field_->stages().read_densities(Exec(), members, values);
    };
    evaluator.pack_to_host({field_->needs().forward_width, read, {}}, evaluator.members_of(0, evaluator.owned_atoms()),
                           owned_densities);
  }

  UncheckedEam* field_ = nullptr;  // the evaluator's
  std::optional<SinglePair> single_;
  Embedded embedded_;
};

/// Without the KOKKOS package, LAMMPS's eam also has single().
class PlainEamPair final : public EamPair<PlainPair> {
 public:
  PlainEamPair(LAMMPS* lammps, EamStyle style, ForcePrecision precision)
      : PairPlan(lammps, name_of(style), precision), EamPair(lammps, style, precision) {}

  double single(int i, int j, int i_type, int j_type, double r2, double coulomb_factor, double factor,
                double& force_over_r) override {
    if (is_tabulating_ ? refusal_.has_value() : original_.is_prepared() && is_originals_turn())
      return original_.get()->single(i, j, i_type, j_type, r2, coulomb_factor, factor, force_over_r);
    std::array<double, 2> slopes{};
    double share = 0;
    if (!is_tabulating_) {
      if (!has_stepped() || !uses_lammps_list())
        stop_one("it has no densities for this use of single pairs; put `suffix off` before pair_style");
      const Embedded& values = embedded();
      slopes = {values.slopes[i], values.slopes[j]};
      const int pairs = pairs_in_row(i);
      if (pairs > 0) share = single_pair().embedding_energy(i_type, values.densities[i]) / pairs;
    }
    const SinglePair::Result result = single_pair()({i_type, j_type}, slopes, share, std::sqrt(r2));
    force_over_r = result.force_over_r;
    return result.energy;
  }

  /// pair_write calls this before and after it tabulates the pair term.
  void swap_eam(double* slopes, double** previous) override {
    is_tabulating_ = !is_tabulating_;
    *previous = nullptr;
    if (refusal_.has_value()) original_.get()->swap_eam(slopes, previous);
  }

  void compute(int eflag, int vflag) override {
    counted_row_ = -1;
    PlainPair::compute(eflag, vflag);
  }

 private:
  /// These call single(), whose result depends on which atom of a pair has it in LAMMPS's half list.
  std::string_view computes_needing_list() const override {
    return "fabric group/group hbond/local hma pair/local pressure/cylinder stress/cartesian stress/cylinder "
           "stress/mop stress/mop/profile stress/spherical";
  }

  /// The pairs within the cutoff in an atom's row of LAMMPS's list. Callers ask for one row many times in turn.
  int pairs_in_row(int i) {
    if (std::exchange(counted_row_, i) == i) return counted_pairs_;
    const PlainRows rows = this->rows();
    const double cutoff = tables().potential.cutoff;
    counted_pairs_ = 0;
    for (int k = 0; k < rows.count(i); ++k) {
      const double *own = atom->x[i], *other = atom->x[rows.neighbor(i, k)];
      const Vec3 d{own[0] - other[0], own[1] - other[1], own[2] - other[2]};
      counted_pairs_ += detail::dot(d, d) < cutoff * cutoff;
    }
    return counted_pairs_;
  }

  bool is_tabulating_ = false;
  int counted_row_ = -1, counted_pairs_ = 0;
};

}  // namespace potentia::lammps
