#pragma once

#include <potentia/core/view_ref.hpp>

namespace potentia {

/// A ViewRef whose first axis counts components, such as spins. A View without that axis is a single component.
template <class Exec, class Data>
class StackRef {
 public:
  template <class View, class = std::enable_if_t<Kokkos::is_view<View>::value>>
  StackRef(const View& view) {
    if constexpr (int(View::rank) + 1 != int(detail::Array<Data>::rank)) {
      array_ = detail::to_array<Exec, Data>(view);
    } else {
      const auto component = detail::to_array<Exec, std::remove_pointer_t<Data>>(view);
      Kokkos::LayoutStride layout(1, 1);
      for (int d = 0; d < int(View::rank); ++d) {
        layout.dimension[d + 1] = component.extent(d);
        layout.stride[d + 1] = component.stride(d);
      }
      array_ = detail::Array<Data>(component.data(), layout);
    }
  }

  const detail::Array<Data>& operator*() const { return array_; }

 private:
  detail::Array<Data> array_;
};

}  // namespace potentia
