#include <lammps/eam_input.hpp>

#include <lammps/monte_carlo.hpp>
#include <setup/names.hpp>

#include <atom.h>
#include <force.h>
#include <update.h>

#include <algorithm>
#include <utility>

namespace potentia::lammps {
namespace {

namespace utils = LAMMPS_NS::utils;
using detail::fail;
using detail::io::EamFiles;

/// The most values that an atom exchanges, which it does in LAMMPS's own adp. LAMMPS asks before it is known which file
/// will be read, and who will do the work.
constexpr int widest_exchange = 10;
constexpr std::size_t file_word = 2;

bool are_same(const Zbl& a, const Zbl& b) {
  return a.inner == b.inner && a.outer == b.outer &&
         std::equal(a.pairs.begin(), a.pairs.end(), b.pairs.begin(), b.pairs.end(),
                    [](const auto& row, const auto& other) { return numbers_of(row) == numbers_of(other); });
}

}  // namespace

const std::string& name_of(EamStyle style) {
  return setup::potential_styles.name_of(static_cast<setup::PotentialStyle>(style));
}

EamInput::EamInput(EamStyle style) : style_(style) {
  one_coeff = style != EamStyle::funcfl;
  single_enable = atomic_energy_enable = style != EamStyle::adp;
  if (style == EamStyle::adp) centroidstressflag = LAMMPS_NS::CENTROID_NOTAVAIL;
  unit_convert_flag = utils::get_supported_conversions(utils::ENERGY);
  comm_forward = comm_reverse = comm_reverse_off = widest_exchange;
}

void EamInput::allocate() {
  PairPlan::allocate();
  coefficients_.emplace(atom->ntypes);
}

void EamInput::take_line(CoeffLine line) {
  const int count = static_cast<int>(line.words.size());
  if (style_ == EamStyle::funcfl && count == 3)
    assign_funcfl(std::move(line));
  else if (count == 3 + atom->ntypes)
    assign_all(std::move(line));
  else
    fail("expected pair_coeff ", style_ == EamStyle::funcfl ? "I I FILE, or " : "", "* * FILE and an element for ",
         "each of the ", atom->ntypes, " atom types");
}

EamFiles EamInput::parse_file(const CoeffLine& line, std::optional<EamStyle> style) {
  const detail::io::TextFile file = shared_file(line, file_word);
  EamFiles files(
      {file.path()}, style, [&](const std::string& /*path*/) { return file; },
      detail::io::is_one_of(update->unit_style, "real") ? detail::io::kcal_per_mol_per_ev : 1);
  show_warnings(files.warnings());
  return files;
}

void EamInput::assign_funcfl(CoeffLine line) {
  int first_i = 0, last_i = 0, first_j = 0, last_j = 0;
  utils::bounds(FLERR, line.words[0], 1, atom->ntypes, first_i, last_i, error);
  utils::bounds(FLERR, line.words[1], 1, atom->ntypes, first_j, last_j, error);
  const int first = std::max(first_i, first_j), last = std::min(last_i, last_j);
  if (first > last) fail("pair_coeff must name a type with itself, since the terms between types follow from those");
  for (int type = first; type <= last; ++type) scale_[type][type] = 1;

  const std::string path = line.words[file_word];
  if (funcfl_texts_.empty()) original_.start_over(name_of(EamStyle::funcfl));
  if (funcfl_texts_.count(path) == 0) funcfl_texts_[path] = load_file(path);
  line.files[file_word] = funcfl_texts_[path];
  const auto parse = [&] { coefficients_->add_funcfl(path, parse_file(line, style_).funcfls()[0]); };
  if (!coefficients_->has_funcfl(path) && !parse_or_hand_over(line, parse)) return;
  original_.keep(line);
  for (int type = first; type <= last; ++type) {
    coefficients_->assign_funcfl(type, path);
    setflag[type][type] = 1;
    atom->set_mass(FLERR, type, coefficients_->mass(type));
  }
}

void EamInput::assign_all(CoeffLine line) {
  // With this form of the line, eam/potentia takes a file of any style, and keeps the masses that the input has set.
  const bool takes_any_style = style_ == EamStyle::funcfl;
  reset_scale();
  line.files[file_word] = load_file(line.words[file_word]);
  original_.start_over(name_of(style_));
  funcfl_texts_.clear();
  refusal_.reset();
  std::optional<EamFiles> file;
  if (takes_any_style)
    file = parse_file(line, {});
  else if (!parse_or_hand_over(line, [&] { file = parse_file(line, style_); }))
    return;
  coefficients_->assign_all(file->potential(), {line.words.begin() + 3, line.words.end()});
  keep_for_original(line, file->style());
  if (file->style() == EamStyle::adp) single_enable = atomic_energy_enable = 0;
  std::vector<std::optional<double>> masses(atom->ntypes);
  for (int type = 1; type <= atom->ntypes; ++type)
    if (coefficients_->has_element(type)) masses[type - 1] = coefficients_->mass(type);
  take_types(masses, takes_any_style);
}

/// Restates a line with elements for LAMMPS's style for that kind of file.
void EamInput::keep_for_original(const CoeffLine& line, EamStyle style) {
  original_.start_over(name_of(style));
  if (style != EamStyle::funcfl) {
    CoeffLine for_all = line;
    for_all.words[0] = for_all.words[1] = '*';
    return original_.keep(for_all);
  }
  for (int type = 1; type <= atom->ntypes; ++type)
    if (coefficients_->has_element(type))
      original_.keep({{std::to_string(type), std::to_string(type), line.words[file_word]}, line.files});
}

std::optional<Obstacle> EamInput::obstacle() const {
  std::optional<Obstacle> found = PairPlan::obstacle();
  if (found && has_fix(lmp, "sgcmc")) found->suits_kokkos = false;  // eam/kk has no densities
  return found;
}

void EamInput::plan_run() {
  lends_to_sgcmc_ = force->pair == this && has_fix(lmp, "sgcmc") && original_.name() != name_of(EamStyle::adp);
  if (!lends_to_sgcmc_) return;
  if (!hands_over_run()) original_.prepare();
  lend_to_sgcmc(lmp, *original_.get());
}

bool EamInput::can_add_zbl(double outer) const {
  return !obstacle() && !needs_list() && !may_be_scaled() && compute_flag != 0 && outer <= cutoff();
}

bool EamInput::run_changes_field() {
  const Zbl last = std::exchange(zbl_in_tables_, zbl_ != nullptr ? *zbl_ : Zbl());
  return PairPlan::run_changes_field() || !are_same(last, zbl_in_tables_);
}

const TypeTables& EamInput::tables() {
  const int revision = field_revision();
  if (revision != revision_in_tables_) tables_ = coefficients_->tables(acts(), zbl_in_tables_);
  revision_in_tables_ = revision;
  return *tables_;
}

}  // namespace potentia::lammps
