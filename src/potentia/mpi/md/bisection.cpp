#include <potentia/mpi/md/bisection.hpp>

#include <potentia/core/bounding_box.hpp>

namespace potentia::detail::mpi::domains {
namespace {

constexpr double blur_per_reach = 2e-3;
/// A cut may miss by this part of one rank's work.
constexpr double cut_tolerance = 1e-3;
/// A seam or an axis is replaced only by one that costs less than this part of it.
constexpr double worth_a_change = 0.85;

void sum_over_ranks(Communicator& comm, std::vector<double>& values) {
  comm.sum(values.data(), static_cast<Index>(values.size()));
}

/// Where a periodic axis is cut open: in the middle of the longest stretch with the fewest atoms in reach. That is in
/// the vacuum if there is any, and else between two lattice planes. `counts` is a histogram of the axis.
double best_seam(const double* counts, int bins, double reach, const double* before) {
  const int half = static_cast<int>(lesser(reach * bins + 1, bins / 2.0));
  std::vector<double> near(bins, 0.0);  // of each bin's lower edge
  for (int k = -half; k < half; ++k) near[0] += counts[(k + bins) % bins];
  for (int b = 1; b < bins; ++b)
    near[b] = near[b - 1] + counts[(b - 1 + half) % bins] - counts[(b - 1 - half + bins) % bins];
  const double least = *std::min_element(near.begin(), near.end());
  if (before != nullptr && least >= worth_a_change * near[static_cast<int>(*before * bins)]) return *before;
  int longest = 0, middle = 0;
  for (int b = 0, run = 0; b < 2 * bins && run < bins; ++b) {
    run = near[b % bins] == least ? run + 1 : 0;
    if (run > longest) longest = run, middle = b - run / 2;
  }
  return static_cast<double>(middle % bins) / bins;
}

/// Narrows the interval [low, high) that holds the place below which a box has `share` of its work.
struct Quantile {
  static constexpr int bins = 64;
  double low, high;
  double share, tolerance;  // as parts of the box's work
  double finest;
  double total = -1, below = 0;
  bool is_done = false;

  double place() const { return (low + high) / 2; }
  void count(double f, double work, double* histogram) const {
    if (!is_done && f >= low && f < high)
      histogram[lesser(static_cast<int>((f - low) / (high - low) * bins), bins - 1)] += work;
  }
  void narrow(const double* histogram) {
    if (is_done) return;
    if (total < 0) total = std::accumulate(histogram, histogram + bins, 0.0);
    int bin = 0;
    for (; bin < bins - 1 && below + histogram[bin] < share * total; ++bin) below += histogram[bin];
    const double width = (high - low) / bins;
    if (total > 0) high = low + (bin + 1) * width, low += bin * width;
    is_done = histogram[bin] <= tolerance * total || width <= finest;
  }
};

class Bisection {
 public:
  Bisection(Communicator& comm, const Cell& cell, double range, const std::vector<Sample>& samples,
            const Bricks& before)
      : comm_(comm), periodic_(cell.periodic), reach_(reach_of(cell, range)), before_(before) {
    bricks_.cuts.resize(comm.size());
    if (comm.size() == 1) return;
    for (int c = 0; c < 3; ++c) bricks_.blur[c] = blur_per_reach * lesser(reach_[c], 1.0);
    const Chart chart = bricks_.chart(cell);
    points_.reserve(samples.size());
    for (const Sample& sample : samples) chart.place(sample.x, points_.emplace_back(Point{sample.work}).f);
    open_seams();
    boxes_.push_back({{0, comm.size()}, occupied_space()});
    while (!boxes_.empty()) cut_boxes();
  }

  const Bricks& bricks() const { return bricks_; }

 private:
  struct Point {
    double work;
    double f[3] = {};
    int box = 0;
  };
  /// A part of space that is still to be cut.
  struct Box {
    RankRange ranks;
    Region region;
  };

  void wrap_points() {
    for (Point& point : points_)
      for (int c = 0; c < 3; ++c) {
        if (!periodic_[c]) continue;
        const double f = point.f[c] - bricks_.origin[c];
        point.f[c] = lesser(f - std::floor(f), 1 - DBL_EPSILON);
      }
  }

  /// A weight for an atom at a distance from a cut, in whole numbers. Their sum measures the cut's ghosts.
  double nearness(double distance, int axis) const {
    return std::floor(64 * greater(1 - std::abs(distance) / reach_[axis], 0.0));
  }

  void open_seams() {
    constexpr Index bins = 2048;
    wrap_points();
    std::vector<double> counts(3 * bins);
    for (const Point& point : points_)
      for (int c = 0; c < 3; ++c)
        if (periodic_[c]) ++counts[c * bins + static_cast<Index>(point.f[c] * bins)];
    sum_over_ranks(comm_, counts);
    for (int c = 0; c < 3; ++c)
      if (periodic_[c])
        bricks_.origin[c] =
            best_seam(&counts[c * bins], bins, reach_[c], before_.cuts.empty() ? nullptr : &before_.origin[c]);
    wrap_points();
    for (const Point& point : points_)
      for (int c = 0; c < 3; ++c)
        if (periodic_[c]) seam_costs_[c] += nearness(lesser(point.f[c], 1 - point.f[c]), c);
    sum_over_ranks(comm_, seam_costs_);
  }

  Region occupied_space() {
    BoundingBox bounds;
    for (const Point& point : points_) bounds.include(point.f);
    bounds = comm_.merged(bounds);
    Region region;
    for (int c = 0; c < 3; ++c) {
      const bool is_open = !periodic_[c] && bounds.low[c] <= bounds.high[c];
      region.low[c] = is_open ? bounds.low[c] - reach_[c] : 0;
      region.high[c] = is_open ? bounds.high[c] + reach_[c] : 1;
    }
    return region;
  }

  /// [box][axis]: where a cut would leave each half of the ranks its share. It lies midway between a little less than
  /// that share and a little more, and so in the middle of any gap there.
  std::vector<double> even_cuts() {
    constexpr Index per_box = 6, most_rounds = 12;
    std::vector<Quantile> searches;
    for (const Box& box : boxes_) {
      const double share = 1.0 * box.ranks.half(false).size() / box.ranks.size();
      const double miss = cut_tolerance / box.ranks.size();
      for (int c = 0; c < 3; ++c)
        for (const double side : {-miss, miss})
          searches.push_back({box.region.low[c], box.region.high[c], share + side, miss, bricks_.blur[c] / 4096});
    }
    const auto is_done = [](const Quantile& search) { return search.is_done; };
    for (int round = 0; round < most_rounds && !std::all_of(searches.begin(), searches.end(), is_done); ++round) {
      std::vector<double> histograms(searches.size() * Quantile::bins);
      for (const Point& point : points_)
        for (Index k = 0, search = per_box * point.box; k < per_box; ++k, ++search)
          searches[search].count(point.f[k / 2], point.work, &histograms[search * Quantile::bins]);
      sum_over_ranks(comm_, histograms);
      for (std::size_t k = 0; k < searches.size(); ++k) searches[k].narrow(&histograms[k * Quantile::bins]);
    }
    std::vector<double> cuts;
    for (std::size_t k = 0; k < searches.size(); k += 2)
      cuts.push_back((searches[k].place() + searches[k + 1].place()) / 2);
    return cuts;
  }

  /// The axis along which the cuts make the fewest ghosts. The first cut along a periodic axis also opens its seam.
  int best_axis(const std::vector<double>& cuts) {
    std::vector<double> costs(3);
    for (const Point& point : points_)
      for (int c = 0; c < 3; ++c) costs[c] += nearness(point.f[c] - cuts[3 * Index{point.box} + c], c);
    sum_over_ranks(comm_, costs);
    for (int c = 0; c < 3; ++c)
      if (!bricks_.wraps[c]) costs[c] += seam_costs_[c];
    const std::size_t level = bricks_.axes.size();
    if (level < before_.axes.size()) costs[before_.axes[level]] *= worth_a_change;
    return static_cast<int>(std::min_element(costs.begin(), costs.end()) - costs.begin());
  }

  /// Cuts each box in two, all along one axis.
  void cut_boxes() {
    const std::vector<double> cuts = even_cuts();
    const int axis = best_axis(cuts);
    bricks_.axes.push_back(axis);
    bricks_.wraps[axis] = periodic_[axis];
    std::vector<Box> halves;
    std::vector<int> next;  // [box][side]: the place in `halves`, or -1 for a finished brick
    for (std::size_t k = 0; k < boxes_.size(); ++k) {
      const Box& box = boxes_[k];
      const Cut cut{axis, std::clamp(cuts[3 * k + axis], box.region.low[axis], box.region.high[axis])};
      bricks_.cuts[box.ranks.middle()] = cut;
      for (const bool upper : {false, true}) {
        const Box half{box.ranks.half(upper), box.region.side(cut, upper)};
        next.push_back(half.ranks.size() > 1 ? static_cast<int>(halves.size()) : -1);
        if (half.ranks.size() > 1) halves.push_back(half);
      }
    }
    for (Point& point : points_) {
      const bool upper = point.f[axis] >= bricks_.cuts[boxes_[point.box].ranks.middle()].at;
      point.box = next[2 * Index{point.box} + (upper ? 1 : 0)];
    }
    points_.erase(std::remove_if(points_.begin(), points_.end(), [](const Point& point) { return point.box < 0; }),
                  points_.end());
    boxes_ = halves;
  }

  Communicator& comm_;
  std::array<bool, 3> periodic_;
  Vec3 reach_;
  const Bricks& before_;
  Bricks bricks_;
  std::vector<Point> points_;
  std::vector<Box> boxes_;
  std::vector<double> seam_costs_{0, 0, 0};
};

}  // namespace

Bricks bisect(Communicator& comm, const Cell& cell, double range, const std::vector<Sample>& samples,
              const Bricks& before) {
  const ProfilingRegion region("potentia::mpi::bisect");
  return Bisection(comm, cell, range, samples, before).bricks();
}

}  // namespace potentia::detail::mpi::domains
