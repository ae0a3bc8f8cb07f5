// The two passes on LAMMPS's atoms, with the exchanges between them. It includes no LAMMPS header.
#pragma once

#include <lammps/coefficients.hpp>
#include <lammps/copied_list.hpp>
#include <potentia/eam/stages.hpp>
#include <potentia/neighbors/deformation.hpp>
#include <runtime/runtime.hpp>

namespace potentia::lammps {

/// Where a step's results go, beside the forces. Per-atom arrays are LAMMPS's, in host memory, or null.
struct Tallies {
  bool energy, virial;
  double *energies, *virials;
};

/// Stores the members' rows of one array, times a factor, in their atoms' rows of another.
struct StoreInAtoms {
  MemberAtoms atom_of;
  Array<const double**> from;
  detail::EitherArray<double**, float**> to;
  double factor;
  bool adds;
  KOKKOS_FUNCTION void operator()(Index member) const {
    for (Index k = 0; k < length(from, 1); ++k) to.store(factor * from(member, k), adds, atom_of(member), k);
  }
};

/// What the owner of a ghost sends to it, or gets from it, or what is read out for other commands.
enum class Quantity { embedded, partial_density, density };

template <class Exec>
class Evaluator : public runtime::Resource {
 public:
  Evaluator(const TypeTables& tables, EamPrecision precision)
      : eam_(exec_, tables.potential, tables.element_names(), precision), members_(exec_, tables.element) {
    // An alloy with a long cutoff has more pairs than the usual cache holds. This is enough for a typical rank's atoms.
    detail::eam::EamStages<Exec>{eam_}.allow_cache(Index{256} << 20);
  }

  int width() const { return eam_.exchange_width(); }
  bool leaves_densities_on_ghosts() const { return listing_ == PairListing::half; }
  /// The ID of an atom whose density was past the table's end, if there was one since the last call. Throws as
  /// Eam::check() does. Waits.
  std::optional<std::int64_t> check() { return eam_.check(exec_).atom_past_table; }

  /// One of the next two must follow each of LAMMPS's reneighbourings. They wait.
  ///
  /// If the atoms include the ghosts, those stand for the periodic images, and the cell must be open. The list holds
  /// a pair with a ghost on both sides, whatever the newton setting, and so it leaves nothing on ghosts.
  void build_list(const Atoms<Exec>& atoms, int group_bit, const Cell& cell, double skin) {
    members_.choose(exec_, atoms, group_bit);
    if (!own_list_ || skin != skin_) own_list_.emplace(Cell{}, eam_.cutoff(), skin_ = skin);
    own_list_->set_cell(cell_ = cell);  // which makes it build
    try {
      own_list_->update(exec_, members_.gather(exec_, atoms).first, members_.owned());
    } catch (const detail::AtomError& error) {
      throw error.renumbered(members_.ids().to_host(exec_)[error.atom()]);
    }
    neighbors_ = own_list_->neighbors();
    listing_ = PairListing::half_newton_off;
  }

  /// For the steps between two calls of build_list().
  void follow_cell(const Cell& cell) {
    if (cell.vectors == cell_.vectors) return;
    detail::neighbors::ListDeformation<Exec>::deform(exec_, *own_list_, cell_ = cell);
    neighbors_ = own_list_->neighbors();
  }

  template <class Rows>
  void copy_list(const Atoms<Exec>& atoms, int group_bit, const Rows& rows, PairListing listing) {
    members_.choose(exec_, atoms, group_bit);
    own_list_.reset();
    neighbors_ = copied_list_.copy(exec_, rows, members_, atoms.size(), listing);
    listing_ = listing;
  }

  void densities(const Atoms<Exec>& atoms, const Tallies& wanted) {
    detail::eam::EamStages<Exec> stages{eam_};
    const auto [positions, types] = members_.gather(exec_, atoms);
    stages.begin(positions, types, *neighbors_, members_.ids().data());
    Outputs expected;
    expected.energy = wanted.energy || wanted.energies != nullptr;
    stages.expect(expected);
    stages.copy(exec_, {0, members_.size()});
    stages.densities(exec_, {0, members_.owned()});
  }

  /// The members for a list or a range of LAMMPS's atoms, for the calls below.
  Span<const int> members_of(Span<const int> atoms) { return members_.of_list(exec_, atoms); }
  Span<const int> members_of(Index first, Index count) const { return members_.of_range(first, count); }
  Span<const int> members_of_host_list(const int* atoms, Index count) {
    return members_of(from_host(staged_atoms_, atoms, count));
  }

  /// Buffers have width() values for each member.
  void pack(Quantity quantity, Span<const int> members, double* buffer) {
    const Span<double> values(buffer, length(members) * width());
    if (quantity == Quantity::embedded)
      eam_.pack(exec_, members, values);
    else if (quantity == Quantity::partial_density)
      eam_.pack_densities(exec_, members, values);
    else
      detail::eam::EamStages<Exec>{eam_}.read_densities(exec_, members, values);
  }
  void unpack(Quantity quantity, Span<const int> members, const double* buffer) {
    const Span<const double> values(buffer, length(members) * width());
    if (quantity == Quantity::embedded)
      eam_.unpack(exec_, members, values);
    else
      eam_.add_densities(exec_, members, values);
  }

  /// The same with a buffer in host memory. They wait. An atom that is no member gets zeros.
  void pack_to_host(Quantity quantity, Span<const int> members, double* buffer) {
    pack(quantity, members, staged_values_.fill(exec_, length(members) * width(), 0).data());
    to_host(buffer, staged_values_);
  }
  void unpack_from_host(Quantity quantity, Span<const int> members, const double* buffer) {
    unpack(quantity, members, from_host(staged_values_, buffer, length(members) * width()).data());
  }

  /// Adds `scale` times the forces to the members', or replaces those. Sets the per-atom tallies.
  /// Waits only if any tally is wanted.
  EamTotals forces(const Atoms<Exec>& atoms, const Tallies& wanted, double scale, bool adds) {
    const Index receivers = leaves_densities_on_ghosts() ? members_.size() : members_.owned();
    const auto rows = [&](Buffer<Exec, double>& buffer, Index columns) {
      return detail::row_major(buffer.fill(exec_, receivers * columns, 0).data(), receivers, columns);
    };
    const bool writes_in_place = members_.are_all() && scale == 1;
    Outputs outputs{atoms.forces, {}, {}, adds, wanted.energy, wanted.virial};
    if (!writes_in_place) outputs.forces = rows(forces_, 3);
    if (wanted.energies != nullptr) outputs.energies = energies_.fill(exec_, receivers, 0);
    if (wanted.virials != nullptr) outputs.virials = rows(virials_, 6);
    detail::eam::EamStages<Exec> stages{eam_};
    stages.forces(exec_, {0, members_.owned()}, outputs);
    EamTotals totals = stages.collect_unchecked(exec_, outputs);

    const auto store = [&](const Buffer<Exec, double>& from, Index columns, decltype(atoms.forces) to) {
      detail::for_each(
          "potentia::lammps::store_in_atoms", exec_, receivers,
          StoreInAtoms{members_.atom_of(), detail::row_major(from.data(), receivers, columns), *to, scale, adds});
    };
    const auto hand_over = [&](const Buffer<Exec, double>& from, Index columns, double* to) {
      const Index count = leaves_densities_on_ghosts() ? atoms.size() : atoms.owned;
      store(from, columns, detail::row_major(staged_values_.fill(exec_, count * columns, 0).data(), count, columns));
      to_host(to, staged_values_);
    };
    if (!writes_in_place) store(forces_, 3, atoms.forces);
    if (wanted.energies != nullptr) hand_over(energies_, 1, wanted.energies);
    if (wanted.virials != nullptr) hand_over(virials_, 6, wanted.virials);
    totals.energy *= scale;
    for (double& component : totals.virial) component *= scale;
    return totals;
  }

 private:
  using Outputs = typename Eam<Exec>::Outputs;
  using Space = typename Exec::memory_space;

  template <class T>
  Span<T> from_host(Buffer<Exec, T>& buffer, const T* values, Index count) {
    detail::copy_bytes<Space, Kokkos::HostSpace>(exec_, buffer.resize(exec_, count).data(), values, count * sizeof(T));
    detail::wait_for(exec_);
    return *buffer;
  }
  void to_host(double* values, const Buffer<Exec, double>& buffer) {
    detail::copy_bytes<Kokkos::HostSpace, Space>(exec_, values, buffer.data(), buffer.size() * sizeof(double));
    detail::wait_for(exec_);
  }

  Exec exec_;  // the default instance, on which LAMMPS queues its own kernels
  Eam<Exec> eam_;
  Members<Exec> members_;
  std::optional<NeighborList<Exec>> own_list_;
  Cell cell_;
  double skin_ = 0;
  CopiedList<Exec> copied_list_;
  std::optional<Neighbors<Exec>> neighbors_;
  PairListing listing_ = PairListing::full;
  Buffer<Exec, double> forces_{"potentia::lammps::forces"}, energies_{"potentia::lammps::energies"};
  Buffer<Exec, double> virials_{"potentia::lammps::virials"}, staged_values_{"potentia::lammps::staged_values"};
  Buffer<Exec, int> staged_atoms_{"potentia::lammps::staged_atoms"};
};

}  // namespace potentia::lammps
