#include <lammps/monte_carlo.hpp>

#include <fix.h>
#include <force.h>
#include <group.h>
#include <modify.h>
#include <neigh_list.h>
#include <neighbor.h>

#include <array>
#include <memory>
#include <utility>

namespace potentia::lammps {
namespace {

using LAMMPS_NS::Fix;

/// Takes a fix's place in LAMMPS's table until its init() is called, which follows that of the pair style. It then puts
/// the fix back, and initialises it with the original as LAMMPS's pair style. Nothing else ever sees that change.
class Placeholder final : public Fix {
 public:
  Placeholder(LAMMPS_NS::LAMMPS* lammps, Fix* fix)
      : Fix(lammps, 3, std::array{fix->id, lammps->group->names[fix->igroup], fix->style}.data()), fix_(fix) {}

  int setmask() override { return 0; }
  void init() override {
    const std::unique_ptr<Fix> self(std::exchange(modify->fix[modify->find_fix(id)], fix_.release()));
    LAMMPS_NS::Pair* const stand_in = std::exchange(force->pair, original);
    try {
      modify->get_fix_by_id(id)->init();
    } catch (...) {
      force->pair = stand_in;
      throw;
    }
    force->pair = stand_in;
  }

  LAMMPS_NS::Pair* original = nullptr;

 private:
  std::unique_ptr<Fix> fix_;
};

}  // namespace

void lend_to_sgcmc(LAMMPS_NS::LAMMPS* lammps, LAMMPS_NS::Pair& original) {
  Fix* const found = lammps->modify->get_fix_by_style("^sgcmc").front();
  // There is one already if only the pair style was initialised the last time, as by pair_write.
  auto* placeholder = dynamic_cast<Placeholder*>(found);
  if (placeholder == nullptr) placeholder = new Placeholder(lammps, found);
  placeholder->original = &original;
  lammps->modify->fix[lammps->modify->find_fix(found->id)] = placeholder;
}

double* densities_of(LAMMPS_NS::LAMMPS* lammps, LAMMPS_NS::Pair& original) {
  if (lammps->neighbor->ago == 0) {
    // The number of atoms may have grown. A step with an empty list makes the original grow its arrays.
    LAMMPS_NS::NeighList empty(lammps);
    original.init_list(0, &empty);
    original.compute(0, 0);
    original.init_list(0, nullptr);
  }
  int columns = 0;
  return static_cast<double*>(original.extract_peratom("rho", columns));
}

}  // namespace potentia::lammps
