#include <setup/nbody_settings.hpp>

#include <potentia/io/writing.hpp>
#include <setup/idle_options.hpp>
#include <setup/names.hpp>

namespace potentia::setup {
namespace {

using namespace detail;
using namespace detail::io;

struct ExternalModel {
  const char* name;
  Words parameters;
  std::array<double, 3> defaults{NAN, NAN, NAN};
};

/// In the order of ExternalPotential::Model.
const std::vector<ExternalModel> external_models{{"point-mass", {"mass"}},
                                                 {"plummer", {"mass", "a"}},
                                                 {"hernquist", {"mass", "a"}},
                                                 {"nfw", {"mass", "a"}},
                                                 {"miyamoto-nagai", {"mass", "a", "b"}},
                                                 {"logarithmic", {"v0", "core", "q"}, {NAN, 0, 1}}};

template <class... Parts>
[[noreturn]] void refuse_term(std::string_view term, const Parts&... cause) {
  fail("the external field ", quote(term), ' ', cause...);
}

double value_in_term(std::string_view term, std::string_view word) {
  const std::optional<double> value = to_number(trimmed(word), Notation::fortran);
  if (!value || !std::isfinite(*value)) refuse_term(term, "has ", quote(word), " in place of a finite number");
  return *value;
}

int model_in_term(std::string_view term) {
  std::string name = lower_case(trimmed(term.substr(0, term.find_first_of(":@"))));
  std::replace(name.begin(), name.end(), '_', '-');
  Names known;
  for (const ExternalModel& model : external_models) known.emplace_back(model.name);
  const auto found = std::find(known.begin(), known.end(), name);
  if (found == known.end()) refuse_term(term, "does not start with one of ", joined(known), ", and a colon");
  return static_cast<int>(found - known.begin());
}

ExternalTerm read_term(std::string_view term) {
  ExternalTerm result{model_in_term(term)};
  const ExternalModel& model = external_models[result.model];
  const std::size_t at = std::min(term.find('@'), term.size()), colon = std::min(term.find(':'), at);
  const std::string_view list = term.substr(colon, at - colon).substr(colon < at ? 1 : 0);
  const auto refuse_values = [&] { refuse_term(term, "needs one value for each of ", joined(model.parameters)); };
  if (starts_with(list, ",") || list.find(",,") != npos) refuse_values();

  std::array<std::optional<double>, 3> given{};
  const Words values = split(list, ",");
  for (std::size_t i = 0; i < values.size(); ++i) {
    const std::size_t sign = values[i].find('=');
    const auto named = std::find(model.parameters.begin(), model.parameters.end(), trimmed(values[i].substr(0, sign)));
    const std::size_t place = sign == npos ? i : named - model.parameters.begin();
    if (place >= model.parameters.size() || given[place]) refuse_values();
    given[place] = value_in_term(term, values[i].substr(sign == npos ? 0 : sign + 1));
  }
  for (std::size_t i = 0; i < model.parameters.size(); ++i)
    if (result.parameters[i] = given[i].value_or(model.defaults[i]); std::isnan(result.parameters[i])) refuse_values();

  if (at == term.size()) return result;
  const Words centre = split(term.substr(at + 1), ",");
  if (centre.size() != 3) refuse_term(term, "needs three values after the @, for its centre");
  for (int c = 0; c < 3; ++c) result.centre[c] = value_in_term(term, centre[c]);
  return result;
}

std::string text_of_terms(const std::vector<ExternalTerm>& terms) {
  std::string text;
  for (const ExternalTerm& term : terms) {
    const ExternalModel& model = external_models[term.model];
    text += concatenate(text.empty() ? "" : ";", model.name);
    for (std::size_t i = 0; i < model.parameters.size(); ++i)
      text += concatenate(i == 0 ? ':' : ',', model.parameters[i], '=', number_text(term.parameters[i]));
    for (int c = 0; c < 3 && term.centre != Vec3{}; ++c) text += (c == 0 ? '@' : ',') + number_text(term.centre[c]);
  }
  return text;
}

}  // namespace

std::size_t parameter_count(int model) { return external_models.at(model).parameters.size(); }

std::vector<ExternalTerm> external_terms(std::string_view text) {
  std::vector<ExternalTerm> terms;
  if (text != "none")
    for (const std::string_view term : split(text, ";")) terms.push_back(read_term(term));
  return terms;
}

double number_in(const NBodySettings& settings, const std::string& name) {
  const auto found = settings.find(name);
  return found == settings.end() ? 0 : to_number(found->second, Notation::fortran).value_or(NAN);
}

NBodySettings completed_settings(const NBodySettings& given, bool has_own_softenings, const Front& front) {
  const auto has = [&](const char* name) { return given.count(name) > 0; };
  const auto word = [&](const char* name, const char* usual) { return has(name) ? given.at(name) : usual; };
  NBodySettings all;
  const auto choose = [&](const auto& choices) {
    return all[choices.option] = choices.name_of(choices.at(word(choices.option, choices.names[0].c_str())));
  };
  enum class Range { finite, from_zero, above_zero };
  const auto take_number = [&](const char* name, double usual, Range range) {
    const double value = has(name) ? number_in(given, name) : usual;
    if (!std::isfinite(value) || (range != Range::finite && value < 0) || (range == Range::above_zero && value == 0))
      fail(front.option(name), " is ", word(name, ""), ", expected a finite number",
           range == Range::finite      ? ""
           : range == Range::from_zero ? " that is not negative"
                                       : " above zero");
    if (value != 0 || range == Range::finite) all[name] = number_text(value);
    return value;
  };

  take_number("G", 1, Range::finite);
  const bool is_softened = take_number("softening", 0, Range::from_zero) > 0 || has_own_softenings;
  const bool is_spline = choose(gravity_kernels) == "spline", is_fmm = choose(gravity_methods) == "fmm";
  const bool is_leapfrog = choose(nbody_integrators) == "leapfrog";
  choose(gravity_precisions);
  const double tolerance = take_number("tolerance", 1e-3, Range::above_zero);
  take_number("eta", 0.02, Range::above_zero);
  take_number("min_dt", 0, Range::from_zero);
  if (is_leapfrog && !has("dt")) fail(front.option("integrator", "leapfrog"), " requires ", front.option("dt"));
  take_number("dt", 0, has("dt") ? Range::above_zero : Range::from_zero);
  if (is_fmm && !is_leapfrog)
    fail("Hermite's scheme needs the jerk, which only the direct sum gives, so ", front.option("method", "fmm"),
         " requires ", front.option("integrator", "leapfrog"));
  if (const std::string field = text_of_terms(external_terms(word("external", ""))); !field.empty())
    all["external"] = field;

  check_gravity_options(
      {is_fmm, has("precision"), is_spline, is_softened, has("tolerance") ? std::optional(tolerance) : std::nullopt},
      front);
  if (!is_softened) all.erase("kernel");
  all.erase(is_fmm ? "precision" : "tolerance");
  for (const char* name : {"eta", "min_dt"}) {
    if (is_leapfrog && has(name))
      front.warn(concatenate(front.option(name), " has no effect with ", front.option("integrator", "leapfrog")));
    if (is_leapfrog) all.erase(name);
  }
  return all;
}

NBodySettings changed_settings(NBodySettings recorded, const NBodySettings& given) {
  const auto drop_if_changed = [&](const char* choice, std::initializer_list<const char*> its_options) {
    if (given.count(choice) > 0 && given.at(choice) != recorded[choice])
      for (const char* name : its_options) recorded.erase(name);
  };
  drop_if_changed("integrator", {"eta", "dt", "min_dt"});
  drop_if_changed("method", {"precision", "tolerance"});
  for (const auto& [name, value] : given) recorded[name] = value;
  return recorded;
}

}  // namespace potentia::setup
