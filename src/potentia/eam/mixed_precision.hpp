// Whether a potential's tables allow mixed precision to keep its bound on the forces.
#pragma once

#include <potentia/eam/potential.hpp>

#include <optional>

namespace potentia::detail::eam {

/// A float places a distance to about one part in ten million. Where a table has a step or is ragged, its slope changes
/// by more than the bound over so short a stretch. Names the worst such table of the given elements, if there is one.
/// The potential must have passed check_potential().
std::optional<std::string> describe_rough_table(const EamPotential& potential,
                                                const std::vector<std::string>& elements);

}  // namespace potentia::detail::eam
