#include <potentia/neighbors.hpp>

#include <potentia/core/buffer.hpp>
#include <potentia/neighbors/bucket_sort.hpp>
#include <potentia/neighbors/chosen_ghosts.hpp>
#include <potentia/neighbors/deformation.hpp>
#include <potentia/neighbors/device_list.hpp>
#include <potentia/neighbors/displacements.hpp>
#include <potentia/neighbors/host_list.hpp>
#include <potentia/neighbors/images.hpp>

#include <utility>

namespace potentia {
namespace detail::neighbors {

template <class Exec>
struct NeighborListState {
  double cutoff, skin;
  double range;
  ListKind kind;
  Cell cell, built_in;
  ImageLayers layers;  // of the cell of the last build, but with a frame that follows the cell
  Mat3 framed{};       // the cell's vectors that the frame comes from
  bool valid = false, images_are_current = false;
  Index atoms = 0, owned = 0, size = 0;
  int image_shift = 0;
  Span<const std::uint8_t> left_out;  // [ghost]

  Buffer<Exec, Packet<double, 4>> images{"potentia::neighbors::images"};
  Buffer<Exec, double> built_at{"potentia::neighbors::built_at"};
  Buffer<Exec, double> sorted{"potentia::neighbors::sorted_positions"};
  Buffer<Exec, int> wraps{"potentia::neighbors::wraps"};
  Buffer<Exec, int> bucket_of{"potentia::neighbors::bucket_of"};
  Buffer<Exec, int> starts{"potentia::neighbors::bucket_starts"};
  Buffer<Exec, int> slot_of_atom{"potentia::neighbors::slot_of_atom"};
  Buffer<Exec, int> atom_of_slot{"potentia::neighbors::atom_of_slot"};
  Buffer<Exec, int> members{"potentia::neighbors::bucket_members"};
  Buffer<Exec, BinRow> row_of{"potentia::neighbors::bin_rows"};
  std::conditional_t<vector_form<Exec>, HostList<Exec>, DeviceList<Exec>> list;

  NeighborListState(double cutoff_, double skin_, ListKind kind_)
      : cutoff(cutoff_), skin(skin_), range(range_of_list(cutoff, skin)), kind(kind_) {
    if constexpr (vector_form<Exec>) list.is_full = kind == ListKind::full;
    if (!(cutoff > 0 && skin >= 0 && range < 1e100))
      fail("potentia::NeighborList: the cutoff is ", cutoff, " and the skin ", skin,
           "; the first must be positive, the second not negative, and both finite");
  }

  void set_cell(const Cell& next) {
    const ImageLayers needed(next, range);
    images_are_current &=
        layers.frame == needed.frame && next.vectors == built_in.vectors && next.periodic == built_in.periodic;
    layers = needed;
    framed = next.vectors;
    built_in = cell = next;
    valid = false;
  }

  void list_images(const Exec& exec) {
    const Index count = layers.count();
    const std::array<int, 3>& reach = layers.reach;
    for_each("potentia::neighbors::list_images", exec, count,
             ListImages{Matrix(layers.frame), {reach[0], reach[1], reach[2]}, images.resize(exec, count).data()});
    image_shift = 29;
    while ((Index{1} << (32 - image_shift)) < images.size()) --image_shift;
    images_are_current = true;
  }

  /// Keeps the pairs, and moves their images to those of the present cell.
  void follow_cell(const Exec& exec) {
    if (std::exchange(framed, cell.vectors) == cell.vectors) return;
    layers.frame = periodic_frame(layers.basis.of(cell));
    list_images(exec);
  }

  Displacements displacements(const Exec& exec, const Positions& x, const Strain& strain) const {
    const ProfilingRegion region("potentia::neighbors::displacements");
    return reduce<Displacements>("potentia::neighbors::displacements", exec, atoms,
                                 MeasureDisplacements{x, *built_at, strain});
  }

  /// Whether the list still has every pair within the cutoff. Waits.
  bool is_complete(const Exec& exec, const Positions& x) const {
    const Strain strain(built_in, cell);
    const double room = strain.skin_left(cutoff, skin);
    return room >= 0 && displacements(exec, x, strain).approach() <= room;
  }

  /// In an open cell no atom is wrapped, which saves the passes some reading.
  AtomSlots slots() const {
    return {*slot_of_atom, cell.periodic == std::array<bool, 3>{} ? Span<int>() : *wraps, Matrix(layers.frame), cutoff,
            kind};
  }

  void refuse_crowding(const CountSummary& summary) const {
    if (summary.crowded.found())
      throw AtomError(concatenate("potentia::NeighborList: too many atoms lie within ", cutoff + skin, " of atom "),
                      summary.crowded.row,
                      concatenate("; the limit is ", most_neighbors, " (are the lengths in the right unit?)"));
  }

  /// The slots that have a row. The host's half list puts the ghosts behind the owned atoms, and gives them none.
  Index rows() const { return vector_form<Exec> && kind != ListKind::full ? owned : atoms; }

  BinGrid sort_atoms(const Exec& exec, const Positions& x) {
    const ProfilingRegion region("potentia::neighbors::binning");
    const auto bounds =
        reduce<Bounds>("potentia::neighbors::bounds", exec, atoms, MeasureBounds{x, Matrix(dual(layers.frame))});
    bounds.refuse_outside();
    const Index first_apart = rows(), tables = first_apart == atoms ? 1 : length(left_out) == 0 ? 2 : 3;
    const BinGrid grid = make_bins(layers.frame, cell.periodic, layers.reach, bounds, range, atoms / tables);
    // slot_of_atom first serves as scratch, for the order in which atoms arrived in their buckets.
    const Span<int> arrival = slot_of_atom.resize(exec, atoms);
    members.resize(exec, atoms);
    starts.resize(exec, tables * largest_table(atoms / tables) + 1);
    refuse_crowding(reduce<CountSummary>(
        "potentia::neighbors::count_buckets", exec, atoms,
        CountBuckets{x, grid, built_at.resize(exec, 3 * atoms), wraps.resize(exec, 3 * atoms),
                     bucket_of.resize(exec, atoms), arrival, starts.fill(exec, tables * grid.buckets + 1, 0),
                     row_of.resize(exec, vector_form<Exec> ? atoms : 0), first_apart, left_out}));
    exclusive_scan("potentia::neighbors::start_buckets", exec, *starts);
    for_each("potentia::neighbors::fill_buckets", exec, atoms, FillBuckets{*bucket_of, arrival, *starts, *members});
    if (const Index padded = 3 * atoms + Search::spare; sorted.size() != padded) sorted.fill(exec, padded, 0);
    for_each("potentia::neighbors::assign_slots", exec, atoms,
             AssignSlots{x, slots(), *bucket_of, *starts, *members, *slot_of_atom, atom_of_slot.resize(exec, atoms),
                         *sorted});
    return grid;
  }

  void build(const Exec& exec, const Positions& x) {
    const ProfilingRegion region("potentia::neighbors::build");
    if (!images_are_current) list_images(exec);
    if (atoms > Index{1} << image_shift)
      fail("potentia::NeighborList: there are ", atoms, " atoms; with ", images.size(),
           " images of the cell the limit is ", Index{1} << image_shift);
    const BinGrid grid = sort_atoms(exec, x);
    const CountSummary summary =
        list.build(exec, {grid, *sorted, *starts, *atom_of_slot, *images, image_shift, owned, range * range}, *row_of);
    refuse_crowding(summary);
    size = summary.total;
  }
};

template <class Exec>
void ListDeformation<Exec>::deform(const Exec& exec, NeighborList<Exec>& list, const Cell& cell) {
  list.state_->cell = cell;
  list.state_->follow_cell(exec);
}

template <class Exec>
Displacements ListDeformation<Exec>::displacements(const Exec& exec, const NeighborList<Exec>& list, const Positions& x,
                                                   const Strain& strain) {
  return list.state_->displacements(exec, x, strain);
}

template <class Exec>
void ChosenGhosts<Exec>::leave_out(NeighborList<Exec>& list, Span<const std::uint8_t> flags) {
  list.state_->left_out = flags;
}

}  // namespace detail::neighbors

template <class Exec>
NeighborList<Exec>::NeighborList(const Cell& cell, double cutoff, double skin, ListKind kind)
    : state_(std::in_place, cutoff, skin, kind) {
  set_cell(cell);
}

template <class Exec>
void NeighborList<Exec>::set_cell(const Cell& cell) {
  state_->set_cell(cell);
}

template <class Exec>
void NeighborList<Exec>::deform(const Cell& cell) {
  if (cell.periodic != state_->cell.periodic) return set_cell(cell);
  state_->cell = cell;
}

template <class Exec>
bool NeighborList<Exec>::update(const Exec& exec, PositionsRef<Exec> positions, std::optional<std::int64_t> owned) {
  const detail::ProfilingRegion region("potentia::NeighborList::update");
  using namespace detail;
  using namespace detail::neighbors;
  auto& s = *state_;
  const Index atoms = length(*positions);
  const Index rows = owned.value_or(atoms);
  const auto threads = threads_for_atoms(rows);
  require_shape("NeighborList::update", "positions", *positions, {atoms, 3});
  if (rows < 0 || rows > atoms) fail("potentia::NeighborList::update: owned is ", rows, ", expected 0 to ", atoms);
  if (s.valid && atoms == s.atoms && rows == s.owned && s.is_complete(exec, *positions)) {
    s.follow_cell(exec);
    return false;
  }
  s.valid = false;
  s.set_cell(Cell(s.cell));
  s.atoms = atoms;
  s.owned = rows;
  s.build(exec, *positions);
  s.valid = true;
  return true;
}

template <class Exec>
Neighbors<Exec> NeighborList<Exec>::neighbors() const {
  const auto& s = *state_;
  if (!s.valid) detail::fail("potentia::NeighborList::neighbors: the list needs an update() first");
  detail::neighbors::NeighborRows rows;
  rows.kind = detail::neighbors::NeighborRows::sorted;
  rows.rows = s.rows();
  rows.owned = s.owned;
  s.list.describe(rows);
  rows.slot_mask = (1U << s.image_shift) - 1;
  rows.image_shift = s.image_shift;
  rows.images = *s.images;
  rows.atom_of_slot = *s.atom_of_slot;
  return detail::neighbors::NeighborAccess::make<Exec>(rows, s.slots());
}

template <class Exec>
std::int64_t NeighborList<Exec>::size() const {
  return state_->size;
}

#define POTENTIA_LIST(Exec)                              \
  template class NeighborList<Exec>;                     \
  template struct detail::neighbors::ChosenGhosts<Exec>; \
  template struct detail::neighbors::ListDeformation<Exec>;
POTENTIA_FOR_EACH_SPACE(POTENTIA_LIST)

}  // namespace potentia
