#pragma once

#include <potentia/relax.hpp>

namespace potentia::detail::md {

/// What every front says of a relaxation that has not converged.
inline std::string shortfall(const RelaxReport& report) {
  std::string text =
      concatenate("the relaxation has not converged in ", report.steps, report.steps == 1 ? " step" : " steps",
                  ": the largest force is ", report.fmax, " eV/angstrom");
  if (report.cell_fmax > 0) text += concatenate(", and that on the cell ", report.cell_fmax, " eV");
  if (report.stalled) {
    constexpr double most_from_rounding = 1e-4;  // in mixed precision
    text +=
        ". It has stalled, since the energy can fall no further: the potential's force jumps here, as it may at the "
        "cutoff";
    if (std::fmax(report.fmax, report.cell_fmax) < most_from_rounding) text += ", or the precision is too low";
    text += ". So only a larger fmax can be met";
  }
  return text;
}

}  // namespace potentia::detail::md
