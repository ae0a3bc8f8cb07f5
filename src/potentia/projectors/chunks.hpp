// How the non-local operator's work is cut up to fit a workspace.
#pragma once

#include <potentia/core/math.hpp>

#include <vector>

namespace potentia::detail::projectors {

/// A row of a chunk takes `slab` values of beta and two for each band.
struct ChunkShape {
  Index rows, slab;
};

/// Normally a chunk has all G-vectors. But with many of them and many bands that leaves few rows, and the matrix
/// products cannot fill a device. Then it pays to take more rows, in slabs of G-vectors, though beta is made twice.
/// Rows and slabs in multiples of the device's processors make the products' tiles come out in whole waves.
inline ChunkShape chunk_shape(Index workspace, Index rows, Index size, Index bands, Index processors) {
  const ChunkShape whole{lesser(workspace / greater<Index>(size + 2 * bands, 1), rows), size};
  if (bands < 256) return whole;
  const Index more_rows = lesser(lesser(workspace / (8 * bands), 16 * processors), rows);
  if (more_rows == 0 || more_rows < 2 * whole.rows) return whole;
  const Index room = workspace / more_rows - 2 * bands;
  const Index unit = room >= 256 * processors ? 256 * processors : 128;
  return {more_rows, room / unit * unit};
}

struct AtomChunk {
  Index first_atom, atoms, first_row, rows;
};

/// As many atoms from `first_atom` on as fit. Atom a starts at first_rows[a].
inline AtomChunk next_chunk(const std::vector<Index>& first_rows, Index first_atom, Index most_rows) {
  Index end = first_atom + 1;
  while (end + 1 < static_cast<Index>(first_rows.size()) && first_rows[end + 1] - first_rows[first_atom] <= most_rows)
    ++end;
  return {first_atom, end - first_atom, first_rows[first_atom], first_rows[end] - first_rows[first_atom]};
}

}  // namespace potentia::detail::projectors
