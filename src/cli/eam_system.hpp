// The input that eam and md share.
#pragma once

#include <cli/commands.hpp>

namespace potentia::cli {

/// A structure whose type names are all elements of the potential, or empty for types without atoms.
struct EamSystem {
  Structure structure;
  EamPotential potential;
  std::string style;
};

EamSystem load_system(const EamArguments& arguments);

/// Copies run along the first axis fastest, each with all the atoms in their order.
Structure replicated(const Structure& structure, const std::vector<int>& copies);

void warn_past_table(std::optional<std::int64_t> atom);

}  // namespace potentia::cli
