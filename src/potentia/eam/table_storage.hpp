// Checks a potential, and lays its tables out in an execution space's memory.
#pragma once

#include <potentia/core/buffer.hpp>
#include <potentia/eam/tables.hpp>
#include <potentia/eam/zbl.hpp>

namespace potentia::detail::eam {

template <class Model>
void check_potential(const EamPotential& potential) {
  const auto require = [](bool holds, const char* cause) {
    if (!holds) fail("potentia::Eam: the potential ", cause);
  };
  for (const double value : {potential.dr, potential.drho, potential.cutoff, potential.rho_max})
    require(is_finite(value) && value > 0, "needs a positive, finite dr, drho, cutoff and rho_max");
  require(!potential.elements.empty(), "has no elements");
  const EamElement& first = potential.elements[0];
  for (const EamElement& element : potential.elements) {
    require(element.embedding.size() == first.embedding.size(), "has embedding tables of different lengths");
    for (const TableMember kind : Model::tables) {
      require((element.*kind).size() == potential.elements.size(), "needs a table of each kind for each pair");
      for (const std::vector<double>& table : element.*kind)
        require(table.size() == first.density[0].size(), "has tables in r of different lengths");
    }
  }
  for (const std::size_t points : {first.embedding.size(), first.density[0].size()})
    require(points >= 5 && points <= 1 << 23, "needs tables of 5 to 8388608 points");
  check_zbl(potential);
}

template <class Exec, class Model, class Real>
class TableStorage {
 public:
  /// `used` lists the potential's elements that the tables are for.
  TableStorage(const Exec& exec, const EamPotential& potential, const std::vector<int>& used) {
    load_radial(exec, potential, used);
    std::vector<Cubic> cubics;
    for (const int element : used)
      for (const Cubic& cubic : hermite_cubics(potential.elements[element].embedding)) cubics.push_back(cubic);
    embedding = {embedding_cubics_.assign(exec, cubics),
                 TableGrid<double>(potential.drho, potential.elements[0].embedding.size()), potential.rho_max};
    load_zbl(exec, potential.zbl, used);
  }

  RadialTables<Real> radial{};
  Embedding embedding{};
  ZblTerms<Real> zbl{};

 private:
  using Tables = RadialTables<Real>;
  static constexpr int kinds = table_count<Model>;

  void load_radial(const Exec& exec, const EamPotential& potential, const std::vector<int>& used) {
    const std::size_t points = potential.elements[0].density[0].size();
    if (used.size() > 255 || used.size() * used.size() * points * 2 * kinds > INT32_MAX)
      fail("potentia::Eam: ", used.size(), " elements with ", points, " points a table are past the limit");
    radial.grid = TableGrid<Real>(potential.dr, points);
    radial.cutoff2 = static_cast<Real>(potential.cutoff * potential.cutoff);
    radial.elements = static_cast<int>(used.size());
    const auto rows = static_cast<std::uint32_t>(used.size() * used.size() * (points - 1));
    choose_strides(rows);

    std::vector<typename Tables::Piece> pieces(std::size_t{rows} * kinds * Tables::pieces_per_cubic);
    for (int table = 0; table < kinds; ++table) {
      std::uint32_t row = 0;
      for (const int receiver : used)
        for (const int giver : used)
          for (const Cubic& c : hermite_cubics((potential.elements[giver].*Model::tables[table])[receiver])) {
            for (int k = 0; k < 4; ++k)
              pieces[radial.piece_of(row, table, k / Tables::per_piece)][k % Tables::per_piece] = Real(c[k]);
            ++row;
          }
    }
    radial.pieces = pieces_.assign(exec, pieces).data();
  }

  void load_zbl(const Exec& exec, const Zbl& overlay, const std::vector<int>& used) {
    if (overlay.pairs.empty()) return;
    std::vector<SwitchedZbl> pairs;
    for (const int a : used)
      for (const int b : used) pairs.emplace_back(overlay.pairs[a][b], overlay.inner, overlay.outer);
    zbl = {zbl_pairs_.assign(exec, pairs).data(), static_cast<Real>(overlay.outer * overlay.outer)};
  }

  /// Usually all of a row's cubics lie side by side. A device gains from two other layouts. If the tables fit its
  /// first-level cache, even the halves of a cubic are apart, since whole cubics would put the 16-byte loads on half
  /// of that cache's banks. And a model with many tables keeps them apart, so that the cache holds only what a pass
  /// reads.
  void choose_strides(std::uint32_t rows) {
    constexpr std::uint32_t cubic = Tables::pieces_per_cubic;
    const auto set = [&](std::uint32_t row, std::uint32_t table, std::uint32_t half) {
      radial.row_stride = row, radial.table_stride = table, radial.half_stride = half;
    };
    if (!vector_form<Exec> && std::size_t{rows} * 4 * sizeof(Real) <= 1 << 17)
      set(1, rows * cubic, rows);
    else if (!vector_form<Exec> && kinds > 2)
      set(cubic, rows * cubic, 1);
    else
      set(kinds * cubic, cubic, 1);
  }

  Buffer<Exec, typename Tables::Piece> pieces_{"potentia::eam::radial_tables"};
  Buffer<Exec, Cubic> embedding_cubics_{"potentia::eam::embedding_table"};
  Buffer<Exec, SwitchedZbl> zbl_pairs_{"potentia::eam::zbl_pairs"};
};

}  // namespace potentia::detail::eam
