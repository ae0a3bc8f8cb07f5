// The Bessel transform: sample j_l(q r) on the mesh for a batch of q, and integrate it against all functions at once.
#include <potentia/radial.hpp>

#include <potentia/core/buffer.hpp>
#include <potentia/core/gemm.hpp>
#include <potentia/core/math.hpp>
#include <potentia/core/simpson.hpp>

#include <optional>

namespace potentia {
namespace detail::radial {

inline constexpr int largest_bessel_order = 12;

struct BesselPoint {
  double value, slope;
};

/// j_l(x) and its derivative for x >= 0. The upward recurrence is stable only for x > l; below, the series converges
/// quickly.
KOKKOS_INLINE_FUNCTION BesselPoint spherical_bessel(int l, double x) {
  if (x < 1e-100) return {l == 0 ? 1.0 : 0.0, l == 1 ? 1. / 3 : 0.0};
  if (x < l + 1) {
    double term = 1;
    for (int i = 1; i <= l; ++i) term *= x / (2 * i + 1);
    double sum = term, x_slope = l * term;
    for (int k = 1; fabs(term) > 1e-18 * fabs(sum); ++k) {
      term *= -x * x / (2 * k * (2 * (l + k) + 1));
      sum += term;
      x_slope += (l + 2 * k) * term;
    }
    return {sum, x_slope / x};
  }
  double cosine, sine;
  unit_phase(x * (-0.5 / pi), cosine, sine);
  const double inverse = 1 / x;
  double before = cosine * inverse, current = sine * inverse;
  for (int i = 0; i < l; ++i) {
    const double next = (2 * i + 1) * inverse * current - before;
    before = current;
    current = next;
  }
  return {current, before - (l + 1) * inverse * current};
}

struct SampleBessel {
  Array<const double*> q;
  Span<const double> r;
  int l;
  bool derivative;
  Span<double> values;  // [q][r]

  KOKKOS_FUNCTION void operator()(Index flat) const {
    const double radius = r(flat % length(r));
    const double signed_x = q(flat / length(r)) * radius, x = fabs(signed_x);
    const BesselPoint point = spherical_bessel(l, x);
    const double value = derivative ? radius * point.slope : point.value;
    const bool is_odd = (l % 2 == 1) != derivative;
    values(flat) = signed_x < 0 && is_odd ? -value : value;
  }
};

struct WeighFunctions {
  Array<const double**> f;
  Span<const double> weights;
  Span<double> weighted;
  KOKKOS_FUNCTION void operator()(Index flat) const {
    weighted(flat) = f(flat / length(weights), flat % length(weights)) * weights(flat % length(weights));
  }
};

struct StoreIntegrals {
  Span<const double> integrals;
  Array<double**> out;
  KOKKOS_FUNCTION void operator()(Index flat) const {
    out(flat / length(out, 1), flat % length(out, 1)) = integrals(flat);
  }
};

template <class Exec>
struct BesselTransformState {
  RadialGrid<Exec> grid;
  std::optional<InnerProducts<Exec>> products;  // with SIRIUS's quadrature
  Buffer<Exec, double> weights{"potentia::radial::simpson_weights"};
  Buffer<Exec, double> functions{"potentia::radial::transformed_functions"};  // their splines, or times the weights
  Buffer<Exec, double> samples{"potentia::radial::bessel_samples"};
  Buffer<Exec, double> sample_splines{"potentia::radial::bessel_splines"};
  Buffer<Exec, double> integrals{"potentia::radial::integrals"};

  BesselTransformState(const Exec& exec, const ViewRef<Exec, const double*>& r) : grid(exec, r) {}

  void run(const Exec& exec, const char* function, int l, bool derivative, const Array<const double**>& f,
           const Array<const double*>& q, const Array<double**>& out) {
    const Span<const double> r(grid.points().data(), grid.points().size());
    const Index points = length(r), count = length(f);
    if (l < 0 || l > largest_bessel_order)
      fail("potentia::", function, ": l is ", l, ", expected 0 to ", largest_bessel_order);
    require_shape(function, "f", f, {count, points});
    require_shape(function, "out", out, {count, length(q)});
    if (count == 0) return;
    functions.resize(exec, count * points * (products ? 4 : 1));
    if (products)
      grid.spline(exec, f, functions.template as<double***>(count, 4, points));
    else
      for_each("potentia::radial::weigh", exec, count * points, WeighFunctions{f, *weights, *functions});

    // A batch's samples stay in the host's cache, or fill a device.
    const Index most = greater<Index>((on_host<Exec> ? Index{1} << 17 : Index{1} << 22) / points, 1);
    for (Index first = 0; first < length(q); first += most) {
      const Index batch = lesser(most, length(q) - first);
      const Kokkos::pair<Index, Index> range(first, first + batch);
      for_each("potentia::radial::bessel", exec, batch * points,
               SampleBessel{Kokkos::subview(q, range), r, l, derivative, samples.resize(exec, batch * points)});
      if (products)
        integrate_splines(exec, points, Kokkos::subview(out, Kokkos::ALL, range));
      else
        integrate_by_weights(exec, points, Kokkos::subview(out, Kokkos::ALL, range));
    }
  }

  void integrate_splines(const Exec& exec, Index points, const Array<double**>& out) {
    const Index count = length(out), batch = length(out, 1);
    sample_splines.resize(exec, batch * 4 * points);
    const auto bessel = sample_splines.template as<double***>(batch, 4, points);
    grid.spline(exec, samples.template as<double**>(batch, points), bessel);
    if (products) products->all(exec, functions.template as<double***>(count, 4, points), bessel, out);
  }

  void integrate_by_weights(const Exec& exec, Index points, const Array<double**>& out) {
    const Index count = length(out), batch = length(out, 1);
    integrals.resize(exec, count * batch);
    multiply_adjoint<Exec, double>(exec, {samples.data(), points, batch, points},
                                   {functions.data(), points, count, points}, {integrals.data(), batch, count, batch});
    for_each("potentia::radial::store_integrals", exec, count * batch, StoreIntegrals{*integrals, out});
  }
};

}  // namespace detail::radial

template <class Exec>
BesselTransform<Exec>::BesselTransform(const Exec& exec, detail::Ref<Exec, const double*> r, int power,
                                       Quadrature quadrature, detail::Ref<Exec, const double*> rab)
    : state_(detail::ProfilingRegion("potentia::BesselTransform"), exec, r) {
  const detail::ProfilingRegion region("potentia::BesselTransform");
  using namespace detail;
  if (power < 0 || power > 2) fail("potentia::BesselTransform: power is ", power, ", expected 0, 1 or 2");
  if (quadrature == Quadrature::sirius) {
    state_->products.emplace(exec, state_->grid, power);
    return;
  }
  require_shape("BesselTransform", "rab", *rab, {length(*r)});
  const std::vector<double> weights = simpson_weights(to_host(exec, *r), to_host(exec, *rab), power);
  for (const double weight : weights)
    if (!is_finite(weight)) fail("potentia::BesselTransform: rab must be finite");
  state_->weights.assign(exec, weights);
}

template <class Exec>
void BesselTransform<Exec>::values(const Exec& exec, int l, ViewRef<Exec, const double**> f,
                                   ViewRef<Exec, const double*> q, ViewRef<Exec, double**> out) {
  const detail::ProfilingRegion region("potentia::BesselTransform::values");
  state_->run(exec, "BesselTransform::values", l, false, *f, *q, *out);
}

template <class Exec>
void BesselTransform<Exec>::derivatives(const Exec& exec, int l, ViewRef<Exec, const double**> f,
                                        ViewRef<Exec, const double*> q, ViewRef<Exec, double**> out) {
  const detail::ProfilingRegion region("potentia::BesselTransform::derivatives");
  state_->run(exec, "BesselTransform::derivatives", l, true, *f, *q, *out);
}

#define POTENTIA_BESSEL(Exec) template class BesselTransform<Exec>;
POTENTIA_FOR_EACH_SPACE(POTENTIA_BESSEL)

}  // namespace potentia
