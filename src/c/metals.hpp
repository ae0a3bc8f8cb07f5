// What the calls for EAM and MEAM share.
#pragma once

#include <c/boundary.hpp>

#include <runtime/calculator.hpp>
#include <setup/elements.hpp>

#include <algorithm>

namespace potentia::c {

/// What the caller has chosen. A run keeps a copy, so the calculator may go first.
struct MetalSettings {
  std::shared_ptr<const setup::Potential> potential;
  setup::Names elements;  ///< Of the types.
  ForcePrecision precision;
  double skin;
};

struct MetalCalculator : runtime::Calculator {
  MetalSettings settings;

  explicit MetalCalculator(MetalSettings given)
      : Calculator(*given.potential, given.elements, given.precision, given.skin), settings(std::move(given)) {}
};

/// Kind is a MetalCalculator.
template <class Kind>
std::unique_ptr<Kind> read_calculator(const setup::PotentialInput& input, int types, const char* const* elements,
                                      int precision, double skin) {
  const setup::Front front = setup::library_front();
  setup::Names names = strings_of("elements", types, elements);
  const setup::PotentialFiles files(input, front);
  setup::respell(names, files.element_names());
  const auto potential = std::make_shared<const setup::Potential>(files.potential(names));
  const ForcePrecision wanted = is_reduced(precision) ? ForcePrecision::mixed : ForcePrecision::double_precision;
  return std::make_unique<Kind>(
      MetalSettings{potential, names, setup::settle_precision(wanted, *potential, names, front), skin});
}

inline Cell cell_of(const double* vectors, const int* periodic) {
  if (vectors == nullptr) return {};
  Cell cell{matrix_of("cell", vectors), {}};
  for (int c = 0; c < 3; ++c) cell.periodic[c] = periodic == nullptr || periodic[c] != 0;
  return cell;
}

/// The host code's list, which `arguments` stages; or without `offsets`, the calculator's own.
inline Neighbors<Exec> list_of(runtime::Calculator& calculator, Arguments& arguments, PositionsRef<Exec> positions,
                               Index owned, const double* cell, const int* periodic, const std::int64_t* offsets,
                               const int* indices, PairListing listing) {
  const Index atoms = detail::length(*positions);
  if (owned < 0 || owned > atoms) fail("owned is ", owned, ", expected 0 to ", atoms);
  if (offsets != nullptr && cell != nullptr) fail("a list of your own has ghosts for its images, and takes no cell");
  if (offsets == nullptr && listing == PairListing::half) fail("POTENTIA_LISTING_HALF needs a list of your own");
  if (offsets == nullptr) return calculator.neighbors(cell_of(cell, periodic), positions, owned);
  const auto starts = arguments.in("offsets", offsets, owned + 1);
  Index entries = 0;
  Kokkos::deep_copy(queue(), entries, Kokkos::subview(starts, owned));
  detail::wait_for(queue());
  return Neighbors<Exec>::compressed(starts, arguments.in("indices", indices, entries), listing);
}

/// To those of the pointers that are not null.
inline void give_totals(const ForceTotals& totals, double* energy, double* virial) {
  if (energy != nullptr) *energy = totals.energy;
  if (virial != nullptr) std::copy(totals.virial.begin(), totals.virial.end(), virial);
}

}  // namespace potentia::c
