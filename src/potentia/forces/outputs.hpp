// Where an evaluation of a potential leaves its results.
#pragma once

#include <potentia/core/view_ref.hpp>

namespace potentia {

/// Any choice will do. The Views are of double or float and have a row for each owned atom; further rows are left
/// alone. Where a potential leaves results on ghosts, they have rows too, which the caller adds to their owners' rows.
template <class Exec>
struct ForceOutputs {
  EitherViewRef<Exec, double**, float**> forces{};   ///< [atom][3]
  EitherViewRef<Exec, double*, float*> energies{};   ///< [atom]
  EitherViewRef<Exec, double**, float**> virials{};  ///< [atom][6]
  bool add = false;                                  ///< Adds to the Views, instead of overwriting them.
  bool energy = false, virial = false;               ///< The totals to return.
};

namespace detail {

/// Throws unless each View that is given has the right columns, and at least so many rows.
template <class Exec>
void require_rows(const char* function, const ForceOutputs<Exec>& outputs, Index rows) {
  const auto rows_of = [rows](const auto& view) { return length(*view) > rows ? length(*view) : rows; };
  if (outputs.forces) require_shape(function, "forces", *outputs.forces, {rows_of(outputs.forces), 3});
  if (outputs.energies) require_shape(function, "energies", *outputs.energies, {rows_of(outputs.energies)});
  if (outputs.virials) require_shape(function, "virials", *outputs.virials, {rows_of(outputs.virials), 6});
}

}  // namespace detail
}  // namespace potentia
