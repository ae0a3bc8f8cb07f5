// Chooses and launches the kernel that sums a block.
#include <potentia/gravity/resident/block_sum.hpp>

#include <potentia/gravity/resident/lane_sum.hpp>
#include <potentia/gravity/resident/vector_sum.hpp>

namespace potentia::detail::gravity {

template <class Exec>
template <class Law, class Real>
BlockResult BlockSum<Exec>::launch(const Exec& exec, BlockTask task) {
  const char* label = "potentia::gravity::resident::sum";
  const int sources = task.sources.count;
  if constexpr (vector_form<Exec>) {
    const BlockPlan plan = *task.result.plan = VectorLayout::plan(task.block.actual_size(), sources);
    task.result.partials = partials_.resize(exec, Index{plan.size.count} * plan.slices).data();
    // Predicting a source costs about as much as four pairs. Less work than this does not repay waking the threads.
    const bool is_small = Index{plan.size.count + 4} * sources < 16384;
    for_each_unless_few(label, exec, plan.items(), VectorSum<Law, Real>{task, plan}, is_small ? INT32_MAX : 2);
  } else {
    using Layout = LaneLayout<Exec>;
    using Kernel = LaneSum<Exec, Law, Real>;
    const int most = task.block.size.count, teams = Layout::teams(exec);
    const int launched = static_cast<int>(lesser<Index>(Layout::most_items(most, sources), teams));
    task.result.partials = partials_.resize(exec, Layout::most_partials(most, sources, teams)).data();
    for_each_team<Layout::threads, 1, Layout::resident>(label, exec, launched, Kernel{task, teams, launched},
                                                        scratch_bytes<typename Kernel::Scratch>);
  }
  return task.result;
}

template <class Exec>
BlockResult BlockSum<Exec>::start(const Exec& exec, const MovingSources& sources, const PairUnits& units,
                                  const Block& block) {
  const BlockTask task{sources, block, {plan_.resize(exec, 1).data(), nullptr, units}};
  if (is_spline_) return launch<Spline, double>(exec, task);
  return is_fast_ ? launch<Plummer, float>(exec, task) : launch<Plummer, double>(exec, task);
}

#define POTENTIA_BLOCK_SUM(Exec) template class BlockSum<Exec>;
POTENTIA_FOR_EACH_SPACE(POTENTIA_BLOCK_SUM)

}  // namespace potentia::detail::gravity
