// When MEAM cannot have mixed precision.
#pragma once

#include <potentia/meam/potential.hpp>

#include <optional>
#include <string>
#include <vector>

namespace potentia {

/// If an atomic density of the given elements is too steep for a float, Meam computes in double whatever it is asked
/// for, and this says why.
std::optional<std::string> mixed_precision_warning(const MeamPotential& potential,
                                                   const std::vector<std::string>& elements);

}  // namespace potentia
