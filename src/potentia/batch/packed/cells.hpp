// Many cells in a device's memory, with one neighbour list. An evaluation is a few launches, whatever their number.
#pragma once

#include <potentia/batch/packed/list.hpp>
#include <potentia/core/structure.hpp>
#include <potentia/forces/force_field.hpp>
#include <potentia/md/atoms.hpp>
#include <potentia/md/units.hpp>

#include <numeric>

namespace potentia::detail::batch {

/// What goes into PackedCells, on the host.
struct Part {
  std::vector<Index> places;  ///< Of its cells, in the caller's list.
  std::vector<Cell> cells;
  std::vector<int> sizes;
  std::vector<Vec3> positions;
  std::vector<int> types;  ///< The force field's.

  void add(const Structure& structure, const std::vector<int>& new_type) {
    cells.push_back(structure.cell);
    sizes.push_back(static_cast<int>(structure.positions.size()));
    positions.insert(positions.end(), structure.positions.begin(), structure.positions.end());
    for (const int type : structure.types) types.push_back(new_type[type]);
  }
};

template <class Exec>
class PackedCells {
 public:
  /// The field must last as long as these cells are used.
  void load(const Exec& exec, ForceField<Exec>& field, const Part& part, double skin) {
    const ProfilingRegion region("potentia::batch::load");
    field_ = &field, needs_ = field.needs();
    range_ = neighbors::range_of_list(needs_.reach, skin);
    const auto count = static_cast<Index>(part.cells.size()), atoms = static_cast<Index>(part.types.size());
    cells = part.cells;
    phases.assign(count, Phase::needs_list);
    builds.assign(count, 0);
    plans.assign(count, {});
    in_use_.resize(count);
    std::iota(in_use_.begin(), in_use_.end(), 0);
    std::vector<CellShape> shapes(count);
    for (int cell = 0, first = 0; cell < count; first += part.sizes[cell++]) {
      plans[cell].first_atom = first, plans[cell].atoms = part.sizes[cell];
      shapes[cell].vectors = Matrix(cells[cell].vectors);
    }
    shapes_.assign(exec, shapes);
    phases_.assign(exec, phases);
    faults_.fill(exec, count * Faults::kinds, Index{Faults::none});
    x.assign(exec, part.positions);
    types_.assign(exec, part.types);
    listed_at_.resize(exec, 3 * atoms), fractions_.resize(exec, 3 * atoms), wraps_.resize(exec, 3 * atoms);
    capacity_ = 0;
    arrange(exec, true);
  }

  /// Reads the cells' phases, gives new lists where they are needed, and returns how many cells move on. Waits.
  Index look(const Exec& exec) {
    phases = phases_.to_host(exec);
    Index moving = 0, their_atoms = 0;
    bool needs_list = false;
    for (const int cell : in_use_) {
      if (is_moving(cell)) ++moving, their_atoms += plans[cell].atoms;
      needs_list |= phases[cell] == Phase::needs_list;
    }
    // The other cells have empty rows, and cost little until they are dropped.
    const bool drops = 2 * their_atoms <= slots();
    if (needs_list) read_cells(exec);
    if (moving > 0 && (needs_list || drops)) arrange(exec, drops);
    return moving;
  }

  /// Brings back all cells that have not failed, with new lists.
  void use_all(const Exec& exec) {
    read_cells(exec);
    in_use_.resize(cells.size());
    std::iota(in_use_.begin(), in_use_.end(), 0);
    std::replace(phases.begin(), phases.end(), Phase::done, Phase::needs_list);
    arrange(exec, true);
  }

  /// Queues the forces, and each atom's energy and virial if they are wanted.
  void evaluate(const Exec& exec, bool with_energies, bool with_virials) {
    if (slots() == 0) return;
    ForceOutputs<Exec> outputs{md::AtomArrays<Exec>::rows(f)};
    if (with_energies) outputs.energies = energies.resize(exec, slots());
    if (with_virials)
      outputs.virials = row_major(reinterpret_cast<double*>(virials.resize(exec, slots()).data()), slots(), 6);
    const AtomRange all{0, slots()};
    field_->begin(exec, md::AtomArrays<Exec>::rows(sites_), *slot_types_, list(), outputs, ids_.data());
    field_->copy(exec, all);
    field_->first_pass(exec, all);
    field_->second_pass(exec, all);
    if (with_energies || with_virials) field_->finish(exec);
  }

  PackedArrays arrays() const {
    return {device_in_use_.data(),
            plans_.data(),
            shapes_.data(),
            phases_.data(),
            faults_.data(),
            reinterpret_cast<double*>(x.data()),
            listed_at_.data(),
            fractions_.data(),
            wraps_.data(),
            types_.data(),
            reinterpret_cast<double*>(sites_.data()),
            slot_types_.data(),
            cell_of_slot_.data(),
            own_number_.data(),
            counts_.data(),
            ids_.data(),
            first_image_.data(),
            images_.data()};
  }
  Index cells_in_use() const { return static_cast<Index>(in_use_.size()); }
  Index slots() const { return sites_.size(); }
  double reach() const { return needs_.reach; }

  // By cell, as the host last saw them.
  std::vector<Cell> cells;
  std::vector<Phase> phases;
  std::vector<CellPlan> plans;
  std::vector<Index> builds;

  Buffer<Exec, Vec3> x{"potentia::batch::positions"};
  // By slot.
  Buffer<Exec, Vec3> f{"potentia::batch::forces"};
  Buffer<Exec, double> energies{"potentia::batch::energies"};
  Buffer<Exec, md::Virial> virials{"potentia::batch::virials"};

 private:
  bool is_moving(int cell) const { return phases[cell] <= Phase::needs_list; }

  void read_cells(const Exec& exec) {
    const std::vector<CellShape> shapes = shapes_.to_host(exec);
    for (std::size_t cell = 0; cell < cells.size(); ++cell) cells[cell].vectors = shapes[cell].vectors.rows();
  }

  /// Returns false for a cell that a packed list cannot take.
  bool plan_list(int cell) {
    neighbors::ImageLayers layers;
    try {
      layers = {cells[cell], range_};
    } catch (const Error&) {
      return false;
    }
    if (layers.count() > most_images_per_cell) return false;
    CellPlan& plan = plans[cell];
    const Mat3 inverse = dual(layers.frame);
    plan.images = static_cast<int>(layers.count());
    plan.frame = Matrix(layers.frame), plan.to_fractional = Matrix(inverse);
    for (int c = 0; c < 3; ++c) plan.layers[c] = layers.reach[c], plan.reach[c] = range_ * norm(inverse[c]);
    ++builds[cell];
    return true;
  }

  /// Makes the lists that are needed. With `drops`, only the cells that move on keep slots. Waits.
  void arrange(const Exec& exec, bool drops) {
    const ProfilingRegion region("potentia::batch::lists");
    bool has_failures = false;
    for (const int cell : in_use_) {
      plans[cell].is_new = phases[cell] == Phase::needs_list;
      if (plans[cell].is_new && !plan_list(cell)) phases[cell] = Phase::failed, has_failures = true;
    }
    if (has_failures) phases_.assign(exec, phases), drops = true;
    if (drops)
      in_use_.erase(std::remove_if(in_use_.begin(), in_use_.end(), [&](int cell) { return !is_moving(cell); }),
                    in_use_.end());

    int slots = 0, images = 0;
    for (const int cell : in_use_) {
      plans[cell].first_slot = std::exchange(slots, slots + plans[cell].atoms);
      plans[cell].first_image = std::exchange(images, images + plans[cell].images);
    }
    plans_.assign(exec, plans);
    device_in_use_.assign(exec, in_use_);
    images_.resize(exec, images);
    const auto resize = [&](auto&... buffers) { (buffers.resize(exec, slots), ...); };
    resize(sites_, f, slot_types_, cell_of_slot_, own_number_, counts_, ids_, first_image_);
    for_each_team<threads_per_cell>("potentia::batch::place", exec, cells_in_use(), PlaceCell<Exec>{arrays()});
    find_rows(exec, !drops);
  }

  void find_rows(const Exec& exec, bool keeps_old_rows) {
    const Index padded = ceil_div(slots(), neighbors::atoms_per_warp) * neighbors::atoms_per_warp;
    for (Index needed = capacity_ == 0 ? expected_row() : 0;; keeps_old_rows = false) {
      if (needed > 0) capacity_ = static_cast<int>(ceil_div(needed + needed / 8, 8) * 8);
      for_each("potentia::batch::find", exec, slots(),
               FindCellRows{arrays(), entries_.resize(exec, padded * capacity_).data(), capacity_,
                            needed_.fill(exec, 1, 0).data(), range_ * range_, keeps_old_rows});
      if ((needed = needed_.to_host(exec)[0]) == 0) return;
    }
  }

  /// A first guess, which mostly saves finding the rows twice.
  Index expected_row() const {
    double longest = 8;
    for (const int cell : in_use_)
      if (const double mean = neighbors::mean_neighbors(cells[cell], plans[cell].atoms, range_);
          mean < FindCellRows::longest_row)
        longest = greater(longest, 1.1 * mean);
    return static_cast<Index>(longest);
  }

  Neighbors<Exec> list() const {
    neighbors::NeighborRows rows;
    rows.kind = neighbors::NeighborRows::sorted;
    rows.rows = rows.owned = slots();
    rows.entries = *entries_, rows.counts = *counts_, rows.capacity = capacity_;
    rows.slot_mask = (1U << slot_bits) - 1, rows.image_shift = slot_bits;
    rows.images = *images_, rows.first_image = first_image_.data();
    rows.atom_of_slot = *own_number_;
    return neighbors::NeighborAccess::make<Exec>(
        rows, {{}, {}, {}, needs_.reach, needs_.list, {faults_.data(), cell_of_slot_.data()}});
  }

  ForceField<Exec>* field_ = nullptr;
  FieldNeeds needs_{};
  double range_ = 0;
  int capacity_ = 0;
  std::vector<int> in_use_;

  // PackedArrays describes these.
  Buffer<Exec, int> device_in_use_{"potentia::batch::cells_in_use"};
  Buffer<Exec, CellPlan> plans_{"potentia::batch::plans"};
  Buffer<Exec, CellShape> shapes_{"potentia::batch::shapes"};
  Buffer<Exec, Phase> phases_{"potentia::batch::phases"};
  Buffer<Exec, Index> faults_{"potentia::batch::faults"}, ids_{"potentia::batch::ids"};
  Buffer<Exec, double> listed_at_{"potentia::batch::listed_at"}, fractions_{"potentia::batch::fractions"};
  Buffer<Exec, int> wraps_{"potentia::batch::wraps"}, types_{"potentia::batch::types"};
  Buffer<Exec, Vec3> sites_{"potentia::batch::sites"};
  Buffer<Exec, int> slot_types_{"potentia::batch::slot_types"}, cell_of_slot_{"potentia::batch::cell_of_slot"};
  Buffer<Exec, int> own_number_{"potentia::batch::slots"}, counts_{"potentia::batch::counts"};
  Buffer<Exec, std::uint32_t> first_image_{"potentia::batch::first_image"};
  Buffer<Exec, Packet<double, 4>> images_{"potentia::batch::images"};
  Buffer<Exec, int> entries_{"potentia::batch::entries"}, needed_{"potentia::batch::longest_row"};
};

}  // namespace potentia::detail::batch
