#include <potentia/meam/pair_function.hpp>

#include <potentia/meam/rose.hpp>

#include <algorithm>

namespace potentia::detail::meam {
namespace {

/// A density below this counts as none.
constexpr double least_density = 1e-14;

double squared(double x) { return x * x; }

/// Whether the first of two elements takes the place of silicon in c11, which is MoSi2.
bool leads_c11(const MeamElement& first) { return first.reference.lattice == MeamLattice::dia; }

/// The reference structure of the elements a < b, with the means in place of what is not set.
MeamReference mixed_reference(const MeamPotential& potential, int a, int b) {
  const auto given = potential.alloys.find({a, b});
  MeamReference alloy = given == potential.alloys.end() ? MeamReference{} : given->second;
  const MeamReference &first = potential.elements[a].reference, &second = potential.elements[b].reference;
  double share = 1. / 2;  // of the first element
  if (alloy.lattice == MeamLattice::l12) share = 3. / 4;
  if (alloy.lattice == MeamLattice::c11) share = leads_c11(potential.elements[a]) ? 2. / 3 : 1. / 3;
  if (alloy.energy == 0) alloy.energy = share * first.energy + (1 - share) * second.energy - alloy.delta;
  if (alloy.alpha == 0) alloy.alpha = (first.alpha + second.alpha) / 2;
  if (alloy.re == 0) alloy.re = (first.re + second.re) / 2;
  return alloy;
}

/// The repulsion of Ziegler, Biersack and Littmark, with the digits that LAMMPS's MEAM has. Those of its zbl differ.
double nuclear_repulsion(double z1, double z2, double r) {
  const double x = r * (std::pow(z1, 0.23) + std::pow(z2, 0.23)) / 0.4685;
  const double screening = 0.18175 * std::exp(-3.1998 * x) + 0.50986 * std::exp(-0.94229 * x) +
                           0.28022 * std::exp(-0.40290 * x) + 0.028171 * std::exp(-0.20162 * x);
  return r > 0 ? 14.3997 * z1 * z2 / r * screening : screening;
}

double dot(const double* a, const double* b) { return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]; }

}  // namespace

MeamScreening screening_of(const MeamPotential& potential, int i, int j, int k) {
  const auto given = potential.screening.find({std::min(i, j), std::max(i, j), k});
  return given == potential.screening.end() ? MeamScreening{} : given->second;
}

PairFunctions::PairFunctions(const MeamPotential& potential) : potential_(potential) {
  const int n = static_cast<int>(potential.elements.size());
  for (int a = 0; a < n; ++a)
    for (int b = 0; b < n; ++b) pairs_.push_back(make_pair_of(std::min(a, b), std::max(a, b)));
  for (int a = 0; a < n; ++a) embeddings_.push_back(make_embedding(a));
}

PairFunctions::Pair PairFunctions::make_pair_of(int a, int b) const {
  const MeamReference reference = a == b ? potential_.elements[a].reference : mixed_reference(potential_, a, b);
  // Second neighbours are of the same element, and atoms of the other stand between them.
  std::array<SecondShell, 2> second{second_shell(reference, screening_of(potential_, a, a, b)),
                                    second_shell(reference, screening_of(potential_, b, b, a))};
  // For l12's majority, LAMMPS takes two of each element. In space, a third of the pairs have four of their own.
  if (reference.lattice == MeamLattice::l12)
    second[0].count = 6 * squared(transmission(1, screening_of(potential_, a, a, a)) *
                                  transmission(1, screening_of(potential_, a, a, b)));
  return {{a, b}, reference, shape_factors(reference), second};
}

EmbeddingTerms PairFunctions::make_embedding(int a) const {
  const MeamElement& element = potential_.elements[a];
  const Pair& own = pair(a, a);
  const double z = facts_of(own.reference.lattice).neighbors;
  EmbeddingTerms terms{};
  terms.strength = element.embedding_scale * own.reference.energy;
  terms.ibar = element.ibar;
  for (int l = 0; l < 3; ++l) terms.t[l] = element.t[l], terms.shape[l] = own.shape[l] / (z * z);
  if (potential_.augt1) terms.t[0] += 3. / 5 * terms.t[2];
  terms.mixes_background = potential_.mixture_ref_t && element.ibar > 0;
  terms.background = z * element.density_scale;
  if (potential_.mixture_ref_t || potential_.bkgd_dyn) return terms;
  if (own.reference.second_neighbors)
    terms.background += own.second[0].count * density(a, 0, own.second[0].ratio * own.reference.re);
  if (element.ibar > 0)
    terms.background *= angular_factor(dot(terms.t, terms.shape), element.ibar, potential_.gsmooth_factor).value;
  return terms;
}

/// What an atom of element a gives to the partial density of order l.
double PairFunctions::density(int a, int l, double r) const {
  const MeamElement& element = potential_.elements[a];
  return element.density_scale * std::exp(-element.beta[l] * (r / element.reference.re - 1));
}

/// Of an atom whose first neighbours are all of one element. Its second neighbours have no say in them.
Angular PairFunctions::weights(int own, int neighbor) const {
  const double* t = embeddings_[potential_.ialloy == 2 ? own : neighbor].t;
  return {t[0], t[1], t[2]};
}

PairFunctions::Site PairFunctions::site_among(int own, int neighbor, int count, const Angular& shape, double r) const {
  Site site{count * density(neighbor, 0, r), {}, weights(own, neighbor)};
  for (int l = 0; l < 3; ++l)
    if (shape[l] != 0) site.squares[l] = shape[l] * squared(density(neighbor, l + 1, r));
  return site;
}

/// It has eight neighbours of its own element, and four of the other in a square.
PairFunctions::Site PairFunctions::majority_site_of_l12(int a, int b, double r) const {
  const double from_a = 8 * density(a, 0, r), from_b = 4 * density(b, 0, r);
  const Angular t_a = weights(a, a), t_b = weights(a, b);
  Site site{from_a + from_b, {0, 8. / 3 * squared(density(a, 2, r) - density(b, 2, r)), 0}, t_a};
  if (site.rho0 > 0)
    for (int l = 0; l < 3; ++l) site.t[l] = (from_a * t_a[l] + from_b * t_b[l]) / site.rho0;
  if (potential_.ialloy == 1) {
    site.squares[1] = 8. / 3 * squared(t_a[1] * density(a, 2, r) - t_b[1] * density(b, 2, r));
    if (const double norm = from_a * squared(t_a[1]) + from_b * squared(t_b[1]); norm > 0)
      site.squares[1] *= site.rho0 / norm;
  }
  return site;
}

/// In all but l12, every first neighbour is taken to be of the other element, even where no such crystal exists.
PairFunctions::Sites PairFunctions::sites(const Pair& pair, double r) const {
  const auto [a, b] = pair.elements;
  const MeamLattice lattice = pair.reference.lattice;
  const int z = facts_of(lattice).neighbors;
  Sites result{lattice == MeamLattice::l12   ? majority_site_of_l12(a, b, r)
               : lattice == MeamLattice::tri ? site_among(a, b, 1, dimer_shape, r)
                                             : site_among(a, b, z, pair.shape, r),
               lattice == MeamLattice::ch4 ? site_among(b, a, 1, dimer_shape, r) : site_among(b, a, z, pair.shape, r)};
  // Second neighbours add to rho_0 alone.
  if (pair.reference.second_neighbors)
    for (int s = 0; s < 2; ++s)
      result[s].rho0 += pair.second[s].count * density(pair.elements[s], 0, pair.second[s].ratio * r);
  return result;
}

double PairFunctions::energy_at(int a, double rho) const {
  return embedding_energy(rho, embeddings_[a].strength, potential_.emb_lin_neg).value;
}

double PairFunctions::energy_of(int a, const Site& site) const {
  const EmbeddingTerms& terms = embeddings_[a];
  const auto g = [&](double gamma) { return angular_factor(gamma, terms.ibar, potential_.gsmooth_factor).value; };
  const double gamma = site.rho0 < least_density ? 0 : dot(site.t.data(), site.squares.data()) / squared(site.rho0);
  const double background = terms.background * (terms.mixes_background ? g(dot(site.t.data(), terms.shape)) : 1);
  return energy_at(a, site.rho0 * g(gamma) / background);
}

/// The pair function if the first neighbours alone had one.
double PairFunctions::first_neighbor_form(const Pair& pair, double r) const {
  const MeamReference& reference = pair.reference;
  if (r == 0) return 0;
  if (reference.lattice == MeamLattice::c11) return first_neighbor_form_of_c11(pair, r);
  const int a = pair.elements[0], b = pair.elements[1];
  const Sites site = sites(pair, r);
  if (site[0].rho0 <= least_density && site[1].rho0 <= least_density) return 0;
  // What the pairs must give to each site's atom.
  const double rose = rose_energy(reference, potential_.erose_form, r);
  const double rest_a = rose - energy_of(a, site[0]), rest_b = rose - energy_of(b, site[1]);
  // The bond across the angle of an alloy, which is screened as if that were a right angle.
  const auto across = [&](int end, int centre) {
    if (a == b) return 0.0;
    return transmission(1, screening_of(potential_, end, end, centre)) *
           first_neighbor_form(this->pair(end, end), pair.second[0].ratio * r);
  };
  switch (reference.lattice) {
    case MeamLattice::l12: {
      // Four atoms have twelve bonds a-b and twelve a-a.
      const Pair& own = this->pair(a, a);
      MeamReference bent = own.reference;
      bent.theta = reference.theta;  // LAMMPS takes the alloy's angle here
      return (3 * rest_a + rest_b) / 12 - series(own, second_shell(bent, screening_of(potential_, a, a, a)), r);
    }
    case MeamLattice::ch4:
      return (rest_a + 4 * rest_b) / 4;
    case MeamLattice::tri:
      return (2 * rest_a + rest_b - across(a, b)) / 2;
    case MeamLattice::zig:
      return (rest_a + rest_b - across(a, b) - across(b, a)) / 2;
    default:
      return (rest_a + rest_b) / facts_of(reference.lattice).neighbors;
  }
}

/// MoSi2, with ten neighbours at one distance. LAMMPS takes G as a square root here, and divides by no background.
double PairFunctions::first_neighbor_form_of_c11(const Pair& pair, double r) const {
  const auto [a, b] = pair.elements;
  const int si = leads_c11(potential_.elements[a]) ? a : b, mo = a + b - si;
  std::array<double, 4> from_si{}, from_mo{};
  for (int l = 0; l < 4; ++l) from_si[l] = density(si, l, r), from_mo[l] = density(mo, l, r);
  if (from_si[0] <= least_density && from_mo[0] <= least_density) return 0;
  Angular t = weights(si, si);  // of both sites
  for (int l = 0; l < 3; ++l) t[l] = (from_si[0] * t[l] + from_mo[0] * weights(si, mo)[l]) / (from_si[0] + from_mo[0]);
  const Angular squares{squared(from_si[1] - from_mo[1]), squared(from_si[2] + from_mo[2]) / 6,
                        121. / 40 * squared(from_si[3] - from_mo[3])};
  const auto root = [](double square) { return std::sqrt(std::max(square, 0.0)); };  // t may be negative
  const double rho_si = root(squared(5 * (from_si[0] + from_mo[0])) + dot(t.data(), squares.data()));
  const double rho_mo = root(squared(10 * from_si[0]) + 2. / 3 * t[1] * squared(from_si[2]));
  const double rose = rose_energy(pair.reference, potential_.erose_form, r);
  return (3 * rose - 2 * energy_at(si, rho_si) - energy_at(mo, rho_mo)) / 10 -
         first_neighbor_form(this->pair(si, si), r) / 2;
}

/// Solves phi(r) + count / Z phi(ratio r) = first_neighbor_form(r), with the ten further terms that LAMMPS takes.
double PairFunctions::series(const Pair& pair, const SecondShell& shell, double r) const {
  const double factor = -shell.count / facts_of(pair.reference.lattice).neighbors;
  double sum = first_neighbor_form(pair, r), weight = 1;
  for (int n = 1; n <= 10 && factor != 0; ++n) {
    weight *= factor, r *= shell.ratio;
    const double term = weight * first_neighbor_form(pair, r);
    if (std::abs(term) < 1e-20) break;
    sum += term;
  }
  return sum;
}

double PairFunctions::second_neighbor_form(const Pair& pair, double r) const {
  const MeamLattice lattice = pair.reference.lattice;
  const bool is_l12 = lattice == MeamLattice::l12;
  // In the other lattices, LAMMPS gives an alloy's second neighbours the alloy's own pair function.
  if (!is_l12 && lattice != MeamLattice::b1 && lattice != MeamLattice::b2 && lattice != MeamLattice::dia)
    return series(pair, pair.second[0], r);
  double phi = first_neighbor_form(pair, r);
  for (int s = 0; s < 2; ++s) {
    if (pair.second[s].count == 0) continue;
    // This site's atoms for each bond a-b. The element's own function has its series even if its nn2 is off.
    const double atoms = (is_l12 && s == 0 ? 3.0 : 1.0) / facts_of(lattice).neighbors;
    const Pair& own = this->pair(pair.elements[s], pair.elements[s]);
    phi -= atoms * pair.second[s].count / 2 * series(own, own.second[0], pair.second[s].ratio * r);
  }
  return phi;
}

double PairFunctions::operator()(int a, int b, double r) const {
  const Pair& both = pair(a, b);
  // The repulsion takes over between a* = -1 and -3.
  const double share = both.reference.zbl ? smooth_rise((scaled_stretch(both.reference, r) + 3) / 2) : 1;
  double phi = 0;
  if (share > 0)
    phi = share * (both.reference.second_neighbors ? second_neighbor_form(both, r) : first_neighbor_form(both, r));
  if (share < 1)
    phi +=
        (1 - share) * nuclear_repulsion(potential_.elements[a].atomic_number, potential_.elements[b].atomic_number, r);
  return phi;
}

}  // namespace potentia::detail::meam
