#include <potentia/io/meam_parameters.hpp>

#include <algorithm>
#include <variant>

namespace potentia::detail::io {
namespace {

constexpr std::string_view setting_separators = " \t\r\f\v\n=(),";

struct MeamKeyword {
  std::string_view name;
  std::size_t indices;
};

constexpr MeamKeyword meam_keywords[] = {
    {"rc", 0},         {"delr", 0},        {"gsmooth_factor", 0}, {"augt1", 0},  {"ialloy", 0}, {"mixture_ref_t", 0},
    {"erose_form", 0}, {"emb_lin_neg", 0}, {"bkgd_dyn", 0},       {"rho0", 1},   {"lattce", 2}, {"Ec", 2},
    {"re", 2},         {"alpha", 2},       {"delta", 2},          {"attrac", 2}, {"repuls", 2}, {"nn2", 2},
    {"zbl", 2},        {"theta", 2},       {"Cmin", 3},           {"Cmax", 3}};

const MeamKeyword* find_meam_keyword(std::string_view word) {
  for (const MeamKeyword& keyword : meam_keywords)
    if (lower_case(keyword.name) == lower_case(word)) return &keyword;
  return nullptr;
}

double read_meam_value(const TextFile& file, const meam::Setting& setting, std::string_view word) {
  const auto require = [&](bool holds, const std::string& expected) {
    if (!holds) file.fail(setting.text(), " is ", quote(word), ", expected ", expected);
  };
  if (setting.keyword == "lattce") {
    const auto lattice = to_lattice(word);
    require(lattice.has_value(), "one of " + lattice_names(false));
    return static_cast<int>(*lattice);
  }
  const double value = file.finite_number(word, setting.text());
  // Published files also turn zbl off with a negative number.
  if (setting.keyword == "zbl" && value < 0) return 0;
  if (is_one_of(setting.keyword, "augt1 mixture_ref_t emb_lin_neg bkgd_dyn nn2 zbl"))
    require(value == 0 || value == 1, "0 or 1");
  if (is_one_of(setting.keyword, "ialloy erose_form")) require(value == 0 || value == 1 || value == 2, "0, 1 or 2");
  return value;
}

std::pair<meam::Setting, double> read_meam_setting(const TextFile& file, const std::vector<std::string>& elements) {
  const std::string_view line = trimmed(before_comment(file.line()));
  const Words words = unquoted_words(line, setting_separators);
  const MeamKeyword* keyword = words.empty() ? nullptr : find_meam_keyword(words[0]);
  if (!keyword && (words.empty() || line.find('=') == npos))
    file.fail("expected a setting of a MEAM parameter file, such as 'rc = 4', but found ", quote(line));
  if (!keyword) {
    Words names;
    for (const MeamKeyword& known : meam_keywords) names.push_back(known.name);
    file.fail("unknown keyword ", quote(words[0]), " (the keywords are ", joined(names), ")");
  }
  // Without this, a decimal comma would make one more index.
  const std::size_t equals = line.find('=');
  const bool has_one_value = equals == npos || unquoted_words(line.substr(equals), setting_separators).size() == 1;
  if (words.size() != keyword->indices + 2 || !has_one_value) {
    constexpr std::string_view forms[] = {"", "(I)", "(I,J)", "(I,J,K)"};
    file.fail("expected '", keyword->name, forms[keyword->indices], " = value', but found ", quote(line),
              equals != npos && line.find(',', equals) != npos ? " (use a decimal point)" : "");
  }
  meam::Setting setting{std::string(keyword->name)};
  for (std::size_t i = 1; i <= keyword->indices; ++i) {
    const auto index = to_whole_number(words[i]);
    if (!index || *index < 1) file.fail("the index ", quote(words[i]), " of ", keyword->name, " is not 1, 2, 3, ...");
    if (*index > static_cast<std::int64_t>(elements.size()))
      file.fail(quote(line), " is for element ", *index, ", but the list of elements has only ", joined(elements),
                "; list all that the file was written for, in its order");
    setting.indices.push_back(static_cast<int>(*index - 1));
  }
  // These three may name a pair in either order.
  if (is_one_of(setting.keyword, "nn2 zbl theta")) std::sort(setting.indices.begin(), setting.indices.end());
  return {setting, read_meam_value(file, setting, words.back())};
}

using MeamMember = std::variant<double*, int*, bool*, MeamLattice*>;

/// A pair's lower index must come first.
MeamMember member_for(const meam::Setting& setting, MeamPotential& p) {
  using Members = std::map<std::string_view, MeamMember>;
  const std::vector<int>& at = setting.indices;
  if (at.empty())
    return Members{{"rc", &p.cutoff},         {"delr", &p.cutoff_width},     {"gsmooth_factor", &p.gsmooth_factor},
                   {"augt1", &p.augt1},       {"ialloy", &p.ialloy},         {"mixture_ref_t", &p.mixture_ref_t},
                   {"bkgd_dyn", &p.bkgd_dyn}, {"erose_form", &p.erose_form}, {"emb_lin_neg", &p.emb_lin_neg}}
        .at(setting.keyword);
  if (at.size() == 1) return &p.elements[at[0]].density_scale;
  if (at.size() == 3) {
    MeamScreening& limits = p.screening[{at[0], at[1], at[2]}];
    return setting.keyword == "Cmin" ? &limits.c_min : &limits.c_max;
  }
  MeamReference& r = at[0] == at[1] ? p.elements[at[0]].reference : p.alloys[{at[0], at[1]}];
  return Members{{"lattce", &r.lattice}, {"Ec", &r.energy},     {"re", &r.re},         {"alpha", &r.alpha},
                 {"delta", &r.delta},    {"attrac", &r.attrac}, {"repuls", &r.repuls}, {"nn2", &r.second_neighbors},
                 {"zbl", &r.zbl},        {"theta", &r.theta}}
      .at(setting.keyword);
}

template <class T>
T value_as(double number) {
  if constexpr (std::is_same_v<T, double>)
    return number;
  else
    return static_cast<T>(static_cast<int>(number));
}

bool is_reversed(const meam::Setting& setting) {
  return setting.indices.size() > 1 && setting.indices[0] > setting.indices[1];
}

}  // namespace

bool is_meam_setting(std::string_view line) {
  line = before_comment(line);
  const Words words = unquoted_words(line, setting_separators);
  if (words.size() < 2 || words.size() > 5) return false;
  const bool has_indices = std::all_of(words.begin() + 1, words.end() - 1, is_number);
  const bool has_value = is_number(words.back()) || to_lattice(words.back());
  return has_indices && has_value && (find_meam_keyword(words[0]) || line.find('=') != npos);
}

MeamSettings read_meam_settings(TextFile& file, const std::vector<std::string>& elements) {
  MeamSettings settings;
  for (file.rewind(); file.next_filled_line();) {
    const auto [setting, number] = read_meam_setting(file, elements);
    settings[setting] = {number, file.line_number()};
  }
  return settings;
}

void apply_settings(const MeamSettings& settings, const TextPlace& file, MeamPotential& potential, Warnings& warnings) {
  for (const auto& [setting, value] : settings) {
    const auto assign = [number = value.number](auto* member) {
      *member = value_as<std::decay_t<decltype(*member)>>(number);
    };
    if (!is_reversed(setting)) std::visit(assign, member_for(setting, potential));
  }
  std::map<std::int64_t, std::string> unused;  // by line
  for (const auto& [setting, value] : settings) {
    if (!is_reversed(setting)) continue;
    meam::Setting used = setting;
    std::swap(used.indices[0], used.indices[1]);
    const auto differs = [number = value.number](auto* member) {
      return *member != value_as<std::decay_t<decltype(*member)>>(number);
    };
    if (std::visit(differs, member_for(used, potential)))
      unused[value.line] = concatenate(setting.text(), " differs from ", used.text());
  }
  if (!unused.empty())
    warnings.push_back(file.message_at(unused.begin()->first, unused.begin()->second,
                                       "; as in LAMMPS, a pair's values count only with the lower index first",
                                       unused.size() > 1 ? concatenate(" (", unused.size(), " such lines)") : ""));
}

}  // namespace potentia::detail::io
