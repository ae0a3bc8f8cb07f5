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

  /// Whether forces() can sum the total virial without one for each atom. It cannot if only some pairs count by half.
  static bool can_sum_virial(const NeighborRows& rows, Index atoms) {
    return rows.listing != PairListing::half_newton_off || rows.owned == atoms;
  }

  template <int Kind, bool SumsVirial>
  void forces(const Exec& exec, bool needs_energy) {
    constexpr int width = 4 * tally_quads(Kind);
    virials_.resize(exec, pass_->partition.parts);
    pass_->data.tallies = tallies_.resize(exec, pass_->partition.places() * width).data();
    for_each("potentia::eam::forces", exec, pass_->partition.parts,
             HostForces<Model, Real, Kind, SumsVirial>{*pass_, needs_energy, virials_.data()});
    add_copies(exec, tallies(), width);
  }

  /// The total virial of the last forces() with SumsVirial. Waits.
  Sums<double, 6> summed_virial(const Exec& exec) const {
    wait_for(exec);
    const double share = pass_->is_half() ? 1 : 0.5;
    Sums<double, 6> total;
    for (Index part = 0; part < virials_.size(); ++part)
      for (int k = 0; k < 6; ++k) total[k] -= share * virials_.data()[part][k];
    return total;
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
  Buffer<Exec, Sums<double, 6>> virials_{"potentia::eam::part_virials"};
};

}  // namespace potentia::detail::eam
