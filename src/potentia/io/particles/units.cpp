#include <potentia/io/particles/units.hpp>

#include <algorithm>
#include <cmath>

namespace potentia::detail::io::particles {
namespace {

/// A number times powers of kg, m and s.
struct Quantity {
  double value = 1;
  Vec3 powers{};
};

constexpr Vec3 mass_powers{1, 0, 0}, length_powers{0, 1, 0}, time_powers{0, 0, 1}, speed_powers{0, 1, -1};

Quantity times(const Quantity& a, const Quantity& b, double exponent) {
  return {a.value * std::pow(b.value, exponent), combine({1, exponent, 0}, {a.powers, b.powers, {}})};
}

/// The name is in lower case, and has no underscores.
std::optional<Quantity> named_unit(std::string_view name, double sun) {
  const std::pair<std::string_view, Quantity> known[] = {
      {"kg", {1, mass_powers}},
      {"g", {1e-3, mass_powers}},
      {"msun msol msolar solmass solarmass solarmasses modot mo m☉ sun solar", {sun, mass_powers}},
      {"mearth earthmass", {3.986004e14 / G_in_si, mass_powers}},
      {"mjup mjupiter jupitermass", {1.2668653e17 / G_in_si, mass_powers}},
      {"m meter metre", {1, length_powers}},
      {"cm", {1e-2, length_powers}},
      {"km", {1e3, length_powers}},
      {"rsun solrad", {6.957e8, length_powers}},
      {"au", {149597870700, length_powers}},
      {"ly lyr lightyear", {299792458 * year, length_powers}},
      {"pc parsec", {parsec, length_powers}},
      {"kpc", {1e3 * parsec, length_powers}},
      {"mpc", {1e6 * parsec, length_powers}},
      {"s sec", {1, time_powers}},
      {"d day", {86400, time_powers}},
      {"yr year", {year, time_powers}},
      {"kyr", {1e3 * year, time_powers}},
      {"myr", {1e6 * year, time_powers}},
      {"gyr", {1e9 * year, time_powers}}};
  for (const auto& [names, unit] : known)
    if (is_one_of(name, names)) return unit;
  return {};
}

/// A length and a time without a sign between them, as in kms, kmps and pcpermyr.
std::optional<Quantity> joined_speed(std::string_view name) {
  for (std::size_t cut = 1; cut < name.size(); ++cut)
    for (const std::string_view link : {"", "p", "per"}) {
      if (!starts_with(name.substr(cut), link)) continue;
      const auto length = named_unit(name.substr(0, cut), 1), time = named_unit(name.substr(cut + link.size()), 1);
      if (length && time && length->powers == length_powers && time->powers == time_powers)
        return times(*length, *time, -1);
    }
  return {};
}

/// A product of numbers, names and products in parentheses, each of which may have a power.
class UnitParser {
 public:
  UnitParser(std::string_view text, double sun) : rest_(text), sun_(sun) {}

  std::optional<Quantity> parse() {
    const auto result = product();
    return rest_.empty() ? result : std::nullopt;
  }

 private:
  bool takes(std::string_view sign) {
    rest_ = trimmed(rest_);
    if (!starts_with(rest_, sign)) return false;
    rest_.remove_prefix(sign.size());
    return true;
  }

  std::optional<double> number() {
    for (std::size_t size = std::min(rest_.find_first_not_of("0123456789.e+-"), rest_.size()); size > 0; --size)
      if (const auto value = to_number(rest_.substr(0, size), Notation::c)) {
        rest_.remove_prefix(size);
        return value;
      }
    return {};
  }

  std::optional<Quantity> factor() {
    if (takes("(")) {
      const auto inner = product();
      return takes(")") ? inner : std::nullopt;
    }
    if (const auto value = number()) return Quantity{*value, {}};
    const std::string_view name = rest_.substr(0, rest_.find_first_of(" \t*/.^()+-0123456789"));
    rest_.remove_prefix(name.size());
    const auto unit = named_unit(name, sun_);
    return unit ? unit : joined_speed(name);
  }

  std::optional<double> exponent() {
    if (!starts_with(rest_, ".") && rest_.find_first_of("+-0123456789") == 0) return number();  // as in s-1
    if (!takes("**") && !takes("^")) return 1;
    const bool is_wrapped = takes("(") || takes("{");
    const auto value = number();
    return !is_wrapped || takes(")") || takes("}") ? value : std::nullopt;
  }

  std::optional<Quantity> product() {
    Quantity result;
    for (double sign = 1;;) {
      const auto base = factor();
      const auto power = exponent();
      if (!base || !power) return {};
      result = times(result, *base, sign * *power);
      sign = takes("/") ? -1 : 1;
      const bool has_operator = sign < 0 || takes("*") || takes(".");
      if (!has_operator && (rest_.empty() || rest_[0] == ')')) return result;
    }
  }

  std::string_view rest_;
  double sun_;
};

bool names_nbody_units(std::string_view label) {
  const Words words = split(label, " \t*/()^-1");
  return label.find("nbody") != npos || label.find("n-body") != npos ||
         std::all_of(words.begin(), words.end(), [](std::string_view word) {
           return is_one_of(word, "mass length time speed none nb henon code unit units");
         });
}

}  // namespace

Unit read_unit(std::string_view label, Dimension dimension, double sun) {
  constexpr std::size_t longest_label = 100;
  label = trimmed(label);
  if (label.size() > 1 && label.front() == '[' && label.back() == ']') label = label.substr(1, label.size() - 2);
  if (label.size() > longest_label) return {Unit::unknown};
  std::string text = lower_case(label);
  text.erase(std::remove(text.begin(), text.end(), '_'), text.end());
  if (names_nbody_units(text)) return {};
  const auto unit = UnitParser(text, sun).parse();
  const Vec3 powers = dimension == Dimension::mass     ? mass_powers
                      : dimension == Dimension::length ? length_powers
                      : dimension == Dimension::time   ? time_powers
                                                       : speed_powers;
  if (!unit || unit->powers != powers || !(unit->value > 1e-60 && unit->value < 1e60)) return {Unit::unknown};
  return {Unit::physical, unit->value};
}

}  // namespace potentia::detail::io::particles
