// One structure through Meam, with Potentia's list or with a host code's list and ghosts.
#pragma once

#include <potentia/meam.hpp>
#include <support/host_list.hpp>

#include "testing.hpp"

namespace potentia::test {

enum class MeamList { own, own_with_ghosts, padded_transposed, compressed };

/// For the structure's own atoms. The ghosts' shares are added to them.
struct MeamResults {
  double energy = 0;
  Values virial, forces, energies, virials;
};

template <class Exec>
MeamResults evaluate_meam(Meam<Exec>& meam, const Structure& structure, MeamList form = MeamList::own,
                          bool with_virials = true) {
  const std::size_t owned = structure.positions.size();
  const HostList host = form == MeamList::own ? HostList{structure.positions, structure.types, {}, {}, {0}, {}}
                                              : make_host_list(structure, meam.reach() + 0.3);
  const std::size_t all = host.positions.size();
  const auto x = upload<Exec>(host.positions);
  const auto counts = upload<Exec>(host.counts()), indices = upload<Exec>(host.indices);
  const auto offsets = upload<Exec>(host.offsets);
  std::size_t width = 0;
  const std::vector<int> rows = host.padded(width);
  std::vector<int> columns(rows.size());
  for (std::size_t i = 0; i < rows.size(); ++i) columns[i % width * owned + i / width] = rows[i];
  const auto table = upload<Exec>(columns.data(), width, owned);
  NeighborList<Exec> list(form == MeamList::own ? structure.cell : Cell{}, meam.reach(), 0.3, ListKind::full);
  list.update(Exec(), x, owned);
  const Neighbors<Exec> neighbors = form == MeamList::compressed ? Neighbors<Exec>::compressed(offsets, indices)
                                    : form == MeamList::padded_transposed
                                        ? Neighbors<Exec>::padded(counts, transposed(table))
                                        : list.neighbors();

  const auto forces = poisoned<Exec>(all, 3), virials = poisoned<Exec>(all, 6);
  const auto energies = poisoned<Exec>(all);
  typename Meam<Exec>::Outputs outputs{forces, energies, {}, false, true, true};
  if (with_virials) outputs.virials = virials;
  const ForceTotals totals = meam.compute(Exec(), x, upload<Exec>(host.types), neighbors, outputs);
  const auto of_owners = [&](Values values, std::size_t each) {
    for (std::size_t i = 0; i < host.owners.size() * each; ++i)
      values[host.owners[i / each] * each + i % each] += values[owned * each + i];
    values.resize(owned * each);
    return values;
  };
  return {totals.energy,
          {totals.virial.begin(), totals.virial.end()},
          of_owners(reals_of(forces), 3),
          of_owners(reals_of(energies), 1),
          with_virials ? of_owners(reals_of(virials), 6) : Values{}};
}

template <class Exec = Host>
MeamResults evaluate_meam(const MeamPotential& potential, const Structure& structure,
                          ForcePrecision precision = ForcePrecision::double_precision) {
  Meam<Exec> meam(Exec(), potential, structure.type_names, precision);
  return evaluate_meam(meam, structure);
}

}  // namespace potentia::test
