#include <lammps/pair_input.hpp>

#include <atom.h>
#include <comm.h>
#include <force.h>
#include <memory.h>
#include <update.h>

#include <algorithm>

namespace potentia::lammps {
namespace {

namespace utils = LAMMPS_NS::utils;
using detail::fail;
using detail::io::EamFiles;
using detail::io::is_one_of;

/// The most values that an atom exchanges, which it does in LAMMPS's own adp. LAMMPS asks before it is known which file
/// will be read, and who will do the work.
constexpr int widest_exchange = 10;

std::string name_of(EamStyle style) {
  constexpr const char* names[] = {"eam", "eam/alloy", "eam/fs", "adp"};
  return names[static_cast<int>(style)];
}

}  // namespace

PairInput::PairInput(LAMMPS* lammps, EamStyle style, EamPrecision precision)
    : StandIn(lammps, name_of(style)), style_(style), default_precision_(precision), precision_(precision) {
  manybody_flag = 1;
  one_coeff = style != EamStyle::funcfl;
  single_enable = atomic_energy_enable = style != EamStyle::adp;
  if (style == EamStyle::adp) centroidstressflag = LAMMPS_NS::CENTROID_NOTAVAIL;
  unit_convert_flag = utils::get_supported_conversions(utils::ENERGY);
  comm_forward = comm_reverse = widest_exchange;
}

PairInput::~PairInput() { memory->destroy(scale_); }

void PairInput::allocate() {
  StandIn::allocate();
  const int size = atom->ntypes + 1;
  memory->create(scale_, size, size, "pair:scale");
  std::fill_n(scale_[0], size * size, 1);
  coefficients_.emplace(atom->ntypes);
}

void PairInput::settings(int count, char** words) {
  if (count > 1 || (count == 1 && !is_one_of(words[0], "double mixed")))
    stop_all("its only argument is the precision, double or mixed");
  precision_ = default_precision_;
  if (count == 1) precision_ = is_one_of(words[0], "mixed") ? EamPrecision::mixed : EamPrecision::double_precision;
  ++revision_;
}

void PairInput::coeff(int count, char** words) {
  if (allocated == 0) allocate();
  ++revision_;
  try {
    if (style_ == EamStyle::funcfl && count == 3)
      assign_funcfl({{words, words + count}});
    else if (count == 3 + atom->ntypes)
      assign_all({{words, words + count}});
    else
      fail("expected pair_coeff ", style_ == EamStyle::funcfl ? "I I FILE, or " : "", "* * FILE and an element for ",
           "each of the ", atom->ntypes, " atom types");
  } catch (const Error& failure) {
    stop_all(detail::cause_of(failure));
  }
}

/// As in LAMMPS's own styles, only rank 0 opens the file, and it is also looked for in $LAMMPS_POTENTIALS.
std::shared_ptr<const std::string> PairInput::load_file(const std::string& name) {
  if (comm->me != 0) return std::make_shared<const std::string>();
  int conversions = unit_convert_flag;
  FILE* file = utils::open_potential(name, lmp, &conversions);  // which reports on the file's date and units
  if (file == nullptr) stop_one("cannot open the potential file " + name);
  std::fclose(file);
  try {
    const auto any_bytes = [](std::string_view /*start*/) { return true; };  // LAMMPS may take what is not plain text
    return std::make_shared<const std::string>(detail::io::read_bytes(utils::get_potential_file_path(name), any_bytes));
  } catch (const Error& failure) {
    stop_one(failure.what());
  }
}

EamFiles PairInput::parse_file(const CoeffLine& line, std::optional<EamStyle> style) {
  std::string text = *line.file_text;
  share(comm, text);
  if (const auto zero = std::find(text.begin(), text.end(), '\0'); zero != text.end())
    throw detail::io::NotText(line.words[2], 1 + std::count(text.begin(), zero, '\n'));
  EamFiles files(
      {line.words[2]}, style, [&](const std::string& path) { return detail::io::TextFile(path, text); },
      is_one_of(update->unit_style, "real") ? detail::io::kcal_per_mol_per_ev : 1);
  if (comm->me == 0)
    for (const std::string& warning : files.warnings()) warn(warning);
  return files;
}

std::optional<EamFiles> PairInput::parse_or_hand_over(const CoeffLine& line) {
  try {
    return parse_file(line, style_);
  } catch (const Error& failure) {
    refusal_ = "its reader refuses " + detail::cause_of(failure);
  }
  log_hand_over(*refusal_);
  hand_over_line(line);
  return {};
}

void PairInput::assign_funcfl(CoeffLine line) {
  int first_i = 0, last_i = 0, first_j = 0, last_j = 0;
  utils::bounds(FLERR, line.words[0], 1, atom->ntypes, first_i, last_i, error);
  utils::bounds(FLERR, line.words[1], 1, atom->ntypes, first_j, last_j, error);
  const int first = std::max(first_i, first_j), last = std::min(last_i, last_j);
  if (first > last) fail("pair_coeff must name a type with itself, since the terms between types follow from those");
  for (int type = first; type <= last; ++type) scale_[type][type] = 1;

  const std::string path = line.words[2];
  if (funcfl_texts_.empty()) original_.start_over("eam");
  line.file_text = funcfl_texts_.count(path) > 0 ? funcfl_texts_[path] : load_file(path);
  funcfl_texts_[path] = line.file_text;
  if (!coefficients_->has_funcfl(path)) {
    const std::optional<EamFiles> file = parse_or_hand_over(line);
    if (!file) return;
    coefficients_->add_funcfl(path, file->funcfls()[0]);
  }
  original_.keep(line);
  for (int type = first; type <= last; ++type) {
    coefficients_->assign_funcfl(type, path);
    setflag[type][type] = 1;
    atom->set_mass(FLERR, type, coefficients_->mass(type));
  }
}

void PairInput::assign_all(CoeffLine line) {
  // With this form of the line, eam/potentia takes a file of any style, and keeps the masses that the input has set.
  const bool takes_any_style = style_ == EamStyle::funcfl;
  const int types = atom->ntypes;
  std::fill_n(scale_[0], (types + 1) * (types + 1), 1);
  line.file_text = load_file(line.words[2]);
  original_.start_over(name_of(style_));
  funcfl_texts_.clear();
  refusal_.reset();
  const std::optional<EamFiles> file = takes_any_style ? parse_file(line, {}) : parse_or_hand_over(line);
  if (!file) return;
  coefficients_->assign_all(file->potential(), {line.words.begin() + 3, line.words.end()});
  keep_for_original(line, file->style());
  if (file->style() == EamStyle::adp) single_enable = atomic_energy_enable = 0;
  bool has_any = false;
  for (int i = 1; i <= types; ++i) {
    for (int j = i; j <= types; ++j) setflag[i][j] = coefficients_->has_element(i) && coefficients_->has_element(j);
    if (!coefficients_->has_element(i)) continue;
    has_any = true;
    const bool keeps_mass = takes_any_style && (atom->mass == nullptr || atom->mass_setflag[i] != 0);
    if (!keeps_mass) atom->set_mass(FLERR, i, coefficients_->mass(i));
  }
  if (!has_any) fail("every type is NULL");
}

/// Restates a line with elements for LAMMPS's style for that kind of file.
void PairInput::keep_for_original(const CoeffLine& line, EamStyle style) {
  original_.start_over(name_of(style));
  if (style != EamStyle::funcfl) {
    CoeffLine for_all = line;
    for_all.words[0] = for_all.words[1] = '*';
    return original_.keep(for_all);
  }
  for (int type = 1; type <= atom->ntypes; ++type)
    if (coefficients_->has_element(type))
      original_.keep({{std::to_string(type), std::to_string(type), line.words[2]}, line.file_text});
}

void* PairInput::extract(const char* name, int& dimensions) {
  dimensions = 2;
  return is_one_of(name, "scale") ? scale_ : nullptr;
}

}  // namespace potentia::lammps
