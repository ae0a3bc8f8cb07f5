// The table of the pair styles, and their registration with LAMMPS.
#include <lammps/styles.hpp>

#include <lammps/commands.hpp>
#include <lammps/eam_pair.hpp>
#include <lammps/meam_pair.hpp>
#include <lammps/zbl_pair.hpp>
#ifdef LMP_KOKKOS
#include <lammps/kokkos_pair.hpp>
#endif

#include <modify.h>
#include <update.h>

#include <mutex>
#include <set>
#include <string_view>

namespace potentia::lammps {
namespace {

using setup::PotentialStyle;

/// lammpsplugin_t of LAMMPS's plugin interface, whose header an installed LAMMPS lacks.
struct Registration {
  const char *version, *kind, *name, *description, *author;
  void* (*create)(void* lammps);
  void* handle;
};

template <EamStyle Kind>
LAMMPS_NS::Pair* make_eam(LAMMPS* lammps, ForcePrecision precision) {
#ifdef LMP_KOKKOS
  if (lammps->kokkos != nullptr) return new EamPair<KokkosPair>(lammps, Kind, precision);
#endif
  return new PlainEamPair(lammps, Kind, precision);
}

LAMMPS_NS::Pair* make_meam(LAMMPS* lammps, ForcePrecision precision) {
#ifdef LMP_KOKKOS
  if (lammps->kokkos != nullptr) return new MeamPair<KokkosPair>(lammps, precision);
#endif
  return new MeamPair<PlainPair>(lammps, precision);
}

/// LAMMPS's name for a style, and what makes NAME/potentia and NAME/potentia/mixed.
struct Style {
  std::string name;
  void* (*in_double)(void* lammps);
  void* (*mixed)(void* lammps);
};

template <auto Make>
Style style(PotentialStyle kind) {
  return {setup::potential_styles.name_of(kind),
          [](void* lammps) -> void* { return Make(static_cast<LAMMPS*>(lammps), ForcePrecision::double_precision); },
          [](void* lammps) -> void* { return Make(static_cast<LAMMPS*>(lammps), ForcePrecision::mixed); }};
}

std::vector<Style> style_table() {
  return {style<make_eam<EamStyle::funcfl>>(PotentialStyle::eam),
          style<make_eam<EamStyle::setfl>>(PotentialStyle::eam_alloy),
          style<make_eam<EamStyle::finnis_sinclair>>(PotentialStyle::eam_fs),
          style<make_eam<EamStyle::adp>>(PotentialStyle::adp),
          style<make_meam>(PotentialStyle::meam),
          style<make_meam>(PotentialStyle::meam_c)};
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

std::vector<LAMMPS_NS::Pair*> related_styles(LAMMPS* lammps) {
  std::vector<LAMMPS_NS::Pair*> found;
  for (const std::string& name : setup::potential_styles.names)
    if (name.find('/') == std::string::npos)  // the others start with one of these
      for (LAMMPS_NS::Pair* related : pair_styles(lammps, "^" + name)) found.push_back(related);
  return found;
}

}  // namespace potentia::lammps

extern "C" void potentia_register_styles(void* instance, void* handle, void* register_style) {
  using namespace potentia::lammps;
  auto* lammps = static_cast<LAMMPS_NS::LAMMPS*>(instance);
  const auto add = [&](const std::string& name, void* (*create)(void*)) {
    // LAMMPS keeps the pointers to the names.
    static std::mutex mutex;
    static std::set<std::string> names;
    const std::lock_guard lock(mutex);
    const char* kept = names.insert(name).first->c_str();
    Registration style{lammps->version, "pair", kept, kept, "Potentia " POTENTIA_VERSION, create, handle};
    reinterpret_cast<void (*)(Registration*, void*)>(register_style)(&style, lammps);
  };
  std::vector<Style> styles = style_table();
  styles.push_back({"zbl", create_zbl, create_zbl});
  for (const Style& style : styles) {
    add(style.name + "/potentia", style.in_double);
    add(style.name + "/potentia/mixed", style.mixed);
  }
  add_kokkos_suffix(lammps);
  watch_commands(lammps);
}
