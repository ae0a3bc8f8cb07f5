// What all forms of UPF share: tags around text, which pugixml reads leniently enough, and the radial functions.
#pragma once

#include <potentia/io/text.hpp>

#include <pugixml.hpp>

namespace potentia::detail::io::upf {

inline constexpr std::int64_t most_projectors = 256;
inline constexpr std::int64_t most_mesh_points = 100000;
inline constexpr std::int64_t most_l = 6;
inline constexpr std::int64_t most_polynomial_terms = 100;
inline constexpr double hartree_per_rydberg = 0.5;

using Node = pugi::xml_node;

/// A parsed file, whose faults are named with their line, and the species that is being read from it.
class Document {
 public:
  explicit Document(const std::string& path);

  enum class Form { version_1, version_2, xml };
  Form form() const;
  Node root() const;
  /// These three take a tag's name in capitals, as version 2 has it. The XML form has it in lower case.
  std::string spelled(const std::string& name) const;
  Node find(Node parent, const std::string& name) const { return parent.child(spelled(name).c_str()); }
  Node child(Node parent, const std::string& name);  ///< Refuses a file without it.
  /// Whether the text stands anywhere in the file.
  bool mentions(std::string_view text) const { return file_.text().find(text) != npos; }

  /// These return the file, with the line of the word or tag as its current one.
  const TextFile& at(std::string_view word);
  const TextFile& at(Node node);

  double number(std::string_view word, const char* what) { return at(word).finite_number(word, what); }
  std::size_t integer(std::string_view word, const char* what, std::int64_t least, std::size_t most) {
    return at(word).integer(word, what, least, static_cast<std::int64_t>(most));
  }
  std::vector<double> numbers(Node node, std::size_t fewest = 0);
  /// One value for each point of the mesh, or none if there is no such node.
  std::vector<double> on_mesh(Node node);
  /// The total angular momentum that goes with l.
  double j_value(std::string_view word, int l);

  /// Reads PP_R, and cuts it to that size.
  void read_mesh(std::string_view size);
  /// Reads PP_RAB, and then all or none of PP_LOCAL, PP_NLCC and PP_RHOATOM. is_coulomb must be known.
  void read_local_parts(bool has_core, const std::function<double()>& read_valence);
  /// Reads a part that the projectors do not need. A fault there is kept with the species, and not thrown.
  /// Returns whether there was none.
  bool read_optional(const std::function<void()>& read);

  Pseudopotential species;

 private:
  TextFile file_;
  std::string text_;
  pugi::xml_document tree_;
};

/// The values of L that the product of two projectors has.
std::vector<int> coupled_ls(const RadialProjector& a, const RadialProjector& b);

/// Vanderbilt's form of a charge: below the radius, it is r^(L+2) times the sum of coefficients[n] r^(2n).
void replace_inner_part(RadialCharge& charge, const std::vector<double>& mesh, double radius,
                        const double* coefficients, std::size_t terms);

void read_version_1(Document& document);
/// Also reads the XML form.
void read_version_2(Document& document);

}  // namespace potentia::detail::io::upf
