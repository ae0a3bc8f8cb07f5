// The MEAM style.
#pragma once

#include <lammps/meam_input.hpp>
#include <potentia/meam.hpp>
#include <setup/names.hpp>

namespace potentia::lammps {

/// `Arrays` is PlainPair or KokkosPair.
template <class Arrays>
class MeamPair final : public MeamInput, public Arrays {
 public:
  MeamPair(LAMMPS* lammps, ForcePrecision precision)
      : PairPlan(lammps, setup::potential_styles.name_of(setup::PotentialStyle::meam), precision) {}

 private:
  typename Arrays::Field make_field() override {
    return {detail::make_force_field(typename Arrays::Exec(), potential(), element_of_type(), precision()),
            element_of_type()};
  }
};

}  // namespace potentia::lammps
