// An EAM potential with a neighbour list that lasts from call to call.
#pragma once

#include <potentia/eam.hpp>
#include <potentia/io.hpp>
#include <runtime/arguments.hpp>

namespace potentia::runtime {

struct Calculator : Resource {
  Eam<Exec> eam;
  NeighborList<Exec> list;
  Index builds = 0;
  Staging staging;

  Calculator(const EamPotential& potential, const std::vector<std::string>& elements, EamPrecision precision,
             double skin)
      : eam(queue(), potential, elements, precision), list(Cell{}, potential.cutoff, skin) {}

  Neighbors<Exec> neighbors(const Cell& cell, PositionsRef<Exec> positions, Index owned) {
    list.deform(cell);
    builds += list.update(queue(), positions, owned);
    return list.neighbors();
  }

  /// Those of the arrays that are not null.
  static Eam<Exec>::Outputs outputs(Arguments& arguments, Index atoms, bool add, double* forces, double* energies,
                                    double* virials) {
    const auto view = [&](const char* name, double* data, auto... extents) {
      return add ? arguments.update(name, data, extents...) : arguments.out(name, data, extents...);
    };
    Eam<Exec>::Outputs result;
    if (forces != nullptr) result.forces = view("forces", forces, atoms, 3);
    if (energies != nullptr) result.energies = view("energies", energies, atoms);
    if (virials != nullptr) result.virials = view("virials", virials, atoms, 6);
    result.add = add;
    return result;
  }
};

}  // namespace potentia::runtime
