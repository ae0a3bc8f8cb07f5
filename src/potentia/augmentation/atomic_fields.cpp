// Each field is a sum of phases times one form factor for each species, which is the transform of its radial function.
#include <potentia/augmentation.hpp>

#include <potentia/augmentation/structure_sums.hpp>
#include <potentia/projectors/transform_table.hpp>

namespace potentia {
namespace detail::augmentation {

inline constexpr int field_kinds = 3;

/// Quantum ESPRESSO stops at the first point past 10 bohr, where the tails are noise, and takes an odd count.
inline std::size_t local_points(const std::vector<double>& mesh) {
  const std::size_t inside = std::upper_bound(mesh.begin(), mesh.end(), 10.0) - mesh.begin();
  const std::size_t count = lesser(inside + 1, mesh.size());
  return count % 2 == 0 && count > 0 ? count - 1 : count;
}

/// The integrands of the three fields, in their order, and the one that gives the local potential at G = 0.
inline projectors::RadialFunctions field_integrands(const Pseudopotential& species) {
  projectors::RadialFunctions set{&species, local_points(species.mesh), 0, {}};
  const auto add = [&](const std::vector<double>& given, const auto& integrand) {
    std::vector<double> values(given.size());
    for (std::size_t i = 0; i < given.size(); ++i) values[i] = integrand(species.mesh[i], given[i]);
    set.functions.push_back({0, values});
  };
  const double z = species.valence;
  const std::vector<double> local = species.is_coulomb ? std::vector<double>() : species.local_potential;
  add(local, [&](double r, double v) { return 4 * pi * r * (r * v + z * std::erf(r)); });
  add(species.core_density, [](double r, double density) { return 4 * pi * r * r * density; });
  add(species.atomic_density, [](double /*r*/, double density) { return density; });
  add(local, [&](double r, double v) { return 4 * pi * r * (r * v + z); });
  return set;
}

/// One species' form factor at each G, or with an axis its derivative by that component of G.
struct BuildFormFactors {
  GVectors vectors;
  projectors::TableSplines splines;
  Index function, function_at_origin;
  double valence, spread;  // of a long-range part -4 pi Z exp(-spread G^2) / G^2
  int axis;
  Span<double> factors;

  KOKKOS_FUNCTION void operator()(Index g) const {
    const double size = vectors.length(g);
    const auto place = splines.place(size);
    if (size == 0) {
      factors(g) = axis < 0 ? splines.value(function_at_origin, place) : 0;
      return;
    }
    const double long_range = valence == 0 ? 0 : -4 * pi * valence * exp(-spread * size * size) / (size * size);
    factors(g) = axis < 0 ? splines.value(function, place) + long_range
                          : (splines.slope(function, place) - 2 * (spread * size + 1 / size) * long_range) *
                                vectors.cartesian(g, axis) / size;
  }
};

template <class Exec>
struct AtomicFieldsState {
  static constexpr int no_axis = -1;
  struct Species {
    Range slots;
    Index first_function;
    double valence, spread;
    bool has[field_kinds];
    std::string name;
  };

  StructureSums<Exec> sums;
  std::vector<Species> species;  // those that have atoms
  projectors::TransformTable<Exec> table;
  Buffer<Exec, double> factors{"potentia::augmentation::form_factors"}, zeros{"potentia::augmentation::form_factors"};

  AtomicFieldsState(const Exec& exec, const std::vector<Pseudopotential>& given, const ProjectorAtoms& atoms,
                    const Array<const int**>& miller, bool half_sphere)
      : sums(exec, "AtomicFields", atoms, given.size(), miller, half_sphere) {
    std::vector<projectors::RadialFunctions> sets;
    Index functions = 0;
    for (std::size_t s = 0; s < given.size(); ++s) {
      if (sums.slots_of(s).count == 0) continue;
      const Pseudopotential& one = given[s];
      check_species(projectors::SpeciesCheck("AtomicFields", one, s), one);
      const bool has_potential = one.is_coulomb || !one.local_potential.empty();
      // The erf(r) that is split from the local potential is that of a Gaussian charge, whose transform has G^2 / 4.
      species.push_back({sums.slots_of(s),
                         functions,
                         one.valence,
                         one.is_coulomb ? 0 : 0.25,
                         {has_potential, !one.core_density.empty(), !one.atomic_density.empty()},
                         concatenate("species ", s, " (", one.element, ")")});
      sets.push_back(field_integrands(one));
      functions += static_cast<Index>(sets.back().functions.size());
    }
    table.build_fine(exec, sets, sums.longest_g());
    factors.resize(exec, sums.size());
    zeros.fill(exec, sums.size(), 0);
    wait_for(exec);
  }

  static void check_species(const projectors::SpeciesCheck& check, const Pseudopotential& one) {
    if (one.local_potential.empty() && !one.is_coulomb) check.require_whole_file();
    check.require_mesh(Quadrature::qe);
    check.require(local_points(one.mesh) > 4, "the mesh needs at least 5 points within 10 bohr");
    check.require(is_finite(one.valence), "the valence is not finite");
    for (const auto& [name, values] :
         {std::pair("the local potential", &one.local_potential), std::pair("the core density", &one.core_density),
          std::pair("the atomic density", &one.atomic_density)}) {
      check.require_function(name, *values);
      check.require(values->empty() || values->size() >= local_points(one.mesh), name, " ends before the mesh does");
    }
  }

  void require_field(const char* function, AtomicField field) const {
    const auto kind = static_cast<int>(field);
    if (kind < 0 || kind >= field_kinds) fail("potentia::", function, ": the field is ", kind, ", expected 0, 1 or 2");
    for (const Species& one : species)
      if (!one.has[kind] && field != AtomicField::core_density)
        fail("potentia::", function, ": ", one.name, " has no ",
             field == AtomicField::local_potential ? "local potential (PP_LOCAL)" : "atomic density (PP_RHOATOM)");
  }

  /// Calls body(amplitudes) for each species.
  template <class Body>
  void for_all_amplitudes(const Exec& exec, AtomicField field, int axis, const Body& body) {
    const bool is_potential = field == AtomicField::local_potential;
    for (const Species& one : species) {
      if (!one.has[static_cast<int>(field)]) continue;
      const Index function = one.first_function + static_cast<int>(field);
      for_each("potentia::augmentation::form_factors", exec, sums.size(),
               BuildFormFactors{sums.g_vectors(), table.splines(), function,
                                is_potential ? one.first_function + field_kinds : function,
                                is_potential ? one.valence : 0, one.spread, axis, *factors});
      body(Amplitudes{one.slots, {0, sums.size()}, 1, factors.data(), zeros.data(), 0});
    }
  }

  void fill_field(const Exec& exec, AtomicField field, int axis, double scale, const Array<ComplexDouble**>& out) {
    sums.clear_field(exec, out);
    for_all_amplitudes(exec, field, axis,
                       [&](const Amplitudes& amplitudes) { sums.add_field({exec}, amplitudes, scale, out); });
  }

  void set_partner(const Exec& exec, const char* function, AtomicField field,
                   const Array<const ComplexDouble*>& partner) {
    require_field(function, field);
    require_shape(function, "partner", partner, {sums.size()});
    sums.set_partner(exec, *StackRef<Exec, const ComplexDouble**>(partner));
  }
};

template <class Exec>
void RankSum<Exec>::apply_to(AtomicFields<Exec>& fields) const {
  fields.state_->sums.ranks = *this;
}

}  // namespace detail::augmentation

template <class Exec>
AtomicFields<Exec>::AtomicFields(const Exec& exec, const std::vector<Pseudopotential>& species,
                                 const ProjectorAtoms& atoms, detail::Ref<Exec, const int**> miller,
                                 const ProjectorOptions& options)
    : state_(detail::ProfilingRegion("potentia::AtomicFields"), exec, species, atoms, *miller,
             options.gamma_half_sphere) {}

template <class Exec>
void AtomicFields<Exec>::set_positions(const Exec& exec, const std::vector<Vec3>& positions) {
  const detail::ProfilingRegion region("potentia::AtomicFields::set_positions");
  state_->sums.set_positions(exec, positions);
}

template <class Exec>
void AtomicFields<Exec>::values(const Exec& exec, AtomicField field, ViewRef<Exec, Complex*> values) {
  const detail::ProfilingRegion region("potentia::AtomicFields::values");
  auto& s = *state_;
  s.require_field("AtomicFields::values", field);
  detail::require_shape("AtomicFields::values", "values", *values, {s.sums.size()});
  s.fill_field(exec, field, s.no_axis, 1 / s.sums.volume(), *StackRef<Exec, Complex**>(*values));
}

template <class Exec>
void AtomicFields<Exec>::forces(const Exec& exec, AtomicField field, ViewRef<Exec, const Complex*> partner,
                                ViewRef<Exec, double**> forces) {
  const detail::ProfilingRegion region("potentia::AtomicFields::forces");
  auto& s = *state_;
  detail::require_shape("AtomicFields::forces", "forces", *forces, {s.sums.atoms(), 3});
  s.set_partner(exec, "AtomicFields::forces", field, *partner);
  s.sums.start_forces(exec, s.sums.size());
  s.for_all_amplitudes(exec, field, s.no_axis, [&](const auto& amplitudes) { s.sums.add_forces({exec}, amplitudes); });
  s.sums.finish_forces(exec, *forces);
}

template <class Exec>
Mat3 AtomicFields<Exec>::stress(const Exec& exec, AtomicField field, ViewRef<Exec, const Complex*> partner) {
  const detail::ProfilingRegion region("potentia::AtomicFields::stress");
  auto& s = *state_;
  s.set_partner(exec, "AtomicFields::stress", field, *partner);
  Mat3 stress = s.sums.stress(exec, [&](int axis, const auto& out) { s.fill_field(exec, field, axis, 1, out); });
  // The partner falls as the volume grows.
  const double energy = s.sums.energy(exec, [&](const auto& out) { s.fill_field(exec, field, s.no_axis, 1, out); });
  for (int v = 0; v < 3; ++v) stress[v][v] -= energy / s.sums.volume();
  return stress;
}

#define POTENTIA_ATOMIC_FIELDS(Exec)                                                      \
  template void detail::augmentation::RankSum<Exec>::apply_to(AtomicFields<Exec>&) const; \
  template class AtomicFields<Exec>;
POTENTIA_FOR_EACH_SPACE(POTENTIA_ATOMIC_FIELDS)

}  // namespace potentia
