#pragma once

#include <potentia/relax.hpp>

namespace potentia::detail::md {

/// What every front says of a relaxation that has not converged.
inline std::string shortfall(const RelaxReport& report) {
  std::string text =
      concatenate("the relaxation has not converged in ", report.steps, report.steps == 1 ? " step" : " steps",
                  ": the largest force is ", report.fmax, " eV/angstrom");
  if (report.cell_fmax > 0) text += concatenate(", and that on the cell ", report.cell_fmax, " eV");
  if (report.stalled)
    text +=
        ". It has stalled, so only a larger fmax can be met: the potential's force jumps here, as it may at the "
        "cutoff, or "
        "the precision is too low";
  return text;
}

}  // namespace potentia::detail::md
