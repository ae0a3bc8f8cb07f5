// One rank's brick: the atoms that it owns, interior ones first, and after them its ghosts.
#pragma once

#include <potentia/core/selection.hpp>
#include <potentia/md/integrator.hpp>
#include <potentia/mpi/migration.hpp>
#include <potentia/mpi/transfer.hpp>
#include <potentia/neighbors/displacements.hpp>
#include <potentia/neighbors/limits.hpp>
#include <potentia/neighbors/reduced_cell.hpp>

#include <numeric>

namespace potentia::detail::mpi {

using md::AtomArrays;
using neighbors::Displacements;

template <class Exec>
class Domain {
 public:
  /// Holds the share as it is until the first regroup().
  Domain(const Exec& exec, Communicator& comm, const Structure& share, double range, int exchange_width,
         AtomArrays<Exec>& atoms)
      : comm_(comm), transfer_(comm), atoms_(atoms), width_(exchange_width) {
    const std::vector<Index> counts = comm.from_each_rank(static_cast<Index>(share.positions.size()));
    std::partial_sum(counts.begin(), counts.end(), std::back_inserter(first_ids_));
    const Index first = first_ids_[comm.rank()];
    atoms.load(exec, share, first);
    for_each("potentia::mpi::number_atoms", exec, atoms.count, NumberAtoms{atoms.ids.resize(exec, atoms.count), first});
    images_.fill(exec, 3 * atoms.count, 0);
    ranks_.resize(exec, atoms.count);

    const Cell cell = neighbors::reduced_cell(share.cell);
    const Bounds occupied = comm.merged(wrapped_bounds(cell, share.positions, first));
    occupied.refuse_outside();
    refuse_crowding(cell, range);
    space_ = decompose(cell, occupied, range, comm.rank(), comm.size());
    links_.assign(exec, space_.links);
  }

  Index total() const { return first_ids_.back(); }
  Index interior() const { return interior_; }
  const Cell& local_cell() const { return space_.local_cell; }

  /// Since the last regroup(), on this rank.
  Displacements displacements(const Exec& exec) const {
    return reduce<Displacements>(
        "potentia::mpi::displacements", exec, atoms_.count,
        neighbors::MeasureDisplacements{*PositionsRef<Exec>(atoms_.rows(atoms_.x)), *built_at_});
  }

  /// Takes each atom to its owner, and makes the ghosts anew.
  void regroup(const Exec& exec) {
    migrate(exec);
    const auto ends = halo_.select(exec, links_.size(), gathered_.size() - interior_,
                                   IsNeeded{*links_, fractions_.data() + 3 * interior_});
    std::vector<Index> counts(comm_.size());
    for (std::size_t k = 0; k < ends.size(); ++k) counts[space_.links[k].rank] += ends[k] - (k > 0 ? ends[k - 1] : 0);
    route_ = comm_.route(counts);
    make_room(exec, gathered_.size());
    for_each("potentia::mpi::scatter_atoms", exec, atoms_.count, ScatterAtoms{*gathered_, local_atoms(), *built_at_});
    for_each("potentia::mpi::pack_labels", exec, route_.sent(),
             PackLabels{halo_.items(), static_cast<int>(interior_), local_atoms(), *labels_out_});
    comm_.agree();
    transfer_.start(exec, route_, labels_out_.data(), labels_in_.data());
    finish(exec);
    start_positions(exec);
    finish(exec);
    for_each("potentia::mpi::unpack_labels", exec, route_.received(),
             UnpackLabels{*labels_in_, local_atoms(), *ghosts_});
  }

  /// These two start to refresh the ghosts, and finish() ends that.
  void start_positions(const Exec& exec) {
    for_each("potentia::mpi::pack_positions", exec, route_.sent(),
             PackPositions{halo_.items(), halo_.groups(), *links_, atoms_.flat(atoms_.x), atoms_.flat(positions_out_)});
    transfer_.start(exec, route_, positions_out_.data(), atoms_.x.data() + atoms_.count);
  }
  void start_embedded(const Exec& exec, Eam<Exec>& eam) {
    comm_.attempt([&] { eam.pack(exec, halo_.items(), *embedded_out_); });
    transfer_.start(exec, route_, embedded_out_.data(), embedded_in_.data(), width_);
  }
  void finish(const Exec& exec) { transfer_.finish(exec); }
  void unpack_embedded(const Exec& exec, Eam<Exec>& eam) { eam.unpack(exec, *ghosts_, *embedded_in_); }

  /// The owned atoms, at their true positions.
  std::vector<AtomState> owned_atoms(const Exec& exec) {
    moving_.select(exec, 1, atoms_.count, IsLeaving{*ranks_, -1});
    std::vector<AtomState> owned = selected(exec);
    for (AtomState& atom : owned)
      for (int v = 0; v < 3; ++v) atom.x[v] += space_.bricks.cell.combine(atom.image, v);
    return owned;
  }

  /// Takes records with an `id` and a `rank` to the ranks whose shares had those atoms, and puts them in order.
  template <class Record>
  std::vector<Record> sent_home(std::vector<Record> records) {
    for (Record& record : records)
      record.rank =
          static_cast<int>(std::upper_bound(first_ids_.begin(), first_ids_.end(), record.id) - first_ids_.begin() - 1);
    records = comm_.deliver(std::move(records));
    std::sort(records.begin(), records.end(), [](const Record& a, const Record& b) { return a.id < b.id; });
    const Index first = first_ids_[comm_.rank()];
    bool is_whole = static_cast<Index>(records.size()) == first_ids_[comm_.rank() + 1] - first;
    for (std::size_t i = 0; i < records.size(); ++i) is_whole &= records[i].id == first + static_cast<Index>(i);
    if (!is_whole) fail("potentia::mpi: an atom was lost or doubled");
    return records;
  }

 private:
  /// Before the ghosts of such a system fill the memory.
  void refuse_crowding(const Cell& cell, double range) const {
    if (const double mean = neighbors::mean_neighbors(cell, total(), range); mean > 2 * neighbors::most_neighbors)
      fail("potentia::NeighborList: too many atoms lie within ", range, " of each other, about ", mean,
           "; the limit is ", neighbors::most_neighbors, " (are the lengths in the right unit?)");
  }

  LocalAtoms local_atoms() const {
    return {atoms_.flat(atoms_.x), atoms_.flat(atoms_.v), *atoms_.ids, *images_, *atoms_.types, *ranks_, *arrivals_};
  }

  void gather(const Exec& exec, Span<double> fractions) {
    for_each("potentia::mpi::gather_atoms", exec, moving_.size(),
             GatherAtoms{local_atoms(), moving_.items(), space_.bricks.to_fractional,
                         gathered_.resize(exec, moving_.size()), fractions});
  }
  std::vector<AtomState> selected(const Exec& exec) {
    gather(exec, {});
    return gathered_.to_host(exec);
  }

  /// Leaves the atoms that now belong here in `gathered_`. The few that change rank go through the host.
  void migrate(const Exec& exec) {
    for_each("potentia::mpi::find_owners", exec, atoms_.count, FindOwners{space_.bricks, local_atoms()});
    moving_.select(exec, 1, atoms_.count, IsLeaving{*ranks_, comm_.rank()});
    arrivals_.assign(exec, comm_.deliver(selected(exec)));
    interior_ = moving_.select(exec, 2, atoms_.count + arrivals_.size(),
                               IsStaying{local_atoms(), space_.bricks.to_fractional, space_.interior, comm_.rank()})[0];
    gather(exec, fractions_.resize(exec, 3 * moving_.size()));
  }

  void make_room(const Exec& exec, Index owned) {
    const Index sent = route_.sent(), received = route_.received();
    atoms_.count = owned;
    atoms_.x.resize(exec, owned + received);
    atoms_.types.resize(exec, owned + received);
    atoms_.ids.resize(exec, owned + received);
    atoms_.v.resize(exec, owned);
    atoms_.f.resize(exec, owned);
    images_.resize(exec, 3 * owned);
    built_at_.resize(exec, 3 * owned);
    ranks_.fill(exec, owned, comm_.rank());
    ghosts_.resize(exec, received);
    positions_out_.resize(exec, sent);
    labels_out_.resize(exec, sent);
    labels_in_.resize(exec, received);
    embedded_out_.resize(exec, sent * width_);
    embedded_in_.resize(exec, received * width_);
    const std::size_t widest = greater(sizeof(Vec3), width_ * sizeof(double));
    transfer_.reserve(exec, sent * widest, received * widest);
  }

  Communicator& comm_;
  Transfer<Exec> transfer_;
  AtomArrays<Exec>& atoms_;
  Index width_;                      // of what the potential sends to each ghost
  std::vector<Index> first_ids_{0};  // of each rank's share, and then the total
  Decomposition space_{};
  Route route_;
  Index interior_ = 0;
  Selection<Exec> moving_, halo_;
  Buffer<Exec, Link> links_{"potentia::mpi::links"};
  Buffer<Exec, int> images_{"potentia::mpi::images"};
  Buffer<Exec, int> ranks_{"potentia::mpi::ranks"};
  Buffer<Exec, int> ghosts_{"potentia::mpi::ghosts"};
  Buffer<Exec, double> built_at_{"potentia::mpi::built_at"};
  Buffer<Exec, double> fractions_{"potentia::mpi::fractions"};
  Buffer<Exec, AtomState> arrivals_{"potentia::mpi::arrivals"};
  Buffer<Exec, AtomState> gathered_{"potentia::mpi::gathered"};
  Buffer<Exec, Vec3> positions_out_{"potentia::mpi::positions"};
  Buffer<Exec, GhostLabel> labels_out_{"potentia::mpi::labels"}, labels_in_{"potentia::mpi::labels"};
  Buffer<Exec, double> embedded_out_{"potentia::mpi::embedded"}, embedded_in_{"potentia::mpi::embedded"};
};

}  // namespace potentia::detail::mpi
