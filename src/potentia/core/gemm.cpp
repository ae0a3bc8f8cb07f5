#include <potentia/core/gemm.hpp>

#include <potentia/core/launch.hpp>
#include <potentia/core/math.hpp>

#include <KokkosBlas2_gemv.hpp>
#include <KokkosBlas3_gemm.hpp>

#include <mutex>

#if POTENTIA_GEMM_TAKES_INSTANCE
#define POTENTIA_BLAS_INSTANCE(exec) kokkos_instance(exec),
#else
#define POTENTIA_BLAS_INSTANCE(exec)
#endif

namespace potentia::detail {
namespace {

/// Kokkos Kernels has one cuBLAS handle for the process, and points it at the instance's stream for each product. Two
/// threads could queue their products on each other's streams.
std::mutex device_blas_handle;

/// Known for the host alone.
template <class Exec>
#ifdef KOKKOSKERNELS_ENABLE_TPL_BLAS
constexpr bool has_vendor_blas = on_host<Exec>;
#else
constexpr bool has_vendor_blas = false;
#endif

}  // namespace

/// Kokkos Kernels reaches the vendor's BLAS only with three Views of one plain layout.
template <class Exec, class T>
auto as_view(Columns<T> m) {
  if (greater(m.leading, m.columns) > INT32_MAX)
    fail("potentia: a matrix of ", m.leading, " x ", m.columns, " is past BLAS's limit of ", INT32_MAX, " a side");
  using Device = typename Exec::device_type;
  const Kokkos::View<T**, Kokkos::LayoutLeft, Device, Unmanaged> padded(m.data, greater(m.leading, m.rows), m.columns);
  return Kokkos::subview(padded, Kokkos::pair<Index, Index>(0, m.rows), Kokkos::ALL);
}

template <class Exec, class T>
auto column_view(Columns<T> m, Index column) {
  using Device = typename Exec::device_type;
  return Kokkos::View<T*, Kokkos::LayoutLeft, Device, Unmanaged>(m.data + column * m.leading, m.rows);
}

template <class T>
struct ClearColumns {
  Columns<T> c;
  KOKKOS_FUNCTION void operator()(Index flat) const { c.data[flat / c.rows * c.leading + flat % c.rows] = T(0); }
};

template <class Exec, class T>
void clear_columns(const Exec& exec, Columns<T> c) {
  for_each("potentia::clear_columns", exec, c.rows * c.columns, ClearColumns<T>{c});
}

template <class Exec, class T>
void gemm(const Exec& exec, const char* a_mode, Columns<const T> a, Columns<const T> b, T keep, Columns<T> c) {
  // Without a vendor's library, Kokkos Kernels 3.4 multiplies c by zero, which keeps any NaN in it.
  if (POTENTIA_KOKKOS_3 && !has_vendor_blas<Exec> && keep == T(0)) clear_columns(exec, c);
  // A host's gemm first packs a copy of a, which takes longer than reading it once for each of two columns.
  if constexpr (vector_form<Exec>) {
    if (c.columns <= 2) {
      for (Index j = 0; j < c.columns; ++j)
        KokkosBlas::gemv(POTENTIA_BLAS_INSTANCE(exec) a_mode, T(1), as_view<Exec>(a), column_view<Exec>(b, j), keep,
                         column_view<Exec>(c, j));
      return;
    }
  }
  std::unique_lock lock(device_blas_handle, std::defer_lock);
  if (!on_host<Exec>) lock.lock();
  KokkosBlas::gemm(POTENTIA_BLAS_INSTANCE(exec) a_mode, "N", T(1), as_view<Exec>(a), as_view<Exec>(b), keep,
                   as_view<Exec>(c));
}

/// One team per element of a^H b.
template <class Exec, class T>
struct ColumnDots {
  static constexpr int threads = vector_form<Exec> ? 1 : 256;
  Columns<const T> a, b;
  Columns<T> c;
  bool add;

  KOKKOS_FUNCTION void operator()(const Team<Exec>& team) const {
    const Index row = team.league_rank() % c.rows;
    const Index column = team.league_rank() / c.rows;
    const T* left = a.data + row * a.leading;
    const T* right = b.data + column * b.leading;
    T dot{};
    Kokkos::parallel_reduce(
        Kokkos::TeamThreadRange(team, a.rows),
        [&](Index k, T& sum) {
          if constexpr (std::is_floating_point_v<T>)
            sum += left[k] * right[k];
          else
            sum += Kokkos::conj(left[k]) * right[k];
        },
        dot);
    T& result = c.data[row + column * c.leading];
    if (team.team_rank() == 0) result = add ? result + dot : dot;
  }
};

template <class Exec, class T>
void multiply_adjoint(const Exec& exec, Columns<const T> a, Columns<const T> b, Columns<T> c, bool add) {
  // Below this many outputs Kokkos Kernels sums with atomics on CUDA. And with no rows, version 3.4 leaves c as it was.
  constexpr Index fewest_outputs = vector_form<Exec> ? 1 : 1600;
  const Index outputs = c.rows * c.columns;
  if (outputs < fewest_outputs || a.rows == 0) {
    using Kernel = ColumnDots<Exec, T>;
    for_each_team<Kernel::threads>("potentia::column_dots", exec, outputs, Kernel{a, b, c, add});
  } else {
    gemm<Exec, T>(exec, std::is_floating_point_v<T> ? "T" : "C", a, b, T(add ? 1 : 0), c);
  }
}

template <class Exec, class T>
void multiply(const Exec& exec, Columns<const T> a, Columns<const T> b, Columns<T> c) {
  if (a.columns == 0)
    clear_columns(exec, c);
  else if (c.rows > 0 && c.columns > 0)
    gemm<Exec, T>(exec, "N", a, b, T(0), c);
}

template <class Exec, class T>
void multiply_add(const Exec& exec, Columns<const T> a, Columns<const T> b, Columns<T> c) {
  if (c.rows > 0 && c.columns > 0 && a.columns > 0) gemm<Exec, T>(exec, "N", a, b, T(1), c);
}

#define POTENTIA_GEMM_OF(Exec, T)                                                                             \
  template void multiply_adjoint<Exec, T>(const Exec&, Columns<const T>, Columns<const T>, Columns<T>, bool); \
  template void multiply<Exec, T>(const Exec&, Columns<const T>, Columns<const T>, Columns<T>);               \
  template void multiply_add<Exec, T>(const Exec&, Columns<const T>, Columns<const T>, Columns<T>);
#define POTENTIA_GEMM(Exec)                      \
  POTENTIA_GEMM_OF(Exec, float)                  \
  POTENTIA_GEMM_OF(Exec, double)                 \
  POTENTIA_GEMM_OF(Exec, Kokkos::complex<float>) \
  POTENTIA_GEMM_OF(Exec, Kokkos::complex<double>)
POTENTIA_FOR_EACH_SPACE(POTENTIA_GEMM)

}  // namespace potentia::detail
