#pragma once

#include <potentia/relax.hpp>

namespace potentia::detail::md {

/// What every front says of a relaxation that has not converged.
inline std::string shortfall(const RelaxReport& report) {
  return concatenate("the relaxation has not converged in ", report.steps, report.steps == 1 ? " step" : " steps",
                     ": the largest force is ", report.fmax, " eV/angstrom",
                     report.cell_fmax > 0 ? concatenate(", and that on the cell ", report.cell_fmax, " eV") : "");
}

}  // namespace potentia::detail::md
