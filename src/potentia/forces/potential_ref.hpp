// A potential of any kind, as the drivers take it.
#pragma once

#include <potentia/forces/force_field.hpp>

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <variant>
#include <vector>

namespace potentia {
namespace detail {

/// As an argument, it lets a call find the overloads of make_force_field() that are declared after this header.
struct WantedPrecision {
  ForcePrecision value;
  operator ForcePrecision() const { return value; }
};

/// Refers to a potential, which must outlive it. That is any type that has `elements`, each with a name and a mass, and
/// an overload of make_force_field(exec, potential, elements, precision); or a std::variant of such types.
template <class Exec>
class AnyPotential {
 public:
  template <class Potential, class = decltype(Potential::elements)>
  AnyPotential(const Potential& potential)
      : make_([&potential](const Exec& exec, const std::vector<std::string>& elements, ForcePrecision precision) {
          return make_force_field(exec, potential, elements, WantedPrecision{precision});
        }) {
    for (const auto& element : potential.elements) masses_.emplace(element.name, element.mass);
  }
  template <class... Kinds>
  AnyPotential(const std::variant<Kinds...>& potential)
      : AnyPotential(std::visit([](const auto& kind) { return AnyPotential(kind); }, potential)) {}

  /// elements[type] names the potential's element for each of the caller's types.
  std::unique_ptr<ForceField<Exec>> force_field(const Exec& exec, const std::vector<std::string>& elements,
                                                ForcePrecision precision) const {
    return make_(exec, elements, precision);
  }
  /// By the elements' names.
  const std::map<std::string, double>& masses() const { return masses_; }

 private:
  std::function<std::unique_ptr<ForceField<Exec>>(const Exec&, const std::vector<std::string>&, ForcePrecision)> make_;
  std::map<std::string, double> masses_;
};

}  // namespace detail

/// A parameter that takes an EamPotential or a MeamPotential. It takes no part in deducing Exec.
template <class Exec>
using PotentialRef = typename detail::Identity<detail::AnyPotential<Exec>>::type;

}  // namespace potentia
