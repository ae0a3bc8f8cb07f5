// The kernels before and after the pass, which visit each atom once.
#pragma once

#include <potentia/forces/force_field.hpp>
#include <potentia/meam/pass_data.hpp>

namespace potentia::detail::meam {

struct CopySites {
  neighbors::Positions x;
  Array<const int*> types;
  Span<const int> element_of_type;  // negative for an unused type
  neighbors::AtomSlots slots;
  Index first;
  Span<Site> sites;
  Faults faults;

  KOKKOS_FUNCTION void operator()(Index i) const {
    const Index atom = first + i;
    const int type = types(atom);
    double position[3];
    slots.wrap(x, atom, position);
    const int element = type >= 0 && type < length(element_of_type) ? element_of_type(type) : -1;
    if (element < 0) faults.note(Faults::bad_type, atom);
    if (!are_finite(position[0], position[1], position[2])) faults.note(Faults::bad_position, atom);
    sites(slots.slot(atom)) = {{position[0], position[1], position[2], static_cast<double>(greater(element, 0))}};
  }
};

/// Hands out the forces and the per-atom virials. `Results` gives value k of a slot's sums.
template <class Results>
struct StoreSums {
  Results sums;
  neighbors::AtomSlots slots;
  ForceOutput output;
  EitherArray<double**, float**> virials;
  Faults faults;

  KOKKOS_FUNCTION void operator()(Index atom) const {
    const Index slot = slots.slot(atom);
    const double force[3] = {sums(slot, 0), sums(slot, 1), sums(slot, 2)};
    output.store(atom, force, faults);
    if (length(virials) > 0)
      for (int k = 0; k < 6; ++k) virials.store(sums(slot, virial_at + k), output.add, atom, k);
  }
};

/// Hands out the per-atom energies, and sums the tallies.
struct CollectTallies {
  const EnergyAndVirial* tallies;
  neighbors::AtomSlots slots;
  Index owned;
  EitherArray<double*, float*> energies;
  bool add;

  KOKKOS_FUNCTION void operator()(Index atom, EnergyAndVirial& total) const {
    const EnergyAndVirial tally = atom < owned ? tallies[slots.slot(atom)] : EnergyAndVirial{};
    total.merge(tally);
    if (length(energies) > 0) energies.store(tally[0], add, atom);
  }
  KOKKOS_FUNCTION void operator()(Index atom) const {
    EnergyAndVirial ignored;
    (*this)(atom, ignored);
  }
};

}  // namespace potentia::detail::meam
