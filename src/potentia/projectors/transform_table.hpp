// Bessel transforms and their derivatives at even steps of q, with a spline through each.
#pragma once

#include <potentia/core/buffer.hpp>
#include <potentia/core/math.hpp>
#include <potentia/projectors/pseudopotential.hpp>
#include <potentia/radial.hpp>

#include <algorithm>

namespace potentia::detail::projectors {

/// The longest q of any table, per bohr.
inline constexpr double largest_cutoff = 200;
/// With this step, per bohr, the splines are within 1e-9 of Quantum ESPRESSO's integrals.
inline constexpr double fine_step = 0.01;

struct RadialFunction {
  int l;
  std::vector<double> values;  // cut, or padded with zeros, to the points of the integral
};

/// Functions of one species, which are integrated over the first `points` of its mesh with the weight r^power.
struct RadialFunctions {
  const Pseudopotential* species;
  std::size_t points;
  int power;
  std::vector<RadialFunction> functions;
};

/// Simpson's rule needs rab, so a species without it is integrated through splines.
inline Quadrature rule_for(const Pseudopotential& species, Quadrature wanted) {
  return species.rab.empty() ? Quadrature::sirius : wanted;
}

/// Throws in the name of a class, about one of the species that it was given.
class SpeciesCheck {
 public:
  SpeciesCheck(const char* owner, const Pseudopotential& species, std::size_t index)
      : species_(species),
        place_(concatenate("potentia::", owner, ": species ", index, " (", species.element, "): ")) {}

  template <class... Cause>
  void require(bool holds, const Cause&... cause) const {
    if (!holds) fail(place_, cause...);
  }
  static bool all_finite(const std::vector<double>& values) {
    return std::all_of(values.begin(), values.end(), [](double value) { return is_finite(value); });
  }
  void require_function(const char* name, const std::vector<double>& values) const {
    require(values.size() <= species_.mesh.size(), name, " has more points than the mesh");
    require(all_finite(values), name, " is not finite");
  }
  /// For a species that lacks a part: the cause may be a fault in its file.
  void require_whole_file() const { require(species_.fault.empty(), species_.fault); }
  void require_mesh(Quadrature quadrature) const {
    require(species_.mesh.empty() || species_.mesh[0] >= 0, "the mesh starts below zero");
    if (quadrature == Quadrature::sirius || species_.rab.size() == species_.mesh.size()) return;
    require_whole_file();
    require(false, "Quantum ESPRESSO's quadrature needs rab (PP_RAB) at each point of the mesh");
  }

 private:
  const Pseudopotential& species_;
  std::string place_;
};

/// A table as kernels see it.
struct TableSplines {
  Span<const double> coefficients;  // [function][4][step]: every F, then every dF/dq
  Index functions, steps;
  double step;

  struct Place {
    Index interval;
    double offset;
  };
  KOKKOS_FORCEINLINE_FUNCTION Place place(double q) const {
    const Index interval = lesser(static_cast<Index>(q / step), steps - 2);
    return {interval, q - static_cast<double>(interval) * step};
  }
  KOKKOS_FORCEINLINE_FUNCTION double value(Index function, const Place& at) const {
    const double* c = coefficients.data() + 4 * steps * function + at.interval;
    return c[0] + at.offset * (c[steps] + at.offset * (c[2 * steps] + at.offset * c[3 * steps]));
  }
  KOKKOS_FORCEINLINE_FUNCTION double slope(Index function, const Place& at) const {
    return value(functions + function, at);
  }
};

/// dF/dq is integrated and splined on its own, since the slope of F's spline is far less accurate than its value.
template <class Exec>
class TransformTable {
 public:
  /// The functions are numbered through all sets. `steps` counts both ends. Waits.
  void build(const Exec& exec, const std::vector<RadialFunctions>& sets, Quadrature quadrature, double largest_q,
             Index steps);

  /// With Quantum ESPRESSO's quadrature and fine steps. It goes a little further, so that its values do not depend on
  /// where it ends.
  void build_fine(const Exec& exec, const std::vector<RadialFunctions>& sets, double largest_q) {
    const Index steps = static_cast<Index>(largest_q / fine_step) + 20;
    build(exec, sets, Quadrature::qe, static_cast<double>(steps - 1) * fine_step, steps);
  }

  TableSplines splines() const { return {*splines_, functions_, steps_, step_}; }

 private:
  Buffer<Exec, double> splines_{"potentia::projectors::radial_tables"};
  Index functions_ = 0, steps_ = 0;
  double step_ = 0;
};

}  // namespace potentia::detail::projectors
