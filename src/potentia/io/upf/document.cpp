#include <potentia/io/upf/document.hpp>

#include <algorithm>
#include <cmath>

namespace potentia::detail::io::upf {

namespace {
constexpr const char* xml_root = "qe_pp:pseudo";
}

Document::Document(const std::string& path) : file_(path), text_(file_.text()) {
  if (text_.find("<PP_") == npos && text_.find("<UPF") == npos && text_.find("<pp_header") == npos)
    file_.fail("the UPF file has no PP_HEADER, so it is not UPF at all; psp8, GTH, PAW-XML and other formats must be ",
               "converted first");
  // The free text at the top need not be XML, and some version 1 files close a PP_PAW that they never opened.
  using Tags = std::pair<std::string_view, std::string_view>;
  for (const auto& [opening, closing] :
       {Tags("<PP_INFO", "</PP_INFO>"), Tags("<pp_info", "</pp_info>"), Tags("<PP_PAW>", "</PP_PAW>"),
        Tags("<PP_GIPAW_RECONSTRUCTION_DATA>", "</PP_PAW>")}) {
    const std::size_t begin = text_.find(opening);
    const std::size_t end = text_.rfind(closing);
    if (begin < end && end != npos) std::fill(&text_[begin], &text_[end + closing.size()], ' ');
  }
  // Parsing in place, without conversions, keeps every word at its offset in the file.
  const auto parsed = tree_.load_buffer_inplace(text_.data(), text_.size() + 1,
                                                pugi::parse_minimal | pugi::parse_fragment, pugi::encoding_utf8);
  if (parsed) return;
  file_.seek(parsed.offset);
  file_.fail("the UPF file is cut short or malformed: ", parsed.description());
}

const TextFile& Document::at(std::string_view word) {
  file_.seek(word.data() - text_.data());
  return file_;
}

const TextFile& Document::at(Node node) {
  file_.seek(std::max<std::ptrdiff_t>(node.offset_debug(), 0));
  return file_;
}

Document::Form Document::form() const {
  return tree_.child("UPF") ? Form::version_2 : tree_.child(xml_root) ? Form::xml : Form::version_1;
}

Node Document::root() const {
  return form() == Form::version_1 ? tree_.root() : tree_.child(form() == Form::xml ? xml_root : "UPF");
}

std::string Document::spelled(const std::string& name) const { return form() == Form::xml ? lower_case(name) : name; }

Node Document::child(Node parent, const std::string& name) {
  const Node node = find(parent, name);
  if (!node) at(parent).fail("the UPF file has no ", spelled(name));
  return node;
}

std::vector<double> Document::numbers(Node node, std::size_t fewest) {
  std::vector<double> values;
  for (const std::string_view word : split(node.child_value())) values.push_back(number(word, node.name()));
  if (values.size() < fewest) at(node).fail(node.name(), " has ", values.size(), " values, expected ", fewest);
  return values;
}

std::vector<double> Document::on_mesh(Node node) {
  if (!node) return {};
  std::vector<double> values = numbers(node, species.mesh.size());
  values.resize(species.mesh.size());
  return values;
}

double Document::j_value(std::string_view word, int l) {
  const double given = number(word, "j"), j = std::round(2 * given) / 2;
  if (std::abs(given - j) > 1e-6 || !couples_to(l, j))
    at(word).fail("j is ", given, ", but spin-orbit coupling with l = ", l, " needs a positive l - 1/2 or l + 1/2");
  return j;
}

void Document::read_mesh(std::string_view size) {
  species.mesh = numbers(child(child(root(), "PP_MESH"), "PP_R"));
  const std::size_t points = integer(size, "the mesh size", 0, most_mesh_points);
  if (species.mesh.size() < points)
    at(size).fail("the mesh size is ", points, ", but PP_R has ", species.mesh.size(), " values");
  species.mesh.resize(points);
}

void Document::read_local_parts(bool has_core, const std::function<double()>& read_valence) {
  read_optional([&] { species.rab = on_mesh(find(find(root(), "PP_MESH"), "PP_RAB")); });
  const bool is_whole = read_optional([&] {
    species.valence = read_valence();
    if (has_core) species.core_density = on_mesh(child(root(), "PP_NLCC"));
    if (!species.is_coulomb) species.local_potential = on_mesh(find(root(), "PP_LOCAL"));
    species.atomic_density = on_mesh(find(root(), "PP_RHOATOM"));
  });
  if (!is_whole) {
    species.is_coulomb = false;
    species.core_density.clear();
    species.local_potential.clear();
  }
  for (double& value : species.local_potential) value *= hartree_per_rydberg;
}

bool Document::read_optional(const std::function<void()>& read) {
  try {
    read();
    return true;
  } catch (const Error& error) {
    species.fault += concatenate(species.fault.empty() ? "" : "; ", error.what());
    return false;
  }
}

std::vector<int> coupled_ls(const RadialProjector& a, const RadialProjector& b) {
  std::vector<int> ls;
  for (int l = std::abs(a.l - b.l); l <= a.l + b.l; l += 2) ls.push_back(l);
  return ls;
}

void replace_inner_part(RadialCharge& charge, const std::vector<double>& mesh, double radius,
                        const double* coefficients, std::size_t terms) {
  for (std::size_t i = 0; i < charge.r2_q.size() && mesh[i] < radius; ++i) {
    double sum = 0;
    for (std::size_t n = terms; n-- > 0;) sum = sum * mesh[i] * mesh[i] + coefficients[n];
    charge.r2_q[i] = sum * std::pow(mesh[i], charge.l + 2);
  }
}

}  // namespace potentia::detail::io::upf
