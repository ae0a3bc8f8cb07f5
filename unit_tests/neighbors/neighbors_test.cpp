#include <potentia/core/buffer.hpp>
#include <potentia/neighbors.hpp>
#include <potentia/neighbors/deformation.hpp>

#include <algorithm>

#include "testing.hpp"

namespace potentia::test {
namespace {

POTENTIA_SUITE(Lists);

using Row = std::vector<std::pair<int, double>>;  // each neighbour with its distance, sorted

template <class Exec>
std::vector<Row> rows_of(const NeighborList<Exec>& list, const std::vector<Vec3>& x) {
  const Neighbors<Exec> neighbors = list.neighbors();
  const auto& rows = detail::neighbors::NeighborAccess::rows(neighbors);
  const auto& slots = detail::neighbors::NeighborAccess::slots(neighbors);
  using detail::neighbors::NeighborRows;
  const auto entries = detail::to_host(Exec(), rows.entries);
  const auto atoms = detail::to_host(Exec(), rows.atom_of_slot);
  auto wraps = detail::to_host(Exec(), slots.wraps);
  wraps.resize(3 * x.size());  // an open cell has none
  const auto images = detail::to_host(Exec(), rows.images);
  constexpr int lanes = detail::neighbors::device_lanes_per_atom;
  constexpr bool is_packed = detail::vector_form<Exec>;
  const auto counts = is_packed ? std::vector<int>() : detail::to_host(Exec(), rows.counts);
  std::vector<Row> result(x.size());
  for (Index slot = 0; slot < rows.rows; ++slot) {
    const Index i = atoms[slot];
    for (Index k = 0; k < (is_packed ? rows.packed[slot].count : counts[slot]); ++k) {
      const std::uint32_t entry = entries[is_packed ? rows.packed[slot].first + k
                                                    : NeighborRows::interleaved_start(slot, rows.capacity) +
                                                          k / lanes * detail::device_warp_size + k % lanes];
      const Index j = atoms[entry & rows.slot_mask];
      Vec3 d{};
      for (int v = 0; v < 3; ++v)
        d[v] = x[j][v] - x[i][v] - slots.cell.combine(&wraps[3 * j], v) + slots.cell.combine(&wraps[3 * i], v) +
               images[entry >> rows.image_shift][v];
      result[i].emplace_back(static_cast<int>(j), detail::norm(d));
      if (rows.listing != PairListing::full) result[j].emplace_back(static_cast<int>(i), detail::norm(d));
    }
  }
  for (Row& row : result) std::sort(row.begin(), row.end());
  return result;
}

/// Every image of every atom, about the nearest one.
Row all_within(const Cell& cell, const std::vector<Vec3>& x, int i, double range) {
  const Mat3 frame = detail::periodic_frame(cell), inverse = detail::dual(frame);
  Row row;
  for (int j = 0; j < static_cast<int>(x.size()); ++j) {
    const Vec3 d = detail::combine({1, -1, 0}, {x[j], x[i], {}});
    std::array<int, 3> first{}, last{};
    for (int c = 0; c < 3; ++c) {
      if (!cell.periodic[c]) continue;
      first[c] = static_cast<int>(std::ceil(-detail::dot(inverse[c], d) - range * detail::norm(inverse[c])));
      last[c] = static_cast<int>(std::floor(-detail::dot(inverse[c], d) + range * detail::norm(inverse[c])));
    }
    for (int a = first[0]; a <= last[0]; ++a)
      for (int b = first[1]; b <= last[1]; ++b)
        for (int c = first[2]; c <= last[2]; ++c) {
          const double r =
              detail::norm(detail::combine({1, 1, 0}, {d, detail::combine({1.0 * a, 1.0 * b, 1.0 * c}, frame), {}}));
          if (r < range && (j != i || a != 0 || b != 0 || c != 0)) row.emplace_back(j, r);
        }
  }
  std::sort(row.begin(), row.end());
  return row;
}

/// The list's entries within `range` must be exactly the pairs within it, for all atoms but the last `ghosts`.
template <class Exec>
void check_complete(const NeighborList<Exec>& list, const Cell& cell, const std::vector<Vec3>& x, double range,
                    int ghosts = 0) {
  std::vector<Row> rows = rows_of(list, x);
  for (int i = 0; i < static_cast<int>(x.size()) - ghosts; ++i) {
    Row& found = rows[i];
    found.erase(std::remove_if(found.begin(), found.end(), [&](const auto& entry) { return entry.second >= range; }),
                found.end());
    const Row expected = all_within(cell, x, i, range);
    ASSERT_EQ(found.size(), expected.size()) << "atom " << i;
    for (std::size_t k = 0; k < found.size(); ++k) {
      ASSERT_EQ(found[k].first, expected[k].first);
      ASSERT_NEAR(found[k].second, expected[k].second, 1e-8);
    }
  }
}

std::vector<Vec3> random_points(std::size_t count, double reach, std::uint64_t seed) {
  const Values values = random_values(3 * count, seed);
  std::vector<Vec3> points(count);
  for (std::size_t i = 0; i < values.size(); ++i) points[i / 3][i % 3] = reach * values[i];
  return points;
}

TYPED_TEST(Lists, HoldEveryPairInRandomCells) {
  for (int seed = 0; seed < 64; ++seed) {
    SCOPED_TRACE(seed);
    const double edge = seed / 8 % 2 == 0 ? 2.5 : 12;
    const std::vector<Vec3> vectors = random_points(3, edge, seed);
    const Cell cell{{vectors[0], vectors[1], vectors[2]}, {(seed & 1) != 0, (seed & 2) != 0, (seed & 4) != 0}};
    if (std::abs(detail::determinant(cell.vectors)) < 0.1 * edge * edge * edge) continue;
    const std::vector<Vec3> x = random_points(edge < 3 ? 1 + seed % 5 : 150, seed < 32 ? edge : 8 * edge, 100 + seed);
    for (const ListKind kind : {ListKind::fastest, ListKind::full}) {
      NeighborList<TypeParam> list(cell, 3, 0, kind);
      list.update(TypeParam(), upload<TypeParam>(x));
      check_complete(list, cell, x, 3);
      const int atoms = static_cast<int>(x.size()), ghosts = (seed % 3 == 0 ? 5 : atoms / (seed % 3)) % (atoms + 1);
      list.update(TypeParam(), upload<TypeParam>(x), atoms - ghosts);
      check_complete(list, cell, x, 3, ghosts);
    }
  }
}

TYPED_TEST(Lists, HoldEachPairOnceWhenAtomsLieOnTheFacesOfBins) {
  for (const double range : {3.6, 3.61, 5.4, 7.2}) {
    Structure crystal = fcc(4, 3.6);
    for (std::size_t i = 0; i < crystal.positions.size(); ++i) crystal.positions[i][i % 3] -= 14.4 * (i % 5) + 1e-16;
    NeighborList<TypeParam> list(crystal.cell, range);
    list.update(TypeParam(), upload<TypeParam>(crystal.positions));
    check_complete(list, crystal.cell, crystal.positions, range - 1e-9);
  }
}

TYPED_TEST(Lists, CountTheNeighborsOfOwnedAtoms) {
  const Cell cell{{{{9, 0, 0}, {2, 8, 0}, {0, 0, 1}}}, {true, true, false}};
  const std::vector<Vec3> x = random_points(400, 6, 1);
  std::size_t expected = 0;
  for (int i = 0; i < 150; ++i) expected += all_within(cell, x, i, 3).size();
  for (const ListKind kind : {ListKind::fastest, ListKind::full}) {
    NeighborList<TypeParam> list(cell, 3, 0, kind);
    list.update(TypeParam(), upload<TypeParam>(x), 150);
    EXPECT_EQ(list.size(), expected);
  }
}

TYPED_TEST(Lists, SearchASkewedCellAsItsReducedForm) {
  for (int seed = 0; seed < 24; ++seed) {
    SCOPED_TRACE(seed);
    const Cell upright{{{{4, 0.5, 0}, {0, 5, 0.25}, {1, 0, 6}}}, {true, true, seed % 4 != 0}};
    Cell skewed = upright;
    const int axes = skewed.periodic[2] ? 3 : 2;
    const Values shears = random_values(3, seed);
    for (int k = 0; k < 3; ++k) {
      Vec3& vector = skewed.vectors[(seed + k) % axes];
      vector = detail::combine({1, std::round(20 * shears[k]), 0}, {vector, skewed.vectors[(seed + k + 1) % axes], {}});
    }
    const std::vector<Vec3> x = random_points(6, 9, seed);
    NeighborList<TypeParam> list(skewed, 5), plain(upright, 5);
    for (auto* one : {&list, &plain}) one->update(TypeParam(), upload<TypeParam>(x));
    check_complete(list, upright, x, 5);
    EXPECT_EQ(detail::neighbors::NeighborAccess::rows(list.neighbors()).images.size(),
              detail::neighbors::NeighborAccess::rows(plain.neighbors()).images.size());
  }
}

TYPED_TEST(Lists, FollowACellThatDeforms) {
  const Mat3 strain{{{1.03, 0.02, 0}, {-0.01, 0.97, 0.02}, {0.01, 0, 1.01}}};
  for (int seed = 0; seed < 8; ++seed) {
    SCOPED_TRACE(seed);
    // The second vector is so skewed that the list works in another cell.
    Cell cell{{{{4, 0.5, 0}, {seed % 2 * 12.0, 5, 0.25}, {1, 0, 6}}}, {true, true, seed % 4 < 2}};
    std::vector<Vec3> x = random_points(20, 15, seed);
    NeighborList<TypeParam> list(cell, 3, 1);
    list.update(TypeParam(), upload<TypeParam>(x));
    for (Vec3& vector : cell.vectors) vector = detail::combine(vector, strain);
    for (Vec3& position : x) position = detail::combine(position, strain);
    detail::neighbors::ListDeformation<TypeParam>::deform(TypeParam(), list, cell);
    check_complete(list, cell, x, 3);
    EXPECT_FALSE(list.update(TypeParam(), upload<TypeParam>(x)));
  }
}

TYPED_TEST(Lists, CountStrainAgainstTheSkin) {
  for (int seed = 0; seed < 8; ++seed) {
    SCOPED_TRACE(seed);
    Cell cell{{{{6, 0.5, 0}, {seed % 2 * 18.0, 7, 0.25}, {1, 0, 8}}}, {true, seed < 6, seed % 4 < 2}};
    std::vector<Vec3> x = random_points(30, 15, seed);
    NeighborList<TypeParam> list(cell, 3, 0.5);
    int builds = 0;
    for (int step = 0; step < 30; ++step) {
      // On the whole the cell shrinks, and the atoms do not quite follow it.
      const Values noise = random_values(9 + 3 * x.size(), 100 * seed + step);
      Mat3 strain{{{0.99, 0, 0}, {0, 0.99, 0}, {0, 0, 0.99}}};
      for (int k = 0; k < 9; ++k) strain[k / 3][k % 3] += 0.005 * noise[k];
      for (Vec3& vector : cell.vectors) vector = detail::combine(vector, strain);
      for (std::size_t i = 0; i < x.size(); ++i) {
        if (seed % 4 < 2 && seed < 6) x[i] = detail::combine(x[i], strain);
        for (int v = 0; v < 3; ++v) x[i][v] += 0.01 * noise[9 + 3 * i + v];
      }
      list.deform(cell);
      builds += list.update(TypeParam(), upload<TypeParam>(x));
      check_complete(list, cell, x, 3);
    }
    EXPECT_GE(builds, 3);
    EXPECT_LE(builds, seed % 4 < 2 && seed < 6 ? 6 : 30);
    cell.vectors[0] = {NAN, 0, 0};
    list.deform(cell);
    EXPECT_TRUE(refuses([&] { list.update(TypeParam(), upload<TypeParam>(x)); }, "finite and independent"));
  }
}

TYPED_TEST(Lists, HoldEveryPairOfClustersInAHugeBox) {
  std::vector<Vec3> x = random_points(900, 12, 1);
  for (std::size_t i = 0; i < x.size(); i += 2) x[i][i % 3] += 3e5;
  for (const bool periodic : {false, true}) {
    const Cell cell{{{{1e6, 0, 0}, {0, 1e6, 0}, {0, 0, 1e6}}}, {periodic, periodic, periodic}};
    NeighborList<TypeParam> list(cell, 4);
    list.update(TypeParam(), upload<TypeParam>(x));
    check_complete(list, cell, x, 4);
  }
}

TYPED_TEST(Lists, AreRebuiltBeforeAPairIsMissedAndGrow) {
  Structure crystal = fcc(3, 3.6);
  NeighborList<TypeParam> list(crystal.cell, 4.1, 0.8);
  int builds = 0;
  for (int step = 0; step < 30; ++step) {
    rattle(crystal, 0.03, step);
    for (Vec3& position : crystal.positions) position = detail::scaled(position, 0.994);
    builds += list.update(TypeParam(), upload<TypeParam>(crystal.positions));
    check_complete(list, crystal.cell, crystal.positions, 4.1);
  }
  EXPECT_GT(builds, 2);
  EXPECT_LT(builds, 15);
  list.set_cell({});
  EXPECT_TRUE(list.update(TypeParam(), upload<TypeParam>(crystal.positions)));
  check_complete(list, {}, crystal.positions, 4.1);
}

TYPED_TEST(Lists, RefuseWhatIsPastTheirLimits) {
  const auto build = [](const Cell& cell, double cutoff, const std::vector<Vec3>& x) {
    NeighborList<TypeParam> list(cell, cutoff);
    list.update(TypeParam(), upload<TypeParam>(x));
    return list.size();
  };
  const auto cube = [](double edge) { return Cell{{{{edge, 0, 0}, {0, edge, 0}, {0, 0, edge}}}, {true, true, true}}; };
  EXPECT_TRUE(refuses([&] { build(cube(5), 3, {{0, 0, 0}, {1, NAN, 0}}); }, "atom 1 is not finite"));
  EXPECT_TRUE(refuses([&] { build(cube(1e-4), 3, {{0, 0, 0}}); }, "too thin"));
  EXPECT_TRUE(refuses([&] { build(cube(0.15), 3, {{0, 0, 0}}); }, "too many atoms"));
  EXPECT_TRUE(refuses([&] { build(cube(0.22), 3, {{0, 0, 0}}); }, "too many atoms"));  // half of them would fit
  EXPECT_TRUE(refuses([&] { build(cube(0), 3, {}); }, "independent"));
  EXPECT_TRUE(refuses([&] { build({}, 3, random_points(20000, 0.01, 1)); }, "too many atoms"));
  EXPECT_TRUE(refuses([&] { build({}, -1, {}); }, "cutoff"));
  EXPECT_EQ(build(cube(5), 3, {}), 0);
  EXPECT_EQ(build(cube(2.9), 3, {{0, 0, 0}}), 6);
}

}  // namespace
}  // namespace potentia::test
