// Spin-orbit coupling. A projector with total angular momentum j keeps the rows of its l, and acts through the
// operator P that projects onto j. So a matrix M over rows and spins becomes P M P. Without coupling, P is 1.
#pragma once

#include <potentia/projectors/band_kernels.hpp>
#include <potentia/projectors/species.hpp>

#include <complex>

namespace potentia::detail::projectors {

/// One row of P: <l m, s| P |l m', t> is at [s][t][l + m'].
struct CouplingRow {
  ComplexDouble element[2][2][2 * largest_l + 1];
};

/// The coefficient of the Condon-Shortley harmonic Y_l,mu in the real harmonic R_lm.
inline std::complex<double> complex_part(int m, int mu) {
  if (std::abs(m) != std::abs(mu)) return 0;
  if (m == 0) return 1;
  const double parity = m % 2 == 0 ? 1 : -1, root = std::sqrt(0.5);
  return m > 0 ? std::complex<double>((mu > 0 ? 1 : parity) * root) : std::complex(0.0, (mu > 0 ? parity : -1) * root);
}

/// P is (l + 1 + L.sigma) / (2l + 1) for j = l + 1/2, and (l - L.sigma) / (2l + 1) for j = l - 1/2.
inline CouplingRow coupling_row(int l, double j, int m) {
  const double of_one = j == 0 ? 1 : (j + 0.5) / (2 * l + 1), of_l_sigma = j == 0 ? 0 : 2 * (j - l) / (2 * l + 1);
  CouplingRow row{};
  for (int s = 0; s < 2; ++s)
    for (int t = 0; t < 2; ++t)
      for (int other = -l; other <= l; ++other) {
        // L.sigma is L_z and -L_z on its diagonal, L_- above it and L_+ below.
        std::complex<double> l_sigma = 0;
        for (int mu = -l; mu <= l; ++mu) {
          const int reached = mu + s - t;
          const double factor = s == t ? mu * (1 - 2 * s) : std::sqrt(l * (l + 1) - mu * reached);
          l_sigma += std::conj(complex_part(m, reached)) * factor * complex_part(other, mu);
        }
        const std::complex<double> value = (s == t && m == other ? of_one : 0) + of_l_sigma * l_sigma;
        row.element[s][t][l + other] = ComplexDouble(value.real(), value.imag());
      }
  return row;
}

/// Element (s, t) of the unit matrix for component 0, and of the Pauli matrices x, y and z for the others.
KOKKOS_INLINE_FUNCTION ComplexDouble pauli(int component, int s, int t) {
  if (component == 0) return s == t ? 1.0 : 0.0;
  if (component == 1) return s != t ? 1.0 : 0.0;
  if (component == 2) return {0.0, 1.0 * (s - t)};
  return s == t ? 1.0 - 2 * s : 0.0;
}

/// P of every atom, as kernels see it.
struct Couplings {
  Span<const AtomRows> atoms;
  Span<const TypeRow> rows;
  Span<const CouplingRow> couplings;

  /// A row of an atom's P, which is zero outside the rows [first, first + count) of the same radial projector.
  struct Row {
    const CouplingRow& p;
    int first, count;
  };
  KOKKOS_FUNCTION Row row(Index atom, int i) const {
    const int in_table = atoms(atom).first_table + i;
    const TypeRow type = rows(in_table);
    return {couplings(in_table), i - type.m - type.l, 2 * type.l + 1};
  }
};

/// blocks[4 atom + 2 s + t] = P M P, where M is the sum of the components times their Pauli matrices.
struct BuildSpinBlocks {
  Couplings couplings;
  AtomMatrices components[4];
  int count;
  Array<ComplexDouble***> blocks;

  KOKKOS_FUNCTION void operator()(Index flat) const {
    const Index block = flat / (length(blocks, 1) * length(blocks, 2)), atom = block / 4;
    const int i = static_cast<int>(flat / length(blocks, 2) % length(blocks, 1));
    const int j = static_cast<int>(flat % length(blocks, 2));
    ComplexDouble sum = 0;
    if (greater(i, j) < couplings.atoms(atom).count) {
      const auto left = couplings.row(atom, i), right = couplings.row(atom, j);
      for (int a = 0; a < left.count; ++a)
        for (int b = 0; b < right.count; ++b)
          for (int s = 0; s < 2; ++s)
            for (int t = 0; t < 2; ++t) {
              ComplexDouble m = 0;
              for (int c = 0; c < count; ++c)
                m += pauli(c, s, t) * components[c](atom, left.first + a, right.first + b);
              sum += left.p.element[block / 2 % 2][s][a] * m * Kokkos::conj(right.p.element[block % 2][t][b]);
            }
    }
    blocks(block, i, j) = sum;
  }
};

/// coupled = P projections, for a chunk's rows.
template <class Real>
struct CoupleSpins {
  Couplings couplings;
  Span<const int> atom_of_row;
  Index first_row;
  Projections<Real> projections, coupled;

  KOKKOS_FUNCTION void operator()(Index flat) const {
    const Index wave = flat / projections.rows, row = flat % projections.rows;
    const int atom = atom_of_row(first_row + row);
    const Index start = couplings.atoms(atom).first - first_row;
    const auto own = couplings.row(atom, static_cast<int>(row - start));
    ComplexDouble sum = 0;
    for (int t = 0; t < 2; ++t)
      for (int a = 0; a < own.count; ++a)
        sum += own.p.element[wave % 2][t][a] * projections(wave - wave % 2 + t, start + own.first + a);
    coupled.store(wave, row, sum);
  }
};

/// Runs over [component][atom of the chunk][width][width], and adds the bands' part to the density matrix.
template <class Real>
struct AddDensityMatrix {
  Projections<Real> projections;  // with spinors, after CoupleSpins
  Span<const AtomRows> atoms;
  Index first_atom, first_row, width;
  int spins;
  Array<const double*> occupations;
  Array<double****> rho;

  KOKKOS_FUNCTION void operator()(Index flat) const {
    const Index j = flat % width, i = flat / width % width, atom = flat / (width * width) % length(atoms);
    const int component = static_cast<int>(flat / (width * width * length(atoms)));
    if (greater(i, j) >= atoms(atom).count) return;
    const Index start = atoms(atom).first - first_row;
    double sum = 0;
    for (int s = 0; s < spins; ++s) {
      const int t = component == 1 || component == 2 ? 1 - s : s;  // a Pauli matrix has one element in each row
      ComplexDouble overlap = 0;
      for (Index n = 0; n < length(occupations); ++n)
        overlap += occupations(n) * Kokkos::conj(projections(spins * n + s, start + i)) *
                   projections(spins * n + t, start + j);
      sum += (pauli(component, s, t) * overlap).real();
    }
    rho(component, first_atom + atom, i, j) += sum;
  }
};

}  // namespace potentia::detail::projectors
