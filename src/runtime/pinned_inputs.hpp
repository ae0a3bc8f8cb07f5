// Host arrays that a GPU reads only once. They pass through pinned memory, which is several times quicker than the
// driver's own copy.
#pragma once

#include <potentia/core/simd_host.hpp>
#include <runtime/arguments.hpp>

#include <utility>

namespace potentia::runtime {

template <class T>
using Pinned = detail::Buffer<Exec, T, detail::PinnedSpace>;

/// Runs copy(i) for each part. The host's threads share them if there are enough bytes to repay waking them.
template <class Copy>
void copy_parts(Index parts, Index bytes, const Copy& copy) {
  if (bytes >= 1 << 15)
    Kokkos::parallel_for("potentia::copy", detail::range_of(Kokkos::DefaultHostExecutionSpace(), parts), copy);
  else
    for (Index i = 0; i < parts; ++i) copy(i);
}

/// The inputs of one call: clear(), add() each, then send(). The room is kept from call to call.
class PinnedInputs {
 public:
  /// The GPU must be done with the last call's inputs.
  void clear() {
    used_ = 0;
    bytes_ = 0;
    parts_.clear();
  }

  /// An array that the queue can use in place stays there.
  template <class... Extents>
  auto add(const char* name, const double* data, Extents... extents) {
    const Index size = checked_size(name, data, {extents...});
    return row_major_view(size == 0 || is_usable(data) ? data : staged(data, size), extents...);
  }

  void send() {
    copy_parts(static_cast<Index>(parts_.size()), std::exchange(bytes_, 0),
               [&](Index i) { detail::copy_past_caches(parts_[i].to, parts_[i].from, parts_[i].size); });
    parts_.clear();
  }

 private:
  /// In doubles. A chunk travels to the GPU while the threads copy the next one.
  static constexpr Index chunk = 1 << 18, most_pinned = 16 * chunk;

  struct Part {
    double* to;
    const double* from;
    Index size;
  };
  struct Room {
    Pinned<double> pinned{"potentia::pinned"};
    detail::Buffer<Exec, double> on_device{"potentia::staging"};
  };

  void plan_copy(double* to, const double* from, Index size) {
    const Index part = detail::greater<Index>(size / 512 * 8, 512);  // 64 parts of whole cache lines
    bytes_ += size * Index{sizeof(double)};
    for (Index i = 0; i < size; i += part) parts_.push_back({to + i, from + i, detail::lesser(part, size - i)});
  }

  /// The GPU reads a single chunk straight from the pinned memory.
  const double* staged(const double* data, Index size) {
    if (used_ == rooms_.size()) rooms_.emplace_back();
    Room& room = rooms_[used_++];
    double* const pinned = room.pinned.resize(queue(), detail::lesser(size, most_pinned)).data();
    if (size <= chunk) {
      plan_copy(pinned, data, size);
      return pinned;
    }
    double* const on_device = room.on_device.resize(queue(), size).data();
    for (Index first = 0; first < size; first += chunk) {
      const Index count = detail::lesser(chunk, size - first), slot = first % most_pinned;
      if (slot == 0 && first > 0) detail::wait_for(queue());
      plan_copy(pinned + slot, data + first, count);
      send();
      detail::copy_bytes<Exec::memory_space, detail::PinnedSpace>(queue(), on_device + first, pinned + slot,
                                                                  count * sizeof(double));
    }
    return on_device;
  }

  std::deque<Room> rooms_;
  std::size_t used_ = 0;
  std::vector<Part> parts_;  // those not yet copied
  Index bytes_ = 0;
};

}  // namespace potentia::runtime
