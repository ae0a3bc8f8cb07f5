// The kernels of a time step.
#pragma once

#include <potentia/core/launch.hpp>
#include <potentia/md/noise.hpp>
#include <potentia/md/units.hpp>

namespace potentia::detail::md {

/// Positions, velocities and forces are flat: [atom][3].
struct Atoms {
  Span<double> x, v;
  Span<const double> f;
  Span<const int> kinds;
  Span<const double> per_inertia;  // [kind][3]: turns a force into an acceleration, and is zero along a fixed axis
  Span<const Index> ids;           // empty if an atom's place is its number

  KOKKOS_FUNCTION Index id(Index atom) const { return length(ids) > 0 ? ids(atom) : atom; }

  /// Of coordinate i, which is 3 * atom + axis.
  KOKKOS_FUNCTION double response(Index i) const { return per_inertia(3 * Index{kinds(i / 3)} + i % 3); }
};

/// Kicks and moves one coordinate. Between two steps, one kick serves as the end of the first and the start of the
/// second.
struct Move {
  static constexpr int atom_bits = 48;
  Atoms atoms;
  double kick_time, dt;
  double longest_move;
  double retained, thermal_energy;  // the thermostat's; the first is 1 without one
  Noise noise;
  Index step;           // since the last look at `runaway`
  Span<Index> runaway;  // the first step << atom_bits | atom

  KOKKOS_FUNCTION void operator()(Index i) const {
    const Index atom = i / 3;
    const double response = atoms.response(i);
    const double before = atoms.v(i) + kick_time * response * atoms.f(i);
    double after = before;
    if (retained < 1)
      after = retained * before +
              sqrt((1 - retained * retained) * thermal_energy * response) * noise(i + 3 * (atoms.id(atom) - atom));
    const double move = dt * (before + after) / 2;
    if (fabs(move) <= longest_move) {
      atoms.v(i) = after;
      atoms.x(i) += move;
    } else {
      Kokkos::atomic_fetch_min(&runaway(0), step << atom_bits | atoms.id(atom));
    }
  }
};

/// Finishes a step, and sums m v v in the order of a virial.
///
/// BAOAB's velocities have the thermostat's temperature in the middle of a step. At its end they are too slow, in a
/// vibration by a share (omega dt)^2 / 4 of the energy. So under a thermostat, the sum is the mean of those half a step
/// before and after, which have v - a `half_step` and v + a `half_step`.
struct Kick {
  using Total = Sums<double, 6>;
  Atoms atoms;
  double kick_time;
  double half_step;  // zero without a thermostat
  KOKKOS_FUNCTION void operator()(Index atom, Total& sum) const {
    double v[3], change[3], inertia[3];
    for (int c = 0; c < 3; ++c) {
      const Index i = 3 * atom + c;
      const double response = atoms.response(i);
      v[c] = atoms.v(i) += kick_time * response * atoms.f(i);
      change[c] = half_step * response * atoms.f(i);
      inertia[c] = response > 0 ? 1 / response : 0;
    }
    const auto product = [&](int a, int b) { return inertia[a] * (v[a] * v[b] + change[a] * change[b]); };
    for (int c = 0; c < 3; ++c) sum[c] += product(c, c);
    sum[3] += product(0, 1), sum[4] += product(0, 2), sum[5] += product(1, 2);
  }
};

/// Each atom's stress times the volume: its virial and its part of Kick's sum, in bar cubic angstrom.
struct AtomStresses {
  Kick at_rest;  // for no time
  Span<const double> virials;
  EitherArray<double**, float**> stresses;
  KOKKOS_FUNCTION void operator()(Index atom) const {
    Kick::Total kinetic;
    at_rest(atom, kinetic);
    for (int k = 0; k < 6; ++k)
      stresses.store((0 - virials(6 * atom + k) - kinetic[k]) * bar_per_ev_density, false, atom, k);
  }
};

/// Sums m, m x and m v along each axis, over the atoms that are free to move along it. x is the unwrapped position.
struct SumMoments {
  using Total = Sums<double, 9>;
  static constexpr int mass = 0, position = 3, velocity = 6;
  Atoms atoms;
  Span<const int> images;  // may be empty
  Matrix lattice;
  KOKKOS_FUNCTION void operator()(Index atom, Total& sum) const {
    for (int c = 0; c < 3; ++c) {
      const Index i = 3 * atom + c;
      if (atoms.response(i) == 0) continue;
      const double inertia = 1 / atoms.response(i);
      sum[mass + c] += inertia;
      sum[position + c] += inertia * (atoms.x(i) + (length(images) > 0 ? lattice.combine(&images(3 * atom), c) : 0));
      sum[velocity + c] += inertia * atoms.v(i);
    }
  }
};

/// Draws velocities. It sums the momentum and the mass that move along each axis, and twice the kinetic energy.
struct DrawVelocities {
  using Total = Sums<double, 7>;
  static constexpr int momentum = 0, mass = 3, twice_kinetic = 6;
  Atoms atoms;
  Noise noise;
  KOKKOS_FUNCTION void operator()(Index atom, Total& sum) const {
    for (int c = 0; c < 3; ++c) {
      if (atoms.response(3 * atom + c) == 0) continue;
      const double inertia = 1 / atoms.response(3 * atom + c);
      const double v = atoms.v(3 * atom + c) = noise(3 * atoms.id(atom) + c) / sqrt(inertia);
      sum[momentum + c] += inertia * v;
      sum[mass + c] += inertia;
      sum[twice_kinetic] += inertia * v * v;
    }
  }
};

/// Subtracts a common vector from each atom's vector, and scales the result.
struct ShiftVectors {
  Span<double> vectors;
  double shift[3], scale;
  KOKKOS_FUNCTION void operator()(Index atom) const {
    for (int c = 0; c < 3; ++c) vectors(3 * atom + c) = (vectors(3 * atom + c) - shift[c]) * scale;
  }
};

}  // namespace potentia::detail::md
