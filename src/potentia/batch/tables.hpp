// A batch's potential, and one force field for all of its elements.
#pragma once

#include <potentia/batch/retyped_field.hpp>
#include <potentia/forces/potential_ref.hpp>
#include <potentia/md/system.hpp>

#include <algorithm>

namespace potentia::detail::batch {

/// A copy makes a force field of its own, so each thread can have one.
template <class Exec>
class Tables {
 public:
  Tables(const AnyPotential<Exec>& potential, std::vector<std::string> elements, ForcePrecision precision)
      : potential_(potential), elements_(std::move(elements)), precision_(precision) {}
  Tables(const Tables& other) : Tables(other.potential_, other.elements_, other.precision_) {}
  Tables& operator=(const Tables&) = delete;

  /// Its types are the places of the batch's elements. It has forgotten the faults of earlier structures.
  ForceField<Exec>& field(const Exec& exec) {
    if (!field_) field_ = potential_.force_field(exec, elements_, precision_);
    md::discard_faults(exec, *field_);
    return *field_;
  }
  /// Frees the field's workspaces.
  void release() { field_.reset(); }

  /// Those places for a structure's names, with -1 for an empty one; or nothing if a name is not among the elements.
  std::optional<std::vector<int>> types_of(const std::vector<std::string>& names) const {
    std::vector<int> types;
    for (const std::string& name : names) {
      const auto found = std::find(elements_.begin(), elements_.end(), name);
      if (found == elements_.end() && !name.empty()) return {};
      types.push_back(name.empty() ? -1 : static_cast<int>(found - elements_.begin()));
    }
    return types;
  }

  /// A force field for one structure. Only the last that was made may be used.
  std::unique_ptr<ForceField<Exec>> field_for(const Exec& exec, const std::vector<std::string>& names) {
    if (const auto types = types_of(names)) return std::make_unique<RetypedField<Exec>>(exec, field(exec), *types);
    return potential_.force_field(exec, names, precision_);
  }

 private:
  AnyPotential<Exec> potential_;
  std::vector<std::string> elements_;
  ForcePrecision precision_;
  std::unique_ptr<ForceField<Exec>> field_;
};

}  // namespace potentia::detail::batch
