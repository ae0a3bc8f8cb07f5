// The small kernels between the matrix products of the non-local operator.
#pragma once

#include <potentia/core/launch.hpp>
#include <potentia/core/math.hpp>
#include <potentia/projectors/phases.hpp>

namespace potentia::detail::projectors {

using ComplexDouble = Kokkos::complex<double>;
using AtomMatrices = EitherArray<const ComplexDouble***, const double***>;

/// One chunk's <beta|psi>, or a like matrix, as [band][row]. On a half sphere it is real.
template <class Real>
struct Projections {
  Span<Real> values;
  Index rows;
  bool is_real;

  KOKKOS_FUNCTION ComplexDouble operator()(Index band, Index row) const {
    const Index at = band * rows + row;
    return is_real ? ComplexDouble(values(at), 0) : ComplexDouble(values(2 * at), values(2 * at + 1));
  }
  KOKKOS_FUNCTION void store(Index band, Index row, const ComplexDouble& value) const {
    const Index at = band * rows + row;
    values(is_real ? at : 2 * at) = static_cast<Real>(value.real());
    if (!is_real) values(2 * at + 1) = static_cast<Real>(value.imag());
  }
};

/// Turns sums over a half sphere into sums over the whole one, in which G = 0 counts once.
template <class Real>
struct CompleteSphere {
  Projections<Real> sums;
  Array<const Kokkos::complex<Real>**> beta, psi;
  Index origin;  // the index of G = 0 in this slab, if it lies there
  Real factor;   // 2 after the last slab, 1 before

  KOKKOS_FUNCTION void operator()(Index flat) const {
    Real sum = sums.values(flat);
    if (origin >= 0 && origin < length(psi, 1))
      sum -= (Kokkos::conj(beta(flat % sums.rows, origin)) * psi(flat / sums.rows, origin)).real() / 2;
    sums.values(flat) = factor * sum;
  }
};

/// weighted = (D - eigenvalue Q) projections, atom by atom. With two spins, D and Q are spin blocks.
template <class Real>
struct ApplyMatrices {
  Projections<Real> projections, weighted;
  Span<const AtomRows> atoms;
  Span<const int> atom_of_row;
  Index first_row;
  int spins;
  AtomMatrices d, q;
  Array<const double*> eigenvalues;  // may be empty

  KOKKOS_FUNCTION void operator()(Index flat) const {
    const Index wave = flat / projections.rows, band = spins == 1 ? wave : wave / 2;
    const Index row = first_row + flat % projections.rows;
    const int atom = atom_of_row(row);
    const AtomRows rows = atoms(atom);
    ComplexDouble sum = 0;
    for (int other = 0; other < spins; ++other) {
      const Index block = spins == 1 ? atom : Index{4} * atom + 2 * (wave % 2) + other;
      for (int j = 0; j < rows.count; ++j) {
        ComplexDouble element = d(block, row - rows.first, j);
        if (length(eigenvalues) > 0) element -= eigenvalues(band) * q(block, row - rows.first, j);
        sum += element * projections(spins * band + other, rows.first - first_row + j);
      }
    }
    weighted.store(wave, row - first_row, sum);
  }
};

template <class Real>
struct StoreProjections {
  Projections<Real> projections;
  Index first_row;
  Array<Kokkos::complex<Real>**> out;

  KOKKOS_FUNCTION void operator()(Index flat) const {
    const Index band = flat / projections.rows;
    const Index row = flat % projections.rows;
    const ComplexDouble value = projections(band, row);
    out(band, first_row + row) =
        Kokkos::complex<Real>(static_cast<Real>(value.real()), static_cast<Real>(value.imag()));
  }
};

/// One team per atom: its part of a derivative of the energy, times `sign`.
template <class Exec, class Real>
struct EnergyDerivative {
  static constexpr int threads = vector_form<Exec> ? 1 : 256;
  Projections<Real> derivative, weighted;
  Span<const AtomRows> atoms;
  Index first_row;
  int spins;
  Array<const double*> occupations;
  double sign;
  Array<double*> out;

  KOKKOS_FUNCTION void operator()(const Team<Exec>& team) const {
    const AtomRows rows = atoms(team.league_rank());
    double total = 0;
    Kokkos::parallel_reduce(
        Kokkos::TeamThreadRange(team, spins * length(occupations) * rows.count),
        [&](Index flat, double& sum) {
          const Index wave = flat / rows.count, band = spins == 1 ? wave : wave / 2;
          const Index row = rows.first - first_row + flat % rows.count;
          sum += occupations(band) * (Kokkos::conj(derivative(wave, row)) * weighted(wave, row)).real();
        },
        total);
    if (team.team_rank() == 0) out(team.league_rank()) = 2 * sign * total;
  }
};

template <class T>
struct CopyBands {
  Array<const T**> from;
  Array<T**> to;
  KOKKOS_FUNCTION void operator()(Index flat) const {
    const Index band = flat / length(to, 1);
    const Index g = flat % length(to, 1);
    to(band, g) = from(band, g);
  }
};

/// Forms G + k, and surveys the G-vectors.
struct AddKPoint {
  struct Survey {
    FirstRow too_long, origin;
    KOKKOS_FUNCTION void merge(const Survey& other) {
      too_long.merge(other.too_long);
      origin.merge(other.origin);
    }
  };
  Array<const int**> miller;
  double k[3];
  Matrix reciprocal;
  double largest_q;
  Array<double**> gk;

  KOKKOS_FUNCTION void operator()(Index g, Survey& survey) const {
    double fractional[3];
    for (int c = 0; c < 3; ++c) gk(g, c) = fractional[c] = miller(g, c) + k[c];
    double square = 0;
    for (int v = 0; v < 3; ++v) square += reciprocal.combine(fractional, v) * reciprocal.combine(fractional, v);
    if (square > largest_q * largest_q) survey.too_long.note(g);
    if (square == 0) survey.origin.note(g);
  }
};

}  // namespace potentia::detail::projectors
