// The field of each ExternalPotential.
#pragma once

#include <potentia/core/math.hpp>
#include <potentia/nbody/external_field.hpp>

namespace potentia::detail::nbody {

/// An ExternalPotential as a kernel takes it.
struct Model {
  using Kind = ExternalPotential::Model;

  Kind kind;
  double strength;  // G mass, or v0^2
  double a;         // the scale length, or the core's radius
  double b;         // the disc's thickness, or the flattening q
  double centre[3];

  /// Refuses parameters that give no field.
  Model(const ExternalPotential& given, double G)
      : kind(given.model),
        strength(given.parameters[0] * (kind == Kind::logarithmic ? given.parameters[0] : G)),
        a(kind == Kind::point_mass ? 0 : given.parameters[1]),
        b(given.parameters[2]),
        centre{given.centre[0], given.centre[1], given.centre[2]} {
    const auto require = [](bool holds, const char* cause) {
      if (!holds) fail("potentia::NBody: an external potential ", cause);
    };
    require(are_finite(strength, a, b, centre[0], centre[1], centre[2]), "has a value that is not finite");
    require(given.parameters[0] >= 0 && a >= 0 && b >= 0, "has a negative parameter");
    require(kind != Kind::nfw || a > 0, "of NFW's form needs a scale length above 0");
    require(kind != Kind::logarithmic || b > 0, "of the logarithmic form needs a flattening q above 0");
  }

  /// Every model has the acceleration -f e, where e is the offset with its z stretched, and the jerk
  /// -f de/dt - g (e.v) e. A point on a singularity feels nothing.
  KOKKOS_FUNCTION void add_to(FieldValue& sum, const double* x, const double* v) const {
    double e[3] = {x[0] - centre[0], x[1] - centre[1], x[2] - centre[2]}, rate[3] = {v[0], v[1], v[2]};
    const double R2 = e[0] * e[0] + e[1] * e[1], z = e[2];
    Terms terms{};
    if (kind == Kind::logarithmic) {
      e[2] /= b * b, rate[2] /= b * b;
      terms = logarithmic(a * a + R2 + z * e[2]);
    } else if (kind == Kind::miyamoto_nagai) {
      const double height = sqrt(z * z + b * b);
      if (height > 0) e[2] *= 1 + a / height, rate[2] *= 1 + a / height * (b / height) * (b / height);
      terms = kepler(R2 + (a + height) * (a + height));
    } else if (kind == Kind::nfw) {
      terms = nfw(sqrt(R2 + z * z));
    } else if (kind == Kind::hernquist) {
      terms = hernquist(sqrt(R2 + z * z));
    } else {
      terms = kepler(R2 + z * z + a * a);
    }
    const double closing = e[0] * v[0] + e[1] * v[1] + e[2] * v[2];
    sum.potential += terms.potential;
    for (int c = 0; c < 3; ++c) {
      sum.acceleration[c] -= terms.f * e[c];
      sum.jerk[c] -= terms.f * rate[c] + terms.g * closing * e[c];
    }
  }

 private:
  struct Terms {
    double potential, f, g;
  };

  KOKKOS_FUNCTION Terms kepler(double s2) const {
    if (s2 == 0) return {};
    const double depth = strength / sqrt(s2);
    return {-depth, depth / s2, -3 * depth / s2 / s2};
  }

  KOKKOS_FUNCTION Terms logarithmic(double s2) const {
    if (s2 == 0) return {};
    return {strength / 2 * log(s2), strength / s2, -2 * strength / s2 / s2};
  }

  KOKKOS_FUNCTION Terms hernquist(double r) const {
    if (r == 0) return {a > 0 ? -strength / a : 0, 0, 0};
    const double depth = strength / (r + a), f = depth / (r + a) / r;
    return {-depth, f, -f * (1 / r + 2 / (r + a)) / r};
  }

  KOKKOS_FUNCTION Terms nfw(double r) const {
    if (r == 0) return {-strength / a, 0, 0};
    // The enclosed mass is the sum of y^k / k from k = 2 on. Its closed form cancels near the centre.
    const double y = r / (r + a), logarithm = log1p(r / a);
    double enclosed = logarithm - y;
    if (y < 0.01) {
      enclosed = 0;
      for (int k = 9; k >= 2; --k) enclosed = enclosed * y + 1.0 / k;
      enclosed *= y * y;
    }
    const double unit = strength / r / r / r;
    return {-strength * logarithm / r, unit * enclosed, unit * (y * y - 3 * enclosed) / r / r};
  }
};

}  // namespace potentia::detail::nbody
