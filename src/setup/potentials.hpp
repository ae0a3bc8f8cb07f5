// A potential of any kind, and the files that it comes from. The fronts know the kinds only through this header.
#pragma once

#include <potentia/io/eam_files.hpp>
#include <potentia/meam/mixed_precision.hpp>
#include <setup/front.hpp>
#include <setup/names.hpp>

#include <set>
#include <variant>

namespace potentia::setup {

using Potential = std::variant<EamPotential, MeamPotential>;
using ZblRadii = std::array<double, 2>;  ///< The inner and the outer.

/// Stands for a MEAM potential's parameter file if it has none, as in LAMMPS.
inline constexpr const char* no_parameter_file = "NULL";

/// What a user says about a potential.
struct PotentialInput {
  Names paths;                            ///< For MEAM, the library and then any parameter file.
  std::optional<PotentialStyle> style{};  ///< Without one, the first file's contents tell.
  Names elements{};                       ///< For MEAM: those that the parameter file's indices count.
  const char* call_for_meam = nullptr;    ///< If the caller takes only EAM, this names the one to use in its place.
};

/// Files that have been read once, or tables in their place. They give a potential for any choice of elements.
class PotentialFiles {
 public:
  using Opener = detail::io::EamFiles::Opener;
  using Funcfls = std::vector<detail::io::Funcfl>;
  using Contents = std::variant<Funcfls, EamPotential, MeamPotential>;
  using Grids = std::set<std::array<double, 5>>;

  /// Refuses files whose meaning is in doubt, and gives their warnings.
  PotentialFiles(
      const PotentialInput& input, const Front& front,
      const Opener& open = [](const std::string& path) { return detail::io::TextFile(path); });
  /// Kind is one of those in Contents.
  template <class Kind>
  PotentialFiles(Kind contents, PotentialStyle style) : contents_(std::move(contents)), style_(style) {}

  const Contents& contents() const { return contents_; }
  PotentialStyle style() const { return style_; }
  Names element_names() const;
  /// The potential for types with these names, which may differ from its own in letter case. Its elements take the
  /// spelling that the names have.
  Potential potential(const Names& names) const;
  /// The grids of the funcfl files with these names. Choices of elements with the same grids get the same tables.
  Grids grids(const Names& names) const;

  /// Every potential that it gives then has the overlay. It is refused unless it suits every element.
  void add_zbl(const ZblRadii& radii, const Front& front);

 private:
  Contents contents_;
  PotentialStyle style_;
  std::optional<ZblRadii> zbl_;
};

MassByName masses_of(const Potential& potential);

/// Adds the ZBL overlay for the elements with these names, or for all if there are no names.
void settle_zbl(EamPotential& potential, const ZblRadii& radii, const Names& names, const Front& front);
/// Refuses a potential that takes no overlay.
void settle_zbl(Potential& potential, const ZblRadii& radii, const Names& names, const Front& front);

/// Rough figures, by which a front plans a run.
struct PotentialCosts {
  double cutoff;
  int step;                ///< An atom's time for one step, in units of EAM's.
  bool lists_pairs_twice;  ///< Even on the host.
};
PotentialCosts costs_of(const Potential& potential);

/// Why these elements cannot have mixed precision. It is inline because it needs Potentia::eam and Potentia::meam,
/// which the rest of this layer does not.
inline std::optional<std::string> obstacle_to_mixed(const Potential& potential, const Names& names) {
  return std::visit([&](const auto& kind) { return mixed_precision_warning(kind, names); }, potential);
}

/// The precision that will run.
inline ForcePrecision settle_precision(ForcePrecision wanted, const Potential& potential, const Names& names,
                                       const Front& front) {
  const auto warning = wanted == ForcePrecision::mixed ? obstacle_to_mixed(potential, names) : std::nullopt;
  if (!warning) return wanted;
  front.warn(*warning);
  return ForcePrecision::double_precision;
}

}  // namespace potentia::setup
