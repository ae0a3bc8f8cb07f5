// What the bindings of the potentials and of their drivers share.
#pragma once

#include <python/binding.hpp>

#include <setup/elements.hpp>
#include <setup/metal.hpp>

namespace potentia::python {

using runtime::Exec;
using runtime::queue;
using setup::Names;
using setup::PotentialFiles;
using Periodic = std::array<bool, 3>;
template <class T, nb::ssize_t... Shape>
using Plain = nb::ndarray<T, nb::shape<Shape...>, nb::c_contig, nb::device::cpu>;

template <class Row, class Array>
std::vector<Row> rows_of(const Array& array) {
  const auto* first = reinterpret_cast<const Row*>(array.data());
  return {first, first + array.shape(0)};
}

/// The potential for some elements, and the precision that it will run in.
struct ChosenPotential {
  Names elements;
  setup::Potential potential;
  ForcePrecision precision = ForcePrecision::double_precision;

  ChosenPotential() = default;
  ChosenPotential(const PotentialFiles& files, Names names, const std::string& wanted) : elements(std::move(names)) {
    setup::respell(elements, files.element_names());
    potential = files.potential(elements);
    precision = setup::settle_precision(setup::force_precisions.at(wanted), potential, elements, front);
  }
};

}  // namespace potentia::python
