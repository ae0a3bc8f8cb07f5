// The UPF reader. The package turns what it returns into a dataclass.
#include <python/binding.hpp>

#include <potentia/io.hpp>

namespace potentia::python {
namespace {

/// A file's text need not be UTF-8.
nb::object text_of(const std::string& bytes) { return nb::steal(PyUnicode_DecodeFSDefault(bytes.c_str())); }

nb::dict contents_of(const Pseudopotential& species) {
  nb::list projectors, orbitals;
  for (const RadialProjector& one : species.projectors)
    projectors.append(nb::make_tuple(one.l, one.j, to_numpy(one.r_beta), to_numpy(one.tail)));
  for (const AtomicOrbital& one : species.orbitals)
    orbitals.append(nb::make_tuple(text_of(one.label), one.l, one.j, one.occupation, to_numpy(one.r_chi)));
  nb::dict charges, contents;
  for (const RadialCharge& one : species.charges)
    charges[nb::make_tuple(one.first, one.second, one.l)] = to_numpy(one.r2_q);
  contents["element"] = text_of(species.element);
  contents["functional"] = text_of(species.functional);
  contents["fault"] = text_of(species.fault);
  contents["valence"] = species.valence;
  contents["is_paw"] = species.is_paw;
  contents["is_coulomb"] = species.is_coulomb;
  contents["projector_points"] = species.projector_points;
  contents["projectors"] = projectors;
  contents["orbitals"] = orbitals;
  contents["charges"] = charges;
  contents["mesh"] = to_numpy(species.mesh);
  contents["rab"] = to_numpy(species.rab);
  contents["d"] = to_numpy(species.d);
  contents["q"] = to_numpy(species.q);
  contents["local_potential"] = to_numpy(species.local_potential);
  contents["core_density"] = to_numpy(species.core_density);
  contents["atomic_density"] = to_numpy(species.atomic_density);
  return contents;
}

}  // namespace

void bind_pseudopotential(nb::module_& m) {
  nb::class_<Pseudopotential>(m, "Species").def("contents", contents_of);
  m.def("read_upf", [](const nb::bytes& path) {
    const std::string name(path.c_str(), path.size());
    const nb::gil_scoped_release released;
    return read_upf(name);
  });
}

}  // namespace potentia::python
