// The atoms that a pair style acts on. Usually that is all of them. In a hybrid style, or with `neigh_modify include`,
// the members are gathered into arrays of their own, so that the other atoms cost nothing.
#pragma once

#include <potentia/core/selection.hpp>
#include <potentia/forces/force_field.hpp>
#include <potentia/neighbors.hpp>

namespace potentia::lammps {

using detail::Array;
using detail::Buffer;
using detail::Index;
using detail::length;
using detail::Span;

/// LAMMPS's arrays, cut to the owned atoms and, if they are used, the ghosts behind them.
template <class Exec>
struct Atoms {
  Index owned;
  PositionsRef<Exec> positions;
  EitherViewRef<Exec, double**, float**> forces;
  ViewRef<Exec, const int*> types, groups;
  EitherViewRef<Exec, const std::int64_t*, const int*> ids;

  Index size() const { return length(*types); }
};

/// For Selection: group 0 is the owned members, and group 1 the ghosts among them.
struct IsMember {
  Array<const int*> types, groups;
  Span<const int> takes_part;  // [type]
  int group_bit;
  Index owned;
  KOKKOS_FUNCTION bool operator()(Index group, Index atom) const {
    return (atom >= owned) == (group == 1) && takes_part(types(atom)) != 0 && (groups(atom) & group_bit) != 0;
  }
};

/// Between members and LAMMPS's atoms. Without a list, all atoms are members.
struct MemberAtoms {
  Span<const int> list;
  KOKKOS_FUNCTION Index operator()(Index member) const { return length(list) > 0 ? list(member) : member; }
};

struct NumberMembers {
  MemberAtoms atom_of;
  detail::EitherArray<const std::int64_t*, const int*> atom_ids;
  Span<int> member_of;
  Span<Index> ids;
  KOKKOS_FUNCTION void operator()(Index member) const {
    member_of(atom_of(member)) = static_cast<int>(member);
    ids(member) = atom_ids(atom_of(member));
  }
};

struct GatherMembers {
  MemberAtoms atom_of;
  detail::neighbors::Positions atom_positions;
  Array<const int*> atom_types;
  Span<double> positions;
  Span<int> types;
  KOKKOS_FUNCTION void operator()(Index member) const {
    const Index atom = atom_of(member);
    for (int v = 0; v < 3; ++v) positions(3 * member + v) = atom_positions(atom, v);
    types(member) = atom_types(atom);
  }
};

struct LookUpMembers {
  Span<const int> atoms, member_of;
  Span<int> members;
  KOKKOS_FUNCTION void operator()(Index i) const { members(i) = member_of(atoms(i)); }
};

/// Members keep the order of the atoms, so the owned ones come first.
template <class Exec>
class Members {
 public:
  /// Types count from 1, and those without an element take no part.
  Members(const Exec& exec, const std::vector<std::string>& element_of_type)
      : has_all_types_(std::count(element_of_type.begin() + 1, element_of_type.end(), "") == 0) {
    std::vector<int> takes_part;
    takes_part.reserve(element_of_type.size());
    for (const std::string& name : element_of_type) takes_part.push_back(name.empty() ? 0 : 1);
    takes_part_.assign(exec, takes_part);
  }

  /// Must follow every change in LAMMPS's order of the atoms. `group_bit` is that of `neigh_modify include`.
  /// Waits, unless it is clear that all atoms are members.
  void choose(const Exec& exec, const Atoms<Exec>& atoms, int group_bit) {
    constexpr int group_all = 1;
    atoms_ = size_ = atoms.size();
    owned_ = atoms.owned;
    if (!has_all_types_ || group_bit != group_all) {
      const auto ends =
          chosen_.select(exec, 2, atoms_, IsMember{*atoms.types, *atoms.groups, *takes_part_, group_bit, owned_});
      owned_ = ends[0], size_ = ends[1];
    }
    const Span<int> member_of =
        are_all() ? member_of_.resize(exec, atoms_) : member_of_.fill(exec, atoms_, int{detail::no_atom});
    detail::for_each("potentia::lammps::number_members", exec, size_,
                     NumberMembers{atom_of(), *atoms.ids, member_of, ids_.resize(exec, size_)});
  }

  bool are_all() const { return size_ == atoms_; }
  Index atoms() const { return atoms_; }
  Index size() const { return size_; }
  Index owned() const { return owned_; }
  MemberAtoms atom_of() const { return {are_all() ? Span<int>() : chosen_.items()}; }
  /// LAMMPS's ID of each member.
  const Buffer<Exec, Index>& ids() const { return ids_; }

  /// These two give the member for each of some atoms, and no_atom for the others.
  Span<const int> of_range(Index first, Index count) const { return Span<const int>(member_of_.data() + first, count); }
  Span<const int> of_list(const Exec& exec, Span<const int> atoms) {
    if (are_all()) return atoms;
    detail::for_each("potentia::lammps::look_up_members", exec, length(atoms),
                     LookUpMembers{atoms, *member_of_, looked_up_.resize(exec, length(atoms))});
    return *looked_up_;
  }

  /// The members' positions and types.
  std::pair<PositionsRef<Exec>, ViewRef<Exec, const int*>> gather(const Exec& exec, const Atoms<Exec>& atoms) {
    if (are_all()) return {atoms.positions, atoms.types};
    detail::for_each("potentia::lammps::gather_members", exec, size_,
                     GatherMembers{atom_of(), *atoms.positions, *atoms.types, positions_.resize(exec, 3 * size_),
                                   types_.resize(exec, size_)});
    return {detail::row_major(positions_.data(), size_, 3), *types_};
  }

 private:
  bool has_all_types_;
  Index atoms_ = 0, size_ = 0, owned_ = 0;
  detail::Selection<Exec> chosen_;
  Buffer<Exec, int> takes_part_{"potentia::lammps::takes_part"};
  Buffer<Exec, int> member_of_{"potentia::lammps::member_of"}, looked_up_{"potentia::lammps::looked_up"};
  Buffer<Exec, Index> ids_{"potentia::lammps::ids"};
  Buffer<Exec, double> positions_{"potentia::lammps::positions"};
  Buffer<Exec, int> types_{"potentia::lammps::types"};
};

}  // namespace potentia::lammps
