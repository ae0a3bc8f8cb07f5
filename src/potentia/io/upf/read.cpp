#include <potentia/io/upf/document.hpp>

#include <algorithm>

namespace potentia {

Pseudopotential read_upf(const std::string& path) {
  using namespace detail::io::upf;
  Document document(path);
  if (document.is_version_2())
    read_version_2(document);
  else
    read_version_1(document);
  Pseudopotential& species = document.species;
  const auto check_mesh = [&, &r = species.mesh] {
    if (r.size() < 4 || r[0] < 0 || std::adjacent_find(r.begin(), r.end(), std::greater_equal<>()) != r.end())
      document.at(document.root().child("PP_MESH")).fail("the mesh must have at least four increasing radii");
  };
  if (!species.projectors.empty())
    check_mesh();
  else if (!document.read_optional(check_mesh))
    species.rab.clear();  // so that nothing is integrated over it
  for (double& value : species.d) value *= hartree_per_rydberg;
  return std::move(species);
}

}  // namespace potentia
