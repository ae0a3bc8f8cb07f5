// Which structures of a list can share one batch, so that each gets the tables and the precision of a single call.
//
// Both depend on the elements in use: funcfl files are mixed on the coarsest of their grids, and one rough table turns
// mixed precision into double. Like settle_precision(), this is inline because it needs Potentia::eam.
#pragma once

#include <setup/elements.hpp>
#include <setup/potentials.hpp>

namespace potentia::setup {

/// Its potential is files.potential(elements).
struct BatchGroup {
  Names elements;  ///< Those of the potential that its structures name, in alphabetical order.
  ForcePrecision precision = ForcePrecision::double_precision;
  std::vector<std::size_t> members{};  ///< Places in the list, in ascending order.
};

/// Remembers which elements have rough tables, so use it with one potential only.
class BatchGrouping {
 public:
  /// The type names must have their usual spelling. A name that the potential lacks is left for the batch to refuse.
  /// Gives each warning of mixed precision once.
  std::vector<BatchGroup> groups(const PotentialFiles& files, const std::vector<Structure>& structures,
                                 ForcePrecision wanted, const Front& front) {
    std::vector<BatchGroup> groups;
    std::set<std::string> warnings;
    for (const Mixtures& alike : by_grids(files, structures)) {
      // If no table of all these elements is rough, then none of any choice of them is.
      const bool may_be_rough = wanted == ForcePrecision::mixed && roughness(files, joined(alike, wanted).elements);
      Mixtures smooth, rough;
      for (const auto& choice : alike) {
        const auto warning = may_be_rough ? roughness(files, choice.first) : std::nullopt;
        if (warning && warnings.insert(*warning).second) front.warn(*warning);
        (warning ? rough : smooth).insert(choice);
      }
      // Two smooth elements may have a rough table between them, which would turn their whole batch into double.
      if (may_be_rough && !smooth.empty() && roughness(files, joined(smooth, wanted).elements))
        for (const auto& [elements, members] : smooth) groups.push_back({elements, wanted, members});
      else if (!smooth.empty())
        groups.push_back(joined(smooth, wanted));
      if (!rough.empty()) groups.push_back(joined(rough, ForcePrecision::double_precision));
    }
    return groups;
  }

 private:
  using Mixtures = std::map<Names, std::vector<std::size_t>>;  // the structures with each choice of elements

  static std::vector<Mixtures> by_grids(const PotentialFiles& files, const std::vector<Structure>& structures) {
    Mixtures by_names;
    for (std::size_t i = 0; i < structures.size(); ++i) by_names[structures[i].type_names].push_back(i);
    const Names elements = files.element_names();
    std::map<PotentialFiles::Grids, Mixtures> found;
    for (const auto& [names, members] : by_names) {
      std::set<std::string> known;
      for (const std::string& name : names)
        if (find_element(elements, name)) known.insert(name);
      std::vector<std::size_t>& all = found[files.grids(names)][Names(known.begin(), known.end())];
      all.insert(all.end(), members.begin(), members.end());
      std::inplace_merge(all.begin(), all.end() - static_cast<std::ptrdiff_t>(members.size()), all.end());
    }
    std::vector<Mixtures> lists;
    lists.reserve(found.size());
    for (auto& item : found) lists.push_back(std::move(item.second));
    return lists;
  }

  static BatchGroup joined(const Mixtures& choices, ForcePrecision precision) {
    std::set<std::string> elements;
    std::vector<std::size_t> members;
    for (const auto& choice : choices) {
      elements.insert(choice.first.begin(), choice.first.end());
      members.insert(members.end(), choice.second.begin(), choice.second.end());
    }
    std::sort(members.begin(), members.end());
    return {{elements.begin(), elements.end()}, precision, std::move(members)};
  }

  /// Why these elements cannot have mixed precision.
  std::optional<std::string> roughness(const PotentialFiles& files, const Names& elements) {
    if (const auto known = roughness_.find(elements); known != roughness_.end()) return known->second;
    return roughness_[elements] = obstacle_to_mixed(files.potential(elements), elements);
  }

  std::map<Names, std::optional<std::string>> roughness_;
};

}  // namespace potentia::setup
