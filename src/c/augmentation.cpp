#include <c/plane_waves.hpp>

#include <potentia/augmentation.hpp>

using namespace potentia;
using namespace potentia::c;

namespace {

/// Inner is an Augmentation or AtomicFields.
template <class Inner>
struct OnSphere : Resource {
  Staging staging;
  Index atoms, size;
  Inner inner;

  OnSphere(const SpeciesList& species, const ProjectorAtoms& given, Index g_vectors, const int* miller,
           const ProjectorOptions& options)
      : atoms(static_cast<Index>(given.species.size())),
        size(g_vectors),
        inner(queue(), species.all, given, Arguments(staging).in("miller", miller, size, 3), options) {}
};
using Charges = OnSphere<Augmentation<Exec>>;
using Fields = OnSphere<AtomicFields<Exec>>;

auto matrices_in(Charges& c, Arguments& a, Index spins, const double* rho) {
  return a.in("rho", rho, spins, c.atoms, c.inner.width(), c.inner.width());
}
auto potential_in(Charges& c, Arguments& a, Index spins, const void* potential) {
  return a.in("potential", static_cast<const Complex*>(potential), spins, c.size);
}

}  // namespace

int potentia_augmentation_create(potentia_augmentation** augmentation, potentia_species* species, const double cell[9],
                                 int64_t atoms, const int* types, const double* positions, int64_t size,
                                 const int* miller, int flags, int64_t workspace_bytes) {
  return create(__func__, augmentation, [&] {
    return std::make_unique<Charges>(object_of<SpeciesList>(species), atoms_of(cell, atoms, types, positions), size,
                                     miller, options_of(flags, workspace_bytes));
  });
}

int potentia_augmentation_set_positions(potentia_augmentation* augmentation, const double* positions) {
  return use<Charges>(__func__, augmentation, [&](Charges& c, Arguments&) {
    c.inner.set_positions(queue(), positions_of(c.atoms, positions));
  });
}

int potentia_augmentation_density(potentia_augmentation* augmentation, int spins, const double* rho, void* density) {
  return use<Charges>(__func__, augmentation, [&](Charges& c, Arguments& a) {
    c.inner.density(queue(), matrices_in(c, a, spins, rho),
                    a.out("density", static_cast<Complex*>(density), Index{spins}, c.size));
  });
}

int potentia_augmentation_d_matrices(potentia_augmentation* augmentation, int spins, const void* potential, double* d) {
  return use<Charges>(__func__, augmentation, [&](Charges& c, Arguments& a) {
    c.inner.d_matrices(queue(), potential_in(c, a, spins, potential),
                       a.out("d", d, Index{spins}, c.atoms, c.inner.width(), c.inner.width()));
  });
}

int potentia_augmentation_q_matrices(potentia_augmentation* augmentation, double* q) {
  return use<Charges>(__func__, augmentation, [&](Charges& c, Arguments& a) {
    c.inner.q_matrices(queue(), a.out("q", q, c.atoms, c.inner.width(), c.inner.width()));
  });
}

int potentia_augmentation_forces(potentia_augmentation* augmentation, int spins, const double* rho,
                                 const void* potential, double* forces, double stress[9]) {
  return use<Charges>(__func__, augmentation, [&](Charges& c, Arguments& a) {
    const auto matrices = matrices_in(c, a, spins, rho);
    const auto field = potential_in(c, a, spins, potential);
    if (forces != nullptr) c.inner.forces(queue(), matrices, field, a.out("forces", forces, c.atoms, 3));
    if (stress != nullptr) store(c.inner.stress(queue(), matrices, field), stress);
  });
}

int potentia_fields_create(potentia_fields** fields, potentia_species* species, const double cell[9], int64_t atoms,
                           const int* types, const double* positions, int64_t size, const int* miller, int flags) {
  return create(__func__, fields, [&] {
    return std::make_unique<Fields>(object_of<SpeciesList>(species), atoms_of(cell, atoms, types, positions), size,
                                    miller, options_of(flags, 0));
  });
}

int potentia_fields_set_positions(potentia_fields* fields, const double* positions) {
  return use<Fields>(__func__, fields,
                     [&](Fields& f, Arguments&) { f.inner.set_positions(queue(), positions_of(f.atoms, positions)); });
}

int potentia_fields_values(potentia_fields* fields, int field, void* values) {
  return use<Fields>(__func__, fields, [&](Fields& f, Arguments& a) {
    f.inner.values(queue(), static_cast<AtomicField>(field), a.out("values", static_cast<Complex*>(values), f.size));
  });
}

int potentia_fields_forces(potentia_fields* fields, int field, const void* partner, double* forces, double stress[9]) {
  return use<Fields>(__func__, fields, [&](Fields& f, Arguments& a) {
    const auto kind = static_cast<AtomicField>(field);
    const auto given = a.in("partner", static_cast<const Complex*>(partner), f.size);
    if (forces != nullptr) f.inner.forces(queue(), kind, given, a.out("forces", forces, f.atoms, 3));
    if (stress != nullptr) store(f.inner.stress(queue(), kind, given), stress);
  });
}
