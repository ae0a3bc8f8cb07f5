// zbl/potentia. In an overlay with one of Potentia's EAM styles, that style's passes add the repulsion of the few close
// pairs that they meet. So it needs no neighbour list and no loop of its own.
#pragma once

#include <lammps/eam_input.hpp>

namespace potentia::lammps {

class ZblStyle final : public StandIn {
 public:
  explicit ZblStyle(LAMMPS* lammps);

  void settings(int count, char** words) override;
  void coeff(int count, char** words) override;
  void init_style() override;
  double init_one(int i, int j) override;
  void compute(int eflag, int vflag) override;
  double single(int i, int j, int i_type, int j_type, double r2, double coulomb_factor, double factor,
                double& force_over_r) override;
  std::optional<Obstacle> obstacle() const override;

 private:
  /// The first of Potentia's EAM styles in the overlay, if this is its first zbl.
  EamInput* partner() const;

  Zbl by_type_;  // of the pairs of types that the hybrid style gives to this one
  std::map<std::pair<int, int>, std::array<double, 2>> atomic_numbers_;
};

/// Makes a ZblStyle in an overlay with EAM or ADP. Anywhere else there is nothing to gain, and it makes LAMMPS's own.
LAMMPS_NS::Pair* make_zbl(LAMMPS* lammps);

}  // namespace potentia::lammps
