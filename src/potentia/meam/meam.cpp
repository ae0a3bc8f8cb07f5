#include <potentia/meam.hpp>

#include <potentia/meam/field.hpp>

namespace potentia {

template <class Exec>
std::unique_ptr<detail::ForceField<Exec>> detail::make_force_field(const Exec& exec, const MeamPotential& potential,
                                                                   const std::vector<std::string>& elements,
                                                                   ForcePrecision precision) {
  const ProfilingRegion region("potentia::Meam");
  meam::check_potential(potential);
  const TypeMap types("Meam", potential.elements, elements);
  const meam::Tables tables = meam::tabulate(potential, types.used);
  if (!meam::densities_fit<double>(tables))
    fail("potentia::Meam: an atomic density changes by over 1e270 within the cutoff; check beta, re and rc");
  if (precision == ForcePrecision::mixed && meam::densities_fit<float>(tables))
    return std::make_unique<meam::MeamField<Exec, float>>(exec, tables, types);
  return std::make_unique<meam::MeamField<Exec, double>>(exec, tables, types);
}

template <class Exec>
Meam<Exec>::Meam(const Exec& exec, const MeamPotential& potential, const std::vector<std::string>& elements,
                 ForcePrecision precision)
    : field_(detail::make_force_field(exec, potential, elements, precision)) {}

template <class Exec>
double Meam<Exec>::reach() const {
  return field_->needs().reach;
}

template <class Exec>
ForceTotals Meam<Exec>::compute(const Exec& exec, PositionsRef<Exec> positions, ViewRef<Exec, const int*> types,
                                const Neighbors<Exec>& neighbors, const Outputs& outputs) {
  const detail::ProfilingRegion region("potentia::Meam::compute");
  const ForceTotals totals = detail::evaluate_at_once(exec, *field_, positions, types, neighbors, outputs);
  if (outputs.energy || outputs.virial) field_->check(exec);
  return totals;
}

template <class Exec>
void Meam<Exec>::check(const Exec& exec) {
  const detail::ProfilingRegion region("potentia::Meam::check");
  field_->check(exec);
}

#define POTENTIA_MEAM(Exec)                                                                \
  template std::unique_ptr<detail::ForceField<Exec>> detail::make_force_field(             \
      const Exec&, const MeamPotential&, const std::vector<std::string>&, ForcePrecision); \
  template class Meam<Exec>;
POTENTIA_FOR_EACH_SPACE(POTENTIA_MEAM)

}  // namespace potentia
