// The pair style for LAMMPS's plain arrays in host memory.
#pragma once

#include <lammps/pair_step.hpp>

#include <force.h>

namespace potentia::lammps {

/// For CopiedList.
struct PlainRows {
  const int* counts;
  const int* const* rows;
  KOKKOS_FUNCTION int count(Index atom) const { return counts[atom]; }
  KOKKOS_FUNCTION int neighbor(Index atom, Index k) const { return rows[atom][k] & NEIGHMASK; }
};

class PlainPair final : public PairStep<Kokkos::DefaultHostExecutionSpace> {
 public:
  using Exec = Kokkos::DefaultHostExecutionSpace;
  using PairStep::PairStep;

  double single(int i, int j, int i_type, int j_type, double r2, double coulomb_factor, double factor,
                double& force_over_r) override {
    if (is_tabulating_ ? refusal().has_value() : original_.is_prepared() && is_originals_turn())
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
    if (refusal().has_value()) original_.get()->swap_eam(slopes, previous);
  }

  void compute(int eflag, int vflag) override {
    counted_row_ = -1;
    PairStep::compute(eflag, vflag);
  }

 private:
  void request_list() override { neighbor->add_request(this); }

  PlainRows rows() const { return {lammps_list()->numneigh, lammps_list()->firstneigh}; }

  Atoms<Exec> current_atoms(int all, bool /*for_list*/) override {
    const auto rows = [&](double** array) { return detail::row_major(all > 0 ? array[0] : nullptr, all, 3); };
    return {atom->nlocal,
            rows(atom->x),
            rows(atom->f),
            Span<int>(atom->type, all),
            Span<int>(atom->mask, all),
            Span<LAMMPS_NS::tagint>(atom->tag, all)};
  }

  void copy_list(const Atoms<Exec>& atoms, int group_bit) override {
    evaluator().copy_list(atoms, group_bit, rows(),
                          force->newton_pair != 0 ? PairListing::half : PairListing::half_newton_off);
  }

  /// The pairs within the cutoff in an atom's row of LAMMPS's list. Callers ask for one row many times in turn.
  int pairs_in_row(int i) {
    if (std::exchange(counted_row_, i) == i) return counted_pairs_;
    const PlainRows rows = this->rows();
    const double cutoff = tables()->potential.cutoff;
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
