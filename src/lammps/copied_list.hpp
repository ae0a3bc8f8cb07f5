// A copy of LAMMPS's neighbour list, as the passes take it: in one array, between members, and without the bits that
// mark bonded neighbours.
#pragma once

#include <lammps/members.hpp>

namespace potentia::lammps {

/// `Rows` has count(atom), and neighbor(atom, k) for the index of an atom's k-th neighbour.
template <class Rows>
struct StartRows {
  Rows rows;
  MemberAtoms atom_of;
  Span<Index> offsets;
  KOKKOS_FUNCTION void operator()(Index member, Index& before, bool is_final) const {
    if (is_final) offsets(member) = before;
    if (member + 1 < length(offsets)) before += rows.count(atom_of(member));
  }
};

template <class Rows>
struct CopyRows {
  Rows rows;
  MemberAtoms atom_of;
  Span<const int> member_of;
  Span<const Index> offsets;
  Span<int> entries;
  KOKKOS_FUNCTION void operator()(Index member) const {
    const Index atom = atom_of(member), first = offsets(member), count = offsets(member + 1) - first;
    for (Index k = 0; k < count; ++k) entries(first + k) = member_of(rows.neighbor(atom, k));
  }
};

template <class Exec>
class CopiedList {
 public:
  /// The result is valid until the next call. Waits.
  template <class Rows>
  Neighbors<Exec> copy(const Exec& exec, const Rows& rows, const Members<Exec>& members, Index atoms,
                       PairListing listing) {
    const Span<Index> offsets = offsets_.resize(exec, members.owned() + 1);
    Index total = 0;
    Kokkos::parallel_scan("potentia::lammps::start_rows", detail::range_of(exec, length(offsets)),
                          StartRows<Rows>{rows, members.atom_of(), offsets}, total);
    detail::for_each(
        "potentia::lammps::copy_rows", exec, members.owned(),
        CopyRows<Rows>{rows, members.atom_of(), members.of_range(0, atoms), offsets, entries_.resize(exec, total)});
    return Neighbors<Exec>::compressed(offsets, *entries_, listing);
  }

 private:
  Buffer<Exec, Index> offsets_{"potentia::lammps::offsets"};
  Buffer<Exec, int> entries_{"potentia::lammps::entries"};
};

}  // namespace potentia::lammps
