// What every driver asks of the structure that it starts from.
#pragma once

#include <potentia/core/math.hpp>
#include <potentia/core/structure.hpp>

namespace potentia::detail::md {

/// Atoms are named in messages from `first_id` on.
inline void check_share(const char* name, const Structure& share, Index first_id) {
  const std::size_t n = share.positions.size();
  const auto require = [&](bool holds, const auto&... cause) {
    if (!holds) fail("potentia::", name, ": ", cause...);
  };
  require(share.types.size() == n, share.types.size(), " types for ", n, " positions");
  for (const std::size_t size : {share.masses.size(), share.fixed.size()})
    require(size == 0 || size == n, size, " entries in masses or fixed for ", n, " positions");
  for (const auto* vectors : {&share.velocities, &share.momenta}) {
    require(vectors->empty() || vectors->size() == n, vectors->size(), " velocities or momenta for ", n, " positions");
    for (std::size_t i = 0; i < vectors->size(); ++i)
      require(is_finite((*vectors)[i]), "the velocity of atom ", first_id + i, " is not finite");
  }
  for (std::size_t i = 0; i < n; ++i)
    require(share.types[i] >= 0 && share.types[i] < static_cast<int>(share.type_names.size()), "the type of atom ",
            first_id + i, " is out of range");
  require(is_finite(share.time.value_or(0)), "the time is not finite");
}

}  // namespace potentia::detail::md
