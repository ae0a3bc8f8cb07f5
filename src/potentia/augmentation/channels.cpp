#include <potentia/augmentation/channels.hpp>

namespace potentia::detail::augmentation {
namespace {

using projectors::harmonic_norm;

/// The integrals of three real harmonics, by a rule that is exact for them: Gauss-Legendre in z and even steps in phi.
class GauntIntegrals {
 public:
  explicit GauntIntegrals(int largest_l) : values_(std::size_t{1} * (2 * largest_l + 1) * (2 * largest_l + 1)) {
    const int rings = 2 * largest_l + 1, spokes = 4 * largest_l + 1;
    for (int ring = 0; ring < rings; ++ring) {
      const auto [z, weight] = legendre_node(rings, ring);
      for (int spoke = 0; spoke < spokes; ++spoke) {
        const double phi = 2 * pi * spoke / spokes, radius = std::sqrt(1 - z * z);
        const projectors::Dual x{radius * std::cos(phi), 0}, y{radius * std::sin(phi), 0};
        weights_.push_back(weight * 2 * pi / spokes);
        for (int l = 0; l <= 2 * largest_l; ++l)
          for (int m = -l; m <= l; ++m)
            values_[index(l, m)].push_back(harmonic_norm(l, m) * projectors::real_harmonic(l, m, x, y, {z, 0}).value);
      }
    }
  }

  static int index(int l, int m) { return l * (l + 1) + m; }

  double operator()(int a, int b, int c) const {
    double sum = 0;
    for (std::size_t p = 0; p < weights_.size(); ++p)
      sum += weights_[p] * values_[a][p] * values_[b][p] * values_[c][p];
    return std::abs(sum) < 1e-12 ? 0 : sum;
  }

 private:
  /// Root i of the Legendre polynomial P_n, by Newton's method, and its weight.
  static std::pair<double, double> legendre_node(int n, int i) {
    double z = std::cos(pi * (i + 0.75) / (n + 0.5)), slope = 1;
    for (int step = 0; step < 8; ++step) {
      const auto polynomial = projectors::real_harmonic(n, 0, {}, {}, {z, 1});
      slope = polynomial.slope;
      z -= polynomial.value / slope;
    }
    return {z, 2 / ((1 - z * z) * slope * slope)};
  }

  std::vector<double> weights_;
  std::vector<std::vector<double>> values_;  // [harmonic][point]
};

void require_charges(const projectors::SpeciesCheck& check, const Pseudopotential& species) {
  if (species.charges.empty() && !species.projectors.empty()) check.require_whole_file();
  const bool has_integrals = std::any_of(species.q.begin(), species.q.end(), [](double q) { return q != 0; });
  check.require(!has_integrals || !species.charges.empty(), "it has q, but not the charges Q(r)");
  constexpr std::size_t most_charges = 2000;
  check.require(species.charges.size() <= most_charges, "it has ", species.charges.size(),
                " radial charges; the limit is ", most_charges);
  projectors::check_charges(check, species);
}

SparseMatrix transposed(const SparseMatrix& matrix, int columns) {
  std::vector<std::vector<SparseMatrix::Term>> rows(columns);
  for (int row = 0; row + 1 < static_cast<int>(matrix.starts.size()); ++row)
    for (int t = matrix.starts[row]; t < matrix.starts[row + 1]; ++t)
      rows[matrix.terms[t].column].push_back({row, matrix.terms[t].factor});
  SparseMatrix result;
  for (const auto& row : rows) {
    result.terms.insert(result.terms.end(), row.begin(), row.end());
    result.starts.push_back(static_cast<int>(result.terms.size()));
  }
  return result;
}

}  // namespace

Channels channels_of(const projectors::SpeciesCheck& check, const Pseudopotential& species) {
  require_charges(check, species);
  Channels channels;
  channels.radial = {&species, projectors::projector_points(species), 0, {}};
  std::vector<int> row_of_m0;  // for each radial projector
  int largest_l = 0;
  for (const RadialProjector& projector : species.projectors) {
    row_of_m0.push_back(channels.rows + projector.l);
    channels.rows += 2 * projector.l + 1;
    largest_l = greater(largest_l, projector.l);
  }

  std::vector<const RadialCharge*> charges;
  for (const RadialCharge& charge : species.charges)
    if (std::any_of(charge.r2_q.begin(), charge.r2_q.end(), [](double q) { return q != 0; }))
      charges.push_back(&charge);
  std::stable_sort(charges.begin(), charges.end(), [](const RadialCharge* a, const RadialCharge* b) {
    return std::pair(a->l % 2, a->l) < std::pair(b->l % 2, b->l);
  });

  const GauntIntegrals gaunt(largest_l);
  for (const RadialCharge* charge : charges) {
    const int l = charge->l, a = species.projectors[charge->first].l, b = species.projectors[charge->second].l;
    const double sign = l % 4 == 0 || l % 4 == 3 ? 1 : -1;
    channels.radial.functions.push_back({l, charge->r2_q});
    for (int m = -l; m <= l; ++m) {
      for (int ma = -a; ma <= a; ++ma)
        for (int mb = -b; mb <= b; ++mb) {
          const double integral =
              gaunt(GauntIntegrals::index(a, ma), GauntIntegrals::index(b, mb), GauntIntegrals::index(l, m));
          if (integral == 0) continue;
          const double factor = 4 * pi * sign * harmonic_norm(l, m) * integral;
          const int i = row_of_m0[charge->first] + ma, j = row_of_m0[charge->second] + mb;
          channels.by_channel.terms.push_back({i * channels.rows + j, factor});
          if (charge->first != charge->second) channels.by_channel.terms.push_back({j * channels.rows + i, factor});
        }
      channels.by_channel.starts.push_back(static_cast<int>(channels.by_channel.terms.size()));
    }
    channels.count += 2 * l + 1;
    if (l % 2 == 0) channels.even_count = channels.count;
  }
  channels.by_element = transposed(channels.by_channel, channels.rows * channels.rows);
  return channels;
}

}  // namespace potentia::detail::augmentation
