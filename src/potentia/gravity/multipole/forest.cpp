#include <potentia/gravity/multipole/forest.hpp>

#include <potentia/gravity/multipole/cells.hpp>

#include <numeric>

namespace potentia::detail::gravity {

/// The first node of each level of a crown over that many roots, and then its end.
inline std::vector<int> crown_levels(int first, int roots) {
  std::vector<int> levels{roots};
  while (levels.front() > 1) levels.insert(levels.begin(), (levels.front() + 7) / 8);
  levels.insert(levels.begin(), first);
  std::partial_sum(levels.begin(), levels.end(), levels.begin());
  return levels;
}

/// Each branch takes the next eight nodes of the level below. They are neighbours along the space-filling curve.
inline std::vector<Node> crown_nodes(const std::vector<int>& levels, int no_point) {
  const int first = levels.front();
  std::vector<Node> nodes(levels.back() - first, Node{no_point, 0, 0, 0, -1, -1, -1});
  for (std::size_t level = 0; level + 2 < levels.size(); ++level)
    for (int parent = levels[level]; parent < levels[level + 1]; ++parent) {
      Node& node = nodes[parent - first];
      node.first_child = levels[level + 1] + 8 * (parent - levels[level]);
      node.children = lesser(8, levels[level + 2] - node.first_child);
      for (int k = 0; k < node.children; ++k)
        nodes[node.first_child + k - first].next = k + 1 < node.children ? node.first_child + k + 1 : node.next;
    }
  return nodes;
}

template <class Exec>
void Forest<Exec>::build(const Exec& exec, const Checked& given, int capacity) {
  axes_ = 0;
  crown_levels_.clear();
  tree_.build(exec, given, capacity);
}

template <class Exec>
template <class Visit>
void Forest<Exec>::with_upward_pass(const Visit& visit) {
  if (packets_ == MomentTable<Expansion<3>>::packets)
    visit(UpwardPass<Expansion<3>>{view(), *multipoles_, {moments_.data()}});
  else
    visit(UpwardPass<Expansion<4>>{view(), *multipoles_, {moments_.data()}});
}

template <class Exec>
void Forest<Exec>::find_moments(const Exec& exec, int axes) {
  if (axes_ == axes) return;
  const ProfilingRegion region("potentia::gravity::upward_pass");
  axes_ = 0;
  crown_levels_.clear();
  packets_ = axes == 3 ? MomentTable<Expansion<3>>::packets : MomentTable<Expansion<4>>::packets;
  multipoles_.resize(exec, tree_.node_count());
  moments_.resize(exec, MomentPackets::size_for(tree_.node_count(), packets_));
  with_upward_pass([&](const auto& kernel) { tree_.ascend("potentia::gravity::p2m_m2m", exec, kernel); });
  axes_ = axes;
}

template <class Exec>
GraftingSite Forest<Exec>::start_grafting(const Exec& exec, int trees, Index nodes, Index points) {
  const int own_nodes = static_cast<int>(tree_.node_count()), no_point = static_cast<int>(tree_.point_count());
  const std::vector<int> levels = crown_levels(own_nodes, trees);
  const Index all_nodes = levels.back() + nodes - trees;
  crown_levels_.clear();
  const TreeArrays arrays = tree_.lengthen(exec, all_nodes, no_point + 1 + points);
  resize_keeping(exec, multipoles_, all_nodes, own_nodes);
  resize_keeping(exec, moments_, MomentPackets::size_for(all_nodes, packets_),
                 MomentPackets::size_for(own_nodes, packets_));

  const std::vector<Node> crown = crown_nodes(levels, no_point);
  copy_bytes<typename Exec::memory_space, Kokkos::HostSpace>(exec, arrays.nodes.data() + own_nodes, crown.data(),
                                                             crown.size() * sizeof(Node));
  const Span<std::uint64_t> entries(arrays.entries.data() + no_point, 1 + points);
  for_each("potentia::fill", exec, 1 + points, typename Buffer<Exec, std::uint64_t>::Fill{entries, grafted_entry});
  std::vector<int> branches(crown.size() - trees);
  std::iota(branches.begin(), branches.end(), own_nodes);
  crown_branches_.assign(exec, branches);
  crown_levels_.assign(levels.begin(), levels.end() - 1);
  return {arrays, *multipoles_, moments(), crown_levels_.back(), levels.back(), no_point + 1, no_point};
}

template <class Exec>
void Forest<Exec>::finish_grafting(const Exec& exec, const GraftingSite& site) {
  const auto ascend = [&](const auto& kernel) {
    using Kernel = OnBranches<std::decay_t<decltype(kernel)>>;
    for (std::size_t level = crown_levels_.size() - 1; level-- > 0;)
      for_each<OneWarp>("potentia::gravity::crown", exec, crown_levels_[level + 1] - crown_levels_[level],
                        Kernel{kernel, site.nodes, crown_branches_.data() + (crown_levels_[level] - grafted_root())});
  };
  ascend(MeasureCells{view(), site.cells});
  with_upward_pass(ascend);
}

template <class Exec>
TreeView Forest<Exec>::view() const {
  TreeView all = tree_.view();
  all.nodes = Span<const Node>(all.nodes.data(), multipoles_.size());
  all.cells = Span<const Cell>(all.cells.data(), multipoles_.size());
  return all;
}

#define POTENTIA_FOREST(Exec) template class Forest<Exec>;
POTENTIA_FOR_EACH_SPACE(POTENTIA_FOREST)

}  // namespace potentia::detail::gravity
