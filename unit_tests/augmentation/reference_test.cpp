#include "augmentation/cases.hpp"

namespace potentia::test {
namespace {

POTENTIA_SUITE(PwCases);

TYPED_TEST(PwCases, AugmentationAndAtomicFieldsMatch) {
  POTENTIA_NEEDS_REFERENCE();
  POTENTIA_NEEDS_PSEUDOPOTENTIALS();
  for_each_case("augmentation", check_augmentation_case<Undivided<TypeParam>>);
}

TYPED_TEST(PwCases, SpinOrbitMatchesWithEitherQuadrature) {
  POTENTIA_NEEDS_REFERENCE();
  POTENTIA_NEEDS_PSEUDOPOTENTIALS();
  for (const Quadrature quadrature : {Quadrature::sirius, Quadrature::qe})
    for_each_case("spin-orbit", [&](const Case& c) { check_spin_orbit_case<Undivided<TypeParam>>(c, quadrature); });
}

}  // namespace
}  // namespace potentia::test
