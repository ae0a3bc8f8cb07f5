// UPF version 1, whose tags hold lines in a fixed order. A line may end in a comment.
#include <potentia/io/upf/document.hpp>

#include <algorithm>

namespace potentia::detail::io::upf {
namespace {

class Version1 {
 public:
  explicit Version1(Document& document)
      : file_(document), species_(document.species), header_node_(document.child(document.root(), "PP_HEADER")) {}

  void read() {
    header_ = lines(header_node_, counts + 1);
    species_.element = header_[element][0];
    species_.is_paw = header_[kind][0] == "PAW";
    species_.is_coulomb = header_[kind][0] == "1/r";
    // The functional has the first 20 columns of its line.
    const Words& names = header_[functional];
    for (const std::string_view name : names)
      if (name.data() - names[0].data() < 19)
        species_.functional += concatenate(species_.functional.empty() ? "" : " ", name);
    file_.read_mesh(header_[mesh_size][0]);
    orbitals_ = file_.integer(header_[counts][0], "the number of wave functions", 0, most_projectors);
    const std::size_t n = file_.integer(word(header_[counts], 1), "the number of projectors", 0, most_projectors);
    if (n > 0) read_projectors(n);
    file_.read_local_parts(header_[core_correction][0].find_first_of("Tt") != npos,
                           [&] { return file_.number(header_[valence][0], "the valence"); });
    if (!file_.read_optional([&] { read_orbitals(); })) species_.orbitals.clear();
  }

 private:
  enum HeaderLine { element = 1, kind, core_correction, functional, valence, mesh_size = 9, counts, titles };

  /// The words of each line that has any, over all the text directly in a node.
  std::vector<Words> lines(Node node, std::size_t fewest) {
    std::vector<Words> result;
    for (const Node part : node.children())
      for (const std::string_view line : split(part.value(), "\n"))
        if (Words words = split(line); !words.empty()) result.push_back(std::move(words));
    if (result.size() < fewest) file_.at(node).fail(node.name(), " has ", result.size(), " lines, expected ", fewest);
    return result;
  }

  std::string_view word(const Words& line, std::size_t index) {
    if (index >= line.size()) file_.at(line[0]).fail("the line has ", line.size(), " values, expected ", index + 1);
    return line[index];
  }
  int l_in(const Words& line) { return static_cast<int>(file_.integer(word(line, 1), "l", 0, most_l)); }

  /// Takes whole lines from `line` on until they have given `count` numbers.
  std::vector<double> take(Node node, const std::vector<Words>& text, std::size_t& line, std::size_t count) {
    std::vector<double> values;
    for (; values.size() < count; ++line) {
      if (line >= text.size()) file_.at(node).fail(node.name(), " has ", values.size(), " values, expected ", count);
      for (const std::string_view value : text[line])
        if (values.size() < count) values.push_back(file_.number(value, node.name()));
    }
    return values;
  }

  /// Sets the element that a line's first two words name, and its mirror image. Returns the indices in rising order.
  std::pair<int, int> set_symmetric(std::vector<double>& matrix, const Words& line, double value) {
    const std::size_t n = species_.projectors.size();
    const std::size_t i = file_.integer(line[0], "a projector index", 1, n) - 1;
    const std::size_t j = file_.integer(word(line, 1), "a projector index", 1, n) - 1;
    matrix[i * n + j] = matrix[j * n + i] = value;
    return {static_cast<int>(std::min(i, j)), static_cast<int>(std::max(i, j))};
  }

  void read_projectors(std::size_t n) {
    const Node nonlocal = file_.child(file_.root(), "PP_NONLOCAL");
    for (const Node beta : nonlocal.children("PP_BETA")) {
      const auto text = lines(beta, 2);
      const int l = l_in(text[0]);
      const std::size_t points = file_.integer(text[1][0], "the point count", 0, species_.mesh.size());
      std::size_t line = 2;
      species_.projectors.push_back({l, take(beta, text, line, points)});
      species_.projector_points = std::max(species_.projector_points, static_cast<int>(points));
    }
    if (species_.projectors.size() != n)
      file_.at(nonlocal).fail("there are ", species_.projectors.size(), " PP_BETA, expected ", n);

    const Node dij = file_.child(nonlocal, "PP_DIJ");
    const std::size_t entries = file_.integer(lines(dij, 1)[0][0], "the number of D values", 0, n * n);
    const auto text = lines(dij, 1 + entries);
    species_.d.resize(n * n);
    for (std::size_t i = 1; i <= entries; ++i)
      set_symmetric(species_.d, text[i], file_.number(word(text[i], 2), "PP_DIJ"));
    if (const Node qij = nonlocal.child("PP_QIJ"))
      read_charges(qij);
    else if (header_[kind][0] == "US" || species_.is_paw)
      file_.read_optional([&] { file_.child(nonlocal, "PP_QIJ"); });
    if (const Node extra = file_.root().child("PP_ADDINFO")) read_spin_orbit(extra);
  }

  /// A line for each orbital, and then one for each projector. Without spin-orbit coupling, every j is zero.
  void read_spin_orbit(Node extra) {
    const std::size_t n = species_.projectors.size();
    const auto text = lines(extra, orbitals_ + n);
    const auto j_word = [&](std::size_t i) { return word(text[orbitals_ + i], 1); };
    bool has_any = false;
    for (std::size_t i = 0; i < n; ++i) has_any = has_any || file_.number(j_word(i), "j") != 0;
    for (std::size_t i = 0; i < n && has_any; ++i)
      species_.projectors[i].j = file_.j_value(j_word(i), species_.projectors[i].l);
  }

  /// For each pair: its indices, the integral of Q, and Q on the mesh. PAW has a Q for every L, of either parity, and
  /// so has a file with the empty tag PP_QIJ_WITH_L.
  void read_charges(Node qij) {
    const std::size_t n = species_.projectors.size();
    const auto text = lines(qij, 1);
    const bool has_each_l = species_.is_paw || file_.mentions("<PP_QIJ_WITH_L");
    std::vector<std::size_t> pair_of_charge;
    species_.q.resize(n * n);
    std::size_t line = 1;
    for (std::size_t pair = 0; pair < n * (n + 1) / 2; ++pair) {
      const std::size_t indices = line++;
      const double integral = take(qij, text, line, 1)[0];
      const auto [i, j] = set_symmetric(species_.q, text[indices], integral);
      const std::vector<int> ls = coupled_ls(species_.projectors[i], species_.projectors[j]);
      std::vector<double> values = take(qij, text, line, species_.mesh.size());
      for (const int l : ls) {
        for (int step = 0; step < 2 && has_each_l && l > ls[0]; ++step)
          values = take(qij, text, line, species_.mesh.size());
        species_.charges.push_back({i, j, l, values});
        pair_of_charge.push_back(pair);
      }
    }
    if (line < text.size()) file_.at(text[line][0]).fail("PP_QIJ has more values than its pairs of projectors need");
    const bool is_whole = file_.read_optional([&] {
      if (const std::size_t terms = file_.integer(text[0][0], "nqf", 0, most_polynomial_terms))
        read_polynomials(qij, terms, pair_of_charge);
    });
    if (!is_whole) species_.charges.clear();
  }

  /// PP_RINNER has a line for each L, and each pair has a PP_QFCOEF with the coefficients of each L in turn.
  void read_polynomials(Node qij, std::size_t terms, const std::vector<std::size_t>& pair_of_charge) {
    const Node inner = file_.child(qij, "PP_RINNER");
    const auto radii = lines(inner, 1);
    std::vector<Node> lists;
    for (const Node list : qij.children("PP_QFCOEF")) lists.push_back(list);
    if (lists.size() <= pair_of_charge.back())
      file_.at(qij).fail("there are ", lists.size(), " PP_QFCOEF, expected ", pair_of_charge.back() + 1);
    for (std::size_t c = 0; c < species_.charges.size(); ++c) {
      const std::size_t l = species_.charges[c].l;
      if (l >= radii.size()) file_.at(inner).fail("PP_RINNER has ", radii.size(), " lines, expected ", l + 1);
      const double radius = file_.number(word(radii[l], 1), "PP_RINNER");
      const std::vector<double> coefficients = file_.numbers(lists[pair_of_charge[c]], terms * (l + 1));
      replace_inner_part(species_.charges[c], species_.mesh, radius, &coefficients[terms * l], terms);
    }
  }

  /// The header has each one's label, l and occupation. In PP_PSWFC a line of free text comes before its values.
  void read_orbitals() {
    const Node list = file_.root().child("PP_PSWFC");
    if (!list || orbitals_ == 0) return;
    header_ = lines(header_node_, titles + 1 + orbitals_);
    const Node additions = file_.root().child("PP_ADDINFO");
    const auto text = lines(list, 0), extra = lines(additions, additions ? orbitals_ : 0);
    for (std::size_t i = 0, line = 0; i < orbitals_; ++i) {
      const Words& about = header_[titles + 1 + i];
      const int l = l_in(about);
      const double j = additions && file_.number(word(extra[i], 3), "j") != 0 ? file_.j_value(extra[i][3], l) : 0;
      const double occupation = file_.number(word(about, 2), "the occupation");
      species_.orbitals.push_back(
          {std::string(about[0]), l, j, occupation, take(list, text, ++line, species_.mesh.size())});
    }
  }

  Document& file_;
  Pseudopotential& species_;
  Node header_node_;
  std::vector<Words> header_;
  std::size_t orbitals_ = 0;
};

}  // namespace

void read_version_1(Document& document) { Version1(document).read(); }

}  // namespace potentia::detail::io::upf
