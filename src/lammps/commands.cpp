#include <lammps/commands.hpp>

#include <lammps/pair_plan.hpp>
#include <lammps/styles.hpp>
#include <setup/names.hpp>

#include <atom.h>
#include <comm.h>
#include <domain.h>
#include <force.h>
#include <input.h>
#include <modify.h>
#include <neighbor.h>

#include <algorithm>
#include <mutex>
#include <utility>

namespace potentia::lammps {
namespace {

using detail::io::starts_with;

// LAMMPS's own functions that make the commands and the fix. They are the same in all its instances.
std::mutex creators_mutex;
std::map<std::string, LAMMPS_NS::Input::CommandCreator> command_creators;
LAMMPS_NS::Modify::FixCreator balance_fix_creator = nullptr;

thread_local std::string last_notice;

bool asks_for_potentia(const LAMMPS& lammps) {
  const auto is_ours = [](const char* suffix) { return suffix != nullptr && starts_with(suffix, "potentia"); };
  return is_ours(lammps.suffix) || is_ours(lammps.suffix2);
}

/// The names of the related styles that are LAMMPS's own; or that of the pair style, if it has no such part.
Words styles_without_potentia(LAMMPS* lammps) {
  Words names;
  const std::vector<LAMMPS_NS::Pair*> related = related_styles(lammps);
  for (LAMMPS_NS::Pair* style : related)
    if (dynamic_cast<StandIn*>(style) == nullptr) names.emplace_back(lammps->force->pair_match_ptr(style));
  if (related.empty()) names.emplace_back(lammps->force->pair_style);
  return names;
}

void say_if_not_in_use(LAMMPS* lammps) {
  if (!asks_for_potentia(*lammps) || lammps->force->pair == nullptr) return;
  const Words names = styles_without_potentia(lammps);
  const std::string notice = names.empty() ? ""
                                           : "Potentia is not in use for pair style " + detail::joined(names) +
                                                 ". It speeds up " + detail::joined(setup::potential_styles.names) +
                                                 " when the suffix alone selects their form.\n";
  if (std::exchange(last_notice, notice) != notice && lammps->comm->me == 0) LAMMPS_NS::utils::logmesg(lammps, notice);
}

/// The balance command counts the neighbours in the list that the last run has left, so that list is made up for.
void build_list_for_balance(LAMMPS* lammps) {
  const std::vector<PairPlan*> styles = own_styles<PairPlan>(lammps);
  const auto has_own_list = [](const PairPlan* style) {
    return !style->hands_over_run() && !style->uses_lammps_list();
  };
  if (!weighs_neighbors(lammps->input->narg, lammps->input->arg) || lammps->neighbor->ago < 0 ||
      std::none_of(styles.begin(), styles.end(), has_own_list))
    return;
  LAMMPS_NS::Domain& domain = *lammps->domain;
  lammps->init();  // in which the styles see the command, and ask for the list
  if (domain.triclinic != 0) domain.x2lamda(lammps->atom->nlocal);
  domain.pbc();
  domain.reset_box();
  lammps->comm->setup();
  lammps->neighbor->setup_bins();
  lammps->comm->exchange();
  lammps->comm->borders();
  if (domain.triclinic != 0) domain.lamda2x(lammps->atom->nlocal + lammps->atom->nghost);
  lammps->neighbor->build(1);
}

LAMMPS_NS::Command* create_command(LAMMPS* lammps) {
  const std::string name = lammps->input->command;
  if (name == "balance")
    build_list_for_balance(lammps);
  else
    say_if_not_in_use(lammps);
  const std::lock_guard lock(creators_mutex);
  return command_creators.at(name)(lammps);
}

LAMMPS_NS::Fix* create_balance_fix(LAMMPS* lammps, int count, char** words) {
  LAMMPS_NS::Fix* fix = balance_fix_creator(lammps, count, words);
  note_balance_fix(fix, weighs_neighbors(count, words));
  return fix;
}

}  // namespace

void watch_commands(LAMMPS* lammps) {
  last_notice.clear();
  const std::lock_guard lock(creators_mutex);
  for (auto& [name, creator] : *lammps->input->command_map)
    if (creator != create_command && detail::io::is_one_of(name, "balance hyper minimize neb prd rerun run tad temper"))
      command_creators[name] = std::exchange(creator, create_command);
  if (auto& creator = lammps->modify->fix_map->at("balance"); creator != create_balance_fix)
    balance_fix_creator = std::exchange(creator, create_balance_fix);
}

}  // namespace potentia::lammps
