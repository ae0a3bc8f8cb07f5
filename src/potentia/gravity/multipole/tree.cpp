// Builds a tree: sorts the particles, splits their ranges level by level, and measures the nodes.
#include <potentia/gravity/multipole/tree.hpp>

#include <potentia/gravity/multipole/morton.hpp>

namespace potentia::detail::gravity {

/// The key by which the particles are sorted.
struct MortonWords {
  Bodies bodies;
  MortonGrid grid;

  KOKKOS_FUNCTION std::uint32_t operator()(Index i, int word) const {
    const Index row = bodies.row(i);
    const auto x = [&](int c) { return bodies.position(row, c) * bodies.per_length; };
    return grid.key(x(0), x(1), x(2)).word(word);
  }
};

struct GatherPoints {
  Bodies bodies;
  Span<const std::uint64_t> entries;
  double *x[3], *masses, *softs;

  KOKKOS_FUNCTION void operator()(Index slot) const {
    const Index row = bodies.row(static_cast<std::uint32_t>(entries(slot)));
    for (int c = 0; c < 3; ++c) x[c][slot] = bodies.position(row, c) * bodies.per_length;
    if (masses != nullptr) masses[slot] = bodies.mass(row) * bodies.per_mass;
    if (softs != nullptr) softs[slot] = bodies.soft(bodies.softening(row));
  }
};

/// Points that are in order by the first `bits` of their keys.
struct SortedKeys {
  Points points;
  MortonGrid grid;
  int bits;

  KOKKOS_FUNCTION MortonKey key(Index slot) const {
    return grid.key(points.x[0][slot], points.x[1][slot], points.x[2][slot]);
  }

  /// Where the keys of a range first differ. A range that the keys cannot tell apart is halved.
  KOKKOS_FUNCTION int split(int begin, int end) const {
    const int bit = key(begin).shared_bits(key(end - 1));
    if (bit >= bits) return begin + (end - begin) / 2;
    for (--end; end - begin > 1;) {
      const int middle = begin + (end - begin) / 2;
      (key(middle).bit(bit) ? end : begin) = middle;
    }
    return end;
  }
};

/// Finds a long run of points that share their sorted bits, and which further bits would tell apart.
struct FindUnresolved : SortedKeys {
  int run;
  KOKKOS_FUNCTION void operator()(Index slot, FirstRow& found) const {
    const MortonKey own = key(slot);
    if (own.shared_bits(key(slot + run)) >= bits && own.shared_bits(key(slot + 1)) < MortonKey::bits) found.note(slot);
  }
};

/// Splits each node of a level up to three times. Each of the eight parts gets its begin and count, or stays empty.
struct SplitNodes : SortedKeys {
  const Node* level;
  int capacity;
  Span<Packet<int, 2>> parts;

  KOKKOS_FUNCTION void operator()(Index i) const {
    const Node& node = level[i / 8];
    int begin = node.begin, end = node.count > capacity ? begin + node.count : begin;
    for (int side = 4; side > 0; side /= 2) {
      const int middle = end - begin > capacity ? split(begin, end) : end;
      ((i & side) != 0 ? begin : end) = middle;
    }
    parts(i) = {{begin, end - begin}};
  }
};

/// A scan that makes nodes of the parts. It counts them in the lower half of its sum, and the branches in the upper.
struct AddChildren {
  Span<const Packet<int, 2>> parts;
  Span<Node> nodes;
  Span<int> branches;
  Index level_begin, level_end, first_branch;
  Span<Index> total;

  KOKKOS_FUNCTION void operator()(Index i, Index& before, bool is_final) const {
    int children = 0;
    for (int k = 0; k < 8; ++k) children += parts(8 * i + k)[1] > 0 ? 1 : 0;
    const Index first = level_end + (before & 0xffffffff), branch = first_branch + (before >> 32);
    if (children > 0) before += children + (Index{1} << 32);
    if (!is_final) return;
    if (level_begin + i + 1 == level_end) total(0) = before;
    if (children == 0 || first + children > length(nodes)) return;
    const int parent = static_cast<int>(level_begin + i);
    Node& node = nodes(parent);
    node.first_child = static_cast<int>(first), node.children = children, node.branch = static_cast<int>(branch);
    branches(branch) = parent;
    for (int k = 0, child = node.first_child; k < 8; ++k) {
      const Packet<int, 2> part = parts(8 * i + k);
      if (part[1] == 0) continue;
      nodes(child) = {part[0], part[1], 0, 0, parent, child + 1 < first + children ? child + 1 : node.next, -1};
      ++child;
    }
  }
};

struct PlantRoot {
  Span<Node> nodes;
  int count;
  KOKKOS_FUNCTION void operator()(Index /*i*/) const { nodes(0) = {0, count, 0, 0, -1, -1, -1}; }
};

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

/// Sorts by as few words of the keys as resolve the densest place, and returns the number of their bits.
template <class Exec>
int Tree<Exec>::sort(const Exec& exec, const Checked& given, int capacity) {
  const Bodies& bodies = given.bodies;
  const Index n = bodies.count();
  const bool has_mass = length(bodies.mass) > 0, has_soft = length(bodies.softening) > 0;
  entries_.resize(exec, n);
  double* const data = columns_.resize(exec, n * (3 + int{has_mass} + int{has_soft})).data();
  const GatherPoints gather{bodies,
                            *entries_,
                            {data, data + n, data + 2 * n},
                            has_mass ? data + 3 * n : nullptr,
                            has_soft ? data + columns_.size() - n : nullptr};
  view_.points = {{gather.x[0], gather.x[1], gather.x[2]},
                  gather.masses,
                  gather.softs,
                  bodies.soft(bodies.common_softening),
                  entries_.data()};
  const MortonGrid grid(given);
  for (const int words : {1, 2, 3, 5}) {
    radix_sort_(exec, *entries_, words, MortonWords{bodies, grid});
    for_each("potentia::gravity::gather", exec, n, gather);
    // A few leaves that overlap cost less than another sort.
    const FindUnresolved find{{view_.points, grid, 32 * words}, 4 * capacity};
    if (!reduce<FirstRow>("potentia::gravity::resolution", exec, n - find.run, find).found())
      return lesser(32 * words, MortonKey::bits);
  }
  return MortonKey::bits;
}

/// Returns the number of nodes, or more than `room` if they do not fit.
template <class Exec>
Index Tree<Exec>::link(const Exec& exec, const Checked& given, int capacity, int bits, Index room) {
  const SortedKeys keys{view_.points, MortonGrid(given), bits};
  nodes_.resize(exec, room);
  branches_.resize(exec, room);
  level_total_.resize(exec, 1);
  for_each("potentia::gravity::root", exec, 1, PlantRoot{*nodes_, static_cast<int>(given.bodies.count())});
  levels_.assign(1, 0);
  for (Index begin = 0, end = 1;;) {
    for_each("potentia::gravity::split", exec, 8 * (end - begin),
             SplitNodes{keys, nodes_.data() + begin, capacity, parts_.resize(exec, 8 * (end - begin))});
    Kokkos::parallel_scan("potentia::gravity::children", range_of(exec, end - begin),
                          AddChildren{*parts_, *nodes_, *branches_, begin, end, levels_.back(), *level_total_});
    const Index total = level_total_.to_host(exec)[0];
    if (total == 0) return end;
    levels_.push_back(levels_.back() + static_cast<int>(total >> 32));
    begin = end;
    end += total & 0xffffffff;
    if (end > room) return end;
  }
}

template <class Exec>
void Tree<Exec>::build(const Exec& exec, const Checked& given, int capacity) {
  const ProfilingRegion region("potentia::gravity::tree");
  const int bits = sort(exec, given, capacity);
  Index room = 64 + 4 * given.bodies.count() / capacity, count = 0;
  while ((count = link(exec, given, capacity, bits, room)) > room) {
    if (room == INT32_MAX) fail("potentia::Gravity: the tree needs more than ", INT32_MAX, " nodes");
    room = lesser<Index>(2 * room, INT32_MAX);
  }
  view_.nodes = nodes_.resize(exec, count);
  view_.branches = branches_.resize(exec, levels_.back());
  view_.cells = cells_.resize(exec, count);
  view_.spline = given.bodies.spline;
  ascend("potentia::gravity::cells", exec, MeasureCells{view_, *cells_});
}

#define POTENTIA_TREE(Exec) template class Tree<Exec>;
POTENTIA_FOR_EACH_SPACE(POTENTIA_TREE)

}  // namespace potentia::detail::gravity
