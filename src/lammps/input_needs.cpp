#include <lammps/input_needs.hpp>

#include <potentia/io/text.hpp>

#include <atom.h>
#include <comm.h>
#include <compute.h>
#include <fix.h>
#include <force.h>
#include <input.h>
#include <modify.h>
#include <neighbor.h>
#include <update.h>

#include <algorithm>
#include <map>
#include <mutex>

namespace potentia::lammps {
namespace {

using detail::io::starts_with;

bool ends_with(std::string_view text, std::string_view end) {
  return text.size() >= end.size() && text.substr(text.size() - end.size()) == end;
}

bool matches(std::string_view style, std::string_view choices) {
  const std::string_view name = style.substr(0, std::min(style.find("/kk"), style.find("/omp")));
  const detail::io::Words words = detail::io::split(choices);
  return std::any_of(words.begin(), words.end(), [&](std::string_view word) {
    if (word.front() == '*') return ends_with(name, word.substr(1));
    return word.back() == '*' ? starts_with(name, word.substr(0, word.size() - 1)) : name == word;
  });
}

/// How many of some fixes or computes have one of the styles.
template <class Styled>
std::size_t count_matches(const std::vector<Styled*>& all, std::string_view styles) {
  return std::count_if(all.begin(), all.end(), [&](const Styled* one) { return matches(one->style, styles); });
}

std::mutex balance_mutex;
std::map<const void*, bool> balance_fix_weighs;

bool balances_by_neighbors(LAMMPS* lammps) {
  const LAMMPS_NS::Input& input = *lammps->input;
  if (input.command != nullptr && matches(input.command, "balance") && weighs_neighbors(input.narg, input.arg))
    return true;
  const std::lock_guard lock(balance_mutex);
  for (const LAMMPS_NS::Fix* fix : lammps->modify->get_fix_by_style("^balance"))
    if (const auto known = balance_fix_weighs.find(fix); known == balance_fix_weighs.end() || known->second)
      return true;
  return false;
}

/// LAMMPS names the pressure computes of the thermo output and of barostats after their owners.
bool is_users_pressure(LAMMPS* lammps, const LAMMPS_NS::Compute& compute) {
  if (!matches(compute.style, "pressure")) return false;
  const std::string id = compute.id, owner = id.substr(0, id.rfind("_press"));
  return id != owner + "_press" || (owner != "thermo" && lammps->modify->get_fix_by_id(owner) == nullptr);
}

}  // namespace

bool has_fix(LAMMPS* lammps, std::string_view styles) {
  return count_matches(lammps->modify->get_fix_list(), styles) > 0;
}

bool has_compute(LAMMPS* lammps, std::string_view styles) {
  return count_matches(lammps->modify->get_compute_list(), styles) > 0;
}

std::vector<LAMMPS_NS::Pair*> pair_styles(LAMMPS* lammps, const std::string& pattern) {
  std::vector<LAMMPS_NS::Pair*> found;
  for (int number = 1;; ++number) {
    // If only one style matches, LAMMPS gives it for any number.
    LAMMPS_NS::Pair* style = lammps->force->pair_match(pattern, 0, number);
    if (style == nullptr || (!found.empty() && style == found.back())) return found;
    found.push_back(style);
  }
}

bool needs_lammps_list(LAMMPS* lammps) {
  const LAMMPS_NS::Neighbor& neighbor = *lammps->neighbor;
  if (neighbor.nex_type + neighbor.nex_group + neighbor.nex_mol > 0) return true;
  if (lammps->atom->nbondtypes > 0) return true;                                // special_bonds
  if (starts_with(lammps->force->pair_style, "hybrid/molecular")) return true;  // pairs are chosen by molecule
  // With these, LAMMPS may send only the ghosts that its own list needs.
  if (neighbor.style != LAMMPS_NS::Neighbor::NSQ && neighbor.style != LAMMPS_NS::Neighbor::BIN) return true;
  if (has_fix(lammps, "charge/regulation gcmc gemc srp srp/react widom")) return true;  // these add exclusions
  return balances_by_neighbors(lammps);
}

bool moves_ghosts(LAMMPS* lammps) { return has_fix(lammps, "numdiff/virial") || has_compute(lammps, "born/matrix"); }

bool may_read_ghosts(LAMMPS* lammps) {
  constexpr std::string_view plain_fixes =
      "GROUP MINIMIZE POTENTIA_GHOSTS STORE/ATOM STORE/GLOBAL addforce ave/* aveforce box/relax controller deform drag "
      "dt/reset "
      "enforce2d gravity halt heat indent langevin lineforce momentum move nph npt nve nve/limit nve/noforce nvt "
      "nvt/sllod planeforce press/* print recenter setforce spring spring/self store/force store/state temp/* "
      "thermal/conductivity ti/spring vector viscosity viscous wall/harmonic wall/lj* wall/morse wall/reflect";
  constexpr std::string_view plain_computes =
      "*/chunk chunk/* com displace/atom gyration heat/flux ke ke/atom momentum msd pe pe/atom pressure property/atom "
      "reduce reduce/region slice stress/atom temp temp/* vacf";
  const auto& fixes = lammps->modify->get_fix_list();
  const auto& computes = lammps->modify->get_compute_list();
  return lammps->neighbor->nlist > 0 || lammps->comm->cutghostuser > 0 || lammps->force->kspace != nullptr ||
         !pair_styles(lammps, "^list").empty() || count_matches(fixes, plain_fixes) < fixes.size() ||
         count_matches(computes, plain_computes) < computes.size();
}

bool may_scale(LAMMPS* lammps) { return has_fix(lammps, "adapt adapt/fep") || has_compute(lammps, "fep"); }

bool may_split_styles(LAMMPS* lammps) {
  const auto& computes = lammps->modify->get_compute_list();
  return starts_with(lammps->update->integrate_style, "respa") || has_compute(lammps, "pair ti") ||
         std::any_of(computes.begin(), computes.end(),
                     [&](const LAMMPS_NS::Compute* compute) { return is_users_pressure(lammps, *compute); });
}

bool weighs_neighbors(int count, char** words) {
  for (int i = 1; i < count; ++i)
    if (matches(words[i - 1], "weight") && matches(words[i], "neigh")) return true;
  return false;
}

void note_balance_fix(const void* fix, bool weighs) {
  const std::lock_guard lock(balance_mutex);
  balance_fix_weighs[fix] = weighs;
}

}  // namespace potentia::lammps
