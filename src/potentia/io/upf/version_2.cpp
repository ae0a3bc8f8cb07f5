// UPF version 2, whose counts and flags are attributes.
#include <potentia/io/upf/document.hpp>

#include <algorithm>

namespace potentia::detail::io::upf {
namespace {

class Version2 {
 public:
  explicit Version2(Document& document)
      : file_(document), species_(document.species), header_(document.child(document.root(), "PP_HEADER")) {}

  void read() {
    species_.element = text_of(header_, "element");
    species_.functional = text_of(header_, "functional");
    species_.is_paw = is_true(header_, "is_paw");
    species_.is_coulomb = is_true(header_, "is_coulomb");
    file_.read_mesh(attribute(header_, "mesh_size"));
    if (const std::size_t n = count(header_, "number_of_proj", most_projectors)) read_projectors(n);
    const bool has_core = header_.attribute("core_correction") ? is_true(header_, "core_correction")
                                                               : !file_.root().child("PP_NLCC").empty();
    file_.read_local_parts(has_core, [&] {
      const bool is_needed = species_.is_coulomb || file_.root().child("PP_LOCAL");
      return is_needed ? file_.number(attribute(header_, "z_valence"), "z_valence")
                       : number_or_zero(header_, "z_valence");
    });
    if (!file_.read_optional([&] { read_orbitals(); })) species_.orbitals.clear();
  }

 private:
  static std::string_view text_of(Node node, const char* name) { return trimmed(node.attribute(name).value()); }
  static bool is_true(Node node, const char* name) { return text_of(node, name).find_first_of("Tt") != npos; }

  std::string_view attribute(Node node, const char* name) {
    const std::string_view value = text_of(node, name);
    if (value.empty()) file_.at(node).fail(node.name(), " has no ", name);
    return value;
  }
  std::size_t count(Node node, const char* name, std::size_t most) {
    return file_.integer(attribute(node, name), name, 0, most);
  }
  std::size_t count_or_zero(Node node, const char* name, std::size_t most) {
    return text_of(node, name).empty() ? 0 : count(node, name, most);
  }

  double number_or_zero(Node node, const char* name) {
    return text_of(node, name).empty() ? 0 : file_.number(text_of(node, name), name);
  }

  /// The j of a projector or orbital, from its tag in PP_SPIN_ORB.
  double j_of(const std::string& tag, const char* name, int l) {
    if (!is_true(header_, "has_so")) return 0;
    const Node list = file_.root().child("PP_SPIN_ORB");
    if (!list) file_.at(header_).fail("this pseudopotential has spin-orbit coupling, but no PP_SPIN_ORB");
    return file_.j_value(attribute(file_.child(list, tag), name), l);
  }

  std::vector<double> matrix(Node node) {
    const std::size_t size = species_.projectors.size() * species_.projectors.size();
    std::vector<double> values = file_.numbers(node, size);
    if (values.size() > size) file_.at(node).fail(node.name(), " has ", values.size(), " values, expected ", size);
    return values;
  }

  void read_projectors(std::size_t n) {
    const Node nonlocal = file_.child(file_.root(), "PP_NONLOCAL"), charges = nonlocal.child("PP_AUGMENTATION");
    const std::size_t mesh_size = species_.mesh.size();
    std::size_t longest = 0;
    for (std::size_t i = 1; i <= n; ++i) {
      const Node beta = file_.child(nonlocal, concatenate("PP_BETA.", i));
      std::size_t points = count_or_zero(beta, "cutoff_radius_index", most_mesh_points);
      if (points == 0 || points > mesh_size) points = mesh_size;
      const auto l = static_cast<int>(count(beta, "angular_momentum", most_l));
      const std::vector<double> values = file_.numbers(beta, points);
      const auto cut = values.begin() + static_cast<std::ptrdiff_t>(points);
      species_.projectors.push_back(
          {l, {values.begin(), cut}, j_of(concatenate("PP_RELBETA.", i), "jjj", l), {cut, values.end()}});
      longest = std::max(longest, points);
    }
    species_.d = matrix(file_.child(nonlocal, "PP_DIJ"));
    if (const Node q = charges.child("PP_Q")) species_.q = matrix(q);

    const bool is_augmented = !species_.q.empty() || species_.is_paw || is_true(header_, "is_ultrasoft");
    const auto read_augmentation = [&] {
      file_.child(file_.child(nonlocal, "PP_AUGMENTATION"), "PP_Q");
      if (species_.is_paw) longest = std::max(longest, count_or_zero(charges, "cutoff_r_index", most_mesh_points));
      read_charges(charges);
    };
    if (is_augmented && !file_.read_optional(read_augmentation)) species_.charges.clear();
    longest = std::min(longest, mesh_size);
    species_.projector_points = static_cast<int>(longest);
    for (RadialProjector& projector : species_.projectors) projector.tail.resize(longest - projector.r_beta.size());
  }

  /// A pair has a function for each L, or one for all, or one for all with a polynomial for each L near the nucleus.
  void read_charges(Node list) {
    const std::size_t n = species_.projectors.size();
    const bool has_each_l = is_true(list, "q_with_l");
    const std::size_t terms = has_each_l ? 0 : count_or_zero(list, "nqf", most_polynomial_terms);
    const std::size_t ls = terms > 0 ? count(list, "nqlc", 2 * most_l + 1) : 0;
    std::vector<double> coefficients, radii;
    if (terms > 0) {
      coefficients = file_.numbers(file_.child(list, "PP_QFCOEF"), terms * ls * n * n);
      radii = file_.numbers(file_.child(list, "PP_RINNER"), ls);
    }
    // Writers mark a function that is zero with is_null.
    const auto function = [&](const std::string& tag) {
      const Node node = file_.child(list, tag);
      return is_true(node, "is_null") ? std::vector<double>(species_.mesh.size()) : file_.on_mesh(node);
    };
    for (std::size_t i = 0; i < n; ++i)
      for (std::size_t j = i; j < n; ++j) {
        const std::string pair = concatenate(".", i + 1, ".", j + 1);
        const std::vector<double> common = has_each_l ? std::vector<double>() : function("PP_QIJ" + pair);
        for (const int l : coupled_ls(species_.projectors[i], species_.projectors[j])) {
          RadialCharge charge{static_cast<int>(i), static_cast<int>(j), l,
                              has_each_l ? function(concatenate("PP_QIJL", pair, ".", l)) : common};
          if (terms > 0) {
            if (l >= static_cast<int>(ls)) file_.at(list).fail("nqlc is ", ls, ", but the projectors need L = ", l);
            replace_inner_part(charge, species_.mesh, radii[l], &coefficients[((j * n + i) * ls + l) * terms], terms);
          }
          species_.charges.push_back(std::move(charge));
        }
      }
  }

  void read_orbitals() {
    const std::size_t n = count_or_zero(header_, "number_of_wfc", most_projectors);
    for (std::size_t i = 1; i <= n; ++i) {
      const Node chi = file_.child(file_.child(file_.root(), "PP_PSWFC"), concatenate("PP_CHI.", i));
      const auto l = static_cast<int>(count(chi, "l", most_l));
      species_.orbitals.push_back({std::string(text_of(chi, "label")), l, j_of(concatenate("PP_RELWFC.", i), "jchi", l),
                                   number_or_zero(chi, "occupation"), file_.on_mesh(chi)});
    }
  }

  Document& file_;
  Pseudopotential& species_;
  Node header_;
};

}  // namespace

void read_version_2(Document& document) { Version2(document).read(); }

}  // namespace potentia::detail::io::upf
