#include <potentia/projectors/transform_table.hpp>

namespace potentia::detail::projectors {

/// Fills the set's rows of `samples`, from `first_row` on in each half: the first holds F, and the second dF/dq.
template <class Exec>
void transform_set(const Exec& exec, const RadialFunctions& set, Quadrature quadrature, Span<const double> q,
                   const Array<double**>& samples, Index first_row) {
  const auto count = static_cast<Index>(set.functions.size());
  const auto points = static_cast<Index>(set.points);
  const auto head = [&](std::vector<double> values) {
    values.resize(set.points);
    return values;
  };
  std::vector<double> flat;
  for (const RadialFunction& function : set.functions)
    for (const double value : head(function.values)) flat.push_back(value);
  Buffer<Exec, double> r("potentia::projectors::mesh"), rab("potentia::projectors::rab");
  Buffer<Exec, double> values("potentia::projectors::radial_functions");
  values.assign(exec, flat);
  BesselTransform<Exec> transform(exec, r.assign(exec, head(set.species->mesh)), set.power, quadrature,
                                  rab.assign(exec, head(set.species->rab)));

  // Neighbours with the same l share their samples of j_l.
  for (Index begin = 0, end = 0; begin < count; begin = end) {
    const int l = set.functions[begin].l;
    while (end < count && set.functions[end].l == l) ++end;
    const auto functions = row_major(values.data() + begin * points, end - begin, points);
    const auto rows = [&](Index shift) {
      return row_major(samples.data() + (shift + first_row + begin) * length(q), end - begin, length(q));
    };
    transform.values(exec, l, functions, q, rows(0));
    transform.derivatives(exec, l, functions, q, rows(length(samples) / 2));
  }
  wait_for(exec);
}

template <class Exec>
void TransformTable<Exec>::build(const Exec& exec, const std::vector<RadialFunctions>& sets, Quadrature quadrature,
                                 double largest_q, Index steps) {
  const ProfilingRegion region("potentia::projectors::radial_tables");
  functions_ = 0;
  for (const RadialFunctions& set : sets) functions_ += static_cast<Index>(set.functions.size());
  steps_ = steps;
  step_ = largest_q / static_cast<double>(steps - 1);
  std::vector<double> grid(steps);
  for (Index i = 0; i < steps; ++i) grid[i] = static_cast<double>(i) * step_;
  Buffer<Exec, double> q("potentia::projectors::q_grid"), storage("potentia::projectors::samples");
  const RadialGrid<Exec> q_grid(exec, q.assign(exec, grid));

  const auto samples = row_major(storage.resize(exec, 2 * functions_ * steps).data(), 2 * functions_, steps);
  Index first_row = 0;
  for (const RadialFunctions& set : sets) {
    if (!set.functions.empty()) transform_set(exec, set, rule_for(*set.species, quadrature), *q, samples, first_row);
    first_row += static_cast<Index>(set.functions.size());
  }
  splines_.resize(exec, 2 * functions_ * 4 * steps);
  q_grid.spline(exec, samples, splines_.template as<double***>(2 * functions_, 4, steps));
  wait_for(exec);
}

#define POTENTIA_TRANSFORM_TABLE(Exec) template class TransformTable<Exec>;
POTENTIA_FOR_EACH_SPACE(POTENTIA_TRANSFORM_TABLE)

}  // namespace potentia::detail::projectors
