// Sends each rank the nodes and particles that it needs of this rank's tree, and grafts on those that arrive.
#pragma once

#include <potentia/core/partition_point.hpp>
#include <potentia/mpi/grouping.hpp>
#include <potentia/mpi/multipole/essential_nodes.hpp>
#include <potentia/mpi/multipole/mail.hpp>

namespace potentia::detail::mpi {

/// A message holds the nodes, each followed by its moments, and then the particles. Links count from its start.
struct alignas(16) NodeRecord {
  gravity::Node node;
  gravity::Cell cell;
  gravity::Multipole multipole;

  KOKKOS_FUNCTION Packet<float, 4>* moments() { return reinterpret_cast<Packet<float, 4>*>(this + 1); }
};

struct TreeSize {
  Index nodes, points;
};

/// What the messages before one hold together. The values count only the messages of the present turn.
struct MessageStart {
  Index nodes, points, values;
};

struct Messages {
  Span<const MessageStart> starts;  // and then the end
  double* values;
  Index node_width, point_width;

  KOKKOS_FUNCTION bool has_turn(Index message) const { return starts(message + 1).values > starts(message).values; }
  KOKKOS_FUNCTION NodeRecord& record(Index message, Index node) const {
    return *reinterpret_cast<NodeRecord*>(values + starts(message).values + node * node_width);
  }
  KOKKOS_FUNCTION double* point(Index message, Index point) const {
    const Index nodes = starts(message + 1).nodes - starts(message).nodes;
    return values + starts(message).values + nodes * node_width + point * point_width;
  }
};

struct RankOfItem {
  Span<const EssentialNode> items;
  KOKKOS_FUNCTION int operator()(Index item) const { return items(item).rank; }
};

/// The items in the order in which they are sent.
struct SentItems {
  Span<const EssentialNode> items;
  Span<const std::uint64_t> order;
  Span<const gravity::Node> nodes;
  Span<int> places;
  Span<Index> points_before;  // by place, and then their total
};

struct CountSentPoints : SentItems {
  KOKKOS_FUNCTION void operator()(Index place) const {
    points_before(place) = 0;
    if (place == length(order)) return;
    const auto item = static_cast<Index>(order(place));
    places(item) = static_cast<int>(place);
    if (items(item).whole == item) points_before(place) = nodes(items(item).node).count;
  }
};

struct MeasureMessages {
  Span<const Index> first_places, points_before;
  Span<TreeSize> sizes;
  KOKKOS_FUNCTION void operator()(Index rank) const {
    const Index begin = first_places(rank), end = first_places(rank + 1);
    sizes(rank) = {end - begin, points_before(end) - points_before(begin)};
  }
};

struct PackTrees : SentItems {
  gravity::TreeView tree;
  Span<const gravity::Multipole> multipoles;
  gravity::MomentPackets moments;
  Messages messages;

  KOKKOS_FUNCTION void operator()(Index place) const {
    const EssentialNode item = items(order(place));
    if (!messages.has_turn(item.rank)) return;
    const MessageStart start = messages.starts(item.rank);
    const auto link = [&](int other) { return other < 0 ? -1 : static_cast<int>(places(other) - start.nodes); };
    gravity::Node node{0, 0, item.children > 0 ? link(item.first_child) : -1, item.children, -1, link(item.next), -1};
    if (item.whole >= 0) {
      const gravity::Node own = nodes(item.node);
      node.begin = static_cast<int>(points_before(places(item.whole)) - start.points) +
                   (own.begin - nodes(items(item.whole).node).begin);
      node.count = own.count;
      if (own.children == 0)
        for (int k = 0; k < own.count; ++k) pack_point(own.begin + k, messages.point(item.rank, node.begin + k));
    }
    NodeRecord& record = messages.record(item.rank, place - start.nodes);
    record = {node, tree.cells(item.node), multipoles(item.node)};
    for (int p = 0; p < moments.packets; ++p) record.moments()[p] = moments.at(item.node, p);
  }

  KOKKOS_FUNCTION void pack_point(int slot, double* to) const {
    for (int c = 0; c < 3; ++c) to[c] = tree.points.x[c][slot];
    to[3] = tree.points.masses[slot];
    if (messages.point_width > 4) to[4] = tree.points.softs[slot];
  }
};

struct UnpackTrees {
  Messages messages;
  gravity::GraftingSite site;

  KOKKOS_FUNCTION void operator()(Index arrival) const {
    const auto message = static_cast<int>(partition_point(
        0, length(messages.starts) - 1, [&](Index k) { return messages.starts(k + 1).nodes <= arrival; }));
    if (!messages.has_turn(message)) return;
    const MessageStart start = messages.starts(message);
    const int root = site.first_root + message, number = static_cast<int>(arrival - start.nodes);
    // The roots lie apart from the other nodes.
    const int before = site.first_node + static_cast<int>(start.nodes) - (message + 1);
    NodeRecord& record = messages.record(message, number);
    const gravity::Node sent = record.node;
    const int index = number == 0 ? root : before + number;
    gravity::Node& node = site.nodes(index);
    const int next = sent.next < 0 ? site.nodes(root).next : before + sent.next;
    node.begin = sent.count > 0 ? site.first_point + static_cast<int>(start.points) + sent.begin : site.no_point;
    node.count = sent.count, node.children = sent.children;
    node.first_child = sent.children > 0 ? before + sent.first_child : next;
    if (number > 0) node.next = next, node.parent = node.branch = -1;
    site.cells(index) = record.cell;
    site.multipoles(index) = record.multipole;
    for (int p = 0; p < site.moments.packets; ++p) site.moments.at(index, p) = record.moments()[p];
    if (sent.children > 0) return;
    for (int k = 0; k < sent.count; ++k) {
      const double* const from = messages.point(message, sent.begin + k);
      for (int c = 0; c < 4; ++c) site.columns[c][node.begin + k] = from[c];
      if (messages.point_width > 4) site.columns[4][node.begin + k] = from[4];
    }
  }
};

/// The most that any rank has.
struct LargestMail {
  Index values, own_points;
  void merge(const LargestMail& other) {
    values = greater(values, other.values), own_points = greater(own_points, other.own_points);
  }
};

template <class Exec>
class TreeExchange {
 public:
  TreeExchange(Communicator& comm, Mail<Exec>& mail) : comm_(comm), mail_(mail) {}

  /// Every rank gets at least the root of every other. Waits.
  void exchange(const Exec& exec, gravity::Forest<Exec>& forest, Span<const EssentialNode> items) {
    const ProfilingRegion region("potentia::mpi::exchange_trees");
    const gravity::TreeView& tree = forest.tree().view();
    node_width_ = static_cast<Index>(sizeof(NodeRecord) / sizeof(double)) + Index{2} * forest.moments().packets;
    point_width_ = tree.points.softs != nullptr ? 5 : 4;

    const Index count = length(items);
    grouping_.sort(exec, count, comm_.size(), RankOfItem{items});
    SentItems sent{items, grouping_.order(), tree.nodes, places_.resize(exec, count),
                   points_before_.resize(exec, count + 1)};
    for_each("potentia::mpi::count_points", exec, count + 1, CountSentPoints{sent});
    exclusive_scan("potentia::mpi::count_points", exec, sent.points_before);
    for_each("potentia::mpi::measure_messages", exec, comm_.size(),
             MeasureMessages{grouping_.first_places(), sent.points_before, sizes_.resize(exec, comm_.size())});
    const std::vector<TreeSize> going = sizes_.to_host(exec);
    std::vector<int> ranks(comm_.size());
    std::iota(ranks.begin(), ranks.end(), 0);
    const std::vector<TreeSize> coming = comm_.deliver(ranks, going);

    const MessageStart all = starts_of(coming, {}).back();
    const int turns = turns_for(greater(all.values, starts_of(going, {}).back().values), forest.tree().point_count());
    const gravity::GraftingSite site = forest.start_grafting(exec, comm_.size() - 1, all.nodes, all.points);
    sent.nodes = tree.nodes;  // they may have moved
    for (Turn turn{0, turns}; turn.number < turns; ++turn.number) {
      const std::vector<MessageStart> departures = starts_of(going, turn);
      std::vector<MessageStart> arrivals = starts_of(coming, turn);
      const Route route{legs_for(departures), legs_for(arrivals)};
      const Messages out = lay_out(exec, departures, mail_.outbox);
      for_each("potentia::mpi::pack_trees", exec, count,
               PackTrees{sent, tree, forest.multipoles(), forest.moments(), out});
      arrivals.erase(arrivals.begin() + comm_.rank());
      const Messages in = lay_out(exec, arrivals, mail_.inbox);
      mail_.exchange(exec, route, out.values, in.values, 1);
      for_each("potentia::mpi::unpack_trees", exec, all.nodes, UnpackTrees{in, site});
    }
    forest.finish_grafting(exec, site);
  }

 private:
  /// Two ranks exchange their trees in one of several turns. Neighbours along the curve, whose messages are the
  /// longest, fall into different turns.
  struct Turn {
    int number = 0, count = 1;
    bool is_of(int one, int other) const { return (one + other) % count == number; }
  };

  /// With more ranks, each gets more trees. In turns, these fit into about the room that the particles' mail has taken.
  /// Each turn also makes the ranks wait for each other, so there are at most four.
  int turns_for(Index values, Index own_points) {
    const LargestMail largest = comm_.merged(LargestMail{values, own_points});
    return static_cast<int>(lesser(ceil_div(largest.values, point_width_ * largest.own_points), Index{4}));
  }

  /// It is even, which keeps the records aligned.
  Index values_in(const TreeSize& size) const {
    return size.nodes * node_width_ + 2 * ceil_div(size.points * point_width_, 2);
  }

  std::vector<MessageStart> starts_of(const std::vector<TreeSize>& sizes, Turn turn) const {
    std::vector<MessageStart> starts{{0, 0, 0}};
    for (int rank = 0; rank < comm_.size(); ++rank) {
      const MessageStart last = starts.back();
      const Index values = turn.is_of(comm_.rank(), rank) ? values_in(sizes[rank]) : 0;
      starts.push_back({last.nodes + sizes[rank].nodes, last.points + sizes[rank].points, last.values + values});
    }
    return starts;
  }

  std::vector<Route::Leg> legs_for(const std::vector<MessageStart>& starts) const {
    std::vector<Route::Leg> legs;
    for (int rank = 0; rank < comm_.size(); ++rank)
      if (const Index values = starts[rank + 1].values - starts[rank].values; values > 0)
        legs.push_back({rank, starts[rank].values, values});
    return legs;
  }

  /// The last Messages no longer hold, but work that is queued on them is safe.
  Messages lay_out(const Exec& exec, const std::vector<MessageStart>& starts, Buffer<Exec, double>& box) {
    wait_for(exec);
    return {starts_.assign(exec, starts), box.resize(exec, starts.back().values).data(), node_width_, point_width_};
  }

  Communicator& comm_;
  Mail<Exec>& mail_;
  Index node_width_ = 0, point_width_ = 0;
  Grouping<Exec> grouping_;
  Buffer<Exec, int> places_{"potentia::mpi::item_places"};
  Buffer<Exec, Index> points_before_{"potentia::mpi::points_before"};
  Buffer<Exec, TreeSize> sizes_{"potentia::mpi::tree_sizes"};
  Buffer<Exec, MessageStart> starts_{"potentia::mpi::message_starts"};
};

}  // namespace potentia::detail::mpi
