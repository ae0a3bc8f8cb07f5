#pragma once

#include <string>
#include <vector>

namespace potentia {

struct RadialProjector {
  int l = 0;
  std::vector<double> r_beta;  ///< r beta(r) on the first points of the mesh, up to the projector's own cutoff index.
  double j = 0;                ///< l - 1/2 or l + 1/2 with spin-orbit coupling, and 0 without.
  /// The values that follow r_beta, up to the species' projector_points. Only Quadrature::qe uses them.
  std::vector<double> tail{};
};

/// The part with angular momentum l of the augmentation charge of the radial projectors first <= second.
struct RadialCharge {
  int first = 0, second = 0, l = 0;
  std::vector<double> r2_q;  ///< r^2 Q(r) on the first points of the mesh. It is zero on the rest.
};

struct AtomicOrbital {
  std::string label;
  int l = 0;
  double j = 0, occupation = 0;
  std::vector<double> r_chi;  ///< r chi(r)
};

/// One species' pseudopotential, in hartree atomic units. It may have no projectors.
/// A function of r has a value for each point of the mesh, or is empty if the species lacks it.
struct Pseudopotential {
  std::string element;
  std::vector<double> mesh;
  std::vector<RadialProjector> projectors;
  std::vector<double> d;  ///< [projector][projector]
  std::vector<double> q;  ///< The augmentation charges of an ultrasoft or PAW potential, shaped like d; else empty.

  std::vector<double> rab{};  ///< The derivative of r by the mesh index, for Simpson's rule.
  /// Quadrature::qe integrates projectors and charges over this many points. 0 stands for those of the longest one.
  int projector_points = 0;
  std::vector<RadialCharge> charges{};  ///< Those that are not listed are zero.

  double valence = 0;  ///< Z
  std::vector<double> local_potential{};
  bool is_coulomb = false;  ///< The local potential is -Z / r. Its transform then needs no table.
  std::vector<double> core_density{};
  std::vector<double> atomic_density{};  ///< Times 4 pi r^2.
  std::vector<AtomicOrbital> orbitals{};
  std::string functional{};
  bool is_paw = false;  ///< The one-centre terms of PAW are the caller's.

  /// The place and cause of each fault in the file outside its projectors, D and Q. A faulty part is left empty: rab,
  /// the charges, the orbitals, or the local potential with both densities. What needs that part throws this text.
  std::string fault{};
};

namespace detail {

inline bool has_spin_orbit(const Pseudopotential& species) {
  for (const RadialProjector& projector : species.projectors)
    if (projector.j != 0) return true;
  return false;
}

/// Whether an orbital angular momentum l and a spin can add up to j.
inline bool couples_to(int l, double j) { return j == l + 0.5 || (l > 0 && j == l - 0.5); }

}  // namespace detail
}  // namespace potentia
