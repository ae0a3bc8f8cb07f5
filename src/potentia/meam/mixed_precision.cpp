#include <potentia/meam/mixed_precision.hpp>

#include <potentia/forces/types.hpp>
#include <potentia/meam/table_storage.hpp>

namespace potentia {

std::optional<std::string> mixed_precision_warning(const MeamPotential& potential,
                                                   const std::vector<std::string>& elements) {
  using namespace detail;
  meam::check_potential(potential);
  const meam::Tables tables = meam::tabulate(potential, TypeMap("Meam", potential.elements, elements).used);
  if (meam::densities_fit<float>(tables) || !meam::densities_fit<double>(tables)) return {};  // the latter is refused
  return "an atomic density of this MEAM potential passes the range of a float within the cutoff, so double precision "
         "is used in place of mixed";
}

}  // namespace potentia
