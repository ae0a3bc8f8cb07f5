#include <potentia/md.hpp>

#include <potentia/md/integrator.hpp>

namespace potentia {

template <class Exec>
Dynamics<Exec>::Dynamics(const Exec& exec, const ForcesRef<Exec>& forces, const Structure& start,
                         const DynamicsOptions& options)
    : Dynamics(std::make_unique<detail::md::Processes<Exec>>(), exec, forces, start, options) {}

template <class Exec>
Dynamics<Exec>::Dynamics(const Exec& exec, const ForcesRef<Exec>& forces, const AtomViews<Exec>& atoms,
                         const Structure& setting, const DynamicsOptions& options)
    : Dynamics(std::make_unique<detail::md::Processes<Exec>>(), exec, forces,
               detail::md::start_for("Dynamics", exec, atoms, setting), options, &atoms) {}

template <class Exec>
Dynamics<Exec>::Dynamics(std::unique_ptr<detail::md::Processes<Exec>>&& processes, const Exec& exec,
                         const ForcesRef<Exec>& forces, const Structure& share, const DynamicsOptions& options,
                         const AtomViews<Exec>* atoms)
    : state_(detail::ProfilingRegion("potentia::Dynamics"), std::move(processes), exec,
             detail::md::field_maker(exec, forces, options.precision), detail::md::masses_of(forces, share), share,
             options, detail::md::FromCaller<Exec>(forces, share, atoms)) {}

template <class Exec>
Thermo Dynamics<Exec>::advance(const Exec& exec, std::int64_t steps) {
  const detail::ProfilingRegion region("potentia::Dynamics::advance");
  return state_->advance(exec, steps);
}

template <class Exec>
Structure Dynamics<Exec>::state(const Exec& exec) const {
  const detail::ProfilingRegion region("potentia::Dynamics::state");
  return state_->state(exec);
}

template <class Exec>
ForceResults Dynamics<Exec>::results(const Exec& exec) {
  const detail::ProfilingRegion region("potentia::Dynamics::results");
  return state_->results(exec);
}

template <class Exec>
void Dynamics<Exec>::copy_state(const Exec& exec, const AtomOutputs<Exec>& outputs) {
  const detail::ProfilingRegion region("potentia::Dynamics::copy_state");
  state_->copy_state(exec, outputs, state_->velocities());
}

template <class Exec>
ForceTotals Dynamics<Exec>::copy_results(const Exec& exec, const ForceOutputs<Exec>& outputs) {
  const detail::ProfilingRegion region("potentia::Dynamics::copy_results");
  return state_->copy_results(exec, outputs);
}

template <class Exec>
void Dynamics<Exec>::copy_stresses(const Exec& exec, EitherViewRef<Exec, double**, float**> stresses) {
  const detail::ProfilingRegion region("potentia::Dynamics::copy_stresses");
  state_->copy_stresses(exec, *stresses);
}

template <class Exec>
void Dynamics<Exec>::set_atoms(const Exec& exec, const AtomViews<Exec>& atoms) {
  const detail::ProfilingRegion region("potentia::Dynamics::set_atoms");
  state_->set_atoms(exec, atoms);
}

template <class Exec>
void Dynamics<Exec>::add_force(ForceField<Exec>& field) {
  state_->add_force(field);
}

template <class Exec>
void Dynamics<Exec>::remove_force(ForceField<Exec>& field) {
  state_->remove_force(field);
}

template <class Exec>
void Dynamics<Exec>::set_dt(double dt) {
  state_->set_dt(dt);
}

template <class Exec>
void Dynamics<Exec>::set_thermostat(const std::optional<Langevin>& thermostat) {
  state_->set_thermostat(thermostat);
}

template <class Exec>
void Dynamics<Exec>::set_barostat(const std::optional<Barostat>& barostat) {
  state_->set_barostat(barostat);
}

template <class Exec>
void Dynamics<Exec>::set_cell(const Exec& exec, const Mat3& vectors) {
  const detail::ProfilingRegion region("potentia::Dynamics::set_cell");
  state_->set_cell(exec, vectors);
}

template <class Exec>
Cell Dynamics<Exec>::cell() const {
  return state_->system().cell();
}

template <class Exec>
ForceStatus Dynamics<Exec>::status() const {
  return state_->system().status();
}

template <class Exec>
std::int64_t Dynamics<Exec>::list_builds() const {
  return state_->system().builds();
}

#define POTENTIA_DYNAMICS(Exec) template class Dynamics<Exec>;
POTENTIA_FOR_EACH_SPACE(POTENTIA_DYNAMICS)

}  // namespace potentia
