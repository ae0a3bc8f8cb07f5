// What the multipole method needs of the other processes, when each holds a part of the particles.
#pragma once

#include <potentia/gravity/multipole/forest.hpp>
#include <potentia/gravity/multipole/strength.hpp>

namespace potentia::detail::gravity {

/// What decides which source nodes a pass accepts.
struct Budgets {
  Span<const Strength> strengths;  // of the own tree's nodes
  double allowance;                // the budget as a share of the strength
  bool with_force;
  double leaf_opening;  // as in Tuning
};

/// The targets that an audit has drawn, as leaves without parents, for a second and far more accurate sum.
struct Sample {
  Span<Node> nodes;
  Span<Cell> cells;
  Span<Strength> strengths;

  KOKKOS_FUNCTION void set(Index i, const Points& points, int slot, Strength strength) const {
    Cell cell{{}, {}, smallest_radius, 0};
    for (int c = 0; c < 4; ++c) cell.low[c] = cell.high[c] = points.coordinate(slot, c);
    nodes(i) = {slot, 1, 0, 0, -1, -1, -1};
    cells(i) = cell;
    strengths(i) = strength;
  }
};

/// The samples of all processes.
struct SharedSample : Sample {
  Points points;
  Span<const int> rows;  // among this process's sources, or -1
  Span<FieldSum> sums;   // for the field of this process's sources
};

/// Every call but total() is collective, and waits.
template <class Exec>
class Peers {
 public:
  virtual ~Peers() = default;

  /// The particles of all processes.
  virtual Index total() const = 0;
  virtual std::vector<double> summed(std::vector<double> values) = 0;
  /// The values of all processes, end to end.
  virtual std::vector<double> joined(const std::vector<double>& values) = 0;

  /// These two graft onto the forest what its own particles need of the other processes' trees.
  virtual void graft_for_guess(const Exec& exec, Forest<Exec>& forest) = 0;
  virtual void graft_for_sum(const Exec& exec, Forest<Exec>& forest, const Budgets& budgets) = 0;

  virtual SharedSample share(const Exec& exec, const Points& points, const Sample& own) = 0;
  /// Adds up the shared sample's sums over the processes, and puts those of the own draws in their slots.
  virtual void collect(const Exec& exec, const Sample& own, Span<FieldSum> sums) = 0;
};

}  // namespace potentia::detail::gravity
