// Which values a MEAM potential may have. The reader uses this too, so it needs no Kokkos.
#pragma once

#include <potentia/core/error.hpp>
#include <potentia/meam/lattices.hpp>

#include <optional>
#include <string>
#include <vector>

namespace potentia::detail::meam {

/// A value as LAMMPS's files name it: a parameter file's keyword or else a library's column, and indices from 0.
struct Setting {
  std::string keyword;
  std::vector<int> indices{};

  bool operator<(const Setting& other) const {
    return keyword != other.keyword ? keyword < other.keyword : indices < other.indices;
  }
  /// As in "Cmin(1,1,2)".
  std::string text() const {
    std::string result = keyword;
    for (const int& index : indices) result += concatenate(&index == indices.data() ? '(' : ',', index + 1LL);
    return indices.empty() ? result : result + ')';
  }
};

struct Fault {
  Setting setting;
  std::string cause;  ///< Follows the setting's name, as in "is -1, expected more than zero".
};

/// Keeps the first value that makes no sense.
class FaultFinder {
 public:
  explicit FaultFinder(const MeamPotential& potential) {
    const int n = static_cast<int>(potential.elements.size());
    positive({"rc"}, potential.cutoff);
    positive({"delr"}, potential.cutoff_width);
    positive({"gsmooth_factor"}, potential.gsmooth_factor);
    require(potential.erose_form >= 0 && potential.erose_form <= 2, {"erose_form"}, potential.erose_form, "0, 1 or 2");
    require(potential.ialloy >= 0 && potential.ialloy <= 2, {"ialloy"}, potential.ialloy, "0, 1 or 2");
    for (int i = 0; i < n; ++i) element(potential.elements[i], i);
    for (const auto& [key, alloy] : potential.alloys) {
      const auto [i, j] = key;
      if (i < 0 || i >= j || j >= n) note({"lattce", {i, j}}, "needs two of the elements, the lower index first");
      reference(alloy, i, j);
    }
    for (const auto& [key, limits] : potential.screening) {
      const auto [i, j, k] = key;
      if (i < 0 || i > j || j >= n || k < 0 || k >= n)
        note({"Cmin", {i, j, k}}, "needs three of the elements, the pair's lower index first");
      finite({"Cmin", {i, j, k}}, limits.c_min);
      positive({"Cmax", {i, j, k}}, limits.c_max);
      require(limits.c_min < limits.c_max, {"Cmin", {i, j, k}}, limits.c_min,
              concatenate("less than Cmax, which is ", limits.c_max));
    }
  }

  const std::optional<Fault>& fault() const { return fault_; }

 private:
  void element(const MeamElement& element, int i) {
    const int ibar = element.ibar;
    const MeamReference& own = element.reference;
    not_negative({"atwt", {i}}, element.mass);
    not_negative({"ielement", {i}}, element.atomic_number);
    finite({"asub", {i}}, element.embedding_scale);
    for (int l = 0; l < 4; ++l) finite({concatenate('b', l), {i}}, element.beta[l]);
    for (int l = 0; l < 3; ++l) finite({concatenate('t', l + 1), {i}}, element.t[l]);
    positive({"rho0", {i}}, element.density_scale);
    require(ibar == 0 || ibar == 1 || ibar == 3 || ibar == 4 || ibar == -5, {"ibar", {i}}, ibar, "0, 1, 3, 4 or -5");
    not_negative({"Ec", {i, i}}, own.energy);
    positive({"re", {i, i}}, own.re);
    positive({"alpha", {i, i}}, own.alpha);
    if (own.lattice == MeamLattice::c11 || own.lattice == MeamLattice::l12)
      note({"lattce", {i, i}}, concatenate("is ", facts_of(own.lattice).name, ", which needs two elements"));
    reference(own, i, i);
  }

  void reference(const MeamReference& reference, int i, int j) {
    if (static_cast<std::size_t>(reference.lattice) >= std::size(lattices)) note({"lattce", {i, j}}, "is no lattice");
    finite({"Ec", {i, j}}, reference.energy);
    not_negative({"re", {i, j}}, reference.re);
    not_negative({"alpha", {i, j}}, reference.alpha);
    finite({"attrac", {i, j}}, reference.attrac);
    finite({"repuls", {i, j}}, reference.repuls);
    finite({"delta", {i, j}}, reference.delta);
    require(reference.theta > 0 && reference.theta <= 180, {"theta", {i, j}}, reference.theta,
            "more than 0 and at most 180 degrees");
  }

  void finite(const Setting& setting, double value) { require(true, setting, value, {}); }
  void positive(const Setting& setting, double value) { require(value > 0, setting, value, "more than zero"); }
  void not_negative(const Setting& setting, double value) { require(value >= 0, setting, value, "zero or more"); }
  void require(bool holds, const Setting& setting, double value, const std::string& expected) {
    if (!std::isfinite(value)) note(setting, "is not finite");
    if (!holds) note(setting, concatenate("is ", value, ", expected ", expected));
  }
  void note(const Setting& setting, const std::string& cause) {
    if (!fault_) fault_ = Fault{setting, cause};
  }

  std::optional<Fault> fault_;
};

inline std::optional<Fault> find_fault(const MeamPotential& potential) { return FaultFinder(potential).fault(); }

}  // namespace potentia::detail::meam
