// Routes that ranks settle with their neighbours alone, so that the cost does not grow with the number of ranks.
#pragma once

#include <potentia/mpi/communicator.hpp>

#include <map>

namespace potentia::detail::mpi::domains {

/// How many elements go to each rank that gets any.
using Counts = std::map<int, std::int64_t>;

class NeighborRoutes {
 public:
  /// Each of these ranks, which are in rising order, must name this one in turn.
  void set_neighbors(const std::vector<int>& ranks) {
    one_each_ = {};
    for (const int rank : ranks) one_each_.out.push_back({rank, one_each_.sent(), 1});
    one_each_.in = one_each_.out;
    outgoing_.resize(ranks.size()), incoming_.resize(ranks.size());
  }

  /// A rank that has failed takes part too, since the others wait for it. So since the last Communicator::agree(),
  /// errors must have been kept by attempt(). The route may be used only after the next agree().
  Route route(Communicator& comm, const Counts& counts) {
    for (const Route::Leg& leg : one_each_.out) outgoing_[leg.first] = counts.count(leg.rank) ? counts.at(leg.rank) : 0;
    comm.start(one_each_, outgoing_.data(), incoming_.data(), sizeof(std::int64_t));
    comm.finish();
    Route way;
    comm.attempt([&] {
      for (const auto& [rank, k, one] : one_each_.out) {
        if (outgoing_[k] > 0) way.out.push_back({rank, way.sent(), outgoing_[k]});
        if (incoming_[k] > 0) way.in.push_back({rank, way.received(), incoming_[k]});
      }
    });
    return way;
  }

 private:
  Route one_each_;
  std::vector<std::int64_t> outgoing_, incoming_;
};

/// A route between any ranks.
inline Route route_among_all(Communicator& comm, const Counts& counts) {
  std::vector<std::int64_t> all(comm.size());
  for (const auto& [rank, count] : counts) all[rank] = count;
  return comm.route(all);
}

}  // namespace potentia::detail::mpi::domains
