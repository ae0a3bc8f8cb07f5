// MEAM's pair function is what makes a reference structure follow its Rose curve, given the embedding energies of its
// sites. Second neighbours are taken out as in Lee and Baskes, Phys. Rev. B 62, 8564 (2000).
//
// Published potentials were fitted with LAMMPS's picture of each structure, so this keeps to that picture where it
// differs from the structure in space. The comments say where.
#pragma once

#include <potentia/meam/embedding.hpp>
#include <potentia/meam/lattices.hpp>

namespace potentia::detail::meam {

/// The limits for the pair i-j, in either order, and the third atom k.
MeamScreening screening_of(const MeamPotential& potential, int i, int j, int k);

/// For a potential that has passed check_potential(), and that outlives this. All indices count its elements.
class PairFunctions {
 public:
  explicit PairFunctions(const MeamPotential& potential);

  const EmbeddingTerms& embedding(int a) const { return embeddings_[a]; }
  /// phi, with the ZBL blend.
  double operator()(int a, int b, double r) const;

 private:
  /// What two elements a <= b need. Index 0 is for a site of a, and 1 for one of b.
  struct Pair {
    std::array<int, 2> elements;
    MeamReference reference;
    Angular shape;
    std::array<SecondShell, 2> second;
  };
  /// An atom of a reference structure.
  struct Site {
    double rho0;
    Angular squares;  // of the other partial densities
    Angular t;
  };
  using Sites = std::array<Site, 2>;

  Pair make_pair_of(int a, int b) const;
  EmbeddingTerms make_embedding(int a) const;
  const Pair& pair(int a, int b) const { return pairs_[a * potential_.elements.size() + b]; }

  double density(int a, int l, double r) const;
  Angular weights(int own, int neighbor) const;
  Site site_among(int own, int neighbor, int count, const Angular& shape, double r) const;
  Site majority_site_of_l12(int a, int b, double r) const;
  Sites sites(const Pair& pair, double r) const;
  double energy_at(int a, double rho) const;
  double energy_of(int a, const Site& site) const;

  double first_neighbor_form(const Pair& pair, double r) const;
  double first_neighbor_form_of_c11(const Pair& pair, double r) const;
  double series(const Pair& pair, const SecondShell& shell, double r) const;
  double second_neighbor_form(const Pair& pair, double r) const;

  const MeamPotential& potential_;
  std::vector<Pair> pairs_;
  std::vector<EmbeddingTerms> embeddings_;
};

}  // namespace potentia::detail::meam
