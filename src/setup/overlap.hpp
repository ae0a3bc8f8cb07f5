#pragma once

#include <potentia/core/structure.hpp>

namespace potentia::setup {

/// The shortest distance across a periodic cell's face, if that is clearly shorter than any on one side of the face.
/// It is the sign of a slab whose box ends at its surfaces.
std::optional<double> overlap_across_face(const Structure& structure, std::size_t axis);

}  // namespace potentia::setup
