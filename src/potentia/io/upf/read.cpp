#include <potentia/io/upf/document.hpp>
#include <potentia/projectors/overlap.hpp>

#include <algorithm>

namespace potentia {
namespace detail::io::upf {
namespace {

/// The file gives each pair's charge twice: as a function, and as its integral. They differ if the file is damaged or
/// has been misread. In sound files they agree to 1e-5, or to 0.1% if the function has a kink.
void compare_charges_with_their_integrals(Document& document) {
  const Pseudopotential& species = document.species;
  if (species.charges.empty() || species.rab.empty()) return;
  const std::vector<double> integrals = projectors::charge_integrals(species);
  const std::size_t n = species.projectors.size();
  double largest = 0;
  for (const double stated : species.q) largest = std::max(largest, std::abs(stated));
  for (std::size_t i = 0; i < n; ++i)
    for (std::size_t j = i; j < n; ++j) {
      const RadialProjector &a = species.projectors[i], &b = species.projectors[j];
      const double found = integrals[i * n + j], stated = species.q[i * n + j];
      if (a.l != b.l || a.j != b.j || std::abs(found - stated) <= 0.01 * largest + 1e-3) continue;
      document.at(document.find(document.root(), "PP_NONLOCAL"))
          .fail("the file contradicts itself: the charge Q(r) of projectors ", i + 1, " and ", j + 1, " integrates to ",
                found, ", but ", document.form() == Document::Form::version_1 ? "Q_int" : "PP_Q", " says ", stated);
    }
}

}  // namespace
}  // namespace detail::io::upf

Pseudopotential read_upf(const std::string& path) {
  using namespace detail::io::upf;
  Document document(path);
  if (document.form() == Document::Form::version_1)
    read_version_1(document);
  else
    read_version_2(document);
  Pseudopotential& species = document.species;
  const auto check_mesh = [&, &r = species.mesh] {
    if (r.size() < 4 || r[0] < 0 || std::adjacent_find(r.begin(), r.end(), std::greater_equal<>()) != r.end())
      document.at(document.find(document.root(), "PP_MESH")).fail("the mesh must have at least four increasing radii");
  };
  if (!species.projectors.empty())
    check_mesh();
  else if (!document.read_optional(check_mesh))
    species.rab.clear();  // so that nothing is integrated over it
  compare_charges_with_their_integrals(document);
  for (double& value : species.d) value *= hartree_per_rydberg;
  return std::move(species);
}

}  // namespace potentia
