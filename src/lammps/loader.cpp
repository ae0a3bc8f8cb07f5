// The library that LAMMPS loads. It loads the pair styles in turn, but only if they were built for this LAMMPS.
//
// The styles derive from a LAMMPS class, so in another version they would crash, or fail to load with a message about
// some symbol. This file uses only LAMMPS's C interface, which all versions share, and one function that may
// be missing.
#include <library.h>

#include <dlfcn.h>

#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <string>

extern "C" void lammpsplugin_init(void* lammps, void* handle, void* register_style);

namespace LAMMPS_NS {
class LAMMPS;
namespace utils {
/// The C interface does not tell the suffix.
__attribute__((weak)) std::string strip_style_suffix(const std::string& style, LAMMPS* lammps);
}  // namespace utils
}  // namespace LAMMPS_NS

namespace {

std::filesystem::path own_folder() {
  Dl_info self{};
  dladdr(reinterpret_cast<void*>(&own_folder), &self);
  return std::filesystem::path(self.dli_fname).parent_path();
}

/// Names what the styles were built for and what this LAMMPS is, if the two differ.
std::string find_mismatch(void* lammps) {
  using std::to_string;
  const int version = lammps_version(lammps);
  if (version < POTENTIA_LAMMPS_VERSION || version > POTENTIA_LAMMPS_LAST_VERSION)
    return "LAMMPS version " + to_string(POTENTIA_LAMMPS_VERSION) + ", but this is version " + to_string(version);
  if (const int bytes = lammps_extract_setting(lammps, "tagint"); bytes != POTENTIA_LAMMPS_ID_BYTES)
    return "atom IDs of " + to_string(8 * POTENTIA_LAMMPS_ID_BYTES) + " bits, but this LAMMPS has " +
           to_string(8 * bytes) + " (LAMMPS_SIZES)";
#ifdef LMP_KOKKOS
  constexpr const char* features[][2] = {
#include <kokkos_features.inc>
  };
  for (const auto& [category, setting] : features)
    if (lammps_config_accelerator("KOKKOS", category, setting) == 0)
      return std::string("the KOKKOS package with the ") + category + " '" + setting + "', which this LAMMPS lacks";
#endif
  return {};
}

/// Returns why the styles cannot be loaded, or nothing once they are registered.
std::string load_styles(void* lammps, void* handle, void* register_style) {
  if (const std::string mismatch = find_mismatch(lammps); !mismatch.empty()) return "it was built for " + mismatch;
  void* styles = dlopen((own_folder() / POTENTIA_STYLES_LIBRARY).c_str(), RTLD_NOW | RTLD_LOCAL);
  void* entry = styles != nullptr ? dlsym(styles, "potentia_register_styles") : nullptr;
  if (entry == nullptr) return dlerror();
  reinterpret_cast<decltype(&lammpsplugin_init)>(entry)(lammps, handle, register_style);
  return {};
}

bool has_suffix(void* lammps, const std::string& suffix) {
  using LAMMPS_NS::utils::strip_style_suffix;
  return &strip_style_suffix != nullptr &&
         strip_style_suffix("eam/" + suffix, static_cast<LAMMPS_NS::LAMMPS*>(lammps)) == "eam";
}

/// With `-k on`, LAMMPS works only with the suffix kk, which `-sf potentia` has left to the styles' library to add.
/// Returns whether LAMMPS has to start anew.
bool change_to_kokkos_suffix(void* lammps) {
  if (lammps_extract_setting(lammps, "kokkos_active") != 1 || has_suffix(lammps, "kk")) return false;
  if (!has_suffix(lammps, "potentia") && !has_suffix(lammps, "potentia/mixed")) return false;
  lammps_command(lammps, "suffix kk");
  // LAMMPS has made its integrator and minimiser by now. It loads the plugins on its path before it reads any input.
  const char* path = std::getenv("LAMMPS_PLUGIN_PATH");
  return path != nullptr && std::string(path).find(own_folder().string()) != std::string::npos &&
         lammps_extract_setting(lammps, "box_exist") == 0;
}

}  // namespace

void lammpsplugin_init(void* lammps, void* handle, void* register_style) {
  const std::string failure = load_styles(lammps, handle, register_style);
  if (failure.empty()) return;
  if (change_to_kokkos_suffix(lammps)) {
    lammps_command(lammps, "clear");  // which calls this function again
    return;
  }
  if (lammps_extract_setting(lammps, "world_rank") == 0)
    std::fprintf(stderr,
                 "WARNING: The Potentia plugin is not loaded: %s. LAMMPS will use its own pair styles. "
                 "Build the plugin again for this LAMMPS.\n",
                 failure.c_str());
}
