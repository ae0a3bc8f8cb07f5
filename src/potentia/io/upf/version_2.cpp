// UPF version 2, whose counts and flags are attributes; and Quantum ESPRESSO's XML form of it. There, most counts and
// flags are tags of their own, and the tags of a list all have one name.
#include <potentia/io/upf/document.hpp>

#include <algorithm>
#include <map>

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
    // Some writers put the size of another mesh into the header.
    const Node mesh = file_.child(file_.root(), "PP_MESH");
    const bool mesh_has_size = count_or_zero(mesh, "mesh", most_mesh_points) > 0;
    file_.read_mesh(mesh_has_size ? attribute(mesh, "mesh") : attribute(header_, "mesh_size"));
    if (const std::size_t n = count(header_, "number_of_proj", most_projectors)) read_projectors(n);
    const bool has_core = text_of(header_, "core_correction").empty() ? !file_.find(file_.root(), "PP_NLCC").empty()
                                                                      : is_true(header_, "core_correction");
    file_.read_local_parts(has_core, [&] {
      const bool is_needed = species_.is_coulomb || file_.find(file_.root(), "PP_LOCAL");
      return is_needed ? file_.number(attribute(header_, "z_valence"), "z_valence")
                       : number_or_zero(header_, "z_valence");
    });
    if (!file_.read_optional([&] { read_orbitals(); })) species_.orbitals.clear();
  }

 private:
  bool is_xml() const { return file_.form() == Document::Form::xml; }
  static std::string_view text_of(Node node, const char* name) {
    return trimmed(node.attribute(name) ? node.attribute(name).value() : node.child_value(name));
  }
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

  /// Item i of a list, counted from 1.
  Node item(Node list, const std::string& name, std::size_t i) {
    if (!is_xml()) return file_.child(list, concatenate(name, '.', i));
    std::size_t place = 0;
    for (const Node node : list.children())
      if (node.name() == file_.spelled(name) && ++place == i) return node;
    file_.at(list).fail("the UPF file has no ", file_.spelled(name), " number ", i);
  }

  /// The j of a projector or orbital: in the XML form from its own tag, and else from its tag in PP_SPIN_ORB.
  double j_of(Node own, const char* own_name, const std::string& tag, const char* name, int l) {
    if (!is_true(header_, "has_so")) return 0;
    if (is_xml()) return file_.j_value(attribute(own, own_name), l);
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
    const Node nonlocal = file_.child(file_.root(), "PP_NONLOCAL"), charges = file_.find(nonlocal, "PP_AUGMENTATION");
    const std::size_t mesh_size = species_.mesh.size();
    std::size_t longest = 0;
    for (std::size_t i = 1; i <= n; ++i) {
      const Node beta = item(nonlocal, "PP_BETA", i);
      std::size_t points = count_or_zero(beta, "cutoff_radius_index", most_mesh_points);
      const bool may_reach_further = points == 0 || points > mesh_size;
      if (may_reach_further) points = mesh_size;
      const auto l = static_cast<int>(count(beta, "angular_momentum", most_l));
      const std::vector<double> values = file_.numbers(beta, points);
      const auto cut = values.begin() + static_cast<std::ptrdiff_t>(points);
      const auto by_size = [](double a, double b) { return std::abs(a) < std::abs(b); };
      if (may_reach_further && cut != values.end() &&
          std::abs(*std::max_element(cut, values.end(), by_size)) >
              1e-6 * std::abs(*std::max_element(values.begin(), values.end(), by_size)))
        file_.at(beta).fail(beta.name(), " has ", values.size(), " values, and has not died away at the mesh size of ",
                            mesh_size);
      species_.projectors.push_back({l,
                                     {values.begin(), cut},
                                     j_of(beta, "tot_ang_mom", concatenate("PP_RELBETA.", i), "jjj", l),
                                     {cut, values.end()}});
      longest = std::max(longest, points);
    }
    species_.d = matrix(file_.child(nonlocal, "PP_DIJ"));
    if (const Node q = file_.find(charges, "PP_Q")) species_.q = matrix(q);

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

  /// The functions that the file has, under the names of version 2, such as PP_QIJL.1.2.1.
  std::map<std::string, Node> charge_tags(Node list, bool has_each_l) {
    const std::string kind = has_each_l ? "PP_QIJL" : "PP_QIJ";
    std::map<std::string, Node> tags;
    for (const Node node : list.children()) {
      if (starts_with(node.name(), kind + '.')) tags[node.name()] = node;
      if (node.name() != lower_case(kind)) continue;
      std::string name = concatenate(kind, '.', attribute(node, "first_index"), '.', attribute(node, "second_index"));
      if (has_each_l) name += concatenate('.', attribute(node, "angular_momentum"));
      tags[name] = node;
    }
    if (tags.empty()) file_.at(list).fail("the UPF file has no ", file_.spelled(kind));
    return tags;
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
    // Writers leave out a function that is zero, or mark it with is_null.
    std::map<std::string, Node> tags = charge_tags(list, has_each_l);
    const auto function = [&](const std::string& tag) {
      const Node node = tags[tag];
      return !node || is_true(node, "is_null") ? std::vector<double>(species_.mesh.size()) : file_.on_mesh(node);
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
      const Node chi = item(file_.child(file_.root(), "PP_PSWFC"), "PP_CHI", i);
      const auto l = static_cast<int>(count(chi, "l", most_l));
      species_.orbitals.push_back({std::string(text_of(chi, "label")), l,
                                   j_of(chi, "jchi", concatenate("PP_RELWFC.", i), "jchi", l),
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
