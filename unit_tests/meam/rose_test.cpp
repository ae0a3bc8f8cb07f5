// The energy of each reference structure, built in space, follows its Rose curve.
//
// LAMMPS's picture of some structures is not the one in space, and holds only for certain parameters. The tests say
// which. For three, no parameters will do with nn2: tri, whose centre gets a second neighbour too; an alloy's zig,
// which loses its second neighbours' energy twice; and c11, for which LAMMPS defines no second neighbours.
#include "meam/evaluate.hpp"

#include <potentia/meam/lattices.hpp>

namespace potentia::test {
namespace {

using Lattice = MeamLattice;

constexpr double bond_angle = 105;

/// A structure whose nearest neighbours are 1 apart.
struct ReferenceShape {
  Mat3 cell;  // an axis without a vector is open
  std::vector<Vec3> positions;
  std::vector<int> types;
  double second;  // the distance of the neighbours that nn2 takes in
};

ReferenceShape reference_shape(Lattice lattice) {
  const double root2 = std::sqrt(2), root3 = std::sqrt(3), h = 1 / root2, d = 1 / root3, z = root2 / root3;
  const double s = std::sin(bond_angle * M_PI / 360), c = std::cos(bond_angle * M_PI / 360);
  const auto cube = [](double a) { return Mat3{{{a, 0, 0}, {0, a, 0}, {0, 0, a}}}; };
  const auto face_centred = [](double a) { return Mat3{{{0, a, a}, {a, 0, a}, {a, a, 0}}}; };
  switch (lattice) {
    case Lattice::fcc:
    case Lattice::l12:
      return {cube(root2), {{0, h, h}, {h, 0, h}, {h, h, 0}, {0, 0, 0}}, {0, 0, 0, 1}, root2};
    case Lattice::bcc:
    case Lattice::b2:
      return {cube(2 * d), {{0, 0, 0}, {d, d, d}}, {0, 1}, 2 * d};
    case Lattice::hcp:
      return {{{{1, 0, 0}, {0.5, root3 / 2, 0}, {0, 0, 2 * z}}}, {{0, 0, 0}, {0.5, d / 2, z}}, {0, 1}, root2};
    case Lattice::sc:
    case Lattice::b1:
      return {face_centred(1), {{0, 0, 0}, {1, 0, 0}}, {0, 1}, root2};
    case Lattice::dia:
    case Lattice::dia3:
      return {face_centred(2 * d), {{0, 0, 0}, {d, d, d}}, {0, 1}, lattice == Lattice::dia ? 2 * z : std::sqrt(11) * d};
    case Lattice::dim:
      return {{}, {{0, 0, 0}, {1, 0, 0}}, {0, 1}, 1};
    case Lattice::lin:
      return {{{{2, 0, 0}}}, {{0, 0, 0}, {1, 0, 0}}, {0, 1}, 2};
    case Lattice::zig:
      return {{{{2 * s, 0, 0}}}, {{0, 0, 0}, {s, c, 0}}, {0, 1}, 2 * s};
    case Lattice::tri:
      return {{}, {{-s, c, 0}, {s, c, 0}, {0, 0, 0}}, {0, 0, 1}, 2 * s};
    case Lattice::ch4:
      return {{}, {{0, 0, 0}, {d, d, d}, {d, -d, -d}, {-d, d, -d}, {-d, -d, d}}, {0, 1, 1, 1, 1}, 2 * z};
    default: {  // MoSi2, with silicon first
      const double a = 1 / z;
      return {{{{a, 0, 0}, {0, a, 0}, {a / 2, a / 2, 1.5}}}, {{0, 0, 1}, {0, 0, 2}, {0, 0, 0}}, {0, 0, 1}, a};
    }
  }
}

MeamReference rose_curve(Lattice lattice, bool nn2) {
  return {lattice, 4.2, 2.45, 4.7, 0.04, 0.09, nn2, true, bond_angle};
}

/// With nn2, every kind of second neighbour is partly screened, and each by another amount.
MeamPotential alloy_in(Lattice lattice, bool nn2, int ialloy) {
  MeamPotential potential;
  potential.elements = {
      {"A", 60, 29, {Lattice::fcc, 3.5, 2.55, 5.1, 0.05, 0.02, nn2}, 0.9, {3.8, 2.2, 5, 2.4}, {2.7, 3, 1.9}, 1.1, 3},
      {"B", 30, 14, {Lattice::bcc, 4.6, 2.35, 4.8, 0, 0.06, nn2}, 0.6, {4.4, 3, 2, 3.5}, {1.5, 2.1, -0.7}, 0.8, 0}};
  potential.alloys[{0, 1}] = rose_curve(lattice, nn2);
  potential.ialloy = ialloy;
  for (int i = 0; nn2 && i < 2; ++i)
    for (int k = 0; k < 2; ++k) potential.screening[{i, i, k}] = {0.2 + 0.1 * i + 0.05 * k, 2.5 - 0.2 * k};
  return potential;
}

MeamPotential element_in(Lattice lattice, bool nn2) {
  MeamPotential potential{{alloy_in(lattice, nn2, 0).elements[0]}};
  potential.elements[0].reference = rose_curve(lattice, nn2);
  // The second neighbours of dia3 are diamond's third, and count only if its second are screened.
  if (nn2) potential.screening[{0, 0, 0}] = {lattice == Lattice::dia3 ? 0.6 : 0.3, 2.4};
  // Unscreened, those of bcc would need more than LAMMPS's ten terms of the series.
  if (nn2 && lattice == Lattice::bcc) potential.screening[{0, 0, 0}].c_min = 1.7;
  // LAMMPS leaves second neighbours out of the angular densities. In these lattices they do not cancel there.
  if (nn2 && (lattice == Lattice::hcp || lattice == Lattice::dia3)) potential.elements[0].t[2] = 0;
  if (nn2 && lattice == Lattice::zig) potential.elements[0].t[1] = 0;
  return potential;
}

/// The same element under two names.
MeamPotential twins_in(Lattice lattice, bool nn2) {
  MeamPotential potential = element_in(lattice, nn2);
  const MeamScreening limits = potential.screening[{0, 0, 0}];
  potential.elements.push_back(potential.elements[0]);
  potential.elements[1].name = "B";
  potential.alloys[{0, 1}] = rose_curve(lattice, nn2);
  for (const int pair : {0, 1, 2})
    for (const int k : {0, 1}) potential.screening[{pair / 2, (pair + 1) / 2, k}] = limits;
  return potential;
}

Structure with_bond_length(const ReferenceShape& shape, double r, const std::vector<std::string>& names) {
  Structure structure;
  structure.type_names = names;
  structure.types = shape.types;
  for (const Vec3& x : shape.positions) structure.positions.push_back({r * x[0], r * x[1], r * x[2]});
  for (int i = 0; i < 3; ++i) {
    structure.cell.periodic[i] = shape.cell[i] != Vec3{};
    for (int k = 0; k < 3; ++k)
      structure.cell.vectors[i][k] = structure.cell.periodic[i] ? r * shape.cell[i][k] : 20.0 * (i == k);
  }
  return structure;
}

/// Compressed, at rest and stretched, in each form of the curve.
void check_rose_curve(MeamPotential potential, std::vector<std::string> names = {"A", "B"}) {
  const bool is_alloy = potential.elements.size() > 1;
  if (!is_alloy) names = {"A", "A"};
  const MeamReference curve = is_alloy ? potential.alloys.at({0, 1}) : potential.elements[0].reference;
  const ReferenceShape shape = reference_shape(curve.lattice);
  const std::pair<double, int> points[] = {{0.85, 0}, {0.9, 1}, {0.95, 2}, {1, 0}, {1.1, 0}, {1.25, 2}};
  for (const auto& [stretch, form] : points) {
    const double r = stretch * curve.re, a = curve.alpha * (stretch - 1);
    const double a3 = stretch < 1 ? curve.repuls : curve.attrac;
    const double cubic[] = {a3 / stretch, curve.repuls / r - curve.attrac, a3};
    potential.erose_form = form;
    potential.cutoff = (shape.second + 0.06) * r;
    const double energy = evaluate_meam(potential, with_bond_length(shape, r, names)).energy;
    // What remains is the error of the table's cubics.
    EXPECT_NEAR(energy / static_cast<double>(shape.types.size()),
                -curve.energy * (1 + a + cubic[form] * a * a * a) * std::exp(-a), 1e-7)
        << detail::meam::facts_of(curve.lattice).name << ", nn2 = " << curve.second_neighbors
        << ", ialloy = " << potential.ialloy << ", r / re = " << stretch;
  }
}

TEST(RoseCurve, OfEachElement) {
  for (const Lattice lattice : {Lattice::fcc, Lattice::bcc, Lattice::hcp, Lattice::sc, Lattice::dia, Lattice::dia3,
                                Lattice::dim, Lattice::lin, Lattice::zig, Lattice::tri}) {
    check_rose_curve(element_in(lattice, false));
    if (lattice != Lattice::tri) check_rose_curve(element_in(lattice, true));
  }
}

/// The lattices take turns with ialloy. It matters most to l12, which gets each value.
TEST(RoseCurve, OfEachAlloyWithFirstNeighbours) {
  int count = 0;
  for (const Lattice lattice :
       {Lattice::b1, Lattice::b2, Lattice::sc, Lattice::bcc, Lattice::dia, Lattice::dia3, Lattice::dim, Lattice::lin,
        Lattice::zig, Lattice::tri, Lattice::ch4, Lattice::l12, Lattice::l12, Lattice::l12})
    check_rose_curve(alloy_in(lattice, false, count++ % 3));
}

TEST(RoseCurve, OfEachAlloyWithSecondNeighbours) {
  // Only with ialloy = 2 do second neighbours have no say in an atom's weights t.
  for (const Lattice lattice : {Lattice::b1, Lattice::b2, Lattice::dia, Lattice::dim, Lattice::lin, Lattice::l12}) {
    MeamPotential potential = alloy_in(lattice, true, 2);
    // A third of the majority's second neighbours are screened by its own element alone, and LAMMPS takes none to be.
    if (lattice == Lattice::l12) potential.screening[{0, 0, 1}] = potential.screening[{0, 0, 0}];
    check_rose_curve(potential);
  }
  // ch4 has no second neighbours, so they must be screened.
  MeamPotential methane = alloy_in(Lattice::ch4, true, 2);
  methane.screening = {};
  check_rose_curve(methane);
}

/// No fcc or hcp alloy has only unlike first neighbours. And the others give second neighbours of one element the pair
/// function of two.
TEST(RoseCurve, OfAlloysThatHoldOnlyForEqualElements) {
  for (const Lattice lattice : {Lattice::fcc, Lattice::hcp}) check_rose_curve(twins_in(lattice, false));
  for (const Lattice lattice : {Lattice::fcc, Lattice::hcp, Lattice::bcc, Lattice::sc, Lattice::dia3})
    check_rose_curve(twins_in(lattice, true));
}

/// LAMMPS's c11 takes G as a square root, the backgrounds as 1, and the same t2 for both sites.
TEST(RoseCurve, OfMoSi2InEitherOrder) {
  for (const int silicon : {0, 1}) {
    MeamPotential potential = alloy_in(Lattice::c11, false, 2 * silicon);
    potential.bkgd_dyn = true;
    potential.elements[silicon].reference.lattice = Lattice::dia;
    for (MeamElement& element : potential.elements) {
      element.density_scale = 1.0 / detail::meam::facts_of(element.reference.lattice).neighbors;
      element.ibar = 0, element.t[1] = 2.5;
    }
    check_rose_curve(potential, {potential.elements[silicon].name, potential.elements[1 - silicon].name});
  }
}

}  // namespace
}  // namespace potentia::test
