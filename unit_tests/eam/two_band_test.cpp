// The manual's example of a new pair model. It runs on the traversals as they are.
#include <potentia/eam/models/embedded_atom.hpp>
#include <potentia/eam/passes.hpp>

#include "eam/evaluate.hpp"

namespace potentia::detail::eam {

/// It keeps g where ADP keeps its dipole function, so that it needs no member of its own in EamElement.
struct TwoBand {
  static constexpr TableMember tables[] = {&EamElement::density, &EamElement::pair, &EamElement::dipole};
  static constexpr int g = first_further_function;
  static constexpr unsigned values_in_force = 0;  // the force needs only slopes
  static constexpr int width = 2, density_at = 0;

  template <class Real>
  using Sums = Quad<Real>;  // rho and sigma

  template <class Terms, class Real>
  KOKKOS_FORCEINLINE_FUNCTION static Sums<Real> sums_from(const Terms& terms, Real density, const Quad<Real>& /*d*/) {
    return {density, terms.value[g], 0, 0};
  }

  /// With the position, the record is (x, y, z, F') and (dE/dsigma).
  KOKKOS_FORCEINLINE_FUNCTION static double embed(const Embedding& embedding, int element, const double* sums,
                                                  double* out) {
    const double root = sqrt(greater(sums[1], 0.0));
    out[1] = root > 0 ? -0.5 / root : 0;
    return EmbeddedAtom::embed(embedding, element, sums, out) - root;
  }

  template <class Terms, class Real>
  KOKKOS_FORCEINLINE_FUNCTION static Quad<Real> force(const Terms& terms, const Quad<Real>& d, const Quad<Real>* own,
                                                      const Quad<Real>* other) {
    return (EmbeddedAtom::central_force(terms, own, other) + (own[1][0] + other[1][0]) * terms.slope_over_r[g]) * d;
  }
};

}  // namespace potentia::detail::eam

namespace potentia::test {
namespace {

POTENTIA_SUITE(PairModels);

// With F = -sqrt(rho) and g = 4 f, the second band adds 2 F. So the model is plain EAM with three times that F.
TYPED_TEST(PairModels, ASecondBandNeedsOnlyItsFormula) {
  using namespace detail::eam;
  const TypeParam exec;
  Structure crystal = fcc(4, 3.6);
  rattle(crystal, 0.1, 1);
  EamPotential two_bands = TightBinding().tabulate(), tripled = two_bands;
  two_bands.elements[0].dipole = two_bands.elements[0].density;
  for (double& value : two_bands.elements[0].dipole[0]) value *= 4;
  for (double& value : tripled.elements[0].embedding) value *= 3;
  const EamResults expected = Evaluator<TypeParam>(tripled, crystal, full)();

  const auto x = upload<TypeParam>(crystal.positions);
  const auto types = upload<TypeParam>(crystal.types), element_of_type = upload<TypeParam>(std::vector<int>{0});
  const auto atoms = static_cast<detail::Index>(x.extent(0));
  NeighborList<TypeParam> list(crystal.cell, two_bands.cutoff, 0.3);
  list.update(exec, x);
  const Neighbors<TypeParam> neighbors = list.neighbors();
  const detail::FaultLog<TypeParam> faults(exec, "Eam");
  const Input input{detail::neighbors::NeighborAccess::rows(neighbors),
                    detail::neighbors::NeighborAccess::slots(neighbors),
                    *PositionsRef<TypeParam>(x),
                    *ViewRef<TypeParam, const int*>(types),
                    detail::Span<const int>(element_of_type.data(), 1),
                    atoms,
                    faults.for_kernels(nullptr, {})};
  const auto forces = allocate<TypeParam, double>(atoms, 3);
  typename Eam<TypeParam>::Outputs outputs{forces};
  outputs.energy = true;

  ModelPasses<TypeParam, TwoBand, double> passes(exec, two_bands, {0});
  passes.copy_atoms(exec, input, {0, atoms});
  passes.densities(exec, input, {0, atoms}, true);
  passes.embed(exec, input);
  passes.forces(exec, input, {0, atoms}, outputs);
  EXPECT_TRUE(within({passes.collect(exec, input, outputs)[0]}, expected.energy, 1e-10));
  EXPECT_TRUE(within(download(forces), expected.forces, 1e-8));
}

}  // namespace
}  // namespace potentia::test
