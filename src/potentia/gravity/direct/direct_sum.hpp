// The traversal that visits every pair.
#pragma once

#include <potentia/gravity.hpp>
#include <potentia/gravity/direct/ordering.hpp>
#include <potentia/gravity/request.hpp>

namespace potentia::detail::gravity {

struct SumArguments;

template <class Exec>
class DirectSum {
 public:
  explicit DirectSum(const GravityOptions& options) : options_(options) {}

  /// Queues the sum.
  void field(const Exec& exec, const Request& request);
  /// The sum of m_i m_j / s over all pairs of sources, in scaled units. Waits.
  double pair_sum(const Exec& exec, const Request& request);
  /// Those that the last call left out. Waits.
  Index coincident_pairs(const Exec& exec) const;

 private:
  SumArguments prepare(const Exec& exec, const Request& request, bool tiled);
  template <class Law, int Components, bool Tiled>
  Index launch(const Exec& exec, SumArguments a);
  template <int Components, bool Tiled>
  Index sum(const Exec& exec, const SumArguments& a);
  template <int Components>
  void sum_field(const Exec& exec, const SumArguments& a, bool tiled, const Output& out);

  const GravityOptions& options_;
  Stamp packed_for_;
  bool packed_in_tiles_ = false;
  Order source_order_{};
  Index counts_per_pair_ = 1;
  Ordering<Exec> source_ordering_, target_ordering_;
  Buffer<Exec, Body> packed_{"potentia::gravity::sources"};
  Buffer<Exec, Tile> source_tiles_{"potentia::gravity::source_tiles"};
  Buffer<Exec, Tile> target_tiles_{"potentia::gravity::target_tiles"};
  Buffer<Exec, double> partial_{"potentia::gravity::partial_sums"};
  Buffer<Exec, std::uint64_t> coincident_{"potentia::gravity::coincident"};
};

}  // namespace potentia::detail::gravity
