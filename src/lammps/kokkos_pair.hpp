// The part of a style for LAMMPS's KOKKOS package. It works on LAMMPS's own Views, where they are.
#pragma once

#include <lammps/no_ghosts.hpp>
#include <lammps/pair_step.hpp>
#include <lammps/pinned_array.hpp>

#include <atom_kokkos.h>
#include <atom_masks.h>
#include <force.h>
#include <kokkos_base.h>
#include <neigh_list_kokkos.h>
#include <neigh_request.h>
#include <neighbor_kokkos.h>

namespace potentia::lammps {

using DeviceList = LAMMPS_NS::NeighListKokkos<LMPDeviceType>;

/// For CopiedList.
struct KokkosRows {
  decltype(DeviceList::d_numneigh) counts;
  decltype(DeviceList::d_neighbors) rows;
  KOKKOS_FUNCTION int count(Index atom) const { return counts(atom); }
  KOKKOS_FUNCTION int neighbor(Index atom, Index k) const { return rows(atom, k) & NEIGHMASK; }
};

/// The types of the exchanges' arguments, whose names differ between versions of LAMMPS.
template <class Member>
struct ExchangeArguments;
template <class List_, class Buffer_>
struct ExchangeArguments<int (LAMMPS_NS::KokkosBase::*)(int, List_, Buffer_&, int, int*)> {
  using List = List_;
  using Buffer = Buffer_;
};

class KokkosPair : public PairStep<LMPDeviceType>, public LAMMPS_NS::KokkosBase {
 public:
  using Exec = LMPDeviceType;
  using Arguments = ExchangeArguments<decltype(&KokkosBase::pack_forward_comm_kokkos)>;

  KokkosPair() {
    kokkosable = reverse_comm_device = 1;
    execution_space = ExecutionSpaceFromDevice<Exec>::space;
    datamask_read = X_MASK | F_MASK | TYPE_MASK;
    datamask_modify = F_MASK;
  }

  void init_style() override {
    PairStep::init_style();
    skips_ghosts_ = false;
    // LAMMPS sets this when it makes a list on the device. Without it, it would copy all positions to the host on
    // every step, to see how far they have moved.
    static_cast<LAMMPS_NS::NeighborKokkos*>(neighbor)->device_flag = 1;
    // If this style alone sets every force, LAMMPS need not clear them first.
    fuse_force_clear_flag = force->pair == this && force->newton == 0 && neighbor->includegroup == 0 &&
                            !hands_over_run() && !has_spare_lists();
  }

  void setup() override { skips_ghosts_ = !uses_ghosts() && can_skip_ghosts(lmp); }

  void compute(int eflag, int vflag) override {
    PairStep::compute(eflag, vflag);
    if (skips_ghosts_) skip_ghosts(lmp);
    positions_.follow(atomKK->k_x.view_host());
    velocities_.follow(atomKK->k_v.view_host());
    forces_.follow(atomKK->k_f.view_host());
  }

  int pack_forward_comm_kokkos(int count, Arguments::List atoms, Arguments::Buffer& buffer, int /*is_shifted*/,
                               int* /*shift*/) override {
    const Span<const int> list(atoms.view<Exec>().data(), count);
    return pack(evaluator().members_of(list), buffer.view<Exec>().data());
  }

  void unpack_forward_comm_kokkos(int count, int first, Arguments::Buffer& buffer) override {
    unpack(evaluator().members_of(first, count), buffer.view<Exec>().data());
  }

  int pack_reverse_comm_kokkos(int count, int first, Arguments::Buffer& buffer) override {
    return pack(evaluator().members_of(first, count), buffer.view<Exec>().data());
  }

  void unpack_reverse_comm_kokkos(int count, Arguments::List atoms, Arguments::Buffer& buffer) override {
    const Span<const int> list(atoms.view<Exec>().data(), count);
    unpack(evaluator().members_of(list), buffer.view<Exec>().data());
  }

 protected:
  void request_list() override { neighbor->add_request(this, LAMMPS_NS::NeighConst::REQ_FULL)->set_kokkos_device(1); }

  /// These computes want a list on the host. They can copy the pair style's when they run. Without one, LAMMPS would
  /// copy all atoms to the host at every reneighbouring, and bin them there.
  std::string_view computes_needing_list() const override {
    if (detail::on_host<Exec>) return "";
    return "ackland/atom adf aggregate/atom ave/sphere/atom basal/atom centro/atom cluster/atom cna/atom cnp/atom "
           "composition/atom coord/atom entropy/atom hexorder/atom orientorder/atom property/local ptm/atom rdf "
           "sna/atom";
  }

  Atoms<Exec> current_atoms(int count, bool for_list) override {
    atomKK->sync(execution_space, for_list ? datamask_read | MASK_MASK | TAG_MASK : datamask_read);
    atomKK->modified(execution_space, datamask_modify);
    const Kokkos::pair<int, int> all(0, count);
    return {atom->nlocal,
            Kokkos::subview(atomKK->k_x.view<Exec>(), all, Kokkos::ALL),
            Kokkos::subview(atomKK->k_f.view<Exec>(), all, Kokkos::ALL),
            Kokkos::subview(atomKK->k_type.view<Exec>(), all),
            Kokkos::subview(atomKK->k_mask.view<Exec>(), all),
            Kokkos::subview(atomKK->k_tag.view<Exec>(), all)};
  }

  void copy_list(const Atoms<Exec>& atoms, int group_bit) override {
    const auto* rows = static_cast<const DeviceList*>(lammps_list());
    evaluator().copy_list(atoms, group_bit, KokkosRows{rows->d_numneigh, rows->d_neighbors}, PairListing::full);
  }

 private:
  int pack(Span<const int> members, double* buffer) {
    const Span<double> values(buffer, length(members) * exchange().width);
    exchange().pack(members, values);
    return static_cast<int>(length(values));
  }
  void unpack(Span<const int> members, const double* buffer) {
    exchange().unpack(members, Span<const double>(buffer, length(members) * exchange().width));
  }

  bool skips_ghosts_ = false;
  PinnedArray positions_, velocities_, forces_;
};

}  // namespace potentia::lammps
