// The density pass and the force pass. The first leaves a mask of the entries within the cutoff, so that the second
// skips the skin. A device shares an atom's neighbours among vector lanes; the host gathers them, and then works
// through them in vector loops.
#pragma once

#include <potentia/eam/atoms.hpp>
#include <potentia/eam/tables.hpp>

#ifndef POTENTIA_DB
#define POTENTIA_DB 4
#define POTENTIA_FB 2
#define POTENTIA_DR 8
#define POTENTIA_FR 8
#endif

namespace potentia::detail {

/// What the force pass sums, as its number of components: the force, then the energy, then the virial.
inline constexpr int forces_only = 3, with_energy = 4, with_virial = 10;

template <class Exec, class Real, bool Alloy>
struct Pass {
  static constexpr int lanes = lanes_per_atom<Exec>;
  static constexpr int threads = on_host<Exec> ? 1 : 128 / lanes;
  /// An atom's mask covers its first 128 neighbours, or 32 for each lane; later ones are always tested.
  static constexpr int mask_words = greater(lanes, 4);
  using Mask = std::conditional_t<on_host<Exec>, std::uint64_t, std::uint32_t>;
  static constexpr int window = 8 * sizeof(Mask);
  static constexpr int masked_windows = mask_words * 32 / (lanes * window);

  NeighborRows rows;
  AtomCopy<Real> atoms;
  PairTables<Real> tables;
  Span<std::uint64_t> masks;
  Findings findings;

  KOKKOS_FORCEINLINE_FUNCTION int element(Index slot) const { return Alloy ? atoms.elements(slot) : 0; }
  KOKKOS_FORCEINLINE_FUNCTION Mask& mask(Index slot, int index, int lane) const {
    return reinterpret_cast<Mask*>(masks.data())[(slot * masked_windows + index) * lanes + lane];
  }

  /// One window of one lane's entries.
  struct Window {
    const int* first;
    Index step;
    int count;
    KOKKOS_FORCEINLINE_FUNCTION std::uint32_t operator[](int m) const { return first[m * step]; }
    KOKKOS_FORCEINLINE_FUNCTION Mask all() const { return ~Mask{0} >> (window - count); }
  };

  template <class Visit>
  KOKKOS_FORCEINLINE_FUNCTION static void for_each_window(const NeighborRow& row, int lane, const Visit& visit) {
    const int count = (row.count - lane + lanes - 1) / lanes;
    for (int begin = 0; begin < count; begin += window)
      visit(begin / window,
            Window{row.first + lane * row.lane_stride + begin * row.step, row.step, lesser(window, count - begin)});
  }

  /// An entry that is out of range becomes slot 0, here and in the force pass; check() then throws.
  KOKKOS_FORCEINLINE_FUNCTION std::uint32_t slot_of(std::uint32_t entry, bool& is_bad) const {
    const std::uint32_t slot = entry & rows.slot_mask;
    const bool in_range = slot < static_cast<std::uint32_t>(length(atoms.records));
    is_bad = is_bad || !in_range;
    return in_range ? slot : 0;
  }

  template <class Total, class PerLane>
  KOKKOS_FORCEINLINE_FUNCTION static Total over_lanes(const Team<Exec>& team, const PerLane& per_lane) {
    Total total;
    Kokkos::parallel_reduce(Kokkos::ThreadVectorRange(team, lanes), per_lane, Merge<Total>(total));
    return total;
  }

  static constexpr int atoms_per_thread = on_host<Exec> ? 128 : 1;
  template <class PerAtom>
  KOKKOS_FORCEINLINE_FUNCTION void for_each_owned(const Team<Exec>& team, const PerAtom& per_atom) const {
    const Index begin = (Index{team.league_rank()} * threads + team.team_rank()) * atoms_per_thread;
    for (int i = 0; i < atoms_per_thread && begin + i < rows.rows; ++i)
      if (rows.owned == rows.rows || rows.atom(begin + i) < rows.owned) per_atom(begin + i);
  }
};

template <class Exec, class Real, bool Alloy>
struct DensityPass : Pass<Exec, Real, Alloy> {
  using Base = Pass<Exec, Real, Alloy>;
  using Mask = typename Base::Mask;
  using Window = typename Base::Window;
  static constexpr int resident = POTENTIA_DR;
  Embedding embedding;
  Span<double> densities;

  struct Faults {
    bool neighbor = false, coincident = false;
  };

  KOKKOS_FORCEINLINE_FUNCTION Mask add_on_host(const AtomRecord<Real>& own, int element, const Window& entries,
                                               Real& rho, Faults& faults) const {
    Real r2[Base::window];
    int other[Base::window];
    int count = 0;
    Mask inside = 0;
    for (int m = 0; m < entries.count; ++m) {
      const std::uint32_t j = this->slot_of(entries[m], faults.neighbor);
      Real d[3];
      r2[count] = this->atoms.separation(this->rows, own, this->atoms.records(j), entries[m], d);
      if (Alloy) other[count] = this->element(j);
      const bool hit = r2[count] < this->tables.cutoff2;
      inside |= Mask{hit} << m;
      count += hit;
    }
    const PairTables<Real> tables = this->tables;
    Real sum = 0, zeros = 0;
    POTENTIA_SIMD_SUM(sum, zeros)
    for (int k = 0; k < count; ++k) {
      sum += tables.density_at(r2[k], element, Alloy ? other[k] : 0);
      zeros += r2[k] == 0 ? Real(1) : Real(0);
    }
    rho += sum;
    faults.coincident = faults.coincident || zeros > 0;
    return inside;
  }

  /// Loads a batch of records before it uses any.
  KOKKOS_FORCEINLINE_FUNCTION Mask add_on_device(const AtomRecord<Real>& own, int element, const Window& entries,
                                                 Real& rho, Faults& faults) const {
    constexpr int batch = POTENTIA_DB;
    Mask inside = 0;
    for (int begin = 0; begin < entries.count; begin += batch) {
      std::uint32_t entry[batch];
      AtomRecord<Real> record[batch];
      int other[batch];
      POTENTIA_UNROLL(8)
      for (int b = 0; b < batch; ++b) entry[b] = begin + b < entries.count ? entries[begin + b] : 0;
      POTENTIA_UNROLL(8)
      for (int b = 0; b < batch; ++b) {
        const std::uint32_t j = this->slot_of(entry[b], faults.neighbor);
        record[b] = this->atoms.records(j);
        other[b] = this->element(j);
      }
      POTENTIA_UNROLL(8)
      for (int b = 0; b < batch; ++b) {
        Real d[3];
        const Real r2 = this->atoms.separation(this->rows, own, record[b], entry[b], d);
        if (begin + b < entries.count && r2 < this->tables.cutoff2) {
          rho += this->tables.density_at(r2, element, other[b]);
          inside |= Mask{1} << (begin + b);
          faults.coincident = faults.coincident || r2 == 0;
        }
      }
    }
    return inside;
  }

  KOKKOS_FUNCTION void operator()(const Team<Exec>& team) const {
    this->for_each_owned(team, [&](Index slot) {
      const NeighborRow row = this->rows.template row<Exec>(slot);
      const AtomRecord<Real> own = this->atoms.records(slot);
      const int element = this->element(slot);
      const double rho = Base::template over_lanes<Sums<double, 1>>(team, [&](int lane, Sums<double, 1>& total) {
        Real sum = 0;
        Faults faults{row.count < 0};
        Base::for_each_window(row, lane, [&](int index, const Window& entries) {
          Mask inside;
          if constexpr (on_host<Exec>)
            inside = add_on_host(own, element, entries, sum, faults);
          else
            inside = add_on_device(own, element, entries, sum, faults);
          if (index < Base::masked_windows) this->mask(slot, index, lane) = inside;
        });
        if (faults.neighbor) this->findings.note(Findings::bad_neighbor, this->rows.atom(slot));
        if (faults.coincident) this->findings.note(Findings::coincident, this->rows.atom(slot));
        total[0] += sum;
      })[0];
      Kokkos::single(Kokkos::PerThread(team), [&] {
        double slope;
        embedding(element, rho, slope);
        densities(slot) = rho;
        this->atoms.records(slot).slope = static_cast<Real>(slope);
        if (rho > embedding.rho_max) this->findings.note(Findings::past_table, this->rows.atom(slot));
      });
    });
  }
};

template <class Exec, class Real, bool Alloy, int Components>
struct ForcePass : Pass<Exec, Real, Alloy> {
  using Base = Pass<Exec, Real, Alloy>;
  using Mask = typename Base::Mask;
  using Window = typename Base::Window;
  using Total = Sums<Real, Components>;
  static constexpr int resident = Components == with_virial ? 5 : POTENTIA_FR;
  EitherArray<double**, float**> forces;
  bool add;
  Span<double> tallies;  // [component past the force][slot]

  /// The energy and virial are left doubled, and the virial with the wrong sign, for CollectTallies to mend.
  KOKKOS_FORCEINLINE_FUNCTION static Total terms(Real g, Real phi, Real x, Real y, Real z) {
    if constexpr (Components == forces_only)
      return {{g * x, g * y, g * z}};
    else if constexpr (Components == with_energy)
      return {{g * x, g * y, g * z, phi}};
    else
      return {{g * x, g * y, g * z, phi, g * x * x, g * y * y, g * z * z, g * x * y, g * x * z, g * y * z}};
  }

  KOKKOS_FORCEINLINE_FUNCTION void add_on_host(const AtomRecord<Real>& own, int element, const Window& entries,
                                               Mask wanted, Total& total) const {
    Real x[Base::window], y[Base::window], z[Base::window], r2[Base::window], slope[Base::window];
    int other[Base::window];
    int count = 0;
    for (bool ignored = false; wanted != 0; wanted &= wanted - 1) {
      const std::uint32_t entry = entries[lowest_bit(wanted)];
      const std::uint32_t j = this->slot_of(entry, ignored);
      Real d[3];
      r2[count] = this->atoms.separation(this->rows, own, this->atoms.records(j), entry, d);
      x[count] = d[0], y[count] = d[1], z[count] = d[2];
      slope[count] = this->atoms.records(j).slope;
      if (Alloy) other[count] = this->element(j);
      count += r2[count] < this->tables.cutoff2;
    }
    const PairTables<Real> tables = this->tables;
    const Real own_slope = own.slope;
    Real g[Base::window], phi[Base::window];
    POTENTIA_SIMD
    for (int k = 0; k < count; ++k)
      g[k] = tables.template force_at<Alloy>(r2[k], element, Alloy ? other[k] : 0, own_slope, slope[k], phi[k]);
    for (int k = 0; k < count; ++k) total.merge(terms(g[k], phi[k], x[k], y[k], z[k]));
  }

  KOKKOS_FORCEINLINE_FUNCTION void add_on_device(const AtomRecord<Real>& own, int element, const Window& entries,
                                                 Mask wanted, Total& total) const {
    constexpr int batch = POTENTIA_FB;
    bool ignored = false;
    while (wanted != 0) {
      std::uint32_t entry[batch];
      AtomRecord<Real> record[batch];
      int other[batch];
      bool valid[batch];
      POTENTIA_UNROLL(8)
      for (int b = 0; b < batch; ++b, wanted &= wanted - 1) {
        valid[b] = wanted != 0;
        entry[b] = valid[b] ? entries[lowest_bit(wanted)] : 0;
      }
      POTENTIA_UNROLL(8)
      for (int b = 0; b < batch; ++b) {
        const std::uint32_t j = this->slot_of(entry[b], ignored);
        record[b] = this->atoms.records(j);
        other[b] = this->element(j);
      }
      POTENTIA_UNROLL(8)
      for (int b = 0; b < batch; ++b) {
        Real d[3], phi;
        const Real r2 = this->atoms.separation(this->rows, own, record[b], entry[b], d);
        if (valid[b] && r2 < this->tables.cutoff2) {
          const Real g = this->tables.template force_at<Alloy>(r2, element, other[b], own.slope, record[b].slope, phi);
          total.merge(terms(g, phi, d[0], d[1], d[2]));
        }
      }
    }
  }

  KOKKOS_FUNCTION void operator()(const Team<Exec>& team) const {
    this->for_each_owned(team, [&](Index slot) {
      const NeighborRow row = this->rows.template row<Exec>(slot);
      const AtomRecord<Real> own = this->atoms.records(slot);
      const int element = this->element(slot);
      const Index atom = this->rows.atom(slot);
      const auto total = Base::template over_lanes<Total>(team, [&](int lane, Total& sum) {
        Base::for_each_window(row, lane, [&](int index, const Window& entries) {
          const Mask wanted = index < Base::masked_windows ? this->mask(slot, index, lane) : entries.all();
          if constexpr (on_host<Exec>)
            add_on_host(own, element, entries, wanted, sum);
          else
            add_on_device(own, element, entries, wanted, sum);
        });
      });
      Kokkos::single(Kokkos::PerThread(team), [&] {
        if (!is_finite(total[0] + total[1] + total[2])) this->findings.note(Findings::bad_force, atom);
        if (length(forces) > 0)
          for (int v = 0; v < 3; ++v) forces.store(total[v], add, atom, v);
        for (int k = forces_only; k < Components; ++k) tallies((k - forces_only) * this->rows.rows + slot) = total[k];
      });
    });
  }
};

/// Adds the embedding energy, hands out the per-atom values and sums them.
struct CollectTallies {
  using Total = Sums<double, with_virial - forces_only>;
  NeighborRows rows;
  Embedding embedding;
  Span<const std::uint8_t> elements;
  Span<const double> densities, tallies;
  EitherArray<double*, float*> energies;
  EitherArray<double**, float**> virials;
  bool add;

  KOKKOS_FUNCTION void operator()(Index slot, Total& total) const {
    const Index atom = rows.atom(slot);
    if (atom >= rows.owned) return;
    double slope;
    const double energy =
        embedding(length(elements) > 0 ? elements(slot) : 0, densities(slot), slope) + tallies(slot) / 2;
    total[0] += energy;
    if (length(energies) > 0) energies.store(energy, add, atom);
    if (length(tallies) == rows.rows) return;
    for (int k = 0; k < 6; ++k) {
      const double virial = 0 - tallies((1 + k) * rows.rows + slot) / 2;
      total[1 + k] += virial;
      if (length(virials) > 0) virials.store(virial, add, atom, k);
    }
  }
  KOKKOS_FUNCTION void operator()(Index slot) const {
    Total ignored;
    (*this)(slot, ignored);
  }
};

}  // namespace potentia::detail
