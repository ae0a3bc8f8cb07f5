#pragma once

#include <optional>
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

enum class EamPrecision {
  double_precision,
  /// Pair terms in float, from fixed-point positions that are equally fine everywhere. A host code's list must then
  /// hold no pair that is over 100 cutoffs apart.
  mixed
};

/// Tables with steps or ragged slopes would take mixed precision past its bound on the forces. If the given elements
/// have such a table, Eam computes in double whatever it is asked for, and this says why.
std::optional<std::string> mixed_precision_warning(const EamPotential& potential,
                                                   const std::vector<std::string>& elements);

}  // namespace potentia
