// Puts a library and a parameter file together, and refuses them if they do not belong together.
#include <potentia/io/meam_files.hpp>

#include <potentia/io/meam_parameters.hpp>

#include <algorithm>

namespace potentia::detail::io {
namespace {

/// After a comment line, a spline file names its style, or has the number of knots, two slopes and four flags.
bool is_meam_spline(TextFile& file) {
  file.rewind();
  file.next_line();
  Words words;
  for (const std::size_t count : {1, 2, 4}) {
    if (!file.next_words(words)) return false;
    if (words[0] == "meam/spline") return true;
    if (words.size() != count || !std::all_of(words.begin(), words.end(), is_number)) return false;
  }
  return true;
}

MeamFileKind kind_by_first_lines(TextFile& file) {
  if (is_meam_spline(file)) return MeamFileKind::spline;
  // An EAM file starts with up to three lines of free text, and a line that starts with a number follows them.
  MeamFileKind kind = MeamFileKind::other;
  file.rewind();
  for (int lines = 0; lines < 5 && file.next_filled_line(); ++lines) {
    if (kind == MeamFileKind::other && starts_meam_entry(file.line())) return MeamFileKind::library;
    if (is_number(split(file.line())[0])) return MeamFileKind::other;
    if (is_meam_setting(file.line())) kind = MeamFileKind::parameters;
  }
  return kind;
}

void require_meam_kind(TextFile& file, MeamFileKind wanted) {
  const MeamFileKind kind = meam_file_kind(file);
  if (kind == MeamFileKind::spline)
    file.fail_at(1, "this is a file of LAMMPS's meam/spline or meam/sw/spline, which are left to LAMMPS");
  if (kind != wanted && kind != MeamFileKind::other) {
    file.rewind();
    file.next_filled_line();
    file.fail("this is a MEAM ", kind == MeamFileKind::library ? "library" : "parameter file",
              "; give the library first, and the parameter file second");
  }
  if (const auto units = stated_units(file); units && *units != "metal")
    file.fail("the units are ", quote(*units), ", expected metal");
}

void check_meam_names(const std::vector<std::string>& elements, const TextPlace& library) {
  if (elements.empty() || elements.size() > max_meam_elements)
    fail(library.path(), ": the list of elements has ", elements.size(), " names, expected 1 to ", max_meam_elements);
  for (const std::string& name : elements)
    if (std::count(elements.begin(), elements.end(), name) > 1)
      fail(library.path(), ": the list of elements has ", quote(name), " twice");
}

const MeamEntry& find_meam_entry(const std::vector<MeamEntry>& entries, const std::string& name,
                                 const TextPlace& file) {
  std::vector<std::string> names;
  for (const MeamEntry& entry : entries) {
    if (entry.name() == name) return entry;
    names.push_back(quote(entry.name()));
  }
  file.fail("the library ends without an entry for ", quote(name), "; it has ", names.empty() ? "none" : joined(names));
}

/// Many parameter files repeat each element's Ec, re and alpha, and so show which element an index stands for.
class RepeatedValues {
 public:
  RepeatedValues(const MeamSettings& settings, int index) {
    for (const auto& [keyword, member] : {std::pair{"Ec", &MeamReference::energy}, std::pair{"re", &MeamReference::re},
                                          std::pair{"alpha", &MeamReference::alpha}})
      if (const auto given = settings.find({keyword, {index, index}}); given != settings.end())
        values_.push_back({given->first.text(), given->second, member});
  }

  std::size_t count() const { return values_.size(); }
  /// How many are the element's own, within a relative tolerance.
  std::size_t matches(const MeamElement& element, double tolerance) const {
    return static_cast<std::size_t>(std::count_if(values_.begin(), values_.end(), [&](const Value& value) {
      return std::abs(value.given.number - element.reference.*value.member) <= tolerance * std::abs(value.given.number);
    }));
  }
  /// Whether it has all three, and the cohesive energy is far from the element's. No published file moves that by 2%.
  bool describe_another(const MeamElement& element) const {
    return count() == 3 &&
           std::abs(values_[0].given.number - element.reference.energy) > 0.1 * element.reference.energy;
  }
  std::int64_t line() const { return values_[0].given.line; }
  std::string text() const {
    std::vector<std::string> parts;
    for (const Value& value : values_) parts.push_back(concatenate(value.name, " = ", value.given.number));
    return joined(parts);
  }

 private:
  struct Value {
    std::string name;
    MeamValue given;
    double MeamReference::*member;
  };
  std::vector<Value> values_;
};

/// The entries that could be used. A fault in one that is not used is none of the caller's.
std::vector<MeamElement> sound_meam_elements(const std::vector<MeamEntry>& entries, const TextPlace& library) {
  std::vector<MeamElement> elements;
  for (const MeamEntry& entry : entries) {
    try {
      elements.push_back(to_element(entry, library));
    } catch (const Error&) {
      continue;
    }
  }
  return elements;
}

/// The highest index in the file, counted from 1.
std::size_t elements_named(const MeamSettings& settings) {
  int count = 0;
  for (const auto& [setting, value] : settings)
    for (const int index : setting.indices) count = std::max(count, index + 1);
  return count;
}

/// A parameter file may adjust an element's values. It is refused only if it shows that it is for another element.
void check_meam_order(const MeamSettings& settings, const std::vector<MeamElement>& listed,
                      const std::vector<MeamElement>& all, const TextPlace& file, Warnings& warnings) {
  // Cobalt and nickel differ by less than the adjustments that published files make to their libraries' values.
  constexpr double rounding = 1e-3, adjustment = 0.015;
  std::string refusal;
  std::size_t evidence = 0;  // values that are another element's
  for (std::size_t i = 0; i < listed.size(); ++i) {
    const MeamElement& element = listed[i];
    const RepeatedValues values(settings, static_cast<int>(i));
    if (values.matches(element, rounding) == values.count()) continue;
    // In a large library, one value is often another element's by chance. Several entries may be for one element.
    const std::vector<MeamElement>& others = values.count() > 1 ? all : listed;
    const bool is_far = values.count() > 1 && values.matches(element, adjustment) == 0;
    // Three values also show an element as another library has it.
    const double tolerance = is_far && values.count() == 3 ? adjustment : rounding;
    const auto other = std::find_if(others.begin(), others.end(), [&](const MeamElement& candidate) {
      return values.matches(candidate, tolerance) == values.count() &&
             std::abs(candidate.mass - element.mass) > rounding * element.mass;
    });
    if (other != others.end()) {
      evidence += values.count();
      if (refusal.empty())
        refusal = file.message_at(values.line(), "element ", i + 1, " of the list is ", element.name,
                                  ", but the file gives it what the library has for ", quote(other->name), ": ",
                                  values.text());
    } else if (values.describe_another(element) || (is_far && elements_named(settings) < listed.size())) {
      evidence += values.count();
      if (refusal.empty())
        refusal =
            file.message_at(values.line(), "element ", i + 1, " of the list is ", element.name, ", but ", values.text(),
                            " are not what the library has for it; give the library that goes with this file");
    } else if (is_far) {
      warnings.push_back(file.message_at(values.line(), values.text(), " replace the library's other values for ",
                                         element.name, ", which is element ", i + 1, " of the list"));
    }
  }
  if (evidence > 1) fail(refusal, "; list the elements that the file was written for, in its order");
}

void warn_of_unset_elements(const MeamSettings& settings, const std::vector<std::string>& elements,
                            const TextPlace& file, Warnings& warnings) {
  const std::size_t count = elements_named(settings);
  if (count > 0 && count < elements.size())
    warnings.push_back(file.message("the file ends without a value for element ", count + 1, " of the list, ",
                                    elements[count], "; as in LAMMPS, its pairs get the defaults"));
}

}  // namespace

MeamFileKind meam_file_kind(TextFile& file) {
  const TextFile::Mark mark = file.mark();
  const MeamFileKind kind = kind_by_first_lines(file);
  file.go_to(mark);
  return kind;
}

std::vector<std::string> meam_library_names(TextFile& library) {
  require_meam_kind(library, MeamFileKind::library);
  std::vector<std::string> names;
  for (const MeamEntry& entry : read_meam_entries(library)) names.emplace_back(entry.name());
  return names;
}

MeamPotential parse_meam(TextFile& library, TextFile* parameters, const std::vector<std::string>& elements,
                         Warnings& warnings) {
  require_meam_kind(library, MeamFileKind::library);
  if (parameters) require_meam_kind(*parameters, MeamFileKind::parameters);
  check_meam_names(elements, library);
  const std::vector<MeamEntry> entries = read_meam_entries(library);
  MeamPotential potential;
  for (const std::string& name : elements)
    potential.elements.push_back(to_element(find_meam_entry(entries, name, library), library));

  MeamSettings settings;
  if (parameters) {
    settings = read_meam_settings(*parameters, elements);
    check_meam_order(settings, potential.elements, sound_meam_elements(entries, library), *parameters, warnings);
    warn_of_unset_elements(settings, elements, *parameters, warnings);
    apply_settings(settings, *parameters, potential, warnings);
  }

  const auto fault = meam::find_fault(potential);
  if (!fault) return potential;
  const meam::Setting& setting = fault->setting;
  // A Cmin that is left out can be at odds with the Cmax that is given.
  for (const std::string& keyword : {setting.keyword, std::string("Cmax")})
    if (const auto given = settings.find({keyword, setting.indices}); given != settings.end())
      parameters->fail_at(given->second.line, setting.text(), " ", fault->cause);
  const std::string& name = elements[setting.indices.at(0)];
  const auto [line, column] = find_meam_entry(entries, name, library).place_of(setting);
  library.fail_at(line, column, " of ", quote(name), " ", fault->cause);
}

}  // namespace potentia::detail::io
