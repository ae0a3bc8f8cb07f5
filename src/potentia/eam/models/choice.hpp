// Which pair model a potential needs.
#pragma once

#include <potentia/eam/models/angular_dependent.hpp>
#include <potentia/eam/models/embedded_atom.hpp>

#include <algorithm>

namespace potentia::detail::eam {

/// Calls body(model) with the model that has all of the potential's kinds of tables.
template <class Body>
void with_model(const EamPotential& potential, const Body& body) {
  const auto is_angular = [](const EamElement& e) { return !e.dipole.empty() || !e.quadrupole.empty(); };
  if (std::any_of(potential.elements.begin(), potential.elements.end(), is_angular))
    body(AngularDependent());
  else
    body(EmbeddedAtom());
}

}  // namespace potentia::detail::eam
