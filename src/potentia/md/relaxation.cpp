#include <potentia/relax.hpp>

#include <potentia/md/minimizer.hpp>
#include <potentia/md/shortfall.hpp>

namespace potentia {
namespace detail::md {

template <class Views>
const Views& without_velocities(const char* function, const Views& views) {
  if (views.velocities) fail("potentia::", function, ": a relaxation has no velocities; leave that View out");
  return views;
}

}  // namespace detail::md

template <class Exec>
Relaxation<Exec>::Relaxation(const Exec& exec, const ForcesRef<Exec>& forces, const Structure& start,
                             const RelaxOptions& options)
    : Relaxation(std::make_unique<detail::md::Processes<Exec>>(), exec, forces, start, options) {}

template <class Exec>
Relaxation<Exec>::Relaxation(const Exec& exec, const ForcesRef<Exec>& forces, const AtomViews<Exec>& atoms,
                             const Structure& setting, const RelaxOptions& options)
    : Relaxation(std::make_unique<detail::md::Processes<Exec>>(), exec, forces,
                 detail::md::start_for("Relaxation", exec, atoms, setting), options,
                 &detail::md::without_velocities("Relaxation", atoms)) {}

template <class Exec>
Relaxation<Exec>::Relaxation(std::unique_ptr<detail::md::Processes<Exec>>&& processes, const Exec& exec,
                             const ForcesRef<Exec>& forces, const Structure& share, const RelaxOptions& options,
                             const AtomViews<Exec>* atoms)
    : state_(detail::ProfilingRegion("potentia::Relaxation"), std::move(processes), exec,
             detail::md::field_maker(exec, forces, options.precision), share, options,
             detail::md::FromCaller<Exec>(forces, share, atoms)) {}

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
  if (state_->was_changed_by_caller("advance", exec)) state_->restart(exec);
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
void Relaxation<Exec>::copy_state(const Exec& exec, const AtomOutputs<Exec>& outputs) {
  const detail::ProfilingRegion region("potentia::Relaxation::copy_state");
  state_->copy_state(exec, detail::md::without_velocities("Relaxation::copy_state", outputs), {});
}

template <class Exec>
ForceTotals Relaxation<Exec>::copy_results(const Exec& exec, const ForceOutputs<Exec>& outputs) {
  const detail::ProfilingRegion region("potentia::Relaxation::copy_results");
  return state_->copy_results(exec, outputs);
}

template <class Exec>
void Relaxation<Exec>::set_atoms(const Exec& exec, const AtomViews<Exec>& atoms) {
  const detail::ProfilingRegion region("potentia::Relaxation::set_atoms");
  state_->set_atoms(exec, detail::md::without_velocities("Relaxation::set_atoms", atoms));
}

template <class Exec>
void Relaxation<Exec>::add_force(ForceField<Exec>& field) {
  state_->add_force(field);
}

template <class Exec>
void Relaxation<Exec>::remove_force(ForceField<Exec>& field) {
  state_->remove_force(field);
}

template <class Exec>
Cell Relaxation<Exec>::cell() const {
  return state_->system().cell();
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
