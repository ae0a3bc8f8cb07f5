#include <lammps/ghost_reach.hpp>

#include <lammps/pair_plan.hpp>
#include <lammps/styles.hpp>

#include <comm.h>
#include <fix.h>
#include <modify.h>
#include <neighbor.h>

namespace potentia::lammps {
namespace {

/// Raises the value of `comm_modify cutoff`, but only while LAMMPS reneighbours. So no other command sees it, and no
/// restart file stores it.
class GhostReach final : public LAMMPS_NS::Fix {
 public:
  GhostReach(LAMMPS* lammps, int count, char** words) : Fix(lammps, count, words) {
    kokkosable = lammps->kokkos != nullptr;
    datamask_read = datamask_modify = 0;
  }

  int setmask() override {
    using namespace LAMMPS_NS::FixConst;
    return PRE_EXCHANGE | POST_NEIGHBOR | MIN_PRE_EXCHANGE | MIN_POST_NEIGHBOR;
  }

  void setup_pre_exchange() override {
    reach_ = 0;
    for (PairPlan* style : own_styles<PairPlan>(lmp)) reach_ = std::max(reach_, style->ghost_reach());
    pre_exchange();
  }
  void pre_exchange() override {
    if (reach_ > std::max(neighbor->cutneighmax, comm->cutghostuser))
      inputs_cutoff_ = std::exchange(comm->cutghostuser, reach_);
  }
  void post_neighbor() override {
    if (inputs_cutoff_) comm->cutghostuser = *std::exchange(inputs_cutoff_, std::nullopt);
  }
  void setup_post_neighbor() override { post_neighbor(); }
  void min_pre_exchange() override { pre_exchange(); }
  void min_post_neighbor() override { post_neighbor(); }

 private:
  double reach_ = 0;
  std::optional<double> inputs_cutoff_;
};

}  // namespace

void widen_ghosts(LAMMPS* lammps) {
  if (has_fix(lammps, "POTENTIA_GHOSTS")) return;
  (*lammps->modify->fix_map)["POTENTIA_GHOSTS"] = [](LAMMPS* owner, int count, char** words) -> LAMMPS_NS::Fix* {
    return new GhostReach(owner, count, words);
  };
  lammps->modify->add_fix("potentia_ghosts all POTENTIA_GHOSTS", 0);
}

}  // namespace potentia::lammps
