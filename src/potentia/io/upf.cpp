// The non-local part of a UPF file. Both versions are tags around text, which pugixml reads leniently enough.
#include <potentia/io.hpp>

#include <potentia/io/text.hpp>

#include <pugixml.hpp>

#include <algorithm>

namespace potentia {
namespace detail::io {
namespace {

constexpr std::int64_t most_projectors = 256;
constexpr std::int64_t most_mesh_points = 100000;
constexpr double hartree_per_rydberg = 0.5;

class UpfReader {
 public:
  explicit UpfReader(const std::string& path) : file_(path), text_(file_.text()) {
    // The free text at the top need not be XML, and some version 1 files close a PP_PAW that they never opened.
    using Tags = std::pair<std::string_view, std::string_view>;
    for (const auto& [opening, closing] : {Tags("<PP_INFO", "</PP_INFO>"), Tags("<PP_PAW>", "</PP_PAW>"),
                                           Tags("<PP_GIPAW_RECONSTRUCTION_DATA>", "</PP_PAW>")}) {
      const std::size_t begin = text_.find(opening);
      const std::size_t end = text_.rfind(closing);
      if (begin < end && end != npos) std::fill(&text_[begin], &text_[end + closing.size()], ' ');
    }
    // Parsing in place, without conversions, keeps every word at its offset in the file.
    const auto parsed = document_.load_buffer_inplace(text_.data(), text_.size() + 1,
                                                      pugi::parse_minimal | pugi::parse_fragment, pugi::encoding_utf8);
    if (parsed) return;
    file_.seek(parsed.offset);
    file_.fail("the UPF file is cut short or malformed: ", parsed.description());
  }

  Pseudopotential read() {
    const pugi::xml_node upf = document_.child("UPF");
    const pugi::xml_node root = upf ? upf : document_;
    const pugi::xml_node header = child(root, "PP_HEADER");
    result_.mesh = numbers(child(child(root, "PP_MESH"), "PP_R"));
    if (upf)
      read_version_2(root, header);
    else
      read_version_1(root, header);
    if (!result_.projectors.empty()) check_mesh(root.child("PP_MESH"));
    for (double& value : result_.d) value *= hartree_per_rydberg;
    return std::move(result_);
  }

 private:
  /// Returns the file, with the word's line as its current one.
  const TextFile& at(std::string_view word) {
    file_.seek(word.data() - text_.data());
    return file_;
  }
  const TextFile& at(pugi::xml_node node) {
    file_.seek(std::max<std::ptrdiff_t>(node.offset_debug(), 0));
    return file_;
  }

  pugi::xml_node child(pugi::xml_node parent, const std::string& name) {
    const pugi::xml_node node = parent.child(name.c_str());
    if (!node) at(parent).fail("the UPF file has no ", name);
    return node;
  }

  double number(std::string_view word, const char* what) { return at(word).finite_number(word, what); }
  std::size_t integer(std::string_view word, const char* what, std::int64_t least, std::size_t most) {
    return at(word).integer(word, what, least, static_cast<std::int64_t>(most));
  }

  std::vector<double> numbers(pugi::xml_node node, std::size_t fewest = 0) {
    std::vector<double> values;
    for (const std::string_view word : split(node.child_value())) values.push_back(number(word, node.name()));
    if (values.size() < fewest) at(node).fail(node.name(), " has ", values.size(), " values, expected ", fewest);
    return values;
  }

  std::string_view attribute(pugi::xml_node node, const char* name) {
    const std::string_view value = trimmed(node.attribute(name).value());
    if (value.empty()) at(node).fail(node.name(), " has no ", name);
    return value;
  }

  static bool is_true(pugi::xml_attribute flag) { return std::string_view(flag.value()).find_first_of("Tt") != npos; }

  void refuse_spin_orbit(pugi::xml_node node) {
    at(node).fail("this pseudopotential has spin-orbit coupling, which needs spinors; use a scalar-relativistic one");
  }

  void set_mesh_size(std::string_view word) {
    const std::size_t size = integer(word, "the mesh size", 0, most_mesh_points);
    if (result_.mesh.size() < size)
      at(word).fail("the mesh size is ", size, ", but PP_R has ", result_.mesh.size(), " values");
    result_.mesh.resize(size);
  }

  void check_mesh(pugi::xml_node node) {
    const std::vector<double>& r = result_.mesh;
    if (r.size() < 4 || r[0] < 0 || std::adjacent_find(r.begin(), r.end(), std::greater_equal<>()) != r.end())
      at(node).fail("the mesh must have at least four increasing radii");
  }

  void read_version_2(pugi::xml_node root, pugi::xml_node header) {
    if (is_true(header.attribute("has_so"))) refuse_spin_orbit(header);
    result_.element = trimmed(header.attribute("element").value());
    set_mesh_size(attribute(header, "mesh_size"));
    const std::size_t n = integer(attribute(header, "number_of_proj"), "number_of_proj", 0, most_projectors);
    if (n == 0) return;
    const pugi::xml_node nonlocal = child(root, "PP_NONLOCAL");
    for (std::size_t i = 1; i <= n; ++i) {
      const pugi::xml_node beta = child(nonlocal, concatenate("PP_BETA.", i));
      const std::string_view cut = trimmed(beta.attribute("cutoff_radius_index").value());
      std::size_t points = cut.empty() ? 0 : integer(cut, "cutoff_radius_index", 0, most_mesh_points);
      if (points == 0 || points > result_.mesh.size()) points = result_.mesh.size();
      const auto l = static_cast<int>(integer(attribute(beta, "angular_momentum"), "angular_momentum", 0, 6));
      result_.projectors.push_back({l, numbers(beta, points)});
      result_.projectors.back().r_beta.resize(points);
    }
    const auto matrix = [&](pugi::xml_node node) {
      std::vector<double> values = numbers(node, n * n);
      if (values.size() > n * n) at(node).fail(node.name(), " has ", values.size(), " values, expected ", n * n);
      return values;
    };
    result_.d = matrix(child(nonlocal, "PP_DIJ"));
    if (const pugi::xml_node q = nonlocal.child("PP_AUGMENTATION").child("PP_Q")) result_.q = matrix(q);
  }

  /// The words of each line that has any, over all the text directly in a node.
  std::vector<Words> lines(pugi::xml_node node, std::size_t fewest) {
    std::vector<Words> result;
    for (const pugi::xml_node part : node.children())
      for (const std::string_view line : split(part.value(), "\n"))
        if (Words words = split(line); !words.empty()) result.push_back(std::move(words));
    if (result.size() < fewest) at(node).fail(node.name(), " has ", result.size(), " lines, expected ", fewest);
    return result;
  }

  std::string_view word(const Words& line, std::size_t index) {
    if (index >= line.size()) at(line[0]).fail("the line has ", line.size(), " values, expected ", index + 1);
    return line[index];
  }

  /// Takes whole lines from `line` on until they have given `count` numbers.
  std::vector<double> take(pugi::xml_node node, const std::vector<Words>& text, std::size_t& line, std::size_t count) {
    std::vector<double> values;
    for (; values.size() < count; ++line) {
      if (line >= text.size()) at(node).fail(node.name(), " has ", values.size(), " values, expected ", count);
      for (const std::string_view value : text[line])
        if (values.size() < count) values.push_back(number(value, node.name()));
    }
    return values;
  }

  /// Sets the element that a line's first two words name, and its mirror image.
  void set_symmetric(std::vector<double>& matrix, const Words& line, double value) {
    const std::size_t n = result_.projectors.size();
    const std::size_t i = integer(line[0], "a projector index", 1, n) - 1;
    const std::size_t j = integer(word(line, 1), "a projector index", 1, n) - 1;
    matrix[i * n + j] = matrix[j * n + i] = value;
  }

  void read_version_1(pugi::xml_node root, pugi::xml_node header) {
    const auto head = lines(header, 11);
    result_.element = head[1][0];
    set_mesh_size(head[9][0]);
    const std::size_t orbitals = integer(head[10][0], "the number of wave functions", 0, most_projectors);
    const std::size_t n = integer(word(head[10], 1), "the number of projectors", 0, most_projectors);
    if (n == 0) return;
    if (const pugi::xml_node extra = root.child("PP_ADDINFO")) {
      const auto text = lines(extra, orbitals + n);
      for (std::size_t i = orbitals; i < orbitals + n; ++i)
        if (number(word(text[i], 1), "j") != 0) refuse_spin_orbit(extra);
    }

    const pugi::xml_node nonlocal = child(root, "PP_NONLOCAL");
    for (const pugi::xml_node beta : nonlocal.children("PP_BETA")) {
      const auto text = lines(beta, 2);
      const auto l = static_cast<int>(integer(word(text[0], 1), "l", 0, 6));
      std::size_t line = 2;
      result_.projectors.push_back(
          {l, take(beta, text, line, integer(text[1][0], "the point count", 0, result_.mesh.size()))});
    }
    if (result_.projectors.size() != n)
      at(nonlocal).fail("there are ", result_.projectors.size(), " PP_BETA, expected ", n);

    const pugi::xml_node dij = child(nonlocal, "PP_DIJ");
    const std::size_t entries = integer(lines(dij, 1)[0][0], "the number of D values", 0, n * n);
    const auto text = lines(dij, 1 + entries);
    result_.d.resize(n * n);
    for (std::size_t i = 1; i <= entries; ++i) set_symmetric(result_.d, text[i], number(word(text[i], 2), "PP_DIJ"));
    if (const pugi::xml_node qij = nonlocal.child("PP_QIJ")) read_charges(qij);
  }

  /// For each pair: its indices, the integral of Q, and Q on the mesh.
  void read_charges(pugi::xml_node qij) {
    const std::size_t n = result_.projectors.size();
    const auto text = lines(qij, 1);
    result_.q.resize(n * n);
    for (std::size_t pair = 0, line = 1; pair < n * (n + 1) / 2; ++pair) {
      const std::size_t indices = line++;
      const double charge = take(qij, text, line, 1)[0];
      set_symmetric(result_.q, text[indices], charge);
      take(qij, text, line, result_.mesh.size());
    }
  }

  TextFile file_;
  std::string text_;
  pugi::xml_document document_;
  Pseudopotential result_;
};

}  // namespace
}  // namespace detail::io

Pseudopotential read_upf(const std::string& path) { return detail::io::UpfReader(path).read(); }

}  // namespace potentia
