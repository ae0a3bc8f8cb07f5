// An adaptive tree over particles or points. Each node holds a range of them in Morton order.
#pragma once

#include <potentia/core/sort.hpp>
#include <potentia/gravity/request.hpp>

namespace potentia::detail::gravity {

/// The most particles in a leaf, and that number rounded up to whole warps.
inline constexpr int leaf_capacity = 48, leaf_room = 64;

/// Each level of a tree uses up a bit of the particles' keys, or halves their number.
inline constexpr int most_levels = 192;

/// Radii are at least this, so that one can divide by them.
inline constexpr double smallest_radius = 0x1p-120;

/// The sorted particles, in scaled units. A particle's place among them is its slot.
struct Points {
  const double *x[3], *masses, *softs;  // the last two may be null
  double common_soft;
  const std::uint64_t* entries;

  KOKKOS_FUNCTION double mass(Index slot) const { return masses != nullptr ? masses[slot] : 0; }
  KOKKOS_FUNCTION double soft(Index slot) const { return softs != nullptr ? softs[slot] : common_soft; }
  KOKKOS_FUNCTION double coordinate(Index slot, int c) const { return c < 3 ? x[c][slot] : soft(slot); }
  /// The place in the caller's order.
  KOKKOS_FUNCTION Index index(Index slot) const { return static_cast<std::uint32_t>(entries[slot]); }
};

/// A branch has up to eight children, which lie side by side. The root is node 0.
/// A node from another process has a count of 0, unless all of its particles have come with it.
struct alignas(16) Node {
  int begin, count;
  int first_child, children;
  int parent;  // or -1
  int next;    // the node that follows this one and its descendants in a depth-first walk, or -1
  int branch;  // its number among the branches
};

/// The nodes of one level, and how many branches the levels above it have.
struct Level {
  Index begin, end, branches_above;
};

/// A node's extent. The fourth coordinate is `soft`.
struct alignas(16) Cell {
  double low[4], high[4];
  double radius;  // from the centre, as span() measures it
  double heaviest;

  KOKKOS_FUNCTION double centre(int c) const { return (low[c] + high[c]) / 2; }
  KOKKOS_FUNCTION bool is_point() const {
    return low[0] == high[0] && low[1] == high[1] && low[2] == high[2] && low[3] == high[3];
  }
};

/// What kernels see of a tree.
struct TreeView {
  Points points;
  Span<const Node> nodes;
  Span<const Cell> cells;
  Span<const int> branches;
  bool spline;

  /// The squared length of an offset. With Plummer's law, a difference in softening limits an expansion as a distance
  /// does.
  KOKKOS_FUNCTION double span2(const double (&d)[4]) const {
    return d[0] * d[0] + d[1] * d[1] + d[2] * d[2] + (spline ? 0 : fabs(d[3]));
  }
};

/// The arrays behind a view, to be written. The columns are x, y, z, the masses, and the softs or null.
struct TreeArrays {
  Span<Node> nodes;
  Span<Cell> cells;
  double* columns[5];
  Span<std::uint64_t> entries;
};

/// Within Exec's memory. Waits, so that the source may go away.
template <class Exec, class T>
void copy_values(const Exec& exec, T* to, const T* from, Index count) {
  copy_bytes<typename Exec::memory_space, typename Exec::memory_space>(exec, to, from, count * sizeof(T));
  wait_for(exec);
}

/// Buffer::resize(), but the first `kept` values stay.
template <class Exec, class T>
Span<T> resize_keeping(const Exec& exec, Buffer<Exec, T>& buffer, Index size, Index kept) {
  const Buffer<Exec, T> old = buffer;
  buffer.resize(exec, size);
  if (buffer.data() != old.data()) copy_values(exec, buffer.data(), old.data(), kept);
  return *buffer;
}

/// Calls the kernel's leaf() or branch() for a node.
template <class Kernel>
struct OnLeaves {
  Kernel kernel;
  Span<const Node> nodes;
  KOKKOS_FUNCTION void operator()(Index i) const {
    if (nodes(i).children == 0) kernel.leaf(static_cast<int>(i), nodes(i));
  }
};
template <class Kernel>
struct OnBranches {
  Kernel kernel;
  Span<const Node> nodes;
  const int* branches;
  KOKKOS_FUNCTION void operator()(Index i) const { kernel.branch(branches[i], nodes(branches[i])); }
};

/// For kernels with one thread for each node. Their loads are scattered and their threads are few, so small teams that
/// spread over the whole device are faster than large ones.
using OneWarp = ResidentTeams<device_warp_size, 1>;

template <class Exec>
class Tree {
 public:
  /// There must be at least one particle. Waits.
  void build(const Exec& exec, const Checked& given, int capacity);

  /// Makes the arrays of a tree with masses this long, and keeps what they hold. Older views no longer hold.
  TreeArrays lengthen(const Exec& exec, Index nodes, Index points);

  const TreeView& view() const { return view_; }
  Index point_count() const { return point_count_; }
  Index node_count() const { return length(view_.nodes); }
  /// The branches of level l are those from levels()[l] to levels()[l + 1].
  const std::vector<int>& levels() const { return levels_; }

  /// Visits every node, after its children.
  template <class Kernel>
  void ascend(const char* label, const Exec& exec, const Kernel& kernel) const {
    for_each_uneven<OneWarp>(label, exec, node_count(), OnLeaves<Kernel>{kernel, view_.nodes});
    ascend_branches(label, exec, kernel);
  }
  template <class Kernel>
  void ascend_branches(const char* label, const Exec& exec, const Kernel& kernel) const {
    for (std::size_t level = levels_.size() - 1; level-- > 0;)
      for_each<OneWarp>(label, exec, levels_[level + 1] - levels_[level],
                        OnBranches<Kernel>{kernel, view_.nodes, branches_.data() + levels_[level]});
  }

 private:
  int sort(const Exec& exec, const Checked& given, int capacity);
  Index link(const Exec& exec, const Checked& given, int capacity, int bits, Index room);

  TreeView view_{};
  Index point_count_ = 0, room_for_points_ = 0;
  Index stride_ = 0;  // of the columns
  std::vector<int> levels_;
  RadixSort<Exec> radix_sort_;
  Buffer<Exec, std::uint64_t> entries_{"potentia::gravity::tree_order"};
  Buffer<Exec, double> columns_{"potentia::gravity::tree_particles"};
  Buffer<Exec, Node> nodes_{"potentia::gravity::nodes"};
  Buffer<Exec, Cell> cells_{"potentia::gravity::cells"};
  Buffer<Exec, int> branches_{"potentia::gravity::branches"};
  Buffer<Exec, Packet<int, 2>> parts_{"potentia::gravity::node_parts"};
  Buffer<Exec, Level> level_table_{"potentia::gravity::levels"};
};

}  // namespace potentia::detail::gravity
