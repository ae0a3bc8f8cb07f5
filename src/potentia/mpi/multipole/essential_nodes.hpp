// Walks down this rank's tree for all other ranks at once, a level at a time, and lists the nodes that each needs.
#pragma once

#include <potentia/mpi/multipole/needs.hpp>

namespace potentia::detail::mpi {

/// A node that goes to a rank. The links name other such items, whose children lie side by side.
struct EssentialNode {
  int rank, node;
  int first_child, children;
  int next;   // as in a Node
  int whole;  // the highest item above it, or itself, that goes with all its particles; or -1
};

struct StartAtRoots {
  int home;
  Span<EssentialNode> items;
  KOKKOS_FUNCTION void operator()(Index i) const {
    items(i) = {static_cast<int>(i < home ? i : i + 1), 0, 0, 0, -1, -1};
  }
};

template <class Rule>
struct JudgeLevel {
  Rule need_of;
  Span<EssentialNode> items;
  Index first;
  Span<Index> children;  // with one place more, for the total of the scan that follows

  KOKKOS_FUNCTION void operator()(Index k) const {
    EssentialNode& item = items(first + k);
    const Need need = item.whole >= 0 ? Need::particles : need_of(item.rank, item.node);
    if (need == Need::particles && item.whole < 0) item.whole = static_cast<int>(first + k);
    children(k) = item.children = need == Need::series ? 0 : need_of.tree.nodes(item.node).children;
    if (k == 0) children(length(children) - 1) = 0;
  }
};

struct AddLevel {
  Span<const gravity::Node> nodes;
  Span<EssentialNode> items;
  Index first, end;
  Span<const Index> children_before;

  KOKKOS_FUNCTION void operator()(Index k) const {
    EssentialNode& item = items(first + k);
    item.first_child = static_cast<int>(end + children_before(k));
    for (int c = 0; c < item.children; ++c) {
      const int next = c + 1 < item.children ? item.first_child + c + 1 : item.next;
      items(item.first_child + c) = {item.rank, nodes(item.node).first_child + c, 0, 0, next, item.whole};
    }
  }
};

template <class Exec>
class EssentialNodes {
 public:
  /// Waits.
  template <class Rule>
  Span<const EssentialNode> find(const Exec& exec, const Communicator& comm, const Rule& rule) {
    const ProfilingRegion region("potentia::mpi::essential_nodes");
    Index first = 0, end = comm.size() - 1;
    for_each("potentia::mpi::start_at_roots", exec, end, StartAtRoots{comm.rank(), items_.resize(exec, end)});
    while (first < end) {
      const Index width = end - first;
      for_each_uneven<gravity::OneWarp>("potentia::mpi::judge_level", exec, width,
                                        JudgeLevel<Rule>{rule, *items_, first, children_.resize(exec, width + 1)});
      exclusive_scan("potentia::mpi::judge_level", exec, *children_);
      const Index next_end = end + copy_to_host(exec, children_.data() + width, 1)[0];
      if (next_end > INT32_MAX) fail("potentia::mpi::Gravity: a rank would send more than ", INT32_MAX, " nodes");
      gravity::resize_keeping(exec, items_, next_end, end);
      for_each("potentia::mpi::add_level", exec, width, AddLevel{rule.tree.nodes, *items_, first, end, *children_});
      first = end, end = next_end;
    }
    return *items_;
  }

 private:
  Buffer<Exec, EssentialNode> items_{"potentia::mpi::essential_nodes"};
  Buffer<Exec, Index> children_{"potentia::mpi::essential_children"};
};

}  // namespace potentia::detail::mpi
