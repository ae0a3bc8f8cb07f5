// The steps of the multipole method: trees and moments, a guess of the field's strength, the sum, and its audit.
// A sum that fails the audit is repeated with smaller budgets.
#include <potentia/gravity/multipole/multipole_sum.hpp>

#include <potentia/gravity/multipole/descent.hpp>

namespace potentia::detail::gravity {

/// Restores the units and the caller's order.
struct DeliverField {
  Points points;
  Span<const FieldSum> sums;
  Output out;
  KOKKOS_FUNCTION void operator()(Index slot) const {
    const FieldSum sum = sums(slot);
    out.write(points.index(slot), sum.value);
  }
};

struct WeighSums {
  Points points;
  Span<const FieldSum> sums;
  KOKKOS_FUNCTION void operator()(Index slot, Sums<double, 1>& sum) const {
    sum[0] += points.mass(slot) * sums(slot)[0];
  }
};

template <class Exec>
bool MultipoleSum<Exec>::pays(Index sources, Index targets, bool many_calls) const {
  if (options_.tolerance < 1e-6 || sources == 0 || targets == 0) return false;
  // Costs in pairs of the direct sum.
  const auto s = static_cast<double>(sources), t = static_cast<double>(targets);
  const double fineness = std::pow(greater(1e-3 / options_.tolerance, 1.0), 0.3);
  const double per_target = (8 * targets < sources ? 10000 : 2000) * fineness;
  const double per_source = many_calls ? 0 : on_host<Exec> ? 200 : 400;
  const double fixed =
      on_host<Exec> ? 2e4 * fineness * static_cast<double>(Audit<Exec>::draws_for(targets)) : 6e8 * fineness;
  return s * t > per_target * t + per_source * s + fixed;
}

template <class Exec>
template <class Series>
void MultipoleSum<Exec>::prepare(const Exec& exec, const Request& request) {
  if (!(built_for_ == request.stamp)) {
    built_for_ = {};
    moment_axes_ = 0;
    source_tree_.build(exec, request.sources, tuning().leaf_size(request.sources.bodies.count()));
    built_for_ = request.stamp;
    if (on_host<Exec>) report(exec, 0, 0);
  }
  if (moment_axes_ == Series::axes) return;
  const ProfilingRegion region("potentia::gravity::upward_pass");
  moment_axes_ = 0;
  const Index nodes = source_tree_.node_count();
  moments_.resize(exec, MomentTable<Series>::size_for(nodes));
  source_tree_.ascend("potentia::gravity::p2m_m2m", exec,
                      UpwardPass<Series>{source_tree_.view(), multipoles_.resize(exec, nodes), {moments_.data()}});
  moment_axes_ = Series::axes;
}

template <class Exec>
void MultipoleSum<Exec>::report(const Exec& exec, int pass, double done) const {
  if (!options_.progress) return;
  wait_for(exec);
  // Most sums take one pass, so each pass counts as 95% of what is left.
  options_.progress(1 - std::pow(0.05, pass) * (1 - 0.95 * done));
}

template <class Exec>
template <class Kernel, class Done>
void MultipoleSum<Exec>::launch_in_parts(const char* label, const Exec& exec, Kernel kernel, Index first, Index end,
                                         const Done& after_part) const {
  // At the finest tolerance a node takes ten times as long.
  const Index usual = on_host<Exec> ? 256 * exec.concurrency() : 1 << 20;
  const Index part = !options_.progress ? end - first : options_.tolerance >= 5e-5 ? usual : usual / 8;
  for (; first < end; first += part) {
    kernel.first = static_cast<int>(first);
    kernel.launch(label, exec, lesser(part, end - first));
    if (on_host<Exec> || first + part < end) after_part(lesser(first + part, end));
  }
}

template <class Exec>
template <class Kernel>
void MultipoleSum<Exec>::descend(const Exec& exec, const Tree<Exec>& targets, Kernel kernel, int pass) {
  const ProfilingRegion region("potentia::gravity::downward_pass");
  kernel.coincident = coincident_.fill(exec, 1, 0).data();
  kernel.on_branches = true;
  kernel.opening = tuning().branch_opening();
  const std::vector<int>& levels = targets.levels();
  for (std::size_t level = 0; level + 1 < levels.size(); ++level)
    launch_in_parts("potentia::gravity::m2l_l2l", exec, kernel, levels[level], levels[level + 1],
                    [&](Index) { report(exec, pass, 0); });
  kernel.on_branches = false;
  kernel.opening = tuning().leaf_opening();
  const Index nodes = targets.node_count();
  launch_in_parts("potentia::gravity::m2l_l2p_p2p", exec, kernel, 0, nodes,
                  [&](Index done) { report(exec, pass, static_cast<double>(done) / static_cast<double>(nodes)); });
}

template <class Exec>
template <class Kernel>
MeasuredErrors MultipoleSum<Exec>::audit(const Exec& exec, const FinishedSum& finished, Kernel kernel, int pass) {
  const ProfilingRegion region("potentia::gravity::audit");
  const Sample sample = audit_.draw(exec, finished, pass);
  kernel.targets.nodes = sample.nodes;
  kernel.targets.cells = sample.cells;
  kernel.strengths = sample.strengths;
  kernel.list_room *= 2;  // in scratch only, since a draw has no parent and no children
  // The errors of potentials have one sign more often than those of forces, and so add up faster.
  kernel.allowance = {0.003 * options_.tolerance, 0.05 * options_.tolerance};
  launch_in_parts("potentia::gravity::audit", exec, kernel, 0, length(sample.nodes),
                  [&](Index) { report(exec, pass, 1); });
  return audit_.measure(exec, finished, options_.tolerance);
}

template <class Exec>
template <class Mode>
bool MultipoleSum<Exec>::sum(const Exec& exec, const Request& request) {
  using Series = typename Mode::Series;
  prepare<Series>(exec, request);
  const Index sources = request.sources.bodies.count(), count = request.targets.bodies.count();
  // Sparse targets share few of their near sources.
  if (request.kind != TargetKind::all)
    target_tree_.build(exec, request.targets, 8 * count < sources ? 8 : tuning().leaf_size(count));
  const Tree<Exec>& targets = request.kind == TargetKind::all ? source_tree_ : target_tree_;
  const bool with_force = request.out.components() >= with_acceleration;
  const double tolerance = options_.tolerance;

  strengths_.resize(exec, targets.node_count());
  const GuessStrength<Exec> guess{targets.view().nodes, targets.view().cells, source_tree_.view().nodes,
                                  *multipoles_,         Mode::Law::has_reach, *strengths_};
  for_each_warp("potentia::gravity::guess", exec, targets.node_count(), guess,
                scratch_bytes<typename GuessStrength<Exec>::Pending>);
  targets.ascend_branches("potentia::gravity::guess", exec, WeakestChild{*strengths_});

  const Index branches = targets.levels().back();
  const int list_room = tuning().list_room();
  DownwardPass<Exec, Mode> kernel{
      {source_tree_.view(), *multipoles_, {moments_.data()}},
      {targets.view(), request.targets.bodies.indices, request.kind, with_force, with_energy_},
      *strengths_,
      {},
      1,
      list_room,
      lists_.resize(exec, branches * (1 + list_room)),
      locals_.resize(exec, branches * Series::locals),
      sums_.resize(exec, count),
      {},
      false,
      0};

  const double passing_error = Audit<Exec>::passing_error(count);
  double allowance = passing_error * tolerance * tuning().allowance();
  constexpr int most_passes = 6;
  for (int pass = 0; pass < most_passes; ++pass) {
    kernel.allowance = {allowance, allowance};
    descend(exec, targets, kernel, pass);
    const FinishedSum finished{targets.view(), *sums_, *strengths_, with_force,
                               with_force ? audit_.error_scale(exec, *sums_) : ErrorScale{0}};
    const MeasuredErrors found = audit(exec, finished, kernel, pass);
    const double error = std::sqrt(greater(found.potential, found.acceleration));
    if (error <= passing_error) {
      if (request.out.components() > 0)
        for_each("potentia::gravity::collect", exec, count, DeliverField{targets.view().points, *sums_, request.out});
      return true;
    }
    targets.ascend("potentia::gravity::correct", exec, CorrectStrength{{*strengths_}, *sums_, finished.error_scale});
    // The corrected strengths already remove the part of the error that came from their excess.
    const double excess = std::sqrt(greater(found.excess, 1.0));
    allowance *= lesser(0.25 / error * excess, pass == 0 ? 1 : 0.5);
  }
  return false;
}

template <class Exec>
bool MultipoleSum<Exec>::field(const Exec& exec, const Request& request, bool with_energy) {
  const ProfilingRegion region("potentia::gravity::multipole_sum");
  const Bodies &sources = request.sources.bodies, &targets = request.targets.bodies;
  if (greater(sources.count(), targets.count()) > INT32_MAX)
    fail("potentia::Gravity: the multipole method takes at most ", INT32_MAX, " particles and targets");
  with_energy_ = with_energy;
  if (sources.spline) return sum<AnySpline>(exec, request);
  if (length(sources.softening) > 0 || length(targets.softening) > 0) return sum<OwnPlummer>(exec, request);
  return sum<CommonPlummer>(exec, request);
}

template <class Exec>
double MultipoleSum<Exec>::pair_sum(const Exec& exec) const {
  const WeighSums weigh{source_tree_.view().points, *sums_};
  return reduce<Sums<double, 1>>("potentia::gravity::collect", exec, sums_.size(), weigh)[0] / 2;
}

template <class Exec>
Index MultipoleSum<Exec>::coincident_pairs(const Exec& exec) const {
  const auto counts = coincident_.to_host(exec);
  return counts.empty() ? 0 : static_cast<Index>(counts[0]) / (with_energy_ ? 2 : 1);
}

#define POTENTIA_MULTIPOLE_SUM(Exec) template class MultipoleSum<Exec>;
POTENTIA_FOR_EACH_SPACE(POTENTIA_MULTIPOLE_SUM)

}  // namespace potentia::detail::gravity
