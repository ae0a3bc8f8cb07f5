// What every potential between atoms is asked for and gives, as plain host data.
#pragma once

#include <array>
#include <cstdint>
#include <optional>

namespace potentia {

enum class ForcePrecision {
  double_precision,
  /// Pair terms in float, from differences of positions that are equally fine everywhere. For EAM, a host code's list
  /// must then hold no pair that is over 100 cutoffs apart.
  mixed
};

/// The virial is ordered xx yy zz xy xz yz, and equals pressure times volume: positive under compression.
struct ForceTotals {
  double energy = 0;
  std::array<double, 6> virial{};
};

struct ForceStatus {
  /// The first atom whose density was past the end of an embedding table, where energies are made up.
  std::optional<std::int64_t> atom_past_table;
};

}  // namespace potentia
