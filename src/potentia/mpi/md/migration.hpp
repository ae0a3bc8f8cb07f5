// Takes each atom to the rank whose brick holds it. On a device, only the leavers' places and ranks visit the host.
#pragma once

#include <potentia/core/selection.hpp>
#include <potentia/md/atoms.hpp>
#include <potentia/mpi/md/migration_kernels.hpp>
#include <potentia/mpi/md/neighbor_routes.hpp>
#include <potentia/mpi/transfer.hpp>

namespace potentia::detail::mpi::domains {

template <class Exec>
class Migration {
 public:
  Migration(Communicator& comm, Transfer<Exec>& transfer, NeighborRoutes& routes, md::AtomArrays<Exec>& atoms)
      : comm_(comm), transfer_(transfer), routes_(routes), atoms_(atoms) {}

  /// Leaves the atoms in settled(), with the brick's interior ones first. If no atom can have gone past the linked
  /// bricks, only their ranks are asked. An error may be kept for the next Communicator::agree().
  void run(const Exec& exec, const Surroundings& space, Span<const Cut> cuts, bool stays_near) {
    Counts counts;
    comm_.attempt([&] { counts = pack_leavers(exec, space, cuts); });
    const Route route = stays_near ? routes_.route(comm_, counts) : route_among_all(comm_, counts);
    const int width = carried_width();
    comm_.together([&] {
      if (route.sent() != leavers_.size()) fail("potentia::mpi: an atom has jumped past the neighbouring bricks");
      arrivals_.resize(exec, route.received());
      arrived_fields_.resize(exec, route.received() * width);
      const std::size_t bytes = greater(sizeof(AtomState), width * sizeof(std::uint32_t));
      transfer_.reserve(exec, route.sent() * bytes, route.received() * bytes);
    });
    transfer_.start(exec, route, leaving_.data(), arrivals_.data());
    transfer_.finish(exec);
    if (width > 0) {
      transfer_.start(exec, route, words_.data(), arrived_fields_.data(), width);
      transfer_.finish(exec);
    }
    comm_.attempt([&] { settle(exec, space); });
  }

  Index interior() const { return interior_; }
  /// The owned atoms as the last run() left them. Their count, images and fields are in the system's arrays already.
  LocalAtoms settled() const { return {*settled_at_, *ids_, *atoms_.images, *types_}; }

  /// Fills the system's other arrays, with room for ghosts behind the owned atoms.
  void hand_over(const Exec& exec, Index ghosts) {
    const auto fill = [&](auto& to, const auto& from) {
      using Space = typename Exec::memory_space;
      to.resize(exec, atoms_.count + ghosts);
      copy_bytes<Space, Space>(exec, to.data(), from.data(), from.size() * sizeof(*from.data()));
    };
    fill(atoms_.x, settled_at_), fill(atoms_.ids, ids_), fill(atoms_.types, types_);
  }

 private:
  LocalAtoms local_atoms() const { return {atoms_.flat(atoms_.x), *atoms_.ids, *atoms_.images, *atoms_.types}; }

  int carried_width() const {
    int width = 0;
    for (const auto& field : atoms_.carried) width += field.width;
    return width;
  }

  /// The field starts at `offset` in the arrivals' rows.
  void gather_field(const Exec& exec, const md::CarriedField<Exec>& field, int offset, std::uint32_t* to, int stride) {
    const std::uint32_t* arrivals = arrived_fields_.size() > 0 ? arrived_fields_.data() + offset : nullptr;
    for_each("potentia::mpi::gather_field", exec, chosen_.size(),
             GatherField{chosen_.items(), atoms_.count, field.width, field.words.data(), arrivals, carried_width(), to,
                         stride});
  }

  /// In the order of their new ranks.
  Counts pack_leavers(const Exec& exec, const Surroundings& space, Span<const Cut> cuts) {
    const ProfilingRegion region("potentia::mpi::pack_leavers");
    for_each("potentia::mpi::find_zones", exec, atoms_.count,
             FindZones{space.chart, space.brick, space.interior, cuts, comm_.rank(), local_atoms(),
                       zones_.resize(exec, atoms_.count)});
    chosen_.select(exec, 1, atoms_.count, IsLeaving{*zones_});
    const Index count = chosen_.size();
    for_each("potentia::mpi::list_leavers", exec, count,
             ListLeavers{chosen_.items(), *zones_, leavers_.resize(exec, count)});
    if (count == 0) return {};
    std::vector<Leaver> leavers = leavers_.to_host(exec);
    std::stable_sort(leavers.begin(), leavers.end(), [](Leaver a, Leaver b) { return a.rank < b.rank; });
    for_each("potentia::mpi::pack_leavers", exec, count,
             PackLeavers{leavers_.assign(exec, leavers), local_atoms(), chosen_.items(), leaving_.resize(exec, count)});
    words_.resize(exec, count * carried_width());
    int offset = 0;
    for (const auto& field : atoms_.carried) {
      gather_field(exec, field, offset, words_.data() + offset, carried_width());
      offset += field.width;
    }
    Counts counts;
    for (const Leaver& leaver : leavers) ++counts[leaver.rank];
    return counts;
  }

  /// Puts the atoms that stay and those that have arrived in their new order.
  void settle(const Exec& exec, const Surroundings& space) {
    const ProfilingRegion region("potentia::mpi::settle");
    interior_ = chosen_.select(exec, 2, atoms_.count + arrivals_.size(),
                               IsStaying{*zones_, *arrivals_, space.chart, space.interior})[0];
    const Index count = chosen_.size();
    const LocalAtoms gathered{settled_at_.resize(exec, 3 * count), ids_.resize(exec, count),
                              images_.resize(exec, 3 * count), types_.resize(exec, count)};
    for_each("potentia::mpi::gather_atoms", exec, count,
             GatherAtoms{chosen_.items(), atoms_.count, local_atoms(), *arrivals_, gathered});
    std::swap(atoms_.images, images_);
    int offset = 0;
    for (auto& field : atoms_.carried) {
      gather_field(exec, field, offset, words_.resize(exec, count * field.width).data(), field.width);
      std::swap(field.words, words_);
      offset += field.width;
    }
    atoms_.count = count;
  }

  Communicator& comm_;
  Transfer<Exec>& transfer_;
  NeighborRoutes& routes_;
  md::AtomArrays<Exec>& atoms_;
  Index interior_ = 0;
  Selection<Exec> chosen_;
  Buffer<Exec, int> zones_{"potentia::mpi::zones"};
  Buffer<Exec, Leaver> leavers_{"potentia::mpi::leavers"};
  Buffer<Exec, AtomState> leaving_{"potentia::mpi::leaving"}, arrivals_{"potentia::mpi::arrivals"};
  Buffer<Exec, std::uint32_t> words_{"potentia::mpi::fields"}, arrived_fields_{"potentia::mpi::arrived_fields"};
  Buffer<Exec, double> settled_at_{"potentia::mpi::settled_at"};
  Buffer<Exec, Index> ids_{"potentia::mpi::ids"};
  Buffer<Exec, int> images_{"potentia::mpi::images"}, types_{"potentia::mpi::types"};
};

}  // namespace potentia::detail::mpi::domains
