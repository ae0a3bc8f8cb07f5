// Spline construction and evaluation.
#include <potentia/radial.hpp>

#include <potentia/core/buffer.hpp>
#include <potentia/core/math.hpp>

namespace potentia {
namespace detail::radial {

/// One row of the factorised tridiagonal system for a spline's slopes. It depends on the grid alone.
struct SlopeRow {
  double before, after;  // the right side's weights for two neighbouring secants, over the pivot
  double lower, upper;   // over the pivot
  double inverse_step;
};

template <class Exec>
struct RadialGridState {
  Buffer<Exec, double> x{"potentia::radial::grid"};
  Buffer<Exec, SlopeRow> rows{"potentia::radial::slope_rows"};
};

/// The not-a-knot system for the slopes needs no pivoting, unlike the one for the curvatures.
inline std::vector<SlopeRow> factorise(const std::vector<double>& x) {
  const std::size_t n = x.size();
  std::vector<SlopeRow> rows(n);
  for (std::size_t i = 0; i < n; ++i) {
    const std::size_t centre = lesser(greater<std::size_t>(i, 1), n - 2);
    const double left = x[centre] - x[centre - 1];
    const double right = x[centre + 1] - x[centre];
    const double both = left + right;
    SlopeRow row{3 * right, 3 * left, right, left, 0};
    double pivot = 2 * both;
    if (i == 0) {
      row = {(left + 2 * both) * right / both, left * left / both, 0, both, 0};
      pivot = right;
    } else if (i == n - 1) {
      row = {right * right / both, (right + 2 * both) * left / both, both, 0, 0};
      pivot = left;
    }
    if (i > 0) pivot -= row.lower * rows[i - 1].upper;
    rows[i] = {row.before / pivot, row.after / pivot, row.lower / pivot, row.upper / pivot,
               i + 1 < n ? 1 / (x[i + 1] - x[i]) : 0};
  }
  return rows;
}

/// One function per index: a sweep up the grid, which parks its results in the b coefficients, and one down.
struct BuildSplines {
  Span<const SlopeRow> rows;
  Array<const double**> y;
  Array<double***> coefficients;

  KOKKOS_FUNCTION double secant(Index f, Index i) const { return (y(f, i + 1) - y(f, i)) * rows(i).inverse_step; }

  KOKKOS_FUNCTION void operator()(Index f) const {
    const Index n = length(rows);
    double slope = 0;
    for (Index i = 0; i < n; ++i) {
      const Index centre = lesser(greater<Index>(i, 1), n - 2);
      slope = rows(i).before * secant(f, centre - 1) + rows(i).after * secant(f, centre) - rows(i).lower * slope;
      coefficients(f, 1, i) = slope;
    }
    coefficients(f, 0, n - 1) = y(f, n - 1);
    for (int p = 1; p < 4; ++p) coefficients(f, p, n - 1) = 0;
    for (Index i = n - 2; i >= 0; --i) {
      const double next = slope;
      const double mean = secant(f, i);
      const double inverse_step = rows(i).inverse_step;
      slope = coefficients(f, 1, i) - rows(i).upper * next;
      const double excess = (slope - mean) + (next - mean);
      coefficients(f, 0, i) = y(f, i);
      coefficients(f, 1, i) = slope;
      coefficients(f, 2, i) = (mean - slope - excess) * inverse_step;
      coefficients(f, 3, i) = excess * inverse_step * inverse_step;
    }
  }
};

struct EvaluateSplines {
  Span<const double> x;
  Array<const double***> coefficients;
  Array<const double*> r;
  Array<double**> out;
  int derivative;

  KOKKOS_FUNCTION void operator()(Index flat) const {
    const Index f = flat / length(r);
    const Index i = flat % length(r);
    const SplinePoint point = evaluate_spline(x, coefficients, f, r(i));
    out(f, i) = derivative == 0 ? point.value : derivative == 1 ? point.first : point.second;
  }
};

}  // namespace detail::radial

template <class Exec>
RadialGrid<Exec>::RadialGrid(const Exec& exec, detail::Ref<Exec, const double*> x) : state_(std::in_place) {
  const detail::ProfilingRegion region("potentia::RadialGrid");
  using namespace detail;
  using namespace detail::radial;
  const std::vector<double> points = to_host(exec, *x);
  if (points.size() < 4) fail("potentia::RadialGrid: x has ", points.size(), " points; a spline needs at least 4");
  for (std::size_t i = 0; i < points.size(); ++i)
    if (!is_finite(points[i]) || (i > 0 && points[i] <= points[i - 1]))
      fail("potentia::RadialGrid: x must be finite and increasing, but x(", i, ") is ", points[i]);
  state_->x.assign(exec, points);
  state_->rows.assign(exec, factorise(points));
}

template <class Exec>
Kokkos::View<const double*, typename Exec::memory_space> RadialGrid<Exec>::points() const {
  return state_->x.shared();
}

template <class Exec>
void RadialGrid<Exec>::spline(const Exec& exec, ViewRef<Exec, const double**> values,
                              ViewRef<Exec, double***> coefficients) const {
  const detail::ProfilingRegion region("potentia::RadialGrid::spline");
  using namespace detail;
  using namespace detail::radial;
  const Index functions = length(*values);
  require_shape("RadialGrid::spline", "values", *values, {functions, state_->x.size()});
  require_shape("RadialGrid::spline", "coefficients", *coefficients, {functions, 4, state_->x.size()});
  for_each("potentia::radial::spline", exec, functions, BuildSplines{*state_->rows, *values, *coefficients});
}

template <class Exec>
void RadialGrid<Exec>::evaluate(const Exec& exec, ViewRef<Exec, const double***> coefficients,
                                ViewRef<Exec, const double*> r, ViewRef<Exec, double**> out, int derivative) const {
  const detail::ProfilingRegion region("potentia::RadialGrid::evaluate");
  using namespace detail;
  using namespace detail::radial;
  const Index functions = length(*coefficients);
  require_shape("RadialGrid::evaluate", "coefficients", *coefficients, {functions, 4, state_->x.size()});
  require_shape("RadialGrid::evaluate", "out", *out, {functions, length(*r)});
  if (derivative < 0 || derivative > 2)
    fail("potentia::RadialGrid::evaluate: derivative is ", derivative, ", expected 0, 1 or 2");
  for_each("potentia::radial::evaluate", exec, functions * length(*r),
           EvaluateSplines{*state_->x, *coefficients, *r, *out, derivative});
}

#define POTENTIA_RADIAL_GRID(Exec) template class RadialGrid<Exec>;
POTENTIA_FOR_EACH_SPACE(POTENTIA_RADIAL_GRID)

}  // namespace potentia
