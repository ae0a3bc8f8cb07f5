// One rank's brick: the atoms that it owns, interior ones first, and after them its ghosts.
#pragma once

#include <potentia/core/selection.hpp>
#include <potentia/md/system.hpp>
#include <potentia/mpi/migration.hpp>
#include <potentia/mpi/transfer.hpp>
#include <potentia/neighbors/displacements.hpp>
#include <potentia/neighbors/limits.hpp>
#include <potentia/neighbors/reduced_cell.hpp>

#include <numeric>
#include <utility>

namespace potentia::detail::mpi {

using md::AtomArrays;
using neighbors::Displacements;
using neighbors::Strain;

template <class Exec>
class Domain {
 public:
  /// The atoms are the share, and stay as they are until the first regroup(). `cell` is the system's, which may change.
  Domain(const Exec& exec, Communicator& comm, const Structure& share, const Cell& cell, const FieldNeeds& needs,
         double skin, AtomArrays<Exec>& atoms)
      : comm_(comm),
        transfer_(comm),
        atoms_(atoms),
        cell_(cell),
        basis_(cell),
        needs_(needs),
        range_(needs.reach + skin) {
    const std::vector<Index> counts = comm.from_each_rank(atoms.count);
    std::partial_sum(counts.begin(), counts.end(), std::back_inserter(first_ids_));
    const Index first = first_ids_[comm.rank()];
    for_each("potentia::mpi::number_atoms", exec, atoms.count, NumberAtoms{atoms.ids.resize(exec, atoms.count), first});
    atoms.images.fill(exec, 3 * atoms.count, 0);
    ranks_.resize(exec, atoms.count);

    const Bounds occupied = comm.merged(wrapped_bounds(basis_.of(cell), share.positions, first));
    occupied.refuse_outside();
    grid_ = choose_grid(basis_.of(cell), occupied, range_, comm.size());
  }

  Index interior() const { return interior_; }
  /// The vectors that images count.
  Matrix lattice() const { return Matrix(basis_.of(cell_).vectors); }
  /// Open along the divided axes.
  Cell local_cell() const {
    Cell local = basis_.of(cell_);
    for (int c = 0; c < 3; ++c) local.periodic[c] = local.periodic[c] && grid_[c].parts == 1;
    return local;
  }

  /// This rank's largest displacements since the last regroup(), with the cell's strain taken off.
  Displacements displacements(const Exec& exec, const Strain& strain) const {
    return reduce<Displacements>(
        "potentia::mpi::displacements", exec, atoms_.count,
        neighbors::MeasureDisplacements{*PositionsRef<Exec>(atoms_.rows(atoms_.x)), *built_at_, strain});
  }

  /// Takes each atom to its owner, and makes the ghosts anew.
  void regroup(const Exec& exec) {
    const ProfilingRegion region("potentia::mpi::regroup");
    if (std::exchange(divided_, cell_.vectors) != cell_.vectors) divide_space(exec);
    migrate(exec);
    const auto ends = halo_.select(exec, links_.size(), gathered_.size() - interior_,
                                   IsNeeded{*links_, fractions_.data() + 3 * interior_});
    std::vector<Index> counts(comm_.size());
    for (std::size_t k = 0; k < ends.size(); ++k) counts[space_.links[k].rank] += ends[k] - (k > 0 ? ends[k - 1] : 0);
    route_ = comm_.route(counts);
    make_room(exec, gathered_.size());
    for_each("potentia::mpi::scatter_atoms", exec, atoms_.count, ScatterAtoms{*gathered_, local_atoms(), *built_at_});
    for_each("potentia::mpi::pack_labels", exec, route_.sent(),
             PackLabels{halo_.items(), static_cast<int>(interior_), local_atoms(), *labels_out_});
    if (needs_.acts_on_ghosts) chain_copies(exec);
    comm_.agree();
    transfer_.start(exec, route_, labels_out_.data(), labels_in_.data());
    finish(exec);
    start_positions(exec);
    finish(exec);
    for_each("potentia::mpi::unpack_labels", exec, route_.received(),
             UnpackLabels{*labels_in_, local_atoms(), *ghosts_});
  }

  /// These two start to refresh the ghosts, and finish() ends that.
  void start_positions(const Exec& exec) {
    for_each("potentia::mpi::pack_positions", exec, route_.sent(),
             PackPositions{halo_.items(), halo_.groups(), *links_, lattice(), atoms_.flat(atoms_.x),
                           atoms_.flat(positions_out_)});
    transfer_.start(exec, route_, positions_out_.data(), atoms_.x.data() + atoms_.count);
  }
  void start_forward(const Exec& exec, ForceField<Exec>& field) {
    comm_.attempt([&] { field.pack(exec, halo_.items(), *forward_out_); });
    transfer_.start(exec, route_, forward_out_.data(), forward_in_.data(), needs_.forward_width);
  }
  void finish(const Exec& exec) { transfer_.finish(exec); }
  void unpack_forward(const Exec& exec, ForceField<Exec>& field) { field.unpack(exec, *ghosts_, *forward_in_); }

  /// The reverse exchange: adds each ghost's row to its owner's. A row has at most six values.
  void add_to_owners(const Exec& exec, Span<double> rows, int width) {
    transfer_.start(exec, way_back_, rows.data() + width * atoms_.count, returned_.data(), width);
    finish(exec);
    for_each("potentia::mpi::add_returned", exec, width * first_copy_.size(),
             AddReturned{*first_copy_, *next_copy_, *returned_, rows.data() + width * interior_, width});
  }

  /// Takes a row of `width` values for each owned atom to the rank whose share had it, and puts the rows in order.
  std::vector<double> sent_home(const Exec& exec, const std::vector<double>& rows, int width) {
    const std::vector<Index> own_ids = copy_to_host(exec, atoms_.ids.data(), atoms_.count);
    std::vector<int> homes;
    homes.reserve(own_ids.size());
    for (const Index id : own_ids)
      homes.push_back(
          static_cast<int>(std::upper_bound(first_ids_.begin(), first_ids_.end(), id) - first_ids_.begin() - 1));
    const std::vector<Index> ids = comm_.deliver(homes, own_ids);
    const std::vector<double> arrived = comm_.deliver(homes, rows, width);
    const Index first = first_ids_[comm_.rank()];
    std::vector<bool> is_home(first_ids_[comm_.rank() + 1] - first);
    std::vector<double> ordered(is_home.size() * width);
    for (std::size_t k = 0; k < ids.size(); ++k) {
      is_home[ids[k] - first] = true;
      std::copy_n(&arrived[k * width], width, &ordered[(ids[k] - first) * width]);
    }
    if (ids.size() != is_home.size() || std::count(is_home.begin(), is_home.end(), false) > 0)
      fail("potentia::mpi: an atom was lost or doubled");
    return ordered;
  }

 private:
  void divide_space(const Exec& exec) {
    // Before the ghosts of such a system fill the memory.
    const double mean = neighbors::mean_neighbors(cell_, first_ids_.back(), range_);
    if (mean > 2 * neighbors::most_neighbors)
      fail("potentia::NeighborList: too many atoms lie within ", range_, " of each other, about ", mean,
           "; the limit is ", neighbors::most_neighbors, " (are the lengths in the right unit?)");
    space_ = decompose(basis_.of(cell_), grid_, range_, comm_.rank());
    links_.assign(exec, space_.links);
  }

  LocalAtoms local_atoms() const {
    return {atoms_.flat(atoms_.x), *atoms_.ids, *atoms_.images, *atoms_.types, *ranks_, *arrivals_};
  }

  /// Of the selected atoms.
  void gather(const Exec& exec, Span<double> fractions) {
    for_each("potentia::mpi::gather_atoms", exec, moving_.size(),
             GatherAtoms{local_atoms(), moving_.items(), space_.bricks.to_fractional,
                         gathered_.resize(exec, moving_.size()), fractions});
  }
  /// The field starts at `offset` in the arrivals' rows.
  void gather_field(const Exec& exec, const md::CarriedField<Exec>& field, int offset, std::uint32_t* to, int stride) {
    const std::uint32_t* arrivals = arrived_fields_.size() > 0 ? arrived_fields_.data() + offset : nullptr;
    for_each("potentia::mpi::gather_field", exec, moving_.size() * field.width,
             GatherField{moving_.items(), atoms_.count, field.width, field.words.data(), arrivals, carried_width(), to,
                         stride});
  }
  int carried_width() const {
    int width = 0;
    for (const auto& field : atoms_.carried) width += field.width;
    return width;
  }

  /// The few atoms that change rank go through the host.
  void send_leavers(const Exec& exec) {
    moving_.select(exec, 1, atoms_.count, IsLeaving{*ranks_, comm_.rank()});
    gather(exec, {});
    const std::vector<AtomState> leavers = gathered_.to_host(exec);
    std::vector<int> owners;
    owners.reserve(leavers.size());
    for (const AtomState& atom : leavers) owners.push_back(atom.rank);
    arrivals_.assign(exec, comm_.deliver(owners, leavers));

    const int width = carried_width();
    if (width == 0) return;
    words_.resize(exec, moving_.size() * width);
    int offset = 0;
    for (const auto& field : atoms_.carried) {
      if (moving_.size() > 0) gather_field(exec, field, offset, words_.data() + offset, width);
      offset += field.width;
    }
    arrived_fields_.assign(exec, comm_.deliver(owners, words_.to_host(exec), width));
  }

  /// Leaves the atoms that now belong here in `gathered_`, and their fields in that order.
  void migrate(const Exec& exec) {
    const ProfilingRegion region("potentia::mpi::migrate");
    for_each("potentia::mpi::find_owners", exec, atoms_.count, FindOwners{space_.bricks, local_atoms()});
    send_leavers(exec);
    interior_ = moving_.select(exec, 2, atoms_.count + arrivals_.size(),
                               IsStaying{local_atoms(), space_.bricks.to_fractional, space_.interior, comm_.rank()})[0];
    gather(exec, fractions_.resize(exec, 3 * moving_.size()));
    int offset = 0;
    for (auto& field : atoms_.carried) {
      gather_field(exec, field, offset, words_.resize(exec, moving_.size() * field.width).data(), field.width);
      std::swap(field.words, words_);
      offset += field.width;
    }
  }

  void make_room(const Exec& exec, Index owned) {
    const Index sent = route_.sent(), received = route_.received();
    atoms_.count = owned;
    atoms_.x.resize(exec, owned + received);
    atoms_.types.resize(exec, owned + received);
    atoms_.ids.resize(exec, owned + received);
    atoms_.f.resize(exec, needs_.acts_on_ghosts ? owned + received : owned);
    atoms_.images.resize(exec, 3 * owned);
    built_at_.resize(exec, 3 * owned);
    ranks_.fill(exec, owned, comm_.rank());
    ghosts_.resize(exec, received);
    positions_out_.resize(exec, sent);
    labels_out_.resize(exec, sent);
    labels_in_.resize(exec, received);
    forward_out_.resize(exec, sent * needs_.forward_width);
    forward_in_.resize(exec, received * needs_.forward_width);
    const std::size_t widest = greater(sizeof(Vec3), needs_.forward_width * sizeof(double));
    const std::size_t widest_back = needs_.acts_on_ghosts ? sizeof(md::Virial) : 0;
    transfer_.reserve(exec, greater(sent * widest, received * widest_back),
                      greater(received * widest, sent * widest_back));
  }

  /// Prepares add_to_owners().
  void chain_copies(const Exec& exec) {
    way_back_ = {route_.in, route_.out};
    returned_.resize(exec, 6 * route_.sent());
    const Index boundary = atoms_.count - interior_;
    for_each("potentia::mpi::chain_copies", exec, boundary,
             ChainCopies{{*links_, fractions_.data() + 3 * interior_},
                         halo_.items(),
                         halo_.groups(),
                         static_cast<int>(interior_),
                         first_copy_.resize(exec, boundary),
                         next_copy_.resize(exec, route_.sent())});
  }

  Communicator& comm_;
  Transfer<Exec> transfer_;
  AtomArrays<Exec>& atoms_;
  const Cell& cell_;
  std::optional<Mat3> divided_;  // the vectors that `space_` was made for
  neighbors::ReducedBasis basis_;
  FieldNeeds needs_;
  double range_;
  std::vector<Index> first_ids_{0};  // of each rank's share, and then the total
  std::array<BrickAxis, 3> grid_{};
  Decomposition space_{};
  Route route_, way_back_;
  Index interior_ = 0;
  Selection<Exec> moving_, halo_;
  Buffer<Exec, Link> links_{"potentia::mpi::links"};
  Buffer<Exec, int> ranks_{"potentia::mpi::ranks"};
  Buffer<Exec, int> ghosts_{"potentia::mpi::ghosts"};
  Buffer<Exec, double> built_at_{"potentia::mpi::built_at"};
  Buffer<Exec, double> fractions_{"potentia::mpi::fractions"};
  Buffer<Exec, AtomState> arrivals_{"potentia::mpi::arrivals"};
  Buffer<Exec, AtomState> gathered_{"potentia::mpi::gathered"};
  Buffer<Exec, std::uint32_t> arrived_fields_{"potentia::mpi::arrived_fields"}, words_{"potentia::mpi::fields"};
  Buffer<Exec, Vec3> positions_out_{"potentia::mpi::positions"};
  Buffer<Exec, GhostLabel> labels_out_{"potentia::mpi::labels"}, labels_in_{"potentia::mpi::labels"};
  Buffer<Exec, double> forward_out_{"potentia::mpi::forward"}, forward_in_{"potentia::mpi::forward"};
  Buffer<Exec, int> first_copy_{"potentia::mpi::first_copy"}, next_copy_{"potentia::mpi::next_copy"};
  Buffer<Exec, double> returned_{"potentia::mpi::returned"};
};

}  // namespace potentia::detail::mpi
