// The UPF reader, and a species' way to and from the fields of the package's dataclass.
#include <python/binding.hpp>

#include <potentia/io.hpp>

namespace potentia::python {
namespace {

const std::pair<const char*, std::vector<double> Pseudopotential::*> array_members[] = {
    {"mesh", &Pseudopotential::mesh},
    {"rab", &Pseudopotential::rab},
    {"d", &Pseudopotential::d},
    {"q", &Pseudopotential::q},
    {"local_potential", &Pseudopotential::local_potential},
    {"core_density", &Pseudopotential::core_density},
    {"atomic_density", &Pseudopotential::atomic_density}};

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
  for (const auto& [name, member] : array_members) contents[name] = to_numpy(species.*member);
  return contents;
}

/// The package has made each array contiguous.
std::vector<double> array_values(nb::handle array) {
  const auto values = nb::cast<nb::ndarray<const double, nb::c_contig, nb::device::cpu>>(array);
  return {values.data(), values.data() + values.size()};
}

std::string encoded_text(nb::handle text) {
  return nb::bytes(nb::module_::import_("os").attr("fsencode")(text)).c_str();
}

/// Only what the kernels use: not the orbitals, the functional or is_paw.
void make_species(Pseudopotential* place, const nb::dict& contents) {
  Pseudopotential species;
  for (const nb::handle one : contents["projectors"])
    species.projectors.push_back({nb::cast<int>(one.attr("l")), array_values(one.attr("r_beta")),
                                  nb::cast<double>(one.attr("j")), array_values(one.attr("tail"))});
  for (const auto [key, values] : nb::cast<nb::dict>(contents["charges"])) {
    const auto [first, second, l] = nb::cast<std::array<int, 3>>(key);
    species.charges.push_back({first, second, l, array_values(values)});
  }
  species.element = encoded_text(contents["element"]);
  species.fault = encoded_text(contents["fault"]);
  species.valence = nb::cast<double>(contents["valence"]);
  species.is_coulomb = static_cast<bool>(nb::bool_(contents["is_coulomb"]));
  species.projector_points = nb::cast<int>(contents["projector_points"]);
  for (const auto& [name, member] : array_members) species.*member = array_values(contents[name]);
  new (place) Pseudopotential(std::move(species));
}

}  // namespace

void bind_pseudopotential(nb::module_& m) {
  nb::class_<Pseudopotential>(m, "Species").def("__init__", make_species).def("contents", contents_of);
  m.def("read_upf", [](const nb::bytes& path) {
    const std::string name(path.c_str(), path.size());
    const nb::gil_scoped_release released;
    return read_upf(name);
  });
}

}  // namespace potentia::python
