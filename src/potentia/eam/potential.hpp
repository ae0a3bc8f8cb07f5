#pragma once

#include <string>
#include <vector>

namespace potentia {

struct EamElement {
  std::string name;
  double mass = 0;                ///< In g/mol.
  std::vector<double> embedding;  ///< F at k drho.
  /// Per element b: the density that this element gives to an atom of b, and r phi between the two, at k dr.
  std::vector<std::vector<double>> density, pair;
  /// The same for u and w of an angular-dependent potential (ADP). Both are empty in plain EAM.
  std::vector<std::vector<double>> dipole{}, quadrupole{};
};

/// A tabulated potential in angstrom and eV. Tables of one kind have one length, of at least five points.
struct EamPotential {
  std::vector<EamElement> elements;
  double dr = 0, drho = 0, cutoff = 0;
  double rho_max = 0;  ///< Above it, F continues as a straight line.
};

}  // namespace potentia
