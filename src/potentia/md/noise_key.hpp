// The key that, with the seed, chooses a run's random numbers. A new run takes it from its starting atoms, so that runs
// from different starts have unrelated noise. A state hands it on, but only together with the state's own atoms.
#pragma once

#include <potentia/core/fingerprint.hpp>
#include <potentia/md/simulation.hpp>

namespace potentia::detail::md {

template <class Exec>
auto signatures_of(const Simulation<Exec>& simulation, const Structure& share, bool with_velocities) {
  Processes<Exec>& processes = simulation.system().processes;
  return AtomSignatures(
      share, processes.sum_before(static_cast<Index>(share.positions.size())),
      [&, with_velocities](std::size_t i) { return with_velocities ? simulation.velocity_in(share, i) : Vec3{}; },
      [&processes](double own) { return processes.sum(Sums<double, 1>{{own}})[0]; });
}

/// The share's own continuation if it still holds, and otherwise a new one.
template <class Exec>
Continuation continuation_for(const Simulation<Exec>& simulation, const Structure& share, bool draws_velocities) {
  const auto start = signatures_of(simulation, share, !draws_velocities);
  if (const std::optional<Continuation>& stored = share.continuation) {
    // With the old key, new velocities would be the same ones as last time. But stored runs without a key did that.
    const bool holds = draws_velocities
                           ? stored->noise_key == 0 && !stored->fingerprint
                           : !stored->fingerprint || are_same_atoms(*stored->fingerprint, start.fingerprint());
    if (holds) return *stored;
  }
  return {start.hash()};
}

/// The same for a start in the caller's Views, whose atoms the system has taken. Only to check a stored continuation do
/// they come to the host. `velocities` are zero if they will be drawn.
template <class Exec>
Continuation continuation_for(const Exec& exec, Simulation<Exec>& simulation, const Structure& setting,
                              Span<const double> velocities, bool draws_velocities) {
  if (setting.continuation) {
    Structure start = simulation.state(exec);
    start.velocities = as_rows<Vec3>(copy_to_host(exec, velocities.data(), length(velocities)));
    return continuation_for(simulation, start, draws_velocities);
  }
  // The hash adds three sums from other processes to its own. Here it has no atoms, and gets ours as those sums.
  const Sums<double, 3> pieces = simulation.caller_atoms(exec).hash_pieces(exec, setting.type_names, velocities);
  const Structure no_atoms{setting.cell, {}, {}, {}, {}, {}, setting.step};
  int asked = 0;
  const auto at_rest = [](std::size_t /*atom*/) { return Vec3{}; };
  return {AtomSignatures(no_atoms, 0, at_rest, [&](double /*own*/) { return pieces[asked++]; }).hash()};
}

}  // namespace potentia::detail::md
