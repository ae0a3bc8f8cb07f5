// Memory that an object owns in its execution space, and copies to and from it.
#pragma once

#include <potentia/core/launch.hpp>

#include <string>
#include <vector>

namespace potentia::detail {

/// An uninitialised array whose allocation only ever grows, so that a repeated call allocates nothing.
template <class Exec, class T>
class Buffer {
 public:
  explicit Buffer(const char* label) : label_(label) {}

  /// Growing discards the contents.
  Span<T> resize(const Exec& exec, Index size) {
    if (size > length(storage_)) {
      storage_ = Storage();
      storage_ = Storage(Kokkos::view_alloc(exec, Kokkos::WithoutInitializing, std::string(label_)), size);
    }
    size_ = size;
    return **this;
  }

  Span<T> fill(const Exec& exec, Index size, const T& value) {
    const Span<T> span = resize(exec, size);
    for_each("potentia::fill", exec, size, Fill{span, value});
    return span;
  }

  /// Waits, so that `values` may go away.
  Span<T> assign(const Exec& exec, const std::vector<T>& values) {
    resize(exec, static_cast<Index>(values.size()));
    Kokkos::deep_copy(exec, in_use(), Kokkos::View<const T*, Kokkos::HostSpace, Unmanaged>(values.data(), size_));
    wait_for(exec);
    return **this;
  }

  /// Waits.
  std::vector<T> to_host(const Exec& exec) const {
    std::vector<T> values(size_);
    Kokkos::deep_copy(exec, Kokkos::View<T*, Kokkos::HostSpace, Unmanaged>(values.data(), size_), in_use());
    wait_for(exec);
    return values;
  }

  Span<T> operator*() const { return Span<T>(storage_.data(), size_); }
  T* data() const { return storage_.data(); }
  Index size() const { return size_; }

  /// The contents as a View that shares their ownership.
  Kokkos::View<T*, typename Exec::memory_space> shared() const {
    return Kokkos::subview(storage_, Kokkos::pair<Index, Index>(0, size_));
  }

  /// The contents as a row-major View in Exec's memory space.
  template <class Data, class... Extents>
  auto as(Extents... extents) const {
    return Kokkos::View<Data, Kokkos::LayoutRight, typename Exec::memory_space, Unmanaged>(data(), extents...);
  }

  struct Fill {
    Span<T> span;
    T value;
    KOKKOS_FUNCTION void operator()(Index i) const { span(i) = value; }
  };

 private:
  using Storage = Kokkos::View<T*, typename Exec::memory_space>;
  auto in_use() const { return as<T*>(size_); }

  const char* label_;
  Storage storage_;
  Index size_ = 0;
};

/// A row-major host copy of a rank-1 or rank-2 View, for checking it when a plan is built. Waits.
template <class Exec, class View>
std::vector<typename View::non_const_value_type> to_host(const Exec& exec, const View& view) {
  using T = typename View::non_const_value_type;
  const Index columns = int(View::rank) == 1 ? 1 : length(view, 1);
  const Index row_stride = view.stride(0);
  const Index column_stride = view.stride(int(View::rank) - 1);
  const T* from = view.data();
  Buffer<Exec, T> staging("potentia::staging");
  const Span<T> to = staging.resize(exec, length(view) * columns);
  for_each(
      "potentia::stage", exec, length(to),
      KOKKOS_LAMBDA(Index i) { to(i) = from[i / columns * row_stride + i % columns * column_stride]; });
  return staging.to_host(exec);
}

}  // namespace potentia::detail
