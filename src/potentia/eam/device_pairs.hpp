// One vector lane's share of an atom's pairs on a device. It loads a batch of records before it uses any.
#pragma once

#include <potentia/eam/pass_data.hpp>

namespace potentia::detail::eam {

template <class Exec, class Real, bool Alloy>
struct DevicePairs {
  static constexpr int lanes = lanes_per_atom<Exec>;
  static_assert(lanes == mask_words, "each lane has one word of the mask");

  const PassData<Exec, Real, Alloy>& data;
  Index slot;
  int lane;
  NeighborRow row;

  KOKKOS_FORCEINLINE_FUNCTION int count() const { return (row.count - lane + lanes - 1) / lanes; }
  KOKKOS_FORCEINLINE_FUNCTION std::uint32_t& mask() const { return data.masks(slot * mask_words + lane); }

  /// Calls visit(b, r2, d, F', element) for each entry b that is valid and within the cutoff.
  template <int Batch, class Visit>
  KOKKOS_FORCEINLINE_FUNCTION void visit_batch(const AtomRecord<Real>& own, const std::uint32_t (&entry)[Batch],
                                               const bool (&valid)[Batch], const Visit& visit) const {
    AtomRecord<Real> record[Batch];
    int element[Batch];
    POTENTIA_UNROLL(4)
    for (int b = 0; b < Batch; ++b) {
      record[b] = data.atoms.records(data.slot_of(entry[b]));
      element[b] = data.element(data.slot_of(entry[b]));
    }
    POTENTIA_UNROLL(4)
    for (int b = 0; b < Batch; ++b) {
      if (entry[b] > data.rows.slot_mask) {
        const auto& image = data.atoms.images(entry[b] >> data.rows.image_shift);
        for (int v = 0; v < 3; ++v) record[b][v] = data.atoms.shifted(record[b][v], image[v]);
      }
      Real d[3];
      for (int v = 0; v < 3; ++v) d[v] = data.atoms.difference(record[b][v], own[v]);
      const Real r2 = d[0] * d[0] + d[1] * d[1] + d[2] * d[2];
      if (valid[b] && r2 < data.tables.cutoff2) visit(b, r2, d, record[b][slope_field], element[b]);
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION DensitySum<Real> density() const {
    constexpr int batch = 4;
    const auto& tables = data.tables;
    const AtomRecord<Real> own = data.atoms.records(slot);
    const int element = data.element(slot);
    const int* next = row.first + lane * row.lane_stride;
    DensitySum<Real> sum;
    std::uint32_t inside = 0, first_bit = 1;  // the bit runs off the end of the word
    for (int left = count(); left > 0; left -= batch, first_bit <<= batch) {
      std::uint32_t entry[batch];
      bool valid[batch];
      POTENTIA_UNROLL(4)
      for (int b = 0; b < batch; ++b, next += row.step) {
        valid[b] = b < left;
        entry[b] = valid[b] ? *next : 0;
        sum.highest_slot = greater(sum.highest_slot, entry[b] & data.rows.slot_mask);
      }
      visit_batch(own, entry, valid, [&](int b, Real r2, const Real*, Real, int other) {
        Real s;
        const int k = tables.grid.locate(r2 * inverse_sqrt(r2), s);
        sum.rho += cubic_value(tables.density(tables.first_interval(element, other) + k), s);
        sum.nearest2 = lesser(r2, sum.nearest2);
        inside |= first_bit << b;
      });
    }
    mask() = inside;
    return sum;
  }

  template <int Components>
  KOKKOS_FORCEINLINE_FUNCTION void add_forces(Sums<Real, Components>& total) const {
    constexpr int batch = 2;
    const auto& tables = data.tables;
    const AtomRecord<Real> own = data.atoms.records(slot);
    const int element = data.element(slot);
    const int* first = row.first + lane * row.lane_stride;
    std::uint32_t wanted = mask();
    for (int left = count(); left > 0; first += mask_bits * row.step) {
      while (wanted != 0) {
        std::uint32_t entry[batch];
        bool valid[batch];
        POTENTIA_UNROLL(4)
        for (int b = 0; b < batch; ++b, wanted &= wanted - 1) {
          valid[b] = wanted != 0;
          entry[b] = valid[b] ? first[static_cast<std::uint32_t>(lowest_bit(wanted)) * row.step] : 0;
        }
        visit_batch(own, entry, valid, [&](int, Real r2, const Real* d, Real other_slope, int other) {
          const Real inverse = inverse_sqrt(r2);
          Real s;
          const int k = tables.grid.locate(r2 * inverse, s);
          const int at = tables.first_interval(element, other) + k;
          const Real received = cubic_slope(tables.density(at), s);
          const Real given =
              Alloy ? cubic_slope(tables.density(tables.first_interval(other, element) + k), s) : received;
          const auto z = tables.pair(at);
          const Real phi = cubic_value(z, s) * inverse;
          const Real g =
              tables.pull(own[slope_field] * received + other_slope * given, cubic_slope(z, s), phi, inverse);
          POTENTIA_UNROLL(10)
          for (int c = 0; c < Components; ++c) total[c] += pair_term(c, g, phi, d[0], d[1], d[2]);
        });
      }
      left -= mask_bits;
      wanted = left >= mask_bits ? ~0U : (1U << greater(left, 0)) - 1;
    }
  }
};

}  // namespace potentia::detail::eam
