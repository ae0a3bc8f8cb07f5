#include <support/mass_models.hpp>

#include <potentia/core/error.hpp>

#include <algorithm>
#include <cmath>
#include <functional>
#include <map>
#include <random>

namespace potentia::support {
namespace {

class Dice {
 public:
  explicit Dice(std::uint64_t seed) : random_(seed) {}
  double uniform() { return std::uniform_real_distribution<double>()(random_); }
  double normal() { return std::normal_distribution<double>()(random_); }
  Vec3 at_radius(double r) {
    const Vec3 v{normal(), normal(), normal()};
    return detail::scaled(v, r / std::sqrt(detail::dot(v, v)));
  }
  /// Cut at 99% of the mass.
  Vec3 in_plummer_sphere() { return at_radius(1 / std::sqrt(std::pow(0.99 * (1 - uniform()), -2.0 / 3) - 1)); }
  std::mt19937_64& engine() { return random_; }

 private:
  std::mt19937_64 random_;
};

struct Star {
  Vec3 position;
  double weight = 1;
};

/// Gives particle i of n.
using Recipe = std::function<Star(Dice&, std::int64_t i, std::int64_t n)>;

Vec3 moved(const Vec3& x, const Vec3& by) { return detail::combine({1, 1, 0}, {x, by, {}}); }

std::int64_t lattice_side(std::int64_t n, int dimensions) {
  return static_cast<std::int64_t>(std::pow(static_cast<double>(n) + 0.5, 1.0 / dimensions));
}

Recipe lattice(int dimensions) {
  return [=](Dice&, std::int64_t i, std::int64_t n) {
    Star star{};
    const std::int64_t side = lattice_side(n, dimensions);
    for (int c = 0; c < dimensions; ++c, i /= side) star.position[c] = static_cast<double>(i % side);
    return star;
  };
}

const std::map<std::string, Recipe>& recipes() {
  using I = std::int64_t;
  static const std::map<std::string, Recipe> all = {
      {"plummer", [](Dice& d, I, I) { return Star{d.in_plummer_sphere()}; }},
      {"cube",
       [](Dice& d, I, I) {
         return Star{{d.uniform(), d.uniform(), d.uniform()}};
       }},
      {"hernquist_cusp",
       [](Dice& d, I, I) {
         const double root = std::sqrt(0.999 * d.uniform());
         return Star{d.at_radius(root / (1 - root))};
       }},
      // The density falls as r^-2.5.
      {"steep_cusp", [](Dice& d, I, I) { return Star{d.at_radius(std::pow(d.uniform(), 2))}; }},
      {"thin_disc",
       [](Dice& d, I, I) {
         const double r = -std::log((1 - d.uniform()) * (1 - d.uniform())), angle = 2 * detail::pi * d.uniform();
         return Star{{r * std::cos(angle), r * std::sin(angle), 1e-3 * d.normal()}};
       }},
      {"filament",
       [](Dice& d, I, I) {
         const double along = d.uniform();
         return Star{moved({along, 0.6 * along, -0.3 * along}, d.at_radius(1e-4 * d.normal()))};
       }},
      {"shell", [](Dice& d, I, I) { return Star{d.at_radius(1)}; }},
      {"distant_clumps",
       [](Dice& d, I i, I) {
         const auto k = static_cast<double>(i % 5);
         return Star{moved(detail::scaled(d.in_plummer_sphere(), std::pow(0.2, k)), {std::pow(100, k), k, -k * k})};
       }},
      {"black_hole",
       [](Dice& d, I i, I n) {
         return i == 0 ? Star{{0, 0, 0}, 1e3 * static_cast<double>(n)} : Star{d.in_plummer_sphere()};
       }},
      // Eight decades of mass, with every fifth particle a tracer.
      {"mass_spectrum",
       [](Dice& d, I i, I) {
         return Star{d.in_plummer_sphere(), i % 5 == 4 ? 0 : std::pow(1e-8 + d.uniform(), -1)};
       }},
      {"outliers", [](Dice& d, I i, I) { return Star{i < 30 ? d.at_radius(std::pow(2, i)) : d.in_plummer_sphere()}; }},
      // A tenth of the particles lie at one point, and another tenth in threes.
      {"coincident",
       [](Dice& d, I i, I) {
         if (i % 10 > 1) return Star{d.in_plummer_sphere()};
         return Star{Dice(i % 10 == 0 ? 0 : 1 + i / 30).in_plummer_sphere()};
       }},
      {"cubic_lattice", lattice(3)},
      {"square_lattice", lattice(2)},
      {"row", lattice(1)},
  };
  return all;
}

}  // namespace

const std::vector<std::string>& mass_model_names() {
  static const std::vector<std::string> names = [] {
    std::vector<std::string> keys;
    for (const auto& entry : recipes()) keys.push_back(entry.first);
    return keys;
  }();
  return names;
}

Cluster mass_model(const std::string& name, std::int64_t n, std::uint64_t seed) {
  const Recipe& recipe = recipes().at(name);
  if (name == "cubic_lattice") n = lattice_side(n, 3) * lattice_side(n, 3) * lattice_side(n, 3);
  if (name == "square_lattice") n = lattice_side(n, 2) * lattice_side(n, 2);
  Dice dice(seed);
  Cluster cluster;
  for (std::int64_t i = 0; i < n; ++i) {
    const Star star = recipe(dice, i, n);
    cluster.masses.push_back(star.weight / static_cast<double>(n));
    cluster.positions.push_back(star.position);
    const auto other = std::uniform_int_distribution<std::int64_t>(0, i)(dice.engine());
    std::swap(cluster.masses.back(), cluster.masses[other]);
    std::swap(cluster.positions.back(), cluster.positions[other]);
  }
  cluster.velocities.resize(n);
  return cluster;
}

ErrorSpread relative_errors(const std::vector<double>& found, const std::vector<double>& exact, int width) {
  if (found.size() != exact.size() || exact.empty()) detail::fail("relative_errors: the sizes differ, or are zero");
  const auto quantile = [](std::vector<double> values, double share) {
    const auto place = values.begin() + static_cast<std::ptrdiff_t>(share * static_cast<double>(values.size() - 1));
    std::nth_element(values.begin(), place, values.end());
    return *place;
  };
  std::vector<double> sizes(exact.size() / width), errors(sizes.size());
  for (std::size_t k = 0; k < exact.size(); ++k) {
    sizes[k / width] = std::hypot(sizes[k / width], exact[k]);
    errors[k / width] = std::hypot(errors[k / width], found[k] - exact[k]);
  }
  const double least = width > 1 ? 0.01 * quantile(sizes, 0.5) : 0;
  double squares = 0;
  for (std::size_t i = 0; i < errors.size(); ++i) {
    if (errors[i] != 0) errors[i] /= std::max(sizes[i], least);
    squares += errors[i] * errors[i];
  }
  if (std::isnan(squares)) return {squares, squares};
  return {std::sqrt(squares / static_cast<double>(errors.size())), quantile(errors, 0.99)};
}

}  // namespace potentia::support
