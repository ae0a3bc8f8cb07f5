// The host's first steps for an atom: find the atoms within reach, and sieve out the open pairs and their screeners.
#pragma once

#include <potentia/core/simd_host.hpp>
#include <potentia/meam/pass_data.hpp>

#include <vector>

namespace potentia::detail::meam {

template <class Real>
class NearAtoms {
 public:
  static constexpr int lanes = simd_width<float>;
  static constexpr int capacity = Faults::most_within_reach + 3 * lanes;  // with room for a last, partial vector

  /// The atoms within reach. The fourth lane of `d` is not used.
  int count = 0, own_element = 0;
  Quad<Real> d[capacity];
  std::uint32_t slot[capacity];
  int element[capacity];

  /// The near atoms within the cutoff that are not fully screened. Both lists are padded to whole vectors.
  int pair_count = 0, triple_count = 0;
  int pairs[capacity];
  std::vector<Triple> triples;

  /// An atom with a fault gets no neighbours. Returns false if it lies at the same place as another.
  bool find(const PassData<Real>& data, Index own_slot) {
    own_element = static_cast<int>(data.sites(own_slot)[3]);
    if (data.rows.has_images(own_slot))
      collect<true>(data, own_slot);
    else
      collect<false>(data, own_slot);
    pair_count = triple_count = 0;
    if (!transpose()) {
      data.note(Faults::coincident, own_slot);
      count = 0;
      return false;
    }
    for (int first = 0; first < count; first += lanes)
      if (data.tables.elements > 1)
        sieve<true>(data.tables, first);
      else
        sieve<false>(data.tables, first);
    list_triples();
    return true;
  }

 private:
  using F = Simd<float>;
  static constexpr int word = Sieve<F>::bits_per_word, width = simd_width<double>, block = 256;

  /// Returns the entries from `first` on, side by side and padded with the atom itself, or null if one is out of range.
  const std::uint32_t* entries_of(const PassData<Real>& data, Index own_slot, const NeighborRow& row, int first,
                                  int n) {
    if (row.step == 1)
      for (int k = 0; k < n; k += lanes)
        load_first(row.first + first + k, n - k, Indices<float>(own_slot)).store(candidates_ + k);
    else
      for (int k = 0; k < n + width; ++k) candidates_[k] = k < n ? row.first[(first + k) * row.step] : own_slot;
    if (data.rows.kind == NeighborRows::sorted) return candidates_;
    return *std::max_element(candidates_, candidates_ + n) < length(data.sites) ? candidates_ : nullptr;
  }

  template <bool HasImages>
  void collect(const PassData<Real>& data, Index own_slot) {
    const NeighborRow row = data.rows.template row<true>(own_slot);
    const Site *sites = data.sites.data(), *images = data.rows.images.data(), own = sites[own_slot];
    const std::uint32_t slot_mask = HasImages ? data.rows.slot_mask : ~0U;
    const int image_shift = data.rows.image_shift;
    const Simd<double> reach2 = data.tables.reach2;
    int found = count = 0;
    if (row.count < 0) return data.note(Faults::bad_neighbor, own_slot);
    for (int first = 0; first < row.count; first += block) {
      const int n = lesser(row.count - first, block);
      const std::uint32_t* entries = entries_of(data, own_slot, row, first, n);
      if (entries == nullptr) return data.note(Faults::bad_neighbor, own_slot);
      // Measuring and choosing are loops of their own, so that no load waits for the address of a store.
      std::uint32_t hits[block / width];
      for (int k = 0; k < n; k += width) {
        Simd<double> x[4], shift[4];
        gather_columns<double>([&](int i) { return sites[entries[k + i] & slot_mask].value; }, x);
        if constexpr (HasImages)
          gather_columns<double>([&](int i) { return images[entries[k + i] >> image_shift].value; }, shift);
        for (int v = 0; v < 3; ++v) x[v] = HasImages ? x[v] - own[v] + shift[v] : x[v] - own[v];
        hits[k / width] = bits_below<double>(dot3(x, x), reach2) & first_lanes<width>(n - k);
      }
      for (int k = 0; k < n; k += width) {
        store_chosen(Indices<double>::load(entries + k), hits[k / width], slot + found);
        found += count_bits(hits[k / width]);
        if (found > Faults::most_within_reach) return data.note(Faults::crowded, own_slot);
      }
    }
    const Quad<double> origin(own[0], own[1], own[2], 0);
    for (int k = 0; k < found; ++k) {
      const std::uint32_t entry = slot[k];
      Quad<double> vector = Quad<double>::load(sites[entry & slot_mask].value) - origin;
      if constexpr (HasImages) vector += Quad<double>::load(images[entry >> image_shift].value), slot[k] &= slot_mask;
      d[k] = convert<Real>(vector);
      rough_[k] = convert<float>(vector);
    }
    // The padding lies beyond the cutoff.
    const Quad<float> far(static_cast<float>(data.tables.reach2) + 2, 0, 0, 0);
    for (int k = 0; k < lanes; ++k) rough_[found + k] = far;
    margin_ = data.tables.margin;
    count = found;
  }

  /// Returns false if an atom lies at the same place as this one.
  bool transpose() {
    std::uint32_t coincident = 0;
    for (int k = 0; k < count; k += lanes) {
      F x[4];
      gather_columns<float>([&](int i) { return reinterpret_cast<const float*>(rough_ + k + i); }, x);
      const F r2 = dot3(x, x);
      coincident |= bits_below<float>(r2, coincident_r2);
      for (int v = 0; v < 3; ++v) x[v].store(columns_[v] + k);
      (r2 - margin_).store(columns_[3] + k);
      convert<int>(x[3]).store(element + k);
    }
    return coincident == 0;
  }

  /// Tests a vector of pairs against all near atoms.
  template <bool Alloy>
  void sieve(const KernelTables<Real>& tables, int first) {
    const F x[3] = {F::load(columns_[0] + first), F::load(columns_[1] + first), F::load(columns_[2] + first)};
    const F r2 = dot3(x, x);
    F c_min[2][4] = {{tables.rough_c_min[0]}};  // for each element of k
    for (int part = 0; Alloy && 4 * part < tables.elements; ++part)
      gather_columns<float>(
          [&](int i) {
            return tables.rough_c_min + Index{tables.pair(own_element, element[first + i])} * most_used_elements +
                   Index{4} * part;
          },
          c_min[part]);
    Sieve<F> sieve(x[0], x[1], x[2], r2, tables.rough_c_max[own_element]);
    for (int begin = 0; begin < count; begin += word) {
      sieve.suspects = 0;
      for (int k = lesser(begin + word, count) - 1; k >= begin; --k)
        sieve.test(columns_[0][k], columns_[1][k], columns_[2][k], columns_[3][k],
                   Alloy ? c_min[unsigned(element[k]) / 4][unsigned(element[k]) % 4] : c_min[0][0]);
      sieve.suspects.store(suspects_[begin / word] + first);
    }
    const std::uint32_t open =
        bits_below<float>(r2, tables.rough_cutoff2) & ~bits_below<float>(sieve.clearance(margin_), 0);
    store_chosen(lane_numbers<float>() + first, open, reinterpret_cast<std::uint32_t*>(pairs + pair_count));
    pair_count += count_bits(open);
  }

  void list_triples() {
    constexpr int batch = 4;  // most pairs have no more screeners than this, so the loop's branch is well predicted
    if (pair_count == 0) return;
    if (const std::size_t most = std::size_t(pair_count) * count + lanes + batch; triples.size() < most)
      triples.resize(most);
    Triple* end = triples.data();
    for (int pair = 0; pair < pair_count; ++pair) {
      const int j = pairs[pair];
      for (int begin = 0; begin < count; begin += 2 * word) {
        std::uint64_t bits = suspects_[begin / word][j];
        if (begin + word < count) bits |= std::uint64_t{suspects_[begin / word + 1][j]} << word;
        if (unsigned(j - begin) < 2 * word) bits &= ~(std::uint64_t{1} << (j - begin));
        Triple* next = std::exchange(end, end + __builtin_popcountll(bits));
        do {
          for (int i = 0; i < batch; ++i, bits &= bits - 1)
            *next++ = {std::uint16_t(pair), std::uint16_t(begin + lowest_bit(bits | std::uint64_t{1} << 63))};
        } while (next < end);
      }
    }
    triple_count = static_cast<int>(end - triples.data());
    std::fill_n(end, simd_width<Real>, Triple{0, 0});
    std::fill_n(pairs + pair_count, simd_width<Real>, pairs[0]);
  }

  float margin_ = 0;
  std::uint32_t candidates_[block + lanes];
  Quad<float> rough_[capacity];
  alignas(64) float columns_[4][capacity];  // x, y, z, and the square of the distance less the margin
  std::uint32_t suspects_[Faults::most_within_reach / word][capacity];
};

}  // namespace potentia::detail::meam
