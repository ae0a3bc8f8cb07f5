// A rank's outline is the top of its tree, as boxes around its targets. Every rank gets all outlines, and judges by
// them what each other rank needs.
#pragma once

#include <potentia/core/partition_point.hpp>
#include <potentia/core/selection.hpp>
#include <potentia/gravity/multipole/peers.hpp>
#include <potentia/mpi/communicator.hpp>

namespace potentia::detail::mpi {

struct TargetBox {
  gravity::Cell cell;
  gravity::Strength budget;  // the least among its leaves
  double widest_leaf;        // the largest radius among them
  int first_child, next;     // within the outline, or -1
};

struct FindWidestLeaf {
  Span<const gravity::Cell> cells;
  Span<double> widest;

  KOKKOS_FUNCTION void leaf(int index, const gravity::Node& /*node*/) const { widest(index) = cells(index).radius; }
  KOKKOS_FUNCTION void branch(int index, const gravity::Node& node) const {
    double radius = 0;
    for (int k = 0; k < node.children; ++k) radius = greater(radius, widest(node.first_child + k));
    widest(index) = radius;
  }
};

/// An outline has the children of all nodes with more than `most` particles.
struct IsInOutline {
  Span<const gravity::Node> nodes;
  Index most;
  KOKKOS_FUNCTION bool operator()(Index /*group*/, Index i) const {
    return i == 0 || nodes(nodes(i).parent).count > most;
  }
};

struct DescribeBoxes {
  gravity::TreeView tree;
  Span<const int> chosen;
  Span<const double> widest;
  gravity::Budgets budgets;  // without strengths for the guess
  Span<TargetBox> boxes;

  KOKKOS_FUNCTION int box_of(int node) const {
    const Index box = partition_point(0, length(chosen) - 1, [&](Index k) { return chosen(k) < node; });
    return chosen(box) == node ? static_cast<int>(box) : -1;
  }

  KOKKOS_FUNCTION void operator()(Index k) const {
    const int index = chosen(k);
    const gravity::Node node = tree.nodes(index);
    const gravity::Strength budget =
        length(budgets.strengths) > 0
            ? gravity::budget_of(budgets.strengths(index), {budgets.allowance, budgets.allowance}, budgets.with_force)
            : gravity::Strength{};
    boxes(k) = {tree.cells(index), budget, widest(index), node.children > 0 ? box_of(node.first_child) : -1,
                box_of(node.next)};
  }
};

/// What kernels see of all ranks' outlines.
struct OutlineView {
  Span<const TargetBox> boxes;
  Span<const Index> first_boxes;

  /// Walks down a rank's outline, past the boxes that are content. Calls visit(box) for each smallest box that is not,
  /// until that returns true.
  template <class IsContent, class Visit>
  KOKKOS_FUNCTION void for_discontent(int rank, const IsContent& is_content, const Visit& visit) const {
    const TargetBox* const outline = &boxes(first_boxes(rank));
    for (int at = 0; at >= 0;) {
      const TargetBox& box = outline[at];
      const bool content = is_content(box);
      if (!content && box.first_child < 0 && visit(box)) return;
      at = !content && box.first_child >= 0 ? box.first_child : box.next;
    }
  }
};

template <class Exec>
class Outlines {
 public:
  explicit Outlines(Communicator& comm) : comm_(comm) {}

  /// Chooses the boxes of a new tree. With more ranks each has fewer, which bounds the memory that all take.
  void choose(const Exec& exec, const gravity::Tree<Exec>& tree) {
    const gravity::TreeView& view = tree.view();
    tree.ascend("potentia::mpi::widest_leaves", exec,
                FindWidestLeaf{view.cells, widest_.resize(exec, tree.node_count())});
    const Index parts = greater(16, lesser(256, 16384 / comm_.size()));
    chosen_.select(exec, 1, tree.node_count(), IsInOutline{view.nodes, tree.point_count() / parts});
    std::vector<Index> firsts = comm_.from_each_rank(chosen_.size());
    std::exclusive_scan(firsts.begin(), firsts.end(), firsts.begin(), Index{0});
    first_boxes_.assign(exec, firsts);
  }

  OutlineView share(const Exec& exec, const gravity::Tree<Exec>& tree, const gravity::Budgets& budgets) {
    const ProfilingRegion region("potentia::mpi::share_outlines");
    for_each("potentia::mpi::describe_boxes", exec, chosen_.size(),
             DescribeBoxes{tree.view(), chosen_.items(), *widest_, budgets, boxes_.resize(exec, chosen_.size())});
    boxes_.assign(exec, comm_.from_all_ranks(boxes_.to_host(exec)));
    return {*boxes_, *first_boxes_};
  }

 private:
  Communicator& comm_;
  Selection<Exec> chosen_;
  Buffer<Exec, double> widest_{"potentia::mpi::widest_leaves"};
  Buffer<Exec, TargetBox> boxes_{"potentia::mpi::outlines"};
  Buffer<Exec, Index> first_boxes_{"potentia::mpi::first_boxes"};
};

}  // namespace potentia::detail::mpi
