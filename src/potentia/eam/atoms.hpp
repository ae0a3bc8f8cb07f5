// The passes' own copy of the atoms: one aligned record each, since gathering them is what bounds the speed.
#pragma once

#include <potentia/core/launch.hpp>
#include <potentia/eam/records.hpp>
#include <potentia/neighbors.hpp>

namespace potentia::detail::eam {

using neighbors::AtomSlots;
using neighbors::lanes_per_atom;
using neighbors::NeighborAccess;
using neighbors::NeighborRow;
using neighbors::NeighborRows;
using neighbors::Positions;

/// x, y, z and F'. In a record of floats the first three are really 32-bit integers: coordinates modulo a period. A
/// difference then wraps to its true value for any pair within half a period, wherever it is and whatever the cell.
template <class Real>
using AtomRecord = Packet<Real, 4>;
inline constexpr int slope_field = 3;

template <class Exec, class Real>
struct AtomCopy {
  using Record = AtomRecord<Real>;
  static constexpr bool fixed_point = std::is_same_v<Real, float>;
  using Coordinate = std::conditional_t<fixed_point, std::uint32_t, double>;

  Records<Exec, Record> records;
  Span<std::uint8_t> elements;
  Span<Record> images;  // the list's, encoded
  double per_period;
  Real unit;  // the period over 2^32

  KOKKOS_FORCEINLINE_FUNCTION Coordinate encode(double x) const {
    if constexpr (fixed_point) {
      const double periods = x * per_period;
      return static_cast<std::uint32_t>(bit_cast<std::uint64_t>((periods - rint(periods)) * 0x1p32 + 0x1.8p52));
    } else {
      return x;
    }
  }

  /// a + b, for a record's coordinate and an image's.
  KOKKOS_FORCEINLINE_FUNCTION static Real shifted(Real a, Real b) {
    return bit_cast<Real>(bit_cast<Coordinate>(a) + bit_cast<Coordinate>(b));
  }

  /// a - b in angstrom, for two records' coordinates.
  KOKKOS_FORCEINLINE_FUNCTION Real difference(Real a, Real b) const {
    if constexpr (fixed_point)
      return static_cast<float>(static_cast<std::int32_t>(bit_cast<Coordinate>(a) - bit_cast<Coordinate>(b))) * unit;
    else
      return a - b;
  }
};

/// For each kind of finding, the lowest atom at which it was made. A finding is read many steps later, so where atoms
/// change places in between, as they do with MPI, it holds the atom's id.
struct Faults {
  enum Kind { bad_type, bad_position, bad_neighbor, bad_index, coincident, bad_force, past_table, kinds };
  static constexpr Index none = INT64_MAX;
  Index* lowest;     // [kinds]
  const Index* ids;  // [atom], or null if an atom's place is its id

  KOKKOS_FUNCTION void note_number(Kind kind, Index number) const { Kokkos::atomic_fetch_min(lowest + kind, number); }
  KOKKOS_FUNCTION void note(Kind kind, Index atom) const { note_number(kind, ids != nullptr ? ids[atom] : atom); }
};

/// Runs over the atoms from `first` on and, side by side with them, the periodic images.
template <class Exec, class Real>
struct CopyAtoms {
  Positions x;
  Array<const int*> types;
  Span<const int> element_of_type;  // negative for an unused type
  AtomSlots slots;
  Span<const Packet<double, 4>> images;
  AtomCopy<Exec, Real> copy;
  Faults faults;
  Index first, end;

  KOKKOS_FUNCTION void operator()(Index i) const {
    if (i < length(images))
      for (int v = 0; v < 4; ++v) copy.images(i)[v] = bit_cast<Real>(copy.encode(images(i)[v]));
    const Index atom = first + i;
    if (atom >= end) return;
    const int type = types(atom);
    const int element = type >= 0 && type < length(element_of_type) ? element_of_type(type) : -1;
    if (element < 0) faults.note(Faults::bad_type, atom);
    AtomRecord<Real> record;
    for (int v = 0; v < 3; ++v) {
      const double position = slots.wrapped(x, atom, v);
      if (!is_finite(position)) faults.note(Faults::bad_position, atom);
      record[v] = bit_cast<Real>(copy.encode(position));
    }
    record[slope_field] = NAN;  // a ghost that is never given its F' then shows in the forces
    const Index slot = slots.slot(atom);
    copy.records.store(slot, record);
    if (length(copy.elements) > 0) copy.elements(slot) = static_cast<std::uint8_t>(greater(element, 0));
  }
};

/// Packs F' into a buffer or, if that is const, unpacks it.
template <class Exec, class Real, class Value>
struct ExchangeSlopes {
  Array<const int*> indices;
  Array<Value*> buffer;
  AtomSlots slots;
  Records<Exec, AtomRecord<Real>> records;
  Faults faults;

  KOKKOS_FUNCTION void operator()(Index i) const {
    const int atom = indices(i);
    if (atom < 0 || atom >= records.size())
      faults.note_number(Faults::bad_index, i);
    else if constexpr (std::is_const_v<Value>)
      records.at(slots.slot(atom), slope_field) = static_cast<Real>(buffer(i));
    else
      buffer(i) = records.at(slots.slot(atom), slope_field);
  }
};

}  // namespace potentia::detail::eam
