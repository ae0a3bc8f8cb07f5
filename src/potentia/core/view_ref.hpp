// How a caller's View, of any layout and traits, reaches a kernel that is compiled once.
#pragma once

#include <potentia/core/error.hpp>
#include <potentia/core/kokkos_compat.hpp>

#include <cstdint>
#include <initializer_list>
#include <type_traits>

namespace potentia {
namespace detail {

using Index = std::int64_t;
using Unmanaged = Kokkos::MemoryTraits<Kokkos::Unmanaged>;

/// The two View types that kernels see. Whether their memory is accessible is settled before they are made.
template <class Data>
using Array = Kokkos::View<Data, Kokkos::LayoutStride, Kokkos::AnonymousSpace, Unmanaged>;
template <class T>
using Span = Kokkos::View<T*, Kokkos::LayoutRight, Kokkos::AnonymousSpace, Unmanaged>;

template <class View>
KOKKOS_FUNCTION Index length(const View& view, int dimension = 0) {
  return static_cast<Index>(view.extent(dimension));
}

template <class T>
Array<T**> row_major(T* data, Index rows, Index columns) {
  return Array<T**>(data, Kokkos::LayoutStride(rows, columns, columns, 1));
}

template <class Exec, class Data, class View>
Array<Data> to_array(const View& view) {
  using Value = typename Array<Data>::value_type;
  static_assert(Kokkos::is_view<View>::value, "potentia: the argument must be a Kokkos::View");
  static_assert(int(View::rank) == int(Array<Data>::rank), "potentia: the View has the wrong rank");
  static_assert(std::is_same_v<typename View::non_const_value_type, std::remove_const_t<Value>>,
                "potentia: the View has the wrong value type");
  static_assert(std::is_const_v<Value> || !std::is_const_v<typename View::value_type>,
                "potentia: an output View must not be const");
  static_assert(Kokkos::SpaceAccessibility<typename Exec::execution_space, typename View::memory_space>::accessible,
                "potentia: the execution space cannot access the View's memory");
  Kokkos::LayoutStride layout;
  for (int d = 0; d < int(View::rank); ++d) {
    layout.dimension[d] = view.extent(d);
    layout.stride[d] = view.stride(d);
  }
  return Array<Data>(view.data(), layout);
}

template <class T>
struct Identity {
  using type = T;
};

/// Throws unless the View's extents are the expected ones.
template <class View>
void require_shape(const char* function, const char* argument, const View& view, std::initializer_list<Index> shape) {
  bool same = true;
  int d = 0;
  for (const Index extent : shape) same = length(view, d++) == extent && same;
  if (same) return;
  std::string found;
  for (int i = 0; i < d; ++i) found += concatenate(i > 0 ? ", " : "", view.extent(i));
  fail("potentia::", function, ": ", argument, " has extents (", found, "), expected (", joined(shape), ")");
}

}  // namespace detail

/// A parameter that takes any View of the given data type that Exec can access: const or not, managed or not,
/// in any layout. It owns nothing. Left at its default, it stands for an optional argument that is not given.
template <class Exec, class Data>
class ViewRef {
 public:
  ViewRef() = default;
  template <class View, class = std::enable_if_t<Kokkos::is_view<View>::value>>
  ViewRef(const View& view) : array_(detail::to_array<Exec, Data>(view)), given_(true) {}

  explicit operator bool() const { return given_; }
  const detail::Array<Data>& operator*() const { return array_; }

 private:
  detail::Array<Data> array_;
  bool given_ = false;
};

namespace detail {

/// A ViewRef parameter of a function template, which takes no part in deducing Exec.
template <class Exec, class Data>
using Ref = typename Identity<ViewRef<Exec, Data>>::type;

/// A View that has one of two value types, chosen at run time. For data that a kernel touches once per item.
template <class WideData, class NarrowData>
struct EitherArray {
  using Value = typename Array<WideData>::non_const_value_type;
  Array<WideData> wide;
  Array<NarrowData> narrow;
  bool is_narrow = false;

  KOKKOS_FUNCTION std::size_t extent(int d) const { return is_narrow ? narrow.extent(d) : wide.extent(d); }
  template <class... I>
  KOKKOS_FUNCTION Value operator()(I... i) const {
    return is_narrow ? static_cast<Value>(narrow(i...)) : wide(i...);
  }
  template <class... I>
  KOKKOS_FUNCTION void store(Value value, bool add, I... i) const {
    if (add) value += (*this)(i...);
    if (is_narrow)
      narrow(i...) = static_cast<typename Array<NarrowData>::value_type>(value);
    else
      wide(i...) = value;
  }
};

}  // namespace detail

/// Like ViewRef, for a View of either of two data types.
template <class Exec, class WideData, class NarrowData>
class EitherViewRef {
 public:
  EitherViewRef() = default;
  template <class View, class = std::enable_if_t<Kokkos::is_view<View>::value>>
  EitherViewRef(const View& view) : given_(true) {
    using Narrow = typename detail::Array<NarrowData>::non_const_value_type;
    array_.is_narrow = std::is_same_v<typename View::non_const_value_type, Narrow>;
    if constexpr (std::is_same_v<typename View::non_const_value_type, Narrow>)
      array_.narrow = detail::to_array<Exec, NarrowData>(view);
    else
      array_.wide = detail::to_array<Exec, WideData>(view);
  }

  explicit operator bool() const { return given_; }
  const detail::EitherArray<WideData, NarrowData>& operator*() const { return array_; }

 private:
  detail::EitherArray<WideData, NarrowData> array_;
  bool given_ = false;
};

}  // namespace potentia
