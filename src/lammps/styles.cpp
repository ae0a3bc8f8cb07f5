// Registers the pair styles with LAMMPS.
#include <lammps/commands.hpp>
#include <lammps/plain_pair.hpp>
#include <lammps/zbl_pair.hpp>
#ifdef LMP_KOKKOS
#include <lammps/kokkos_pair.hpp>
#endif

#include <modify.h>
#include <update.h>

#include <string_view>

namespace potentia::lammps {
namespace {

/// lammpsplugin_t of LAMMPS's plugin interface, whose header an installed LAMMPS lacks.
struct Registration {
  const char *version, *kind, *name, *description, *author;
  void* (*create)(void* lammps);
  void* handle;
};

template <EamStyle Style, EamPrecision Precision>
void* create(void* instance) {
  auto* lammps = static_cast<LAMMPS_NS::LAMMPS*>(instance);
#ifdef LMP_KOKKOS
  if (lammps->kokkos != nullptr) return static_cast<LAMMPS_NS::Pair*>(new KokkosPair(lammps, Style, Precision));
#endif
  return static_cast<LAMMPS_NS::Pair*>(new PlainPair(lammps, Style, Precision));
}

void* create_zbl(void* instance) { return make_zbl(static_cast<LAMMPS_NS::LAMMPS*>(instance)); }

/// With KOKKOS turned on, all other styles need the suffix kk. So `-sf potentia` becomes `-sf hybrid potentia kk`.
void add_kokkos_suffix(LAMMPS_NS::LAMMPS* lammps) {
  if (lammps->kokkos == nullptr || lammps->suffix == nullptr || lammps->suffix2 != nullptr) return;
  const std::string_view suffix = lammps->suffix;
  if (suffix != "potentia" && suffix != "potentia/mixed") return;
  lammps->suffix2 = LAMMPS_NS::utils::strdup("kk");
  // LAMMPS has made these three before it loads its plugins.
  char verlet[] = "verlet", cg[] = "cg";
  char* styles[] = {verlet, cg};
  lammps->update->create_integrate(1, &styles[0], 1);
  lammps->update->create_minimize(1, &styles[1], 1);
  lammps->modify->delete_compute("thermo_temp");
  lammps->modify->add_compute("thermo_temp all temp");
}

}  // namespace
}  // namespace potentia::lammps

extern "C" void potentia_register_styles(void* instance, void* handle, void* register_style) {
  using namespace potentia;
  using namespace potentia::lammps;
  constexpr EamPrecision in_double = EamPrecision::double_precision, mixed = EamPrecision::mixed;
  const std::pair<const char*, void* (*)(void*)> styles[] = {
      {"eam/potentia", create<EamStyle::funcfl, in_double>},
      {"eam/potentia/mixed", create<EamStyle::funcfl, mixed>},
      {"eam/alloy/potentia", create<EamStyle::setfl, in_double>},
      {"eam/alloy/potentia/mixed", create<EamStyle::setfl, mixed>},
      {"eam/fs/potentia", create<EamStyle::finnis_sinclair, in_double>},
      {"eam/fs/potentia/mixed", create<EamStyle::finnis_sinclair, mixed>},
      {"adp/potentia", create<EamStyle::adp, in_double>},
      {"adp/potentia/mixed", create<EamStyle::adp, mixed>},
      {"zbl/potentia", create_zbl},
      {"zbl/potentia/mixed", create_zbl}};
  auto* lammps = static_cast<LAMMPS_NS::LAMMPS*>(instance);
  for (const auto& [name, create] : styles) {
    Registration style{lammps->version, "pair", name, name, "Potentia " POTENTIA_VERSION, create, handle};
    reinterpret_cast<void (*)(Registration*, void*)>(register_style)(&style, lammps);
  }
  add_kokkos_suffix(lammps);
  watch_commands(lammps);
}
