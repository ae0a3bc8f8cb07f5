#include <potentia/io/xyz_columns.hpp>

#include <potentia/io/elements.hpp>
#include <potentia/io/structure_formats.hpp>

#include <algorithm>

namespace potentia::detail::io {
namespace {

const char* noun_of(const ColumnMeaning& meaning) {
  using Is = ColumnMeaning;
  const Is::Quantity quantity = meaning.quantity;
  return quantity == Is::position   ? "a position"
         : quantity == Is::velocity ? "a velocity"
         : quantity == Is::momentum ? "a momentum"
                                    : "a mass";
}

}  // namespace

std::optional<bool> to_flag(std::string_view word) {
  const std::string flag = lower_case(word);
  const auto number = to_number(word, Notation::fortran);
  if (flag == "t" || flag == "true" || number == 1) return true;
  if (flag == "f" || flag == "false" || number == 0) return false;
  return {};
}

bool read_flag(const TextFile& file, std::string_view word, std::string_view what) {
  const auto flag = to_flag(word);
  if (!flag) file.fail(what, ": ", quote(word), " is neither T nor F");
  return *flag;
}

XyzColumns::XyzColumns(const TextFile& file, std::string_view properties, const Front& front, StructureFile& result)
    : file_(file), result_(result) {
  const Words parts = split(properties, ":");
  if (parts.size() % 3 != 0) file.fail("Properties must be name:type:count triples, not ", quote(properties));
  const auto has = [&](std::string_view name) {
    for (std::size_t i = 0; i < parts.size(); i += 3)
      if (lower_case(parts[i]) == name) return true;
    return false;
  };
  const std::string species = has("species") ? "species" : has("element") ? "element" : has("z") ? "z" : "type";
  species_are_atomic_numbers_ = species == "z";
  const bool has_ase_masses = has("masses");
  for (std::size_t i = 0; i < parts.size(); i += 3) {
    const std::string name = lower_case(parts[i]);
    const auto width = static_cast<std::size_t>(file.integer(parts[i + 2], "a width in Properties", 1, 1000000));
    if (name == species) {
      if (width != 1 || species_ != npos) file.fail("Properties must give ", name, " one column");
      species_ = width_;
    } else if (name == "id" && width == 1 && parts[i + 1][0] == 'I' && id_ == npos) {
      id_ = width_;
    } else if (name == "mass" && has_ase_masses) {  // ASE changes only its own, and carries this one along
      result.mass_warnings.push_back(file.message("Properties has both masses and mass; masses is used"));
    } else {
      add({column_name(parts[i]), meaning_of_column(name), width_, width}, parts[i + 1][0], front);
    }
    width_ += width;
  }
  const auto components = std::count_if(fields_.begin(), fields_.end(), [](const Field& field) {
    return field.meaning.quantity == ColumnMeaning::velocity && field.meaning.axis >= 0;
  });
  if (components == 1 || components == 2) file.fail("Properties has only some of vx, vy and vz");
}

void XyzColumns::add(const Field& field, char kind, const Front& front) {
  const ColumnMeaning& meaning = field.meaning;
  if (meaning.quantity == ColumnMeaning::result) return;
  if (meaning.is_used() && !meaning.fits(static_cast<std::int64_t>(field.width)))
    file_.fail("Properties gives ", field.name, " ", field.width, " columns, expected ", meaning.width(), "; ",
               front.option("properties"), " renames it");
  for (std::size_t i = 0; i < fields_.size() && meaning.is_used() && !meaning.is_flag(); ++i)
    if (const ColumnMeaning& other = fields_[i].meaning;
        other.quantity == meaning.quantity && (other.axis == meaning.axis || other.axis < 0 || meaning.axis < 0))
      file_.fail("Properties has both ", fields_[i].name, " and ", field.name,
                 ", which mean the same; rename one with ", front.option("properties"));
  has_positions_ |= meaning.quantity == ColumnMeaning::position;
  fields_.push_back(field);
  // Other programs' flags are passed on too, for those programs.
  if (meaning.is_used() && (!meaning.is_flag() || lower_case(field.name) == "move_mask")) return;
  std::vector<AtomColumn>& columns = result_.structure.columns;
  fields_.back().kept_as = columns.size();
  columns.push_back(
      {field.name, std::string_view("RILS").find(kind) != npos ? kind : 'S', static_cast<int>(field.width)});
}

bool XyzColumns::names_atoms() const {
  return species_ != npos || id_ != npos || std::any_of(fields_.begin(), fields_.end(), [](const Field& field) {
           return field.meaning.is_used() && !field.meaning.is_flag() && field.meaning.quantity != ColumnMeaning::mass;
         });
}

void XyzColumns::read_atom(std::size_t atom, const Words& words) {
  Structure& s = result_.structure;
  if (species_ != npos)
    s.types.push_back(type_of_.try_emplace(words[species_], static_cast<int>(type_of_.size())).first->second);
  if (id_ != npos) s.ids.push_back(file_.integer(words[id_], "the atom id", INT64_MIN, INT64_MAX));
  for (const Field& field : fields_) {
    const std::string_view* const own = &words[field.first];
    if (field.kept_as != npos) s.columns[field.kept_as].values.push_back(with_blanks(own, own + field.width));
    if (!field.meaning.is_used()) continue;
    Vec3 values{};
    for (std::size_t k = 0; k < field.width; ++k)
      values[k] = !field.meaning.is_flag()               ? file_.finite_number(own[k], noun_of(field.meaning))
                  : read_flag(file_, own[k], field.name) ? 1
                                                         : 0;
    store_values(s, field.meaning, atom, values.data(), field.width);
  }
}

void XyzColumns::finish(const Words& type_names) {
  if (species_ != npos) {
    name_types();
    if (result_.species_numbers.empty()) number_types_by_column(type_names);
  }
  auto& fixed = result_.structure.fixed;
  if (std::all_of(fixed.begin(), fixed.end(), [](const auto& axes) { return axes == decltype(axes){}; })) fixed = {};
}

/// A number gets the symbol that it has as an atomic number. Whether it is a type number is settled later.
void XyzColumns::name_types() {
  std::vector<std::string>& names = result_.structure.type_names;
  std::vector<std::int64_t> numbers(type_of_.size());
  names.resize(type_of_.size());
  bool are_numbers = !species_are_atomic_numbers_;
  for (const auto& [word, type] : type_of_) {
    const auto number = to_integer(word);
    names[type] = number ? element_symbol(*number) : std::string(word);
    numbers[type] = (starts_with(word, "Type_") ? to_integer(word.substr(5)) : number).value_or(-1);  // as in OVITO
    are_numbers = are_numbers && numbers[type] >= 0 && numbers[type] <= most_types;
  }
  if (are_numbers) result_.species_numbers = numbers;
}

/// A column `type` numbers the types if it counts from 1, and gives each number one species. Else it is only passed on.
void XyzColumns::number_types_by_column(const Words& type_names) {
  Structure& s = result_.structure;
  const auto column = std::find_if(s.columns.begin(), s.columns.end(),
                                   [](const AtomColumn& c) { return lower_case(c.name) == "type" && c.width == 1; });
  if (column == s.columns.end()) return;
  std::vector<int> types;
  std::vector<std::string> names;
  for (std::size_t i = 0; i < s.types.size(); ++i) {
    const std::int64_t number = to_whole_number(column->values[i]).value_or(0);
    if (number < 1 || number > most_types) return;
    names.resize(std::max<std::size_t>(names.size(), number));
    std::string& name = names[number - 1];
    if (name.empty()) name = s.type_names[s.types[i]];
    if (name != s.type_names[s.types[i]]) return;
    types.push_back(static_cast<int>(number - 1));
  }
  names.resize(std::max(names.size(), std::min<std::size_t>(type_names.size(), most_types)));
  for (std::size_t type = 0; type < std::min(names.size(), type_names.size()); ++type)
    if (names[type].empty() && type_names[type] != "-") names[type] = type_names[type];
  s.types = types, s.type_names = names, s.types_are_numbered = true;
  s.columns.erase(column);
}

}  // namespace potentia::detail::io
