// Launches the two passes on the host, with one part of the list for each thread.
#pragma once

#include <potentia/eam/host/passes.hpp>

#include <optional>

namespace potentia::detail::eam {

template <class Exec, class Model, class Real>
class HostTraversal {
 public:
  using Data = PassData<true, Model, Real>;

  static bool completes_atoms(const NeighborRows& /*rows*/) { return false; }

  Real* sums() const { return sums_.data(); }
  Real* tallies() const { return tallies_.data(); }
  void allow_cache(Index bytes) { allowed_cache_ = bytes; }

  /// Works on all rows, whatever the range. If the energy is expected, the cache keeps the pair energies too.
  void densities(const Exec& exec, const Data& data, AtomRange /*range*/, bool energy_expected) {
    Partition partition(threads_of(exec), data.rows.rows, data.sites.size);
    partition.page_table = page_table_.resize(exec, partition.parts * partition.pages).data();
    kept_.resize(exec, partition.parts);
    do {
      if (taken_ > pool_pages_) {
        pool_pages_ = taken_ + taken_ / 4 + partition.parts;
        cache_.release();  // which may now have to be smaller
      }
      const Index room = partition.rows_per_part * cache_bytes_per_row(data.rows);
      cache_.resize_exactly(exec, partition.parts * room);
      taken_ = 0;
      partition.taken = &taken_;
      partition.pool_pages = pool_pages_;
      pass_.emplace(HostPass<Model, Real>{data, partition, cache_.data(), room, kept_.data(), energy_expected});
      pass_->data.sums = sums_.resize(exec, partition.places() * sums_stride<Model, Real>).data();
      for_each("potentia::eam::densities", exec, partition.parts, HostDensities<Model, Real>{*pass_});
      wait_for(exec);
    } while (taken_ > pool_pages_);
    add_copies(exec, sums(), sums_stride<Model, Real>);
  }

  template <int Kind>
  void forces(const Exec& exec, const Data& /*data*/, AtomRange /*range*/, const ForceOutput& /*output*/,
              bool needs_energy) {
    constexpr int width = 4 * tally_quads(Kind);
    pass_->data.tallies = tallies_.resize(exec, pass_->partition.places() * width).data();
    for_each("potentia::eam::forces", exec, pass_->partition.parts,
             HostForces<Model, Real, Kind>{*pass_, needs_energy});
    add_copies(exec, tallies(), width);
  }

 private:
  /// The cache gets what a NeighborList, the model's records and the threads' copies leave of 810 bytes an atom. That
  /// holds the near pairs of a typical metal, and keeps a whole MD run within 1200 bytes an atom. allow_cache() raises
  /// it.
  Index cache_bytes_per_row(const NeighborRows& rows) const {
    constexpr Index sums = sums_stride<Model, Real> * sizeof(Real), quad = sizeof(Quad<Real>);
    const Index copies = pool_pages_ * Partition::page_size * (sums + tally_quads(with_virial) * quad);
    // Copies of under a megabyte are not worth a slower force pass.
    const Index others = sizeof(int) * length(rows.entries) + (copies > 1 << 20 ? copies : 0);
    const Index used = sums + record_quads<Model> * quad +
                       (rows.kind == NeighborRows::sorted ? others / greater<Index>(rows.rows, 1) : 0);
    constexpr Index most_in_use = 4096;  // by any usual potential
    return greater(810 - used * 17 / 16, lesser(allowed_cache_ / greater<Index>(rows.rows, 1), most_in_use));
  }

  void add_copies(const Exec& exec, Real* results, Index width) const {
    const Partition& partition = pass_->partition;
    if (taken_ > 0)
      for_each("potentia::eam::add_copies", exec, partition.pages,
               [=](Index page) { partition.add_copies(page, results, width); });
  }

  std::optional<HostPass<Model, Real>> pass_;  // of the last density pass
  int taken_ = 0;
  Index pool_pages_ = 0, allowed_cache_ = 0;
  Buffer<Exec, Real> sums_{"potentia::eam::sums"}, tallies_{"potentia::eam::tallies"};
  Buffer<Exec, int> page_table_{"potentia::eam::page_table"};
  Buffer<Exec, char> cache_{"potentia::eam::pair_cache"};
  Buffer<Exec, KeptPairs> kept_{"potentia::eam::kept_pairs"};
};

}  // namespace potentia::detail::eam
