#include <potentia/io/particles/stated_time.hpp>

#include <potentia/io/particles/units.hpp>

namespace potentia::detail::io::particles {
namespace {

bool is_unit_of_time(std::string_view word) { return read_unit(word, Dimension::time).kind == Unit::physical; }

/// Takes "0.5" and "12Myr".
std::optional<StatedTime> number_with_unit(std::string_view word) {
  if (is_number(word)) return StatedTime{std::string(word)};
  const std::size_t cut = word.find_last_of("0123456789.") + 1;
  if (!is_number(word.substr(0, cut)) || !is_unit_of_time(word.substr(cut))) return {};
  return StatedTime{std::string(word.substr(0, cut)), std::string(word.substr(cut))};
}

}  // namespace

std::optional<StatedTime> time_in_title(std::string_view line) {
  for (const std::string_view clause : split(line, ",;")) {
    Words words = split(clause, " \t\r#%=()[]\"");
    for (std::string_view& word : words)
      if (word.back() == ':') word.remove_suffix(1);
    for (std::size_t i = 0; i + 1 < words.size(); ++i) {
      // After any other word it may be a crossing time, say.
      const bool stands_alone = i == 0 || is_number(words[i - 1]) ||
                                is_one_of(lower_case(words[i - 1]), "at snapshot simulation current model");
      const auto unit_in_name = unit_of_time_column(i == 0 && words[i] == "T" ? "t" : words[i], {});
      if (!stands_alone || !unit_in_name) continue;
      const bool has_unit_first = is_unit_of_time(words[i + 1]);
      std::size_t at = i + (has_unit_first ? 2 : 1);
      if (at < words.size() && words[at].empty()) ++at;
      std::optional<StatedTime> time = at < words.size() ? number_with_unit(words[at]) : std::nullopt;
      if (!time) continue;
      if (time->unit.empty()) time->unit = has_unit_first ? words[i + 1] : *unit_in_name;
      if (time->unit.empty() && at + 1 < words.size() && is_unit_of_time(words[at + 1])) time->unit = words[at + 1];
      return time;
    }
  }
  return {};
}

std::optional<std::string> unit_of_time_column(std::string_view name, std::string_view unit) {
  if (const std::size_t cut = name.find_first_of("_ /"); cut != npos && unit.empty()) {
    unit = name.substr(cut + 1), name = name.substr(0, cut);
    if (!is_unit_of_time(unit) && !is_one_of(lower_case(unit), "nb nbody")) return {};
  }
  const bool is_time_name = name == "t" || lower_case(name) == "time";  // T is a temperature
  return is_time_name ? std::optional(std::string(unit)) : std::nullopt;
}

}  // namespace potentia::detail::io::particles
