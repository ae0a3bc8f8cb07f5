// What the functions for projectors, augmentation and atomic fields share.
#pragma once

#include <c/boundary.hpp>

#include <potentia/projectors.hpp>

#include <cstring>

namespace potentia::c {

using Complex = Kokkos::complex<double>;

struct SpeciesList : Resource {
  std::vector<Pseudopotential> all;
  ProjectorTables<Exec> tables;
  SpeciesList(std::vector<Pseudopotential> species, double cutoff, Quadrature quadrature)
      : all(std::move(species)), tables(queue(), all, cutoff, quadrature) {}
};

inline std::vector<Vec3> positions_of(Index atoms, const double* positions) {
  runtime::checked_size("positions", positions, {atoms, 3});
  std::vector<Vec3> result;
  for (Index a = 0; a < atoms; ++a) result.push_back(vector_of("positions", positions + 3 * a));
  return result;
}

inline ProjectorAtoms atoms_of(const double* cell, Index atoms, const int* types, const double* positions) {
  runtime::checked_size("types", types, {atoms});
  return {matrix_of("cell", cell), {types, types + atoms}, positions_of(atoms, positions)};
}

inline ProjectorOptions options_of(int flags, Index workspace_bytes) {
  if ((flags & ~(POTENTIA_HALF_SPHERE | POTENTIA_SPINORS)) != 0)
    fail("the flags are ", flags, ", expected a sum of POTENTIA_HALF_SPHERE and POTENTIA_SPINORS");
  return {workspace_bytes == 0 ? ProjectorOptions().workspace_bytes : workspace_bytes,
          (flags & POTENTIA_HALF_SPHERE) != 0, (flags & POTENTIA_SPINORS) != 0};
}

inline void store(const Mat3& matrix, double* to) { std::memcpy(to, matrix.data(), sizeof(Mat3)); }

}  // namespace potentia::c
