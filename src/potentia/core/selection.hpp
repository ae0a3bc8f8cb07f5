// The items that pass a test, listed in their order, for each of several groups.
#pragma once

#include <potentia/core/buffer.hpp>

namespace potentia::detail {

template <class Test>
struct SelectItems {
  Test test;
  Index items;
  Span<int> item_of, group_of;
  Span<Index> ends;

  KOKKOS_FUNCTION void operator()(Index flat, Index& before, bool is_final) const {
    const Index group = flat / items, item = flat - group * items;
    if (test(group, item)) {
      if (is_final && before < length(item_of)) {
        item_of(before) = static_cast<int>(item);
        group_of(before) = static_cast<int>(group);
      }
      ++before;
    }
    if (is_final && item + 1 == items) ends(group) = before;
  }
};

template <class Exec>
class Selection {
 public:
  /// Finds where test(group, item) holds. Returns the end of each group's run in items(). Waits.
  template <class Test>
  std::vector<Index> select(const Exec& exec, Index groups, Index items, const Test& test) {
    std::vector<Index> ends(groups);
    size_ = 0;
    while (groups * items > 0) {
      Kokkos::parallel_scan("potentia::select", range_of(exec, groups * items),
                            SelectItems<Test>{test, items, *item_of_, *group_of_, ends_.resize(exec, groups)});
      ends = ends_.to_host(exec);
      size_ = ends.back();
      if (size_ <= item_of_.size()) break;
      if (size_ >= INT32_MAX)
        fail("potentia: a rank would hold or send ", size_, " items; the limit is ", INT32_MAX - 1);
      item_of_.resize(exec, size_ + size_ / 8);
      group_of_.resize(exec, item_of_.size());
    }
    return ends;
  }

  Index size() const { return size_; }
  Span<int> items() const { return Span<int>(item_of_.data(), size_); }
  Span<int> groups() const { return Span<int>(group_of_.data(), size_); }

 private:
  Index size_ = 0;
  Buffer<Exec, int> item_of_{"potentia::selected_items"};
  Buffer<Exec, int> group_of_{"potentia::selected_groups"};
  Buffer<Exec, Index> ends_{"potentia::group_ends"};
};

}  // namespace potentia::detail
