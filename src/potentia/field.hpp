// A uniform field on a real-space grid: out += (E . (r - origin)) psi.
#pragma once

#include <potentia/core/cell.hpp>
#include <potentia/core/view_ref.hpp>

#include <array>
#include <cstdint>

namespace potentia {

/// The point (i0, i1, i2) of a View lies at r = sum over c of (i_c + begin[c]) grid_vectors[c].
struct LinearField {
  Vec3 strength{};                      ///< The Cartesian field E: an electron's energy is +E . r.
  Mat3 grid_vectors{};                  ///< Row c is lattice vector c over the global number of points along it.
  std::array<std::int64_t, 3> begin{};  ///< The global index of the View's first point.
  Vec3 origin{};                        ///< Where the potential is zero.
};

namespace detail::field {

template <class Exec, class T>
void add_linear_field(const Exec& exec, const Array<T****>& out, const Array<const T****>& psi,
                      const LinearField& field);

template <class T>
Array<T****> as_one_band(const Array<T***>& a) {
  return Array<T****>(a.data(), Kokkos::LayoutStride(1, a.span(), a.extent(0), a.stride(0), a.extent(1), a.stride(1),
                                                     a.extent(2), a.stride(2)));
}

}  // namespace detail::field

/// Adds the field's potential times psi to out. Queued on `exec`; does not wait or allocate.
///
/// The Views are [x][y][z] or [band][x][y][z], of float, double or their Kokkos::complex, in any layout.
/// For padded storage pass subviews of the active points. `out` may be `psi` itself, but must not overlap it otherwise.
template <class Exec, class Out, class Psi>
void add_linear_field(const Exec& exec, const Out& out, const Psi& psi, const LinearField& field) {
  using T = typename Out::non_const_value_type;
  using detail::length;
  using detail::to_array;
  static_assert(std::is_same_v<T, float> || std::is_same_v<T, double> || std::is_same_v<T, Kokkos::complex<float>> ||
                    std::is_same_v<T, Kokkos::complex<double>>,
                "potentia::add_linear_field: the values must be float, double or their Kokkos::complex");
  if constexpr (int(Out::rank) == 3) {
    detail::require_shape("add_linear_field", "psi", psi, {length(out, 0), length(out, 1), length(out, 2)});
    detail::field::add_linear_field<Exec, T>(exec, detail::field::as_one_band<T>(to_array<Exec, T***>(out)),
                                             detail::field::as_one_band<const T>(to_array<Exec, const T***>(psi)),
                                             field);
  } else {
    detail::require_shape("add_linear_field", "psi", psi,
                          {length(out, 0), length(out, 1), length(out, 2), length(out, 3)});
    detail::field::add_linear_field<Exec, T>(exec, to_array<Exec, T****>(out), to_array<Exec, const T****>(psi), field);
  }
}

}  // namespace potentia
