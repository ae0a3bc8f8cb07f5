#include <potentia/mpi/md/bricks.hpp>

#include <algorithm>
#include <tuple>

namespace potentia::detail::mpi::domains {
namespace {

using Image = std::array<int, 3>;

/// The outermost bricks reach to the seam or, on an axis that does not wrap, without end.
Region all_space(const Bricks& bricks) {
  Region all;
  for (int c = 0; c < 3; ++c)
    if (bricks.wraps[c]) all.low[c] = 0, all.high[c] = 1;
  return all;
}

Region grown(Region box, const Vec3& margin, const Image& image = {}) {
  for (int c = 0; c < 3; ++c) box.low[c] += image[c] - margin[c], box.high[c] += image[c] + margin[c];
  return box;
}

/// Finds one brick's links to one periodic image of all the bricks. Both ends of a link work out the same gaps, to the
/// last bit, so they cannot disagree.
struct LinkSearch {
  const std::vector<Cut>& cuts;
  const Region& own;
  int rank;
  Vec3 reach;
  Image image;

  void visit(RankRange ranks, const Region& box, std::vector<Link>& links) const {
    Vec3 above{}, below{};
    for (int c = 0; c < 3; ++c) {
      above[c] = (box.low[c] - own.high[c]) + image[c];
      below[c] = (own.low[c] - box.high[c]) - image[c];
      if (above[c] > reach[c] || below[c] > reach[c]) return;
    }
    if (ranks.size() > 1) {
      for (const bool upper : {false, true}) visit(ranks.half(upper), box.side(cuts[ranks.middle()], upper), links);
    } else if (ranks.first != rank || image != Image{}) {
      // The widest gap decides. Bricks without thickness can tie, and then their order does.
      const bool is_below = std::tuple(*std::max_element(below.begin(), below.end()), rank, Image{}) >
                            std::tuple(*std::max_element(above.begin(), above.end()), ranks.first, image);
      links.push_back({grown(box, reach, image), {image[0], image[1], image[2]}, ranks.first, is_below});
    }
  }
};

}  // namespace

Chart Bricks::chart(const Cell& cell) const {
  const Mat3 frame = periodic_frame(cell);
  Chart chart{Matrix(frame), Matrix(dual(frame))};
  for (int c = 0; c < 3; ++c) chart.origin[c] = origin[c], chart.blur[c] = blur[c], chart.wraps[c] = wraps[c];
  return chart;
}

Vec3 reach_of(const Cell& cell, double range) {
  const Mat3 inverse = dual(periodic_frame(cell));
  return scaled({norm(inverse[0]), norm(inverse[1]), norm(inverse[2])}, range * (1 + 1e-6));
}

Surroundings surroundings(const Bricks& bricks, const Cell& cell, double range, int rank) {
  const RankRange all{0, static_cast<int>(bricks.cuts.size())};
  Surroundings found{bricks.chart(cell), all_space(bricks), {}, {}, {}};
  for (RankRange ranks = all; ranks.size() > 1;) {
    const bool upper = rank >= ranks.middle();
    found.brick = found.brick.side(bricks.cuts[ranks.middle()], upper);
    ranks = ranks.half(upper);
  }

  Vec3 reach = reach_of(cell, range);
  Image layers{};
  for (int c = 0; c < 3; ++c) {
    reach[c] += bricks.blur[c];
    if (bricks.wraps[c]) layers[c] = static_cast<int>(reach[c]) + 1;
  }
  found.interior = grown(found.brick, scaled(reach, -1));
  for (int z = -layers[2]; z <= layers[2]; ++z)
    for (int y = -layers[1]; y <= layers[1]; ++y)
      for (int x = -layers[0]; x <= layers[0]; ++x)
        LinkSearch{bricks.cuts, found.brick, rank, reach, {x, y, z}}.visit(all, all_space(bricks), found.links);

  std::stable_sort(found.links.begin(), found.links.end(),
                   [](const Link& a, const Link& b) { return a.rank < b.rank; });
  for (const Link& link : found.links)
    if (found.neighbors.empty() || found.neighbors.back() != link.rank) found.neighbors.push_back(link.rank);
  return found;
}

}  // namespace potentia::detail::mpi::domains
