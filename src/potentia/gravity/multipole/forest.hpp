// The sources of a sum: a tree with its moments and, on several ranks, parts of the other ranks' trees.
//
// Those parts are grafted onto the end of the tree's arrays. A crown of a few more branches joins them under one
// root, the grafted root, and a walk starts from that and from node 0.
#pragma once

#include <potentia/gravity/multipole/moments.hpp>

namespace potentia::detail::gravity {

/// Where the grafts go. The roots' nodes are there already, and tell which node follows each tree.
struct GraftingSite : TreeArrays {
  Span<Multipole> multipoles;
  MomentPackets moments;
  int first_root, first_node, first_point;
  /// A slot that is no particle's. A node without particles begins there.
  int no_point;
};

/// The entry of a grafted particle, which is no target's row.
inline constexpr std::uint64_t grafted_entry = UINT32_MAX;

template <class Exec>
class Forest {
 public:
  /// Builds the tree, and drops the moments and the grafts. Waits.
  void build(const Exec& exec, const Checked& given, int capacity);
  /// The upward pass for a series in 3 or 4 coordinates, unless it is done.
  void find_moments(const Exec& exec, int axes);

  /// Makes room for trees with so many nodes and particles in all, in place of the last grafts. Older views no longer
  /// hold. Waits.
  GraftingSite start_grafting(const Exec& exec, int trees, Index nodes, Index points);
  /// Gives the crown its cells and moments, once the grafts are in place.
  void finish_grafting(const Exec& exec, const GraftingSite& site);

  const Tree<Exec>& tree() const { return tree_; }
  /// With the grafts.
  TreeView view() const;
  Span<const Multipole> multipoles() const { return *multipoles_; }
  MomentPackets moments() const { return {moments_.data(), packets_}; }
  /// It is 0 without grafts.
  int grafted_root() const { return crown_levels_.empty() ? 0 : static_cast<int>(tree_.node_count()); }

 private:
  template <class Visit>
  void with_upward_pass(const Visit& visit);

  Tree<Exec> tree_;
  int axes_ = 0, packets_ = 0;
  /// The first node of each level of the crown, from the top. The last level is the grafts' roots.
  std::vector<int> crown_levels_;
  Buffer<Exec, Multipole> multipoles_{"potentia::gravity::multipoles"};
  Buffer<Exec, Packet<float, 4>> moments_{"potentia::gravity::moments"};
  Buffer<Exec, int> crown_branches_{"potentia::gravity::crown"};
};

}  // namespace potentia::detail::gravity
