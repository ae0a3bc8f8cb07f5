// A device's first steps for an atom: find the atoms within reach, and sieve out the open pairs and their screeners.
// A group of lanes shares the atom. All groups of a warp take each step together.
#pragma once

#include <potentia/core/warp.hpp>
#include <potentia/meam/pass_data.hpp>

#ifndef MEAM_LANES
#define MEAM_LANES 8
#endif

namespace potentia::detail::meam {

inline constexpr int lanes_per_atom = MEAM_LANES;

/// One lane's view of the lanes that share its atom.
template <class Exec>
struct Group {
  static constexpr int per_warp = device_warp_size / lanes_per_atom;
  Warp<Exec> warp;

  KOKKOS_FORCEINLINE_FUNCTION int lane() const { return warp.lane() % lanes_per_atom; }
  KOKKOS_FORCEINLINE_FUNCTION int number() const { return warp.lane() / lanes_per_atom; }
  KOKKOS_FORCEINLINE_FUNCTION static bool any_in_warp(bool vote) { return Warp<Exec>::ballot(vote) != 0; }

  /// Gives the group's lanes that vote consecutive places, from `end` on, and moves `end` past them.
  KOKKOS_FORCEINLINE_FUNCTION int place(bool vote, int& end) const {
    using Mask = typename Warp<Exec>::Mask;
    const Mask votes = warp.ballot(vote) & (~Mask{0} >> (8 * sizeof(Mask) - lanes_per_atom))
                                               << number() * lanes_per_atom;
    const int first = end;
    end += warp.count(votes);
    return first + warp.before(votes);
  }

  template <class T>
  KOKKOS_FORCEINLINE_FUNCTION T sum(T value) const {
    return warp.template sum<lanes_per_atom>(value);
  }
};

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
  Real* screening;          // for each open pair, from the third atoms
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

  int own_element = 0, count = 0, pair_count = 0;

  /// Counts on past the capacity. A group without an atom passes a negative slot.
  KOKKOS_FORCEINLINE_FUNCTION void collect(const Group<Exec>& group, const PassData<Real>& data, int own_slot) {
    constexpr int interleaved = neighbors::device_lanes_per_atom;
    const NeighborRow row = own_slot < 0 ? NeighborRow{} : data.rows.template row<false>(own_slot);
    const Site own = data.sites(greater(own_slot, 0));
    const int* next = row.first + group.lane() / interleaved * row.step + group.lane() % interleaved * row.lane_stride;
    own_element = static_cast<int>(own[3]);
    count = 0;
    if (row.count < 0) data.note(Faults::bad_neighbor, own_slot);
    for (int k = group.lane(); group.any_in_warp(k < row.count); k += lanes_per_atom) {
      bool is_near = k < row.count;
      const std::uint32_t entry = is_near ? *next : 0;
      std::uint32_t slot = entry & data.rows.slot_mask;
      next += lanes_per_atom / interleaved * row.step;
      if (slot >= length(data.sites)) data.note(Faults::bad_neighbor, own_slot), slot = 0, is_near = false;
      const Site site = data.sites(slot);
      double d[3] = {site[0] - own[0], site[1] - own[1], site[2] - own[2]};
      if (is_near && entry != slot)
        for (int v = 0; v < 3; ++v) d[v] += data.rows.images(entry >> data.rows.image_shift)[v];
      const double r2 = dot3(d, d);
      is_near &= r2 < data.tables.reach2;
      if (is_near && r2 < coincident_r2) data.note(Faults::coincident, own_slot), is_near = false;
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
      if (is_open) this->pairs[place] = j;
    }
    group.warp.barrier();
  }

  /// Calls visit(k) for the near atoms that may screen the pair with j partly.
  template <class Visit>
  KOKKOS_FORCEINLINE_FUNCTION void for_each_suspect(int j, const Visit& visit) const {
    const std::uint32_t* next = this->suspects + j;
    std::uint32_t bits = *next;
    // One loop for all words keeps the lanes of a warp busy together.
    for (int first = 0;; bits &= bits - 1) {
      while (bits == 0 && (first += word) < count) bits = *(next += this->capacity);
      if (bits == 0) return;
      visit(this->atoms[first + lowest_bit(bits)]);
    }
  }

 private:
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
