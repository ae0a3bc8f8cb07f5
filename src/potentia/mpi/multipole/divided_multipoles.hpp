// The multipole method on ranks. Each sums one stretch of the space-filling curve, against its own tree and the parts
// of the others' trees that it needs.
#pragma once

#include <potentia/gravity/multipole/multipole_sum.hpp>
#include <potentia/mpi/divided_gravity.hpp>
#include <potentia/mpi/multipole/curve.hpp>
#include <potentia/mpi/multipole/round_trip.hpp>
#include <potentia/mpi/multipole/shared_sample.hpp>
#include <potentia/mpi/multipole/tree_exchange.hpp>

namespace potentia::detail::mpi {

/// What all ranks have given, and what any of them wants.
struct GravitySurvey {
  gravity::InputSummary summary;
  bool own_softening, wants_potential, wants_force, wants_jerk;

  void merge(const GravitySurvey& other) {
    summary.merge(other.summary);
    own_softening |= other.own_softening;
    wants_potential |= other.wants_potential, wants_force |= other.wants_force, wants_jerk |= other.wants_jerk;
  }
};

/// Of all ranks.
struct MultipoleTotals {
  double energy;
  Index coincident_pairs, particles_away;
};

template <class Exec>
class DividedMultipoles final : gravity::Peers<Exec> {
 public:
  DividedMultipoles(Communicator& comm, const GravityOptions& options) : comm_(comm), options_(options) {}

  /// Fills the outputs, unless the direct sum is faster or the tolerance cannot be reached.
  std::optional<MultipoleTotals> sum(const Exec& exec, const GravityCall& call, const gravity::Bodies& bodies,
                                     const GravitySurvey& all, gravity::Output out) {
    const std::vector<Index> counts = comm_.from_each_rank(bodies.count());
    total_ = std::accumulate(counts.begin(), counts.end(), Index{0});
    if (!multipoles_.pays(all.summary.massive, total_, false) ||
        total_ < comm_.size() * CurveDivision<Exec>::fewest_for_a_rank)
      return {};

    const gravity::Scales scales = all.summary.scales();
    gravity::Checked own{bodies, all.summary};
    own.bodies.scale(scales);
    const gravity::Checked held{trip_.send(exec, own.bodies, division_.divide(exec, own, counts), all.own_softening),
                                all.summary};
    const gravity::Request request{held, held, {++generation_, scales}, gravity::TargetKind::all, {}};
    if (!multipoles_.sum_with(exec, *this, request, all.wants_force, call.with_energy)) return {};

    out.factors[0] = gravity::factor_of(options_.G, scales, 1, 1);
    out.factors[1] = gravity::factor_of(options_.G, scales, 1, 2);
    if (all.wants_potential || all.wants_force)
      trip_.bring_back(exec, out, all.wants_force,
                       [&](const gravity::Output& here) { multipoles_.deliver(exec, here); });
    if (call.learns) division_.learn(exec, multipoles_.tree(), multipoles_.work());

    const auto numbers = comm_.merged(Sums<Index, 2>{{multipoles_.coincident_ends(exec), trip_.sent()}});
    if (!call.with_energy) return MultipoleTotals{0, numbers[0], numbers[1]};
    const double pair_sum = comm_.merged(Sums<double, 1>{{multipoles_.pair_sum(exec)}})[0];
    return MultipoleTotals{gravity::factor_of(options_.G, scales, 2, 1).times(-pair_sum), numbers[0] / 2, numbers[1]};
  }

  Span<const int> owners() const { return division_.owners(); }

 private:
  using Forest = gravity::Forest<Exec>;

  Index total() const override { return total_; }
  std::vector<double> summed(std::vector<double> values) override {
    comm_.sum(values.data(), static_cast<Index>(values.size()));
    return values;
  }
  std::vector<double> joined(const std::vector<double>& values) override { return comm_.from_all_ranks(values); }

  void graft_for_guess(const Exec& exec, Forest& forest) override {
    if (comm_.size() == 1) return;
    outlines_.choose(exec, forest.tree());
    graft(exec, forest,
          NeedOfGuess{outlines_.share(exec, forest.tree(), {}), forest.tree().view(), forest.multipoles()});
  }

  void graft_for_sum(const Exec& exec, Forest& forest, const gravity::Budgets& budgets) override {
    if (comm_.size() == 1) return;
    const OutlineView outlines = outlines_.share(exec, forest.tree(), budgets);
    const gravity::TreeView tree = forest.tree().view();
    if (tree.spline)
      graft(exec, forest, NeedOfSum<Exec, gravity::Spline>{outlines, tree, forest.multipoles(), budgets.leaf_opening});
    else
      graft(exec, forest, NeedOfSum<Exec, gravity::Plummer>{outlines, tree, forest.multipoles(), budgets.leaf_opening});
  }

  template <class Rule>
  void graft(const Exec& exec, Forest& forest, const Rule& rule) {
    trees_.exchange(exec, forest, essential_.find(exec, comm_, rule));
  }

  gravity::SharedSample share(const Exec& exec, const gravity::Points& points, const gravity::Sample& own) override {
    return samples_.share(exec, points, own);
  }
  void collect(const Exec& exec, const gravity::Sample& own, Span<gravity::FieldSum> sums) override {
    samples_.collect(exec, own, sums);
  }

  Communicator& comm_;
  const GravityOptions& options_;
  Index total_ = 0, generation_ = 0;
  gravity::MultipoleSum<Exec> multipoles_{options_};
  CurveDivision<Exec> division_{comm_};
  Mail<Exec> mail_{comm_};
  RoundTrip<Exec> trip_{comm_, mail_};
  Outlines<Exec> outlines_{comm_};
  EssentialNodes<Exec> essential_;
  TreeExchange<Exec> trees_{comm_, mail_};
  SampleExchange<Exec> samples_{comm_};
};

}  // namespace potentia::detail::mpi
