// The seam between the drivers and the atoms, which are all here or divided among processes.
//
// A system owns the cell and the per-atom arrays, and evaluates a force field on them. A driver moves the owned atoms,
// keeps its own per-atom values in carried fields, and combines its sums through `processes`.
#pragma once

#include <potentia/md.hpp>
#include <potentia/md/caller_forces.hpp>
#include <potentia/md/processes.hpp>
#include <potentia/md/units.hpp>
#include <potentia/neighbors/deformation.hpp>

namespace potentia::detail::md {

using neighbors::Strain;

/// What an evaluation gives beside the forces.
enum class Wanted {
  forces,
  virial,
  totals,  // the energy and the virial; it also throws for what went wrong since the last such evaluation
  per_atom
};

struct StrainAtoms {
  Span<double> x;
  Strain strain;
  KOKKOS_FUNCTION void operator()(Index atom) const { strain.apply(&x(3 * atom)); }
};

/// Row is a double, or an array of them.
template <class Row>
std::vector<Row> as_rows(const std::vector<double>& values) {
  return {reinterpret_cast<const Row*>(values.data()), reinterpret_cast<const Row*>(values.data() + values.size())};
}

/// Clears what the field's kernels have noted since its last check.
template <class Exec>
void discard_faults(const Exec& exec, ForceField<Exec>& field) {
  try {
    field.check(exec);
  } catch (const AtomError&) {  // NOLINT(bugprone-empty-catch): the check has cleared them
  }
}

template <class Exec>
class System {
 public:
  virtual ~System() = default;

  Processes<Exec>& processes;
  AtomArrays<Exec> atoms;
  /// The caller's forces, which add to the force field's. Only a system that keeps its atoms in order can have them.
  std::optional<CallerForces<Exec>> added;
  Moment now;  ///< For those forces.

  const Cell& cell() const { return cell_; }
  const Vec3& origin() const { return origin_; }
  /// A system whose forces are all the caller's has no force field and no list of its own.
  bool has_field() const { return field_ != nullptr; }
  double reach() const { return has_field() || !added || added->reach() == 0 ? needs_.reach : added->reach(); }
  Index builds() const { return has_field() ? builds_ : added->builds(); }
  bool conserves_momentum() const { return !added || added->conserves_momentum(); }
  virtual bool reorders_atoms() const { return false; }
  /// Whether an error may yet come to light that has spoilt the present forces. The same on all processes.
  virtual bool has_unchecked_forces() const { return false; }
  /// Of all processes, from the last evaluation that gave more than forces.
  const ForceTotals& totals() const { return totals_; }
  const ForceStatus& status() const { return status_; }

  /// The vectors that the atoms' images count.
  virtual Matrix lattice() const { return {}; }

  /// The atoms and the origin follow the cell's periodic vectors. Returns that strain.
  Strain deform(const Exec& exec, const Mat3& vectors) {
    const ProfilingRegion region("potentia::md::deform");
    const Strain strain(cell_, {vectors, cell_.periodic});
    for_each("potentia::md::strain_atoms", exec, atoms.count, StrainAtoms{atoms.flat(atoms.x), strain});
    cell_.vectors = vectors;
    approach_ *= strain.most_stretch();
    origin_ = strain.moved(origin_);
    return strain;
  }

  /// Finds the forces, and whatever else is wanted. This may regroup the atoms, which moves all their arrays.
  /// `longest_move` bounds how far any atom has moved since the last evaluation, apart from following the cell. With
  /// it, the system need not wait for a measurement of that.
  void evaluate(const Exec& exec, Wanted wanted, double longest_move = INFINITY) {
    queue_forces(exec, wanted, longest_move);
    sum_totals(exec, wanted);
  }

  /// evaluate() in two halves. Work that a driver queues between them shares the wait of the second half.
  void queue_forces(const Exec& exec, Wanted wanted, double longest_move) {
    const ProfilingRegion region("potentia::md::forces");
    if (has_field()) {
      approach_ += 2 * longest_move;
      const bool builds = !list_is_complete(exec);
      if (builds) has_list_ = false;  // and so it stays, if the build fails
      find_forces(exec, wanted, builds);
      if (builds) has_list_ = true, ++builds_, built_in_ = cell_, approach_ = 0;
    } else {
      for_each("potentia::fill", exec, 3 * atoms.count, typename Buffer<Exec, double>::Fill{atoms.flat(atoms.f), 0});
      if (wanted == Wanted::per_atom) energies_.fill(exec, atoms.count, 0), virials_.fill(exec, 6 * atoms.count, 0);
    }
    if (added) added->add_forces(exec, atoms, cell_, now, wanted == Wanted::forces);
  }
  void sum_totals(const Exec& exec, Wanted wanted) {
    if (wanted == Wanted::forces) return;
    const ProfilingRegion region("potentia::md::totals");
    Reduction own;
    processes.attempt([&] {
      if (!has_field()) return;
      const ForceTotals part = field_->finish(exec);
      own.sums[0] = part.energy;
      std::copy(part.virial.begin(), part.virial.end(), &own.sums[1]);
      if (wanted == Wanted::virial || status_.atom_past_table) return;
      if (const auto atom = field_->check(exec).atom_past_table) own.first.note(*atom);
    });
    const Reduction all = processes.merged(own);
    field_totals_.energy = all.sums[0];
    std::copy_n(&all.sums[1], 6, field_totals_.virial.begin());
    if (all.first.found()) status_.atom_past_table = all.first.row;
    totals_ = field_totals_;
    if (!added) return;
    add_to_totals(added->sum_totals(exec, atoms));
    if (wanted == Wanted::per_atom) added->add_per_atom(exec, *energies_, *virials_);
  }

  /// Brings the forces and the totals up to date with the caller's force fields, which may have changed since the last
  /// evaluation of the totals. Returns whether they had. If it throws, the system is as it was.
  bool renew_added_forces(const Exec& exec) {
    if (!added) return false;
    const bool has_changed = added->renew_forces(exec, atoms, cell_, now);
    add_to_totals(added->totals());
    if (has_field() && added->fields.empty()) added.reset();
    return has_changed;
  }

  /// Forgets what a failed evaluation has found, and goes back to the status from before it.
  void forget_failure(const Exec& exec, const ForceStatus& before) {
    if (has_field()) discard_faults(exec, *field_);
    status_ = before;
  }

  /// Of the last evaluation that gave results per atom.
  Span<const double> energies() const { return *energies_; }
  Span<const double> virials() const { return *virials_; }

  /// These three give the atoms of this process's first share, in their first order.
  template <class Row>
  std::vector<Row> in_first_order(const Exec& exec, const double* rows) {
    constexpr int width = sizeof(Row) / sizeof(double);
    if (!reorders_atoms()) return copy_to_host(exec, reinterpret_cast<const Row*>(rows), atoms.count);
    return as_rows<Row>(sent_home(exec, copy_to_host(exec, rows, width * atoms.count), width));
  }
  virtual std::vector<Vec3> positions(const Exec& exec) { return atoms.x.to_host(exec); }
  ForceResults results(const Exec& exec) {
    evaluate(exec, Wanted::per_atom);
    return_ghosts_rows(exec, *energies_, *virials_);
    return {totals_, status_, in_first_order<Vec3>(exec, atoms.flat(atoms.f).data()),
            in_first_order<double>(exec, energies_.data()), in_first_order<Virial>(exec, virials_.data())};
  }

 protected:
  System(const Exec& exec, Processes<Exec>& among, std::unique_ptr<ForceField<Exec>> field, const Structure& share,
         double skin)
      : processes(among),
        field_(std::move(field)),
        needs_(field_ ? field_->needs() : FieldNeeds{endless_reach}),
        list_(share.cell, field_ ? needs_.reach : 1, skin, needs_.list),
        skin_(skin),
        cell_(share.cell),
        origin_(share.origin) {
    atoms.count = static_cast<Index>(share.positions.size());
    atoms.types.assign(exec, share.types);
    atoms.x.assign(exec, share.positions);
    atoms.f.resize(exec, atoms.count);
  }

  /// The largest displacements on any process since the list was built, with the cell's strain taken off.
  virtual neighbors::Displacements displacements(const Exec& exec, const Strain& strain) = 0;
  /// Builds the list, or else lets it follow the cell, and runs the force field's passes.
  virtual void find_forces(const Exec& exec, Wanted wanted, bool builds) = 0;
  /// Adds the ghosts' energies and their rows of [atom][6] to their owners', if the force field acts on ghosts.
  virtual void return_ghosts_rows(const Exec& /*exec*/, Span<double> /*energies*/, Span<double> /*virials*/) {}
  /// Takes a row of `width` values for each owned atom to the process whose share had that atom.
  virtual std::vector<double> sent_home(const Exec& /*exec*/, std::vector<double> rows, int /*width*/) { return rows; }

  /// Hands the force field the atoms, the list, and room for what is wanted: a row for each atom that has a force.
  void begin_passes(const Exec& exec, Wanted wanted) {
    ForceOutputs<Exec> outputs{atoms.rows(atoms.f)};
    outputs.virial = wanted >= Wanted::virial;
    outputs.energy = wanted >= Wanted::totals;
    if (wanted == Wanted::per_atom) {
      const Index rows = atoms.f.size();
      outputs.energies = energies_.resize(exec, rows);
      outputs.virials = row_major(virials_.resize(exec, 6 * rows).data(), rows, 6);
    }
    field_->begin(exec, atoms.rows(atoms.x), *atoms.types, list_.neighbors(), outputs, atoms.ids.data());
  }

  std::unique_ptr<ForceField<Exec>> field_;
  FieldNeeds needs_;
  NeighborList<Exec> list_;

 private:
  /// Of forces without a cutoff, in angstrom. A step of half this length is surely a fault.
  static constexpr double endless_reach = 2e6;

  void add_to_totals(const ForceTotals& more) {
    totals_.energy = field_totals_.energy + more.energy;
    for (int k = 0; k < 6; ++k) totals_.virial[k] = field_totals_.virial[k] + more.virial[k];
  }

  bool list_is_complete(const Exec& exec) {
    if (!has_list_) return false;
    const Strain strain(built_in_, cell_);
    const double room = strain.skin_left(reach(), skin_);
    if (room >= 0 && approach_ > room) approach_ = displacements(exec, strain).approach();
    return approach_ <= room;
  }

  double skin_;
  bool has_list_ = false;
  Index builds_ = 0;
  double approach_ = 0;  // no pair has closed in by more since the last build
  Cell cell_, built_in_;
  Vec3 origin_;
  ForceTotals field_totals_, totals_;
  ForceStatus status_;
  Buffer<Exec, double> energies_{"potentia::md::energies"}, virials_{"potentia::md::virials"};
};

}  // namespace potentia::detail::md
