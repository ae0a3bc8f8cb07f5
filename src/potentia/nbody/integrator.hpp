// What an integrator is given, and what it must do.
#pragma once

#include <potentia/nbody/processes.hpp>

namespace potentia::detail::nbody {

/// The parts of a run that no step changes.
template <class Exec>
struct System {
  Processes<Exec>& processes;
  Whole whole;
  NBodyOptions options;
  ExternalSum<Exec> external;
  std::vector<double> masses, softenings;  // of the share
  /// Of the particles that this process holds.
  Buffer<Exec, double> mass{"potentia::nbody::mass"}, softening{"potentia::nbody::softening"};

  System(const Exec& exec, Processes<Exec>& all, Whole joined, const NBodyState& share, const NBodyOptions& given,
         const ExternalField<Exec>& field)
      : processes(all),
        whole(std::move(joined)),
        options(given),
        external(exec, given.external, given.gravity.G, field),
        masses(share.mass),
        softenings(share.softening) {
    mass.assign(exec, masses);
    softening.assign(exec, softenings);
    if (whole.has_softenings && softenings.empty()) softening.fill(exec, count(), options.gravity.softening);
  }

  /// Of the particles that this process holds.
  Index count() const { return mass.size(); }
  double softening_of(Index i) const { return softenings.empty() ? options.gravity.softening : softenings[i]; }

  /// `x` holds rows of three.
  typename Gravity<Exec>::Particles particles_at(const double* x) const {
    using Rows = Kokkos::View<const double**, Kokkos::LayoutRight, typename Exec::memory_space, Unmanaged>;
    typename Gravity<Exec>::Particles particles{mass.template as<const double*>(count()), Rows(x, count(), 3)};
    if (whole.has_softenings) particles.softening = softening.template as<const double*>(count());
    return particles;
  }
};

template <class Exec>
class Integrator {
 public:
  virtual ~Integrator() = default;

  /// Takes some of the steps that end at or before `time`, for some milliseconds if it can choose. Returns whether it
  /// has taken them all.
  virtual bool take_steps(const Exec& exec, double time) = 0;
  /// Where the last step ended.
  virtual double step_time() const = 0;
  virtual NBodyCounts counts() const = 0;

  /// The particles that are held, at a time between the last step and the next. The arrays hold until the next call.
  virtual PhaseSpace at(const Exec& exec, double time) = 0;
  /// What goes with the share at `time`, without the fingerprint. States store it, so its layout must never change.
  virtual NBodyMemory memory(const Exec& exec, double time) const = 0;
};

}  // namespace potentia::detail::nbody
