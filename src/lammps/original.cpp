#include <lammps/original.hpp>

#include <atom.h>
#include <comm.h>
#include <error.h>
#include <force.h>

#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <list>

namespace potentia::lammps {
namespace {

std::vector<char*> pointers_to(Words& words) {
  std::vector<char*> pointers;
  for (std::string& word : words) pointers.push_back(word.data());
  return pointers;
}

/// A temporary copy of a potential file, on rank 0. All ranks know its path.
class FileCopy {
 public:
  FileCopy(LAMMPS_NS::LAMMPS* lammps, const std::string& name, const std::string& text)
      : is_here_(lammps->comm->me == 0) {
    if (is_here_) {
      path_ = std::filesystem::temp_directory_path() / (std::filesystem::path(name).filename().string() + ".XXXXXX");
      const int descriptor = mkstemp(path_.data());
      if (descriptor < 0 || close(descriptor) != 0 || !(std::ofstream(path_) << text << std::flush))
        lammps->error->one(FLERR, "Potentia cannot write " + path_ + ", from which LAMMPS is to read the potential");
    }
    share(lammps->comm, path_);
  }
  FileCopy(const FileCopy&) = delete;
  FileCopy& operator=(const FileCopy&) = delete;
  ~FileCopy() {
    if (is_here_) unlink(path_.c_str());
  }
  const std::string& path() const { return path_; }

 private:
  bool is_here_;
  std::string path_;
};

}  // namespace

void share(LAMMPS_NS::Comm* comm, std::string& text) {
  const auto receive = [](int size, char* bytes, void* into) {
    if (size > 0) static_cast<std::string*>(into)->assign(bytes, size);
  };
  comm->ring(static_cast<int>(text.size()), 1, text.data(), 0, receive, nullptr, &text, 0);
}

void withdraw_request(LAMMPS_NS::Neighbor* neighbor, LAMMPS_NS::NeighRequest* request) {
  *std::remove(neighbor->requests, neighbor->requests + neighbor->nrequest, request) = nullptr;
  --neighbor->nrequest;
  // An installed LAMMPS lacks the header of NeighRequest. Its only base class has a virtual destructor.
  delete reinterpret_cast<LAMMPS_NS::Pointers*>(request);
}

void Original::start_over(const std::string& name, const Words& settings) {
  // fix sgcmc may hold on to the style. One that takes a single line can stay, since the next line replaces it.
  if (name != name_ || !style_ || style_->one_coeff == 0) style_.reset(), is_prepared_ = false;
  name_ = name;
  settings_ = settings;
  lines_.clear();
  lines_taken_ = 0;
}

LAMMPS_NS::Pair& Original::read(CoeffLine line) {
  make();
  take(line);
  keep(std::move(line));
  ++lines_taken_;
  return *style_;
}

LAMMPS_NS::Pair& Original::make() {
  std::string wanted = name_;
#ifdef LMP_KOKKOS
  if (wants_kokkos_ && lmp->kokkos != nullptr && force->pair_map->count(name_ + "/kk") > 0) wanted += "/kk";
#endif
  if (!style_ || wanted != made_name_) {
    int suffix = 0;
    style_.reset(force->new_pair(made_name_ = wanted, 0, suffix));
    lines_taken_ = 0;
    style_->settings(static_cast<int>(settings_.size()), pointers_to(settings_).data());
  }
  // The input may have changed the masses since these lines set them.
  const std::vector<double> masses(atom->mass, atom->mass + (atom->mass != nullptr ? atom->ntypes + 1 : 0));
  for (; lines_taken_ < lines_.size(); ++lines_taken_) take(lines_[lines_taken_]);
  std::copy(masses.begin(), masses.end(), atom->mass);
  return *style_;
}

LAMMPS_NS::Pair& Original::prepare() {
  const int requests = neighbor->nrequest;
  make().init_style();
  is_prepared_ = true;
  while (neighbor->nrequest > requests) withdraw_request(neighbor, neighbor->requests[requests]);
  return *style_;
}

void Original::take(CoeffLine line) {
  std::list<FileCopy> copies;
  for (const auto& [word, text] : line.files) {
    line.words[word] = copies.emplace_back(lmp, line.words[word], *text).path();
    if (line.is_sought_by_all_ranks && comm->me != 0) line.words[word] = "/dev/null";  // it may be on another node
  }
  style_->coeff(static_cast<int>(line.words.size()), pointers_to(line.words).data());
}

}  // namespace potentia::lammps
