// Where a domain's points lie in the workspaces.
//
// Along an axis that is periodic or divided, a workspace has `radius` layers of ghosts on both sides. In the vector
// form an open axis has as many zeros between one row or plane and the next, so that the stencil needs no test.
// The lane form tests its loads instead, and moves fewer bytes.
#pragma once

#include <potentia/core/buffer.hpp>
#include <potentia/grid/bands.hpp>

namespace potentia::detail::grid {

/// Some rows of one plane: the work of a thread in the vector form, and of a team in the lane form.
struct Piece {
  int x, first_row, rows;
};

/// Strides and places count points.
struct Layout {
  int n[3] = {}, ghosts[3] = {};
  Index row = 0, plane = 0;
  Index origin = 0, size = 0;  // the place of the point (0, 0, 0) in a slot, and a slot's length
  int piece_rows = 0, pieces = 0;

  Layout(const std::array<int, 3>& shape, const std::array<bool, 3>& has_ghosts, int radius, bool is_vector_form) {
    Index gap[3];
    for (int c = 0; c < 3; ++c) {
      n[c] = shape[c];
      ghosts[c] = has_ghosts[c] ? radius : 0;
      gap[c] = has_ghosts[c] ? 2 * radius : (is_vector_form ? radius : 0);
    }
    const auto round_up = [](Index count, Index unit) { return ceil_div(count, unit) * unit; };
    row = round_up(n[2] + gap[2], is_vector_form ? simd_width<float> / 2 : 1);
    plane = row * (n[1] + gap[1]);
    const auto margin = [&](int c) { return gap[c] > 0 ? Index{radius} : 0; };
    origin = margin(0) * plane + margin(1) * row + round_up(margin(2), 8);
    size = round_up(2 * origin + n[0] * plane, 16) + 8;  // an odd number of cache lines keeps the slots' sets apart

    // The pieces that one piece's stencil reads should fit in a core's own cache.
    const Index piece_points = is_vector_form ? 24'000 / (2 * radius + 1) : 2048;
    piece_rows = static_cast<int>(ceil_div(n[1], ceil_div(n[1] * row, piece_points)));
    pieces = n[0] * static_cast<int>(ceil_div(n[1], piece_rows));
  }

  bool has_ghosts() const { return ghosts[0] + ghosts[1] + ghosts[2] > 0; }

  /// Successive pieces lie in successive planes.
  KOKKOS_FORCEINLINE_FUNCTION Piece piece(int index) const {
    const int first_row = index / n[0] * piece_rows;
    return {index % n[0], first_row, lesser(piece_rows, n[1] - first_row)};
  }
  KOKKOS_FORCEINLINE_FUNCTION Index first_of(const Piece& piece) const {
    return piece.x * plane + piece.first_row * row;
  }
};

/// Bands in that layout. They start as zeros, and kernels keep the gaps so.
template <class Exec, class Real>
class Workspace {
 public:
  explicit Workspace(const char* label) : buffer_(label) {}

  Bands<Real> get(const Exec& exec, const Layout& layout, Index slots) {
    const Index reals = 2 * layout.size * slots;
    if (reals > buffer_.size()) {
      buffer_.resize_exactly(exec, reals);
      buffer_.fill(exec, reals, 0);
    }
    return {buffer_.data() + 2 * layout.origin, 2 * layout.size, {2 * layout.plane, 2 * layout.row, 2}};
  }

  void release() { buffer_.release(); }

 private:
  Buffer<Exec, Real> buffer_;
};

}  // namespace potentia::detail::grid
