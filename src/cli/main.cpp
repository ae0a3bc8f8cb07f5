// The subcommands and the exit status.
#include <cli/commands.hpp>
#include <cli/options.hpp>
#include <cli/output.hpp>
#include <cli/ranks.hpp>

#include <CLI/CLI.hpp>

#include <algorithm>
#include <csignal>
#include <cstdio>

namespace potentia::cli {
namespace {

constexpr int bad_input = 1, bad_usage = 2;
constexpr const char* no_mpi_flag = "--no-mpi";

/// A command that is not divided runs on rank 0.
std::function<void()> alone(const std::function<void()>& command) {
  return ranks::rank() == 0 ? command : [] {};
}

/// CLI11 would only say that a subcommand is required.
void refuse_unknown_command(const CLI::App& app, const std::vector<std::string>& arguments) {
  const auto word = std::find_if(arguments.begin(), arguments.end(), [](const std::string& s) { return s[0] != '-'; });
  std::vector<std::string> names;
  for (const CLI::App* command : app.get_subcommands({})) names.push_back(command->get_name());
  if (word != arguments.end() && std::find(names.begin(), names.end(), *word) == names.end())
    throw CLI::ValidationError("'" + *word + "' is not a subcommand; they are " + detail::joined(names));
}

void run(const std::vector<std::string>& arguments) {
  CLI::App app("Kernels for the potentials of physics codes", "potentia");
  app.require_subcommand(1);
  app.set_version_flag("--version", "potentia " POTENTIA_VERSION);
  const auto add_no_mpi = [](CLI::App& to) {
    // As an argument of add_flag, a literal is ambiguous to CLI11 2.1 in C++20.
    to.add_flag(no_mpi_flag)
        ->description("Under a launcher, let each process be a run of its own")
        ->disable_flag_override();
  };
  add_no_mpi(app);
  bool json = false;
  std::function<void()> chosen;
  const auto add_command = [&](const char* name, const char* help, const std::function<void()>& command) -> CLI::App& {
    CLI::App& sub = *app.add_subcommand(name, help);
    sub.add_flag("--json", json, "Print one JSON object, at full precision");
    add_no_mpi(sub);
    sub.callback([&chosen, command] { chosen = command; });
    return sub;
  };

  MetalArguments eam;
  MdArguments md;
  RelaxArguments relax;
  GravityArguments gravity;
  EvolveArguments evolve;
  ProjectorArguments projectors;
  add_eam_options(add_command("eam", "Energy, forces and virial of a structure, with EAM, ADP or MEAM",
                              [&] { run_eam(eam, json); }),
                  eam);
  add_md_options(add_command("md", "Molecular dynamics with EAM, ADP or MEAM", [&] { run_md(md, json); }), md);
  add_gravity_options(
      add_command("gravity", "Energies and fields of a particle table", [&] { run_gravity(gravity, json); }), gravity);
  add_evolve_options(
      add_command("evolve", "Move the particles of a table under their own gravity", [&] { run_evolve(evolve, json); }),
      evolve);
  add_relax_options(add_command("relax", "Relax atoms and cell with EAM, ADP or MEAM", [&] { run_relax(relax, json); }),
                    relax);
  add_projector_options(
      add_command("projectors", "Plane-wave projectors of a crystal", alone([&] { run_projectors(projectors, json); })),
      projectors);
  add_command("demo", "Run each kernel and method on problems with known answers", alone([&] { run_demo(json); }));
  add_command("info", "Versions, back end and device", alone([&] { run_info(json); }));

  try {
    app.parse(std::vector(arguments.rbegin(), arguments.rend()));
    with_kokkos(chosen);
  } catch (const CLI::Success& request) {
    app.exit(request);
  } catch (const CLI::ParseError&) {
    refuse_unknown_command(app, arguments);
    refuse_spaced_pressures(arguments);
    throw;
  }
  flush_output();
}

}  // namespace
}  // namespace potentia::cli

int main(int argc, char** argv) {
  using namespace potentia::cli;
  // A closed pipe or a file size limit then shows as a failed write, which is undone and reported.
  for (const int number : {SIGPIPE, SIGXFSZ}) std::signal(number, SIG_IGN);
  try {
    const std::vector<std::string> arguments(argv + 1, argv + argc);
    // MPI starts before the arguments are parsed, so that only one rank reports a mistake in them.
    if (std::find(arguments.begin(), arguments.end(), no_mpi_flag) == arguments.end()) ranks::start(arguments);
    run(arguments);
  } catch (const CLI::ParseError& error) {
    return ranks::finish(bad_usage, std::string(error.what()) + " (see potentia --help)");
  } catch (const std::bad_alloc&) {
    return ranks::finish(bad_input, "out of host memory");
  } catch (const std::exception& error) {
    return ranks::finish(bad_input, potentia::detail::cause_of(error));
  }
  return ranks::finish(0, {});
}
