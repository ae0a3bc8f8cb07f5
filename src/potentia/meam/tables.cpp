#include <potentia/meam/tables.hpp>

#include <potentia/meam/faults.hpp>
#include <potentia/meam/pair_function.hpp>

namespace potentia::detail::meam {

void check_potential(const MeamPotential& potential) {
  const std::size_t n = potential.elements.size();
  if (n < 1 || n > max_meam_elements)
    fail("potentia::Meam: the potential has ", n, " elements, expected 1 to ", max_meam_elements);
  if (const auto fault = find_fault(potential))
    fail("potentia::Meam: the potential's ", fault->setting.text(), " ", fault->cause);
}

Tables tabulate(const MeamPotential& potential, const std::vector<int>& used) {
  // LAMMPS's grid is part of the numbers that potentials were fitted to.
  constexpr int points = 1000;
  const PairFunctions phi(potential);
  Tables tables{};
  tables.cutoff = potential.cutoff;
  tables.cutoff_width = potential.cutoff_width;
  tables.rules = {static_cast<Weighting>(potential.ialloy), potential.emb_lin_neg, potential.gsmooth_factor};
  tables.step = 1.1 * potential.cutoff / points;
  const std::size_t n = used.size();
  tables.pair_functions.resize(n * n);
  for (std::size_t a = 0; a < n; ++a) {
    const MeamElement& element = potential.elements[used[a]];
    const auto& beta = element.beta;
    tables.densities.push_back({element.density_scale, element.reference.re, {beta[0], beta[1], beta[2], beta[3]}});
    tables.embeddings.push_back(phi.embedding(used[a]));
    if (const double background = tables.embeddings[a].background; !std::isnormal(background))
      fail("potentia::Meam: the density in the reference structure of ", element.name, " is ", background);
    for (const int b : used)
      for (const int k : used) {
        const MeamScreening limits = screening_of(potential, used[a], b, k);
        tables.screening.push_back({limits.c_min, limits.c_max});
      }
    for (std::size_t b = 0; b <= a; ++b) {
      std::vector<double> table(points);
      for (int k = 0; k < points; ++k) table[k] = phi(used[a], used[b], k * tables.step);
      tables.pair_functions[a * n + b] = tables.pair_functions[b * n + a] = table;
    }
  }
  return tables;
}

}  // namespace potentia::detail::meam
