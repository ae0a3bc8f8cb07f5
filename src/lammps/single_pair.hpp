// One pair or one atom at a time on the host, as LAMMPS's eam gives them to compute group/group, fix sgcmc and others.
// The formulas are the pair model's.
#pragma once

#include <lammps/eam_coefficients.hpp>
#include <potentia/eam/models/embedded_atom.hpp>

#include <lmptype.h>

namespace potentia::lammps {

class SinglePair {
 public:
  explicit SinglePair(const TypeTables& tables)
      : element_(tables.element),
        in_r_(tables.potential.dr, tables.potential.elements[0].pair[0].size()),
        in_rho_(tables.potential.drho, tables.potential.elements[0].embedding.size()),
        rho_max_(tables.potential.rho_max),
        cutoff2_(tables.potential.cutoff * tables.potential.cutoff) {
    for (const EamElement& element : tables.potential.elements) {
      Splines& splines = splines_.emplace_back();
      splines.embedding = detail::hermite_cubics(element.embedding);
      for (const auto& table : element.density) splines.density.push_back(detail::hermite_cubics(table));
      for (const auto& table : element.pair) splines.pair.push_back(detail::hermite_cubics(table));
    }
  }

  double embedding_energy(int type, double density) const {
    double slope = 0;
    return Model::embed(embedding_of(type), 0, &density, &slope);
  }

  /// An atom's energy from its row of a full list. As in LAMMPS, F is flat past its table here.
  double atomic_energy(int atom, const double* const* x, const int* types, const int* row, int count) const {
    double density = 0, pair_energy = 0, slope = 0;
    for (int k = 0; k < count; ++k) {
      const int other = row[k] & NEIGHMASK;
      const Vec3 d{x[other][0] - x[atom][0], x[other][1] - x[atom][1], x[other][2] - x[atom][2]};
      const double r2 = detail::dot(d, d);
      if (r2 >= cutoff2_) continue;
      const Terms pair = terms({types[atom], types[other]}, std::sqrt(r2));
      density += pair.value[detail::eam::density_received];
      pair_energy += pair.value[detail::eam::pair_energy];
    }
    return embedding_of(types[atom])(0, density, slope) + pair_energy / 2;
  }

  struct Result {
    double energy, force_over_r;
  };

  /// `slopes` are F' of the two atoms. `share` is the part of the first atom's embedding energy that LAMMPS counts to
  /// this pair. LAMMPS also lets it into the force, and so does this.
  Result operator()(const std::array<int, 2>& types, const std::array<double, 2>& slopes, double share,
                    double r) const {
    const Terms pair = terms(types, r);
    const detail::Quad<double> own(0, 0, 0, slopes[0]), other(0, 0, 0, slopes[1]);
    return {share + pair.value[detail::eam::pair_energy],
            share / (r * r) - Model::central_force(pair, &own, &other)[0]};
  }

 private:
  using Model = detail::eam::EmbeddedAtom;
  using Terms = detail::eam::PairTerms<double, detail::eam::function_count<Model>>;
  using Cubic = detail::Cubic;
  using Cubics = std::vector<Cubic>;
  struct Splines {
    Cubics embedding;
    std::vector<Cubics> density, pair;
  };

  /// As the atom of the first type sees them.
  Terms terms(const std::array<int, 2>& types, double r) const {
    const int a = element_[types[0]], b = element_[types[1]];
    const Cubics* tables[] = {&splines_[a].density[b], &splines_[b].density[a], &splines_[a].pair[b]};
    double s = 0;
    const int interval = in_r_.locate(r, s);
    Terms pair{};
    for (int f = 0; f < detail::eam::function_count<Model>; ++f)
      detail::eam::evaluate_term(f, (*tables[f])[interval], s, 1 / r, in_r_.per_step, pair.value[f],
                                 pair.slope_over_r[f]);
    return pair;
  }

  detail::eam::Embedding embedding_of(int type) const {
    const Cubics& cubics = splines_[element_[type]].embedding;
    return {detail::Span<const Cubic>(cubics.data(), cubics.size()), in_rho_, rho_max_};
  }

  std::vector<int> element_;
  detail::TableGrid<double> in_r_, in_rho_;
  double rho_max_, cutoff2_;
  std::vector<Splines> splines_;
};

}  // namespace potentia::lammps
