// The two passes over a full list on a device. A few lanes share each atom's row, and write only that atom's results.
#pragma once

#include <potentia/eam/pass_data.hpp>

namespace potentia::detail::eam {

inline constexpr int lanes = neighbors::device_lanes_per_atom;

/// The density pass leaves each lane a mask of its entries that are within the cutoff, so that the force pass skips
/// the skin. A mask covers the lane's first 32 entries, and later ones are always tested.
using Mask = std::uint32_t;
inline constexpr int mask_bits = 8 * sizeof(Mask);

/// From `own`, which is the slot's position, to the entry's image of the atom at `position`.
template <class Model, class Real>
KOKKOS_FORCEINLINE_FUNCTION Quad<Real> distance_to(const PassData<false, Model, Real>& data, Index slot,
                                                   std::uint32_t entry, Quad<Real> position, const Quad<Real>& own) {
  if (entry > data.rows.slot_mask)
    position = data.coordinates.sum(position, data.images.quad(data.rows.image_of(entry, slot), 0));
  return data.coordinates.difference(position, own);
}

template <class Model, class Real, bool Alloy>
struct FullListPass {
  static constexpr int threads = 128 / lanes;
  PassData<false, Model, Real> data;
  Span<Mask> masks;            // [slot][lane]
  int first_atom, atom_count;  // the owned atoms that this launch works on

  KOKKOS_FORCEINLINE_FUNCTION int element(Index slot) const { return Alloy ? data.elements(slot) : 0; }

  /// If the thread's atom is one of the launch's, sums add(slot, row, lane, total) over the lanes, and then calls
  /// finish(slot, total) on one of them.
  template <class Total, class Member, class Add, class Finish>
  KOKKOS_FORCEINLINE_FUNCTION void for_own_atom(const Member& team, const Add& add, const Finish& finish) const {
    const NeighborRows& list = data.rows;
    const Index slot = Index{team.league_rank()} * threads + team.team_rank();
    if (slot >= list.rows) return;
    if (atom_count < list.rows &&
        static_cast<std::uint32_t>(list.atom(slot) - first_atom) >= static_cast<std::uint32_t>(atom_count))
      return;
    const NeighborRow row = list.row<false>(slot);
    Total total;
    Kokkos::parallel_reduce(
        Kokkos::ThreadVectorRange(team, lanes), [&](int lane, Total& sum) { add(slot, row, lane, sum); },
        Merge<Total>(total));
    Kokkos::single(Kokkos::PerThread(team), [&] { finish(slot, total); });
  }

  /// Calls visit(b, terms, r2, d, record) for each entry b that is valid and within the cutoff. It loads all the
  /// batch's positions before it uses any.
  template <int Batch, int Quads, class Visit>
  KOKKOS_FORCEINLINE_FUNCTION void visit_batch(const Records<false, Real, Quads>& records, Index slot,
                                               const Quad<Real>& own, int own_element,
                                               const std::uint32_t (&entry)[Batch], const bool (&valid)[Batch],
                                               const Visit& visit) const {
    Quad<Real> record[Batch][Quads];
    int other_element[Batch];
    POTENTIA_UNROLL_ALL
    for (int b = 0; b < Batch; ++b) {
      records.load(data.slot_of(entry[b]), record[b]);
      other_element[b] = element(data.slot_of(entry[b]));
    }
    POTENTIA_UNROLL_ALL
    for (int b = 0; b < Batch; ++b) {
      const Quad<Real> d = distance_to(data, slot, entry[b], record[b][0], own);
      const Real r2 = d[0] * d[0] + d[1] * d[1] + d[2] * d[2];
      if (valid[b] && r2 < data.tables.cutoff2)
        visit(b, data.tables.template terms<Model, Alloy>(r2, own_element, other_element[b]), r2, d, record[b]);
    }
  }
};

/// How many teams should fit one multiprocessor. A model with many sums needs the registers more than the threads.
template <class Model, class Real, bool Alloy>
inline constexpr int resident_teams = Model::width > 1             ? 4
                                      : sizeof(Real) == 8 || Alloy ? 8
                                                                   : 10;

/// The entries of a row that one lane takes.
KOKKOS_FORCEINLINE_FUNCTION int lane_count(const NeighborRow& row, int lane) {
  return (row.count - lane + lanes - 1) / lanes;
}

template <class Model, class Real, bool Alloy>
struct FullListDensities : FullListPass<Model, Real, Alloy> {
  static constexpr int resident = resident_teams<Model, Real, Alloy>, batch = 4;
  using Total = Sums<Real, Model::width>;
  using FullListPass<Model, Real, Alloy>::data;
  Span<std::uint8_t> has_close;  // [slot][lane]: whether a pair is within ZBL's reach. It is empty without ZBL.

  KOKKOS_FORCEINLINE_FUNCTION void add(Index slot, const NeighborRow& row, int lane, Total& total) const {
    const Quad<Real> own = data.sites.quad(slot, 0);
    const int element = this->element(slot);
    const int* next = row.first + lane * row.lane_stride;
    typename Model::template Sums<Real> sums{};
    Real nearest2 = data.tables.cutoff2;
    std::uint32_t highest_slot = 0;
    // Once the mask is full, next_bit has been shifted out and is zero, so later entries set no bit.
    Mask inside = 0, next_bit = 1;
    for (int left = lane_count(row, lane); left > 0; left -= batch, next_bit <<= batch) {
      std::uint32_t entry[batch];
      bool valid[batch];
      POTENTIA_UNROLL_ALL
      for (int b = 0; b < batch; ++b, next += row.step) {
        valid[b] = b < left;
        entry[b] = valid[b] ? *next : 0;
        highest_slot = greater(highest_slot, entry[b] & data.rows.slot_mask);
      }
      this->visit_batch(data.sites, slot, own, element, entry, valid,
                        [&](int b, const auto& terms, Real r2, const Quad<Real>& d, const Quad<Real>*) {
                          sums += Model::sums_from(terms, terms.value[density_received], d);
                          nearest2 = lesser(r2, nearest2);
                          inside |= next_bit << b;
                        });
    }
    this->masks(slot * lanes + lane) = inside;
    if (length(has_close) > 0) has_close(slot * lanes + lane) = nearest2 < data.zbl.outer2;
    for (int k = 0; k < Model::width; ++k) total[k] += reinterpret_cast<const Real*>(&sums)[k];
    if (row.count < 0 || highest_slot >= data.sites.size) data.note(Faults::bad_neighbor, slot);
    if (nearest2 == 0) data.note(Faults::coincident, slot);
  }

  template <class Member>
  KOKKOS_FUNCTION void operator()(const Member& team) const {
    this->template for_own_atom<Total>(
        team, [&](Index slot, const NeighborRow& row, int lane, Total& total) { add(slot, row, lane, total); },
        [&](Index slot, const Total& total) {
          for (int k = 0; k < Model::width; ++k) data.sums_of(slot)[k] = total[k];
          data.embed(slot, data.sites.quad(slot, 0), total.value);
        });
  }
};

template <class Model, class Real, bool Alloy, int Kind>
struct FullListForces : FullListPass<Model, Real, Alloy> {
  static constexpr int resident = Kind == with_virial ? (Model::width > 1 ? 3 : 5) : resident_teams<Model, Real, Alloy>;
  static constexpr int batch = Model::width > 1 ? 1 : 2;
  using Total = Sums<Real, Kind>;
  using FullListPass<Model, Real, Alloy>::data;
  ForceOutput output;

  KOKKOS_FORCEINLINE_FUNCTION void add(Index slot, const NeighborRow& row, int lane, Total& total) const {
    Quad<Real> own[record_quads<Model>];
    data.embedded.load(slot, own);
    const int element = this->element(slot);
    const int* first = row.first + lane * row.lane_stride;
    Mask wanted = this->masks(slot * lanes + lane);
    for (int left = lane_count(row, lane); left > 0; first += mask_bits * row.step) {
      while (wanted != 0) {
        std::uint32_t entry[batch];
        bool valid[batch];
        POTENTIA_UNROLL_ALL
        for (int b = 0; b < batch; ++b, wanted &= wanted - 1) {
          valid[b] = wanted != 0;
          entry[b] = valid[b] ? first[static_cast<std::uint32_t>(lowest_bit(wanted)) * row.step] : 0;
        }
        this->visit_batch(data.embedded, slot, own[0], element, entry, valid,
                          [&](int, const auto& terms, Real, const Quad<Real>& d, const Quad<Real>* other) {
                            const PairTally<Kind, Real> pair(Model::force(terms, d, own, other),
                                                             terms.value[pair_energy], d);
                            POTENTIA_UNROLL_ALL
                            for (int k = 0; k < Kind; ++k)
                              total[k] += pair.quads[place_in_tally(k) / 4][place_in_tally(k) % 4];
                          });
      }
      left -= mask_bits;
      wanted = left >= mask_bits ? ~Mask{0} : (Mask{1} << greater(left, 0)) - 1;
    }
  }

  template <class Member>
  KOKKOS_FUNCTION void operator()(const Member& team) const {
    this->template for_own_atom<Total>(
        team, [&](Index slot, const NeighborRow& row, int lane, Total& total) { add(slot, row, lane, total); },
        [&](Index slot, const Total& total) {
          output.store(data.rows.atom(slot), total.value, data.faults);
          for (int k = forces_only; k < Kind; ++k)
            data.tallies[slot * 4 * tally_quads(Kind) + place_in_tally(k)] = total[k];
        });
  }
};

}  // namespace potentia::detail::eam
