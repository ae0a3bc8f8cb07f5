// Problems with known answers that need no files, for the demo, the tests and the benchmarks.
#pragma once

#include <potentia/core/structure.hpp>
#include <potentia/eam/potential.hpp>
#include <potentia/meam/potential.hpp>
#include <potentia/projectors/pseudopotential.hpp>

#include <cstdint>
#include <string>
#include <vector>

namespace potentia::support {

/// The second-moment tight-binding model: E = sum of A exp(-p (r / r0 - 1)) - sqrt(sum of xi^2 exp(-2 q (r / r0 - 1))).
/// The defaults are Cleri and Rosato's for copper, which reach five shells of neighbours. We fade both terms out
/// between the fifth shell and the sixth.
struct TightBinding {
  double a = 0.0855, xi = 1.224, p = 10.960, q = 2.278, r0 = 2.556;
  double fade_start = 5.8, cutoff = 6.2;

  double pair(double r) const;
  double density(double r) const;
  /// Per atom of a perfect fcc crystal, from a sum over its shells.
  double fcc_energy(double lattice_constant) const;
  /// The first element is the model itself. The others are made-up variants of it whose tables all differ, so that
  /// a swapped index shows.
  EamPotential tabulate(const std::vector<std::string>& elements = {"Cu"}, int points = 3000) const;
};

/// Made-up dipole and quadrupole functions for two elements, which fade out at the cutoff.
double dipole_function(int a, int b, double r, double cutoff);
double quadrupole_function(int a, int b, double r, double cutoff);
/// Makes an angular-dependent potential of an embedded-atom one, with those functions.
EamPotential with_angular_terms(EamPotential potential);

/// A made-up MEAM with second neighbours. Its first element is a metal like copper, whose fcc crystal has its least
/// energy, -3.5 eV an atom, at a lattice constant of 3.6 angstrom. The others are variants of it whose numbers all
/// differ, so that a swapped index shows.
MeamPotential made_up_meam(const std::vector<std::string>& elements = {"Cu"});

/// cells^3 cubic cells, with the elements spread at random.
Structure fcc(int cells, double lattice_constant, const std::vector<std::string>& elements = {"Cu"});
/// Moves each coordinate by a normal deviate.
void rattle(Structure& structure, double sigma, std::uint64_t seed);

struct Cluster {
  std::vector<double> masses;
  std::vector<Vec3> positions, velocities;
};

/// Unit mass and scale radius, cut at 99.9% of the mass. The velocities are normal, with the local dispersion.
Cluster plummer(std::int64_t n, std::uint64_t seed = 1);
/// Equal masses drawn from Plummer's distribution function and cut at 99% of the mass, in N-body units and at rest.
Cluster plummer_in_equilibrium(std::int64_t n, std::uint64_t seed = 1);
/// Two Plummer spheres 10,000 radii apart, interleaved, with a power-law mass function and 10% of the stars in binaries
/// 1e-9 to 1e-6 radii wide.
Cluster hard_clusters(std::int64_t n, std::uint64_t seed = 1);
/// -sum of m_j / r over j != i, by a plain loop in extended precision.
double direct_potential(const Cluster& cluster, std::int64_t i);

std::vector<double> exponential_grid(double first, double last, int points);
/// The normalised radial function R_nl.
double hydrogen(int n, int l, double r);

/// One normalised projector r^l exp(-r^2 / (2 sigma^2)) for each l given, with a full, made-up D and Q.
Pseudopotential gaussian_projectors(const std::vector<int>& ls, double sigma);
/// The same with a made-up Gaussian charge for each pair and L, all different, and with these local functions:
/// the potential -4 erf(r / sigma) / r, and Gaussian densities exp(-r^2 / sigma^2) that hold 1 and 4 electrons.
Pseudopotential gaussian_ultrasoft(const std::vector<int>& ls, double sigma);
/// The projectors' F(q), in closed form.
double gaussian_transform(int l, double sigma, double q);

/// Uniform in [-1, 1).
std::vector<double> random_values(std::size_t count, std::uint64_t seed);

}  // namespace potentia::support
