// F(q) = integral of [r beta(r)] j_l(q r) r dr, by SIRIUS's recipe: both factors are splined on the whole mesh and
// integrated exactly, at even steps of q, and that table is splined in turn. dF/dq has a table of its own.
#include <potentia/projectors/tables.hpp>

#include <algorithm>

namespace potentia {
namespace detail::projectors {

inline constexpr double largest_cutoff = 200;

struct SampleBessel {
  Span<const double> q, r;
  int l;
  bool derivative;
  Span<double> values;  // [q][r]

  KOKKOS_FUNCTION void operator()(Index flat) const {
    const double radius = r(flat % length(r));
    const double x = q(flat / length(r)) * radius;
    values(flat) = derivative ? radius * spherical_bessel_derivative(l, x) : spherical_bessel(l, x);
  }
};

inline void check_species(const Pseudopotential& species, std::size_t index) {
  const auto require = [&](bool holds, const auto&... cause) {
    if (!holds) fail("potentia::ProjectorTables: species ", index, " (", species.element, "): ", cause...);
  };
  const auto finite = [](const std::vector<double>& values) {
    return std::all_of(values.begin(), values.end(), [](double value) { return is_finite(value); });
  };
  const std::size_t n = species.projectors.size();
  require(species.d.size() == n * n, "d has ", species.d.size(), " values, expected ", n * n);
  require(species.q.empty() || species.q.size() == n * n, "q has ", species.q.size(), " values, expected ", n * n);
  require(finite(species.d) && finite(species.q), "d and q must be finite");
  require(n == 0 || species.mesh.empty() || species.mesh[0] >= 0, "the mesh starts below zero");
  for (const RadialProjector& projector : species.projectors) {
    require(projector.l >= 0 && projector.l <= largest_l, "l is ", projector.l, ", expected 0 to ", largest_l);
    require(projector.r_beta.size() <= species.mesh.size(), "a projector has more points than the mesh");
    require(finite(projector.r_beta), "a projector is not finite");
  }
}

/// Appends the species' rows to the type table's, and spreads its D and Q over equal l and m.
inline SpeciesRows expand(const Pseudopotential& species, int first_function, std::vector<TypeRow>& rows) {
  SpeciesRows result{static_cast<int>(rows.size()), 0, {}, {}};
  const auto n = static_cast<int>(species.projectors.size());
  for (int i = 0; i < n; ++i)
    for (int l = species.projectors[i].l, m = -l; m <= l; ++m)
      rows.push_back({first_function + i, l, m, harmonic_norm(l, m)});
  result.count = static_cast<int>(rows.size()) - result.first;
  for (auto a = rows.begin() + result.first; a != rows.end(); ++a)
    for (auto b = rows.begin() + result.first; b != rows.end(); ++b) {
      const bool coupled = a->l == b->l && a->m == b->m;
      const int at = (a->function - first_function) * n + b->function - first_function;
      result.d.push_back(coupled ? species.d[at] : 0);
      result.q.push_back(coupled && !species.q.empty() ? species.q[at] : 0);
    }
  return result;
}

/// Fills the species' rows of `samples`, whose first half holds F and whose second holds dF/dq.
template <class Exec, class Samples>
void integrate_species(const Exec& exec, const Pseudopotential& species, Span<const double> q, Index first_function,
                       const Samples& samples) {
  const auto points = static_cast<Index>(species.mesh.size());
  const auto count = static_cast<Index>(species.projectors.size());
  Buffer<Exec, double> mesh("potentia::projectors::mesh"), values("potentia::projectors::samples");
  Buffer<Exec, double> beta("potentia::projectors::beta_splines"), bessel("potentia::projectors::bessel_splines");
  const RadialGrid<Exec> grid(exec, mesh.assign(exec, species.mesh));
  InnerProducts<Exec> products(exec, grid, 1);
  const auto spline = [&](Buffer<Exec, double>& to, Index functions) {
    to.resize(exec, functions * 4 * points);
    const auto coefficients = to.template as<double***>(functions, 4, points);
    grid.spline(exec, values.template as<double**>(functions, points), coefficients);
    return coefficients;
  };

  std::vector<double> padded(count * points, 0.0);
  for (Index i = 0; i < count; ++i)
    std::copy(species.projectors[i].r_beta.begin(), species.projectors[i].r_beta.end(), padded.begin() + i * points);
  values.assign(exec, padded);
  const auto beta_splines = spline(beta, count);

  const auto one_row = [](Index i) { return Kokkos::pair<Index, Index>(i, i + 1); };
  for (int l = 0; l <= largest_l; ++l) {
    const auto has_l = [l](const RadialProjector& projector) { return projector.l == l; };
    if (std::none_of(species.projectors.begin(), species.projectors.end(), has_l)) continue;
    for (const bool derivative : {false, true}) {
      for_each("potentia::projectors::bessel", exec, length(q) * points,
               SampleBessel{q, *mesh, l, derivative, values.resize(exec, length(q) * points)});
      const auto bessel_splines = spline(bessel, length(q));
      const Index first = first_function + (derivative ? length(samples) / 2 : 0);
      for (Index i = 0; i < count; ++i)
        if (has_l(species.projectors[i]))
          products.all(exec, Kokkos::subview(beta_splines, one_row(i), Kokkos::ALL, Kokkos::ALL), bessel_splines,
                       Kokkos::subview(samples, one_row(first + i), Kokkos::ALL));
    }
  }
  wait_for(exec);
}

}  // namespace detail::projectors

template <class Exec>
ProjectorTables<Exec>::ProjectorTables(const Exec& exec, const std::vector<Pseudopotential>& species, double cutoff) {
  using namespace detail;
  using namespace detail::projectors;
  if (!(cutoff >= 0 && cutoff <= largest_cutoff))
    fail("potentia::ProjectorTables: the cutoff is ", cutoff, ", expected 0 to ", largest_cutoff, " per bohr");
  const auto tables = std::make_shared<ProjectorTablesState<Exec>>();
  std::vector<TypeRow> rows;
  for (std::size_t s = 0; s < species.size(); ++s) {
    check_species(species[s], s);
    tables->species.push_back(expand(species[s], static_cast<int>(tables->functions), rows));
    tables->functions += static_cast<Index>(species[s].projectors.size());
  }
  tables->rows.assign(exec, rows);

  tables->largest_q = cutoff + greater(10.0, cutoff / 10);
  const auto steps = static_cast<int>(20 * tables->largest_q);
  std::vector<double> q(steps);
  for (int i = 0; i < steps; ++i) q[i] = tables->largest_q * i / (steps - 1);
  const RadialGrid<Exec> q_grid(exec, tables->q.assign(exec, q));

  const Index functions = 2 * tables->functions;
  Buffer<Exec, double> storage("potentia::projectors::samples");
  storage.resize(exec, functions * steps);
  const auto samples = storage.template as<double**>(functions, steps);
  Index first_function = 0;
  for (const Pseudopotential& one : species) {
    if (!one.projectors.empty()) integrate_species(exec, one, *tables->q, first_function, samples);
    first_function += static_cast<Index>(one.projectors.size());
  }
  tables->splines.resize(exec, functions * 4 * steps);
  q_grid.spline(exec, samples, tables->splines.template as<double***>(functions, 4, steps));
  wait_for(exec);
  state_ = tables;
}

#define POTENTIA_TABLES(Exec) template class ProjectorTables<Exec>;
POTENTIA_FOR_EACH_SPACE(POTENTIA_TABLES)

}  // namespace potentia
