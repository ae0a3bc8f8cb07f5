// Sorts items by the rank that they go to.
#pragma once

#include <potentia/core/partition_point.hpp>
#include <potentia/core/sort.hpp>

namespace potentia::detail::mpi {

template <class Group>
struct GroupWord {
  Group group;
  KOKKOS_FUNCTION std::uint32_t operator()(Index item, int /*word*/) const { return group(item); }
};

template <class Group>
struct FindFirstPlaces {
  Group group;
  Span<const std::uint64_t> order;
  Span<Index> first_places;

  KOKKOS_FUNCTION void operator()(Index wanted) const {
    first_places(wanted) =
        partition_point(0, length(order), [&](Index k) { return group(static_cast<Index>(order(k))) < wanted; });
  }
};

/// Items in the order of their groups, and within a group in their own.
template <class Exec>
class Grouping {
 public:
  /// group(item) is below `groups`. Returns the first place of each group, and then the end. Waits.
  template <class Group>
  std::vector<Index> sort(const Exec& exec, Index items, int groups, const Group& group) {
    radix_sort_(exec, order_.resize(exec, items), 1, GroupWord<Group>{group});
    for_each("potentia::mpi::first_places", exec, groups + 1,
             FindFirstPlaces<Group>{group, *order_, first_places_.resize(exec, groups + 1)});
    return first_places_.to_host(exec);
  }

  /// The item at each place.
  Span<const std::uint64_t> order() const { return *order_; }
  Span<const Index> first_places() const { return *first_places_; }

 private:
  RadixSort<Exec> radix_sort_;
  Buffer<Exec, std::uint64_t> order_{"potentia::mpi::grouped_items"};
  Buffer<Exec, Index> first_places_{"potentia::mpi::first_places"};
};

}  // namespace potentia::detail::mpi
