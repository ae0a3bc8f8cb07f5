// Pseudopotentials from files or from the host's arrays, and the species that are made of them.
#include <c/plane_waves.hpp>

#include <potentia/io.hpp>

using namespace potentia;
using namespace potentia::c;

namespace {

struct OneSpecies : Resource {
  Pseudopotential data;
};

/// Empty for a null pointer.
std::vector<double> copy_of(const double* values, std::size_t count) {
  return values == nullptr ? std::vector<double>() : std::vector<double>(values, values + count);
}

Quadrature quadrature_of(int code) {
  if (code != POTENTIA_QUADRATURE_SIRIUS && code != POTENTIA_QUADRATURE_QE)
    fail("the quadrature is ", code, ", expected POTENTIA_QUADRATURE_SIRIUS or POTENTIA_QUADRATURE_QE");
  return code == POTENTIA_QUADRATURE_QE ? Quadrature::qe : Quadrature::sirius;
}

}  // namespace

int potentia_pseudo_read(potentia_pseudo** pseudo, const char* path) {
  return create(__func__, pseudo, [&] {
    auto made = std::make_unique<OneSpecies>();
    made->data = read_upf(&required("path", path));
    return made;
  });
}

int potentia_pseudo_create(potentia_pseudo** pseudo, int64_t points, const double* r, const double* rab, int count,
                           const int* l, const double* j, const int* cutoff_points, const double* r_beta,
                           const double* d, const double* q) {
  return create(__func__, pseudo, [&] {
    runtime::checked_size("r", r, {points});
    runtime::checked_size("l", l, {count});
    runtime::checked_size("r_beta", r_beta, {count, points});
    const std::size_t pairs = runtime::checked_size("d", d, {count, count});
    auto made = std::make_unique<OneSpecies>();
    Pseudopotential& data = made->data;
    data = {"from arrays", copy_of(r, points), {}, copy_of(d, pairs), copy_of(q, pairs), copy_of(rab, points)};
    for (int i = 0; i < count; ++i) {
      const Index own = cutoff_points == nullptr ? points : cutoff_points[i];
      if (own < 1 || own > points) fail("cutoff_points[", i, "] is ", own, ", expected 1 to ", points);
      const double* values = r_beta + i * points;
      data.projectors.push_back(
          {l[i], copy_of(values, own), j == nullptr ? 0 : j[i], copy_of(values + own, points - own)});
      data.projector_points = std::max(data.projector_points, static_cast<int>(own));
    }
    return made;
  });
}

int potentia_pseudo_set_charges(potentia_pseudo* pseudo, int64_t projector_points, int ls, const double* r2_q) {
  return guard(__func__, [&] {
    Pseudopotential& data = object_of<OneSpecies>(pseudo).data;
    const auto points = static_cast<Index>(data.mesh.size());
    const auto count = static_cast<int>(data.projectors.size());
    const Index pairs = Index{count} * (count + 1) / 2;
    runtime::checked_size("r2_q", r2_q, {ls, pairs, points});
    if (projector_points < 1 || projector_points > points)
      fail("projector_points is ", projector_points, ", expected 1 to ", points);
    std::vector<RadialCharge> charges;
    for (int second = 0, pair = 0; second < count; ++second)
      for (int first = 0; first <= second; ++first, ++pair) {
        const Index a = data.projectors[first].l, b = data.projectors[second].l;
        if (std::min(a, b) < 0 || a + b >= ls) fail("ls is ", ls, ", but two projectors have l = ", a, " and ", b);
        for (Index l = std::abs(a - b); l <= a + b; l += 2)
          charges.push_back({first, second, static_cast<int>(l), copy_of(r2_q + (l * pairs + pair) * points, points)});
      }
    data.charges = std::move(charges);
    data.projector_points = static_cast<int>(projector_points);
  });
}

int potentia_pseudo_set_local(potentia_pseudo* pseudo, double valence, const double* potential,
                              const double* core_density, const double* atomic_density) {
  return guard(__func__, [&] {
    Pseudopotential& data = object_of<OneSpecies>(pseudo).data;
    data.valence = valence;
    data.is_coulomb = false;
    data.local_potential = copy_of(potential, data.mesh.size());
    data.core_density = copy_of(core_density, data.mesh.size());
    data.atomic_density = copy_of(atomic_density, data.mesh.size());
  });
}

int potentia_pseudo_valence(potentia_pseudo* pseudo, double* valence) {
  return guard(__func__, [&] {
    const Pseudopotential& data = object_of<OneSpecies>(pseudo).data;
    if (data.valence == 0 && !data.fault.empty()) fail(data.fault);
    required("valence", valence) = data.valence;
  });
}

int potentia_species_create(potentia_species** species, int count, potentia_pseudo* const* pseudos, double cutoff,
                            int quadrature) {
  return create(__func__, species, [&] {
    std::vector<Pseudopotential> given(runtime::checked_size("pseudos", pseudos, {count}));
    for (int s = 0; s < count; ++s) given[s] = object_of<OneSpecies>(pseudos[s]).data;
    return std::make_unique<SpeciesList>(std::move(given), cutoff, quadrature_of(quadrature));
  });
}
