// What another rank needs of a source node, judged by that rank's outline.
#pragma once

#include <potentia/gravity/multipole/acceptance.hpp>
#include <potentia/gravity/multipole/tuning.hpp>
#include <potentia/mpi/multipole/outline.hpp>

namespace potentia::detail::mpi {

enum class Need {
  series,     ///< The node alone.
  children,   ///< Its children too, which are judged in turn.
  particles,  ///< All of its descendants and particles.
};

/// The point of a box that is nearest to a source, with the box's least softening.
KOKKOS_INLINE_FUNCTION gravity::Cell nearest_point(const gravity::Cell& box, const gravity::Multipole& source) {
  gravity::Cell point = box;
  for (int c = 0; c < 3; ++c) point.low[c] = point.high[c] = lesser(greater(source.centre[c], box.low[c]), box.high[c]);
  point.high[3] = box.low[3];
  return point;
}

/// The guess takes every node as a point mass. It does without the children of small nodes.
struct NeedOfGuess {
  OutlineView outlines;
  gravity::TreeView tree;
  Span<const gravity::Multipole> multipoles;

  KOKKOS_FUNCTION Need operator()(int rank, int index) const {
    const gravity::Multipole& source = multipoles(index);
    if (tree.nodes(index).count < 256 || !(source.mass > 0) || source.radius <= gravity::smallest_radius)
      return Need::series;
    const auto is_far = [&](const TargetBox& box) {
      const gravity::Cell point = nearest_point(box.cell, source);
      double r2 = 0;
      for (int c = 0; c < 3; ++c) r2 += (point.low[c] - source.centre[c]) * (point.low[c] - source.centre[c]);
      return !gravity::is_too_near_to_guess(source.radius * source.radius, r2);
    };
    Need need = Need::series;
    outlines.for_discontent(rank, is_far, [&](const TargetBox&) { return need = Need::children, true; });
    return need;
  }
};

/// The sum's result depends on one thing here: a node goes without its children only if every target accepts its
/// series. All else is for speed, so that the other rank can treat the node as it would treat one of its own.
template <class Exec, class Law>
struct NeedOfSum {
  OutlineView outlines;
  gravity::TreeView tree;
  Span<const gravity::Multipole> multipoles;
  double leaf_opening;

  /// Whether every group of that radius, with its centre in the box, accepts the series. The margins cover rounding.
  KOKKOS_FUNCTION static bool accepts(const TargetBox& box, const gravity::Multipole& source, double radius) {
    gravity::Cell point = nearest_point(box.cell, source);
    point.radius = greater(radius, 0.01 * source.radius);
    gravity::Group group(point, {0.99 * box.budget.potential, 0.99 * box.budget.acceleration});
    group.softest = 1.01 * greater(box.cell.high[3], source.soft);
    gravity::Interaction unused;
    return gravity::is_accepted<Law>(group, source, unused);
  }

  /// Groups that are larger than the source never open it.
  KOKKOS_FUNCTION static double opener_radius(const TargetBox& box, const gravity::Multipole& source) {
    return lesser(source.radius, box.cell.radius);
  }
  KOKKOS_FUNCTION bool is_small(int index) const { return tree.nodes(index).count < gravity::Work<Exec>::m2p; }
  /// A leaf that does not accept a large node takes it target by target. Of a small one, it takes the particles.
  KOKKOS_FUNCTION bool is_content(const TargetBox& box, int index) const {
    const gravity::Multipole& source = multipoles(index);
    return accepts(box, source, greater(opener_radius(box, source), is_small(index) ? box.widest_leaf : 0));
  }

  KOKKOS_FUNCTION Need operator()(int rank, int index) const {
    const gravity::Multipole& source = multipoles(index);
    const gravity::Node node = tree.nodes(index);
    // Particles at one place act as a single mass at any distance.
    if (!(source.mass > 0) || tree.cells(index).is_point()) return Need::series;
    const bool small = is_small(index);
    Need need = Need::series;
    outlines.for_discontent(
        rank, [&](const TargetBox& box) { return is_content(box, index); },
        [&](const TargetBox& box) {
          // The parent was opened for another box, and this one is unlikely to get so far.
          if (small && node.parent >= 0 && is_content(box, node.parent) &&
              accepts(box, source, opener_radius(box, source)))
            return false;
          const bool stays_closed = node.children == 0 || (small && source.radius <= leaf_opening * box.widest_leaf);
          need = stays_closed ? Need::particles : Need::children;
          return stays_closed || !small;
        });
    return need;
  }
};

}  // namespace potentia::detail::mpi
