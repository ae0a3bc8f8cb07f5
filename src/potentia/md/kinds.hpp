// Atoms of one kind have the same type, the same mass and the same fixed axes. The kernels take an atom's kind as its
// type. So isotopes and fixed atoms need no per-atom array, and nothing more travels with an atom between ranks.
#pragma once

#include <potentia/core/math.hpp>
#include <potentia/core/structure.hpp>

#include <algorithm>
#include <optional>
#include <set>
#include <tuple>

namespace potentia::detail::md {

KOKKOS_INLINE_FUNCTION bool is_mass(double value) { return is_finite(value) && value > 0; }

struct AtomKind {
  int type;
  double mass;
  std::array<bool, 3> fixed;
  bool operator<(const AtomKind& other) const {
    return std::tie(type, mass, fixed[0], fixed[1], fixed[2]) <
           std::tie(other.type, other.mass, other.fixed[0], other.fixed[1], other.fixed[2]);
  }
};

class AtomKinds {
 public:
  AtomKinds() = default;
  /// `default_masses` are the potential's. Without them every atom has the mass 1, whatever the structure says.
  /// all_ranks(kinds) returns the kinds of every process, in any order.
  template <class AllRanks>
  AtomKinds(const std::optional<std::map<std::string, double>>& default_masses, const Structure& start,
            const AllRanks& all_ranks)
      : has_masses_(default_masses.has_value()) {
    // Kind t is the first kind of type t. So without isotopes or fixed atoms, the kinds are just the types.
    for (const std::string& name : start.type_names) {
      type_masses_.push_back(default_masses ? mass_of_element(*default_masses, start, name) : 1);
      kinds_.push_back({static_cast<int>(kinds_.size()), type_masses_.back(), {}});
    }

    std::set<AtomKind> own;
    for (std::size_t i = 0; i < start.types.size(); ++i) {
      const AtomKind kind = kind_in(start, i);
      if (!is_mass(kind.mass)) refuse_mass(start, i, kind.mass);
      own.insert(kind);
    }
    for (const AtomKind& kind : all_ranks(std::vector<AtomKind>(own.begin(), own.end()))) number_of_[kind];
    int last_type = -1;
    for (auto& [kind, number] : number_of_) {
      number = kind.type != last_type ? kind.type : static_cast<int>(kinds_.size());
      kinds_.resize(std::max<std::size_t>(kinds_.size(), number + 1));
      kinds_[number] = kind;
      last_type = kind.type;
    }
    prepare_changes();
  }

  const std::vector<AtomKind>& all() const { return kinds_; }
  /// The kind of an atom of the structure that the constructor was given.
  AtomKind kind_in(const Structure& start, std::size_t atom) const {
    const int type = start.types[atom];
    return {type, start.masses.empty() || !has_masses_ ? type_masses_[type] : start.masses[atom],
            start.fixed.empty() ? std::array<bool, 3>{} : start.fixed[atom]};
  }
  /// The masses of atoms that have none of their own.
  const std::vector<double>& type_masses() const { return type_masses_; }

  bool are_types() const { return kinds_.size() == type_masses_.size(); }
  std::vector<int> type_of_kind() const {
    std::vector<int> types(kinds_.size());
    std::transform(kinds_.begin(), kinds_.end(), types.begin(), [](const AtomKind& kind) { return kind.type; });
    return types;
  }

  /// [type]: the mass of an atom that changes to it. That is the one that the type's atoms start with, if they all
  /// have the same, and otherwise the element's.
  const std::vector<double>& masses_after_change() const { return masses_after_change_; }
  /// [kind][type]: what an atom that started as the kind is, once it has the type. It keeps its fixed axes, and gets
  /// its own mass back with its own type.
  std::vector<int> kinds_after_change() const {
    std::vector<int> table;
    for (std::size_t kind = 0; kind < kinds_.size(); ++kind)
      for (int type = 0; type < static_cast<int>(type_masses_.size()); ++type) {
        const double mass = masses_after_change_[type];
        const auto found = is_mass(mass) ? number_of_.find({type, mass, kinds_[kind].fixed}) : number_of_.end();
        const bool stays = type == kinds_[kind].type || found == number_of_.end();
        table.push_back(stays ? static_cast<int>(kind) : found->second);
      }
    return table;
  }

  /// A copy with kinds for types, if those differ.
  std::optional<Structure> with_kinds_for_types(const Structure& start) const {
    if (are_types()) return {};
    Structure copy = start;
    for (std::size_t k = type_masses_.size(); k < kinds_.size(); ++k)
      copy.type_names.push_back(start.type_names[kinds_[k].type]);
    for (std::size_t i = 0; i < start.types.size(); ++i) copy.types[i] = number_of_.at(kind_in(start, i));
    return copy;
  }

 private:
  /// Adds the kinds that atoms may change to, since the force field must know all kinds from its start.
  void prepare_changes() {
    masses_after_change_ = type_masses_;
    std::set<std::array<bool, 3>> patterns;
    std::vector<bool> has_isotopes(type_masses_.size());
    for (const auto& [kind, number] : number_of_) {
      patterns.insert(kind.fixed);
      if (kind.mass != kinds_[kind.type].mass) has_isotopes[kind.type] = true;
    }
    for (int type = 0; type < static_cast<int>(type_masses_.size()); ++type) {
      double& mass = masses_after_change_[type];
      if (!has_isotopes[type] || !is_mass(mass)) mass = kinds_[type].mass;
      if (!is_mass(mass)) continue;
      number_of_.emplace(kinds_[type], type);
      for (const auto& fixed : patterns)
        if (number_of_.emplace(AtomKind{type, mass, fixed}, static_cast<int>(kinds_.size())).second)
          kinds_.push_back({type, mass, fixed});
    }
  }

  /// A name that the potential lacks gets the mass 1, and is refused when the potential is loaded.
  static double mass_of_element(const std::map<std::string, double>& defaults, const Structure& start,
                                const std::string& name) {
    for (const auto* masses : {&start.element_masses, &defaults})
      if (const auto found = masses->find(name); found != masses->end()) return found->second;
    return 1;
  }

  [[noreturn]] static void refuse_mass(const Structure& start, std::size_t atom, double mass) {
    const std::string& name = start.type_names[start.types[atom]];
    const bool is_given = !start.masses.empty() || start.element_masses.count(name) > 0;
    if (!is_given && std::isnan(mass))
      fail("potentia::Dynamics: the type '", name, "' has no mass; give it one in the structure's element_masses");
    fail("potentia::Dynamics: the ", is_given ? "structure" : "potential", " gives ", name, " the mass ", mass);
  }

  bool has_masses_ = false;
  std::vector<AtomKind> kinds_;
  std::map<AtomKind, int> number_of_;
  std::vector<double> type_masses_, masses_after_change_;
};

}  // namespace potentia::detail::md
