#include <setup/elements.hpp>

#include <potentia/io/elements.hpp>
#include <potentia/io/text.hpp>

#include <algorithm>

namespace potentia::setup {
namespace {

std::vector<std::size_t> places_in_any_case(const Names& elements, const std::string& name) {
  std::vector<std::size_t> places;
  for (std::size_t i = 0; i < elements.size(); ++i)
    if (detail::io::lower_case(elements[i]) == detail::io::lower_case(name)) places.push_back(i);
  return places;
}

}  // namespace

std::optional<std::size_t> find_element(const Names& elements, const std::string& name) {
  const std::vector<std::size_t> places = places_in_any_case(elements, name);
  for (const std::size_t place : places)
    if (places.size() == 1 || elements[place] == name) return place;
  return {};
}

std::string usual_spelling(const std::string& name, const Names& elements) {
  const std::vector<std::size_t> places = places_in_any_case(elements, name);
  if (places.size() > 1) return name;  // the letter case tells these elements apart
  return detail::io::as_symbol(name).value_or(places.empty() ? name : elements[places[0]]);
}

}  // namespace potentia::setup
