// Cuts the Morton curve into one stretch for each rank, so that all get the same work.
#pragma once

#include <potentia/gravity/multipole/morton.hpp>
#include <potentia/gravity/multipole/tree.hpp>
#include <potentia/mpi/communicator.hpp>

namespace potentia::detail::mpi {

/// A particle's place along the curve. Particles at one point are in the order of their numbers, so a cut can part
/// them.
struct CurvePlace {
  gravity::MortonKey key;
  Index number;

  KOKKOS_FUNCTION bool operator<(const CurvePlace& other) const {
    // The axis that differs in the highest bit decides.
    std::uint64_t own = key.cell[0], others = other.key.cell[0];
    for (int c = 1; c < 3; ++c) {
      const std::uint64_t so_far = own ^ others, here = key.cell[c] ^ other.key.cell[c];
      const bool decides = (so_far < here) & (so_far < (so_far ^ here));
      own = decides ? key.cell[c] : own, others = decides ? other.key.cell[c] : others;
    }
    return (own < others) | ((own == others) & (number < other.number));
  }
};

/// How many of the sorted places are not after this one.
KOKKOS_INLINE_FUNCTION int places_up_to(const Span<const CurvePlace>& sorted, const CurvePlace& place) {
  int first = 0;
  for (int left = static_cast<int>(length(sorted)) + 1; left > 1; left -= left / 2)
    first += place < sorted(first + left / 2 - 1) ? 0 : left / 2;
  return first;
}

/// A rank's particles, on the curve through the particles of all ranks.
struct OnCurve {
  gravity::Bodies bodies;
  gravity::MortonGrid grid;
  Index first_number;

  KOKKOS_FUNCTION CurvePlace place(Index i) const {
    const auto x = [&](int c) { return bodies.position(i, c) * bodies.per_length; };
    return {grid.key(x(0), x(1), x(2)), first_number + i};
  }
  /// The place of a random particle from part k of `parts` equal ones.
  KOKKOS_FUNCTION CurvePlace drawn(Index k, Index parts) const {
    const Index begin = k * bodies.count() / parts, end = (k + 1) * bodies.count() / parts;
    return place(begin + static_cast<Index>(scramble(first_number + k) % (end - begin)));
  }
};

struct DrawCandidates : OnCurve {
  Span<CurvePlace> candidates;
  KOKKOS_FUNCTION void operator()(Index k) const { candidates(k) = drawn(k, length(candidates)); }
};

struct CountBetweenCandidates : OnCurve {
  Span<const CurvePlace> candidates;
  Index draws;
  Span<int> counts;
  KOKKOS_FUNCTION void operator()(Index k) const {
    Kokkos::atomic_add(&counts(places_up_to(candidates, drawn(k, draws))), 1);
  }
};

struct FindStretches : OnCurve {
  Span<const CurvePlace> cuts;
  Span<int> owners;
  KOKKOS_FUNCTION void operator()(Index i) const { owners(i) = places_up_to(cuts, place(i)); }
};

/// Sums the nodes' work over equal slices of the tree's slots. Integers make the sums independent of their order.
struct SliceWork {
  Span<const gravity::Node> nodes;
  Span<const float> work;
  Index slots;
  Span<std::uint64_t> slices;

  KOKKOS_FUNCTION void operator()(Index i) const {
    const Index middle = nodes(i).begin + nodes(i).count / 2;
    Kokkos::atomic_add(&slices(middle * length(slices) / slots), static_cast<std::uint64_t>(work(i)));
  }
};

template <class Exec>
class CurveDivision {
 public:
  /// There must be this many particles for each rank, so that none is left without.
  static constexpr Index fewest_for_a_rank = 16;

  explicit CurveDivision(Communicator& comm) : comm_(comm) {
    for (int rank = 1; rank < comm.size(); ++rank) shares_before_.push_back(static_cast<double>(rank) / comm.size());
  }

  /// Finds the rank of each own particle. `own` has the summary of all ranks' particles, and `counts` their numbers.
  Span<const int> divide(const Exec& exec, const gravity::Checked& own, const std::vector<Index>& counts) {
    const ProfilingRegion region("potentia::mpi::divide_curve");
    const OnCurve curve{own.bodies, gravity::MortonGrid(own),
                        std::accumulate(counts.begin(), counts.begin() + comm_.rank(), Index{0})};
    const auto total = static_cast<double>(std::accumulate(counts.begin(), counts.end(), Index{0}));
    const std::vector<CurvePlace> candidates = draw_candidates(exec, curve, total);
    places_.assign(exec, cuts_among(candidates, shares_before(exec, curve, candidates, total)));
    const Index n = own.bodies.count();
    for_each("potentia::mpi::find_stretches", exec, n, FindStretches{curve, *places_, owners_.resize(exec, n)});
    return owners();
  }
  Span<const int> owners() const { return *owners_; }

  /// Moves the next cuts to where this work, of the nodes of each rank's tree, would have been even.
  void learn(const Exec& exec, const gravity::Tree<Exec>& tree, Span<const float> work) {
    constexpr int slices = 32;
    for_each("potentia::mpi::slice_work", exec, tree.node_count(),
             SliceWork{tree.view().nodes, work, tree.point_count(), slices_.fill(exec, slices, 0)});
    std::vector<Slice> own;
    for (const std::uint64_t sum : slices_.to_host(exec))
      own.push_back({static_cast<double>(tree.point_count()) / slices, static_cast<double>(sum)});
    even_out(comm_.from_all_ranks(own));
  }

 private:
  struct Slice {
    double particles, work;
  };

  /// Places of particles from all ranks, in order.
  std::vector<CurvePlace> draw_candidates(const Exec& exec, const OnCurve& curve, double total) {
    const Index n = curve.bodies.count();
    const double wanted = greater(2048.0, 64.0 * comm_.size());
    const Index count = lesser(n, static_cast<Index>(std::ceil(wanted * static_cast<double>(n) / total)));
    for_each("potentia::mpi::draw_candidates", exec, count, DrawCandidates{curve, places_.resize(exec, count)});
    std::vector<CurvePlace> all = comm_.from_all_ranks(places_.to_host(exec));
    std::sort(all.begin(), all.end());
    return all;
  }

  /// The share of all particles that lies before each candidate, from a sample that gives a rank's count to 1%.
  std::vector<double> shares_before(const Exec& exec, const OnCurve& curve, const std::vector<CurvePlace>& candidates,
                                    double total) {
    const auto n = static_cast<double>(curve.bodies.count());
    const auto draws = static_cast<Index>(lesser(n, std::ceil(16384.0 * comm_.size() * n / total)));
    places_.assign(exec, candidates);
    for_each("potentia::mpi::count_between", exec, draws,
             CountBetweenCandidates{curve, *places_, draws, counts_.fill(exec, places_.size() + 1, 0)});
    std::vector<double> shares;
    for (const int count : counts_.to_host(exec))
      shares.push_back(count > 0 ? count * (n / static_cast<double>(draws)) / total : 0);
    comm_.sum(shares.data(), static_cast<Index>(shares.size()));
    std::partial_sum(shares.begin(), shares.end(), shares.begin());
    shares.pop_back();
    return shares;
  }

  /// Each rank gets at least one candidate, and so a particle.
  std::vector<CurvePlace> cuts_among(const std::vector<CurvePlace>& candidates,
                                     const std::vector<double>& before) const {
    std::vector<CurvePlace> cuts;
    std::size_t chosen = 0;
    for (const double wanted : shares_before_) {
      const std::size_t last = candidates.size() - (shares_before_.size() - cuts.size());
      for (++chosen; chosen < last && before[chosen] + before[chosen + 1] < 2 * wanted;) ++chosen;
      cuts.push_back(candidates[chosen]);
    }
    return cuts;
  }

  void even_out(std::vector<Slice> slices) {
    const auto sum = [&] {
      Slice all{0, 0};
      for (const Slice& slice : slices) all = {all.particles + slice.particles, all.work + slice.work};
      return all;
    };
    // No particle counts for less than half of the mean, which bounds a rank's memory.
    const double least = sum().work / sum().particles / 2;
    for (Slice& slice : slices) slice.work = greater(slice.work, least * slice.particles);
    const Slice all = sum();
    Slice before{0, 0};
    auto slice = slices.begin();
    for (int rank = 1; rank < comm_.size(); ++rank) {
      const double wanted = all.work * rank / comm_.size();
      for (; before.work + slice->work < wanted; ++slice)
        before = {before.particles + slice->particles, before.work + slice->work};
      shares_before_[rank - 1] =
          (before.particles + slice->particles * (wanted - before.work) / slice->work) / all.particles;
    }
  }

  Communicator& comm_;
  std::vector<double> shares_before_;  // of all particles, before each rank but the first
  Buffer<Exec, CurvePlace> places_{"potentia::mpi::curve_places"};
  Buffer<Exec, int> counts_{"potentia::mpi::curve_counts"}, owners_{"potentia::mpi::owners"};
  Buffer<Exec, std::uint64_t> slices_{"potentia::mpi::work_slices"};
};

}  // namespace potentia::detail::mpi
