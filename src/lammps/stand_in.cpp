#include <lammps/stand_in.hpp>

#include <potentia/io/text.hpp>

#include <atom.h>
#include <comm.h>
#include <error.h>
#include <force.h>
#include <input.h>
#include <memory.h>
#include <neigh_list.h>
#include <variable.h>
#ifdef LMP_KOKKOS
#include <atom_kokkos.h>
#include <atom_masks.h>
#include <kokkos.h>
#include <neigh_request.h>
#endif

#include <algorithm>
#include <utility>

namespace potentia::lammps {

using detail::io::starts_with;

StandIn::StandIn(LAMMPS* lammps, const std::string& original_name)
    : Pair(lammps), original_(lammps, original_name), title_("Pair style " + original_name + "/potentia") {
  restartinfo = 0;
  // Only the pair_style command, which is running now, knows the factors of hybrid/scaled.
  if (input->narg > 0 && starts_with(input->arg[0], "hybrid/scaled"))
    for (int i = 1; i < input->narg; ++i)
      if (starts_with(input->arg[i], "v_")) scale_variables_.emplace_back(input->arg[i] + 2);
}

StandIn::~StandIn() {
  if (allocated == 0) return;
  memory->destroy(setflag);
  memory->destroy(cutsq);
}

void StandIn::allocate() {
  const int size = atom->ntypes + 1;
  memory->create(setflag, size, size, "pair:setflag");
  memory->create(cutsq, size, size, "pair:cutsq");
  std::fill_n(setflag[0], size * size, 0);
  hybrids_own_virial_flag_ = force->pair->no_virial_fdotr_compute;
  allocated = 1;
}

void StandIn::hand_over_line(CoeffLine line) {
  const Pair& original = original_.read(std::move(line));
  for (int i = 1; i <= atom->ntypes; ++i)
    for (int j = i; j <= atom->ntypes; ++j) setflag[i][j] = original.setflag[i][j];
}

std::optional<Obstacle> StandIn::obstacle() const {
  if (has_compute(lmp, "*/tally")) return Obstacle{"a tally compute hooks into its pair loop"};
  for (const std::string& name : scale_variables_)
    if (const int index = input->variable->find(name.c_str()); index >= 0 && input->variable->atomstyle(index) != 0)
      return Obstacle{"with a factor for each atom, hybrid/scaled takes the virial from the forces on ghosts"};
  return {};
}

bool StandIn::begin_run() {
  spare_requests_.clear();
  // Potentia need not leave forces on ghosts, so a hybrid style must not take the virial from the forces.
  force->pair->no_virial_fdotr_compute = StandIn::obstacle() ? hybrids_own_virial_flag_ : 1;
  no_virial_fdotr_compute = 1;
  const std::optional<Obstacle> found = obstacle();
  hands_over_run_ = found.has_value();
  original_.begin_run(found && found->suits_kokkos);
  if (!found) return true;
  log_hand_over(found->cause);
  [[maybe_unused]] const Pair& original = original_.prepare();
  for (const OriginalList& wanted : original_lists_) {
    [[maybe_unused]] LAMMPS_NS::NeighRequest* request = neighbor->add_request(this, wanted.flags);
#ifdef LMP_KOKKOS
    request->set_kokkos_device(original.kokkosable);
    if (original.kokkosable != 0 && lmp->kokkos->neighflag == FULL) request->enable_full();
#endif
  }
  return false;
}

double StandIn::init_original_pair(int i, int j) {
  Pair& original = *original_.get();
  const double cutoff = original.init_one(i, j);
  original.cutsq[i][j] = original.cutsq[j][i] = cutoff * cutoff;
  return original.cutforce = cutoff;  // these styles have one cutoff for all pairs
}

void StandIn::request_spare_lists() {
  for (const OriginalList& wanted : original_lists_)
    spare_requests_.push_back(neighbor->add_request(this, wanted.flags | LAMMPS_NS::NeighConst::REQ_OCCASIONAL));
  trim_flag = 0;  // a hybrid style would cut the skin off an occasional list
}

void StandIn::withdraw_spare_lists() {
  for (LAMMPS_NS::NeighRequest* request : std::exchange(spare_requests_, {})) withdraw_request(neighbor, request);
}

LAMMPS_NS::NeighList* StandIn::lammps_list(bool spare, int number) const {
  // The lists that LAMMPS adds, to derive others from, come last.
  return *std::find_if(neighbor->lists, neighbor->lists + neighbor->nlist, [&](const LAMMPS_NS::NeighList* made) {
    return made->requestor == this && (made->occasional != 0) == spare && number-- == 0;
  });
}

void StandIn::hand_over_step(int eflag, int vflag) {
  Pair& original = *original_.get();
#ifdef LMP_KOKKOS
  const bool crosses_spaces = kokkosable != 0 && original.kokkosable == 0;
  if (crosses_spaces) atomKK->sync(LAMMPS_NS::Host, ALL_MASK);
#endif
  int number = 0;
  for (const OriginalList& wanted : original_lists_) {
    LAMMPS_NS::NeighList* made = lammps_list(!hands_over_run_, number++);
    original.init_list(wanted.id, made);
    if (!hands_over_run_) neighbor->build_one(made);
  }
  original.compute(eflag, vflag);
#ifdef LMP_KOKKOS
  if (crosses_spaces) {
    atomKK->modified(LAMMPS_NS::Host, F_MASK);
    atomKK->sync(execution_space, F_MASK);
  }
#endif

  ev_init(eflag, vflag);
  did_tally_flag = original.did_tally_callback();
  const int atoms = atom->nlocal + (force->newton_pair != 0 ? atom->nghost : 0);
  if (eflag_global != 0) eng_vdwl = original.eng_vdwl;
  if (vflag_global != 0) std::copy_n(original.virial, 6, virial);
  if (eflag_atom != 0) std::copy_n(original.eatom, atoms, eatom);
  for (int i = 0; i < atoms && vflag_atom != 0; ++i) std::copy_n(original.vatom[i], 6, vatom[i]);
}

void StandIn::add_tally_callback(LAMMPS_NS::Compute* compute) {
  if (original_.get() != nullptr) original_.get()->add_tally_callback(compute);
}

void StandIn::del_tally_callback(LAMMPS_NS::Compute* compute) {
  if (original_.get() != nullptr) original_.get()->del_tally_callback(compute);
}

void StandIn::log_hand_over(const std::string& cause) {
  log_status(": Potentia hands the work to LAMMPS's own " + original_.name() + ", since " + cause);
}

void StandIn::log_status(const std::string& status) {
  if (std::exchange(logged_status_, status) != status && comm->me == 0)
    LAMMPS_NS::utils::logmesg(lmp, title_ + status + "\n");
}

void StandIn::stop_all(const std::string& cause) const { error->all(FLERR, title_ + ": " + cause); }
void StandIn::stop_one(const std::string& cause) const { error->one(FLERR, title_ + ": " + cause); }
void StandIn::warn(const std::string& message) const { error->warning(FLERR, title_ + ": " + message); }

}  // namespace potentia::lammps
