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
void MultipoleSum<Exec>::prepare(const Exec& exec, const Request& request, int axes) {
  const Index sources = request.sources.bodies.count(), count = request.targets.bodies.count();
  if (!(built_for_ == request.stamp)) {
    built_for_ = {};
    sources_.build(exec, request.sources, tuning().leaf_size(sources));
    built_for_ = request.stamp;
    if (on_host<Exec>) report(exec, 0, 0);
  }
  sources_.find_moments(exec, axes);
  // Sparse targets share few of their near sources.
  if (kind_ != TargetKind::all)
    target_tree_.build(exec, request.targets, 8 * count < sources ? 8 : tuning().leaf_size(count));
}

template <class Exec>
void MultipoleSum<Exec>::guess_strengths(const Exec& exec) {
  if (peers_ != nullptr) peers_->graft_for_guess(exec, sources_);
  const TreeView &to = targets().view(), from = sources_.view();
  strengths_.resize(exec, length(to.nodes));
  const GuessStrength<Exec> guess{to.nodes,    to.cells,   from.nodes, sources_.multipoles(), sources_.grafted_root(),
                                  from.spline, *strengths_};
  for_each_warp("potentia::gravity::guess", exec, length(to.nodes), guess,
                scratch_bytes<typename GuessStrength<Exec>::Pending>);
  targets().ascend_branches("potentia::gravity::guess", exec, WeakestChild{*strengths_});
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
void MultipoleSum<Exec>::descend(const Exec& exec, Kernel kernel, int pass) {
  const ProfilingRegion region("potentia::gravity::downward_pass");
  kernel.coincident = coincident_.fill(exec, 1, 0).data();
  if (peers_ != nullptr) kernel.work = work_.resize(exec, targets().node_count()).data();
  kernel.on_branches = true;
  kernel.opening = tuning().branch_opening();
  const std::vector<int>& levels = targets().levels();
  for (std::size_t level = 0; level + 1 < levels.size(); ++level)
    launch_in_parts("potentia::gravity::m2l_l2l", exec, kernel, levels[level], levels[level + 1],
                    [&](Index) { report(exec, pass, 0); });
  kernel.on_branches = false;
  kernel.opening = tuning().leaf_opening();
  const Index nodes = targets().node_count();
  launch_in_parts("potentia::gravity::m2l_l2p_p2p", exec, kernel, 0, nodes,
                  [&](Index done) { report(exec, pass, static_cast<double>(done) / static_cast<double>(nodes)); });
}

template <class Exec>
template <class Kernel>
MeasuredErrors MultipoleSum<Exec>::audit(const Exec& exec, const FinishedSum& finished, Kernel kernel, int pass) {
  const ProfilingRegion region("potentia::gravity::audit");
  kernel.list_room *= 2;  // in scratch only, since a draw has no parent and no children
  // The errors of potentials have one sign more often than those of forces, and so add up faster.
  kernel.allowance = {0.003 * options_.tolerance, 0.05 * options_.tolerance};
  const auto sum_again = [&](const Sample& sample) {
    kernel.targets.nodes = sample.nodes;
    kernel.targets.cells = sample.cells;
    kernel.strengths = sample.strengths;
    launch_in_parts("potentia::gravity::audit", exec, kernel, 0, length(sample.nodes),
                    [&](Index) { report(exec, pass, 1); });
  };
  const Sample sample = audit_.draw(exec, finished, pass, peers_);
  if (peers_ == nullptr) {
    sum_again(sample);
  } else {
    // The grafts are too coarse for these budgets. So each process sums its own particles on the draws of all.
    const SharedSample all = peers_->share(exec, finished.targets.points, sample);
    kernel.sources.grafted_root = 0;
    kernel.targets.points = all.points;
    kernel.targets.rows = all.rows;
    kernel.targets.kind = TargetKind::listed;
    kernel.sums = all.sums;
    sum_again(all);
    peers_->collect(exec, sample, *sums_);
  }
  return audit_.measure(exec, finished, options_.tolerance, peers_);
}

template <class Exec>
template <class Mode>
bool MultipoleSum<Exec>::sum_in_passes(const Exec& exec, const Request& request) {
  using Series = typename Mode::Series;
  prepare(exec, request, Series::axes);
  guess_strengths(exec);
  const Index count = request.targets.bodies.count(), branches = targets().levels().back();
  const int list_room = tuning().list_room();
  lists_.resize(exec, branches * (1 + list_room));
  locals_.resize(exec, branches * Series::locals);
  sums_.resize(exec, count);

  const double passing_error = Audit<Exec>::passing_error(peers_ != nullptr ? peers_->total() : count);
  double allowance = passing_error * options_.tolerance * tuning().allowance();
  constexpr int most_passes = 6;
  for (int pass = 0; pass < most_passes; ++pass) {
    if (peers_ != nullptr)
      peers_->graft_for_sum(exec, sources_, {*strengths_, allowance, with_force_, tuning().leaf_opening()});
    const DownwardPass<Exec, Mode> kernel{
        {sources_.view(), sources_.multipoles(), {sources_.moments().data}, sources_.grafted_root()},
        {targets().view(), request.targets.bodies.indices, kind_, with_force_, with_energy_},
        *strengths_,
        {allowance, allowance},
        1,
        list_room,
        *lists_,
        *locals_,
        *sums_,
        nullptr,
        nullptr,
        false,
        0};
    descend(exec, kernel, pass);
    const FinishedSum finished{targets().view(), *sums_, *strengths_, with_force_,
                               with_force_ ? audit_.error_scale(exec, *sums_, peers_) : ErrorScale{0}};
    const MeasuredErrors found = audit(exec, finished, kernel, pass);
    const double error = std::sqrt(greater(found.potential, found.acceleration));
    if (error <= passing_error) return true;
    targets().ascend("potentia::gravity::correct", exec, CorrectStrength{{*strengths_}, *sums_, finished.error_scale});
    // The corrected strengths already remove the part of the error that came from their excess.
    const double excess = std::sqrt(greater(found.excess, 1.0));
    allowance *= lesser(0.25 / error * excess, pass == 0 ? 1 : 0.5);
  }
  return false;
}

template <class Exec>
bool MultipoleSum<Exec>::sum(const Exec& exec, const Request& request) {
  const ProfilingRegion region("potentia::gravity::multipole_sum");
  const Bodies &sources = request.sources.bodies, &targets = request.targets.bodies;
  if (greater(sources.count(), targets.count()) > INT32_MAX)
    fail("potentia::Gravity: the multipole method takes at most ", INT32_MAX, " particles and targets");
  kind_ = request.kind;
  if (sources.spline) return sum_in_passes<AnySpline>(exec, request);
  if (length(sources.softening) > 0 || length(targets.softening) > 0) return sum_in_passes<OwnPlummer>(exec, request);
  return sum_in_passes<CommonPlummer>(exec, request);
}

template <class Exec>
bool MultipoleSum<Exec>::field(const Exec& exec, const Request& request, bool with_energy) {
  peers_ = nullptr, with_force_ = request.out.components() >= with_acceleration, with_energy_ = with_energy;
  if (!sum(exec, request)) return false;
  if (request.out.components() > 0) deliver(exec, request.out);
  return true;
}

template <class Exec>
bool MultipoleSum<Exec>::sum_with(const Exec& exec, Peers<Exec>& peers, const Request& request, bool with_force,
                                  bool with_energy) {
  peers_ = &peers, with_force_ = with_force, with_energy_ = with_energy;
  return sum(exec, request);
}

template <class Exec>
void MultipoleSum<Exec>::deliver(const Exec& exec, const Output& out) const {
  for_each("potentia::gravity::collect", exec, sums_.size(), DeliverField{targets().view().points, *sums_, out});
}

template <class Exec>
double MultipoleSum<Exec>::pair_sum(const Exec& exec) const {
  const WeighSums weigh{tree().view().points, *sums_};
  return reduce<Sums<double, 1>>("potentia::gravity::collect", exec, sums_.size(), weigh)[0] / 2;
}

template <class Exec>
Index MultipoleSum<Exec>::coincident_ends(const Exec& exec) const {
  const auto counts = coincident_.to_host(exec);
  return counts.empty() ? 0 : static_cast<Index>(counts[0]);
}

#define POTENTIA_MULTIPOLE_SUM(Exec) template class MultipoleSum<Exec>;
POTENTIA_FOR_EACH_SPACE(POTENTIA_MULTIPOLE_SUM)

}  // namespace potentia::detail::gravity
