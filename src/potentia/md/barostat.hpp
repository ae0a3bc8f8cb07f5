// Stochastic cell rescaling (Bernetti and Bussi, J. Chem. Phys. 153, 114107): each mode q of the cell diffuses,
//
//   dq = mobility * force * dt + sqrt(2 * mobility * kT) dW,
//
// under the force from the virial, the ideal gas and the outer pressure. Positions follow the cell, and velocities are
// left alone. With the thermostat, this samples exp(-(H + P V) / kT) dV. The cell has no momentum, so the atoms, the
// cell and the step are the whole state of a run.
#pragma once

#include <potentia/md/cell_modes.hpp>
#include <potentia/md/noise.hpp>

#include <algorithm>

namespace potentia::detail::md {

class CellRescaling {
 public:
  CellRescaling(const Barostat& settings, const Cell& cell, double atoms)
      : settings_(settings),
        modes_("Dynamics", cell, settings.cell, settings.pressure, settings.axis_pressures),
        mobility_(1 / (3 * typical_stiffness(modes_.largest_pressure()) * std::max(atoms, 1.0) * settings.damping)) {}

  const Barostat& settings() const { return settings_; }

  static void check_damping(double damping, double dt) {
    if (!(std::isfinite(damping) && damping >= least_steps * dt * (1 - 1e-9)))
      fail("potentia::Dynamics: the barostat's damping time is ", damping, " ps, expected at least five steps of ", dt);
  }

  /// The cell changes after each step whose number is a multiple of this. Only those steps need the virial.
  Index interval(double dt) const {
    return static_cast<Index>(std::clamp(settings_.damping / (least_steps * dt) + 1e-9, 1., 10.));
  }

  /// `freedoms` are the degrees of freedom along x, y and z, and `thermal_energy` is kT.
  Mat3 next_vectors(const Cell& cell, Virial virial, const Vec3& freedoms, double thermal_energy, double dt,
                    std::uint64_t seed, Index step) const {
    // The ideal gas adds kT for each degree of freedom. One more kT is needed because the modes are logarithms of
    // lengths.
    for (int c = 0; c < 3; ++c) virial[c] += (freedoms[c] + 1) * thermal_energy;
    CellModes::Amounts amounts = modes_.forces(Matrix(cell.vectors), virial.data());
    const double response = mobility_ * static_cast<double>(interval(dt)) * dt;
    const double spread = std::sqrt(2 * response * thermal_energy);
    const double longest_drift = 0.02 + 8 * spread;  // which only a start far from the pressure reaches
    const Noise now(seed, step), next(seed, step + interval(dt));
    for (int k = 0; k < modes_.size(); ++k) {
      if (!std::isfinite(amounts[k])) fail("the virial is not finite");
      // With the mean of two successive deviates, a harmonic mode has the right variance however long the interval
      // (Leimkuhler and Matthews, Appl. Math. Res. Express 2013, 34).
      amounts[k] =
          std::clamp(response * amounts[k], -longest_drift, longest_drift) + spread * (now(-1 - k) + next(-1 - k)) / 2;
    }
    return modes_.strained(cell, amounts);
  }

 private:
  /// With fewer rescalings to a damping time, a stiff metal's cell would overshoot.
  static constexpr double least_steps = 5;

  /// Bulk modulus times atomic volume, in eV, which sets only the time scale. Copper has 10, sodium 1.6 and
  /// tungsten 30. Under a great pressure any metal's modulus is about four times that pressure, on about 10 cubic
  /// angstrom. The pressure is in eV per cubic angstrom.
  static double typical_stiffness(double pressure) { return std::max(10.0, 4 * pressure * 10); }

  Barostat settings_;
  CellModes modes_;
  double mobility_;
};

}  // namespace potentia::detail::md
