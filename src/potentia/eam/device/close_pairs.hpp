// The ZBL overlay over a full list on a device. It is a kernel of its own, since its exponentials would cost the force
// pass registers even where no pair is close.
#pragma once

#include <potentia/eam/device/full_list.hpp>

namespace potentia::detail::eam {

/// Follows the force pass, and adds to its results.
template <class Model, class Real>
struct AddClosePairs {
  PassData<false, Model, Real> data;
  Span<const std::uint8_t> has_close;  // [slot][lane], from the density pass
  AtomRange range;
  Tally kind;
  ForceOutput output;

  KOKKOS_FUNCTION void operator()(Index slot) const {
    const Index atom = data.rows.atom(slot);
    if (atom < range.first || atom >= range.end) return;
    Quad<Real> total[tally_quads(with_virial)] = {};
    bool has_any = false;
    for (int lane = 0; lane < lanes; ++lane) {
      if (has_close(slot * lanes + lane) == 0) continue;
      add_lane(slot, lane, total);
      has_any = true;
    }
    if (!has_any) return;
    const Real force[3] = {total[0][0], total[0][1], total[0][2]};
    output.store(atom, force, data.faults);
    for (int k = forces_only; k < with_virial; ++k) {
      const int place = place_in_tally(k);
      if (k < kind) data.tallies[slot * 4 * tally_quads(kind) + place] += total[place / 4][place % 4];
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION void add_lane(Index slot, int lane, Quad<Real>* total) const {
    const NeighborRow row = data.rows.template row<false>(slot);
    const Quad<Real> own = data.sites.quad(slot, 0);
    for (int k = 0; k < lane_count(row, lane); ++k) {
      const std::uint32_t entry = row.first[lane * row.lane_stride + k * row.step], other = data.slot_of(entry);
      const Quad<Real> d = distance_to(data, slot, entry, data.sites.quad(other, 0), own);
      const Real r2 = d[0] * d[0] + d[1] * d[1] + d[2] * d[2];
      if (!(r2 < data.zbl.outer2)) continue;
      Real energy = 0, slope_over_r = 0;
      data.zbl_between(data.element(slot), data.element(other)).add(r2, energy, slope_over_r);
      const PairTally<with_virial, Real> pair(d * slope_over_r, energy, d);
      for (int q = 0; q < tally_quads(with_virial); ++q) total[q] += pair.quads[q];
    }
  }
};

}  // namespace potentia::detail::eam
