// Copies between host vectors and row-major Views, for the program, the tests and the benchmarks.
#pragma once

#include <potentia/core/cell.hpp>
#include <potentia/core/view_ref.hpp>

#include <array>
#include <vector>

namespace potentia::support {

template <class T, std::size_t Rank>
struct DataOf {
  using type = typename DataOf<T*, Rank - 1>::type;
};
template <class T>
struct DataOf<T, 0> {
  using type = T;
};

template <class Exec, class T, std::size_t Rank>
using RowMajor = Kokkos::View<typename DataOf<T, Rank>::type, Kokkos::LayoutRight, typename Exec::memory_space>;

/// Filled with zeros.
template <class Exec, class T, class... Extents>
auto allocate(Extents... extents) {
  try {
    return RowMajor<Exec, T, sizeof...(Extents)>("potentia::support::array", static_cast<std::size_t>(extents)...);
  } catch (const std::exception&) {
    detail::fail_to_allocate(detail::on_host<Exec>, "an array", (static_cast<double>(extents) * ... * sizeof(T)));
  }
}

template <class Exec, class T, class... Extents>
auto upload(const T* values, Extents... extents) {
  const auto view = allocate<Exec, T>(extents...);
  Kokkos::deep_copy(Kokkos::View<T*, typename Exec::memory_space, detail::Unmanaged>(view.data(), view.size()),
                    Kokkos::View<const T*, Kokkos::HostSpace, detail::Unmanaged>(values, view.size()));
  return view;
}

template <class Exec, class T>
auto upload(const std::vector<T>& values) {
  return upload<Exec>(values.data(), values.size());
}

template <class Exec, class T, std::size_t N>
auto upload(const std::vector<std::array<T, N>>& rows) {
  return upload<Exec>(reinterpret_cast<const T*>(rows.data()), rows.size(), N);
}

/// The values of a View without gaps, in the order of its memory.
template <class View>
auto download(const View& view) {
  using T = typename View::non_const_value_type;
  if (!view.span_is_contiguous()) detail::fail("potentia::support::download: the View has gaps");
  std::vector<T> values(view.size());
  Kokkos::deep_copy(Kokkos::View<T*, Kokkos::HostSpace, detail::Unmanaged>(values.data(), values.size()),
                    Kokkos::View<const T*, typename View::memory_space, detail::Unmanaged>(view.data(), values.size()));
  return values;
}

}  // namespace potentia::support
