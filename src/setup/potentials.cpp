#include <setup/potentials.hpp>

#include <potentia/io/elements.hpp>
#include <potentia/io/meam_files.hpp>
#include <setup/elements.hpp>

#include <utility>

namespace potentia::setup {
namespace {

using namespace detail;
using io::EamFiles;
using io::MeamFileKind;
using io::TextFile;

std::optional<EamStyle> eam_style_of(std::optional<PotentialStyle> style) {
  return style ? std::optional(static_cast<EamStyle>(*style)) : std::nullopt;
}

/// It is another refusal if the file is no library.
[[noreturn]] void ask_for_elements(TextFile& library, const Front& front) {
  Names names = io::meam_library_names(library);
  std::sort(names.begin(), names.end());  // so that their order suggests none
  fail(library.path(), ": a MEAM potential needs ", front.option("elements"),
       ": the list between the two files in LAMMPS's pair_coeff, in its order, which the parameter file's indices "
       "count. The library has ",
       joined(names));
}

/// Throws the reason if the first file is no EAM file because it is one of MEAM's.
void explain_meam_file(TextFile& first, const PotentialInput& input, const Front& front) {
  const MeamFileKind kind = io::meam_file_kind(first);
  if (kind == MeamFileKind::other) return;
  if (kind != MeamFileKind::spline) {
    const char* what = kind == MeamFileKind::library ? "this is a MEAM library" : "this is a MEAM parameter file";
    if (input.call_for_meam != nullptr) first.fail_at(1, what, ", which is for ", input.call_for_meam);
    if (input.style)
      first.fail_at(1, what, ", which does not fit ", front.option("style", potential_styles.name_of(*input.style)));
  }
  ask_for_elements(first, front);
}

PotentialFiles meam_in(TextFile& library, const PotentialInput& input, const PotentialFiles::Opener& open,
                       const Front& front) {
  const Names& paths = input.paths;
  if (paths.size() > 2)
    fail(paths[2], ": a MEAM potential has at most two files, the library and then the parameter file");
  if (input.elements.empty()) ask_for_elements(library, front);
  const Names known = io::meam_library_names(library);
  Names elements = input.elements;
  for (std::string& name : elements)
    if (const auto place = find_element(known, name)) name = known[*place];
  std::optional<TextFile> parameters;
  if (paths.size() == 2 && paths[1] != no_parameter_file) parameters = open(paths[1]);
  io::Warnings warnings;
  MeamPotential potential = io::parse_meam(library, parameters ? &*parameters : nullptr, elements, warnings);
  front.warn_of(warnings);
  return {std::move(potential), PotentialStyle::meam};
}

PotentialFiles read_files(const PotentialInput& input, const PotentialFiles::Opener& open, const Front& front) {
  if (input.paths.empty()) fail("there is no potential file");
  TextFile first = open(input.paths[0]);
  if (input.style >= PotentialStyle::meam) return meam_in(first, input, open, front);

  // The first lines of an EAM file are free text, so only a failure to read it shows that it is none.
  std::optional<EamFiles> files;
  try {
    bool is_first = true;
    files.emplace(input.paths, eam_style_of(input.style),
                  [&](const std::string& path) { return std::exchange(is_first, false) ? first : open(path); });
  } catch (const Error&) {
    if (!input.style && !input.elements.empty()) return meam_in(first, input, open, front);
    explain_meam_file(first, input, front);
    throw;
  }
  if (!input.elements.empty())
    fail(first.path(), ": this is an EAM file, which names its own elements; ", front.option("elements"),
         " lists those of a MEAM library");
  if (!files->style_doubt().empty())
    fail(files->style_doubt(), "; to leave them out, give ", front.option("style", "eam/alloy"));
  front.warn_of(files->warnings());
  if (files->style() == EamStyle::funcfl) return {files->funcfls(), PotentialStyle::eam};
  return {files->potential(), static_cast<PotentialStyle>(files->style())};
}

const PotentialFiles::Funcfls& elements_of(const PotentialFiles::Funcfls& files) { return files; }

template <class Kind>
const auto& elements_of(const Kind& potential) {
  return potential.elements;
}

}  // namespace

PotentialFiles::PotentialFiles(const PotentialInput& input, const Front& front, const Opener& open)
    : PotentialFiles(read_files(input, open, front)) {}

Names PotentialFiles::element_names() const {
  Names names;
  std::visit(
      [&](const auto& kind) {
        for (const auto& element : elements_of(kind)) names.push_back(element.name);
      },
      contents_);
  return names;
}

PotentialFiles::Grids PotentialFiles::grids(const Names& names) const {
  const auto* const files = std::get_if<Funcfls>(&contents_);
  if (files == nullptr) return {};
  const Names elements = element_names();
  Grids found;
  for (const std::string& name : names)
    if (const auto place = find_element(elements, name)) {
      const io::EamGrids& own = (*files)[*place].grids;
      found.insert({own.drho, own.dr, own.cutoff, own.rho_max(), own.r_max()});
    }
  return found;
}

Potential PotentialFiles::potential(const Names& names) const {
  const Names elements = element_names();
  Names in_use;
  std::map<std::string, std::string> callers_spelling;
  for (const std::string& name : names)
    if (const auto place = find_element(elements, name)) {
      in_use.push_back(elements[*place]);
      callers_spelling.emplace(elements[*place], name);
    }
  const auto respelled = [&](auto potential) -> Potential {
    for (auto& element : potential.elements)
      if (const auto found = callers_spelling.find(element.name); found != callers_spelling.end())
        element.name = found->second;
    if constexpr (std::is_same_v<decltype(potential), EamPotential>)
      if (zbl_) settle_zbl(potential, *zbl_, {}, library_front());
    return potential;
  };
  if (const auto* const files = std::get_if<Funcfls>(&contents_)) return respelled(io::mix(*files, in_use));
  const auto* const tables = std::get_if<EamPotential>(&contents_);
  return tables != nullptr ? respelled(*tables) : respelled(std::get<MeamPotential>(contents_));
}

void PotentialFiles::add_zbl(const ZblRadii& radii, const Front& front) {
  // Each funcfl file has a cutoff of its own.
  for (const std::string& name : std::holds_alternative<Funcfls>(contents_) ? element_names() : Names(1)) {
    Potential trial = potential({name});
    settle_zbl(trial, radii, {}, front);
  }
  zbl_ = radii;
}

MassByName masses_of(const Potential& potential) {
  MassByName masses;
  std::visit(
      [&](const auto& kind) {
        for (const auto& element : kind.elements) masses.emplace(element.name, element.mass);
      },
      potential);
  return masses;
}

void settle_zbl(EamPotential& potential, const ZblRadii& radii, const Names& names, const Front& front) {
  const auto [inner, outer] = radii;
  if (!(inner > 0 && inner <= outer && outer <= potential.cutoff))
    fail(front.option("zbl"), " has the radii ", inner, " and ", outer,
         ", expected 0 < inner <= outer <= the potential's cutoff, ", potential.cutoff);
  // The atomic numbers in setfl files are often placeholders, so only the names can tell.
  std::vector<std::optional<int>> numbers;
  for (const EamElement& element : potential.elements) {
    numbers.push_back(io::atomic_number(element.name));
    if (!numbers.back() && (names.empty() || find_element(names, element.name)))
      fail(front.option("zbl"), " needs atomic numbers, but the potential's element '", element.name,
           "' is not a chemical symbol");
  }
  potential.zbl = {inner, outer};
  for (const std::optional<int>& a : numbers) {
    std::vector<ZblPair>& row = potential.zbl.pairs.emplace_back();
    for (const std::optional<int>& b : numbers) row.push_back(a && b ? zbl_pair(*a, *b) : ZblPair());
  }
}

void settle_zbl(Potential& potential, const ZblRadii& radii, const Names& names, const Front& front) {
  auto* const tables = std::get_if<EamPotential>(&potential);
  if (tables == nullptr)
    fail(front.option("zbl"),
         " is for EAM. MEAM blends in the ZBL repulsion itself, unless its parameter file has zbl(i,j) = 0");
  settle_zbl(*tables, radii, names, front);
}

PotentialCosts costs_of(const Potential& potential) {
  if (const auto* const tables = std::get_if<EamPotential>(&potential)) return {tables->cutoff, 1, false};
  return {std::get<MeamPotential>(potential).cutoff, 8, true};
}

}  // namespace potentia::setup
