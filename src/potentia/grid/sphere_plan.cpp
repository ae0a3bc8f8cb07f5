#include <potentia/grid/sphere_plan.hpp>

#include <algorithm>
#include <map>

namespace potentia::detail::grid {
namespace {

void check_sphere(const ProjectorSphere& sphere, std::size_t atom) {
  const auto refuse = [&](const auto&... cause) {
    fail("potentia::GridHamiltonian::set_projectors: atom ", atom, cause...);
  };
  if (sphere.projectors < 0) refuse(" has ", sphere.projectors, " projectors");
  if (sphere.values.size() != sphere.points.size() * sphere.projectors)
    refuse(" has ", sphere.values.size(), " values, expected ", sphere.points.size(), " points times ",
           sphere.projectors);
  if (!std::all_of(sphere.values.begin(), sphere.values.end(), [](double v) { return std::isfinite(v); }))
    refuse(" has a value that is not finite");
}

/// A point of a sphere: its place in the domain, and its number in the caller's list.
struct Member {
  Coordinates at;
  std::size_t given;
};

std::map<std::array<int, 3>, std::vector<Member>> members_by_image(const ProjectorSphere& sphere,
                                                                   const DomainBox& box) {
  std::map<std::array<int, 3>, std::vector<Member>> images;
  for (std::size_t i = 0; i < sphere.points.size(); ++i) {
    std::array<int, 3> image{};
    Member member{{}, i};
    bool is_here = true;
    for (int c = 0; c < 3; ++c) {
      const Index index = sphere.points[i][c], n = box.whole[c];
      if (box.periodic[c]) image[c] = static_cast<int>(index >= 0 ? index / n : -ceil_div(-index, n));
      const Index local = index - image[c] * n - box.begin[c];
      is_here = is_here && local >= 0 && local < box.shape[c];
      member.at[c] = static_cast<int>(local);
    }
    if (is_here) images[image].push_back(member);
  }
  return images;
}

void add_patches(SpherePlan& plan, const ProjectorSphere& sphere, int atom, const DomainBox& box, int part_width) {
  for (const auto& [image, members] : members_by_image(sphere, box)) {
    for (int first = 0; first < sphere.projectors; first += group_width) {
      const Index first_value = Index(plan.values.size()) / part_width;
      plan.patches.push_back(
          {Index(plan.points.size()), first_value, int(members.size()), atom, first, {image[0], image[1], image[2]}});
      for (int part = first; part < first + group_width; part += part_width)
        for (const Member& member : members)
          for (int i = part; i < part + part_width; ++i)
            plan.values.push_back(i < sphere.projectors ? sphere.values[member.given * sphere.projectors + i] : 0);
    }
    for (const Member& member : members) plan.points.push_back(member.at);
  }
}

void list_by_point(SpherePlan& plan) {
  std::vector<std::pair<std::array<int, 3>, Contribution>> keyed;
  keyed.reserve(plan.values.size() / group_width);
  for (std::size_t index = 0; index < plan.patches.size(); ++index) {
    const Patch& patch = plan.patches[index];
    for (int i = 0; i < patch.points; ++i) {
      const Coordinates& at = plan.points[patch.first_point + i];
      keyed.push_back({{at[0], at[1], at[2]}, {patch.first_value + i, int(index), patch.points}});
    }
  }
  std::stable_sort(keyed.begin(), keyed.end(), [](const auto& a, const auto& b) { return a.first < b.first; });
  for (std::size_t i = 0; i < keyed.size(); ++i) {
    const auto& [at, contribution] = keyed[i];
    plan.contributions.push_back(contribution);
    if (i > 0 && at == keyed[i - 1].first) continue;
    plan.touched.push_back({{at[0], at[1], at[2]}});
    plan.first_contribution.push_back(Index(i));
  }
  plan.first_contribution.push_back(Index(keyed.size()));
}

}  // namespace

SpherePlan plan_spheres(const std::vector<ProjectorSphere>& atoms, const DomainBox& box, int part_width) {
  SpherePlan plan;
  for (std::size_t atom = 0; atom < atoms.size(); ++atom) {
    const ProjectorSphere& sphere = atoms[atom];
    check_sphere(sphere, atom);
    add_patches(plan, sphere, int(atom), box, part_width);
    plan.width = greater(plan.width, sphere.projectors);
    plan.atom_of_row.insert(plan.atom_of_row.end(), sphere.projectors, int(atom));
    plan.first_row.push_back(int(plan.atom_of_row.size()));
    plan.first_patch.push_back(int(plan.patches.size()));
  }
  list_by_point(plan);
  return plan;
}

}  // namespace potentia::detail::grid
