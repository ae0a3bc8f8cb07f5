#include <potentia/relax.hpp>

#include <potentia/md/minimizer.hpp>
#include <potentia/md/shortfall.hpp>

namespace potentia {

template <class Exec>
Relaxation<Exec>::Relaxation(const Exec& exec, const PotentialRef<Exec>& potential, const Structure& start,
                             const RelaxOptions& options)
    : Relaxation(std::make_unique<detail::md::Processes<Exec>>(), exec, potential, start, options) {}

template <class Exec>
Relaxation<Exec>::Relaxation(std::unique_ptr<detail::md::Processes<Exec>>&& processes, const Exec& exec,
                             const PotentialRef<Exec>& potential, const Structure& share, const RelaxOptions& options)
    : state_(detail::ProfilingRegion("potentia::Relaxation"), std::move(processes), exec,
             detail::md::field_maker(exec, potential, options.precision), share, options) {}

template <class Exec>
RelaxReport Relaxation<Exec>::converge(const Exec& exec, std::int64_t most_steps) {
  const detail::ProfilingRegion region("potentia::Relaxation::converge");
  const RelaxReport report = advance(exec, most_steps);
  if (!report.converged) detail::fail("potentia::Relaxation: ", detail::md::shortfall(report));
  return report;
}

template <class Exec>
RelaxReport Relaxation<Exec>::advance(const Exec& exec, std::int64_t most_steps) {
  const detail::ProfilingRegion region("potentia::Relaxation::advance");
  return state_->advance(exec, most_steps);
}

template <class Exec>
Structure Relaxation<Exec>::state(const Exec& exec) const {
  const detail::ProfilingRegion region("potentia::Relaxation::state");
  return state_->state(exec);
}

template <class Exec>
ForceResults Relaxation<Exec>::results(const Exec& exec) {
  const detail::ProfilingRegion region("potentia::Relaxation::results");
  return state_->results(exec);
}

template <class Exec>
ForceStatus Relaxation<Exec>::status() const {
  return state_->system().status();
}

template <class Exec>
std::int64_t Relaxation<Exec>::list_builds() const {
  return state_->system().builds();
}

#define POTENTIA_RELAXATION(Exec) template class Relaxation<Exec>;
POTENTIA_FOR_EACH_SPACE(POTENTIA_RELAXATION)

}  // namespace potentia
