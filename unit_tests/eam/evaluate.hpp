// One structure through any of the ways to call the EAM passes.
#pragma once

#include <potentia/eam.hpp>
#include <potentia/forces/force_field.hpp>
#include <support/host_list.hpp>

#include "testing.hpp"

namespace potentia::test {

inline constexpr auto full = EamPrecision::double_precision;
inline constexpr auto mixed = EamPrecision::mixed;

/// `pairs_once` goes through the force field, with half of the ghosts if that accepts them.
enum class ListForm { own, own_with_ghosts, pairs_once, padded, padded_transposed, compressed, compressed_int };

/// The outputs that a call asks for.
enum Wanted { want_forces = 1, want_energies = 2, want_virials = 4, want_energy = 8, want_virial = 16, want_all = 31 };

struct EamResults {
  Values forces, energies, virials, energy, virial;
};

/// Of two images on opposite sides of the cell, keeps the ghosts of one.
inline HostList with_half_the_ghosts(const HostList& all, const Cell& cell) {
  const Mat3 inverse = detail::dual(detail::periodic_frame(cell));
  HostList half{all.positions, all.types, {}, {}, {0}, {}};
  half.positions.resize(all.positions.size() - all.ghosts.size());
  half.types.resize(half.positions.size());
  for (std::size_t k = 0; k < all.ghosts.size(); ++k) {
    const Vec3 shift = detail::combine({1, -1, 0}, {all.positions[all.ghosts[k]], all.positions[all.owners[k]], {}});
    Vec3 image{};
    for (int c = 0; c < 3; ++c) image[c] = std::round(detail::dot(inverse[c], shift));
    if (image < Vec3{}) continue;
    half.ghosts.push_back(static_cast<int>(half.positions.size()));
    half.owners.push_back(all.owners[k]);
    half.positions.push_back(all.positions[all.ghosts[k]]);
    half.types.push_back(all.types[all.ghosts[k]]);
  }
  return half;
}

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
    HostList host = kind == ListForm::own ? HostList{structure.positions, structure.types, {}, {}, {0}, {}}
                                          : make_host_list(structure, potential.cutoff + 0.3, listing);
    if (kind == ListForm::pairs_once) {
      field_ = detail::make_force_field(Exec(), potential, structure.type_names, precision);
      field_->offer_pairs_once(true);
      EXPECT_EQ(field_->needs().pairs_once(), detail::vector_form<Exec>);
      if (field_->needs().pairs_once()) host = with_half_the_ghosts(host, structure.cell);
    }
    if (field_ ? field_->needs().acts_on_ghosts : listing == PairListing::half) owner_of_ghost_ = host.owners;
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
    if (kind == ListForm::own || kind == ListForm::own_with_ghosts || field_) list_.update(Exec(), x_, owned_);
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

    const EamTotals totals = field_ ? through_field(outputs) : through_eam(outputs);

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
  EamTotals through_eam(const ForceOutputs<Exec>& outputs) {
    const auto buffer = poisoned<Exec>(owners_.size() * eam.exchange_width());
    eam.densities(Exec(), x_, types_, neighbors());
    if (listing_ == PairListing::half) {
      eam.pack_densities(Exec(), ghosts_, buffer);
      eam.add_densities(Exec(), owners_, buffer);
    }
    eam.pack(Exec(), owners_, buffer);
    eam.unpack(Exec(), ghosts_, buffer);
    return eam.forces(Exec(), outputs);
  }

  EamTotals through_field(const ForceOutputs<Exec>& outputs) {
    const auto storage = poisoned<Exec>(owners_.size() * field_->needs().forward_width);
    const detail::Span<double> buffer(storage.data(), storage.size());
    const detail::Span<const int> owners(owners_.data(), owners_.size()), ghosts(ghosts_.data(), ghosts_.size());
    const detail::AtomRange owned{0, static_cast<Index>(owned_)};
    field_->begin(Exec(), x_, types_, neighbors(), outputs, nullptr);
    field_->copy(Exec(), {0, detail::length(x_)});
    field_->first_pass(Exec(), owned);
    if (field_->needs().pairs_once()) {
      field_->pack_sums(Exec(), ghosts, buffer);
      field_->add_sums(Exec(), owners, buffer);
    }
    field_->pack(Exec(), owners, buffer);
    field_->unpack(Exec(), ghosts, buffer);
    field_->second_pass(Exec(), owned);
    return field_->finish(Exec());
  }

  Neighbors<Exec> neighbors() const {
    if (kind_ == ListForm::padded) return Neighbors<Exec>::padded(counts_, table_, listing_);
    if (kind_ == ListForm::padded_transposed) return Neighbors<Exec>::padded(counts_, transposed(table_), listing_);
    if (kind_ == ListForm::compressed) return Neighbors<Exec>::compressed(offsets_, indices_, listing_);
    if (kind_ == ListForm::compressed_int) return Neighbors<Exec>::compressed(int_offsets_, indices_, listing_);
    return list_.neighbors();
  }

  std::unique_ptr<detail::ForceField<Exec>> field_;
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
