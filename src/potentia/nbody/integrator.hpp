// What an integrator is given, and what it must do.
#pragma once

#include <potentia/nbody.hpp>
#include <potentia/nbody/external_sum.hpp>

namespace potentia::detail::nbody {

/// The parts of a run that never change.
template <class Exec>
struct System {
  NBodyOptions options;
  std::vector<double> masses, softenings;
  ExternalSum<Exec> external;
  Gravity<Exec> gravity;
  Buffer<Exec, double> mass{"potentia::nbody::mass"}, softening{"potentia::nbody::softening"};

  System(const Exec& exec, const NBodyState& state, const NBodyOptions& given, const ExternalField<Exec>& field)
      : options(given),
        masses(state.mass),
        softenings(state.softening),
        external(exec, given.external, given.gravity.G, field),
        gravity(for_whole_sums(given)) {
    mass.assign(exec, masses);
    softening.assign(exec, softenings);
  }

  Index count() const { return mass.size(); }
  double softening_of(Index i) const { return softenings.empty() ? options.gravity.softening : softenings[i]; }

  /// `x` holds rows of three.
  typename Gravity<Exec>::Particles particles_at(const double* x) const {
    using Rows = Kokkos::View<const double**, Kokkos::LayoutRight, typename Exec::memory_space, Unmanaged>;
    typename Gravity<Exec>::Particles particles{mass.template as<const double*>(count()), Rows(x, count(), 3)};
    if (softening.size() > 0) particles.softening = softening.template as<const double*>(count());
    return particles;
  }

 private:
  /// Hermite needs a whole sum only for the energy, whose drift is smaller than the error of a fast sum.
  static GravityOptions for_whole_sums(const NBodyOptions& options) {
    GravityOptions gravity = options.gravity;
    if (options.integrator == NBodyIntegrator::hermite) gravity.precision = GravityPrecision::double_precision;
    return gravity;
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

  /// All particles at a time between the last step and the next. The arrays hold until the next call.
  virtual PhaseSpace at(const Exec& exec, double time) = 0;
  /// What goes with at(time), without the fingerprint. States store it, so its layout must never change.
  virtual NBodyMemory memory(const Exec& exec, double time) const = 0;
};

}  // namespace potentia::detail::nbody
