// The command line's grammar and exit status.
#include <cli/commands.hpp>
#include <cli/output.hpp>
#include <cli/ranks.hpp>

#include <CLI/CLI.hpp>

#include <cmath>
#include <csignal>
#include <cstdio>

namespace potentia::cli {
namespace {

constexpr int bad_input = 1, bad_usage = 2;

CLI::Validator number_that(const std::string& is, bool (*holds)(double)) {
  return {[=](const std::string& text) {
            double value = 0;
            const bool good = CLI::detail::lexical_cast(text, value) && std::isfinite(value) && holds(value);
            return good ? std::string() : "'" + text + "' is not " + is;
          },
          ""};
}

CLI::Validator finite() {
  return number_that("a finite number", [](double) { return true; });
}
CLI::Validator positive() {
  return number_that("a number above zero", [](double value) { return value > 0; });
}
CLI::Validator not_negative() {
  return number_that("zero or a number above it", [](double value) { return value >= 0; });
}

template <class Value>
CLI::IsMember one_of(const std::map<std::string, Value>& choices) {
  std::vector<std::string> names;
  names.reserve(choices.size());
  for (const auto& choice : choices) names.push_back(choice.first);
  return CLI::IsMember(names);
}

/// A list option takes one word each time, so that it cannot swallow a positional argument.
template <class List>
CLI::Option* add_list(CLI::App& app, const std::string& name, List& list, const std::string& help) {
  return app.add_option(name, list, help)->allow_extra_args(false);
}

void require_three(const std::string& option, std::size_t count) {
  if (count != 3) throw CLI::ValidationError(option, "expected three values with commas between them");
}

void add_eam_options(CLI::App& app, EamArguments& a) {
  app.add_option("STRUCTURE", a.structure, "Extended XYZ or LAMMPS data file")->required();
  add_list(app, "--potential", a.potentials, "Potential file; repeat it to mix funcfl files")->required();
  app.add_option("--style", a.style, "The potential's format; found from its contents if left out")
      ->check(one_of(eam_styles));
  add_list(app, "--types", a.types, "The element of each atom type, as in Cu,Ni")->delimiter(',');
  app.add_option("--precision", a.precision, "Default: double")->check(CLI::IsMember({"double", "mixed"}));
}

void add_md_options(CLI::App& app, MdArguments& a) {
  add_eam_options(app, a);
  app.add_option("--steps", a.steps, "Number of steps")
      ->required()
      ->check(CLI::Range(std::int64_t{0}, std::int64_t{1} << 50));
  app.add_option("--dt", a.dt, "Time step in ps")->required()->check(positive());
  app.add_option("--thermo", a.thermo, "Steps between thermo rows, or 0 for the first and last only; default: 100")
      ->check(not_negative());
  add_list(app, "--replicate", a.replicate, "Copies of the cell along each axis, as in 4,4,4")
      ->delimiter(',')
      ->check(positive());
  app.add_option("--temperature", a.temperature, "Start from random velocities at this temperature in K")
      ->check(not_negative());
  app.add_option("--seed", a.seed, "For the velocities and the thermostat; default: 1")->check(not_negative());
  auto* const langevin =
      app.add_option("--langevin", a.langevin, "Hold this temperature in K; without it the run is NVE")
          ->check(not_negative());
  app.add_option("--damping", a.damping, "The thermostat's time constant in ps; default: 0.1")
      ->check(positive())
      ->needs(langevin);
  app.add_option("--skin", a.skin, "Neighbour list skin in angstrom; default: 1")->check(not_negative());
  auto* const trajectory = app.add_option("--trajectory", a.trajectory, "Write frames to this extended XYZ file");
  app.add_option("--every", a.every, "Steps between frames; default: 100")->check(positive())->needs(trajectory);
  app.add_option("--final", a.final_state, "Write the last state, from which a run continues, to this file");
}

void add_gravity_options(CLI::App& app, GravityArguments& a) {
  app.add_option("FILE", a.file, "Particle table")->required();
  app.add_option("--format", a.format, "Found from the contents if left out")->check(one_of(particle_formats));
  app.add_option("--G", a.G, "Default: 1, or the SI value for a file labelled in SI")->check(finite());
  app.add_option("--softening", a.softening, "Plummer length; default: 0")->check(not_negative());
  app.add_option("--precision", a.precision, "Default: double")->check(CLI::IsMember({"double", "fast"}));
  app.add_flag("--per-particle", a.per_particle, "Also print each potential, acceleration and jerk");
  app.add_option("--output", a.output, "Write the per-particle table to this file");
}

void add_projector_options(CLI::App& app, ProjectorArguments& a) {
  app.add_option("STRUCTURE", a.structure, "Extended XYZ or LAMMPS data file, in angstrom")->required();
  const auto set_pseudos = [&a](const std::vector<std::string>& words) {
    for (const std::string& word : words) {
      const std::size_t mark = word.find('=');
      if (mark == 0 || mark == std::string::npos ||
          !a.pseudos.emplace(word.substr(0, mark), word.substr(mark + 1)).second)
        throw CLI::ValidationError("--pseudo", "expected ELEMENT=FILE, once per element, not '" + word + "'");
    }
  };
  app.add_option_function<std::vector<std::string>>("--pseudo", set_pseudos,
                                                    "ELEMENT=FILE, a UPF file; one per element")
      ->allow_extra_args(false)
      ->required();
  const auto set_k = [&a](const std::vector<double>& k) {
    require_three("--k", k.size());
    a.k = {k[0], k[1], k[2]};
  };
  app.add_option_function<std::vector<double>>("--k", set_k,
                                               "Fractional k-point, as in --k=0.25,0,-0.5; default: 0,0,0")
      ->allow_extra_args(false)
      ->delimiter(',')
      ->check(finite());
  app.add_option("--cutoff", a.cutoff, "Largest |G + k| in 1/bohr")->required()->check(positive());
  app.add_option("--output", a.output, "Folder for miller.npy, beta.npy and d_matrix.npy")->required();
}

/// A command that is not divided runs on rank 0.
std::function<void()> alone(const std::function<void()>& command) {
  return ranks::rank() == 0 ? command : [] {};
}

void run(int argc, char** argv) {
  CLI::App app("Kernels for the potentials of physics codes", "potentia");
  app.require_subcommand(1);
  app.set_version_flag("--version", "potentia " POTENTIA_VERSION);
  bool json = false;
  std::function<void()> chosen;
  const auto add_command = [&](const char* name, const char* help, const std::function<void()>& command) -> CLI::App& {
    CLI::App& sub = *app.add_subcommand(name, help);
    sub.add_flag("--json", json, "Print one JSON object, at full precision");
    sub.callback([&chosen, command] { chosen = command; });
    return sub;
  };

  EamArguments eam;
  MdArguments md;
  GravityArguments gravity;
  ProjectorArguments projectors;
  CLI::App& eam_app = add_command("eam", "EAM energy, forces and virial of a structure", [&] { run_eam(eam, json); });
  add_eam_options(eam_app, eam);
  eam_app.add_flag("--per-atom", eam.per_atom, "Also print each atom's energy and force; --json always does");
  add_md_options(add_command("md", "Molecular dynamics with an EAM potential", [&] { run_md(md, json); }), md);
  add_gravity_options(
      add_command("gravity", "Energies and fields of a particle table", [&] { run_gravity(gravity, json); }), gravity);
  add_projector_options(
      add_command("projectors", "Plane-wave projectors of a crystal", alone([&] { run_projectors(projectors, json); })),
      projectors);
  add_command("demo", "Run all five kernels on problems with known answers", alone([&] { run_demo(json); }));
  add_command("info", "Versions, back end and device", alone([&] { run_info(json); }));

  try {
    app.parse(argc, argv);
    require_three("--replicate", md.replicate.size());
    with_kokkos(chosen);
  } catch (const CLI::Success& request) {
    app.exit(request);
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
    ranks::start();
    run(argc, argv);
  } catch (const CLI::ParseError& error) {
    return ranks::finish(bad_usage, std::string(error.what()) + " (see potentia --help)");
  } catch (const std::bad_alloc&) {
    return ranks::finish(bad_input, "out of host memory");
  } catch (const std::exception& error) {
    return ranks::finish(bad_input, potentia::detail::cause_of(error));
  }
  return ranks::finish(0, {});
}
