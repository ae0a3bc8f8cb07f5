#include <support/problems.hpp>

#include <algorithm>
#include <cmath>
#include <random>

namespace potentia::support {
namespace {

using detail::pi;

double fade(const TightBinding& model, double r) {
  const double t = std::clamp((r - model.fade_start) / (model.cutoff - model.fade_start), 0.0, 1.0);
  return 1 - t * t * t * (10 - 15 * t + 6 * t * t);
}

template <class Function>
std::vector<double> sample(int points, double step, const Function& function) {
  std::vector<double> values(points);
  for (int k = 0; k < points; ++k) values[k] = function(k * step);
  return values;
}

Vec3 normal_vector(std::mt19937_64& random) {
  std::normal_distribution<double> normal;
  return {normal(random), normal(random), normal(random)};
}

Vec3 with_length(const Vec3& v, double length) { return detail::scaled(v, length / detail::norm(v)); }

double gaussian_norm(int l, double sigma) { return std::sqrt(2 / (std::tgamma(l + 1.5) * std::pow(sigma, 2 * l + 3))); }

}  // namespace

double TightBinding::pair(double r) const { return 2 * a * std::exp(-p * (r / r0 - 1)) * fade(*this, r); }
double TightBinding::density(double r) const { return xi * xi * std::exp(-2 * q * (r / r0 - 1)) * fade(*this, r); }

double TightBinding::fcc_energy(double lattice_constant) const {
  const int reach = static_cast<int>(2 * cutoff / lattice_constant);
  double pairs = 0;
  double rho = 0;
  for (int i = -reach; i <= reach; ++i)
    for (int j = -reach; j <= reach; ++j)
      for (int k = -reach; k <= reach; ++k) {
        const double r = lattice_constant / 2 * std::sqrt(i * i + j * j + k * k);
        if ((i + j + k) % 2 != 0 || r == 0) continue;
        pairs += pair(r) / 2;
        rho += density(r);
      }
  return pairs - std::sqrt(rho);
}

EamPotential TightBinding::tabulate(const std::vector<std::string>& elements, int points) const {
  constexpr double rho_max = 120;
  EamPotential potential{{}, cutoff / (points - 1), rho_max / (points - 1), cutoff, rho_max};
  const auto n = static_cast<int>(elements.size());
  for (int i = 0; i < n; ++i) {
    const auto embedding = [&](double rho) { return -(1 + 0.05 * i) * std::sqrt(rho); };
    EamElement element{elements[i], 63.546 - 5 * i, sample(points, potential.drho, embedding), {}, {}};
    for (int j = 0; j < n; ++j) {
      element.density.push_back(
          sample(points, potential.dr, [&](double r) { return (1 + 0.1 * i - 0.04 * j) * density(r); }));
      element.pair.push_back(
          sample(points, potential.dr, [&](double r) { return (1 + 0.03 * (i + j + i * j)) * r * pair(r); }));
    }
    potential.elements.push_back(element);
  }
  return potential;
}

double dipole_function(int a, int b, double r, double cutoff) {
  return (0.6 - 0.25 * (a + b)) * std::pow(std::fmax(1 - r / cutoff, 0), 4);
}

double quadrupole_function(int a, int b, double r, double cutoff) {
  return (0.3 + 0.1 * (a + b + a * b)) * std::cos(r) * std::pow(std::fmax(1 - r / cutoff, 0), 4);
}

EamPotential with_angular_terms(EamPotential potential) {
  const auto n = static_cast<int>(potential.elements.size());
  const auto table = [&](auto function, int a, int b) {
    return sample(static_cast<int>(potential.elements[0].pair[0].size()), potential.dr,
                  [&](double r) { return function(a, b, r, potential.cutoff); });
  };
  for (int a = 0; a < n; ++a)
    for (int b = 0; b < n; ++b) {
      potential.elements[a].dipole.push_back(table(dipole_function, a, b));
      potential.elements[a].quadrupole.push_back(table(quadrupole_function, a, b));
    }
  return potential;
}

MeamPotential made_up_meam(const std::vector<std::string>& elements) {
  MeamPotential potential;
  potential.erose_form = potential.ialloy = 2;
  potential.augt1 = false;
  potential.emb_lin_neg = potential.bkgd_dyn = true;
  const int count = static_cast<int>(elements.size());
  for (int a = 0; a < count; ++a) {
    const double more = 1 + 0.04 * a, less = 1 - 0.01 * a;
    const MeamReference crystal{
        MeamLattice::fcc, 3.5 * more, 3.6 / std::sqrt(2.0) * less, 5.1 * less, 0.04, 0.04, true, false};
    potential.elements.push_back({elements[a],
                                  63.5 * less,
                                  29 - a,
                                  crystal,
                                  0.9 * more,
                                  {3.9 * less, 2.1 * more, 5.5 * less, 2.3 * more},
                                  {2.6 * more, 3.1 * less, 2.2 * more},
                                  more,
                                  3});
  }
  for (int a = 0; a < count; ++a)
    for (int b = a; b < count; ++b) {
      if (a < b)
        potential.alloys[{a, b}] = {
            MeamLattice::b2, 3.45 + 0.07 * (a + b), 2.48 - 0.01 * (a + b), 5, 0.04, 0.04, true, false};
      for (int k = 0; k < count; ++k) potential.screening[{a, b, k}] = {1.2 - 0.02 * (a + b) - 0.03 * k, 2.8};
    }
  return potential;
}

Structure fcc(int cells, double lattice_constant, const std::vector<std::string>& elements) {
  Structure crystal;
  const double edge = cells * lattice_constant;
  crystal.cell = {{{{edge, 0, 0}, {0, edge, 0}, {0, 0, edge}}}, {true, true, true}};
  crystal.type_names = elements;
  std::mt19937_64 random(1);
  for (int k = 0; k < 2 * cells; ++k)
    for (int j = 0; j < 2 * cells; ++j)
      for (int i = (j + k) % 2; i < 2 * cells; i += 2) {
        crystal.positions.push_back(detail::scaled({1.0 * i, 1.0 * j, 1.0 * k}, lattice_constant / 2));
        crystal.types.push_back(static_cast<int>(random() % elements.size()));
      }
  return crystal;
}

void rattle(Structure& structure, double sigma, std::uint64_t seed) {
  std::mt19937_64 random(seed);
  for (Vec3& position : structure.positions)
    position = detail::combine({1, sigma, 0}, {position, normal_vector(random), {}});
}

Cluster plummer(std::int64_t n, std::uint64_t seed) {
  std::mt19937_64 random(seed);
  std::uniform_real_distribution<double> enclosed(0, 0.999);
  Cluster cluster{std::vector<double>(n, 1 / static_cast<double>(n)), {}, {}};
  for (std::int64_t i = 0; i < n; ++i) {
    const double r = 1 / std::sqrt(std::pow(enclosed(random), -2.0 / 3) - 1);
    cluster.positions.push_back(with_length(normal_vector(random), r));
    cluster.velocities.push_back(detail::scaled(normal_vector(random), 1 / std::sqrt(6 * std::hypot(1, r))));
  }
  return cluster;
}

Cluster plummer_in_equilibrium(std::int64_t n, std::uint64_t seed) {
  std::mt19937_64 random(seed);
  std::uniform_real_distribution<double> uniform;
  const double radius = 3 * detail::pi / 16, mass = 1 / static_cast<double>(n);
  Cluster cluster{std::vector<double>(n, mass), {}, {}};
  for (std::int64_t i = 0; i < n; ++i) {
    const double r = radius / std::sqrt(std::pow(0.99 * (1 - uniform(random)), -2.0 / 3) - 1);
    // The share q of the escape speed has the density q^2 (1 - q^2)^3.5, which stays below 0.1.
    double q = uniform(random);
    while (0.1 * uniform(random) > q * q * std::pow(1 - q * q, 3.5)) q = uniform(random);
    cluster.positions.push_back(with_length(normal_vector(random), r));
    cluster.velocities.push_back(with_length(normal_vector(random), q * std::sqrt(2 / std::hypot(radius, r))));
  }
  for (std::vector<Vec3>* vectors : {&cluster.positions, &cluster.velocities})
    for (int c = 0; c < 3; ++c) {
      double mean = 0;
      for (const Vec3& vector : *vectors) mean += mass * vector[c];
      for (Vec3& vector : *vectors) vector[c] -= mean;
    }
  return cluster;
}

Cluster hard_clusters(std::int64_t n, std::uint64_t seed) {
  Cluster cluster = plummer(n, seed);
  std::mt19937_64 random(seed + 1);
  std::uniform_real_distribution<double> uniform;
  for (std::int64_t i = 0; i < n; ++i) {
    cluster.masses[i] *= std::pow(1e-4 + uniform(random), -1 / 1.3);
    if (uniform(random) < 0.3) cluster.positions[i][1] += 1e4;
    if (i % 20 != 1) continue;
    const double width = std::pow(10, -9 + 3 * uniform(random));
    const double speed = std::sqrt((cluster.masses[i] + cluster.masses[i - 1]) / width);
    cluster.positions[i] =
        detail::combine({1, 1, 0}, {cluster.positions[i - 1], with_length(normal_vector(random), width), {}});
    cluster.velocities[i] = with_length(normal_vector(random), speed);
  }
  return cluster;
}

double direct_potential(const Cluster& cluster, std::int64_t i) {
  long double sum = 0;
  for (std::size_t j = 0; j < cluster.masses.size(); ++j) {
    const Vec3 d = detail::combine({1, -1, 0}, {cluster.positions[j], cluster.positions[i], {}});
    if (d != Vec3{}) sum -= cluster.masses[j] / std::sqrt(detail::dot(d, d));
  }
  return static_cast<double>(sum);
}

std::vector<double> exponential_grid(double first, double last, int points) {
  return sample(points, std::log(last / first) / (points - 1), [&](double t) { return first * std::exp(t); });
}

double hydrogen(int n, int l, double r) {
  const double x = 2 * r / n;
  double before = 0;
  double laguerre = 1;
  for (int k = 0; k < n - l - 1; ++k) {
    const double next = ((2 * k + 2 * l + 2 - x) * laguerre - (k + 2 * l + 1) * before) / (k + 1);
    before = laguerre;
    laguerre = next;
  }
  return 2.0 / (n * n) * std::sqrt(std::tgamma(n - l) / std::tgamma(n + l + 1)) * std::pow(x, l) * std::exp(-x / 2) *
         laguerre;
}

Pseudopotential gaussian_projectors(const std::vector<int>& ls, double sigma) {
  constexpr int points = 1201;
  const double step = 12 * sigma / (points - 1);
  Pseudopotential species{"X", sample(points, step, [](double r) { return r; }), {}, {}, {}};
  for (std::size_t i = 0; i < ls.size(); ++i) {
    const int l = ls[i];
    species.projectors.push_back({l, sample(points, step, [&](double r) {
                                    return gaussian_norm(l, sigma) * std::pow(r, l + 1) *
                                           std::exp(-r * r / (2 * sigma * sigma));
                                  })});
    for (std::size_t j = 0; j < ls.size(); ++j) {
      species.d.push_back(std::cos(static_cast<double>(i * j + i + j)));
      species.q.push_back(0.3 * std::sin(static_cast<double>(1 + i + j)));
    }
  }
  return species;
}

Pseudopotential gaussian_ultrasoft(const std::vector<int>& ls, double sigma) {
  Pseudopotential species = gaussian_projectors(ls, sigma);
  const auto on_mesh = [&](const auto& function) {
    return sample(static_cast<int>(species.mesh.size()), species.mesh[1], function);
  };
  species.rab = on_mesh([&](double /*r*/) { return species.mesh[1]; });
  for (int i = 0; i < static_cast<int>(ls.size()); ++i)
    for (int j = i; j < static_cast<int>(ls.size()); ++j)
      for (int l = std::abs(ls[i] - ls[j]); l <= ls[i] + ls[j]; l += 2) {
        const double width = sigma * (0.6 + 0.1 * std::sin(1 + i + 7 * j + 3 * l)), height = std::cos(i + 2 * j + l);
        species.charges.push_back({i, j, l, on_mesh([&](double r) {
                                     return height * std::pow(r / width, l + 2) * std::exp(-r * r / (width * width)) /
                                            std::tgamma(l / 2. + 1.5);
                                   })});
      }
  const auto gaussian = [&](double r) {
    return std::exp(-r * r / (sigma * sigma)) / std::pow(pi * sigma * sigma, 1.5);
  };
  species.valence = 4;
  species.local_potential =
      on_mesh([&](double r) { return r > 0 ? -4 * std::erf(r / sigma) / r : -8 / (sigma * std::sqrt(pi)); });
  species.core_density = on_mesh(gaussian);
  species.atomic_density = on_mesh([&](double r) { return 4 * 4 * pi * r * r * gaussian(r); });
  return species;
}

double gaussian_transform(int l, double sigma, double q) {
  return gaussian_norm(l, sigma) * std::sqrt(pi / 2) * std::pow(sigma, 2 * l + 3) * std::pow(q, l) *
         std::exp(-q * q * sigma * sigma / 2);
}

std::vector<double> random_values(std::size_t count, std::uint64_t seed) {
  std::mt19937_64 random(seed);
  std::uniform_real_distribution<double> uniform(-1, 1);
  std::vector<double> values(count);
  for (double& value : values) value = uniform(random);
  return values;
}

}  // namespace potentia::support
