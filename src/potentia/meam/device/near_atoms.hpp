// A device's first steps for an atom: find the atoms within reach, and sieve out the open pairs and their screeners.
#pragma once

#include <potentia/meam/device/group.hpp>
#include <potentia/meam/pass_data.hpp>

namespace potentia::detail::meam {

/// A group's workspace, for up to `capacity` atoms within reach, which is a multiple of four.
template <class Real>
struct NearAtomArrays {
  static constexpr int word = Sieve<float>::bits_per_word;

  struct alignas(sizeof(Real) == 8 ? 16 : 4) Atom {
    Real d[3];
    int slot, element;
  };

  int capacity;
  Packet<float, 4>* rough;  // the vector, and its square less the margin, with the element in the lowest bits
  Atom* atoms;
  Real* screening;          // for each open pair, from the third atoms; later the derivative by its logarithm
  int* pairs;               // the near atoms within the cutoff that are not fully screened
  std::uint32_t* suspects;  // [word][near atom]

  /// The last term spreads the groups of a warp over the banks of scratch.
  KOKKOS_FORCEINLINE_FUNCTION static int bytes(int capacity) {
    const int each = sizeof(*rough) + sizeof(Atom) + sizeof(Real) + sizeof(int) + sizeof(int) * words(capacity);
    return (each * capacity + 127) / 128 * 128 + 32;
  }
  KOKKOS_FORCEINLINE_FUNCTION static int words(int count) { return (count + word - 1) / word; }

  KOKKOS_FORCEINLINE_FUNCTION NearAtomArrays(char* memory, int capacity_)
      : capacity(capacity_),
        rough(reinterpret_cast<Packet<float, 4>*>(memory)),
        atoms(reinterpret_cast<Atom*>(rough + capacity)),
        screening(reinterpret_cast<Real*>(atoms + capacity)),
        pairs(reinterpret_cast<int*>(screening + capacity)),
        suspects(reinterpret_cast<std::uint32_t*>(pairs + capacity)) {}
};

template <class Exec, class Real>
struct GroupNearAtoms : NearAtomArrays<Real> {
  using Arrays = NearAtomArrays<Real>;
  using Arrays::Arrays;
  using Arrays::word;

  int own_element = 0, count = 0, pair_count = 0, triple_count = 0;
  bool met_coincident = false;  // in this lane

  /// Counts on past the capacity. A group without an atom passes a negative slot.
  KOKKOS_FORCEINLINE_FUNCTION void collect(const Group<Exec>& group, const PassData<Real>& data, int own_slot) {
    const NeighborRow row = own_slot < 0 ? NeighborRow{} : data.rows.template row<false>(own_slot);
    if (row.count < 0) data.note(Faults::bad_neighbor, own_slot);
    const auto entry_at = [&](unsigned k) -> std::uint32_t {
      constexpr int interleaved = neighbors::device_lanes_per_atom;
      return int(k) < row.count ? row.first[k / interleaved * row.step + k % interleaved * row.lane_stride] : 0;
    };
    const auto last = static_cast<std::uint32_t>(length(data.sites) - 1);
    const auto site_of = [&](std::uint32_t entry) { return data.sites(lesser(entry & data.rows.slot_mask, last)); };
    const Site own = data.sites(greater(own_slot, 0));
    own_element = static_cast<int>(own[3]);
    count = 0, met_coincident = false;
    // The loads for the next two rounds are under way during each.
    std::uint32_t next_entry = entry_at(group.lane()), later_entry = entry_at(group.lane() + lanes_per_atom);
    Site next_site = site_of(next_entry);
    for (int k = group.lane(); group.any_in_warp(k < row.count); k += lanes_per_atom) {
      const std::uint32_t entry = next_entry, slot = entry & data.rows.slot_mask;
      const Site site = next_site;
      next_site = site_of(next_entry = later_entry);
      later_entry = entry_at(k + 2 * lanes_per_atom);
      bool is_near = k < row.count;
      if (slot > last) data.note(Faults::bad_neighbor, own_slot), is_near = false;
      double d[3] = {site[0] - own[0], site[1] - own[1], site[2] - own[2]};
      if (entry != slot) {
        const std::uint32_t image = data.rows.image_of(entry, own_slot);
        for (int v = 0; v < 3; ++v) d[v] += data.rows.images(image)[v];
      }
      const double r2 = dot3(d, d);
      is_near &= r2 < data.tables.reach2;
      if (is_near && r2 < coincident_r2)
        data.note(Faults::coincident, own_slot), met_coincident = true, is_near = false;
      const int place = group.place(is_near, count), element = static_cast<int>(site[3]);
      if (!is_near || place >= this->capacity) continue;
      const auto k2 = (bit_cast<int>(float(r2) - data.tables.margin) & -most_used_elements) | element;
      this->rough[place] = {{float(d[0]), float(d[1]), float(d[2]), bit_cast<float>(k2)}};
      this->atoms[place] = {{Real(d[0]), Real(d[1]), Real(d[2])}, static_cast<int>(slot), element};
    }
    group.warp.barrier();
  }

  /// Each lane tests one pair at a time against all near atoms.
  KOKKOS_FORCEINLINE_FUNCTION void sieve(const Group<Exec>& group, const KernelTables<Real>& tables) {
    pair_count = 0;
    for (int j = group.lane(); group.any_in_warp(j < count); j += lanes_per_atom) {
      const bool is_open = j < count && (tables.elements > 1 ? test<true>(tables, j) : test<false>(tables, j));
      const int place = group.place(is_open, pair_count);
      if (is_open) this->pairs[place] = j, this->screening[place] = 1;
    }
    list_triples(group, 0);
  }

  /// Deals the triples out to the lanes, in order. All lanes call visit(pair, j, k) together, and a lane that has no
  /// triple passes a negative pair.
  template <class Visit>
  KOKKOS_FORCEINLINE_FUNCTION void for_each_triple(const Group<Exec>& group, const Visit& visit) {
    const bool all_are_listed = !group.any_in_warp(triple_count > room());
    for (int first = 0; group.any_in_warp(first < triple_count); first += room()) {
      if (!all_are_listed) list_triples(group, first);
      const int listed = lesser(triple_count - first, room());
      for (int t = group.lane(); group.any_in_warp(t < listed); t += lanes_per_atom) {
        const Triple triple = t < listed ? triples()[t] : Triple{};
        visit(t < listed ? triple.pair : -1, t < listed ? this->pairs[triple.pair] : 0, triple.k);
      }
    }
  }

 private:
  /// After the sieve, the triples take the place of the rough vectors.
  KOKKOS_FORCEINLINE_FUNCTION Triple* triples() const { return reinterpret_cast<Triple*>(this->rough); }
  KOKKOS_FORCEINLINE_FUNCTION int room() const { return this->capacity * int(sizeof(*this->rough) / sizeof(Triple)); }

  /// Counts the triples, and lists as many as there is room for, from number `first` on.
  KOKKOS_FORCEINLINE_FUNCTION void list_triples(const Group<Exec>& group, int first) {
    group.warp.barrier();
    triple_count = 0;
    for (int pair = group.lane(); group.any_in_warp(pair < pair_count); pair += lanes_per_atom) {
      const int words = pair < pair_count ? this->words(count) : 0;
      const std::uint32_t* suspects = this->suspects + (pair < pair_count ? this->pairs[pair] : 0);
      int needed = 0;
      POTENTIA_UNROLL(1)
      for (int w = 0; w < words; ++w) needed += count_bits(suspects[w * this->capacity]);
      int place = group.places(needed, triple_count) - first;
      POTENTIA_UNROLL(1)
      for (int w = 0; w < words; ++w)
        for (std::uint32_t bits = suspects[w * this->capacity]; bits != 0; bits &= bits - 1, ++place)
          if (place >= 0 && place < room())
            triples()[place] = {std::uint16_t(pair), std::uint16_t(w * word + lowest_bit(bits))};
    }
    group.warp.barrier();
  }

  /// Returns whether the pair is open.
  template <bool Alloy>
  KOKKOS_FORCEINLINE_FUNCTION bool test(const KernelTables<Real>& tables, int j) const {
    const Packet<float, 4> pair = this->rough[j];
    const float r2 = dot3(pair.value, pair.value);
    if (r2 >= tables.rough_cutoff2) return false;
    const auto element_in = [](float k2) { return bit_cast<unsigned>(k2) % most_used_elements; };
    const float* c_min = tables.rough_c_min + tables.pair(own_element, element_in(pair[3])) * most_used_elements;
    const float only_c_min = c_min[0];
    Sieve<float> sieve(pair[0], pair[1], pair[2], r2, tables.rough_c_max[own_element]);
    for (int first = 0; first < count; first += word) {
      sieve.suspects = 0;
      POTENTIA_UNROLL(4)
      for (int k = lesser(first + word, count) - 1; k >= first; --k) {
        const Packet<float, 4> third = this->rough[k];
        sieve.test(third[0], third[1], third[2], third[3], Alloy ? c_min[element_in(third[3])] : only_c_min);
      }
      const std::uint32_t self = unsigned(j - first) < word ? 1U << (j - first) : 0;
      this->suspects[first / word * this->capacity + j] = sieve.suspects & ~self;
    }
    return sieve.clearance(tables.margin) >= 0;
  }
};

}  // namespace potentia::detail::meam
