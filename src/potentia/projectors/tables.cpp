// F(q) = integral of [r beta(r)] j_l(q r) r dr, tabulated as SIRIUS or as Quantum ESPRESSO integrates it.
#include <potentia/projectors/tables.hpp>

namespace potentia {
namespace detail::projectors {

/// SIRIUS pads each projector with zeros from its own cutoff index to the end of the mesh. Quantum ESPRESSO takes the
/// file's values up to the species' largest index.
inline RadialFunctions projector_functions(const Pseudopotential& species, Quadrature quadrature) {
  const bool as_qe = quadrature == Quadrature::qe;
  RadialFunctions set{&species, as_qe ? projector_points(species) : species.mesh.size(), 1, {}};
  for (const RadialProjector& projector : species.projectors) {
    std::vector<double> values = projector.r_beta;
    if (as_qe) values.insert(values.end(), projector.tail.begin(), projector.tail.end());
    set.functions.push_back({projector.l, values});
  }
  return set;
}

/// SIRIUS takes the file's Q. Quantum ESPRESSO integrates the charges.
inline std::vector<double> overlap_q(const SpeciesCheck& check, const Pseudopotential& species, Quadrature quadrature) {
  if (quadrature == Quadrature::sirius || species.charges.empty()) return species.q;
  check_charges(check, species);
  check.require(species.mesh.size() >= 4, "the mesh has ", species.mesh.size(), " points, expected at least 4");
  return charge_integrals(species);
}

}  // namespace detail::projectors

template <class Exec>
ProjectorTables<Exec>::ProjectorTables(const Exec& exec, const std::vector<Pseudopotential>& species, double cutoff,
                                       Quadrature quadrature) {
  const detail::ProfilingRegion region("potentia::ProjectorTables");
  using namespace detail;
  using namespace detail::projectors;
  if (!(cutoff >= 0 && cutoff <= largest_cutoff))
    fail("potentia::ProjectorTables: the cutoff is ", cutoff, ", expected 0 to ", largest_cutoff, " per bohr");
  const auto tables = std::make_shared<ProjectorTablesState<Exec>>();
  std::vector<RadialFunctions> sets;
  std::vector<double> js;
  for (std::size_t s = 0; s < species.size(); ++s) {
    const SpeciesCheck check("ProjectorTables", species[s], s);
    const Quadrature rule = rule_for(species[s], quadrature);
    check_projectors(check, species[s], rule);
    tables->species.push_back(
        expand(species[s], overlap_q(check, species[s], rule), static_cast<int>(js.size()), tables->host_rows));
    sets.push_back(projector_functions(species[s], quadrature));
    for (const RadialProjector& projector : species[s].projectors) js.push_back(projector.j);
  }
  std::vector<CouplingRow> couplings;
  couplings.reserve(tables->host_rows.size());
  for (const TypeRow& row : tables->host_rows) couplings.push_back(coupling_row(row.l, js[row.function], row.m));
  tables->rows.assign(exec, tables->host_rows);
  tables->couplings.assign(exec, couplings);

  // The margin and the 20 steps per inverse bohr are SIRIUS's.
  tables->largest_q = cutoff + greater(10.0, cutoff / 10);
  if (quadrature == Quadrature::qe)
    tables->radial.build_fine(exec, sets, tables->largest_q);
  else
    tables->radial.build(exec, sets, quadrature, tables->largest_q, static_cast<Index>(20 * tables->largest_q));
  state_ = tables;
}

#define POTENTIA_TABLES(Exec) template class ProjectorTables<Exec>;
POTENTIA_FOR_EACH_SPACE(POTENTIA_TABLES)

}  // namespace potentia
