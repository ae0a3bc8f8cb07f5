// One rank's ghosts, and the exchanges between them and their owners. Those towards the ghosts have a start and a
// finish, and work that is queued between the two overlaps the transfer.
#pragma once

#include <potentia/forces/force_field.hpp>
#include <potentia/mpi/md/halo_kernels.hpp>
#include <potentia/mpi/md/migration.hpp>

namespace potentia::detail::mpi::domains {

template <class Exec>
class Halo {
 public:
  Halo(Communicator& comm, Transfer<Exec>& transfer, NeighborRoutes& routes, md::AtomArrays<Exec>& atoms,
       const FieldNeeds& needs)
      : comm_(comm), transfer_(transfer), routes_(routes), atoms_(atoms), needs_(needs) {}

  Index ghosts() const { return route_.received(); }

  /// This rank's atoms go along these links, which are sorted by rank. Waits.
  void set_links(const Exec& exec, const std::vector<Link>& links) { links_.assign(exec, host_links_ = links); }

  /// Finds the settled atoms that each link needs, and returns their numbers. Waits.
  std::vector<Index> select(const Exec& exec, const Chart& chart, const Migration<Exec>& migration) {
    const ProfilingRegion region("potentia::mpi::select_ghosts");
    interior_ = migration.interior();
    const Index boundary = atoms_.count - interior_;
    for_each("potentia::mpi::place_boundary", exec, boundary,
             PlaceBoundary{chart, migration.settled(), interior_, places_.resize(exec, 3 * boundary)});
    std::vector<Index> counts = senders_.select(exec, links_.size(), boundary, IsNeeded{*links_, places_.data()});
    std::adjacent_difference(counts.begin(), counts.end(), counts.begin());
    return counts;
  }

  /// Fills the system's arrays with the settled atoms and new ghosts. An error may be kept for the next
  /// Communicator::agree().
  void make(const Exec& exec, const Chart& chart, Migration<Exec>& migration, const Matrix& lattice) {
    Counts counts;
    comm_.attempt([&] {
      const std::vector<Index> on_link = select(exec, chart, migration);
      for (std::size_t k = 0; k < on_link.size(); ++k) counts[host_links_[k].rank] += on_link[k];
    });
    route_ = routes_.route(comm_, counts);
    const auto atoms = [&] { return LocalAtoms{atoms_.flat(atoms_.x), *atoms_.ids, {}, *atoms_.types}; };
    comm_.together([&] {
      migration.hand_over(exec, ghosts());
      make_room(exec);
      for_each("potentia::mpi::pack_ghosts", exec, route_.sent(),
               PackGhosts{position_packer(lattice), senders_.items(), static_cast<int>(interior_), atoms(), *new_out_});
      if (!vector_form<Exec> && needs_.acts_on_ghosts) chain_copies(exec);
    });
    transfer_.start(exec, route_, new_out_.data(), new_in_.data());
    transfer_.finish(exec);
    comm_.attempt([&] {
      for_each("potentia::mpi::unpack_ghosts", exec, ghosts(), UnpackGhosts{*new_in_, atoms_.count, atoms(), *ghosts_});
    });
  }

  void start_positions(const Exec& exec, const Matrix& lattice) {
    comm_.attempt([&] { for_each("potentia::mpi::pack_positions", exec, route_.sent(), position_packer(lattice)); });
    transfer_.start(exec, route_, at_owners_.data(), atoms_.flat(atoms_.x).data() + 3 * atoms_.count, 3);
  }
  void finish_positions(const Exec& exec) { transfer_.finish(exec); }

  /// Only the host's fields have sums, and there no work can overlap.
  void exchange_sums(const Exec& exec, ForceField<Exec>& field) {
    const int width = needs_.sums_width;
    comm_.attempt([&] { field.pack_sums(exec, *ghosts_, ghosts_rows(width)); });
    transfer_.start(exec, way_back_, at_ghosts_.data(), at_owners_.data(), width);
    transfer_.finish(exec);
    comm_.attempt([&] { field.add_sums(exec, senders_.items(), owners_rows(width)); });
  }

  void start_forward(const Exec& exec, ForceField<Exec>& field) {
    comm_.attempt([&] { field.pack(exec, senders_.items(), owners_rows(needs_.forward_width)); });
    transfer_.start(exec, route_, at_owners_.data(), at_ghosts_.data(), needs_.forward_width);
  }
  void finish_forward(const Exec& exec, ForceField<Exec>& field) {
    transfer_.finish(exec);
    comm_.attempt([&] { field.unpack(exec, *ghosts_, ghosts_rows(needs_.forward_width)); });
  }

  /// The reverse exchange adds each ghost's row to its owner's. A row has at most six values.
  void add_to_owners(const Exec& exec, Span<double> rows, int width) {
    // After an error the rows may be missing, and the other ranks still wait for a message.
    const double* from = comm_.has_failed() ? at_ghosts_.data() : rows.data() + width * atoms_.count;
    transfer_.start(exec, way_back_, from, at_owners_.data(), width);
    transfer_.finish(exec);
    comm_.attempt([&] { add_returned(exec, rows.data(), width); });
  }

 private:
  Span<double> owners_rows(int width) const { return Span<double>(at_owners_.data(), width * route_.sent()); }
  Span<double> ghosts_rows(int width) const { return Span<double>(at_ghosts_.data(), width * ghosts()); }

  PackPositions position_packer(const Matrix& lattice) const {
    return {senders_.items(), senders_.groups(), *links_, lattice, atoms_.flat(atoms_.x), owners_rows(3)};
  }

  void make_room(const Exec& exec) {
    const Index sent = route_.sent(), received = ghosts();
    const Index width = std::max({needs_.acts_on_ghosts ? 6 : 3, needs_.forward_width, needs_.sums_width});
    way_back_ = {route_.in, route_.out};
    atoms_.f.resize(exec, needs_.acts_on_ghosts ? atoms_.count + received : atoms_.count);
    ghosts_.resize(exec, received);
    new_out_.resize(exec, sent), new_in_.resize(exec, received);
    at_owners_.resize(exec, width * sent), at_ghosts_.resize(exec, width * received);
    const std::size_t bytes = greater(sent, received) * greater(sizeof(NewGhost), width * sizeof(double));
    transfer_.reserve(exec, bytes, bytes);
  }

  void chain_copies(const Exec& exec) {
    const Index boundary = atoms_.count - interior_;
    for_each("potentia::mpi::chain_copies", exec, boundary,
             ChainCopies{{*links_, places_.data()},
                         senders_.items(),
                         senders_.groups(),
                         static_cast<int>(interior_),
                         first_copy_.resize(exec, boundary),
                         next_copy_.resize(exec, route_.sent())});
  }

  /// An atom may have several ghosts, whose rows are added in a fixed order.
  void add_returned(const Exec& exec, double* rows, int width) {
    if constexpr (vector_form<Exec>) {
      const int* senders = senders_.items().data();
      const double* returned = at_owners_.data();
      for (Index k = 0; k < senders_.size(); ++k)
        for (int c = 0; c < width; ++c) rows[Index{senders[k]} * width + c] += returned[k * width + c];
    } else {
      for_each("potentia::mpi::add_returned", exec, width * first_copy_.size(),
               AddReturned{*first_copy_, *next_copy_, *at_owners_, rows + width * interior_, width});
    }
  }

  Communicator& comm_;
  Transfer<Exec>& transfer_;
  NeighborRoutes& routes_;
  md::AtomArrays<Exec>& atoms_;
  FieldNeeds needs_;
  Route route_, way_back_;
  Index interior_ = 0;
  std::vector<Link> host_links_;
  Buffer<Exec, Link> links_{"potentia::mpi::links"};
  Buffer<Exec, double> places_{"potentia::mpi::places"};
  Selection<Exec> senders_;
  Buffer<Exec, int> ghosts_{"potentia::mpi::ghosts"};
  Buffer<Exec, NewGhost> new_out_{"potentia::mpi::new_ghosts"}, new_in_{"potentia::mpi::new_ghosts"};
  // A row for each ghost elsewhere of an atom here, and for each ghost here.
  Buffer<Exec, double> at_owners_{"potentia::mpi::owners_rows"}, at_ghosts_{"potentia::mpi::ghosts_rows"};
  Buffer<Exec, int> first_copy_{"potentia::mpi::first_copy"}, next_copy_{"potentia::mpi::next_copy"};
};

}  // namespace potentia::detail::mpi::domains
