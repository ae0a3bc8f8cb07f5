#include <lammps/pair_input.hpp>

#include <atom.h>
#include <comm.h>
#include <compute.h>
#include <error.h>
#include <fix.h>
#include <force.h>
#include <memory.h>
#include <modify.h>
#include <neighbor.h>
#include <update.h>

#include <algorithm>
#include <utility>

namespace potentia::lammps {
namespace {

namespace utils = LAMMPS_NS::utils;
using detail::fail;
using detail::io::is_one_of;

/// The most values that an atom exchanges, which ADP does. LAMMPS asks before it is known which file will be read.
constexpr int widest_exchange = 9;

std::string style_name(EamStyle style) {
  constexpr const char* names[] = {"eam", "eam/alloy", "eam/fs", "adp"};
  return names[static_cast<int>(style)] + std::string("/potentia");
}

/// A style's name without the suffix of an accelerator package.
template <class Style>
std::string plain_name(const Style* style) {
  const std::string name = style->style;
  return name.substr(0, std::min(name.find("/kk"), name.find("/omp")));
}

/// Gives every rank the text that rank 0 has.
void share(LAMMPS_NS::Comm* comm, std::string& text) {
  const auto receive = [](int size, char* bytes, void* into) {
    if (size > 0) static_cast<std::string*>(into)->assign(bytes, size);
  };
  comm->ring(static_cast<int>(text.size()), 1, text.data(), 0, receive, nullptr, &text, 0);
}

}  // namespace

PairInput::PairInput(LAMMPS_NS::LAMMPS* lammps, EamStyle style, EamPrecision precision)
    : Pair(lammps), style_(style), default_precision_(precision), precision_(precision) {
  restartinfo = 0;
  manybody_flag = 1;
  one_coeff = style != EamStyle::funcfl;
  single_enable = style != EamStyle::adp;
  if (style == EamStyle::adp) centroidstressflag = LAMMPS_NS::CENTROID_NOTAVAIL;
  unit_convert_flag = utils::get_supported_conversions(utils::ENERGY);
  comm_forward = comm_reverse = widest_exchange;
  no_virial_fdotr_compute = 1;  // which would need forces on the ghosts
}

PairInput::~PairInput() {
  if (allocated == 0) return;
  memory->destroy(setflag);
  memory->destroy(cutsq);
  memory->destroy(scale_);
}

void PairInput::allocate() {
  const int size = atom->ntypes + 1;
  memory->create(setflag, size, size, "pair:setflag");
  memory->create(cutsq, size, size, "pair:cutsq");
  memory->create(scale_, size, size, "pair:scale");
  std::fill_n(setflag[0], size * size, 0);
  std::fill_n(scale_[0], size * size, 1);
  coefficients_.emplace(atom->ntypes);
  allocated = 1;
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
      assign_funcfl(words);
    else if (count == 3 + atom->ntypes)
      assign_all(words);
    else
      fail("expected pair_coeff ", style_ == EamStyle::funcfl ? "I I FILE, or " : "", "* * FILE and an element for ",
           "each of the ", atom->ntypes, " atom types");
  } catch (const Error& failure) {
    stop_all(detail::cause_of(failure));
  }
}

/// As in LAMMPS's own styles, only rank 0 opens the file, and it is also looked for in $LAMMPS_POTENTIALS.
detail::io::EamFiles PairInput::read_file(const std::string& name, std::optional<EamStyle> style) {
  std::string text;
  if (comm->me == 0) {
    int conversions = unit_convert_flag;
    FILE* file = utils::open_potential(name, lmp, &conversions);  // which reports on the file's date and units
    if (file == nullptr) stop_one("cannot open the potential file " + name);
    std::fclose(file);
    try {
      text = detail::io::read_text(utils::get_potential_file_path(name));
    } catch (const Error& failure) {
      stop_one(failure.what());
    }
  }
  share(comm, text);
  detail::io::EamFiles files(
      {name}, style, [&](const std::string& path) { return detail::io::TextFile(path, text); },
      is_one_of(update->unit_style, "real") ? detail::io::kcal_per_mol_per_ev : 1);
  if (comm->me == 0)
    for (const std::string& warning : files.warnings()) warn(warning);
  return files;
}

void PairInput::assign_funcfl(char** words) {
  int first_i = 0, last_i = 0, first_j = 0, last_j = 0;
  utils::bounds(FLERR, words[0], 1, atom->ntypes, first_i, last_i, error);
  utils::bounds(FLERR, words[1], 1, atom->ntypes, first_j, last_j, error);
  const int first = std::max(first_i, first_j), last = std::min(last_i, last_j);
  if (first > last) fail("pair_coeff must name a type with itself, since the terms between types follow from those");
  const std::string path = words[2];
  if (!coefficients_->has_funcfl(path)) coefficients_->add_funcfl(path, read_file(path, style_).funcfls()[0]);
  for (int type = first; type <= last; ++type) {
    coefficients_->assign_funcfl(type, path);
    setflag[type][type] = 1;
    scale_[type][type] = 1;
    atom->set_mass(FLERR, type, coefficients_->mass(type));
  }
}

void PairInput::assign_all(char** words) {
  // With this form of the line, eam/potentia takes a file of any style, and keeps the masses that the input has set.
  const bool takes_any_style = style_ == EamStyle::funcfl;
  const int types = atom->ntypes;
  const detail::io::EamFiles file = read_file(words[2], takes_any_style ? std::nullopt : std::optional(style_));
  coefficients_->assign_all(file.potential(), {words + 3, words + 3 + types});
  if (file.style() == EamStyle::adp) single_enable = 0;
  std::fill_n(scale_[0], (types + 1) * (types + 1), 1);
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

void PairInput::init_style() {
  for (const LAMMPS_NS::Fix* fix : modify->get_fix_list())
    if (plain_name(fix) == "sgcmc")
      stop_all("fix sgcmc works on the tables inside LAMMPS's own style; put `suffix off` before pair_style");
  if (num_tally_compute > 0)
    stop_all("tally computes need the pair loop of LAMMPS's own style; put `suffix off` before pair_style");
  acts_.assign(atom->ntypes + 1, std::vector<bool>(atom->ntypes + 1));
  uses_lammps_list_ = input_needs_lammps_list();
  if (uses_lammps_list_) request_list();

  const std::string summary =
      detail::concatenate("Pair style ", style_name(style_),
                          " (Potentia " POTENTIA_VERSION "): ", precision_ == EamPrecision::mixed ? "mixed" : "double",
                          " precision, ", kokkosable != 0 ? "KOKKOS" : "host", " arrays, ",
                          uses_lammps_list_ ? "LAMMPS's" : "Potentia's", " neighbor list\n");
  if (std::exchange(logged_summary_, summary) != summary && comm->me == 0) utils::logmesg(lmp, summary);
}

/// Potentia's list holds all pairs within range. LAMMPS must make the list if the input leaves some out.
/// Fixes and computes are initialised after the pair style, so only their names tell what they are going to need.
bool PairInput::input_needs_lammps_list() {
  if (neighbor->nex_type + neighbor->nex_group + neighbor->nex_mol > 0) return true;
  if (atom->nbondtypes > 0) return true;                                     // special_bonds
  if (utils::strmatch(force->pair_style, "^hybrid/molecular")) return true;  // pairs are chosen by molecule
  // With these, LAMMPS may send only the ghosts that its own list needs.
  if (neighbor->style != LAMMPS_NS::Neighbor::NSQ && neighbor->style != LAMMPS_NS::Neighbor::BIN) return true;
  for (const LAMMPS_NS::Fix* fix : modify->get_fix_list())  // these add exclusions
    if (is_one_of(plain_name(fix), "charge/regulation gcmc gemc srp srp/react widom")) return true;
  const auto& computes = modify->get_compute_list();
  return std::any_of(computes.begin(), computes.end(),
                     [&](const LAMMPS_NS::Compute* compute) { return compute_needs_list(plain_name(compute)); });
}

/// These call single(), whose result depends on which atom of a pair has it in LAMMPS's half list.
bool PairInput::compute_needs_list(const std::string& style) const {
  return is_one_of(style,
                   "fabric group/group hbond/local hma pair/local pressure/cylinder stress/cartesian stress/cylinder "
                   "stress/mop stress/mop/profile stress/spherical");
}

/// A hybrid style calls this only for the pairs of types that it gives to this style.
double PairInput::init_one(int i, int j) {
  acts_[i][j] = acts_[j][i] = true;
  if (setflag[i][j] == 0) scale_[i][j] = 1;
  scale_[j][i] = scale_[i][j];
  return coefficients_->cutoff();
}

void* PairInput::extract(const char* name, int& dimensions) {
  dimensions = 2;
  return is_one_of(name, "scale") ? scale_ : nullptr;
}

const std::shared_ptr<const TypeTables>& PairInput::tables() {
  if (!tables_ || acts_ != acts_in_tables_) {
    tables_ = std::make_shared<const TypeTables>(coefficients_->tables(acts_));
    acts_in_tables_ = acts_;
  }
  return tables_;
}

double PairInput::common_scale() const {
  std::optional<double> common;
  for (int i = 1; i <= atom->ntypes; ++i)
    for (int j = i; j <= atom->ntypes; ++j) {
      if (!acts_[i][j]) continue;
      if (common && *common != scale_[i][j])
        fail("the scale must be the same for all pairs of types, but for ", i, " and ", j, " it is ", scale_[i][j],
             " and not ", *common, "; put `suffix off` before pair_style to use LAMMPS's own style");
      common = scale_[i][j];
    }
  return common.value_or(1);
}

void PairInput::stop_all(const std::string& cause) const {
  error->all(FLERR, "Pair style " + style_name(style_) + ": " + cause);
}

void PairInput::stop_one(const std::string& cause) const {
  error->one(FLERR, "Pair style " + style_name(style_) + ": " + cause);
}

void PairInput::warn(const std::string& message) const {
  error->warning(FLERR, "Pair style " + style_name(style_) + ": " + message);
}

}  // namespace potentia::lammps
