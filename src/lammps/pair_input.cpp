#include <lammps/pair_input.hpp>

#include <setup/names.hpp>

#include <atom.h>
#include <comm.h>
#include <memory.h>

#include <algorithm>

namespace potentia::lammps {

namespace utils = LAMMPS_NS::utils;
using detail::io::is_one_of;

PairInput::PairInput(LAMMPS* lammps, const std::string& original_name, ForcePrecision precision)
    : StandIn(lammps, original_name), default_precision_(precision), precision_(precision) {
  manybody_flag = 1;
}

PairInput::~PairInput() { memory->destroy(scale_); }

void PairInput::allocate() {
  StandIn::allocate();
  memory->create(scale_, atom->ntypes + 1, atom->ntypes + 1, "pair:scale");
  reset_scale();
}

void PairInput::reset_scale() { std::fill_n(scale_[0], (atom->ntypes + 1) * (atom->ntypes + 1), 1); }

void PairInput::settings(int count, char** words) {
  const std::vector<std::string>& names = setup::force_precisions.names;
  if (count > 1 || (count == 1 && std::count(names.begin(), names.end(), words[0]) == 0))
    stop_all("its only argument is the precision, double or mixed");
  precision_ = count == 1 ? setup::force_precisions.at(words[0]) : default_precision_;
  ++revision_;
}

void PairInput::coeff(int count, char** words) {
  if (allocated == 0) allocate();
  ++revision_;
  try {
    take_line({{words, words + count}});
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

detail::io::TextFile PairInput::shared_file(const CoeffLine& line, std::size_t word) {
  std::string text = *line.files.at(word);
  share(comm, text);
  if (const auto zero = std::find(text.begin(), text.end(), '\0'); zero != text.end())
    throw detail::io::NotText(line.words[word], 1 + std::count(text.begin(), zero, '\n'));
  return {line.words[word], std::move(text)};
}

bool PairInput::parse_or_hand_over(const CoeffLine& line, const std::function<void()>& parse) {
  try {
    parse();
    return true;
  } catch (const Error& failure) {
    refusal_ = "its reader refuses " + detail::cause_of(failure);
  }
  log_hand_over(*refusal_);
  hand_over_line(line);
  return false;
}

void PairInput::show_warnings(const detail::io::Warnings& warnings) const {
  if (comm->me == 0)
    for (const std::string& warning : warnings) warn(warning);
}

void PairInput::take_types(const std::vector<std::optional<double>>& masses, bool keeps_masses) {
  if (std::count(masses.begin(), masses.end(), std::nullopt) == atom->ntypes) detail::fail("every type is NULL");
  for (int i = 1; i <= atom->ntypes; ++i) {
    const std::optional<double>& mass = masses[i - 1];
    for (int j = i; j <= atom->ntypes; ++j) setflag[i][j] = mass && masses[j - 1];
    if (mass && !(keeps_masses && (atom->mass == nullptr || atom->mass_setflag[i] != 0)))
      atom->set_mass(FLERR, i, *mass);
  }
}

void* PairInput::extract(const char* name, int& dimensions) {
  dimensions = 2;
  return is_one_of(name, "scale") ? scale_ : nullptr;
}

}  // namespace potentia::lammps
