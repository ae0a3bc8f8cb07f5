// A modified embedded-atom (MEAM) potential as plain host data, in angstrom and eV. The defaults are LAMMPS's, and the
// comments give the names in its manual.
#pragma once

#include <array>
#include <map>
#include <string>
#include <vector>

namespace potentia {

inline constexpr int max_meam_elements = 8;

/// The reference structures, which LAMMPS's files spell in the same way. The last five are for alloys.
enum class MeamLattice { fcc, bcc, hcp, sc, dia, dia3, dim, lin, zig, tri, b1, b2, c11, l12, ch4 };

/// A structure of one or two elements, and the Rose curve that its energy follows. The pair function is what makes it
/// do so. For two elements, a zero `energy`, `re` or `alpha` stands for the mean of the elements' own.
struct MeamReference {
  /// Of the pair's two elements, the first is the majority in l12, the centre of ch4 and the two ends of tri.
  MeamLattice lattice = MeamLattice::fcc;  ///< lattce
  double energy = 0;                       ///< Ec or esub: the cohesive energy per atom, which is positive.
  double re = 0;                           ///< The distance between nearest neighbours.
  double alpha = 0;
  double attrac = 0, repuls = 0;  ///< The Rose curve's cubic terms.
  bool second_neighbors = false;  ///< nn2
  bool zbl = true;                ///< Whether the pair function turns into the ZBL repulsion at short distances.
  double theta = 180;             ///< The bond angle of zig and tri, in degrees.
  double delta = 0;               ///< Is taken off the mean `energy`.
};

struct MeamElement {
  std::string name;
  double mass = 0;        ///< In g/mol.
  int atomic_number = 0;  ///< ielement, for the ZBL repulsion.
  MeamReference reference{};
  double embedding_scale = 1;    ///< A or asub
  std::array<double, 4> beta{};  ///< b0 to b3
  std::array<double, 3> t{};     ///< t1 to t3
  double density_scale = 1;      ///< rho0 or rozero
  int ibar = 0;                  ///< Chooses G(Gamma): 0, 1, 3, 4 or -5.
};

/// A third atom screens a pair fully below c_min, and not at all from c_max on.
struct MeamScreening {
  double c_min = 2, c_max = 2.8;
};

struct MeamPotential {
  std::vector<MeamElement> elements;
  /// The keys count the elements from 0. What is left out has the defaults.
  std::map<std::array<int, 2>, MeamReference> alloys{};     ///< {i, j} with i < j
  std::map<std::array<int, 3>, MeamScreening> screening{};  ///< {i, j, k} with i <= j, for the pair i-j screened by k

  double cutoff = 4;          ///< rc
  double cutoff_width = 0.1;  ///< delr
  int erose_form = 0;         ///< 0, 1 or 2
  int ialloy = 0;             ///< 0, 1 or 2
  bool augt1 = true;
  bool mixture_ref_t = false;
  bool emb_lin_neg = false;
  bool bkgd_dyn = false;
  double gsmooth_factor = 99;
};

}  // namespace potentia
