#include <lammps/pair_input.hpp>

#include <lammps/monte_carlo.hpp>

#include <atom.h>
#include <comm.h>
#include <force.h>
#include <memory.h>
#include <update.h>

#include <algorithm>
#include <utility>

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

bool are_same(const Zbl& a, const Zbl& b) {
  return a.inner == b.inner && a.outer == b.outer &&
         std::equal(a.pairs.begin(), a.pairs.end(), b.pairs.begin(), b.pairs.end(),
                    [](const auto& row, const auto& other) { return numbers_of(row) == numbers_of(other); });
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
  tables_.reset();
}

void PairInput::coeff(int count, char** words) {
  if (allocated == 0) allocate();
  tables_.reset();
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
    return std::make_shared<const std::string>(detail::io::read_text(utils::get_potential_file_path(name)));
  } catch (const Error& failure) {
    stop_one(failure.what());
  }
}

EamFiles PairInput::parse_file(const CoeffLine& line, std::optional<EamStyle> style) {
  std::string text = *line.file_text;
  share(comm, text);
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

std::optional<Obstacle> PairInput::obstacle() const {
  if (std::optional<Obstacle> found = StandIn::obstacle()) return found;
  const bool has_sgcmc = has_fix(lmp, "sgcmc");
  if (refusal_) return Obstacle{*refusal_, !has_sgcmc && !may_be_scaled()};  // eam/kk has no densities and no scale
  if (has_sgcmc && force->pair != this) return Obstacle{"fix sgcmc may move atoms between the parts of a hybrid style"};
  return {};
}

void PairInput::init_style() {
  acts_.assign(atom->ntypes + 1, std::vector<bool>(atom->ntypes + 1));
  has_stale_tables_ = true;
  const bool is_ours = begin_run();
  uses_lammps_list_ = is_ours && needs_list();
  has_spare_list_ = is_ours && atom->ntypes > 1 && may_be_scaled();
  lends_to_sgcmc_ = force->pair == this && has_fix(lmp, "sgcmc") && original_.name() != "adp";
  if (uses_lammps_list_) request_list();
  if (has_spare_list_) request_spare_list();
  if (lends_to_sgcmc_ && is_ours) prepare_original();
  if (lends_to_sgcmc_) lend_to_sgcmc(lmp, *original_.get());
  if (is_ours)
    log_status(detail::concatenate(
        " (Potentia " POTENTIA_VERSION "): ", precision_ == EamPrecision::mixed ? "mixed" : "double", " precision, ",
        kokkosable != 0 ? "KOKKOS" : "host", " arrays, ", uses_lammps_list_ ? "LAMMPS's" : "Potentia's",
        " neighbor list"));
}

bool PairInput::needs_list() const { return needs_lammps_list(lmp) || has_compute(lmp, computes_needing_list()); }

/// These call single(), whose result depends on which atom of a pair has it in LAMMPS's half list.
std::string_view PairInput::computes_needing_list() const {
  return "fabric group/group hbond/local hma pair/local pressure/cylinder stress/cartesian stress/cylinder stress/mop "
         "stress/mop/profile stress/spherical";
}

bool PairInput::may_be_scaled() const {
  const int size = (atom->ntypes + 1) * (atom->ntypes + 1);
  return may_scale(lmp) || std::count(scale_[0], scale_[0] + size, 1.0) < size;
}

bool PairInput::can_add_zbl(double outer) const {
  return !obstacle() && !needs_list() && !may_be_scaled() && compute_flag != 0 && outer <= coefficients_->cutoff();
}

/// A hybrid style calls this only for the pairs of types that it gives to this style.
double PairInput::init_one(int i, int j) {
  acts_[i][j] = acts_[j][i] = true;
  if (setflag[i][j] == 0) scale_[i][j] = 1;
  scale_[j][i] = scale_[i][j];
  return is_original_prepared_ ? init_original_pair(i, j) : coefficients_->cutoff();
}

void* PairInput::extract(const char* name, int& dimensions) {
  dimensions = 2;
  return is_one_of(name, "scale") ? scale_ : nullptr;
}

const std::shared_ptr<const TypeTables>& PairInput::tables() {
  if (std::exchange(has_stale_tables_, false)) {
    const Zbl zbl = zbl_ != nullptr ? *zbl_ : Zbl();
    if (acts_ != acts_in_tables_ || !are_same(zbl, zbl_in_tables_)) tables_.reset();
    acts_in_tables_ = acts_;
    zbl_in_tables_ = zbl;
  }
  if (!tables_) tables_ = std::make_shared<const TypeTables>(coefficients_->tables(acts_, zbl_in_tables_));
  return tables_;
}

std::optional<double> PairInput::common_scale() const {
  std::optional<double> common;
  for (std::size_t i = 1; i < acts_.size(); ++i)
    for (std::size_t j = i; j < acts_.size(); ++j) {
      if (!acts_[i][j]) continue;
      if (common && *common != scale_[i][j]) return {};
      common = scale_[i][j];
    }
  return common.value_or(1);
}

void PairInput::run_original(int eflag, int vflag) {
  const int types = atom->ntypes;
  if (!hands_over_run()) {
    if (!has_spare_list_) stop_all("a scale that differs between pairs of types must be set before the run is set up");
    log_hand_over("the scale differs between pairs of types");
  }
  if (!is_original_prepared_) {
    prepare_original();
    for (int i = 1; i <= types; ++i)
      for (int j = i; j <= types; ++j)
        if (acts_[i][j]) init_original_pair(i, j);
  }
  int dimensions = 0;
  if (auto* scale = static_cast<double**>(original_.get()->extract("scale", dimensions)))
    std::copy_n(scale_[0], (types + 1) * (types + 1), scale[0]);
  else if (common_scale() != 1.0)
    stop_all("LAMMPS's own " + original_.name() + ", which has to do this step, cannot be scaled");
  hand_over_step(eflag, vflag);
}

std::vector<PairInput*> eam_styles(LAMMPS* lammps) {
  std::vector<PairInput*> ours;
  for (const char* family : {"^eam", "^adp"})
    for (LAMMPS_NS::Pair* style : pair_styles(lammps, family))
      if (auto* input = dynamic_cast<PairInput*>(style)) ours.push_back(input);
  return ours;
}

}  // namespace potentia::lammps
