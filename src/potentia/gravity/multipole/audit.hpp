// Measures the error of a finished sum against direct sums on a sample of its targets.
// A target is drawn the more often, the weaker its field is than was expected, since that is where relative errors are
// large. Weighing each draw by the inverse of that chance gives the mean square over all targets.
#pragma once

#include <potentia/gravity/direct/direct_sum.hpp>
#include <potentia/gravity/multipole/strength.hpp>

#include <algorithm>

namespace potentia::detail::gravity {

/// A finished sum, and the strengths that it assumed.
struct Outcome {
  TreeView targets;
  Span<const FieldSum> sums;
  Span<const Strength> strengths;
  bool with_force;
  Yardstick yardstick;

  /// The chance of a draw is an integer, so that its sums do not depend on their order.
  static constexpr Index even_chance = 16;
  KOKKOS_FUNCTION Index chance(int leaf, int slot) const {
    const Strength assumed = strengths(leaf), found = yardstick(sums(slot));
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

/// Has one place more than there are nodes, for the total of the scan that follows.
struct SumChances : Outcome {
  Span<Index> chances;
  KOKKOS_FUNCTION void operator()(Index i) const {
    Index sum = 0;
    if (i < length(targets.nodes) && targets.nodes(i).children == 0) {
      const Node node = targets.nodes(i);
      for (int slot = node.begin; slot < node.begin + node.count; ++slot) sum += chance(static_cast<int>(i), slot);
    }
    chances(i) = sum;
  }
};

struct Draw {
  int slot;
  double weight;
};

/// One draw from each of equal parts of the total chance.
struct DrawTargets : Outcome {
  Span<const Index> chances_before;
  Bodies bodies;
  int pass;
  Span<Draw> draws;
  Span<int> rows;

  KOKKOS_FUNCTION void operator()(Index i) const {
    Index leaf = 0, end = length(targets.nodes);
    const Index total = chances_before(end), part = total / length(draws);
    Index ticket = i * part + static_cast<Index>(scramble(i + pass * length(draws)) % part);
    while (end - leaf > 1) {
      const Index middle = (leaf + end) / 2;
      (chances_before(middle) <= ticket ? leaf : end) = middle;
    }
    ticket -= chances_before(leaf);
    int slot = targets.nodes(leaf).begin;
    Index own = 0;
    while ((own = chance(static_cast<int>(leaf), slot)) <= ticket) ticket -= own, ++slot;
    draws(i) = {slot, static_cast<double>(part) / static_cast<double>(own * length(sums))};
    rows(i) = static_cast<int>(bodies.row(targets.points.index(slot)));
  }
};

/// The weighed squares of each draw's errors, in units of the tolerance.
struct CompareDraws : Outcome {
  Span<const Draw> draws;
  Span<const FieldSum> exact;
  double tolerance;
  Span<Strength> squares;

  KOKKOS_FUNCTION void operator()(Index i) const {
    const FieldSum found = sums(draws(i).slot), truth = exact(i);
    const Strength size = yardstick(truth);
    const double miss = with_force ? magnitude(found[1] - truth[1], found[2] - truth[2], found[3] - truth[3]) : 0;
    // The direct sum has given the potential its sign.
    squares(i) = {draws(i).weight * ratio2(fabs(found[0] + truth[0]) / tolerance, size.potential),
                  draws(i).weight * ratio2(miss / tolerance, size.acceleration)};
  }
};

template <class Exec>
class Audit {
 public:
  static constexpr int draws = 128;

  /// Where forces cancel, errors count against 1% of the median acceleration. Waits.
  Yardstick yardstick(const Exec& exec, const Span<const FieldSum>& sums) {
    constexpr Index count = 1023;
    for_each("potentia::gravity::sample", exec, count, SampleAccelerations{sums, sizes_.resize(exec, count)});
    std::vector<double> sizes = sizes_.to_host(exec);
    std::nth_element(sizes.begin(), sizes.begin() + count / 2, sizes.end());
    return {0.01 * sizes[count / 2]};
  }

  /// The rms ratio of the assumed strengths to the true ones. Waits.
  double excess(const Exec& exec, const Outcome& outcome) {
    const Index nodes = length(outcome.targets.nodes);
    for_each("potentia::gravity::chances", exec, nodes + 1, SumChances{outcome, chances_.resize(exec, nodes + 1)});
    Kokkos::parallel_scan("potentia::gravity::chances", range_of(exec, nodes + 1), CountsToPlaces<Index>{*chances_});
    Index total = 0;
    copy_bytes<Kokkos::HostSpace, typename Exec::memory_space>(exec, &total, chances_.data() + nodes, sizeof(total));
    wait_for(exec);
    return std::sqrt(static_cast<double>(total) / static_cast<double>(Outcome::even_chance * length(outcome.sums)) - 1);
  }

  /// The larger of the rms errors of the potential and the acceleration, in units of the tolerance. It follows excess().
  /// Each pass draws other targets. Waits.
  double error(const Exec& exec, const Request& request, const Outcome& outcome, double tolerance, int pass) {
    for_each("potentia::gravity::draw", exec, draws,
             DrawTargets{outcome, *chances_, request.targets.bodies, pass, draws_.resize(exec, draws),
                         rows_.resize(exec, draws)});
    Request sample = request;
    sample.targets.bodies.indices = Array<const int*>(rows_.data(), Kokkos::LayoutStride(draws, 1));
    sample.targets.bodies.listed = true;
    if (sample.kind == TargetKind::all) sample.kind = TargetKind::listed;
    double* const exact = reinterpret_cast<double*>(exact_.fill(exec, draws, {}).data());
    sample.out = {};
    sample.out.potential = Array<double*>(exact, Kokkos::LayoutStride(draws, 4));
    if (outcome.with_force) sample.out.acceleration = Array<double**>(exact + 1, Kokkos::LayoutStride(draws, 4, 3, 1));
    direct_.field(exec, sample);
    for_each("potentia::gravity::compare", exec, draws,
             CompareDraws{outcome, *draws_, *exact_, tolerance, squares_.resize(exec, draws)});
    Strength sum{0, 0};
    for (const Strength& square : squares_.to_host(exec))
      sum = {sum.potential + square.potential, sum.acceleration + square.acceleration};
    return std::sqrt(greater(sum.potential, sum.acceleration));
  }

 private:
  GravityOptions in_double_;
  DirectSum<Exec> direct_{in_double_};
  Buffer<Exec, double> sizes_{"potentia::gravity::sampled_accelerations"};
  Buffer<Exec, Index> chances_{"potentia::gravity::chances"};
  Buffer<Exec, Draw> draws_{"potentia::gravity::draws"};
  Buffer<Exec, int> rows_{"potentia::gravity::drawn_rows"};
  Buffer<Exec, FieldSum> exact_{"potentia::gravity::drawn_fields"};
  Buffer<Exec, Strength> squares_{"potentia::gravity::drawn_errors"};
};

}  // namespace potentia::detail::gravity
