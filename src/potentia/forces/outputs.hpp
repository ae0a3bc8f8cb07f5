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

}  // namespace potentia
