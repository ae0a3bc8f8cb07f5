// A list that pairs the owned atoms with only some of the ghosts, for a caller that has more of them than it needs.
#pragma once

#include <potentia/neighbors.hpp>

namespace potentia::detail::neighbors {

template <class Exec>
struct ChosenGhosts {
  /// From the next build on, the ghosts with a flag keep their slots but stand in no row. There is a flag for each
  /// ghost, or none at all, and they must stay valid. Only the host's half list reads them.
  static void leave_out(NeighborList<Exec>& list, Span<const std::uint8_t> flags);
};

}  // namespace potentia::detail::neighbors
