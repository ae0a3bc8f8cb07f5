// The passes' own copy of the atoms: one aligned record each, since gathering them is what bounds the speed.
#pragma once

#include <potentia/core/launch.hpp>
#include <potentia/neighbors/rows.hpp>

namespace potentia::detail {

template <class Real>
struct AtomRecord;

template <>
struct alignas(32) AtomRecord<double> {
  double x[3];
  double slope;  // F'
};

/// Coordinates are kept modulo a period, in 32 bits. A difference then wraps to its true value for any pair within half
/// a period, wherever the pair is and whatever the cell.
template <>
struct alignas(16) AtomRecord<float> {
  std::uint32_t x[3];
  float slope;
};

template <class Real>
struct AtomCopy {
  using Record = AtomRecord<Real>;
  static constexpr bool fixed_point = std::is_same_v<Real, float>;

  Span<Record> records;
  Span<std::uint8_t> elements;
  double per_period;
  Real unit;  // the period over 2^32

  KOKKOS_FORCEINLINE_FUNCTION auto encode(double x) const {
    if constexpr (fixed_point) {
      const double periods = x * per_period;
      return static_cast<std::uint32_t>(bit_cast<std::uint64_t>((periods - rint(periods)) * 0x1p32 + 0x1.8p52));
    } else {
      return x;
    }
  }

  /// The vector from `own` to the neighbour that `entry` names, whose record is `other`. Returns its square.
  KOKKOS_FORCEINLINE_FUNCTION Real separation(const NeighborRows& rows, const Record& own, Record other,
                                              std::uint32_t entry, Real (&d)[3]) const {
    for (int v = 0; v < 3; ++v) other.x[v] -= own.x[v];
    if (entry > rows.slot_mask) {
      const auto& shift = rows.images(entry >> rows.image_shift);
      for (int v = 0; v < 3; ++v) other.x[v] += encode(shift[v]);
    }
    for (int v = 0; v < 3; ++v) {
      if constexpr (fixed_point)
        d[v] = static_cast<float>(static_cast<std::int32_t>(other.x[v])) * unit;
      else
        d[v] = other.x[v];
    }
    return d[0] * d[0] + d[1] * d[1] + d[2] * d[2];
  }
};

/// For each kind of finding, the lowest atom at which it was made.
struct Findings {
  enum Kind { bad_type, bad_position, bad_neighbor, bad_index, coincident, bad_force, past_table, kinds };
  static constexpr int none = INT32_MAX;
  Span<int> atoms;
  KOKKOS_FUNCTION void note(Kind kind, Index atom) const {
    Kokkos::atomic_fetch_min(&atoms(kind), static_cast<int>(atom));
  }
};

template <class Real>
struct CopyAtoms {
  Positions x;
  Array<const int*> types;
  Span<const int> element_of_type;  // negative for an unused type
  AtomSlots slots;
  AtomCopy<Real> copy;
  Findings findings;

  KOKKOS_FUNCTION void operator()(Index atom) const {
    const int type = types(atom);
    const int element = type >= 0 && type < length(element_of_type) ? element_of_type(type) : -1;
    if (element < 0) findings.note(Findings::bad_type, atom);
    AtomRecord<Real> record;
    for (int v = 0; v < 3; ++v) {
      const double position = slots.wrapped(x, atom, v);
      if (!is_finite(position)) findings.note(Findings::bad_position, atom);
      record.x[v] = copy.encode(position);
    }
    record.slope = NAN;  // a ghost that is never given its F' then shows in the forces
    const Index slot = slots.slot(atom);
    copy.records(slot) = record;
    if (length(copy.elements) > 0) copy.elements(slot) = static_cast<std::uint8_t>(greater(element, 0));
  }
};

/// Packs F' into a buffer or, if that is const, unpacks it.
template <class Real, class Value>
struct ExchangeSlopes {
  Array<const int*> indices;
  Array<Value*> buffer;
  AtomSlots slots;
  Span<AtomRecord<Real>> records;
  Findings findings;

  KOKKOS_FUNCTION void operator()(Index i) const {
    const int atom = indices(i);
    if (atom < 0 || atom >= length(records))
      findings.note(Findings::bad_index, i);
    else if constexpr (std::is_const_v<Value>)
      records(slots.slot(atom)).slope = static_cast<Real>(buffer(i));
    else
      buffer(i) = records(slots.slot(atom)).slope;
  }
};

}  // namespace potentia::detail
