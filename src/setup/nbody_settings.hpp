// The options of an N-body run, in the words in which a state records them.
#pragma once

#include <setup/front.hpp>

#include <map>

namespace potentia::setup {

/// Each option's value as text, by the option's name in C++. An option that is not given is absent.
using NBodySettings = std::map<std::string, std::string>;

inline const Names nbody_setting_names{"G",          "softening", "kernel", "method", "precision", "tolerance",
                                       "integrator", "eta",       "dt",     "min_dt", "external"};

/// Checks the options, adds the defaults, and leaves out those without effect. Two runs are the same if these are.
NBodySettings completed_settings(const NBodySettings& given, bool has_own_softenings, const Front& front);
/// A state's options with those that are given over them, to be completed.
NBodySettings changed_settings(NBodySettings recorded, const NBodySettings& given);

/// Of completed settings; 0 if it is absent.
double number_in(const NBodySettings& settings, const std::string& name);

/// An ExternalPotential, whose own header needs Kokkos.
struct ExternalTerm {
  int model = 0;
  std::array<double, 3> parameters{};
  Vec3 centre{};
};

std::size_t parameter_count(int model);

/// Reads terms such as "nfw:1e12,20" and "plummer:mass=1,a=2@0,0,8", with semicolons between them, or "none".
std::vector<ExternalTerm> external_terms(std::string_view text);

}  // namespace potentia::setup
