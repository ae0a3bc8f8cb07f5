// The steps of the regular force: choose a frame, round the sources, read the targets, and run both passes in batches.
#include <potentia/gravity/regular/regular_sum.hpp>

#include <potentia/gravity/regular/near_sum.hpp>

namespace potentia::detail::gravity {
namespace {

/// Fewer sources than this go in double alone.
constexpr int fewest_in_floats = 64;

template <class Kernel, class Exec>
void sum_far_pairs(const Exec& exec, const FarArguments& a) {
  for_each_team<Kernel::threads, 1, Kernel::resident>("potentia::gravity::far_sum", exec,
                                                      ceil_div(a.targets, Kernel::per_team) * a.out.shares, Kernel{a});
}

}  // namespace

template <class Exec>
void RegularSum<Exec>::prepare(const Exec& exec, const SourceRows& sources, bool in_floats) {
  const ProfilingRegion region("potentia::gravity::round_sources");
  using Layout = FloatLayout<Exec>;
  Frame* const frame = frame_.resize(exec, 1).data();
  for_each_warp("potentia::gravity::frame", exec, 1, ChooseFrame<Exec>{sources, frame},
                scratch_bytes<typename ChooseFrame<Exec>::Scratch>);
  if (!in_floats) return;
  const Index padded = Layout::padded(sources.count);
  floats_.resize(exec, (padded + Layout::lanes) * Layout::values);
  outliers_.resize(exec, padded / 32);
  for_each_warp("potentia::gravity::round", exec, padded / RoundSources<Exec>::per_team,
                RoundSources<Exec>{sources, frame, floats_.data(), outliers_.data()}, 0);
}

template <class Exec>
void RegularSum<Exec>::field(const Exec& exec, const char* function, const SourceRows& sources, Index generation,
                             const SphereArrays& targets, const RegularOutput& out) {
  const ProfilingRegion region("potentia::gravity::regular_sum");
  using Layout = FloatLayout<Exec>;
  const bool in_floats = options_.method == GravityMethod::direct && options_.precision == GravityPrecision::fast &&
                         sources.count >= fewest_in_floats;
  if (prepared_generation_ != generation) prepare(exec, sources, in_floats);
  prepared_generation_ = generation;

  const Index n = length(targets.position);
  const ReadSpheres read{targets, frame_.data(), spheres_.resize(exec, n).data(), bad_target_.lowered(exec),
                         coincident_.resize(exec, lesser<Index>(n, 1)).data()};
  for_each("potentia::gravity::spheres", exec, n, read);

  // A lane adds at most 128 floats in a row, so that a heavy source cannot drown the others. The bits of a batch fit
  // in a host's cache.
  const int blocks = in_floats ? static_cast<int>(Layout::padded(sources.count) / Layout::block) : 0;
  const int blocks_per_share = vector_form<Exec> ? 4 : lesser(greater(blocks / 32, 1), 4);
  const int words = blocks * (Layout::block / 32), shares = static_cast<int>(ceil_div(blocks, blocks_per_share));
  constexpr Index words_per_batch = on_host<Exec> ? 1 << 20 : 1 << 25;
  const Index batch = lesser(n, greater<Index>(words_per_batch / greater(words, 32) / 64, 1) * 64);
  const FarResults far{near_.resize(exec, batch * words).data(), occupied_.resize(exec, batch * words / 32).data(),
                       partial_.resize(exec, batch * shares).data(), words, shares};

  for (Index first = 0; first < n; first += batch) {
    const int count = static_cast<int>(lesser(batch, n - first));
    const Sphere* const spheres = spheres_.data() + first;
    const FarArguments arguments{floats_.data(), outliers_.data(), spheres, count, blocks, blocks_per_share, far};
    if (targets.by_mass)
      sum_far_pairs<FarSum<Exec, true>>(exec, arguments);
    else
      sum_far_pairs<FarSum<Exec, false>>(exec, arguments);
    for_each_warp("potentia::gravity::near_sum", exec, count,
                  NearSum<Exec>{sources, frame_.data(), spheres, first, targets.by_mass, far, out, coincident_.data()},
                  scratch_bytes<typename NearSum<Exec>::Scratch>);
  }
  if (bad_target_.is_raised(exec))
    fail("potentia::", function, ": target ", reduce<FirstRow>("potentia::gravity::survey", exec, n, read).row,
         ": its position, velocity, radius or step is not finite");
}

template <class Exec>
Index RegularSum<Exec>::coincident_pairs(const Exec& exec) const {
  const auto counts = coincident_.to_host(exec);
  return counts.empty() ? 0 : static_cast<Index>(counts[0]);
}

#define POTENTIA_REGULAR_SUM(Exec) template class RegularSum<Exec>;
POTENTIA_FOR_EACH_SPACE(POTENTIA_REGULAR_SUM)

}  // namespace potentia::detail::gravity
