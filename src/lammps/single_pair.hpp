// One pair's energy and force, as Pair::single() of LAMMPS's eam gives them to compute group/group and its like.
#pragma once

#include <lammps/coefficients.hpp>
#include <potentia/eam/models/embedded_atom.hpp>

namespace potentia::lammps {

class SinglePair {
 public:
  explicit SinglePair(const TypeTables& tables)
      : element_(tables.element),
        in_r_(tables.potential.dr, tables.potential.elements[0].pair[0].size()),
        in_rho_(tables.potential.drho, tables.potential.elements[0].embedding.size()),
        rho_max_(tables.potential.rho_max) {
    for (const EamElement& element : tables.potential.elements) {
      Splines& splines = splines_.emplace_back();
      splines.embedding = detail::eam::hermite_cubics(element.embedding);
      for (const auto& table : element.density) splines.density.push_back(detail::eam::hermite_cubics(table));
      for (const auto& table : element.pair) splines.pair.push_back(detail::eam::hermite_cubics(table));
    }
  }

  double embedding_energy(int type, double density) const {
    const Cubics& cubics = splines_[element_[type]].embedding;
    const detail::eam::Embedding embedding{detail::Span<const Cubic>(cubics.data(), cubics.size()), in_rho_, rho_max_};
    double slope = 0;
    return detail::eam::EmbeddedAtom::embed(embedding, 0, &density, &slope);
  }

  struct Result {
    double energy, force_over_r;
  };

  /// `slopes` are F' of the two atoms. `share` is the part of the first atom's embedding energy that LAMMPS counts to
  /// this pair. LAMMPS also lets it into the force, and so does this.
  Result operator()(const std::array<int, 2>& types, const std::array<double, 2>& slopes, double share,
                    double r) const {
    const int a = element_[types[0]], b = element_[types[1]];
    double s = 0;
    const int interval = in_r_.locate(r, s);
    double given = 0, received = 0, pair_slope = 0;  // slopes per step
    detail::eam::evaluate_cubic(splines_[a].density[b][interval], s, given);
    detail::eam::evaluate_cubic(splines_[b].density[a][interval], s, received);
    const double energy = share + detail::eam::evaluate_cubic(splines_[a].pair[b][interval], s, pair_slope) / r;
    const double slope = (slopes[0] * received + slopes[1] * given + pair_slope / r) * in_r_.per_step - energy / r;
    return {energy, -slope / r};
  }

 private:
  using Cubic = detail::eam::Cubic;
  using Cubics = std::vector<Cubic>;
  struct Splines {
    Cubics embedding;
    std::vector<Cubics> density, pair;
  };

  std::vector<int> element_;
  detail::eam::TableGrid<double> in_r_, in_rho_;
  double rho_max_;
  std::vector<Splines> splines_;
};

}  // namespace potentia::lammps
