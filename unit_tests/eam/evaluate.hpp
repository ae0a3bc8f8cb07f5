// One structure through any of the ways to call the EAM passes.
#pragma once

#include <potentia/eam.hpp>
#include <support/host_list.hpp>

#include "testing.hpp"

namespace potentia::test {

inline constexpr auto full = EamPrecision::double_precision;
inline constexpr auto mixed = EamPrecision::mixed;

enum class ListForm { own, own_with_ghosts, padded, padded_transposed, compressed, compressed_int };

/// The outputs that a call asks for.
enum Wanted { want_forces = 1, want_energies = 2, want_virials = 4, want_energy = 8, want_virial = 16, want_all = 31 };

struct EamResults {
  Values forces, energies, virials, energy, virial;
};

/// What is not wanted comes back empty. Adding starts from ones, which are taken off again.
template <class Exec, class Real = double>
class Evaluator {
 public:
  Evaluator(const EamPotential& potential, const Structure& structure, EamPrecision precision,
            ListForm kind = ListForm::own, PairListing listing = PairListing::full)
      : eam(Exec(), potential, structure.type_names, precision),
        owned_(structure.positions.size()),
        list_(kind == ListForm::own ? structure.cell : Cell{}, potential.cutoff, 0.3),
        kind_(kind),
        listing_(listing) {
    const HostList host = kind == ListForm::own ? HostList{structure.positions, structure.types, {}, {}, {0}, {}}
                                                : make_host_list(structure, potential.cutoff + 0.3, listing);
    if (listing == PairListing::half) owner_of_ghost_ = host.owners;
    x_ = upload_as<Exec, Real>(flat(host.positions), host.positions.size(), 3);
    types_ = upload<Exec>(host.types);
    owners_ = upload<Exec>(host.owners);
    ghosts_ = upload<Exec>(host.ghosts);
    counts_ = upload<Exec>(host.counts());
    offsets_ = upload<Exec>(host.offsets);
    int_offsets_ = upload<Exec>(std::vector<int>(host.offsets.begin(), host.offsets.end()));
    indices_ = upload<Exec>(host.indices);
    std::size_t width = 0;
    const std::vector<int> rows = host.padded(width);
    std::vector<int> columns(rows.size());
    for (std::size_t i = 0; i < rows.size(); ++i) columns[i % width * owned_ + i / width] = rows[i];
    table_ = kind == ListForm::padded_transposed ? upload<Exec>(columns.data(), width, owned_)
                                                 : upload<Exec>(rows.data(), counts_.size(), width);
    if (kind == ListForm::own || kind == ListForm::own_with_ghosts) list_.update(Exec(), x_, owned_);
  }

  EamResults operator()(int wanted = want_all, bool add = false) {
    const auto output = [&](auto... extents) {
      return upload_as<Exec, Real>(Values((extents * ...), add ? 1.0 : NAN), extents...);
    };
    const std::size_t rows = owned_ + owner_of_ghost_.size();
    const auto forces = output(rows, 3), virials = output(rows, 6);
    const auto energies = output(rows);
    typename Eam<Exec>::Outputs outputs{{}, {}, {}, add, (wanted & want_energy) != 0, (wanted & want_virial) != 0};
    if (wanted & want_forces) outputs.forces = forces;
    if (wanted & want_energies) outputs.energies = energies;
    if (wanted & want_virials) outputs.virials = virials;

    const auto buffer = poisoned<Exec>(owners_.size() * eam.exchange_width());
    eam.densities(Exec(), x_, types_, neighbors());
    if (listing_ == PairListing::half) {
      eam.pack_densities(Exec(), ghosts_, buffer);
      eam.add_densities(Exec(), owners_, buffer);
    }
    eam.pack(Exec(), owners_, buffer);
    eam.unpack(Exec(), ghosts_, buffer);
    const EamTotals totals = eam.forces(Exec(), outputs);

    const auto result = [&](int which, const auto& view) {
      Values values = wanted & which ? reals_of(view) : Values{};
      for (double& value : values) value -= add ? 1 : 0;
      const std::size_t width = values.size() / std::max<std::size_t>(rows, 1);
      for (std::size_t i = 0; i < owner_of_ghost_.size() * width; ++i)
        values[owner_of_ghost_[i / width] * width + i % width] += values[owned_ * width + i];
      values.resize(owned_ * width);
      return values;
    };
    return {result(want_forces, forces), result(want_energies, energies), result(want_virials, virials),
            outputs.energy ? Values{totals.energy} : Values{},
            outputs.virial ? Values(totals.virial.begin(), totals.virial.end()) : Values{}};
  }

  Eam<Exec> eam;

 private:
  Neighbors<Exec> neighbors() const {
    if (kind_ == ListForm::padded) return Neighbors<Exec>::padded(counts_, table_, listing_);
    if (kind_ == ListForm::padded_transposed) return Neighbors<Exec>::padded(counts_, transposed(table_), listing_);
    if (kind_ == ListForm::compressed) return Neighbors<Exec>::compressed(offsets_, indices_, listing_);
    if (kind_ == ListForm::compressed_int) return Neighbors<Exec>::compressed(int_offsets_, indices_, listing_);
    return list_.neighbors();
  }

  std::size_t owned_;
  NeighborList<Exec> list_;
  ListForm kind_;
  PairListing listing_;
  std::vector<int> owner_of_ghost_;  // if ghosts get results
  RowMajor<Exec, Real, 2> x_;
  RowMajor<Exec, int, 1> types_, owners_, ghosts_, counts_, int_offsets_, indices_;
  RowMajor<Exec, std::int64_t, 1> offsets_;
  RowMajor<Exec, int, 2> table_;
};

/// Each quantity within tolerance x max(1, its largest magnitude); in mixed precision the energy within 1e-5 relative.
inline void check_results(const EamResults& found, const EamResults& expected, EamPrecision precision,
                          int wanted = want_all) {
  const bool mixed = precision == EamPrecision::mixed;
  const auto check = [&](int which, Values EamResults::*part) {
    const double size = largest(expected.*part);
    const double tolerance = mixed && which == want_energy ? 1e-5 * size : (mixed ? 1e-4 : 1e-10) * std::max(1.0, size);
    EXPECT_TRUE(within(found.*part, wanted & which ? expected.*part : Values{}, tolerance))
        << "output " << which << " of " << wanted << (mixed ? ", mixed" : "");
  };
  check(want_forces, &EamResults::forces);
  check(want_energies, &EamResults::energies);
  check(want_virials, &EamResults::virials);
  check(want_energy, &EamResults::energy);
  check(want_virial, &EamResults::virial);
}

inline const std::vector<std::string> alloy{"Cu", "Ni", "Fe"};

inline Structure warm_alloy(int cells, const std::vector<std::string>& elements = alloy) {
  Structure structure = fcc(cells, 3.6, elements);
  rattle(structure, 0.1, 1);
  return structure;
}

}  // namespace potentia::test
