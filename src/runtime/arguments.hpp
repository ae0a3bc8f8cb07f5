// Row-major arrays that are given by a host or device pointer, as Views that the queue can use.
#pragma once

#include <potentia/core/buffer.hpp>
#include <runtime/runtime.hpp>
#include <support/transfer.hpp>

#include <deque>

namespace potentia::runtime {

/// Room for copies, which is kept from call to call.
using Staging = std::deque<detail::Buffer<Exec, char>>;

/// Returns the number of elements. Throws for a negative extent, or a null pointer to something.
inline Index checked_size(const char* name, const void* data, std::initializer_list<Index> extents) {
  double size = 1;
  for (const Index extent : extents) {
    if (extent < 0 || extent > Index{1} << 48) detail::fail(name, " would have the extent ", extent);
    size *= static_cast<double>(extent);
  }
  if (size > 0x1p48) detail::fail(name, " would have ", size, " elements");
  if (size > 0 && data == nullptr) detail::fail(name, " is null");
  return static_cast<Index>(size);
}

/// Kokkos::complex is aligned more strictly than the complex numbers of C and Fortran.
template <class T>
bool is_usable(const T* data) {
  return reinterpret_cast<std::uintptr_t>(data) % alignof(T) == 0 && is_within_reach(data);
}

template <class T, class... Extents>
auto row_major_view(T* data, Extents... extents) {
  using Data = typename support::DataOf<T, sizeof...(Extents)>::type;
  return Kokkos::View<Data, Kokkos::LayoutRight, Exec::memory_space, detail::Unmanaged>(data, extents...);
}

/// The arrays of one call. They are used in place if they can be, and otherwise copied.
class Arguments {
 public:
  explicit Arguments(Staging& staging) : staging_(staging) {}

  template <class T, class... Extents>
  auto in(const char* name, const T* data, Extents... extents) {
    return row_major_view(place(name, data, {extents...}, true, nullptr), extents...);
  }
  /// For an array that the call overwrites in full.
  template <class T, class... Extents>
  auto out(const char* name, T* data, Extents... extents) {
    return row_major_view(place(name, data, {extents...}, false, data), extents...);
  }
  template <class T, class... Extents>
  auto update(const char* name, T* data, Extents... extents) {
    return row_major_view(place(name, data, {extents...}, true, data), extents...);
  }

  bool is_empty() const { return is_empty_; }

  /// Copies the outputs back, once, and waits.
  void finish() {
    for (const Output& output : outputs_) copy(output.to, output.from, output.bytes);
    outputs_.clear();
    detail::wait_for(queue());
  }

 private:
  struct Output {
    void* to;
    const void* from;
    std::size_t bytes;
  };

  static void copy(void* to, const void* from, std::size_t bytes) {
    using Own = Exec::memory_space;
    if (!is_within_reach(to))
      detail::copy_bytes<Kokkos::HostSpace, Own>(queue(), to, from, bytes);
    else if (!is_within_reach(from))
      detail::copy_bytes<Own, Kokkos::HostSpace>(queue(), to, from, bytes);
    else
      detail::copy_bytes<Own, Own>(queue(), to, from, bytes);
  }

  template <class T>
  T* place(const char* name, T* data, std::initializer_list<Index> extents, bool is_read, void* written) {
    const std::size_t bytes = checked_size(name, data, extents) * sizeof(T);
    is_empty_ = false;
    if (bytes == 0 || is_usable(data)) return data;
    if (used_ == staging_.size()) staging_.emplace_back("potentia::staging");
    void* const room = staging_[used_++].resize(queue(), static_cast<Index>(bytes)).data();
    if (is_read) copy(room, data, bytes);
    if (written != nullptr) outputs_.push_back({written, room, bytes});
    return static_cast<T*>(room);
  }

  Staging& staging_;
  std::size_t used_ = 0;
  bool is_empty_ = true;
  std::vector<Output> outputs_;
};

}  // namespace potentia::runtime
