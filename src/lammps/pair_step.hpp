// The part of a style that LAMMPS calls on every step.
#pragma once

#include <lammps/evaluator.hpp>
#include <lammps/ghost_reach.hpp>
#include <lammps/pair_plan.hpp>
#include <potentia/forces/faults.hpp>

#include <atom.h>
#include <comm.h>
#include <domain.h>
#include <force.h>
#include <group.h>
#include <modify.h>
#include <neigh_list.h>
#include <neighbor.h>
#include <update.h>

namespace potentia::lammps {

template <class Exec>
class PairStep : public virtual PairPlan {
 public:
  ~PairStep() override { runtime::release(token_); }

  void init_style() override {
    PairPlan::init_style();
    listed_at_.reset();
    has_warned_ = false;
    // A single rank has all atoms, so Potentia's list can take the periodic images from the cell. That saves the
    // exchanges.
    uses_ghosts_ = uses_lammps_list() || comm->nprocs > 1 || atom->firstgroupname != nullptr || moves_ghosts(lmp);
    if (needs_wider_ghosts()) widen_ghosts(lmp);
  }

  double ghost_reach() override {
    if (!needs_wider_ghosts()) return 0;
    call([this] { update_evaluator(); });
    return evaluator_->reach() + neighbor->skin;
  }

  void compute(int eflag, int vflag) override {
    if (is_originals_turn()) return run_original(eflag, vflag);
    ev_init(eflag, vflag);
    call([this] { step(); });
  }

  int pack_forward_comm(int count, int* atoms, double* buffer, int is_shifted, int* shift) override {
    if (exchanges_sides_) {
      sides_.pack(count, atoms, buffer, is_shifted != 0 ? shift : nullptr);
      return count * GhostSides::width;
    }
    evaluator_->pack_to_host(exchange_, evaluator_->members_of_host_list(atoms, count), buffer);
    return count * exchange_.width;
  }
  void unpack_forward_comm(int count, int first, double* buffer) override {
    if (exchanges_sides_) return sides_.unpack(count, first, buffer);
    evaluator_->unpack_from_host(exchange_, evaluator_->members_of(first, count), buffer);
  }
  int pack_reverse_comm(int count, int first, double* buffer) override {
    evaluator_->pack_to_host(exchange_, evaluator_->members_of(first, count), buffer);
    return count * exchange_.width;
  }
  void unpack_reverse_comm(int count, int* atoms, double* buffer) override {
    evaluator_->unpack_from_host(exchange_, evaluator_->members_of_host_list(atoms, count), buffer);
  }

 protected:
  struct Field {
    std::unique_ptr<detail::ForceField<Exec>> forces;
    std::vector<std::string> element_of_type;  ///< Empty for a type that takes no part.
  };

  /// The potential of the present field_revision().
  virtual Field make_field() = 0;
  /// For what else a potential does: before the forward exchange, and when the results are stored.
  virtual void after_first_pass() {}
  virtual void after_step() {}

  /// The first `count` atoms, up to date in Exec's memory. Groups and IDs are needed only for a new list.
  virtual Atoms<Exec> current_atoms(int count, bool for_list) = 0;
  /// Hands LAMMPS's list to evaluator().copy_list().
  virtual void copy_list(const Atoms<Exec>& atoms, int group_bit) = 0;

  Evaluator<Exec>& evaluator() { return *evaluator_; }
  bool has_stepped() const { return listed_at_.has_value(); }
  bool uses_ghosts() const { return uses_ghosts_; }
  /// The one that is under way.
  const Exchange& exchange() const { return exchange_; }

 private:
  /// Tells one of LAMMPS's reneighbourings from the next.
  struct Reneighboring {
    LAMMPS_NS::bigint number, step;
    int owned, all;
  };

  /// LAMMPS's list holds no more than its own ghosts.
  bool needs_wider_ghosts() const {
    return reaches_past_cutoff() && uses_ghosts_ && !uses_lammps_list() && !hands_over_run();
  }

  /// Runs work that needs Kokkos.
  void call(const std::function<void()>& work) {
#ifdef KOKKOS_ENABLE_OPENMP
    // Kokkos would take every core, and LAMMPS may run a rank on each.
    if (!Kokkos::is_initialized()) omp_set_num_threads(comm->nthreads);
#endif
    try {
      runtime::call(work);
    } catch (const Error& failure) {
      stop_one(detail::cause_of(failure));
    }
  }

  void step() {
    update_evaluator();
    const Reneighboring latest{neighbor->ncalls, neighbor->lastcall, atom->nlocal,
                               atom->nlocal + (uses_ghosts_ ? atom->nghost : 0)};
    // LAMMPS gives the number 0 to the reneighbouring at the start of every run, so two of those can look alike.
    const bool has_reneighbored = !listed_at_ || listed_at_->number != latest.number ||
                                  listed_at_->step != latest.step || (latest.number == 0 && neighbor->ago == 0);
    const bool needs_list = has_reneighbored || listed_at_->owned != latest.owned || listed_at_->all != latest.all;
    if (has_reneighbored)
      choose_sides();
    else if (needs_list && takes_sides_)
      detail::fail("the atoms have changed since LAMMPS last reneighboured; does a run have `pre no`?");
    const Atoms<Exec> atoms = current_atoms(latest.all, needs_list);
    if (needs_list) {
      listed_at_.reset();
      make_list(atoms);
      listed_at_ = latest;
    } else if (!uses_ghosts_) {
      evaluator_->follow_cell(cell());
    }

    const Tallies wanted{eflag_global != 0, vflag_global != 0, eflag_atom != 0 ? eatom : nullptr,
                         vflag_atom != 0 && vatom != nullptr ? vatom[0] : nullptr};
    const bool clears_forces = fuse_force_clear_flag != 0 && modify->n_pre_force == 0;
    evaluator_->first_pass(
        atoms, {wanted, common_scale().value_or(1), !clears_forces, uses_ghosts_ && force->newton_pair == 0});
    after_first_pass();
    exchange_in_reverse(evaluator_->sums_exchange());
    exchange_ = evaluator_->forward_exchange();
    if (uses_ghosts_ && exchange_.width > 0) comm->forward_comm(this, exchange_.width);
    const ForceTotals totals = evaluator_->second_pass();
    for (const Exchange& exchange : evaluator_->reverse_exchanges()) exchange_in_reverse(exchange);
    evaluator_->store(atoms);
    if (wanted.energy) eng_vdwl += totals.energy;
    if (wanted.virial)
      for (int k = 0; k < 6; ++k) virial[k] += totals.virial[k];
    if (eflag_either != 0) check();
    after_step();
  }

  void exchange_in_reverse(Exchange exchange) {
    exchange_ = std::move(exchange);
    if (exchange_.width > 0) comm->reverse_comm(this, exchange_.width);
  }

  /// All ranks must call this together.
  void choose_sides() {
    takes_sides_ = evaluator_->offer_pairs_once(uses_ghosts_ && !uses_lammps_list());
    if (!takes_sides_) return;
    sides_.begin(*lmp);
    exchanges_sides_ = true;
    comm->forward_comm(this, GhostSides::width);
    exchanges_sides_ = false;
  }

  void update_evaluator() {
    if (field_revision() == evaluated_revision_) return;
    runtime::release(std::exchange(token_, 0));
    listed_at_.reset();
    evaluated_revision_ = -1;
    Field field = make_field();
    auto made = std::make_unique<Evaluator<Exec>>(std::move(field.forces), field.element_of_type);
    evaluator_ = made.get();
    token_ = runtime::keep(std::move(made));
    evaluated_revision_ = field_revision();
  }

  void make_list(const Atoms<Exec>& atoms) {
    check();  // a force-only step does not wait to see its faults
    const int group_bit = group->bitmask[neighbor->includegroup];
    if (uses_lammps_list()) return copy_list(atoms, group_bit);
    if (neighbor->exclude != 0)
      detail::fail("a fix has added exclusions to the neighbour list; put `suffix off` before pair_style");
    // LAMMPS lets atoms move half the skin from where it last reneighboured, which is a whole skin from anywhere else.
    const double skin = neighbor->ago == 0 ? neighbor->skin : 2 * neighbor->skin;
    evaluator_->build_list(atoms, group_bit, uses_ghosts_ ? Cell() : cell(), skin, sides_);
  }

  Cell cell() const {
    const LAMMPS_NS::Domain& box = *domain;
    const double tilt = box.triclinic != 0 ? 1 : 0;
    return {{{{box.xprd, 0, 0}, {tilt * box.xy, box.yprd, 0}, {tilt * box.xz, tilt * box.yz, box.zprd}}},
            {box.xperiodic != 0, box.yperiodic != 0, box.zperiodic != 0 && box.dimension == 3}};
  }

  void check() {
    std::optional<std::int64_t> id;
    try {
      id = evaluator_->check();
    } catch (const detail::ForceError& fault) {
      // `run 0` moves no atom and reports NaN, as in LAMMPS, so that the input can then delete such atoms.
      const bool is_run_0 = update->whichflag == 1 && update->nsteps == 0;
      if (!is_run_0) throw;
      warn(detail::cause_of(fault));
    }
    if (!id || std::exchange(has_warned_, true)) return;
    warn(detail::concatenate("the density of atom ", *id, " exceeded rhomax, the end of the embedding table"));
  }

  Evaluator<Exec>* evaluator_ = nullptr;  // owned by the runtime, so that it goes before Kokkos ends
  runtime::Token token_ = 0;
  int evaluated_revision_ = -1;
  std::optional<Reneighboring> listed_at_;
  Exchange exchange_;
  GhostSides sides_;
  bool takes_sides_ = false, exchanges_sides_ = false;
  bool uses_ghosts_ = true, has_warned_ = false;
};

}  // namespace potentia::lammps
