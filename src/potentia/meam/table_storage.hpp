// A potential's tables as the kernels read them, in an execution space's memory.
#pragma once

#include <potentia/core/buffer.hpp>
#include <potentia/meam/bond.hpp>
#include <potentia/meam/tables.hpp>

namespace potentia::detail::meam {

/// The sieve's table has rows of this length.
inline constexpr int most_used_elements = 8;

template <class Real>
struct KernelTables {
  using Record = Packet<Real, 4>;
  /// What an atom of one element gives to its neighbours: see Bond.
  struct Source {
    Record amplitude, decay, t;
  };

  int elements;
  double reach2;
  Record cutoff;  // a Ramp
  TableGrid<Real> grid;
  EmbeddingRules rules;
  const EmbeddingTerms* embeddings;  // [element]
  const Source* sources;             // [element]
  const Record* ramps;               // [i][j][k], in C
  const Record* cubics;              // [i][j <= i][interval]

  /// For the sieve, which errs towards letting a pair through.
  float rough_cutoff2, margin;
  const float* rough_c_min;  // [i][j][most_used_elements]
  const float* rough_c_max;  // [i]

  KOKKOS_FORCEINLINE_FUNCTION int pair(int i, int j) const { return i * elements + j; }
  KOKKOS_FORCEINLINE_FUNCTION const Record* cubics_of(int i, int j) const {
    const unsigned high = greater(i, j), first = (high * (high + 1) / 2 + lesser(i, j)) * grid.intervals;
    return cubics + first;
  }
  KOKKOS_FORCEINLINE_FUNCTION bool averages_weights() const { return rules.weighting != Weighting::own; }
};

/// How far from an atom a neighbour can be that still screens one of its pairs. An ellipse with C > 2 bulges past r_ij.
inline double reach_of(const Tables& tables) {
  double c = 2;
  for (const ScreeningLimits& limits : tables.screening) c = greater(c, limits.c_max);
  return tables.cutoff * c / (2 * std::sqrt(c - 1));
}

inline constexpr double log2_e = 1.4426950408889634;

/// Whether the atomic densities stay within the range of Real, at all distances up to the cutoff.
template <class Real>
bool densities_fit(const Tables& tables) {
  double largest = 0;
  for (const AtomicDensity& density : tables.densities)
    for (const double beta : density.beta)
      largest = greater(largest, std::abs(beta) * log2_e * greater(tables.cutoff / density.re, 1.0));
  return largest < 0.9 * largest_exponent<Real>;
}

template <class Exec, class Real>
class TableStorage {
 public:
  TableStorage(const Exec& exec, const Tables& from) {
    const double reach = reach_of(from);
    tables.elements = static_cast<int>(from.densities.size());
    tables.reach2 = reach * reach;
    tables.cutoff = Ramp::make<Real>(from.cutoff - from.cutoff_width, from.cutoff);
    tables.rules = from.rules;
    tables.embeddings = embeddings_.assign(exec, from.embeddings).data();
    load_sources(exec, from);
    load_pair_functions(exec, from);
    load_screening(exec, from);
  }

  KernelTables<Real> tables{};

 private:
  using Record = Packet<Real, 4>;
  using Source = typename KernelTables<Real>::Source;

  void load_sources(const Exec& exec, const Tables& from) {
    std::vector<Source> sources(tables.elements);
    for (int a = 0; a < tables.elements; ++a) {
      const AtomicDensity& density = from.densities[a];
      const double* t = from.embeddings[a].t;
      for (int l = 0; l < 4; ++l) {
        const double weight = l > 0 && from.rules.weighting == Weighting::dynamo ? t[l - 1] : 1;
        sources[a].amplitude[l] = Real(weight * density.scale * std::exp(density.beta[l]));
        sources[a].decay[l] = Real(-log2_e * density.beta[l] / density.re);
        sources[a].t[l] = l < 3 ? Real(t[l]) : 0;
      }
    }
    tables.sources = sources_.assign(exec, sources).data();
  }

  void load_pair_functions(const Exec& exec, const Tables& from) {
    std::vector<Record> cubics;
    for (int i = 0; i < tables.elements; ++i)
      for (int j = 0; j <= i; ++j)
        for (const Cubic& c : hermite_cubics(from.pair_functions[tables.pair(i, j)]))
          cubics.push_back({{Real(c[0]), Real(c[1]), Real(c[2]), Real(c[3])}});
    tables.grid = TableGrid<Real>(from.step, from.pair_functions[0].size());
    tables.cubics = cubics_.assign(exec, cubics).data();
  }

  void load_screening(const Exec& exec, const Tables& from) {
    const std::size_t n = tables.elements;
    std::vector<Record> ramps;
    std::vector<float> c_min(n * n * most_used_elements), c_max(n);
    for (std::size_t triple = 0; triple < from.screening.size(); ++triple) {
      const ScreeningLimits& limits = from.screening[triple];
      ramps.push_back(Ramp::make<Real>(limits.c_min, limits.c_max));
      c_min[triple / n * most_used_elements + triple % n] = float(greater(limits.c_min, 0.0));
      c_max[triple / n / n] = greater(c_max[triple / n / n], float(limits.c_max));
    }
    tables.ramps = ramps_.assign(exec, ramps).data();
    tables.rough_c_min = c_min_.assign(exec, c_min).data();
    tables.rough_c_max = c_max_.assign(exec, c_max).data();
    tables.rough_cutoff2 = float(from.cutoff * from.cutoff * (1 + 4e-6));
    // The sieve's terms are at most (1 + C) reach^2, and its roundings add up to less than 16 of float's epsilon.
    tables.margin = float(4e-6 * (1 + *std::max_element(c_max.begin(), c_max.end())) * tables.reach2);
  }

  Buffer<Exec, EmbeddingTerms> embeddings_{"potentia::meam::embeddings"};
  Buffer<Exec, Source> sources_{"potentia::meam::sources"};
  Buffer<Exec, Record> ramps_{"potentia::meam::ramps"}, cubics_{"potentia::meam::pair_functions"};
  Buffer<Exec, float> c_min_{"potentia::meam::c_min"}, c_max_{"potentia::meam::c_max"};
};

}  // namespace potentia::detail::meam
