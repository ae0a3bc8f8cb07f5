// One rank's brick: the atoms that it owns, interior ones first, and after them its ghosts.
#pragma once

#include <potentia/mpi/md/directions.hpp>
#include <potentia/mpi/md/workload.hpp>
#include <potentia/neighbors/bins.hpp>
#include <potentia/neighbors/displacements.hpp>
#include <potentia/neighbors/limits.hpp>
#include <potentia/neighbors/reduced_cell.hpp>

#include <numeric>
#include <utility>

namespace potentia::detail::mpi::domains {

using neighbors::Displacements;
using neighbors::Strain;

template <class Exec>
class Domain {
 public:
  /// The atoms are the share, and stay as they are until the first regroup(). `cell` is the system's, which may change.
  Domain(const Exec& exec, Communicator& comm, const Structure& share, const Cell& cell, const FieldNeeds& needs,
         double skin, md::AtomArrays<Exec>& atoms)
      : comm_(comm),
        transfer_(comm),
        atoms_(atoms),
        cell_(cell),
        basis_(cell),
        needs_(needs),
        range_(needs.reach + skin),
        migration_(comm, transfer_, routes_, atoms),
        halo_(comm, transfer_, routes_, atoms, needs) {
    const std::vector<Index> counts = comm.from_each_rank(atoms.count);
    std::partial_sum(counts.begin(), counts.end(), std::back_inserter(first_ids_));
    const Index first = first_ids_[comm.rank()];
    for_each("potentia::mpi::number_atoms", exec, atoms.count, NumberAtoms{atoms.ids.resize(exec, atoms.count), first});
    atoms.images.fill(exec, 3 * atoms.count, 0);

    const Mat3 inverse = dual(periodic_frame(basis_.of(cell)));
    neighbors::Bounds bounds;
    for (Index i = 0; i < atoms.count; ++i) bounds.include(project(inverse, share.positions[i]).data(), first + i);
    comm.merged(bounds).refuse_outside();
  }

  Halo<Exec>& halo() { return halo_; }
  Index interior() const { return migration_.interior(); }
  /// Since the last regroup().
  bool has_new_cell() const { return surveyed_in_ != cell_.vectors; }
  /// The vectors that images count.
  Matrix lattice() const { return Matrix(basis_.of(cell_).vectors); }
  /// Open along the divided axes.
  Cell local_cell() const {
    Cell local = basis_.of(cell_);
    for (int c = 0; c < 3; ++c) local.periodic[c] = local.periodic[c] && !bricks_.wraps[c];
    return local;
  }

  /// This rank's largest displacements since the last regroup(), with the cell's strain taken off.
  Displacements displacements(const Exec& exec, const Strain& strain) const {
    return reduce<Displacements>(
        "potentia::mpi::displacements", exec, atoms_.count,
        neighbors::MeasureDisplacements{*PositionsRef<Exec>(atoms_.rows(atoms_.x)), migration_.settled().x, strain});
  }

  /// Takes each atom to its owner, and makes the ghosts anew. No atom on any rank has moved by more than `farthest`
  /// since the last time. An error may be kept for the next Communicator::agree().
  void regroup(const Exec& exec, double farthest) {
    if (bricks_.cuts.empty()) return divide(exec, sample(exec, {}));
    if (has_new_cell()) comm_.together([&] { survey(exec); });
    migration_.run(exec, space_, *cuts_, farthest < range_);
    halo_.make(exec, space_.chart, migration_, lattice());
  }

  /// regroup() into new bricks. `list` is that of the present atoms, and `work` this rank's.
  void rebalance(const Exec& exec, const NeighborList<Exec>& list, double work) {
    Buffer<Exec, double> neighbors("potentia::mpi::neighbors");
    count_neighbors(exec, comm_, list, halo_, needs_, neighbors);
    std::vector<Sample> samples = sample(exec, *neighbors);
    scale_to(work, samples);
    divide(exec, samples);
  }

  /// Takes a row of `width` values for each owned atom to the rank whose share had it, and puts the rows in order.
  std::vector<double> sent_home(const Exec& exec, const std::vector<double>& rows, int width) {
    const std::vector<Index> own_ids = copy_to_host(exec, atoms_.ids.data(), atoms_.count);
    std::vector<int> homes;
    homes.reserve(own_ids.size());
    for (const Index id : own_ids)
      homes.push_back(
          static_cast<int>(std::upper_bound(first_ids_.begin(), first_ids_.end(), id) - first_ids_.begin() - 1));
    const std::vector<Index> ids = comm_.deliver(homes, own_ids);
    const std::vector<double> arrived = comm_.deliver(homes, rows, width);
    const Index first = first_ids_[comm_.rank()];
    std::vector<bool> is_home(first_ids_[comm_.rank() + 1] - first);
    std::vector<double> ordered(is_home.size() * width);
    for (std::size_t k = 0; k < ids.size(); ++k) {
      is_home[ids[k] - first] = true;
      std::copy_n(&arrived[k * width], width, &ordered[(ids[k] - first) * width]);
    }
    if (ids.size() != is_home.size() || std::count(is_home.begin(), is_home.end(), false) > 0)
      fail("potentia::mpi: an atom was lost or doubled");
    return ordered;
  }

 private:
  std::vector<Sample> sample(const Exec& exec, Span<const double> neighbors) const {
    constexpr double most_per_rank = 1 << 16;  // which find a rank's share to 0.4%
    if (comm_.size() == 1) return {};
    const auto all = static_cast<double>(greater<Index>(first_ids_.back(), 1));
    return sample_atoms(exec, atoms_, most_per_rank * comm_.size() / all, neighbors);
  }

  void divide(const Exec& exec, const std::vector<Sample>& samples) {
    const Bricks before = std::exchange(bricks_, bisect(comm_, basis_.of(cell_), range_, samples, bricks_));
    cuts_.assign(exec, bricks_.cuts);
    survey(exec);
    migration_.run(exec, space_, *cuts_, false);
    // While the bricks keep their arrangement, the links keep their directions, which the samples' work has allowed
    // for.
    if (needs_.pairs_once() && (bricks_.axes != before.axes || bricks_.origin != before.origin))
      comm_.together([&] {
        halo_.set_links(exec, space_.links);
        directions_.even_out(comm_, space_.links, halo_.select(exec, space_.chart, migration_));
        choose_links(exec);
      });
    halo_.make(exec, space_.chart, migration_, lattice());
  }

  /// Finds the brick's links in the present cell.
  void survey(const Exec& exec) {
    // Before the ghosts of such a system fill the memory.
    const double mean = neighbors::mean_neighbors(cell_, first_ids_.back(), range_);
    if (mean > 2 * neighbors::most_neighbors)
      fail("potentia::NeighborList: too many atoms lie within ", range_, " of each other, about ", mean,
           "; the limit is ", neighbors::most_neighbors, " (are the lengths in the right unit?)");
    space_ = surroundings(bricks_, basis_.of(cell_), range_, comm_.rank());
    routes_.set_neighbors(space_.neighbors);
    choose_links(exec);
    surveyed_in_ = cell_.vectors;
  }

  void choose_links(const Exec& exec) {
    std::vector<Link> links;
    for (const Link& link : space_.links)
      if (!needs_.pairs_once() || directions_.sends(link)) links.push_back(link);
    halo_.set_links(exec, links);
  }

  Communicator& comm_;
  Transfer<Exec> transfer_;
  NeighborRoutes routes_;
  md::AtomArrays<Exec>& atoms_;
  const Cell& cell_;
  neighbors::ReducedBasis basis_;
  FieldNeeds needs_;
  double range_;
  std::vector<Index> first_ids_{0};  // of each rank's share, and then the total
  Bricks bricks_;
  Buffer<Exec, Cut> cuts_{"potentia::mpi::cuts"};
  Directions directions_;
  Mat3 surveyed_in_{};  // the cell's vectors that `space_` was made for
  Surroundings space_{};
  Migration<Exec> migration_;
  Halo<Exec> halo_;
};

}  // namespace potentia::detail::mpi::domains
