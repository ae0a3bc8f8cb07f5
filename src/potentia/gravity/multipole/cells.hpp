// Measures the extent of each node of a tree, from the leaves up.
#pragma once

#include <potentia/gravity/multipole/tree.hpp>

namespace potentia::detail::gravity {

struct MeasureCells {
  TreeView tree;
  Span<Cell> cells;

  KOKKOS_FUNCTION void leaf(int index, const Node& node) const {
    Cell cell{};
    for (int c = 0; c < 4; ++c) cell.low[c] = cell.high[c] = tree.points.coordinate(node.begin, c);
    for (int slot = node.begin; slot < node.begin + node.count; ++slot) {
      for (int c = 0; c < 4; ++c) {
        const double x = tree.points.coordinate(slot, c);
        cell.low[c] = lesser(cell.low[c], x), cell.high[c] = greater(cell.high[c], x);
      }
      cell.heaviest = greater(cell.heaviest, tree.points.mass(slot));
    }
    double radius2 = 0;
    for (int slot = node.begin; slot < node.begin + node.count; ++slot) {
      double d[4];
      for (int c = 0; c < 4; ++c) d[c] = tree.points.coordinate(slot, c) - cell.centre(c);
      radius2 = greater(radius2, tree.span2(d));
    }
    cell.radius = greater(sqrt(radius2), smallest_radius);
    cells(index) = cell;
  }

  KOKKOS_FUNCTION void branch(int index, const Node& node) const {
    Cell cell = cells(node.first_child);
    for (int k = 1; k < node.children; ++k) {
      const Cell& child = cells(node.first_child + k);
      for (int c = 0; c < 4; ++c)
        cell.low[c] = lesser(cell.low[c], child.low[c]), cell.high[c] = greater(cell.high[c], child.high[c]);
      cell.heaviest = greater(cell.heaviest, child.heaviest);
    }
    double d[4], by_children = 0;
    for (int k = 0; k < node.children; ++k) {
      const Cell& child = cells(node.first_child + k);
      for (int c = 0; c < 4; ++c) d[c] = child.centre(c) - cell.centre(c);
      by_children = greater(by_children, sqrt(tree.span2(d)) + child.radius);
    }
    for (int c = 0; c < 4; ++c) d[c] = greater(cell.high[c] - cell.centre(c), cell.centre(c) - cell.low[c]);
    cell.radius = greater(lesser(by_children, sqrt(tree.span2(d))), smallest_radius);
    cells(index) = cell;
  }
};

}  // namespace potentia::detail::gravity
