// What a host code brings to the EAM passes: ghost atoms and a list of its own, made here by plain binning.
#pragma once

#include <potentia/core/structure.hpp>
#include <potentia/neighbors/listing.hpp>

#include <cstdint>
#include <vector>

namespace potentia::support {

struct HostList {
  std::vector<Vec3> positions;  ///< The owned atoms, wrapped into the cell, then the ghosts.
  std::vector<int> types;
  std::vector<int> ghosts, owners;  ///< Each ghost, and the atom that it is an image of.
  std::vector<std::int64_t> offsets;
  std::vector<int> indices;

  std::vector<int> counts() const;
  /// As [atom][width], for the width of the longest row.
  std::vector<int> padded(std::size_t& width) const;
};

HostList make_host_list(const Structure& structure, double range, PairListing listing = PairListing::full);

}  // namespace potentia::support
