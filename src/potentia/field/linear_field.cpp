#include <potentia/field.hpp>

#include <potentia/core/launch.hpp>
#include <potentia/core/math.hpp>

#include <algorithm>

namespace potentia::detail::field {

/// One dimension of the arrays. Strides count reals.
struct FieldAxis {
  Index extent, out_stride, psi_stride;
  double slope;  // of the potential, per point
  double size, inverse_size;
};

/// The arrays as reals, with the axes ordered from the fastest in memory to the slowest.
template <class T>
struct FieldGrid {
  using Real = typename RealOf<T>::type;
  static constexpr int parts = sizeof(T) / sizeof(Real);

  Span<Real> out;
  Span<const Real> psi;
  FieldAxis axis[4];
  double first;  // the potential at the first point

  struct Point {
    double potential;
    Index out, psi;
  };

  /// The point of a flat index over the axes from `Fastest` on. Doubles divide exactly here, and far faster than
  /// 64-bit integers.
  template <int Fastest = 0>
  KOKKOS_FORCEINLINE_FUNCTION Point locate(double flat) const {
    Point point{first, 0, 0};
    POTENTIA_UNROLL(4)
    for (int d = Fastest; d < 4; ++d) {
      const double rest = d < 3 ? floor((flat + 0.5) * axis[d].inverse_size) : 0;
      const double i = flat - rest * axis[d].size;
      point.potential += i * axis[d].slope;
      point.out += static_cast<Index>(i) * axis[d].out_stride;
      point.psi += static_cast<Index>(i) * axis[d].psi_stride;
      flat = rest;
    }
    return point;
  }
};

/// Host: one vectorised row along the fastest axis per index.
template <class T>
struct FieldRows : FieldGrid<T> {
  using Real = typename FieldGrid<T>::Real;
  static constexpr int parts = FieldGrid<T>::parts;

  KOKKOS_FUNCTION void operator()(Index row) const {
    const auto start = this->template locate<1>(static_cast<double>(row));
    const FieldAxis along = this->axis[0];
    Real* to = this->out.data() + start.out;
    const Real* from = this->psi.data() + start.psi;
    if (along.out_stride == parts && along.psi_stride == parts && along.extent * parts <= INT32_MAX) {
      const int reals = static_cast<int>(along.extent * parts);
      POTENTIA_SIMD
      for (int i = 0; i < reals; ++i) {
        const int point = i >> (parts - 1);
        to[i] += static_cast<Real>(start.potential + point * along.slope) * from[i];
      }
      return;
    }
    for (Index i = 0; i < along.extent; ++i) {
      const auto potential = static_cast<Real>(start.potential + static_cast<double>(i) * along.slope);
      for (int p = 0; p < parts; ++p) to[i * along.out_stride + p] += potential * from[i * along.psi_stride + p];
    }
  }
};

/// Device, arrays without gaps: 16 bytes per index, whatever the extents.
template <class T>
struct FieldPackets : FieldGrid<T> {
  using Real = typename FieldGrid<T>::Real;
  static constexpr int parts = FieldGrid<T>::parts;
  static constexpr int width = 16 / sizeof(Real);
  Index reals;

  KOKKOS_FUNCTION Real potential(Index real) const {
    const Index point = real / parts;
    return static_cast<Real>(this->locate(static_cast<double>(point)).potential);
  }

  KOKKOS_FUNCTION void operator()(Index packet) const {
    const Index begin = packet * width;
    if (begin + width > reals) {
      for (Index i = begin; i < reals; ++i) this->out(i) += potential(i) * this->psi(i);
      return;
    }
    auto* to = reinterpret_cast<Packet<Real, width>*>(this->out.data()) + packet;
    const auto from = reinterpret_cast<const Packet<Real, width>*>(this->psi.data())[packet];
    auto sum = *to;
    POTENTIA_UNROLL(4)
    for (int i = 0; i < width; i += parts) {
      const Real factor = potential(begin + i);
      for (int p = 0; p < parts; ++p) sum[i + p] += factor * from[i + p];
    }
    *to = sum;
  }
};

/// Device, any strides: a thread takes 16 bytes' worth of points, a warp apart, and loads them all before it stores.
template <class T>
struct FieldPoints : FieldGrid<T> {
  using Real = typename FieldGrid<T>::Real;
  static constexpr int per_thread = 16 / sizeof(T);
  static constexpr int warp = device_warp_size;
  Index points;

  KOKKOS_FUNCTION void operator()(Index thread) const {
    const Index begin = thread / warp * warp * per_thread + thread % warp;
    T* to[per_thread];
    T sum[per_thread];
    POTENTIA_UNROLL(4)
    for (int k = 0; k < per_thread; ++k) {
      const Index flat = begin + Index{k} * warp;
      if (flat >= points) break;
      const auto point = this->locate(static_cast<double>(flat));
      to[k] = reinterpret_cast<T*>(&this->out(point.out));
      sum[k] = *to[k] + static_cast<Real>(point.potential) * *reinterpret_cast<const T*>(&this->psi(point.psi));
    }
    POTENTIA_UNROLL(4)
    for (int k = 0; k < per_thread; ++k)
      if (begin + Index{k} * warp < points) *to[k] = sum[k];
  }
};

template <class T>
FieldGrid<T> order_axes(const Array<T****>& out, const Array<const T****>& psi, const LinearField& field) {
  using Real = typename FieldGrid<T>::Real;
  constexpr Index parts = FieldGrid<T>::parts;
  const Vec3 slopes = project(field.grid_vectors, field.strength);
  FieldGrid<T> grid{Span<Real>(reinterpret_cast<Real*>(out.data()), out.span() * parts),
                    Span<const Real>(reinterpret_cast<const Real*>(psi.data()), psi.span() * parts),
                    {},
                    -dot(field.strength, field.origin)};
  for (int c = 0; c < 3; ++c) grid.first += static_cast<double>(field.begin[c]) * slopes[c];
  for (int d = 0; d < 4; ++d) {
    const auto size = static_cast<double>(out.extent(d));
    grid.axis[d] = {length(out, d),
                    parts * static_cast<Index>(out.stride(d)),
                    parts * static_cast<Index>(psi.stride(d)),
                    d > 0 ? slopes[d - 1] : 0,
                    size,
                    1 / size};
  }
  const auto pace = [](const FieldAxis& axis) { return axis.extent > 1 ? axis.out_stride : INT64_MAX; };
  std::sort(grid.axis, grid.axis + 4, [&](const FieldAxis& a, const FieldAxis& b) { return pace(a) < pace(b); });
  return grid;
}

template <class T>
bool fits_packets(const FieldGrid<T>& grid) {
  Index stride = FieldGrid<T>::parts;
  for (const FieldAxis& axis : grid.axis) {
    if (axis.extent > 1 && (axis.out_stride != stride || axis.psi_stride != stride)) return false;
    stride *= axis.extent;
  }
  return (reinterpret_cast<std::uintptr_t>(grid.out.data()) | reinterpret_cast<std::uintptr_t>(grid.psi.data())) % 16 ==
         0;
}

template <class Exec, class T>
void add_linear_field(const Exec& exec, const Array<T****>& out, const Array<const T****>& psi,
                      const LinearField& field) {
  if (!is_finite(field.strength) || !is_finite(field.grid_vectors) || !is_finite(field.origin))
    fail("potentia::add_linear_field: the field's strength, grid_vectors and origin must be finite");
  const auto points = static_cast<Index>(out.size());
  if (points == 0) return;
  const FieldGrid<T> grid = order_axes<T>(out, psi, field);
  const char* label = "potentia::field::add";
  if constexpr (on_host<Exec>) {
    for_each(label, exec, points / grid.axis[0].extent, FieldRows<T>{grid});
  } else if (fits_packets(grid)) {
    const Index reals = points * FieldGrid<T>::parts;
    for_each(label, exec, ceil_div(reals, FieldPackets<T>::width), FieldPackets<T>{grid, reals});
  } else {
    using Kernel = FieldPoints<T>;
    for_each(label, exec, ceil_div(points, Kernel::warp * Kernel::per_thread) * Kernel::warp, Kernel{grid, points});
  }
}

#define POTENTIA_FIELD_OF(Exec, T)                                                                     \
  template void add_linear_field<Exec, T>(const Exec&, const Array<T****>&, const Array<const T****>&, \
                                          const LinearField&);
#define POTENTIA_FIELD(Exec)                      \
  POTENTIA_FIELD_OF(Exec, float)                  \
  POTENTIA_FIELD_OF(Exec, double)                 \
  POTENTIA_FIELD_OF(Exec, Kokkos::complex<float>) \
  POTENTIA_FIELD_OF(Exec, Kokkos::complex<double>)
POTENTIA_FOR_EACH_SPACE(POTENTIA_FIELD)

}  // namespace potentia::detail::field
