#pragma once

#include <potentia/forces/results.hpp>

#include <cmath>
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

/// The screened Coulomb repulsion between two nuclei, after Ziegler, Biersack and Littmark (ZBL).
struct ZblPair {
  double strength = 0;          ///< The bare energy times r. Zero leaves the pair out.
  double screening_length = 1;  ///< In angstrom.
};

/// For two atomic numbers, with LAMMPS's constants.
inline ZblPair zbl_pair(double z1, double z2) {
  return {14.399645 * (z1 * z2), 0.46850 / (std::pow(z1, 0.23) + std::pow(z2, 0.23))};
}

/// LAMMPS's pair style zbl, as an overlay on the tables. It is switched off smoothly between the two radii.
struct Zbl {
  double inner = 0, outer = 0;
  std::vector<std::vector<ZblPair>> pairs{};  ///< [a][b], for all elements. Without any there is no overlay.
};

/// A tabulated potential in angstrom and eV. Tables of one kind have one length, of at least five points.
struct EamPotential {
  std::vector<EamElement> elements;
  double dr = 0, drho = 0, cutoff = 0;
  double rho_max = 0;  ///< Above it, F continues as a straight line.
  Zbl zbl{};
};

using EamPrecision = ForcePrecision;

/// Tables with steps or ragged slopes would take mixed precision past its bound on the forces. If the given elements
/// have such a table, Eam computes in double whatever it is asked for, and this says why.
std::optional<std::string> mixed_precision_warning(const EamPotential& potential,
                                                   const std::vector<std::string>& elements);

}  // namespace potentia
