// Builds a tree: sorts the particles, splits their ranges level by level, and measures the nodes.
#include <potentia/gravity/multipole/tree.hpp>

#include <potentia/gravity/multipole/cells.hpp>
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
  /// Each step of the search reads `Probes` points at once.
  template <int Probes>
  KOKKOS_FUNCTION int split(int begin, int end) const {
    const int bit = key(begin).shared_bits(key(end - 1));
    if (bit >= bits) return begin + (end - begin) / 2;
    const int axis = bit % 3;
    const double* const x = axis == 0 ? points.x[0] : axis == 1 ? points.x[1] : points.x[2];
    const double low = axis == 0 ? grid.low[0] : axis == 1 ? grid.low[1] : grid.low[2];
    // The bit is clear at `begin`, and set at `end`.
    for (--end; end - begin > 1;) {
      const auto probe = [first = begin, width = Index{end - begin}](int k) {
        return first + static_cast<int>(width * k / (Probes + 1));
      };
      int clear = 0;
      for (int k = 1; k <= Probes; ++k) clear += (grid.cell(x[probe(k)] - low) << bit / 3 >> 63) == 0 ? 1 : 0;
      begin = probe(clear), end = probe(clear + 1);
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
template <class Exec>
struct SplitNodes : SortedKeys {
  Span<const Node> nodes;
  const Level* level;
  int capacity;
  Span<Packet<int, 2>> parts;

  KOKKOS_FUNCTION void operator()(Index i) const {
    constexpr int probes = vector_form<Exec> ? 1 : 7;
    if (level->begin + i / 8 >= level->end) return;
    const Node& node = nodes(level->begin + i / 8);
    int begin = node.begin, end = node.count > capacity ? begin + node.count : begin;
    for (int side = 4; side > 0; side /= 2) {
      const int middle = end - begin > capacity ? split<probes>(begin, end) : end;
      ((i & side) != 0 ? begin : end) = middle;
    }
    parts(i) = {{begin, end - begin}};
  }
};

/// A scan that makes nodes of the parts. It counts them in the lower half of its sum, and the branches in the upper.
/// It also describes the next level, which stays empty if it would not fit.
struct AddChildren {
  Span<const Packet<int, 2>> parts;
  Span<Node> nodes;
  Span<int> branches;
  Level* levels;  // this one and the next

  KOKKOS_FUNCTION void operator()(Index i, Index& before, bool is_final) const {
    const Level level = levels[0];
    int children = 0;
    if (level.begin + i < level.end)
      for (int k = 0; k < 8; ++k) children += parts(8 * i + k)[1] > 0 ? 1 : 0;
    const Index first = level.end + (before & 0xffffffff), branch = level.branches_above + (before >> 32);
    if (children > 0) before += children + (Index{1} << 32);
    if (!is_final) return;
    if (8 * (i + 1) == length(parts)) {
      const Index end = first + children;
      levels[1] = {end > length(nodes) ? end : level.end, end, level.branches_above + (before >> 32)};
    }
    if (children == 0 || first + children > length(nodes)) return;
    const int parent = static_cast<int>(level.begin + i);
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
  Span<Level> levels;
  int count;
  KOKKOS_FUNCTION void operator()(Index /*i*/) const {
    nodes(0) = {0, count, 0, 0, -1, -1, -1};
    levels(0) = {0, 1, 0};
  }
};

/// Sorts by as few words of the keys as resolve the densest place, and returns the number of their bits.
template <class Exec>
int Tree<Exec>::sort(const Exec& exec, const Checked& given, int capacity) {
  const Bodies& bodies = given.bodies;
  const Index n = bodies.count();
  const bool has_mass = length(bodies.mass) > 0, has_soft = length(bodies.softening) > 0;
  entries_.resize(exec, n);
  const Index stride = stride_ = greater(n, room_for_points_);
  double* const data = columns_.resize(exec, stride * (3 + int{has_mass} + int{has_soft})).data();
  const GatherPoints gather{bodies,
                            *entries_,
                            {data, data + stride, data + 2 * stride},
                            has_mass ? data + 3 * stride : nullptr,
                            has_soft ? data + columns_.size() - stride : nullptr};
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
  const Span<Level> table = level_table_.resize(exec, most_levels + 1);
  for_each("potentia::gravity::root", exec, 1, PlantRoot{*nodes_, table, static_cast<int>(given.bodies.count())});
  // On a device, the host queues as many levels as the last tree had, and only then waits. It does not know their
  // sizes, so each launch is as wide as its level can be.
  const int blind_levels = vector_form<Exec> ? 0 : static_cast<int>(levels_.size());
  if (!vector_form<Exec>) parts_.resize(exec, 8 * room);
  Index width = 1;
  for (int depth = 0;;) {
    for_each("potentia::gravity::split", exec, 8 * width,
             SplitNodes<Exec>{keys, *nodes_, table.data() + depth, capacity, parts_.resize(exec, 8 * width)});
    Kokkos::parallel_scan("potentia::gravity::children", range_of(exec, width),
                          AddChildren{*parts_, *nodes_, *branches_, table.data() + depth});
    width = lesser(8 * width, room);
    if (++depth < blind_levels) continue;
    const std::vector<Level> found = copy_to_host(exec, table.data(), depth + 1);
    const Level last = found.back();
    if (vector_form<Exec>) width = last.end - last.begin;
    if (last.begin < last.end) continue;
    levels_.assign(1, 0);
    for (const Level& level : found)
      if (level.branches_above > levels_.back()) levels_.push_back(static_cast<int>(level.branches_above));
    return last.end;
  }
}

template <class Exec>
void Tree<Exec>::build(const Exec& exec, const Checked& given, int capacity) {
  const ProfilingRegion region("potentia::gravity::tree");
  point_count_ = given.bodies.count();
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

template <class Exec>
TreeArrays Tree<Exec>::lengthen(const Exec& exec, Index nodes, Index points) {
  if (greater(nodes, points) > INT32_MAX)
    fail("potentia::mpi::Gravity: a rank would need more than ", INT32_MAX, " particles or nodes");
  const Index own_nodes = node_count(), own_points = point_count(), columns = columns_.size() / stride_;
  if (points > stride_) {
    const Buffer<Exec, double> old = columns_;
    room_for_points_ = points + points / 16;
    columns_.release();
    columns_.resize_exactly(exec, columns * room_for_points_);
    for (Index c = 0; c < columns; ++c)
      copy_values(exec, columns_.data() + c * room_for_points_, old.data() + c * stride_, own_points);
    stride_ = room_for_points_;
  }
  resize_keeping(exec, nodes_, nodes, own_nodes);
  resize_keeping(exec, cells_, nodes, own_nodes);
  resize_keeping(exec, entries_, points, own_points);

  const auto column = [&](Index c) { return c < columns ? columns_.data() + c * stride_ : nullptr; };
  view_.points = {{column(0), column(1), column(2)}, column(3), column(4), view_.points.common_soft, entries_.data()};
  view_.nodes = Span<const Node>(nodes_.data(), own_nodes);
  view_.cells = Span<const Cell>(cells_.data(), own_nodes);
  return {*nodes_, *cells_, {column(0), column(1), column(2), column(3), column(4)}, *entries_};
}

#define POTENTIA_TREE(Exec) template class Tree<Exec>;
POTENTIA_FOR_EACH_SPACE(POTENTIA_TREE)

}  // namespace potentia::detail::gravity
