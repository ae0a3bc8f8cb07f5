// A potential with a neighbour list that lasts from call to call.
#pragma once

#include <runtime/arguments.hpp>
#include <setup/force_fields.hpp>

namespace potentia::runtime {

struct Calculator : Resource {
  std::unique_ptr<detail::ForceField<Exec>> field;
  NeighborList<Exec> list;
  Index builds = 0;
  Staging staging;

  Calculator(const setup::Potential& potential, const std::vector<std::string>& elements, ForcePrecision precision,
             double skin)
      : field(setup::force_field_of(queue(), potential, elements, precision)),
        list(Cell{}, field->needs().reach, skin, field->needs().list) {}

  Neighbors<Exec> neighbors(const Cell& cell, PositionsRef<Exec> positions, Index owned) {
    list.deform(cell);
    builds += list.update(queue(), positions, owned);
    return list.neighbors();
  }

  /// Those of the arrays that are not null.
  static ForceOutputs<Exec> outputs(Arguments& arguments, Index atoms, bool add, double* forces, double* energies,
                                    double* virials) {
    const auto view = [&](const char* name, double* data, auto... extents) {
      return add ? arguments.update(name, data, extents...) : arguments.out(name, data, extents...);
    };
    ForceOutputs<Exec> result;
    if (forces != nullptr) result.forces = view("forces", forces, atoms, 3);
    if (energies != nullptr) result.energies = view("energies", energies, atoms);
    if (virials != nullptr) result.virials = view("virials", virials, atoms, 6);
    result.add = add;
    return result;
  }
};

}  // namespace potentia::runtime
