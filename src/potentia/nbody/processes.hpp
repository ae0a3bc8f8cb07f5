// The processes that share a run's particles. A single one is served here, and several in mpi/nbody.cpp.
//
// A share is the particles that a process was given. It starts by holding those, and may later hold others.
#pragma once

#include <potentia/nbody.hpp>
#include <potentia/nbody/external_sum.hpp>

#include <optional>

namespace potentia::detail::nbody {

/// What the shares of a state make together.
struct Whole {
  Index first, count;  ///< The number of this share's first particle, and how many all shares have.
  bool has_softenings;
  double time;
  std::uint64_t fingerprint;
  std::vector<double> run_memory;
  Index particle_memory;  ///< The length of all shares' memory.particles.
};

/// `width` values for each particle that is held, and a buffer that may be overwritten and swapped with them.
template <class Exec>
struct Column {
  Buffer<Exec, double>&values, &spare;
  int width;
};

template <class Exec>
class Processes {
 public:
  using Particles = typename Gravity<Exec>::Particles;
  using Field = typename Gravity<Exec>::Field;

  virtual ~Processes() = default;

  /// Runs the work on every process. Whatever one of them throws, all throw. Make the calls below only from such work.
  virtual void together(const std::function<void()>& work) { work(); }
  /// Returns only if no process has failed.
  virtual void agree() {}
  /// Throws unless all processes give the same value.
  virtual void require_same(const char* /*function*/, const char* /*what*/, std::uint64_t /*value*/) {}
  virtual Sums<double, 8> sum(const Sums<double, 8>& own) { return own; }
  bool any(bool own) { return sum({{own ? 1.0 : 0.0}})[0] > 0; }
  /// Each process in its turn changes the value. All get the last one's.
  virtual std::uint64_t in_turn(std::uint64_t value, const std::function<std::uint64_t(std::uint64_t)>& change) {
    return change(value);
  }

  /// It comes before the calls below.
  virtual Whole start(const Exec& exec, const NBodyState& share, const NBodyOptions& options) = 0;
  /// Both are of all processes' particles. Only a sum that is part of the run may affect later ones.
  virtual void field(const Exec& exec, const Particles& held, const Field& out, bool is_part_of_run) = 0;
  virtual double energy(const Exec& exec, const Particles& held) = 0;

  /// Follows a field() that is part of the run. It may move particles between processes, with all their columns.
  virtual void regroup(const Exec& /*exec*/, std::initializer_list<Column<Exec>> /*columns*/) {}
  /// The share's particles in their first order. They may lie in `room`.
  virtual PhaseSpace sent_home(const Exec& /*exec*/, const PhaseSpace& held, Buffer<Exec, double>& /*room*/) {
    return held;
  }
};

template <class Exec>
class OneProcess final : public Processes<Exec> {
 public:
  using typename Processes<Exec>::Particles;
  using typename Processes<Exec>::Field;

  Whole start(const Exec& /*exec*/, const NBodyState& state, const NBodyOptions& options) override {
    GravityOptions gravity = options.gravity;
    // Hermite needs a whole sum only for the energy, whose drift is smaller than the error of a fast sum.
    if (options.integrator == NBodyIntegrator::hermite) gravity.precision = GravityPrecision::double_precision;
    gravity_.emplace(gravity);
    return {0,
            static_cast<Index>(state.mass.size()),
            !state.softening.empty(),
            state.time,
            state.memory.fingerprint,
            state.memory.run,
            static_cast<Index>(state.memory.particles.size())};
  }

  void field(const Exec& exec, const Particles& held, const Field& out, bool /*is_part_of_run*/) override {
    gravity_->field(exec, held, out);
  }
  double energy(const Exec& exec, const Particles& held) override { return gravity_->energy(exec, held); }

 private:
  std::optional<Gravity<Exec>> gravity_;
};

}  // namespace potentia::detail::nbody
