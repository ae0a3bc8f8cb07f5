#include <c/metals.hpp>

using namespace potentia;
using namespace potentia::c;

namespace {

struct MeamCalculator : MetalCalculator {
  using MetalCalculator::MetalCalculator;
};

}  // namespace

int potentia_meam_read(potentia_meam** meam, const char* library, const char* parameters, int listed,
                       const char* const* listed_elements, int types, const char* const* elements, int precision,
                       double skin) {
  return create(__func__, meam, [&] {
    setup::PotentialInput input{{&required("library", library)},
                                setup::PotentialStyle::meam,
                                strings_of("listed_elements", listed, listed_elements)};
    if (parameters != nullptr && *parameters != '\0') input.paths.emplace_back(parameters);
    return read_calculator<MeamCalculator>(input, types, elements, precision, skin);
  });
}

int potentia_meam_reach(potentia_meam* meam, double* reach) {
  return use<MeamCalculator>(__func__, meam,
                             [&](MeamCalculator& m, Arguments&) { required("reach", reach) = m.field->needs().reach; });
}

int potentia_meam_compute(potentia_meam* meam, int64_t atoms, int64_t owned, const double* positions, const int* types,
                          const double cell[9], const int periodic[3], const int64_t* offsets, const int* indices,
                          int add, double* forces, double* energies, double* virials, double* energy,
                          double virial[6]) {
  return use<MeamCalculator>(__func__, meam, [&](MeamCalculator& m, Arguments& a) {
    const auto x = a.in("positions", positions, atoms, 3);
    const Neighbors<Exec> list = list_of(m, a, x, owned, cell, periodic, offsets, indices, PairListing::full);
    auto outputs = MeamCalculator::outputs(a, atoms, add != 0, forces, energies, virials);
    outputs.energy = energy != nullptr;
    outputs.virial = virial != nullptr;
    const ForceTotals totals =
        detail::evaluate_at_once(queue(), *m.field, x, a.in("types", types, atoms), list, outputs);
    m.field->check(queue());
    give_totals(totals, energy, virial);
  });
}
