// Memory that an object owns in its execution space, and copies to and from it.
#pragma once

#include <potentia/core/launch.hpp>

#include <cstring>
#include <memory>
#include <string>
#include <vector>

namespace potentia::detail {

/// Queues a copy between two memory spaces. On the host, Kokkos would run it on the default instance.
template <class To, class From, class Exec>
void copy_bytes(const Exec& exec, void* to, const void* from, std::size_t bytes) {
  if (bytes == 0) return;
  if constexpr (on_host<Exec>) {
    wait_for(exec);
    std::memcpy(to, from, bytes);
  } else {
    Kokkos::deep_copy(
        exec, Kokkos::View<char*, Kokkos::LayoutRight, To, Unmanaged>(static_cast<char*>(to), bytes),
        Kokkos::View<const char*, Kokkos::LayoutRight, From, Unmanaged>(static_cast<const char*>(from), bytes));
  }
}

/// A host copy of values in Exec's memory. Waits.
template <class Exec, class T, class Space = typename Exec::memory_space>
std::vector<T> copy_to_host(const Exec& exec, const T* from, Index count) {
  std::vector<T> values(count);
  copy_bytes<Kokkos::HostSpace, Space>(exec, values.data(), from, count * sizeof(T));
  wait_for(exec);
  return values;
}

/// An uninitialised array whose allocation only grows unless it is released, so that a repeated call allocates nothing.
template <class Exec, class T, class Space = typename Exec::memory_space>
class Buffer {
 public:
  explicit Buffer(const char* label) : label_(label) {}

  /// Growing discards the contents. It leaves some room, since counts of atoms and ghosts waver from build to build.
  /// On the host that room is free until it is touched; a device gets it from the second allocation on.
  Span<T> resize(const Exec& exec, Index size) {
    if (size > capacity()) resize_exactly(exec, on_host<Exec> || capacity() > 0 ? size + size / 16 : size);
    return resize_exactly(exec, size);
  }

  Span<T> resize_exactly(const Exec& exec, Index size) {
    if (size > capacity()) {
      release();
      storage_ = allocate(exec, size);
    }
    size_ = size;
    return **this;
  }

  void release() {
    size_ = 0;
    storage_ = Storage();
    plain_.reset();
  }

  Span<T> fill(const Exec& exec, Index size, const T& value) {
    const Span<T> span = resize(exec, size);
    for_each("potentia::fill", exec, size, Fill{span, value});
    return span;
  }

  /// Waits, so that `values` may go away.
  Span<T> assign(const Exec& exec, const std::vector<T>& values) {
    resize(exec, static_cast<Index>(values.size()));
    copy_bytes<Space, Kokkos::HostSpace>(exec, data(), values.data(), size_ * sizeof(T));
    wait_for(exec);
    return **this;
  }

  /// Waits.
  std::vector<T> to_host(const Exec& exec) const { return copy_to_host<Exec, T, Space>(exec, data(), size_); }

  Span<T> operator*() const { return Span<T>(data(), size_); }
  T* data() const { return reinterpret_cast<T*>(storage_.data()); }
  Index size() const { return size_; }

  /// The contents as a View that shares their ownership.
  auto shared() const { return Kokkos::subview(storage_, Kokkos::pair<Index, Index>(0, size_)); }

  /// The contents as a row-major View that names its memory space.
  template <class Data, class... Extents>
  auto as(Extents... extents) const {
    return Kokkos::View<Data, Kokkos::LayoutRight, Space, Unmanaged>(data(), extents...);
  }

  struct Fill {
    Span<T> span;
    T value;
    KOKKOS_FUNCTION void operator()(Index i) const { span(i) = value; }
  };

 private:
  // Structs are stored as bytes, since Kokkos 3 launches a kernel to destroy them.
  using Cell = std::conditional_t<std::is_arithmetic_v<T>, T, char>;
  using Storage = Kokkos::View<Cell*, Space>;
  static constexpr Index cells = sizeof(T) / sizeof(Cell);
  struct alignas(64) CacheLine {
    char bytes[64];
  };

  Index capacity() const { return length(storage_) / cells; }

  Storage allocate([[maybe_unused]] const Exec& exec, Index size) {
    const double bytes = static_cast<double>(size) * sizeof(T);
    try {
      if (bytes > 0x1p62) throw std::bad_alloc();
      if (host_threads == HostThreads::one_of_many) {
        plain_.reset(new CacheLine[size * sizeof(T) / sizeof(CacheLine) + 1]);
        return Storage(reinterpret_cast<Cell*>(plain_.get()), cells * size);
      }
      if constexpr (std::is_same_v<Space, typename Exec::memory_space>)
        return Storage(Kokkos::view_alloc(kokkos_instance(exec), Kokkos::WithoutInitializing, std::string(label_)),
                       cells * size);
      else
        return Storage(Kokkos::view_alloc(Kokkos::WithoutInitializing, std::string(label_)), cells * size);
    } catch (const std::exception&) {
      fail_to_allocate(on_host<Exec> || !std::is_same_v<Space, typename Exec::memory_space>, label_, bytes);
    }
  }

  const char* label_;
  Storage storage_;
  std::shared_ptr<CacheLine[]> plain_;  // holds the storage where Kokkos may not allocate it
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
