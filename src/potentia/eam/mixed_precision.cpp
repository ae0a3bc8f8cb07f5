#include <potentia/eam/mixed_precision.hpp>

#include <potentia/eam/models/choice.hpp>
#include <potentia/eam/table_storage.hpp>

#include <algorithm>

namespace potentia::detail::eam {
namespace {

constexpr double force_bound = 1e-4;      // times the largest force, or 1 eV/angstrom
constexpr double distance_error = 1e-7;   // relative
constexpr double closest_approach = 0.8;  // of the nearest-neighbour distance

/// The table's point at or below x, or its last.
double value_near(const std::vector<double>& table, double step, double x) {
  return table[static_cast<std::size_t>(std::clamp(x / step, 0.0, table.size() - 1.0))];
}

/// Where an element's atoms usually are: in the fcc crystal of the lowest energy.
struct Bulk {
  double spacing;          // of nearest neighbours
  double embedding_slope;  // |F'|
};

Bulk bulk_of(const EamPotential& potential, std::size_t a) {
  const EamElement& element = potential.elements[a];
  constexpr int atoms_in_shell[] = {12, 6, 24, 12, 24, 8, 48, 6, 36, 24, 24, 24, 72, 0, 48, 12};
  Bulk best{potential.cutoff / 2, 0};
  double lowest = 0;
  // From outside in, and only up to the first wall: tables often hold nonsense at short range.
  for (int step = 200; step > 40; --step) {
    const double spacing = potential.cutoff * step / 200;
    double rho = 0, energy = 0;
    for (int shell = 1; shell <= 16 && spacing * std::sqrt(shell) < potential.cutoff; ++shell) {
      const double r = spacing * std::sqrt(shell);
      rho += atoms_in_shell[shell - 1] * value_near(element.density[a], potential.dr, r);
      energy += atoms_in_shell[shell - 1] * value_near(element.pair[a], potential.dr, r) / (2 * r);
    }
    if (!is_finite(rho) || rho > potential.rho_max) break;
    const double below = value_near(element.embedding, potential.drho, rho);
    energy += below - element.embedding[0];
    if (energy > lowest + 1 && lowest < -0.5) break;
    if (!(energy < lowest)) continue;
    lowest = energy;
    best = {spacing,
            std::abs(value_near(element.embedding, potential.drho, rho + potential.drho) - below) / potential.drho};
  }
  return best;
}

struct Roughness {
  double error = 0;  // of a force, over the larger of that force and 1
  double r = 0;
};

/// The worst place from r_min on, for a table whose slope times weight(r) is a force.
template <class Weight>
Roughness roughness(const EamPotential& potential, const std::vector<double>& table, double r_min,
                    const Weight& weight) {
  const std::vector<Cubic> cubics = hermite_cubics(table);
  const double h = potential.dr;
  Roughness worst;
  for (std::size_t k = 0; k < cubics.size(); ++k) {
    const double r = (static_cast<double>(k) + 0.5) * h;
    if (r < r_min || r > potential.cutoff) continue;
    const Cubic& c = cubics[k];
    const double curvature = std::max(std::abs(2 * c[2]), std::abs(2 * c[2] + 6 * c[3])) / (h * h);
    const double force = weight(r) * std::abs(c[1] + c[2] + c[3]) / h;
    const double error = distance_error * r * weight(r) * curvature / std::max(force, 1.0);
    if (error > worst.error) worst = {error, r};
  }
  return worst;
}

}  // namespace

std::optional<std::string> describe_rough_table(const EamPotential& potential,
                                                const std::vector<std::string>& elements) {
  std::vector<std::pair<std::size_t, Bulk>> used;
  for (std::size_t a = 0; a < potential.elements.size(); ++a)
    if (std::find(elements.begin(), elements.end(), potential.elements[a].name) != elements.end())
      used.emplace_back(a, bulk_of(potential, a));

  Roughness worst;
  std::string place;
  for (const auto& giver : used)
    for (const auto& receiver : used) {
      const EamElement& element = potential.elements[giver.first];
      const auto examine = [&](const char* kind, const std::vector<std::vector<double>>& tables, const auto& weight) {
        if (tables.empty()) return;
        const double r_min = closest_approach * (giver.second.spacing + receiver.second.spacing) / 2;
        const Roughness found = roughness(potential, tables[receiver.first], r_min, weight);
        if (found.error <= worst.error) return;
        worst = found;
        place = concatenate(kind, " table of ", element.name, "-", potential.elements[receiver.first].name);
      };
      examine("pair", element.pair, [](double r) { return 1 / r; });
      examine("density", element.density, [&](double) { return 2 * receiver.second.embedding_slope; });
      // Dipoles and quadrupoles reach about 0.1 eV^(1/2) near defects.
      examine("dipole", element.dipole, [](double r) { return 0.1 * r; });
      examine("quadrupole", element.quadrupole, [](double r) { return 0.1 * r * r; });
    }
  if (worst.error <= force_bound) return {};
  return concatenate("the ", place, " has a step or is ragged at r = ", worst.r,
                     " angstrom, where mixed precision cannot keep forces within ", force_bound,
                     "; double precision is used instead");
}

}  // namespace potentia::detail::eam

std::optional<std::string> potentia::mixed_precision_warning(const EamPotential& potential,
                                                             const std::vector<std::string>& elements) {
  detail::eam::with_model(potential, [&](auto model) { detail::eam::check_potential<decltype(model)>(potential); });
  return detail::eam::describe_rough_table(potential, elements);
}
