#include <potentia/field.hpp>

#include <potentia/core/launch.hpp>
#include <potentia/core/simd_host.hpp>

#include <algorithm>

namespace potentia::detail::field {

/// One dimension of the arrays. Strides count reals.
struct FieldAxis {
  Index extent, out_stride, psi_stride;
  double slope;                                   // of the potential, per point
  double size, inverse_size, out_step, psi_step;  // the extent and the strides again, for locate()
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

  /// Whether the fastest axis has no gaps in either array, and is short enough for an int to count along it.
  KOKKOS_FUNCTION bool has_plain_rows() const {
    return axis[0].out_stride == parts && axis[0].psi_stride == parts && axis[0].extent * parts <= INT32_MAX - 1024;
  }

  /// The point of a flat index over the axes from `Fastest` on. Doubles divide and multiply exactly here, and far
  /// faster than 64-bit integers.
  template <int Fastest = 0>
  KOKKOS_FORCEINLINE_FUNCTION Point locate(double flat) const {
    double potential = first, in_out = 0, in_psi = 0;
    POTENTIA_UNROLL(4)
    for (int d = Fastest; d < 4; ++d) {
      const double rest = d < 3 ? floor((flat + 0.5) * axis[d].inverse_size) : 0;
      const double i = flat - rest * axis[d].size;
      potential += i * axis[d].slope;
      in_out += i * axis[d].out_step;
      in_psi += i * axis[d].psi_step;
      flat = rest;
    }
    return {potential, static_cast<Index>(in_out), static_cast<Index>(in_psi)};
  }
};

/// Host: a run of rows along the fastest axis per index. With more arithmetic than a plain loop, a core has fewer loads
/// on their way, so each cache line asks for one that lies ahead.
template <class T>
struct FieldRows : FieldGrid<T> {
  using Real = typename FieldGrid<T>::Real;
  static constexpr int parts = FieldGrid<T>::parts;
  static constexpr int line = 64 / sizeof(Real), ahead = 1024 / sizeof(Real);
  Index rows, runs;  // in a run, and along the second axis

  explicit FieldRows(const FieldGrid<T>& grid)
      : FieldGrid<T>(grid), rows(ceil_div(8192, grid.axis[0].extent)), runs(ceil_div(grid.axis[1].extent, rows)) {}

  Index count() const { return runs * this->axis[2].extent * this->axis[3].extent; }

  KOKKOS_FUNCTION void operator()(Index index) const {
    const FieldAxis along = this->axis[0], across = this->axis[1];
    const Index plane = index / runs, first = index % runs * rows, end = lesser(first + rows, across.extent);
    const auto start = this->template locate<2>(static_cast<double>(plane));
    const bool is_plain = this->has_plain_rows();
    for (Index row = first; row < end; ++row) {
      Real* const to = this->out.data() + start.out + row * across.out_stride;
      const Real* const from = this->psi.data() + start.psi + row * across.psi_stride;
      const double potential = start.potential + static_cast<double>(row) * across.slope;
      if (is_plain)
        add_plain_row(to, from, static_cast<int>(along.extent * parts), potential, along.slope);
      else
        for (Index i = 0; i < along.extent; ++i)
          for (int p = 0; p < parts; ++p)
            to[i * along.out_stride + p] +=
                static_cast<Real>(potential + static_cast<double>(i) * along.slope) * from[i * along.psi_stride + p];
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION static void add_plain_row(Real* to, const Real* from, int reals, double first,
                                                        double slope) {
    const auto add = [&](int i, double point)
                         POTENTIA_INLINE_LAMBDA { to[i] += static_cast<Real>(first + point * slope) * from[i]; };
    const auto ask_ahead = [&](int i) POTENTIA_INLINE_LAMBDA {
      prefetch(to + i + ahead);
      prefetch(from + i + ahead);
    };
    int i = 0;
    for (double point = 0; i + line <= reals; i += line, point += int{line / parts}) {
      ask_ahead(i);
      POTENTIA_SIMD
      for (int k = 0; k < line; ++k) add(i + k, point + (k >> (parts - 1)));
    }
    if (i < reals) ask_ahead(i);
    POTENTIA_SIMD
    for (int k = i; k < reals; ++k) add(k, k >> (parts - 1));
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

/// Device, arrays with gaps. A row is cut into slots where `out` crosses a 16-byte boundary, so that all but its two
/// ends move as whole packets. The rows are numbered over the axes from `Fastest` on: with 0, each point is a row.
template <class T, int Fastest>
struct FieldSlots : FieldGrid<T> {
  using Real = typename FieldGrid<T>::Real;
  static constexpr int parts = FieldGrid<T>::parts;
  static constexpr int width = 16 / sizeof(Real);
  static constexpr int per_thread = 2;  // a warp apart, and all loaded before any is stored
  static constexpr int warp = device_warp_size;
  using Reals = Packet<Real, width>;

  int row_reals;
  double row_slots, inverse_row_slots;
  Index slots;

  struct Slot {
    Reals sum, psi;
    Real* row;
    double row_potential;
    int begin;  // in the row; the first slot may begin before it
  };

  FieldSlots(const FieldGrid<T>& grid, Index points) : FieldGrid<T>(grid) {
    const Index row_points = Fastest == 0 ? 1 : grid.axis[0].extent;
    const bool is_aligned = reinterpret_cast<std::uintptr_t>(grid.out.data()) % sizeof(T) == 0;
    const Index per_row = ceil_div(row_points * parts + width - (is_aligned ? parts : 1), width);
    row_reals = static_cast<int>(row_points * parts);
    row_slots = static_cast<double>(per_row);
    inverse_row_slots = 1 / row_slots;
    slots = points / row_points * per_row;
  }

  Index threads() const { return ceil_div(slots, Index{warp} * per_thread) * warp; }
  KOKKOS_FORCEINLINE_FUNCTION bool is_in_row(int real) const { return unsigned(real) < unsigned(row_reals); }
  KOKKOS_FORCEINLINE_FUNCTION bool is_whole(int begin) const { return begin >= 0 && begin + width <= row_reals; }

  KOKKOS_FORCEINLINE_FUNCTION void load(Index index, Slot& slot) const {
    const auto flat = static_cast<double>(lesser(index, slots - 1));
    const double row = floor((flat + 0.5) * inverse_row_slots);
    const auto start = this->template locate<Fastest>(row);
    slot.row = this->out.data() + start.out;
    slot.row_potential = start.potential;
    const auto lead = static_cast<int>(reinterpret_cast<std::uintptr_t>(slot.row) / sizeof(Real) % width);
    slot.begin = index < slots ? static_cast<int>(flat - row * row_slots) * width - lead : row_reals;

    const Real* psi_row = this->psi.data() + start.psi;
    if (is_whole(slot.begin)) slot.sum = *reinterpret_cast<const Reals*>(slot.row + slot.begin);
    POTENTIA_UNROLL_ALL
    for (int i = 0; i < width; ++i) {
      const int real = slot.begin + i;
      if (is_in_row(real) && !is_whole(slot.begin)) slot.sum[i] = slot.row[real];
      if (is_in_row(real)) slot.psi[i] = psi_row[real];  // psi need not be aligned as out is
    }
  }

  KOKKOS_FORCEINLINE_FUNCTION void add_and_store(Slot& slot) const {
    POTENTIA_UNROLL_ALL
    for (int i = 0; i < width; ++i) {
      const int point = (slot.begin + i) >> (parts - 1);
      slot.sum[i] += static_cast<Real>(slot.row_potential + point * this->axis[0].slope) * slot.psi[i];
    }
    if (is_whole(slot.begin)) *reinterpret_cast<Reals*>(slot.row + slot.begin) = slot.sum;
    POTENTIA_UNROLL_ALL
    for (int i = 0; i < width; ++i)
      if (is_in_row(slot.begin + i) && !is_whole(slot.begin)) slot.row[slot.begin + i] = slot.sum[i];
  }

  KOKKOS_FUNCTION void operator()(Index thread) const {
    const Index lane = thread & (warp - 1), own_first = (thread - lane) * per_thread + lane;
    Slot own[per_thread] = {};
    POTENTIA_UNROLL_ALL
    for (int k = 0; k < per_thread; ++k) load(own_first + Index{k} * warp, own[k]);
    POTENTIA_UNROLL_ALL
    for (Slot& slot : own) add_and_store(slot);
  }
};

/// Left to itself, nvcc saves registers by waiting for a thread's first slot before it loads the second.
using SlotBounds = ResidentTeams<256, 4>;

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
    const Index out_stride = parts * static_cast<Index>(out.stride(d));
    const Index psi_stride = parts * static_cast<Index>(psi.stride(d));
    grid.axis[d] = {length(out, d),
                    out_stride,
                    psi_stride,
                    d > 0 ? slopes[d - 1] : 0,
                    size,
                    1 / size,
                    static_cast<double>(out_stride),
                    static_cast<double>(psi_stride)};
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
  const ProfilingRegion region("potentia::add_linear_field");
  if (!is_finite(field.strength) || !is_finite(field.grid_vectors) || !is_finite(field.origin))
    fail("potentia::add_linear_field: the field's strength, grid_vectors and origin must be finite");
  const auto points = static_cast<Index>(out.size());
  if (points == 0) return;
  const FieldGrid<T> grid = order_axes<T>(out, psi, field);
  const char* label = "potentia::field::add";
  if constexpr (vector_form<Exec>) {
    const FieldRows<T> kernel(grid);
    for_each(label, exec, kernel.count(), kernel);
  } else if (fits_packets(grid)) {
    const Index reals = points * FieldGrid<T>::parts;
    for_each(label, exec, ceil_div(reals, FieldPackets<T>::width), FieldPackets<T>{grid, reals});
  } else if (grid.has_plain_rows()) {
    const FieldSlots<T, 1> kernel(grid, points);
    for_each<SlotBounds>(label, exec, kernel.threads(), kernel);
  } else {
    const FieldSlots<T, 0> kernel(grid, points);
    for_each<SlotBounds>(label, exec, kernel.threads(), kernel);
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
