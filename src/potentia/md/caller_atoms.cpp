#include <potentia/md/caller_atoms.hpp>

#include <potentia/core/fingerprint.hpp>
#include <potentia/forces/retype.hpp>

namespace potentia::detail::md {

using GivenRows = EitherArray<const double**, const float**>;

/// A View that is not given has no rows.
struct CheckAtoms {
  struct Total {
    FirstRow position, velocity, type, mass;
    KOKKOS_FUNCTION void merge(const Total& other) {
      position.merge(other.position), velocity.merge(other.velocity);
      type.merge(other.type), mass.merge(other.mass);
    }
  };
  GivenRows x, v;
  Array<const int*> types;
  Span<const double> masses;

  KOKKOS_FUNCTION void operator()(Index atom, Total& bad) const {
    if (length(x) > 0 && !are_finite(x(atom, 0), x(atom, 1), x(atom, 2))) bad.position.note(atom);
    if (length(v) > 0 && !are_finite(v(atom, 0), v(atom, 1), v(atom, 2))) bad.velocity.note(atom);
    if (length(types) == 0) return;
    if (types(atom) < 0 || types(atom) >= length(masses))
      bad.type.note(atom);
    else if (!is_mass(masses(types(atom))))
      bad.mass.note(atom);
  }
};

struct TakeAtoms {
  GivenRows from;
  Array<const int*> types;
  Span<const int> first_kinds, kind_after;
  Index type_count;
  Span<double> x;
  Span<int> kinds;

  KOKKOS_FUNCTION void operator()(Index atom) const {
    for (int c = 0; c < 3 && length(from) > 0; ++c) x(3 * atom + c) = from(atom, c);
    if (length(types) > 0)
      kinds(atom) = length(first_kinds) > 0 ? kind_after(first_kinds(atom) * type_count + types(atom)) : types(atom);
  }
};

struct TakeVelocities {
  GivenRows from;
  Span<const int> kinds;
  Span<const double> mobilities;
  Span<double> v;
  KOKKOS_FUNCTION void operator()(Index atom) const {
    for (int c = 0; c < 3; ++c) v(3 * atom + c) = mobilities(3 * Index{kinds(atom)} + c) == 0 ? 0 : from(atom, c);
  }
};

struct GiveRows {
  Span<const double> from;
  EitherArray<double**, float**> to;
  bool add;
  KOKKOS_FUNCTION void operator()(Index atom) const {
    const Index width = length(to, 1);
    for (Index k = 0; k < width; ++k) to.store(from(width * atom + k), add, atom, k);
  }
};

struct GiveValues {
  Span<const double> from;
  EitherArray<double*, float*> to;
  bool add;
  KOKKOS_FUNCTION void operator()(Index atom) const { to.store(from(atom), add, atom); }
};

/// The device's form of the loop in AtomSignatures::hash(), whose header has no Kokkos. They give the same bits.
struct HashAtoms {
  NewType type_of;
  Span<const std::uint64_t> names;
  Span<const double> x, v;

  KOKKOS_FUNCTION void operator()(Index atom, Sums<double, 3>& pieces) const {
    std::uint64_t own = mixed_in(names(type_of(atom)), atom);
    for (int k = 0; k < 6; ++k)
      own = mixed_in(own, bit_cast<std::uint64_t>((k < 3 ? x : v)(3 * atom + k % 3) + 0x1.8p20));
    for (int k = 0; k < 3; ++k) pieces[k] += static_cast<double>(own >> 21 * k & 0x1fffff);
  }
};

template <class Exec, class T>
void copy_buffer(const Exec& exec, Buffer<Exec, T>& to, const Buffer<Exec, T>& from) {
  using Space = typename Exec::memory_space;
  copy_bytes<Space, Space>(exec, to.resize(exec, from.size()).data(), from.data(), from.size() * sizeof(T));
}

template <class Exec>
CallerAtoms<Exec>::CallerAtoms(const Exec& exec, const AtomKinds& kinds, const std::vector<double>& masses,
                               AtomArrays<Exec>& atoms, Span<const double> mobilities)
    : atoms_(atoms), mobilities_(mobilities) {
  masses_.assign(exec, masses);
  if (kinds.are_types()) return;
  type_of_kind_.assign(exec, kinds.type_of_kind());
  kind_after_.assign(exec, kinds.kinds_after_change());
  copy_buffer(exec, first_kinds_, atoms.types);
}

template <class Exec>
void CallerAtoms<Exec>::check(const char* function, const Exec& exec, const AtomViews<Exec>& views) const {
  if (views.positions) require_shape(function, "positions", *views.positions, {atoms_.count, 3});
  if (views.velocities) require_shape(function, "velocities", *views.velocities, {atoms_.count, 3});
  if (views.types) require_shape(function, "types", *views.types, {atoms_.count});
  const auto bad = reduce<CheckAtoms::Total>("potentia::md::check_atoms", exec, atoms_.count,
                                             CheckAtoms{*views.positions, *views.velocities, *views.types, *masses_});
  const auto refuse = [&](const FirstRow& first, const char* what, const auto&... fault) {
    if (first.found()) fail("potentia::", function, ": the ", what, " of atom ", first.row, fault...);
  };
  refuse(bad.position, "position", " is not finite");
  refuse(bad.velocity, "velocity", " is not finite");
  refuse(bad.type, "type", " is out of range, expected 0 to ", masses_.size() - 1);
  refuse(bad.mass, "type", " has no mass; give it one in the structure's element_masses");
}

template <class Exec>
void CallerAtoms<Exec>::take(const Exec& exec, const AtomViews<Exec>& views) {
  for_each("potentia::md::take_atoms", exec, atoms_.count,
           TakeAtoms{*views.positions, *views.types, *first_kinds_, *kind_after_, masses_.size(), atoms_.flat(atoms_.x),
                     *atoms_.types});
}

template <class Exec>
void CallerAtoms<Exec>::take_on_trial(const Exec& exec, const AtomViews<Exec>& views) {
  copy_buffer(exec, earlier_x_, atoms_.x);
  copy_buffer(exec, earlier_kinds_, atoms_.types);
  take(exec, views);
}

template <class Exec>
void CallerAtoms<Exec>::undo(const Exec& exec) {
  copy_buffer(exec, atoms_.x, earlier_x_);
  copy_buffer(exec, atoms_.types, earlier_kinds_);
}

template <class Exec>
void CallerAtoms<Exec>::take_velocities(const Exec& exec, const AtomViews<Exec>& views, Span<double> velocities) const {
  for_each("potentia::md::take_velocities", exec, length(*views.velocities),
           TakeVelocities{*views.velocities, *atoms_.types, mobilities_, velocities});
}

template <class Exec>
void CallerAtoms<Exec>::give(const char* function, const Exec& exec, const AtomOutputs<Exec>& outputs,
                             Span<const double> velocities) const {
  if (outputs.positions) require_shape(function, "positions", *outputs.positions, {atoms_.count, 3});
  if (outputs.velocities) require_shape(function, "velocities", *outputs.velocities, {atoms_.count, 3});
  if (outputs.types) require_shape(function, "types", *outputs.types, {atoms_.count});
  const char* label = "potentia::md::give_atoms";
  for_each(label, exec, length(*outputs.positions), GiveRows{atoms_.flat(atoms_.x), *outputs.positions, false});
  for_each(label, exec, length(*outputs.velocities), GiveRows{velocities, *outputs.velocities, false});
  for_each(label, exec, length(*outputs.types), Retype{{*atoms_.types, *type_of_kind_}, *outputs.types});
  wait_for(exec);
}

template <class Exec>
void CallerAtoms<Exec>::give(const char* function, const Exec& exec, const ForceOutputs<Exec>& outputs,
                             Span<const double> energies, Span<const double> virials) const {
  const Index n = atoms_.count;
  require_rows(function, outputs, n);
  const char* label = "potentia::md::give_results";
  if (outputs.forces) for_each(label, exec, n, GiveRows{atoms_.flat(atoms_.f), *outputs.forces, outputs.add});
  if (outputs.energies) for_each(label, exec, n, GiveValues{energies, *outputs.energies, outputs.add});
  if (outputs.virials) for_each(label, exec, n, GiveRows{virials, *outputs.virials, outputs.add});
  wait_for(exec);
}

template <class Exec>
Sums<double, 3> CallerAtoms<Exec>::hash_pieces(const Exec& exec, const std::vector<std::string>& type_names,
                                               Span<const double> velocities) const {
  std::vector<std::uint64_t> hashes(type_names.size());
  std::transform(type_names.begin(), type_names.end(), hashes.begin(), hash_of_text);
  Buffer<Exec, std::uint64_t> names("potentia::md::type_names");
  return reduce<Sums<double, 3>>(
      "potentia::md::hash_atoms", exec, atoms_.count,
      HashAtoms{{*atoms_.types, *type_of_kind_}, names.assign(exec, hashes), atoms_.flat(atoms_.x), velocities});
}

#define POTENTIA_CALLER_ATOMS(Exec) template class CallerAtoms<Exec>;
POTENTIA_FOR_EACH_SPACE(POTENTIA_CALLER_ATOMS)

}  // namespace potentia::detail::md
