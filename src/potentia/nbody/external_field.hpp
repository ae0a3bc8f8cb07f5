// Fields that act on an N-body system from outside: the usual models of a galaxy, or the caller's own functor.
#pragma once

#include <potentia/core/cell.hpp>
#include <potentia/core/launch.hpp>

#include <functional>

namespace potentia {

/// A fixed potential around `centre`. Below, r is the distance from it, R the distance from its z axis, and G the
/// run's.
struct ExternalPotential {
  enum class Model { point_mass, plummer, hernquist, nfw, miyamoto_nagai, logarithmic };

  Model model = Model::point_mass;
  double parameters[3] = {};  ///< In the order of the function that made it.
  Vec3 centre{};

  /// -G mass / r
  static ExternalPotential point_mass(double mass) { return {Model::point_mass, {mass}}; }
  /// -G mass / sqrt(r^2 + a^2)
  static ExternalPotential plummer(double mass, double a) { return {Model::plummer, {mass, a}}; }
  /// -G mass / (r + a)
  static ExternalPotential hernquist(double mass, double a) { return {Model::hernquist, {mass, a}}; }
  /// -G mass ln(1 + r / a) / r. The mass is 4 pi rho_0 a^3, not the virial mass.
  static ExternalPotential nfw(double mass, double a) { return {Model::nfw, {mass, a}}; }
  /// -G mass / sqrt(R^2 + (a + sqrt(z^2 + b^2))^2)
  static ExternalPotential miyamoto_nagai(double mass, double a, double b) {
    return {Model::miyamoto_nagai, {mass, a, b}};
  }
  /// v0^2 ln(core^2 + R^2 + z^2 / q^2) / 2
  static ExternalPotential logarithmic(double v0, double core = 0, double q = 1) {
    return {Model::logarithmic, {v0, core, q}};
  }
};

/// A field at one moving point. The jerk is the acceleration's rate of change along the point's path.
struct FieldValue {
  double potential = 0, acceleration[3] = {}, jerk[3] = {};
};

namespace detail::nbody {

struct Phase {
  double x[3], v[3];
};

/// The points at which an integrator wants the external field. A device may be choosing them while the host queues the
/// request, so their number and their time lie in its memory.
struct FieldRequest {
  struct Header {
    Index count;
    double time;
  };
  const Header* header;
  const Phase* points;
  FieldValue* values;  // which each field adds to
  Index threads;
};

template <class Functor>
struct AddExternalField {
  Functor field;
  FieldRequest request;

  KOKKOS_FUNCTION void operator()(Index thread) const {
    for (Index i = thread; i < request.header->count; i += request.threads) {
      const FieldValue value = field(request.header->time, request.points[i].x, request.points[i].v);
      FieldValue& sum = request.values[i];
      sum.potential += value.potential;
      for (int c = 0; c < 3; ++c) sum.acceleration[c] += value.acceleration[c], sum.jerk[c] += value.jerk[c];
    }
  }
};

}  // namespace detail::nbody

/// The caller's own field, from a functor that runs in Exec:
///
///   KOKKOS_FUNCTION FieldValue operator()(double time, const double* position, const double* velocity) const;
///
/// Leapfrog reads no jerk, and its acceleration must not depend on the velocity.
template <class Exec = Kokkos::DefaultExecutionSpace>
class ExternalField {
 public:
  ExternalField() = default;

  template <class Functor,
            class = std::enable_if_t<std::is_invocable_r_v<FieldValue, Functor, double, const double*, const double*>>>
  ExternalField(const Functor& functor)
      : add_([functor](const Exec& exec, const detail::nbody::FieldRequest& request) {
          detail::for_each_unless_few("potentia::nbody::external_field", exec, request.threads,
                                      detail::nbody::AddExternalField<Functor>{functor, request});
        }) {}

  explicit operator bool() const { return bool(add_); }
  void add(const Exec& exec, const detail::nbody::FieldRequest& request) const { add_(exec, request); }

 private:
  std::function<void(const Exec&, const detail::nbody::FieldRequest&)> add_;
};

}  // namespace potentia
