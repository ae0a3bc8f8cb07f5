#include <potentia/md/caller_forces.hpp>

#include <potentia/forces/retype.hpp>

#include <algorithm>

namespace potentia::detail {
namespace md {

struct PlaceSites {
  neighbors::Positions x;
  neighbors::AtomSlots slots;
  Span<Packet<double, 4>> sites;
  KOKKOS_FUNCTION void operator()(Index atom) const {
    double position[3];
    slots.wrap(x, atom, position);
    sites(slots.slot(atom)) = {{position[0], position[1], position[2], static_cast<double>(atom)}};
  }
};

/// `sums` may be the same array as `a`.
struct AddValues {
  Span<double> sums;
  Span<const double> a, b;
  KOKKOS_FUNCTION void operator()(Index i) const { sums(i) = a(i) + b(i); }
};

/// A caller's kernels may add in any order, so their rounding may vary.
KOKKOS_INLINE_FUNCTION bool is_beyond_rounding(double change, double value) {
  return fabs(change) > 1e-12 * (1 + fabs(value));
}

struct TallyCallerForces {
  struct Total {
    Sums<double, 7> sums;  // the energy and the virial
    FirstRow not_finite, changed;
    KOKKOS_FUNCTION void merge(const Total& other) {
      sums.merge(other.sums);
      not_finite.merge(other.not_finite);
      changed.merge(other.changed);
    }
  };
  Span<const double> forces, energies, virials;      // the fields'
  Span<const double> potential_forces, atom_forces;  // the second also has the fields' last forces

  KOKKOS_FUNCTION void operator()(Index atom, Total& total) const {
    double all = energies(atom);
    total.sums[0] += energies(atom);
    for (int k = 0; k < 6; ++k) {
      all += virials(6 * atom + k);
      total.sums[1 + k] += virials(6 * atom + k);
    }
    for (Index i = 3 * atom; i < 3 * atom + 3; ++i) {
      all += forces(i);
      if (is_beyond_rounding(potential_forces(i) + forces(i) - atom_forces(i), forces(i))) total.changed.note(atom);
    }
    if (!is_finite(all)) total.not_finite.note(atom);
  }
};

}  // namespace md

template <class Exec>
bool CallerForces<Exec>::conserves_momentum() const {
  return std::all_of(fields.begin(), fields.end(), [](const Field* field) { return field->conserves_momentum(); });
}

template <class Exec>
void CallerForces<Exec>::add_forces(const Exec& exec, md::AtomArrays<Exec>& atoms, const Cell& cell, Moment now,
                                    bool only_forces) {
  compute(exec, atoms, cell, now, only_forces);
  if (!only_forces) keep_potential_forces(exec, atoms);
  const Span<double> f = atoms.flat(atoms.f);
  for_each("potentia::md::add_forces", exec, forces_.size(), md::AddValues{f, f, *forces_});
}

template <class Exec>
ForceTotals CallerForces<Exec>::sum_totals(const Exec& exec, const md::AtomArrays<Exec>& atoms) {
  tally(exec, atoms);
  return totals_;
}

template <class Exec>
void CallerForces<Exec>::add_per_atom(const Exec& exec, Span<double> energies, Span<double> virials) const {
  for_each("potentia::md::add_energies", exec, energies_.size(), md::AddValues{energies, energies, *energies_});
  for_each("potentia::md::add_virials", exec, virials_.size(), md::AddValues{virials, virials, *virials_});
}

template <class Exec>
bool CallerForces<Exec>::renew_forces(const Exec& exec, md::AtomArrays<Exec>& atoms, const Cell& cell, Moment now) {
  const ForceTotals before = totals_;
  // Until the first field acts, the atoms have only the potential's forces.
  if (potential_forces_.size() == 0) keep_potential_forces(exec, atoms);
  compute(exec, atoms, cell, now, false);
  bool has_changed = tally(exec, atoms) || md::is_beyond_rounding(totals_.energy - before.energy, before.energy);
  for (int k = 0; k < 6; ++k)
    has_changed |= md::is_beyond_rounding(totals_.virial[k] - before.virial[k], before.virial[k]);
  for_each("potentia::md::add_forces", exec, forces_.size(),
           md::AddValues{atoms.flat(atoms.f), *potential_forces_, *forces_});
  return has_changed;
}

template <class Exec>
void CallerForces<Exec>::keep_potential_forces(const Exec& exec, const md::AtomArrays<Exec>& atoms) {
  using Space = typename Exec::memory_space;
  copy_bytes<Space, Space>(exec, potential_forces_.resize(exec, 3 * atoms.count).data(), atoms.f.data(),
                           atoms.count * sizeof(Vec3));
}

template <class Exec>
void CallerForces<Exec>::compute(const Exec& exec, const md::AtomArrays<Exec>& atoms, const Cell& cell, Moment now,
                                 bool only_forces) {
  const ProfilingRegion region("potentia::md::caller_forces");
  const Index n = atoms.count;
  FieldAtoms<Exec> given;
  given.count = n;
  given.positions = FieldView<Exec, const double* [3]>(atoms.flat(atoms.x).data(), n);
  given.types = FieldView<Exec, const int*>(types_of(exec, atoms), n);
  given.cell = cell, given.step = now.step, given.time = now.time;
  given.list_ = current_list(exec, atoms, cell);
  const Mat3 frame = periodic_frame(cell);
  Mat3 to_cells = dual(frame);
  for (int c = 0; c < 3; ++c)
    if (!cell.periodic[c]) to_cells[c] = {};
  given.frame_ = Matrix(frame), given.to_cells_ = Matrix(to_cells);

  forces_.fill(exec, 3 * n, 0);
  if (!only_forces || energies_.size() != n) energies_.fill(exec, n, 0), virials_.fill(exec, 6 * n, 0);
  const FieldSums<Exec> sums{FieldView<Exec, double* [3]>(forces_.data(), n),
                             FieldView<Exec, double*>(energies_.data(), n),
                             FieldView<Exec, double* [6]>(virials_.data(), n), only_forces};
  const HostThreadsScope threads(HostThreads::all);  // a field may have much work even for a few atoms
  for (Field* field : fields) {
    given.list_.cutoff = lesser(field->cutoff(), reach_);
    field->compute(exec, given, sums);
  }
}

template <class Exec>
WalkedList CallerForces<Exec>::current_list(const Exec& exec, const md::AtomArrays<Exec>& atoms, const Cell& cell) {
  double reach = 0;
  for (const Field* field : fields) {
    const double cutoff = field->cutoff();
    if (!(is_finite(cutoff) && cutoff >= 0))
      fail("potentia::ForceField: a force field's cutoff is ", cutoff, ", expected zero or more");
    reach = greater(reach, cutoff);
  }
  if (reach != reach_) list_.reset();
  reach_ = reach;
  if (reach == 0) return {};
  if (!list_) list_.emplace(cell, reach, skin_, ListKind::full);
  const PositionsRef<Exec> x = atoms.rows(atoms.x);
  list_->deform(cell);
  builds_ += list_->update(exec, x) ? 1 : 0;
  const Neighbors<Exec> list = list_->neighbors();
  const neighbors::AtomSlots& slots = neighbors::NeighborAccess::slots(list);
  for_each("potentia::md::place_sites", exec, atoms.count, md::PlaceSites{*x, slots, sites_.resize(exec, atoms.count)});
  return {neighbors::NeighborAccess::rows(list), slots.slot_of_atom.data(), sites_.data()};
}

template <class Exec>
const int* CallerForces<Exec>::types_of(const Exec& exec, const md::AtomArrays<Exec>& atoms) {
  if (host_type_of_kind_.empty()) return atoms.types.data();
  if (type_of_kind_.size() == 0) type_of_kind_.assign(exec, host_type_of_kind_);
  for_each("potentia::md::look_up_types", exec, atoms.count,
           Retype{{*atoms.types, *type_of_kind_}, types_.resize(exec, atoms.count)});
  return types_.data();
}

template <class Exec>
bool CallerForces<Exec>::tally(const Exec& exec, const md::AtomArrays<Exec>& atoms) {
  using Tally = md::TallyCallerForces;
  const auto total =
      reduce<Tally::Total>("potentia::md::tally_forces", exec, energies_.size(),
                           Tally{*forces_, *energies_, *virials_, *potential_forces_, atoms.flat(atoms.f)});
  if (total.not_finite.found())
    fail("potentia::ForceField: a force field gave atom ", total.not_finite.row,
         " a force, energy or virial that is not finite");
  totals_.energy = total.sums[0];
  std::copy_n(&total.sums[1], 6, totals_.virial.begin());
  return total.changed.found();
}

#define POTENTIA_CALLER_FORCES(Exec) template class CallerForces<Exec>;
POTENTIA_FOR_EACH_SPACE(POTENTIA_CALLER_FORCES)

}  // namespace potentia::detail
