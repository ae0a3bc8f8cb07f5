// A force field's passes on LAMMPS's atoms, and what their exchanges carry. It includes no LAMMPS header.
#pragma once

#include <lammps/copied_list.hpp>
#include <lammps/ghost_sides.hpp>
#include <potentia/neighbors/chosen_ghosts.hpp>
#include <potentia/neighbors/deformation.hpp>
#include <runtime/runtime.hpp>

namespace potentia::lammps {

/// Where a step's results go, beside the forces. Per-atom arrays are LAMMPS's, in host memory, or null.
struct Tallies {
  bool energy, virial;
  double *energies, *virials;
};

struct StepRequest {
  Tallies wanted;
  double scale;       ///< The factor on all results.
  bool adds;          ///< Whether the forces are added to LAMMPS's, or replace them.
  bool drops_ghosts;  ///< Whether LAMMPS would drop results on ghosts, as it does with `newton off`.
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

/// These two move the rows of one of the members' arrays from ghosts to their owners.
struct PackRows {
  Span<const int> members;
  const double* rows;
  Index columns;
  Span<double> buffer;
  KOKKOS_FUNCTION void operator()(Index i) const {
    for (Index k = 0; k < columns && members(i) != detail::no_atom; ++k)
      buffer(i * columns + k) = rows[members(i) * columns + k];
  }
};

struct AddRows {
  Span<const int> members;  // all different
  double* rows;
  Index columns;
  Span<const double> buffer;
  KOKKOS_FUNCTION void operator()(Index i) const {
    for (Index k = 0; k < columns && members(i) != detail::no_atom; ++k)
      rows[members(i) * columns + k] += buffer(i * columns + k);
  }
};

/// What goes from owners to their ghosts, or back. Buffers have `width` values for each member.
struct Exchange {
  int width = 0;
  std::function<void(Span<const int> members, Span<double> buffer)> pack;
  std::function<void(Span<const int> members, Span<const double> buffer)> unpack;
};

/// A step is first_pass(), the exchange of sums, the forward exchange, second_pass(), the reverse exchanges and
/// store().
template <class Exec>
class Evaluator : public runtime::Resource {
 public:
  Evaluator(std::unique_ptr<detail::ForceField<Exec>> field, const std::vector<std::string>& element_of_type)
      : field_(std::move(field)), needs_(field_->needs()), members_(exec_, element_of_type) {}

  double reach() const { return needs_.reach; }
  /// Chooses, for the lists to come, whether a pair with a ghost is computed on one side alone. Returns whether it is:
  /// the force field may decline.
  bool offer_pairs_once(bool is_offered) {
    field_->offer_pairs_once(is_offered);
    needs_ = field_->needs();
    return needs_.pairs_once();
  }
  /// These two are from the last list.
  Index atoms() const { return members_.atoms(); }
  Index owned_atoms() const { return owned_atoms_; }
  /// The ID of an atom whose density was past the table's end, if there was one since the last call. Throws as
  /// ForceField::check() does. Waits.
  std::optional<std::int64_t> check() { return field_->check(exec_).atom_past_table; }

  /// One of the next two must follow each of LAMMPS's reneighbourings. They wait.
  ///
  /// If the atoms include the ghosts, those stand for the periodic images, and the cell must be open. `sides` is read
  /// only if pairs are computed once.
  void build_list(const Atoms<Exec>& atoms, int group_bit, const Cell& cell, double skin, const GhostSides& sides) {
    members_.choose(exec_, atoms, group_bit);
    owned_atoms_ = atoms.owned;
    if (!own_list_ || skin != skin_) own_list_.emplace(Cell{}, needs_.reach, skin_ = skin, needs_.list);
    own_list_->set_cell(cell_ = cell);  // which makes it build
    leave_out_ghosts(sides);
    try {
      own_list_->update(exec_, members_.gather(exec_, atoms).first, members_.owned());
    } catch (const detail::AtomError& error) {
      throw error.renumbered(members_.ids().to_host(exec_)[error.atom()]);
    }
    neighbors_ = own_list_->neighbors();
    is_half_ = needs_.pairs_once();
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
    owned_atoms_ = atoms.owned;
    own_list_.reset();
    neighbors_ = copied_list_.copy(exec_, rows, members_, atoms.size(), listing);
    is_half_ = listing == PairListing::half;
  }

  void first_pass(const Atoms<Exec>& atoms, const StepRequest& request) {
    request_ = request;
    const Tallies& wanted = request.wanted;
    const Index receivers = acts_on_ghosts() ? members_.size() : members_.owned();
    const auto rows = [&](Buffer<Exec, double>& buffer, Index columns) {
      return detail::row_major(buffer.fill(exec_, receivers * columns, 0).data(), receivers, columns);
    };
    ForceOutputs<Exec> outputs{atoms.forces, {}, {}, request.adds, wanted.energy, wanted.virial};
    if (!writes_in_place()) outputs.forces = rows(forces_, 3);
    if (wanted.energies != nullptr) outputs.energies = energies_.fill(exec_, receivers, 0);
    if (wanted.virials != nullptr) outputs.virials = rows(virials_, 6);
    const auto [positions, types] = members_.gather(exec_, atoms);
    field_->begin(exec_, positions, types, *neighbors_, outputs, members_.ids().data());
    field_->copy(exec_, {0, members_.size()});
    field_->first_pass(exec_, {0, members_.owned()});
  }

  /// It goes from ghosts to owners, and has a width only if the first pass has left sums on ghosts.
  Exchange sums_exchange() {
    return {is_half_ ? needs_.forward_width : 0,
            [this](Span<const int> ghosts, Span<double> buffer) { field_->pack_sums(exec_, ghosts, buffer); },
            [this](Span<const int> owners, Span<const double> buffer) { field_->add_sums(exec_, owners, buffer); }};
  }

  Exchange forward_exchange() {
    return {needs_.forward_width,
            [this](Span<const int> owners, Span<double> buffer) { field_->pack(exec_, owners, buffer); },
            [this](Span<const int> ghosts, Span<const double> buffer) { field_->unpack(exec_, ghosts, buffer); }};
  }

  /// Waits only if a total is wanted.
  ForceTotals second_pass() {
    field_->second_pass(exec_, {0, members_.owned()});
    ForceTotals totals = field_->finish(exec_);
    totals.energy *= request_.scale;
    for (double& component : totals.virial) component *= request_.scale;
    return totals;
  }

  /// Those that take the results on ghosts to their owners, if LAMMPS will not.
  std::vector<Exchange> reverse_exchanges() {
    if (!empties_ghosts()) return {};
    std::vector<Exchange> exchanges{sum_of_rows(forces_.data(), 3)};
    if (request_.wanted.energies != nullptr && is_half_) exchanges.push_back(sum_of_rows(energies_.data(), 1));
    if (request_.wanted.virials != nullptr) exchanges.push_back(sum_of_rows(virials_.data(), 6));
    return exchanges;
  }

  /// Leaves the forces and the per-atom tallies in LAMMPS's arrays. Waits only for those tallies.
  void store(const Atoms<Exec>& atoms) {
    const bool stores_ghosts = acts_on_ghosts() && !empties_ghosts();
    const Index receivers = stores_ghosts ? members_.size() : members_.owned();
    const auto store = [&](const Buffer<Exec, double>& from, Index columns, decltype(atoms.forces) to) {
      detail::for_each("potentia::lammps::store_in_atoms", exec_, receivers,
                       StoreInAtoms{members_.atom_of(), detail::row_major(from.data(), receivers, columns), *to,
                                    request_.scale, request_.adds});
    };
    const auto hand_over = [&](const Buffer<Exec, double>& from, Index columns, double* to) {
      const Index count = stores_ghosts ? atoms.size() : atoms.owned;
      store(from, columns, detail::row_major(staged_values_.fill(exec_, count * columns, 0).data(), count, columns));
      to_host(to, staged_values_);
    };
    if (!writes_in_place()) store(forces_, 3, atoms.forces);
    if (request_.wanted.energies != nullptr) hand_over(energies_, 1, request_.wanted.energies);
    if (request_.wanted.virials != nullptr) hand_over(virials_, 6, request_.wanted.virials);
  }

  /// The members for a list or a range of LAMMPS's atoms, for the calls below.
  Span<const int> members_of(Span<const int> atoms) { return members_.of_list(exec_, atoms); }
  Span<const int> members_of(Index first, Index count) const { return members_.of_range(first, count); }
  Span<const int> members_of_host_list(const int* atoms, Index count) {
    return members_of(from_host(staged_atoms_, atoms, count));
  }

  /// An exchange's two calls, with a buffer in host memory. They wait. An atom that is no member gets zeros.
  void pack_to_host(const Exchange& exchange, Span<const int> members, double* buffer) {
    const Index count = length(members) * exchange.width;
    if (detail::on_host<Exec> && members_.are_all()) {
      exchange.pack(members, Span<double>(buffer, count));
      return detail::wait_for(exec_);
    }
    exchange.pack(members, staged_values_.fill(exec_, count, 0));
    to_host(buffer, staged_values_);
  }
  void unpack_from_host(const Exchange& exchange, Span<const int> members, const double* buffer) {
    exchange.unpack(members, from_host(staged_values_, buffer, length(members) * exchange.width));
    if (detail::on_host<Exec>) detail::wait_for(exec_);
  }

 private:
  using Space = typename Exec::memory_space;

  bool acts_on_ghosts() const { return needs_.acts_on_ghosts || is_half_; }
  bool empties_ghosts() const { return acts_on_ghosts() && request_.drops_ghosts; }
  bool writes_in_place() const { return members_.are_all() && request_.scale == 1 && !empties_ghosts(); }

  /// Pairs are computed once only on the host, so this can read the members in place.
  void leave_out_ghosts(const GhostSides& sides) {
    const Span<std::uint8_t> flags =
        left_out_.resize(exec_, needs_.pairs_once() ? members_.size() - members_.owned() : 0);
    const MemberAtoms atom_of = members_.atom_of();
    for (Index ghost = 0; ghost < length(flags); ++ghost)
      flags(ghost) = sides.is_left_to_owner(atom_of(members_.owned() + ghost));
    detail::neighbors::ChosenGhosts<Exec>::leave_out(*own_list_, flags);
  }

  Exchange sum_of_rows(double* rows, int columns) {
    return {
        columns,
        [this, rows, columns](Span<const int> ghosts, Span<double> buffer) {
          detail::for_each("potentia::lammps::pack_rows", exec_, length(ghosts),
                           PackRows{ghosts, rows, columns, buffer});
        },
        [this, rows, columns](Span<const int> owners, Span<const double> buffer) {
          detail::for_each("potentia::lammps::add_rows", exec_, length(owners), AddRows{owners, rows, columns, buffer});
        }};
  }

  template <class T>
  Span<const T> from_host(Buffer<Exec, T>& buffer, const T* values, Index count) {
    if (detail::on_host<Exec>) return Span<const T>(values, count);
    detail::copy_bytes<Space, Kokkos::HostSpace>(exec_, buffer.resize(exec_, count).data(), values, count * sizeof(T));
    detail::wait_for(exec_);
    return *buffer;
  }
  void to_host(double* values, const Buffer<Exec, double>& buffer) {
    detail::copy_bytes<Kokkos::HostSpace, Space>(exec_, values, buffer.data(), buffer.size() * sizeof(double));
    detail::wait_for(exec_);
  }

  Exec exec_;  // the default instance, on which LAMMPS queues its own kernels
  std::unique_ptr<detail::ForceField<Exec>> field_;
  detail::FieldNeeds needs_;
  Members<Exec> members_;
  Index owned_atoms_ = 0;
  StepRequest request_{};
  std::optional<NeighborList<Exec>> own_list_;
  Cell cell_;
  double skin_ = 0;
  CopiedList<Exec> copied_list_;
  std::optional<Neighbors<Exec>> neighbors_;
  bool is_half_ = false;  // whether the list has each pair once among all ranks
  Buffer<Exec, std::uint8_t> left_out_{"potentia::lammps::left_out"};
  Buffer<Exec, double> forces_{"potentia::lammps::forces"}, energies_{"potentia::lammps::energies"};
  Buffer<Exec, double> virials_{"potentia::lammps::virials"}, staged_values_{"potentia::lammps::staged_values"};
  Buffer<Exec, int> staged_atoms_{"potentia::lammps::staged_atoms"};
};

}  // namespace potentia::lammps
