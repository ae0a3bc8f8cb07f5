#include <python/plane_waves.hpp>

#include <potentia/augmentation.hpp>

namespace potentia::python {
namespace {

/// Object is Augmentation or AtomicFields.
template <template <class> class Object>
class OnSphere {
 public:
  OnSphere(const SpeciesList& species, const Mat3& cell, const std::vector<int>& types,
           const std::vector<Vec3>& positions, const MillerArray& miller, Index workspace_bytes, bool half_sphere)
      : held_([&] {
          auto made = std::make_unique<State>();
          made->species = copies_of(species);
          made->atoms = {cell, types, positions};
          made->miller = MillerIndices(miller);
          made->options = {workspace_bytes, half_sphere, false, look_for_signals};
          made->in(Host());
          return made;
        }) {}

  void set_positions(const std::vector<Vec3>& positions) const {
    call([&] {
      held_->in(Host());
      held_->objects.update([&](const auto& exec, auto& object) { object.set_positions(exec, positions); });
      held_->atoms.positions = positions;
    });
  }

  /// Runs work(exec, object) where the array lives.
  template <class Ndarray, class Work>
  void beside(const Ndarray& array, const Work& work) const {
    call_beside(array, [&](const auto& exec) { work(exec, held_->in(exec)); });
  }
  template <class Work>
  void on_host(const Work& work) const {
    call([&] { work(held_->in(Host())); });
  }

 private:
  struct State : runtime::Resource {
    std::vector<Pseudopotential> species;
    ProjectorAtoms atoms;
    MillerIndices miller;
    ProjectorOptions options;
    OnEitherSide<Object> objects;

    template <class Exec>
    Object<Exec>& in(const Exec& exec) {
      return objects.template get<Exec>([&](auto& place) {
        miller.lend(exec, [&](const auto& indices) { place.emplace(exec, species, atoms, indices, options); });
      });
    }
  };
  Held<State> held_;
};

using Charges = OnSphere<Augmentation>;
using LocalFields = OnSphere<AtomicFields>;

Index width_of(const Charges& self) {
  Index width = 0;
  self.on_host([&](auto& charges) { width = charges.width(); });
  return width;
}

void charge_integrals(const Charges& self, const Output& q) {
  self.beside(q, [&](const auto& exec, auto& charges) { charges.q_matrices(exec, view<double***>("q", q)); });
}

void charge_density(const Charges& self, const Input& rho, const Output& density) {
  self.beside(density, [&](const auto& exec, auto& charges) {
    charges.density(exec, view<const double****>("density_matrix", rho), view<Complex**>("density", density));
  });
}

void screened_d(const Charges& self, const Input& potential, const Output& d) {
  self.beside(d, [&](const auto& exec, auto& charges) {
    charges.d_matrices(exec, view<const Complex**>("potential", potential), view<double****>("d", d));
  });
}

/// These two give the forces if there is an array for them, and otherwise the stress.
Mat3 charge_derivatives(const Charges& self, const Input& rho, const Input& potential,
                        const std::optional<Output>& forces) {
  Mat3 stress{};
  self.beside(potential, [&](const auto& exec, auto& charges) {
    const auto matrices = view<const double****>("density_matrix", rho);
    const auto field = view<const Complex**>("potential", potential);
    if (forces)
      charges.forces(exec, matrices, field, view<double**>("forces", *forces));
    else
      stress = charges.stress(exec, matrices, field);
  });
  return stress;
}

Mat3 field_derivatives(const LocalFields& self, int field, const Input& partner, const std::optional<Output>& forces) {
  Mat3 stress{};
  self.beside(partner, [&](const auto& exec, auto& fields) {
    const auto given = view<const Complex*>("the field", partner);
    if (forces)
      fields.forces(exec, static_cast<AtomicField>(field), given, view<double**>("forces", *forces));
    else
      stress = fields.stress(exec, static_cast<AtomicField>(field), given);
  });
  return stress;
}

void field_values(const LocalFields& self, int field, const Output& values) {
  self.beside(values, [&](const auto& exec, auto& fields) {
    fields.values(exec, static_cast<AtomicField>(field), view<Complex*>("values", values));
  });
}

template <class Class>
nb::class_<Class> bind_on_sphere(nb::module_& m, const char* name) {
  return nb::class_<Class>(m, name)
      .def(nb::init<const SpeciesList&, const Mat3&, const std::vector<int>&, const std::vector<Vec3>&,
                    const MillerArray&, Index, bool>())
      .def("set_positions", &Class::set_positions);
}

}  // namespace

void bind_augmentation(nb::module_& m) {
  using namespace nb::literals;
  bind_on_sphere<Charges>(m, "Augmentation")
      .def("width", width_of)
      .def("q_matrices", charge_integrals)
      .def("density", charge_density)
      .def("d_matrices", screened_d)
      .def("derivatives", charge_derivatives, "rho"_a, "potential"_a, "forces"_a.none());
  bind_on_sphere<LocalFields>(m, "AtomicFields")
      .def("values", field_values)
      .def("derivatives", field_derivatives, "field"_a, "partner"_a, "forces"_a.none());
}

}  // namespace potentia::python
