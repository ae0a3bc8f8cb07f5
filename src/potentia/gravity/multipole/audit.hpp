// Measures the error of a finished sum on a sample of its targets, which are summed again with far smaller budgets.
// A target is drawn the more often, the weaker its field is than was expected, since that is where relative errors are
// large. Weighing each draw by the inverse of that chance gives the mean square over all targets.
#pragma once

#include <potentia/gravity/multipole/peers.hpp>

#include <algorithm>

namespace potentia::detail::gravity {

/// A finished sum, and the strengths that it assumed.
struct FinishedSum {
  TreeView targets;
  Span<const FieldSum> sums;
  Span<const Strength> strengths;
  bool with_force;
  ErrorScale error_scale;

  /// The chance of a draw is an integer, so that its sums do not depend on their order.
  static constexpr Index even_chance = 16;
  KOKKOS_FUNCTION Index chance(int leaf, int slot) const {
    const Strength assumed = strengths(leaf), found = error_scale(sums(slot));
    const double excess2 = greater(ratio2(assumed.potential, found.potential),
                                   with_force ? ratio2(assumed.acceleration, found.acceleration) : 0);
    return static_cast<Index>(even_chance * (1 + excess2));
  }
};

struct SampleAccelerations {
  Span<const FieldSum> sums;
  Span<double> sizes;
  KOKKOS_FUNCTION void operator()(Index i) const {
    const Index n = length(sums);
    const FieldSum sum = sums((i * n + static_cast<Index>(scramble(i) % n)) / length(sizes));
    sizes(i) = magnitude(sum[1], sum[2], sum[3]);
  }
};

/// One warp takes one node. There is one place more than there are nodes, for the total of the scan that follows.
template <class Exec>
struct SumChances : FinishedSum {
  Span<Index> chances;
  KOKKOS_FUNCTION void operator()(const Team<Exec>& team) const {
    const Warp<Exec> warp(team);
    const int i = team.league_rank();
    Index sum = 0;
    if (i < length(targets.nodes) && targets.nodes(i).children == 0) {
      const Node node = targets.nodes(i);
      for (int t = warp.lane(); t < node.count; t += warp.size) sum += chance(i, node.begin + t);
      sum = warp.sum(sum);
    }
    if (warp.lane() == 0) chances(i) = sum;
  }
};

/// A target that was drawn, and what the sum under audit gave it.
struct Draw {
  FieldSum found;
  double weight;
};

/// Draws the targets. The total chance is cut into equal parts, and each part gives one draw, by one warp.
template <class Exec>
struct DrawTargets : FinishedSum {
  using Chances = Index[leaf_room];

  Span<const Index> chances_before;
  int pass;
  Span<Draw> draws;
  Sample sample;

  KOKKOS_FUNCTION void operator()(const Team<Exec>& team) const {
    const Warp<Exec> warp(team);
    const Index i = team.league_rank();
    Index leaf = 0, end = length(targets.nodes);
    const Index part = chances_before(end) / length(draws);
    Index ticket = i * part + static_cast<Index>(scramble(i + pass * length(draws)) % part);
    while (end - leaf > 1) {
      const Index middle = (leaf + end) / 2;
      (chances_before(middle) <= ticket ? leaf : end) = middle;
    }
    ticket -= chances_before(leaf);
    const Node node = targets.nodes(leaf);
    Chances& chances = team_scratch<Chances>(team);
    for (int t = warp.lane(); t < node.count; t += warp.size)
      chances[t] = chance(static_cast<int>(leaf), node.begin + t);
    warp.barrier();
    if (warp.lane() > 0) return;
    int drawn = 0;
    while (chances[drawn] <= ticket && drawn + 1 < node.count) ticket -= chances[drawn++];
    const int slot = node.begin + drawn;
    const Index own = chances[drawn];
    draws(i) = {sums(slot), static_cast<double>(part) / static_cast<double>(own) / static_cast<double>(length(sums))};

    sample.set(i, targets.points, slot, error_scale(sums(slot)));
  }
};

/// Mean squares over all targets.
struct MeasuredErrors {
  double potential, acceleration;  // of the relative errors, in units of the tolerance
  double excess;                   // of the ratio of the assumed strength to the true one
};

/// Each draw's share of the measured errors.
struct CompareDraws : FinishedSum {
  Span<const Index> chances_before;
  Span<const Draw> draws;
  Span<const Node> sample;
  double tolerance;
  Span<MeasuredErrors> shares;

  KOKKOS_FUNCTION void operator()(Index i) const {
    const FieldSum found = draws(i).found, truth = sums(sample(i).begin);
    const Strength size = error_scale(truth);
    const double miss = with_force ? magnitude(found[1] - truth[1], found[2] - truth[2], found[3] - truth[3]) : 0;
    const double mean_chance =
        static_cast<double>(chances_before(length(targets.nodes))) / static_cast<double>(length(sums));
    shares(i) = {draws(i).weight * ratio2(fabs(found[0] - truth[0]) / tolerance, size.potential),
                 draws(i).weight * ratio2(miss / tolerance, size.acceleration),
                 (mean_chance / even_chance - 1) / static_cast<double>(length(draws))};
  }
};

/// With peers, which are otherwise null, the audit is of all their targets together.
template <class Exec>
class Audit {
 public:
  /// A device serves a thousand draws in the time of one.
  static Index draws_for(Index targets) {
    return lesser<Index>(targets, on_host<Exec> ? lesser<Index>(128 + targets / 2048, 1024) : 1024);
  }
  /// The most that the measured rms error may be, as a share of the tolerance. The margin covers the scatter of the
  /// measurement, and a 99th percentile of up to five times the rms.
  static double passing_error(Index targets) {
    return 0.7 / (1 + 5 / std::sqrt(static_cast<double>(draws_for(targets))));
  }

  /// Where forces cancel, errors count against 1% of the median acceleration. Waits.
  ErrorScale error_scale(const Exec& exec, const Span<const FieldSum>& sums, Peers<Exec>* peers) {
    const Index count = peers != nullptr ? ceil_div(1023 * length(sums), peers->total()) : 1023;
    for_each("potentia::gravity::median", exec, count, SampleAccelerations{sums, sizes_.resize(exec, count)});
    std::vector<double> sizes = sizes_.to_host(exec);
    if (peers != nullptr) sizes = peers->joined(sizes);
    const auto median = sizes.begin() + static_cast<Index>(sizes.size() / 2);
    std::nth_element(sizes.begin(), median, sizes.end());
    return {0.01 * *median};
  }

  /// Each pass draws other targets.
  Sample draw(const Exec& exec, const FinishedSum& finished, int pass, Peers<Exec>* peers) {
    const Index nodes = length(finished.targets.nodes), targets = length(finished.sums);
    for_each_warp("potentia::gravity::chances", exec, nodes + 1,
                  SumChances<Exec>{finished, chances_.resize(exec, nodes + 1)}, 0);
    exclusive_scan("potentia::gravity::chances", exec, *chances_);
    const Index draws = peers != nullptr ? lesser(share_of_draws(exec, *peers), targets) : draws_for(targets);
    Sample sample{nodes_.resize(exec, draws), cells_.resize(exec, draws), strengths_.resize(exec, draws)};
    for_each_warp("potentia::gravity::draw", exec, draws,
                  DrawTargets<Exec>{finished, *chances_, pass, draws_.resize(exec, draws), sample},
                  scratch_bytes<typename DrawTargets<Exec>::Chances>);
    return sample;
  }

  /// Compares the sample's first sums with the accurate ones that have replaced them. Waits.
  MeasuredErrors measure(const Exec& exec, const FinishedSum& finished, double tolerance, Peers<Exec>* peers) {
    for_each("potentia::gravity::compare", exec, draws_.size(),
             CompareDraws{finished, *chances_, *draws_, *nodes_, tolerance, shares_.resize(exec, draws_.size())});
    MeasuredErrors sum{0, 0, 0};
    for (const MeasuredErrors& share : shares_.to_host(exec))
      sum = {sum.potential + share.potential, sum.acceleration + share.acceleration, sum.excess + share.excess};
    if (peers == nullptr) return sum;
    const double share = static_cast<double>(length(finished.sums)) / static_cast<double>(peers->total());
    const std::vector<double> all =
        peers->summed({share * sum.potential, share * sum.acceleration, share * sum.excess});
    return {all[0], all[1], all[2]};
  }

 private:
  /// In proportion to this process's chances. Waits.
  Index share_of_draws(const Exec& exec, Peers<Exec>& peers) const {
    const auto own = static_cast<double>(copy_to_host(exec, chances_.data() + chances_.size() - 1, 1)[0]);
    return static_cast<Index>(std::ceil(static_cast<double>(draws_for(peers.total())) * own / peers.summed({own})[0]));
  }

  Buffer<Exec, double> sizes_{"potentia::gravity::sampled_accelerations"};
  Buffer<Exec, Index> chances_{"potentia::gravity::chances"};
  Buffer<Exec, Draw> draws_{"potentia::gravity::draws"};
  Buffer<Exec, Node> nodes_{"potentia::gravity::drawn_nodes"};
  Buffer<Exec, Cell> cells_{"potentia::gravity::drawn_cells"};
  Buffer<Exec, Strength> strengths_{"potentia::gravity::drawn_strengths"};
  Buffer<Exec, MeasuredErrors> shares_{"potentia::gravity::drawn_errors"};
};

}  // namespace potentia::detail::gravity
