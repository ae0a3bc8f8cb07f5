// Random Hamiltonians on small grids, and their products by a plain loop over the definition.
#pragma once

#include <potentia/grid.hpp>

#include "testing.hpp"

namespace potentia::test {

using GridShape = std::array<Index, 3>;
using GridComplex = Kokkos::complex<double>;

inline constexpr Mat3 box_steps{{{0.5, 0, 0}, {0, 0.45, 0}, {0, 0, 0.55}}};
inline constexpr Mat3 fcc_steps{{{0, 0.35, 0.35}, {0.35, 0, 0.35}, {0.35, 0.35, 0}}};

/// Bands are complex, [band][x][y][z][2].
struct GridProblem {
  RealSpaceGrid grid;
  Vec3 k{}, strength{0.02, -0.03, 0.01}, origin{1, 2, 0.5};
  double kinetic = 0.5;
  Values potential;  // complex
  std::vector<ProjectorSphere> atoms;
  Values dh, d_overlap;
  static constexpr int width = 13;

  /// Its spheres overlap, cross every boundary and have 13, 0, 5 and 9 projectors.
  GridProblem(const GridShape& shape, const std::array<bool, 3>& periodic, int radius, bool is_skewed, bool absorbs)
      : grid{shape, is_skewed ? fcc_steps : box_steps, periodic, radius}, potential(random_values(2 * points(), 1)) {
    // An fcc grid's Laplacian takes its twelve nearest neighbours alike.
    for (const auto& step : {std::array{1, 0, 0}, {0, -1, 0}, {0, 0, 1}, {1, -1, 0}, {-1, 0, 1}, {0, 1, -1}})
      if (is_skewed) grid.directions.push_back({step, 0.25 / (0.35 * 0.35)});
    for (Index i = 0; i < points(); ++i) potential[2 * i + 1] = absorbs ? -std::abs(potential[2 * i + 1]) : 0;

    const int far[] = {int(shape[0]) - 1, int(shape[1]) - 1, int(shape[2]) - 1};
    add_atom(13, {0, 1, 0});
    add_atom(0, {1, 1, 1});
    add_atom(5, {1, 2, 1});
    add_atom(9, {far[0], far[1], far[2]});
    dh = symmetric_matrices(2, 0);
    d_overlap = symmetric_matrices(3, width);
  }

  Index points() const { return grid.shape[0] * grid.shape[1] * grid.shape[2]; }
  Values random_bands(Index bands, std::uint64_t seed) const { return random_values(2 * bands * points(), seed); }

  /// The points of a domain, of values with `parts` numbers for each point.
  Values part_of(const Values& values, const GridDomain& domain, int parts = 2) const {
    Values part;
    for (Index i = 0; i < Index(values.size()) / 2; ++i) {
      const GridShape at = coordinates(i % points());
      bool is_inside = true;
      for (int c = 0; c < 3; ++c)
        is_inside = is_inside && at[c] >= domain.begin[c] && at[c] < domain.begin[c] + domain.shape[c];
      if (is_inside) part.insert(part.end(), &values[2 * i], &values[2 * i] + parts);
    }
    return part;
  }

  template <class Exec>
  GridHamiltonian<Exec> make(const Exec& exec, const GridDomain& domain) const {
    GridHamiltonian<Exec> h(exec, grid, domain);
    const auto [nx, ny, nz] = domain.shape;
    h.set_k_point(k);
    h.set_kinetic_factor(kinetic);
    h.set_field(strength, origin);
    if (potential[1] != 0)
      h.set_potential(exec, upload_as<Exec, GridComplex>(part_of(potential, domain), nx, ny, nz));
    else
      h.set_potential(exec, upload_as<Exec, double>(part_of(potential, domain, 1), nx, ny, nz));
    h.set_projectors(exec, atoms);
    h.set_matrices(exec, upload<Exec>(dh.data(), atoms.size(), width, width),
                   upload<Exec>(d_overlap.data(), atoms.size(), width, width));
    return h;
  }
  template <class Exec>
  GridHamiltonian<Exec> make(const Exec& exec) const {
    return make(exec, {{}, grid.shape});
  }

  /// (s S + c H) psi
  Values product(double s, std::complex<double> c, const Values& psi) const {
    Values out(psi.size());
    for (std::size_t first = 0; first < psi.size(); first += 2 * points()) {
      const auto* from = reinterpret_cast<const Z*>(&psi[first]);
      auto* to = reinterpret_cast<Z*>(&out[first]);
      for (Index i = 0; i < points(); ++i) to[i] = s * from[i] + c * local_product(from, i);
      for (std::size_t atom = 0; atom < atoms.size(); ++atom) add_sphere(atom, s, c, from, to);
    }
    return out;
  }

 private:
  using Z = std::complex<double>;

  void add_atom(int projectors, const std::array<int, 3>& centre) {
    ProjectorSphere& atom = atoms.emplace_back(ProjectorSphere{projectors});
    for (int i = 0; i < 125; ++i) {
      const int x = i / 25 - 2, y = i / 5 % 5 - 2, z = i % 5 - 2;
      if (x * x + y * y + z * z <= 5) atom.points.push_back({centre[0] + x, centre[1] + y, centre[2] + z});
    }
    atom.values = random_values(atom.points.size() * projectors, 10 + atoms.size());
  }

  Values symmetric_matrices(std::uint64_t seed, double diagonal) const {
    Values m = random_values(atoms.size() * width * width, seed);
    for (std::size_t row = 0; row < atoms.size() * width; ++row)
      for (std::size_t j = 0, i = row % width; j <= i; ++j)
        m[row * width + j] = m[(row - i + j) * width + i] = 0.03 * (m[row * width + j] + (i == j ? diagonal : 0));
    return m;
  }

  GridShape coordinates(Index i) const {
    return {i / (grid.shape[1] * grid.shape[2]), i / grid.shape[2] % grid.shape[1], i % grid.shape[2]};
  }

  /// psi at any point is `phase` times psi at the stored point `index`.
  struct Image {
    Index index = 0;
    Z phase = 1;
  };
  Image image_of(const GridShape& at) const {
    Image image;
    for (int c = 0; c < 3; ++c) {
      const Index n = grid.shape[c], inside = (at[c] % n + n) % n, periods = (at[c] - inside) / n;
      if (periods != 0)
        image.phase *= grid.periodic[c] ? std::polar(1.0, 2 * detail::pi * k[c] * double(periods)) : 0.0;
      image.index = image.index * n + inside;
    }
    return image;
  }

  Z local_product(const Z* psi, Index i) const {
    // The central differences of orders 2 to 12.
    constexpr double second[6][7] = {{-2, 1},
                                     {-5. / 2, 4. / 3, -1. / 12},
                                     {-49. / 18, 3. / 2, -3. / 20, 1. / 90},
                                     {-205. / 72, 8. / 5, -1. / 5, 8. / 315, -1. / 560},
                                     {-5269. / 1800, 5. / 3, -5. / 21, 5. / 126, -5. / 1008, 1. / 3150},
                                     {-5369. / 1800, 12. / 7, -15. / 56, 10. / 189, -1. / 112, 2. / 1925, -1. / 16632}};
    const GridShape at = coordinates(i);
    const Vec3 r = detail::combine({double(at[0]), double(at[1]), double(at[2])}, grid.grid_vectors);
    Z sum =
        (Z(potential[2 * i], potential[2 * i + 1]) + detail::dot(strength, r) - detail::dot(strength, origin)) * psi[i];
    const auto add = [&](const std::array<int, 3>& step, double weight) {
      for (Index j = -grid.radius; j <= grid.radius; ++j) {
        const Image image = image_of({at[0] + j * step[0], at[1] + j * step[1], at[2] + j * step[2]});
        sum -= kinetic * weight * second[grid.radius - 1][std::abs(j)] * image.phase * psi[image.index];
      }
    };
    for (const auto& [step, weight] : grid.directions) add(step, weight);
    for (int c = 0; c < 3 && grid.directions.empty(); ++c)
      add({int(c == 0), int(c == 1), int(c == 2)}, std::pow(grid.grid_vectors[c][c], -2));
    return sum;
  }

  void add_sphere(std::size_t atom, double s, Z c, const Z* psi, Z* out) const {
    const ProjectorSphere& sphere = atoms[atom];
    const auto for_each_value = [&](int projector, const auto& use) {
      for (std::size_t i = 0; i < sphere.points.size(); ++i)
        use(image_of({sphere.points[i][0], sphere.points[i][1], sphere.points[i][2]}),
            sphere.values[i * sphere.projectors + projector]);
    };
    std::vector<Z> projections(sphere.projectors);
    const double volume = std::abs(detail::determinant(grid.grid_vectors));
    for (int j = 0; j < sphere.projectors; ++j)
      for_each_value(j, [&](const Image& at, double p) { projections[j] += volume * p * at.phase * psi[at.index]; });
    for (int i = 0; i < sphere.projectors; ++i) {
      Z coefficient = 0;
      for (std::size_t j = 0, at = (atom * width + i) * width; j < projections.size(); ++j)
        coefficient += (s * d_overlap[at + j] + c * dh[at + j]) * projections[j];
      for_each_value(i, [&](const Image& at, double p) { out[at.index] += std::conj(at.phase) * p * coefficient; });
    }
  }
};

template <class Exec, class T = GridComplex>
auto upload_bands(const Values& values, const GridShape& shape) {
  const Index bands = Index(values.size() * sizeof(double) / sizeof(T)) / (shape[0] * shape[1] * shape[2]);
  return upload_as<Exec, T>(values, bands, shape[0], shape[1], shape[2]);
}

}  // namespace potentia::test
