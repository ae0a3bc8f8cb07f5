// The part of a style that works on LAMMPS's plain arrays in host memory.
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

class PlainPair : public PairStep<Kokkos::DefaultHostExecutionSpace> {
 public:
  using Exec = Kokkos::DefaultHostExecutionSpace;

 protected:
  void request_list() override {
    neighbor->add_request(this,
                          takes_half_list() ? LAMMPS_NS::NeighConst::REQ_DEFAULT : LAMMPS_NS::NeighConst::REQ_FULL);
  }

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
    const PairListing half = force->newton_pair != 0 ? PairListing::half : PairListing::half_newton_off;
    evaluator().copy_list(atoms, group_bit, rows(), takes_half_list() ? half : PairListing::full);
  }
};

}  // namespace potentia::lammps
