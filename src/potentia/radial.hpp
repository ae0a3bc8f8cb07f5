// Cubic splines on a radial grid, the integrals of their products, and Bessel transforms.
//
// Coefficients are [function][4][point], in the order a, b, c, d of a + b t + c t^2 + d t^3 with t = r - x[point].
// The last point holds (value, 0, 0, 0). It is never integrated, but must be finite.
// Calls are queued on `exec` and do not wait; constructors wait.
#pragma once

#include <potentia/core/owner.hpp>
#include <potentia/core/view_ref.hpp>

#include <cstdint>
#include <vector>

namespace potentia {
namespace detail::radial {
template <class Exec>
struct RadialGridState;
template <class Exec>
struct RadialPlanState;
template <class Exec>
struct BesselTransformState;

/// Where each segment starts, and its width. SIRIUS's entry point gives the two apart.
struct Segments {
  std::vector<double> starts, widths;
};
}  // namespace detail::radial

struct SplinePoint {
  double value, first, second;  ///< The function and its derivatives by r.
};

/// One spline at r, for use inside a kernel. Outside the grid the nearest cubic continues.
template <class Grid, class Coefficients>
KOKKOS_FUNCTION SplinePoint evaluate_spline(const Grid& x, const Coefficients& coefficients, std::int64_t function,
                                            double r) {
  std::int64_t low = 0;
  for (std::int64_t high = detail::length(x) - 1; high - low > 1;) {
    const std::int64_t middle = (low + high) / 2;
    (x(middle) <= r ? low : high) = middle;
  }
  const double t = r - x(low);
  const double b = coefficients(function, 1, low);
  const double c = coefficients(function, 2, low);
  const double d = coefficients(function, 3, low);
  return {coefficients(function, 0, low) + t * (b + t * (c + t * d)), b + t * (2 * c + 3 * t * d), 2 * c + 6 * t * d};
}

/// At least four finite, increasing points. The grid keeps its own copy.
template <class Exec = Kokkos::DefaultExecutionSpace>
class RadialGrid {
 public:
  RadialGrid(const Exec& exec, detail::Ref<Exec, const double*> x);

  Kokkos::View<const double*, typename Exec::memory_space> points() const;

  /// The not-a-knot splines through values[function][point].
  void spline(const Exec& exec, ViewRef<Exec, const double**> values, ViewRef<Exec, double***> coefficients) const;

  /// out[function][i] = derivative 0, 1 or 2 of each spline at r[i].
  void evaluate(const Exec& exec, ViewRef<Exec, const double***> coefficients, ViewRef<Exec, const double*> r,
                ViewRef<Exec, double**> out, int derivative = 0) const;

 private:
  detail::Owner<detail::radial::RadialGridState<Exec>> state_;
};

/// How a plan sums. Both ways agree to rounding, and neither assumes that a function is continuous.
enum class RadialMethod {
  automatic,  ///< by the density of the list
  team_reduction,
  matrix_product
};

/// Integrals of f g r^power over the grid, for power 0, 1 or 2. A plan allocates on its first call only.
template <class Exec = Kokkos::DefaultExecutionSpace>
class InnerProducts {
 public:
  /// For all pairs.
  InnerProducts(const Exec& exec, const RadialGrid<Exec>& grid, int power = 2);
  /// For pairs[pair] = (index into f, index into g), in any order and with repeats.
  InnerProducts(const Exec& exec, const RadialGrid<Exec>& grid, detail::Ref<Exec, const int**> pairs, int power = 2,
                RadialMethod method = RadialMethod::automatic);
  /// Not part of the interface.
  InnerProducts(const Exec& exec, const detail::radial::Segments& segments, detail::Ref<Exec, const int**> pairs,
                int power, RadialMethod method);

  /// Overwrites result[pair], for the plan's list.
  void listed(const Exec& exec, ViewRef<Exec, const double***> f, ViewRef<Exec, const double***> g,
              ViewRef<Exec, double*> result);
  /// Overwrites result[f][g].
  void all(const Exec& exec, ViewRef<Exec, const double***> f, ViewRef<Exec, const double***> g,
           ViewRef<Exec, double**> result);

  /// The way that listed() sums; never `automatic`.
  RadialMethod method() const;

 private:
  detail::Owner<detail::radial::RadialPlanState<Exec>> state_;
};

/// <u_i | V_k | u_j> with weight r^power, straight from the splines of u and V.
/// As in SIRIUS, the product u_j V_k is cut after t^3 in each segment.
template <class Exec = Kokkos::DefaultExecutionSpace>
class PotentialIntegrals {
 public:
  /// For triples[entry] = (i, k, j).
  PotentialIntegrals(const Exec& exec, const RadialGrid<Exec>& grid, detail::Ref<Exec, const int**> triples,
                     int power = 2, RadialMethod method = RadialMethod::automatic);

  /// u and v are [atom][function][4][point], for atoms that share the grid. Overwrites result[atom][entry].
  void compute(const Exec& exec, ViewRef<Exec, const double****> u, ViewRef<Exec, const double****> v,
               ViewRef<Exec, double**> result);

 private:
  detail::Owner<detail::radial::RadialPlanState<Exec>> state_;
};

/// How a Bessel transform is integrated. The two agree as far as the function is smooth on its mesh.
enum class Quadrature {
  sirius,  ///< Splines the function and j_l, and integrates their product exactly.
  qe       ///< Simpson's rule in the mesh index, as in Quantum ESPRESSO.
};

/// F(q) = integral of f(r) j_l(q r) r^power dr over a grid, for power 0, 1 or 2 and l up to 12.
/// It allocates on its first call only.
template <class Exec = Kokkos::DefaultExecutionSpace>
class BesselTransform {
 public:
  /// r is as for a RadialGrid. Quadrature::qe also needs rab, the derivative of r by the index of the point.
  BesselTransform(const Exec& exec, detail::Ref<Exec, const double*> r, int power = 2,
                  Quadrature quadrature = Quadrature::sirius, detail::Ref<Exec, const double*> rab = {});

  /// Overwrites out[function][i] = F(q[i]), for the values f[function][point].
  void values(const Exec& exec, int l, ViewRef<Exec, const double**> f, ViewRef<Exec, const double*> q,
              ViewRef<Exec, double**> out);
  /// The same for dF/dq.
  void derivatives(const Exec& exec, int l, ViewRef<Exec, const double**> f, ViewRef<Exec, const double*> q,
                   ViewRef<Exec, double**> out);

 private:
  detail::Owner<detail::radial::BesselTransformState<Exec>> state_;
};

}  // namespace potentia
