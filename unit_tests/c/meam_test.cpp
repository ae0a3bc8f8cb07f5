// MEAM through the C interface, against C++.
#include <potentia/md.hpp>
#include <support/host_list.hpp>

#include "c/statuses.hpp"
#include "md/structures.hpp"

namespace potentia::test {
namespace {

TEST(CMeam, OnItsOwnListAndOnAHostCodes) {
  const ScratchFile library(
      "Ni fcc 12 28 58.7 5 2.7 1.6 5.6 1.6 3.5 4.4 0.9 1 3 2 4 1.1 3\n"
      "Cu fcc 12 29 63.5 5.1 3.9 2.1 5.5 2.3 3.6 3.5 0.9 1 2.6 3.1 2.2 1 3\n"),
      parameters("rc = 4.2\nlattce(1,2) = 'l12'\nCmin(2,2,2) = 1\n");
  const char *path = library.path().c_str(), *listed[] = {"Ni", "Cu"}, *elements[] = {"CU", "Ni", nullptr};
  const Structure s = alloy_with_vacancy(2, 0.1);
  const Index n = 31;
  const Kokkos::DefaultExecutionSpace exec;
  potentia_meam* meam = nullptr;
  potentia_eam* eam = nullptr;
  EXPECT_TRUE(is_refused(potentia_meam_read(&meam, nullptr, nullptr, 2, listed, 3, elements, 0, 0), "library is null"));
  EXPECT_TRUE(is_refused(potentia_meam_read(&meam, path, nullptr, 0, nullptr, 3, elements, 0, 0), "the list between"));
  EXPECT_TRUE(is_refused(potentia_eam_read(&eam, 1, &path, 0, 3, elements, 0, 0), "which is for potentia_meam_read"));

  for (const auto& file : {std::optional(parameters.path()), std::optional<std::string>()}) {
    const ForceResults expected = Dynamics(exec, read_meam(path, file, {"Ni", "Cu"}), s, {}).results(exec);
    EXPECT_OK(potentia_meam_read(&meam, path, file ? file->c_str() : nullptr, 2, listed, 3, elements, 0, 0.5));
    double reach = 0, energy = 0;
    EXPECT_OK(potentia_meam_reach(meam, &reach));
    EXPECT_GT(reach, file ? 4.2 : 4);
    EXPECT_TRUE(is_refused(potentia_eam_cutoff(reinterpret_cast<potentia_eam*>(meam), &energy), "of another kind"));

    std::vector<Vec3> forces(n);
    Values energies(n), virials(6 * n);
    std::array<double, 6> virial{};
    EXPECT_OK(potentia_meam_compute(meam, n, n, s.positions[0].data(), s.types.data(), s.cell.vectors[0].data(),
                                    nullptr, nullptr, nullptr, 0, forces[0].data(), energies.data(), virials.data(),
                                    &energy, virial.data()));
    EXPECT_TRUE(within(flat(forces), flat(expected.forces), 1e-11));
    EXPECT_TRUE(within(energies, expected.energies, 1e-11));
    EXPECT_TRUE(within(virials, flat(expected.virials), 1e-11));
    EXPECT_TRUE(within({energy, virial[3]}, {expected.totals.energy, expected.totals.virial[3]}, 1e-10));

    // The forces on ghosts go to their owners. They are added to ones.
    const HostList host = make_host_list(s, reach);
    const auto atoms = static_cast<Index>(host.types.size());
    for (const bool has_list : {false, true}) {
      forces.assign(atoms, {1, 1, 1});
      EXPECT_OK(potentia_meam_compute(meam, atoms, n, host.positions[0].data(), host.types.data(), nullptr, nullptr,
                                      has_list ? host.offsets.data() : nullptr, host.indices.data(), 1,
                                      forces[0].data(), nullptr, nullptr, nullptr, nullptr));
      for (Vec3& force : forces)
        for (double& component : force) component -= 1;
      for (std::size_t g = 0; g < host.ghosts.size(); ++g)
        for (int c = 0; c < 3; ++c) forces[host.owners[g]][c] += forces[host.ghosts[g]][c];
      forces.resize(n);
      EXPECT_TRUE(within(flat(forces), flat(expected.forces), 1e-11));
    }
    const int unnamed = 2;
    EXPECT_TRUE(is_refused(potentia_meam_compute(meam, 1, 1, s.positions[0].data(), &unnamed, nullptr, nullptr, nullptr,
                                                 nullptr, 0, nullptr, nullptr, nullptr, nullptr, nullptr),
                           "has no element"));
    EXPECT_OK(potentia_destroy(meam));
  }
}

}  // namespace
}  // namespace potentia::test
