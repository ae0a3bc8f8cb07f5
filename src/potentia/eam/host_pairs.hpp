// An atom's pairs on the host: gathered into columns a chunk at a time, and then worked through in vector loops.
#pragma once

#include <potentia/core/host_vectors.hpp>
#include <potentia/eam/pass_data.hpp>

namespace potentia::detail::eam {

template <class Exec, class Real, bool Alloy>
struct HostPairs {
  static constexpr int chunk = mask_words * mask_bits;
  using Columns = Real[4][chunk];

  const PassData<Exec, Real, Alloy>& data;
  Index slot;
  int lane;
  NeighborRow row;

  /// A chunk is padded to whole vectors with pairs that lie past the cutoff.
  struct alignas(64) Chunk {
    std::uint32_t entries[chunk];
    Columns d;  // with the neighbour's F' as the fourth
    Real r2[chunk], r[chunk], s[chunk];
    std::uint32_t received[chunk], given[chunk];  // places in the tables
    int count, padded;
  };

  KOKKOS_FORCEINLINE_FUNCTION std::uint8_t* mask() const {
    return reinterpret_cast<std::uint8_t*>(&data.masks(slot * mask_words));
  }

  KOKKOS_FORCEINLINE_FUNCTION void add_images(Chunk& c) const {
    const int padded = c.padded, image_shift = data.rows.image_shift;
    alignas(64) std::uint32_t codes[chunk];
    alignas(64) Columns shifts;
    POTENTIA_SIMD
    for (int i = 0; i < padded; ++i) codes[i] = c.entries[i] >> image_shift;
    gather_columns(data.atoms.images.data(), codes, padded, shifts);
    for (int v = 0; v < 3; ++v) {
      POTENTIA_SIMD
      for (int i = 0; i < padded; ++i) c.d[v][i] = AtomCopy<Exec, Real>::shifted(c.d[v][i], shifts[v][i]);
    }
  }

  /// Fills the chunk from its entries. Returns the highest slot that they name.
  /// Inlined in the force pass, its last loop is not vectorised.
  __attribute__((noinline)) KOKKOS_FUNCTION std::uint32_t locate(Chunk& c) const {
    const int count = c.count;
    const int padded = c.padded = (count + vector_width - 1) / vector_width * vector_width;

    const AtomCopy<Exec, Real> atoms = data.atoms;
    const std::uint32_t slot_mask = data.rows.slot_mask;
    const auto last = static_cast<std::uint32_t>(atoms.records.size() - 1);
    alignas(64) std::uint32_t slots[chunk];
    std::uint32_t highest = 0;
    POTENTIA_SIMD_MAX(highest)
    for (int i = 0; i < padded; ++i) {
      const std::uint32_t entry = c.entries[i] &= i < count ? ~0U : 0U;
      highest = greater(highest, entry);
      slots[i] = lesser(entry & slot_mask, last);
    }
    gather_columns(atoms.records.storage.data(), slots, padded, c.d);
    if (highest > slot_mask) add_images(c);

    const AtomRecord<Real> own = atoms.records(slot);
    const Real x0 = own[0], y0 = own[1], z0 = own[2], cutoff2 = data.tables.cutoff2;
    const TableGrid<Real> grid = data.tables.grid;
    POTENTIA_SIMD
    for (int i = 0; i < padded; ++i) {
      const Real x = c.d[0][i] = atoms.difference(c.d[0][i], x0);
      const Real y = c.d[1][i] = atoms.difference(c.d[1][i], y0);
      const Real z = c.d[2][i] = atoms.difference(c.d[2][i], z0);
      c.r2[i] = greater(x * x + y * y + z * z, static_cast<Real>(i + 1 - count) * cutoff2);
    }
    // A loop of its own, since the processor overlaps short chains of operations better than long ones.
    POTENTIA_SIMD
    for (int i = 0; i < padded; ++i) {
      c.r[i] = std::sqrt(c.r2[i]);
      c.received[i] = grid.locate(c.r[i], c.s[i]);
    }
    if constexpr (Alloy)
      for (int i = 0, element = data.element(slot); i < padded; ++i) {
        c.given[i] = c.received[i] + data.tables.first_interval(data.element(slots[i]), element);
        c.received[i] += data.tables.first_interval(element, data.element(slots[i]));
      }
    // Only a NeighborList's entries name images, and its slots are in range.
    return highest > slot_mask ? 0 : highest;
  }

  KOKKOS_FORCEINLINE_FUNCTION void take_all(int begin, Chunk& c) const {
    const int count = c.count = lesser(chunk, row.count - begin);
    const int* first = row.first + begin * row.step;
    // A NeighborList's rows have room for whole vectors, which the loads that follow can take straight from the stores.
    if (data.rows.kind == NeighborRows::sorted)
      for (int i = 0; i < count; i += vector_width) memcpy(c.entries + i, first + i, vector_width * sizeof(int));
    else
      for (int i = 0; i < count || i % vector_width != 0; ++i) c.entries[i] = i < count ? first[i * row.step] : 0;
  }

  KOKKOS_FORCEINLINE_FUNCTION DensitySum<Real> density() const {
    const Real cutoff2 = data.tables.cutoff2;
    DensitySum<Real> sum;
    Chunk c;
    alignas(64) Columns f;
    for (int begin = 0; begin < row.count; begin += chunk) {
      take_all(begin, c);
      sum.highest_slot = greater(sum.highest_slot, locate(c));
      gather_columns(data.tables.density.storage.data(), c.received, c.padded, f);
      sum.rho += vector_sum(c.padded, [&](Index i) {
        const Real value = cubic_value(f[0][i], f[1][i], f[2][i], f[3][i], c.s[i]);
        return c.r2[i] < cutoff2 ? value : 0;
      });
      for (int i = 0; i < c.padded; i += vector_width) {
        if (begin == 0) mask()[i / vector_width] = static_cast<std::uint8_t>(bits_below(c.r2 + i, cutoff2));
        if (bits_below(c.r2 + i, Real(FLT_MIN)) != 0) sum.nearest2 = 0;
      }
    }
    return sum;
  }

  KOKKOS_FORCEINLINE_FUNCTION void keep_masked(Chunk& c) const {
    const std::uint8_t* bits = mask();
    int kept = 0;
    for (int i = 0, count = c.count; i < count; i += vector_width)
      kept += compress(c.entries + i, *bits++, c.entries + kept);
    c.count = kept;
  }

  template <int Components>
  KOKKOS_FORCEINLINE_FUNCTION void add_forces(Sums<Real, Components>& total) const {
    const PairTables<Exec, Real> tables = data.tables;
    const Real own_slope = data.atoms.records.at(slot, slope_field);
    Chunk c;
    alignas(64) Columns f, h, z;
    alignas(64) Real g[chunk], phi[chunk];
    for (int begin = 0; begin < row.count; begin += chunk) {
      take_all(begin, c);
      if (begin == 0) keep_masked(c);
      locate(c);
      const int padded = c.padded;
      gather_columns(tables.density.storage.data(), c.received, padded, f);
      gather_columns(tables.pair.storage.data(), c.received, padded, z);
      if (Alloy) gather_columns(tables.density.storage.data(), c.given, padded, h);
      POTENTIA_SIMD
      for (int i = 0; i < padded; ++i) {
        const Real s = c.s[i], inverse = 1 / c.r[i];
        const Real received = cubic_slope(f[1][i], f[2][i], f[3][i], s);
        const Real given = Alloy ? cubic_slope(h[1][i], h[2][i], h[3][i], s) : received;
        const Real energy = cubic_value(z[0][i], z[1][i], z[2][i], z[3][i], s) * inverse;
        const Real pull = tables.pull(own_slope * received + c.d[slope_field][i] * given,
                                      cubic_slope(z[1][i], z[2][i], z[3][i], s), energy, inverse);
        const bool inside = c.r2[i] < tables.cutoff2;
        g[i] = inside ? pull : 0;
        if (Components > forces_only) phi[i] = inside ? energy : 0;
      }
      for (int v = 0; v < 3; ++v) total[v] += vector_sum(padded, [&](Index i) { return g[i] * c.d[v][i]; });
      for (int i = 0; i < c.count; ++i)
        for (int k = forces_only; k < Components; ++k)
          total[k] += pair_term(k, g[i], phi[i], c.d[0][i], c.d[1][i], c.d[2][i]);
    }
  }
};

}  // namespace potentia::detail::eam
