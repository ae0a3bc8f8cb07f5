// Gravity, by direct sums or by a fast multipole method.
// With d = x_j - x_i, u = v_j - v_i and Plummer's s^2 = d.d + (eps_i^2 + eps_j^2) / 2, summed over j != i:
//
//   potential = -G sum m_j / s     acceleration = G sum m_j d / s^3     jerk = G sum m_j (u - 3 (d.u) d / s^2) / s^3
//
// A pair with s = 0 adds nothing. Any units will do.
#pragma once

#include <potentia/core/owner.hpp>
#include <potentia/core/view_ref.hpp>

#include <cstdint>
#include <functional>

namespace potentia {
namespace detail::gravity {
template <class Exec>
struct GravityState;
template <class Exec>
struct ResidentState;
}  // namespace detail::gravity

enum class GravityPrecision {
  double_precision,
  fast  ///< Floats between well-separated groups of particles, doubles within and between close ones.
};

enum class GravityMethod {
  direct,  ///< Every pair. The time grows as N^2.
  fmm      ///< The fast multipole method, to a tolerance. The time grows as N.
};

enum class GravityKernel {
  plummer,  ///< The softening is the Plummer length.
  spline    ///< Gadget's cubic spline. The softening is the radius from which it is Newtonian; a pair takes the larger.
};

struct GravityOptions {
  double G = 1;
  double softening = 0;  ///< Of the particles that are given none of their own.
  GravityPrecision precision = GravityPrecision::double_precision;
  /// If set, a long sum waits now and then to report the fraction that is done. An exception from it ends the sum.
  std::function<void(double)> progress{};
  /// With fmm, `precision` has no effect. Jerks, small problems and tolerances below 1e-6 take the direct sum in
  /// double.
  GravityMethod method = GravityMethod::direct;
  /// For fmm: a bound on the rms relative errors of the acceleration and the potential. At most 1e-2.
  double tolerance = 1e-3;
  GravityKernel kernel = GravityKernel::plummer;
};

/// The options and the workspace of the sums. It allocates only when a problem is larger than any before.
/// Every call first waits for a check of its input, and refuses by row what is not finite, or a negative mass.
template <class Exec = Kokkos::DefaultExecutionSpace>
class Gravity {
 public:
  struct Particles {
    ViewRef<Exec, const double*> mass;
    ViewRef<Exec, const double**> position;    ///< [particle][3]
    ViewRef<Exec, const double**> velocity{};  ///< Needed for the jerk only.
    ViewRef<Exec, const double*> softening{};  ///< Optional.
  };
  struct Targets {
    ViewRef<Exec, const double**> position;
    ViewRef<Exec, const double**> velocity{};
    ViewRef<Exec, const double*> softening{};  ///< Without it, a point feels each source with that source's own.
  };
  /// Those that are given are overwritten, in the targets' order.
  struct Field {
    ViewRef<Exec, double*> potential{};
    ViewRef<Exec, double**> acceleration{};
    ViewRef<Exec, double**> jerk{};
  };

  explicit Gravity(const GravityOptions& options = {});

  /// The potential energy. Waits for it.
  double energy(const Exec& exec, const Particles& particles);
  /// energy() and field() together, which the multipole method gets from one sum.
  double energy_and_field(const Exec& exec, const Particles& particles, const Field& out);

  /// The field of the particles on each other. A direct sum is queued on `exec`; the multipole method waits.
  void field(const Exec& exec, const Particles& particles, const Field& out);
  /// The field on the particles that `indices` lists. None feels itself.
  void field_on(const Exec& exec, const Particles& particles, ViewRef<Exec, const int*> indices, const Field& out);
  /// The field at separate points.
  void field_at(const Exec& exec, const Particles& sources, const Targets& targets, const Field& out);

  /// How many pairs the last call left out for having s = 0: if it gave the energy, pairs of particles with mass;
  /// otherwise pairs of a target and a source with mass. Waits.
  std::int64_t coincident_pairs(const Exec& exec) const;
  /// The method that the last call took.
  GravityMethod method_used() const;

 private:
  detail::Owner<detail::gravity::GravityState<Exec>> state_;
};

/// Particles that are checked, copied and sorted once, and then serve many calls. Most are those of Gravity.
template <class Exec = Kokkos::DefaultExecutionSpace>
class GravitySources {
 public:
  using Particles = typename Gravity<Exec>::Particles;
  using Targets = typename Gravity<Exec>::Targets;
  using Field = typename Gravity<Exec>::Field;

  /// Moving targets, each with a neighbour sphere. A source is a target's neighbour if it is within the sphere now or
  /// after the target's step: min(d.d, (d + step u).(d + step u)) < radius2.
  struct Spheres {
    ViewRef<Exec, const double**> position, velocity;
    ViewRef<Exec, const double*> radius2, step;
    bool by_mass = false;  ///< Multiplies radius2 by the source's mass.
  };
  struct Neighbors {
    ViewRef<Exec, int*> count;   ///< The true number, also where it exceeds the room.
    ViewRef<Exec, int**> index;  ///< [target][room]: as many as fit, ascending. The rest of a row is left alone.
  };

  /// It starts without particles.
  explicit GravitySources(const GravityOptions& options = {});

  /// Replaces the particles. Waits; the caller's arrays are then free to change. If it throws, no particles are left.
  void prepare(const Exec& exec, const Particles& particles);

  double energy(const Exec& exec);
  double energy_and_field(const Exec& exec, const Field& out);
  void field(const Exec& exec, const Field& out);
  void field_on(const Exec& exec, ViewRef<Exec, const int*> indices, const Field& out);
  void field_at(const Exec& exec, const Targets& targets, const Field& out);
  /// The regular force of an Ahmad-Cohen integrator: the field of all particles but each target's neighbours, and the
  /// list of those. The particles need velocities, and may have no softening. Waits.
  void regular_field(const Exec& exec, const Spheres& targets, const Field& out, const Neighbors& neighbors);

  std::int64_t coincident_pairs(const Exec& exec) const;
  GravityMethod method_used() const;

 private:
  detail::Owner<detail::gravity::GravityState<Exec>> state_;
};

/// Particles for an integrator with individual time steps. Each has a time of its own, a few are replaced at a time,
/// and every sum predicts them all: x + v dt + a dt^2 / 2 + jerk dt^3 / 6. It takes the direct sum. Every call waits,
/// and one that refuses its input leaves the particles as they were.
template <class Exec = Kokkos::DefaultExecutionSpace>
class ResidentSources {
 public:
  using Targets = typename Gravity<Exec>::Targets;
  using Field = typename Gravity<Exec>::Field;

  struct Particles {
    ViewRef<Exec, const double*> mass;
    ViewRef<Exec, const double**> position, velocity;
    ViewRef<Exec, const double**> acceleration{}, jerk{};  ///< Zero if they are left out.
    ViewRef<Exec, const double*> time{};                   ///< Zero if it is left out.
    ViewRef<Exec, const double*> softening{};              ///< An update without it keeps the particles' own.
  };
  /// Each target's nearest other particle, with or without mass. Where there is none, they get -1 and infinity.
  struct Nearest {
    ViewRef<Exec, int*> index{};
    ViewRef<Exec, double*> distance{};  ///< Without softening.
  };

  /// It starts without particles.
  explicit ResidentSources(const GravityOptions& options = {});

  /// Replaces all particles.
  void prepare(const Exec& exec, const Particles& particles);
  /// Replaces the listed ones, each of which may be listed once.
  void update(const Exec& exec, ViewRef<Exec, const int*> indices, const Particles& particles);

  /// The field on the listed particles, which are predicted too. None feels itself.
  void field_on(const Exec& exec, double time, ViewRef<Exec, const int*> indices, const Field& out,
                const Nearest& nearest = {});
  /// The field at separate points.
  void field_at(const Exec& exec, double time, const Targets& targets, const Field& out, const Nearest& nearest = {});

 private:
  detail::Owner<detail::gravity::ResidentState<Exec>> state_;
};

}  // namespace potentia
