// Moves N particles under their own gravity and an external field. The particles stay in Exec's memory.
#pragma once

#include <potentia/gravity.hpp>
#include <potentia/nbody/external_field.hpp>

#include <vector>

namespace potentia {
namespace detail::nbody {
template <class Exec>
struct Run;
template <class Exec>
class Processes;
}  // namespace detail::nbody

enum class NBodyIntegrator {
  hermite,  ///< Fourth order, with a block step for each particle. It takes the direct sum only.
  leapfrog  ///< Kick-drift-kick, with one fixed step.
};

struct NBodyOptions {
  GravityOptions gravity{};
  NBodyIntegrator integrator = NBodyIntegrator::hermite;
  /// For Hermite: the factor under the root of Aarseth's criterion, as in NBODY6.
  double eta = 0.02;
  /// Leapfrog's step, which it needs. For Hermite, the longest step; 0 sets no limit.
  double dt = 0;
  /// For Hermite: a shorter step than this ends the run. 0 takes 2^-32 of the particles' usual time scale, and
  /// 2^-24 of it for steps that stay so short.
  double min_dt = 0;
  std::vector<ExternalPotential> external{};  ///< They add up.
};

/// What an integrator knows beyond the positions and velocities. Store it as it is, to continue exactly.
struct NBodyMemory {
  /// Of the state and the options that it belongs to. A run that is given others ignores the memory, and starts afresh.
  std::uint64_t fingerprint = 0;
  std::vector<double> run;        ///< A few numbers for the whole run.
  std::vector<double> particles;  ///< The same number of values for each particle, which may be none.
};

/// All particles at one time, on the host and in the caller's order.
struct NBodyState {
  std::vector<double> mass;  ///< A particle without mass is a tracer.
  std::vector<Vec3> position, velocity;
  std::vector<double> softening{};  ///< Optional.
  double time = 0;
  NBodyMemory memory{};  ///< Optional.
};

struct NBodyTotals {
  double kinetic = 0, potential = 0, external = 0;  ///< The parts of the energy.
  Vec3 momentum{}, angular_momentum{};              ///< The second is about the origin.
  double energy() const { return kinetic + potential + external; }
};

/// Counted from the start of the run, through any stored states.
struct NBodyCounts {
  std::int64_t blocks = 0;  ///< Leapfrog's steps are blocks that hold every particle.
  std::int64_t particle_steps = 0;
};

/// A particle needs a Hermite step below the floor. The run stays at its last block, where state() still works.
class StepTooShort : public Error {
 public:
  StepTooShort(const std::string& message, std::int64_t particle, std::int64_t neighbor, double distance, double floor)
      : Error(message), particle(particle), neighbor(neighbor), distance(distance), floor(floor) {}

  std::int64_t particle;
  std::int64_t neighbor;  ///< The nearest other particle with mass, or -1.
  double distance, floor;
};

/// The steps do not depend on the times that are asked for, so output never changes a run. Every call waits.
template <class Exec = Kokkos::DefaultExecutionSpace>
class NBody {
 public:
  using Particles = typename Gravity<Exec>::Particles;

  /// Both copy the particles, and refuse by row what is not finite, or a negative mass. The first starts at time 0.
  NBody(const Exec& exec, const Particles& particles, const NBodyOptions& options = {},
        const ExternalField<Exec>& field = {});
  NBody(const Exec& exec, const NBodyState& state, const NBodyOptions& options = {},
        const ExternalField<Exec>& field = {});

  /// The time may not lie before time(). `go_on` is called with the time reached, between steps and about 20 times a
  /// second at most. If it returns false, the run pauses there and this returns false.
  bool advance_to(const Exec& exec, double time, const std::function<bool(double)>& go_on = {});

  double time() const;
  NBodyCounts counts() const;
  /// Whether the run took up the memory of the state that it was given.
  bool is_continued() const;

  NBodyState state(const Exec& exec);
  /// The same positions and velocities, into Views of [particle][3].
  void copy_state(const Exec& exec, ViewRef<Exec, double**> position, ViewRef<Exec, double**> velocity);
  /// It takes one sum over the particles, by the run's method. For Hermite that sum is in double.
  NBodyTotals totals(const Exec& exec);

 protected:
  NBody(std::unique_ptr<detail::nbody::Processes<Exec>>&& processes, const Exec& exec, const Particles& share,
        const NBodyOptions& options, const ExternalField<Exec>& field);
  NBody(std::unique_ptr<detail::nbody::Processes<Exec>>&& processes, const Exec& exec, const NBodyState& share,
        const NBodyOptions& options, const ExternalField<Exec>& field);

 private:
  detail::Owner<detail::nbody::Run<Exec>> run_;
};

}  // namespace potentia
