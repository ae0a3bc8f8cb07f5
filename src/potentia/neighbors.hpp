// Neighbour lists: one that Potentia builds, and a way to hand it a host code's own.
#pragma once

#include <potentia/core/cell.hpp>
#include <potentia/core/owner.hpp>
#include <potentia/core/view_ref.hpp>
#include <potentia/neighbors/rows.hpp>

#include <cstdint>
#include <optional>

namespace potentia {
namespace detail::neighbors {
template <class Exec>
struct NeighborListState;
template <class Exec>
struct ListDeformation;
template <class Exec>
struct ChosenGhosts;
struct NeighborAccess;
}  // namespace detail::neighbors

/// [atom][3], of double or float.
template <class Exec>
using PositionsRef = EitherViewRef<Exec, const double**, const float**>;

/// Refers to a list, which is used in place. In a host code's list the owned atoms come first and have a row
/// each; entries are indices into the positions, and periodic images are ghost atoms.
template <class Exec = Kokkos::DefaultExecutionSpace>
class Neighbors {
 public:
  /// Atom i has the neighbours indices(i, 0 ... counts(i) - 1).
  static Neighbors padded(ViewRef<Exec, const int*> counts, ViewRef<Exec, const int**> indices,
                          PairListing listing = PairListing::full) {
    using detail::length;
    const detail::Index owned = length(*counts);
    detail::require_shape("Neighbors::padded", "indices", *indices,
                          {detail::greater(owned, length(*indices)), length(*indices, 1)});
    Neighbors list(detail::neighbors::NeighborRows::padded, owned, *indices, listing);
    list.rows_.counts = *counts;
    list.rows_.row_stride = static_cast<detail::Index>((*indices).stride(0));
    return list;
  }

  /// Atom i has the neighbours indices(offsets(i) ... offsets(i + 1) - 1). Offsets are int or std::int64_t.
  static Neighbors compressed(EitherViewRef<Exec, const std::int64_t*, const int*> offsets,
                              ViewRef<Exec, const int*> indices, PairListing listing = PairListing::full) {
    Neighbors list(detail::neighbors::NeighborRows::compressed,
                   detail::greater<detail::Index>(detail::length(*offsets) - 1, 0), *indices, listing);
    list.rows_.offsets = *offsets;
    return list;
  }

 private:
  friend struct detail::neighbors::NeighborAccess;
  Neighbors(const detail::neighbors::NeighborRows& rows, const detail::neighbors::AtomSlots& slots)
      : rows_(rows), slots_(slots) {}

  template <class Indices>
  Neighbors(detail::neighbors::NeighborRows::Kind kind, detail::Index owned, const Indices& indices,
            PairListing listing) {
    constexpr int last = int(Indices::rank) - 1;
    rows_.kind = kind;
    rows_.listing = listing;
    rows_.rows = rows_.owned = owned;
    rows_.entries = detail::Span<const int>(indices.data(), indices.span());
    rows_.capacity = detail::length(indices, last);
    rows_.entry_stride = static_cast<detail::Index>(indices.stride(last));
  }

  detail::neighbors::NeighborRows rows_;
  detail::neighbors::AtomSlots slots_;
};

/// Every atom and periodic image within cutoff + skin of each atom, for any cell. Building takes time and memory in
/// proportion to the atoms, whatever their order and however much vacuum there is.
template <class Exec = Kokkos::DefaultExecutionSpace>
class NeighborList {
 public:
  NeighborList(const Cell& cell, double cutoff, double skin = 0, ListKind kind = ListKind::fastest);

  /// Builds the list if the atoms have moved so far since the last build that a pair within the cutoff might be
  /// missing, and returns whether it did. Atoms from `owned` on are ghosts, which get no rows. Waits.
  bool update(const Exec& exec, PositionsRef<Exec> positions, std::optional<std::int64_t> owned = {});

  /// Makes the next update() build.
  void set_cell(const Cell& cell);
  /// Gives the next update() another cell, as under a barostat. The strain since the last build counts against the
  /// skin, and so does any motion of the atoms apart from that strain.
  void deform(const Cell& cell);

  /// Valid until the next update().
  Neighbors<Exec> neighbors() const;
  /// The number of neighbours, summed over the owned atoms. So a pair of owned atoms counts twice.
  std::int64_t size() const;

 private:
  friend struct detail::neighbors::ListDeformation<Exec>;
  friend struct detail::neighbors::ChosenGhosts<Exec>;
  detail::Owner<detail::neighbors::NeighborListState<Exec>> state_;
};

namespace detail::neighbors {

struct NeighborAccess {
  template <class Exec>
  static Neighbors<Exec> make(const NeighborRows& rows, const AtomSlots& slots) {
    return {rows, slots};
  }
  template <class Exec>
  static const NeighborRows& rows(const Neighbors<Exec>& list) {
    return list.rows_;
  }
  template <class Exec>
  static const AtomSlots& slots(const Neighbors<Exec>& list) {
    return list.slots_;
  }
};

}  // namespace detail::neighbors
}  // namespace potentia
