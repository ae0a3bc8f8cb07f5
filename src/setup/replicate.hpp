// Copies of a periodic cell. They run along the first axis fastest, each with all the atoms in their order.
#pragma once

#include <setup/front.hpp>

namespace potentia::setup {

/// The number of atoms in that many copies. Throws if they are more than `most`, or cannot be copied.
std::int64_t replicated_size(const Structure& structure, const std::vector<int>& copies, std::int64_t most,
                             const Front& front);

/// The atoms [first, end) of the copies, with all that belongs to them.
Structure replicated(Structure structure, const std::vector<int>& copies, std::int64_t first, std::int64_t end);

}  // namespace potentia::setup
