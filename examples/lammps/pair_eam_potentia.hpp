// A LAMMPS pair style with Potentia's forces. LAMMPS keeps its atoms, ghosts and communication; Potentia makes the
// list and runs the two passes.
//
//   pair_style eam/potentia [double|mixed]
//   pair_coeff * * FILE ELEMENT...          with one element for each type, and a file of any EAM style or ADP
#pragma once

#include <potentia.h>

#include <atom.h>
#include <comm.h>
#include <error.h>
#include <memory.h>
#include <neighbor.h>
#include <pair.h>

#include <numeric>
#include <string>
#include <vector>

class PairEamPotentia : public LAMMPS_NS::Pair {
 public:
  explicit PairEamPotentia(LAMMPS_NS::LAMMPS* lammps) : Pair(lammps) {
    one_coeff = manybody_flag = comm_forward = 1;
    single_enable = restartinfo = 0;
    no_virial_fdotr_compute = 1;  // ghosts get no forces
  }

  ~PairEamPotentia() override {
    potentia_destroy(eam_);
    if (allocated == 0) return;
    memory->destroy(setflag);
    memory->destroy(cutsq);
  }

  void settings(int count, char** words) override {
    const std::string name = count > 0 ? words[0] : "double";
    if (count > 1 || (name != "double" && name != "mixed")) stop("expected pair_style eam/potentia [double|mixed]");
    precision_ = name == "mixed" ? POTENTIA_PRECISION_REDUCED : POTENTIA_PRECISION_DOUBLE;
  }

  void coeff(int count, char** words) override {
    const int types = atom->ntypes;
    if (count != 3 + types) stop("expected pair_coeff * * FILE, and an element for each type");
    path_ = words[2];
    elements_.assign(words + 2, words + count);
    elements_[0].clear();  // types count from 1
    if (allocated == 0) {
      memory->create(setflag, types + 1, types + 1, "pair:setflag");
      memory->create(cutsq, types + 1, types + 1, "pair:cutsq");
      allocated = 1;
    }
    for (int i = 1; i <= types; ++i) std::fill_n(setflag[i], types + 1, 1);
  }

  /// The skin is known only now. This asks LAMMPS for no list.
  void init_style() override {
    std::vector<const char*> names(elements_.size());
    for (std::size_t i = 0; i < names.size(); ++i) names[i] = elements_[i].c_str();
    const char* path = path_.c_str();
    potentia_destroy(eam_);
    check(potentia_eam_read(&eam_, 1, &path, POTENTIA_STYLE_DETECT, static_cast<int>(names.size()), names.data(),
                            precision_, neighbor->skin));
    check(potentia_eam_exchange_width(eam_, &comm_forward));
  }

  double init_one(int /*i*/, int /*j*/) override {
    double cutoff = 0;
    check(potentia_eam_cutoff(eam_, &cutoff));
    return cutoff;
  }

  void compute(int eflag, int vflag) override {
    ev_init(eflag, vflag);
    const auto flat = [](double** rows) { return rows != nullptr ? rows[0] : nullptr; };
    check(potentia_eam_densities(eam_, atom->nlocal + atom->nghost, atom->nlocal, flat(atom->x), atom->type, nullptr,
                                 nullptr, nullptr, nullptr));
    comm->forward_comm_pair(this);
    check(potentia_eam_forces(eam_, 1, flat(atom->f), eflag_atom != 0 ? eatom : nullptr,
                              vflag_atom != 0 ? flat(vatom) : nullptr, eflag_global != 0 ? &eng_vdwl : nullptr,
                              vflag_global != 0 ? virial : nullptr, nullptr));
  }

  int pack_forward_comm(int count, int* atoms, double* buffer, int /*pbc_flag*/, int* /*pbc*/) override {
    check(potentia_eam_pack(eam_, count, atoms, buffer));
    return count * comm_forward;
  }

  void unpack_forward_comm(int count, int first, double* buffer) override {
    ghosts_.resize(count);
    std::iota(ghosts_.begin(), ghosts_.end(), first);
    check(potentia_eam_unpack(eam_, count, ghosts_.data(), buffer));
  }

 private:
  void stop(const std::string& message) { error->one(FLERR, message); }
  void check(int status) {
    if (status != POTENTIA_OK) stop(potentia_message());
  }

  potentia_eam* eam_ = nullptr;
  int precision_ = POTENTIA_PRECISION_DOUBLE;
  std::string path_;
  std::vector<std::string> elements_;
  std::vector<int> ghosts_;
};
