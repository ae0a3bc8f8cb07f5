// The kernels before, between and after the two passes, which visit each atom once.
#pragma once

#include <potentia/eam/pass_data.hpp>

namespace potentia::detail::eam {

/// Runs over the atoms in `range` and, side by side with them, the periodic images.
template <bool VectorForm, class Model, class Real>
struct CopyAtoms {
  PassData<VectorForm, Model, Real> data;
  neighbors::Positions x;
  Array<const int*> types;
  Span<const int> element_of_type;  // negative for an unused type
  AtomSlots slots;
  AtomRange range;

  KOKKOS_FUNCTION void operator()(Index i) const {
    if (i < data.images.size)
      for (int v = 0; v < 4; ++v)
        data.images.at(i, v) = data.coordinates.encode(i < length(data.rows.images) ? data.rows.images(i)[v] : 0);
    const Index atom = range.first + i;
    if (atom >= range.end) return;
    // The loads come before any check, so that a device has them all under way at once.
    const int type = types(atom);
    const Index slot = slots.slot(atom);
    double position[3];
    slots.wrap(x, atom, position);
    const int element = type >= 0 && type < length(element_of_type) ? element_of_type(type) : -1;
    if (element < 0) data.faults.note(Faults::bad_type, atom);
    if (!(is_finite(position[0]) && is_finite(position[1]) && is_finite(position[2])))
      data.faults.note(Faults::bad_position, atom);

    const Real site[4] = {data.coordinates.encode(position[0]), data.coordinates.encode(position[1]),
                          data.coordinates.encode(position[2]), static_cast<Real>(greater(element, 0))};
    data.sites.store(slot, site);
    if (length(data.elements) > 0) data.elements(slot) = static_cast<std::uint8_t>(greater(element, 0));
    if (atom < data.rows.owned) return;
    // The record starts as NaNs, so that a ghost which never gets its values shows in the forces.
    Real record[4 * record_quads<Model>];
    for (int v = 0; v < 4 * record_quads<Model>; ++v) record[v] = v < 3 ? site[v] : Real(NAN);
    data.embedded.store(slot, record);
  }
};

/// Follows a density pass over a half list.
template <bool VectorForm, class Model, class Real>
struct EmbedAtoms {
  PassData<VectorForm, Model, Real> data;
  KOKKOS_FUNCTION void operator()(Index slot) const {
    if (data.rows.owned == data.rows.rows || data.rows.atom(slot) < data.rows.owned)
      data.embed(slot, data.sites.quad(slot, 0), data.sums_of(slot));
  }
};

/// What travels between owners and ghosts: the values from Model::embed go out, and the sums come back.
enum class Exchanged { embedded, sums };

/// Packs those into a buffer of [index][Model::width] or, if the buffer is const, unpacks them. Sums are added.
template <bool VectorForm, class Model, class Real, class Value>
struct ExchangeValues {
  PassData<VectorForm, Model, Real> data;
  AtomSlots slots;
  Exchanged what;
  Array<const int*> indices;
  Array<Value*> buffer;

  KOKKOS_FUNCTION void operator()(Index i) const {
    const int atom = indices(i);
    if (atom == no_atom) return;
    if (atom < 0 || atom >= data.sites.size) return data.faults.note_number(Faults::bad_index, i);
    const Index slot = slots.slot(atom);
    for (int k = 0; k < Model::width; ++k) {
      Real& held = what == Exchanged::sums ? data.sums_of(slot)[k] : data.embedded.at(slot, 3 + k);
      Value& sent = buffer(i * Model::width + k);
      if constexpr (!std::is_const_v<Value>)
        sent = held;
      else if (what == Exchanged::embedded)
        held = static_cast<Real>(sent);
      else if constexpr (VectorForm)
        held += static_cast<Real>(sent);
      else
        Kokkos::atomic_add(&held, static_cast<Real>(sent));
    }
  }
};

/// Follows a force pass that left its forces in the tallies.
template <class Real>
struct StoreForces {
  const Real* tallies;
  int stride;
  AtomSlots slots;
  ForceOutput output;
  Faults faults;
  KOKKOS_FUNCTION void operator()(Index atom) const { output.store(atom, tallies + slots.slot(atom) * stride, faults); }
};

using EnergyAndVirial = Sums<double, 7>;

/// Adds each atom's own energy to its pair energy, hands out the per-atom values and sums them.
template <bool VectorForm, class Model, class Real>
struct CollectTallies {
  PassData<VectorForm, Model, Real> data;
  Tally kind;
  Index receivers;  // the atoms that get results
  EitherArray<double*, float*> energies;
  EitherArray<double**, float**> virials;
  bool add;

  KOKKOS_FUNCTION void operator()(Index slot, EnergyAndVirial& total) const {
    const Index atom = data.rows.atom(slot);
    if (atom >= receivers) return;
    const Real* tally = data.tallies + slot * 4 * tally_quads(kind);
    double unused[Model::width];
    const double energy = (atom < data.rows.owned ? data.own_energy(slot, data.sums_of(slot), unused) : 0) +
                          static_cast<double>(tally[forces_only]) / 2;
    total[0] += energy;
    if (length(energies) > 0) energies.store(energy, add, atom);
    if (kind != with_virial) return;
    for (int k = 0; k < 6; ++k) {
      const double virial = 0 - static_cast<double>(tally[place_in_tally(with_energy + k)]) / 2;
      total[1 + k] += virial;
      if (length(virials) > 0) virials.store(virial, add, atom, k);
    }
  }
  KOKKOS_FUNCTION void operator()(Index slot) const {
    EnergyAndVirial ignored;
    (*this)(slot, ignored);
  }
};

}  // namespace potentia::detail::eam
