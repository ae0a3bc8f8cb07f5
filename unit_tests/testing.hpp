// What all test suites share.
#pragma once

#include <potentia/core/math.hpp>
#include <support/problems.hpp>
#include <support/transfer.hpp>

#include <complex>

#include "one_thread.hpp"
#include "reference.hpp"

namespace potentia::test {

using detail::Index;
using Kokkos::ALL;
using namespace support;

/// The spaces that a suite runs in. Beside threads, Serial would only repeat their kernels, so it is left out.
using Host = Kokkos::DefaultHostExecutionSpace;
#if defined(POTENTIA_HAS_LANES)
using Spaces = testing::Types<Host, Lanes>;
#else
using Spaces = std::conditional_t<std::is_same_v<Host, Kokkos::DefaultExecutionSpace>, testing::Types<Host>,
                                  testing::Types<Host, Kokkos::DefaultExecutionSpace> >;
#endif

struct SpaceName {
  template <class Exec>
  static std::string GetName(int /*index*/) {
    return Exec::name();
  }
};

/// Declares a suite whose tests run once for each of the Spaces, as TypeParam.
#define POTENTIA_SUITE(Name)                  \
  template <class Exec>                       \
  using Name = potentia::test::InSpace<Exec>; \
  TYPED_TEST_SUITE(Name, potentia::test::Spaces, potentia::test::SpaceName)

template <class Exec>
struct InSpace : testing::Test {};

inline Kokkos::pair<Index, Index> between(Index begin, Index end) { return {begin, end}; }

/// A row-major View of T, which may be float or complex, from doubles. A complex value takes two.
template <class Exec, class T, class... Extents>
auto upload_as(const std::vector<double>& reals, Extents... extents) {
  using Real = typename detail::RealOf<T>::type;
  const std::vector<Real> rounded(reals.begin(), reals.end());
  std::vector<T> values(rounded.size() * sizeof(Real) / sizeof(T));
  std::copy(rounded.begin(), rounded.end(), reinterpret_cast<Real*>(values.data()));
  if (values.size() != (static_cast<std::size_t>(extents) * ...)) detail::fail("upload_as: the extents do not fit");
  return upload<Exec>(values.data(), extents...);
}

/// An output that shows any element a kernel leaves unwritten.
template <class Exec, class T = double, class... Extents>
auto poisoned(Extents... extents) {
  const std::size_t reals =
      (static_cast<std::size_t>(extents) * ...) * sizeof(T) / sizeof(typename detail::RealOf<T>::type);
  return upload_as<Exec, T>(std::vector<double>(reals, NAN), extents...);
}

/// The inverse of upload_as.
template <class View>
std::vector<double> reals_of(const View& view) {
  using T = typename View::non_const_value_type;
  using Real = typename detail::RealOf<T>::type;
  const std::vector<T> values = download(view);
  const auto* first = reinterpret_cast<const Real*>(values.data());
  return {first, first + values.size() * sizeof(T) / sizeof(Real)};
}

/// A column-major View of a row-major matrix's memory: its transpose.
template <class View>
auto transposed(const View& view) {
  return Kokkos::View<typename View::value_type**, Kokkos::LayoutLeft, typename View::memory_space, detail::Unmanaged>(
      view.data(), view.extent(1), view.extent(0));
}

}  // namespace potentia::test
