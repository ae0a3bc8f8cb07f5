// All the atoms, in one process. They keep their order, and the neighbour list sees to the periodic images.
#pragma once

#include <potentia/md/system.hpp>

namespace potentia::detail::md {

template <class Exec>
class WholeSystem final : public System<Exec> {
 public:
  WholeSystem(const Exec& exec, Processes<Exec>& one, std::unique_ptr<ForceField<Exec>> field, const Structure& start,
              double skin)
      : System<Exec>(exec, one, std::move(field), start, skin) {}

 private:
  using Deformation = neighbors::ListDeformation<Exec>;
  using System<Exec>::atoms;

  neighbors::Displacements displacements(const Exec& exec, const Strain& strain) override {
    return Deformation::displacements(exec, this->list_, *PositionsRef<Exec>(atoms.rows(atoms.x)), strain);
  }

  void find_forces(const Exec& exec, Wanted wanted, bool builds) override {
    if (builds) {
      this->list_.set_cell(this->cell());
      this->list_.update(exec, atoms.rows(atoms.x));
    } else {
      Deformation::deform(exec, this->list_, this->cell());
    }
    ForceField<Exec>& field = *this->field_;
    const AtomRange all{0, atoms.count};
    this->begin_passes(exec, wanted);
    field.copy(exec, all);
    field.first_pass(exec, all);
    field.second_pass(exec, all);
  }
};

}  // namespace potentia::detail::md
