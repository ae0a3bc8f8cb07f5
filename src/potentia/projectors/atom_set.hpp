// The part of the non-local operator that knows no G-vectors: the atoms' rows, positions and matrices.
#pragma once

#include <potentia/projectors/geometry.hpp>
#include <potentia/projectors/tables.hpp>

namespace potentia::detail::projectors {

template <class Exec>
struct AtomSet {
  using Matrices = typename Projectors<Exec>::Matrices;

  /// What is kept for D, and for Q.
  struct MatrixKind {
    const char* name;
    SpeciesMatrix of_species;
    Buffer<Exec, double> own{"potentia::projectors::matrices"};
    Buffer<Exec, ComplexDouble> spin_blocks{"potentia::projectors::spin_blocks"};
  };

  std::shared_ptr<const ProjectorTablesState<Exec>> tables;
  ProjectorOptions options;
  std::vector<int> species;
  std::vector<Index> first_rows{0};
  Index widest = 0;          // the most rows of one atom
  bool has_overlap = false;  // whether any atom has a Q
  double volume = 0;
  Matrix reciprocal;

  Buffer<Exec, AtomRows> atoms{"potentia::projectors::atoms"};
  Buffer<Exec, int> atom_of_row{"potentia::projectors::atom_of_row"};
  Buffer<Exec, double> positions{"potentia::projectors::positions"};
  MatrixKind d{"d", &SpeciesRows::d}, q{"q", &SpeciesRows::q};

  Index atom_count() const { return atoms.size(); }
  int spins() const { return options.spinors ? 2 : 1; }
  Couplings couplings() const { return {*atoms, *tables->rows, *tables->couplings}; }

  void set_atoms(const Exec& exec, const ProjectorAtoms& given) {
    check_atoms("Projectors", given, tables->species.size());
    volume = std::abs(determinant(given.cell));
    reciprocal = reciprocal_of(given.cell);
    species = given.species;
    std::vector<AtomRows> rows;
    std::vector<int> owners;
    for (std::size_t a = 0; a < species.size(); ++a) {
      const SpeciesRows& type = tables->species[species[a]];
      if (type.has_spin_orbit && !options.spinors)
        fail("potentia::Projectors: species ", species[a], " (", type.element,
             ") has spin-orbit coupling, which needs ",
             "spinors; ask for them, or use a scalar-relativistic pseudopotential");
      rows.push_back({type.count, static_cast<int>(first_rows.back()), type.first});
      first_rows.push_back(first_rows.back() + type.count);
      widest = greater<Index>(widest, type.count);
      has_overlap = has_overlap || std::any_of(type.q.begin(), type.q.end(), [](double value) { return value != 0; });
      owners.insert(owners.end(), type.count, static_cast<int>(a));
    }
    atoms.assign(exec, rows);
    atom_of_row.assign(exec, owners);
    set_positions(exec, given.positions);
  }

  void set_positions(const Exec& exec, const std::vector<Vec3>& given) {
    check_positions("Projectors", given, species.size());
    std::vector<double> flat;
    for (const Vec3& position : given) flat.insert(flat.end(), position.begin(), position.end());
    positions.assign(exec, flat);
  }

  std::vector<RowLabel> row_labels() const {
    std::vector<RowLabel> labels;
    for (std::size_t a = 0; a < species.size(); ++a) {
      const SpeciesRows& type = tables->species[species[a]];
      const TypeRow* rows = tables->host_rows.data() + type.first;
      for (int i = 0; i < type.count; ++i)
        labels.push_back({static_cast<int>(a), rows[i].function - rows[0].function, rows[i].l, rows[i].m});
    }
    return labels;
  }

  auto species_matrices(const Exec& exec, MatrixKind& kind) {
    if (kind.own.size() != atom_count() * widest * widest)
      kind.own.assign(exec, per_atom(tables->species, species, widest, kind.of_species));
    return kind.own.template as<double***>(atom_count(), widest, widest);
  }

  template <class View>
  void require_matrices(const char* function, const char* name, const View& view, Index count) const {
    require_shape(function, name, view, {count, greater(widest, length(view, 1)), greater(widest, length(view, 2))});
  }

  /// The caller's matrices or else the species' own, checked, and as spin blocks if there are spinors.
  AtomMatrices matrices(const Exec& exec, const char* function, MatrixKind& kind, const Matrices& given) {
    const AtomMatrices chosen = given ? *given : *Matrices(species_matrices(exec, kind));
    const bool are_blocks = options.spinors && length(chosen) == 4 * atom_count();
    require_matrices(function, kind.name, chosen, atom_count() * (are_blocks ? 4 : 1));
    if (options.gamma_half_sphere && !chosen.is_narrow)
      fail("potentia::", function, ": on a half sphere ", kind.name, " must be real");
    if (are_blocks || !options.spinors) return chosen;
    kind.spin_blocks.resize(exec, 4 * atom_count() * widest * widest);
    const auto blocks = kind.spin_blocks.template as<ComplexDouble***>(4 * atom_count(), widest, widest);
    build(exec, {couplings(), {chosen}, 1, to_array<Exec, ComplexDouble***>(blocks)});
    return *Matrices(blocks);
  }

  void spin_blocks(const Exec& exec, const Array<const double****>& parts,
                   const Array<ComplexDouble***>& blocks) const {
    const char* function = "Projectors::spin_blocks";
    if (length(parts) != 1 && length(parts) != 4)
      fail("potentia::", function, ": d has ", length(parts), " components, expected 1 or 4");
    require_matrices(function, "blocks", blocks, 4 * atom_count());
    BuildSpinBlocks kernel{couplings(), {}, static_cast<int>(length(parts)), blocks};
    for (int c = 0; c < kernel.count; ++c) {
      kernel.components[c] = *Matrices(Kokkos::subview(parts, c, Kokkos::ALL, Kokkos::ALL, Kokkos::ALL));
      require_matrices(function, "d", kernel.components[c], atom_count());
    }
    build(exec, kernel);
  }

  static void build(const Exec& exec, const BuildSpinBlocks& kernel) {
    for_each("potentia::projectors::spin_blocks", exec, static_cast<Index>(kernel.blocks.size()), kernel);
  }
};

}  // namespace potentia::detail::projectors
