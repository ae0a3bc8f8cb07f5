#pragma once

#include <potentia/core/launch.hpp>
#include <potentia/core/math.hpp>

namespace potentia::detail::md {

// LAMMPS's values, which are not CODATA's current ones.
inline constexpr double boltzmann = 8.617343e-5;            // eV/K
inline constexpr double ev_per_mass_speed2 = 1.0364269e-4;  // eV per (g/mol)(angstrom/ps)^2
inline constexpr double bar_per_ev_density = 1.6021765e6;   // bar per eV/angstrom^3

/// Normal deviates that are a function of the stream and their own index, so that no launch order shows in them.
struct Noise {
  std::uint64_t stream;
  Noise() = default;
  Noise(std::uint64_t seed, Index step) : stream(scramble(scramble(seed) ^ static_cast<std::uint64_t>(step))) {}

  KOKKOS_FUNCTION double operator()(Index index) const {
    const std::uint64_t first = scramble(stream ^ scramble(index));
    const auto uniform = [](std::uint64_t bits) { return (static_cast<double>(bits >> 12) + 0.5) * 0x1p-52; };
    double cosine, sine;
    unit_phase(uniform(scramble(first)), cosine, sine);
    return sqrt(-2 * log(uniform(first))) * cosine;
  }
};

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

/// Finishes a step, and sums twice the kinetic energy.
struct Kick {
  Atoms atoms;
  double kick_time;
  KOKKOS_FUNCTION void operator()(Index i, Sums<double, 1>& sum) const {
    const double response = atoms.response(i);
    atoms.v(i) += kick_time * response * atoms.f(i);
    if (response > 0) sum[0] += atoms.v(i) * atoms.v(i) / response;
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

struct RescaleVelocities {
  Span<double> v;
  double drift[3], scale;
  KOKKOS_FUNCTION void operator()(Index atom) const {
    for (int c = 0; c < 3; ++c) v(3 * atom + c) = (v(3 * atom + c) - drift[c]) * scale;
  }
};

}  // namespace potentia::detail::md
