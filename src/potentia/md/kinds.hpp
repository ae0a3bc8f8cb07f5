// Atoms of one kind have the same type, the same mass and the same fixed axes. The kernels take an atom's kind as its
// type. So isotopes and fixed atoms need no per-atom array, and nothing more travels with an atom between ranks.
#pragma once

#include <potentia/core/error.hpp>
#include <potentia/core/structure.hpp>
#include <potentia/eam/potential.hpp>

#include <algorithm>
#include <optional>
#include <set>
#include <tuple>

namespace potentia::detail::md {

struct AtomKind {
  int type;
  double mass;
  std::array<bool, 3> fixed;
  bool operator<(const AtomKind& other) const {
    return std::tie(type, mass, fixed) < std::tie(other.type, other.mass, other.fixed);
  }
};

class AtomKinds {
 public:
  /// all_ranks(kinds) returns the kinds of every process, in any order.
  template <class AllRanks>
  AtomKinds(const EamPotential& potential, const Structure& start, const AllRanks& all_ranks) {
    check_sizes(start);
    // Each type's first kind has the type's own number, so usually the types are the kinds.
    for (const std::string& name : start.type_names)
      kinds_.push_back({static_cast<int>(kinds_.size()), mass_of_element(potential, start, name), {}});
    for (const AtomKind& kind : kinds_) type_masses_.push_back(kind.mass);

    std::set<AtomKind> own;
    for (std::size_t i = 0; i < start.types.size(); ++i) {
      if (!has_valid_type(start, i)) continue;  // the system refuses this, naming the atom
      const AtomKind kind = kind_in(start, i);
      if (!(std::isfinite(kind.mass) && kind.mass > 0)) refuse_mass(start, i, kind.mass);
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
  }

  const std::vector<AtomKind>& all() const { return kinds_; }
  /// Of an atom of the structure that the constructor was given.
  AtomKind kind_in(const Structure& start, std::size_t atom) const {
    const int type = start.types[atom];
    return {type, start.masses.empty() ? type_masses_[type] : start.masses[atom],
            start.fixed.empty() ? std::array<bool, 3>{} : start.fixed[atom]};
  }
  /// The masses of atoms that have none of their own.
  const std::vector<double>& type_masses() const { return type_masses_; }

  /// A copy with kinds for types, if those differ.
  std::optional<Structure> with_kinds_for_types(const Structure& start) const {
    if (kinds_.size() == type_masses_.size()) return {};
    Structure copy = start;
    for (std::size_t k = type_masses_.size(); k < kinds_.size(); ++k)
      copy.type_names.push_back(start.type_names[kinds_[k].type]);
    for (std::size_t i = 0; i < start.types.size(); ++i)
      copy.types[i] = has_valid_type(start, i) ? number_of_.at(kind_in(start, i)) : -1;
    return copy;
  }

 private:
  static void check_sizes(const Structure& start) {
    const std::size_t n = start.positions.size();
    if (start.types.size() != n) fail("potentia::Dynamics: ", start.types.size(), " types for ", n, " positions");
    for (const std::size_t size : {start.masses.size(), start.fixed.size()})
      if (size > 0 && size != n)
        fail("potentia::Dynamics: ", size, " entries in masses or fixed for ", n, " positions");
  }

  /// A name that the potential lacks gets the mass 1, and is refused when the potential is loaded.
  static double mass_of_element(const EamPotential& potential, const Structure& start, const std::string& name) {
    if (const auto given = start.element_masses.find(name); given != start.element_masses.end()) return given->second;
    const auto element = std::find_if(potential.elements.begin(), potential.elements.end(),
                                      [&](const EamElement& candidate) { return candidate.name == name; });
    return element == potential.elements.end() ? 1 : element->mass;
  }

  bool has_valid_type(const Structure& start, std::size_t atom) const {
    return static_cast<std::size_t>(start.types[atom]) < type_masses_.size();
  }

  [[noreturn]] static void refuse_mass(const Structure& start, std::size_t atom, double mass) {
    const std::string& name = start.type_names[start.types[atom]];
    const bool is_given = !start.masses.empty() || start.element_masses.count(name) > 0;
    fail("potentia::Dynamics: the ", is_given ? "structure" : "potential", " gives ", name, " the mass ", mass);
  }

  std::vector<AtomKind> kinds_;
  std::map<AtomKind, int> number_of_;
  std::vector<double> type_masses_;
};

}  // namespace potentia::detail::md
