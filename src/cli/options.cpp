#include <cli/options.hpp>

#include <cli/output.hpp>
#include <potentia/io/writing.hpp>
#include <setup/idle_options.hpp>

#include <CLI/CLI.hpp>

#include <charconv>
#include <cmath>

namespace potentia::cli {
namespace {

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

template <class Enum>
CLI::IsMember one_of(const setup::Choices<Enum>& choices) {
  return CLI::IsMember(choices.names);
}

template <class Enum>
void add_choice(CLI::App& app, const std::string& name, std::optional<Enum>& value, const setup::Choices<Enum>& choices,
                const std::string& help) {
  app.add_option_function<std::string>(
         name, [&](const std::string& word) { value = choices.at(word); }, help)
      ->check(one_of(choices));
}

/// Rewrites 0100 and 1e2 as 100. CLI11 would read the first as octal, and refuse the second.
CLI::Validator whole_number() {
  return {[](std::string& text) {
            const bool is_hexadecimal = detail::io::starts_with(detail::io::lower_case(text), "0x");
            const char* const end = text.data() + text.size();
            std::uint64_t large = 0;  // a seed may use all 64 bits
            const auto [stop, error] =
                std::from_chars(text.data() + (is_hexadecimal ? 2 : 0), end, large, is_hexadecimal ? 16 : 10);
            const auto small = detail::io::to_whole_number(text);
            if (!small && (error != std::errc{} || stop != end)) return "'" + text + "' is not a whole number in range";
            text = small ? std::to_string(*small) : std::to_string(large);
            return std::string();
          },
          ""};
}

/// A list option takes one word each time, so that it cannot swallow a positional argument.
template <class List>
CLI::Option* add_list(CLI::App& app, const std::string& name, List& list, const std::string& help) {
  return app.add_option(name, list, help)->allow_extra_args(false);
}

void require_three(const std::string& option, std::size_t count) {
  if (count != 3) throw CLI::ValidationError(option, "expected three values with commas between them");
}

/// A repeatable option of the form KEY=VALUE, which gives each key once.
template <class Map, class Convert>
CLI::Option* add_pairs(CLI::App& app, const std::string& name, const std::string& form, Map& map,
                       const Convert& convert, const std::string& help) {
  const auto set = [name, form, convert, &map](const std::vector<std::string>& words) {
    for (const std::string& word : words) {
      const std::size_t mark = word.find('=');
      const auto value = mark == 0 || mark == std::string::npos ? std::nullopt : convert(word.substr(mark + 1));
      if (!value || !map.emplace(word.substr(0, mark), *value).second)
        throw CLI::ValidationError(name,
                                   detail::concatenate("expected ", form, ", once per element, not '", word, "'"));
    }
  };
  return app.add_option_function<std::vector<std::string>>(name, set, form + help)->allow_extra_args(false);
}

void add_frame(CLI::App& app, StructureArguments& a) {
  const auto set = [&a](const std::string& word) {
    const bool is_all = detail::io::lower_case(word) == "all";
    if (is_all && !a.takes_all_frames) throw CLI::ValidationError("--frame", "only eam and relax take all frames");
    a.frames = is_all ? StructureArguments::Frames::all : StructureArguments::Frames::chosen;
    if (is_all) return;
    std::string number = word;
    if (!whole_number()(number).empty() || !detail::io::to_integer(number))
      throw CLI::ValidationError(
          "--frame", "'" + word + "' is not a whole number in range" + (a.takes_all_frames ? ", nor all" : ""));
    a.reading.frame = std::stoll(number);
  };
  app.add_option_function<std::string>("--frame", set,
                                       "Of a trajectory: from 0, or if negative from the end; default: the last")
      ->type_name(a.takes_all_frames ? "INT|all" : "INT");
}

void add_structure_options(CLI::App& app, StructureArguments& a) {
  app.add_option("STRUCTURE", a.structure, "Extended XYZ, LAMMPS data or LAMMPS dump file")->required();
  add_frame(app, a);
  const auto set_pbc = [&a](const std::vector<std::string>& flags) {
    require_three("--pbc", flags.size());
    // As numbers, as in extended XYZ, or as in LAMMPS.
    const auto is_on = [&](int c) { return detail::io::is_one_of(flags[c], "1 T p"); };
    a.reading.pbc = {is_on(0), is_on(1), is_on(2)};
  };
  app.add_option_function<std::vector<std::string>>("--pbc", set_pbc,
                                                    "The periodic axes, as in 1,1,0; default: the file's")
      ->allow_extra_args(false)
      ->delimiter(',')
      ->check(CLI::IsMember({"1", "0", "T", "F", "p", "f", "s"}));
  const auto set_lattice = [&a](const std::vector<double>& values) {
    if (values.size() != 3 && values.size() != 9)
      throw CLI::ValidationError("--lattice", "expected three edges or three vectors, with commas between all values");
    Mat3& vectors = a.reading.lattice.emplace();
    for (std::size_t i = 0; i < values.size(); ++i) vectors[values.size() == 3 ? i : i / 3][i % 3] = values[i];
  };
  app.add_option_function<std::vector<double>>("--lattice", set_lattice,
                                               "The cell in angstrom, as a,b,c or three vectors; default: the file's")
      ->allow_extra_args(false)
      ->delimiter(',')
      ->check(finite());
  add_choice(app, "--length-unit", a.reading.length_unit, setup::length_units, "For a file that does not state it");
  app.add_option("--properties", a.reading.properties, "An XYZ file's columns, as in species:S:1:pos:R:3:vel:R:3");
  add_list(app, "--types", a.reading.types, "The element of each atom type, as in Cu,Ni; or new names, as in X=Cu")
      ->delimiter(',');
}

void add_metal_options(CLI::App& app, MetalArguments& a) {
  add_structure_options(app, a);
  add_list(app, "--potential", a.potentials,
           "Potential file; repeat it to mix funcfl files, or for MEAM's library and then its parameters")
      ->required();
  const auto set_elements = [&a](const std::vector<std::string>& lists) {
    for (const std::string& list : lists)
      for (const std::string_view name : detail::io::split(list, ", \t")) a.elements.emplace_back(name);
  };
  app.add_option_function<std::vector<std::string>>(
         "--elements", set_elements,
         "For MEAM, the list between the two files in LAMMPS's pair_coeff, in its order, as in Co,Ni,Cr")
      ->allow_extra_args(false);
  app.add_option("--style", a.style, "The potential's format; found from its contents if left out")
      ->check(one_of(setup::potential_styles));
  app.add_option("--precision", a.precision, "Default: double")->check(one_of(setup::force_precisions));
  const auto set_zbl = [&a](const std::vector<double>& radii) {
    if (radii.size() != 2) throw CLI::ValidationError("--zbl", "expected INNER,OUTER, as in 0.5,2");
    a.zbl = {radii[0], radii[1]};
  };
  app.add_option_function<std::vector<double>>(
         "--zbl", set_zbl, "Add the ZBL repulsion to EAM, switched off between two radii in angstrom, as in 0.5,2")
      ->type_name("INNER,OUTER")
      ->allow_extra_args(false)
      ->delimiter(',')
      ->check(positive());
}

/// Returns --final. `others` are what else the command writes.
CLI::Option* add_checkpoint_options(CLI::App& app, CheckpointArguments& a, const std::string& others) {
  auto* const final_state =
      app.add_option("--final", a.final_state, "Write the last state, from which a run continues, to this file");
  app.add_option("--checkpoint", a.checkpoint, "Seconds after which --final is written again; default: 600")
      ->check(not_negative())
      ->needs(final_state);
  app.add_flag("--resume", a.resume, "Go on from --final, if this command has written it before")->needs(final_state);
  app.add_flag("--overwrite", a.overwrite,
               "Replace older " + others + " and states, in place of moving them to FILE.1");
  return final_state;
}

/// The options that md and relax share.
void add_run_options(CLI::App& app, RunArguments& a) {
  add_metal_options(app, a);
  const auto set_copies = [&a](const std::vector<int>& copies) {
    require_three("--replicate", copies.size());
    a.replicate = copies;
  };
  app.add_option_function<std::vector<int>>("--replicate", set_copies,
                                            "Copies of the cell along each axis, as in 4,4,4")
      ->allow_extra_args(false)
      ->delimiter(',')
      ->transform(whole_number())
      ->check(positive());
  add_choice(app, "--velocity-unit", a.reading.velocity_unit, setup::velocity_units,
             "For a file that does not state it");
  const auto to_mass = [](const std::string& text) {
    const auto mass = detail::io::to_number(text, detail::io::Notation::c);
    return mass > 0 && std::isfinite(*mass) ? mass : std::nullopt;
  };
  add_pairs(app, "--mass", "ELEMENT=MASS", a.masses, to_mass, " in g/mol, over the files' own; or TYPE=MASS")
      ->delimiter(',');
  app.add_option("--skin", a.skin, "Neighbour list skin in angstrom; default: 1")->check(not_negative());
  auto* const final_state = add_checkpoint_options(app, a, "frames");
  app.add_option("--final-format", a.final_format, "Default: extxyz")
      ->check(CLI::IsMember({"extxyz", "lammps-data"}))
      ->needs(final_state);
  add_list(app, "--columns", a.columns, "Per-atom results for extended XYZ output, as in forces,energies")
      ->delimiter(',')
      ->check(CLI::IsMember({"forces", "energies", "stresses", "virials"}));
  app.add_flag("--wrap", a.wrap, "Write the atoms inside the periodic cell");
}

/// One temperature, or two with a colon between them.
void add_thermostat(CLI::App& app, MdArguments& a) {
  const auto set = [&a](const std::string& text) {
    const auto temperature = [&](const std::string& part) {
      double value = 0;
      if (part.empty() || !not_negative()(part).empty() || !CLI::detail::lexical_cast(part, value))
        throw CLI::ValidationError("--langevin",
                                   "'" + text + "' is not zero or a number above it, nor two of those as in 3000:300");
      return value;
    };
    const std::size_t colon = text.find(':');
    a.langevin = temperature(text.substr(0, colon));
    if (colon != std::string::npos) a.ramp_to = temperature(text.substr(colon + 1));
  };
  app.add_option_function<std::string>(
      "--langevin", set,
      "Hold this temperature in K, or ramp it over the run as in 3000:300; without it the run is NVE");
}

/// One number, or three entries with commas between them, each a number or the word fixed.
setup::Pressure to_pressure(const std::string& text) {
  const auto refusal = [&](const char* cause) { return CLI::ValidationError("--pressure", "'" + text + "' " + cause); };
  const std::vector<std::string> entries = CLI::detail::split(text + ',', ',');
  if (entries.size() != 1 && entries.size() != 3)
    throw refusal(
        "is neither one pressure nor three, as in 0,0,fixed. A comma parts the axes, so write numbers as 1.5 and "
        "10000");
  setup::ThreePressures along;
  for (std::size_t c = 0; c < entries.size(); ++c) {
    const std::string entry = detail::io::lower_case(CLI::detail::trim_copy(entries[c]));
    if (entries.size() == 3 && entry == "fixed") continue;
    if (entry.empty() || !finite()(entry).empty() || !CLI::detail::lexical_cast(entry, along[c].emplace()))
      throw refusal("is not a finite number, nor three of those or the word fixed, as in 0,0,fixed");
    if (c > 0 && entry.size() == 3 && entry[0] == '0' && entry.find_first_not_of("0123456789") == std::string::npos)
      throw refusal(
          "looks like one number with commas between its thousands. A comma parts the axes, so leave those out");
  }
  return entries.size() == 1 ? setup::Pressure(*along[0]) : along;
}

void add_pressure(CLI::App& app, RunArguments& a, const std::string& help) {
  app.add_option_function<std::string>(
         "--pressure", [&a](const std::string& text) { a.pressure = to_pressure(text); }, help)
      ->type_name("BAR[,BAR,BAR]");
}

/// Applies one of the setup layer's rules after parsing. To break it is a mistake of usage.
void add_rule(CLI::App& app, const std::function<void()>& rule) {
  app.parse_complete_callback([rule] {
    try {
      rule();
    } catch (const Error& error) {
      throw CLI::ValidationError(error.what());
    }
  });
}

/// The options that gravity and evolve share.
void add_particle_options(CLI::App& app, ParticleArguments& a) {
  app.add_option("--format", a.format, "Found from the contents if left out")->check(one_of(setup::particle_formats));
  app.add_option("--columns", a.reading.columns, "The columns' names, as in id,m,x,y,z; a last ... skips the rest");
  app.add_flag("--all-rows", a.reading.all_rows,
               "Take every row as a particle, whatever looks like a second snapshot or a total");
  app.add_option("--units", a.units, "Sets G, and converts labelled columns")->check(one_of(setup::unit_systems));
  app.add_option("--G", a.G, "Default: that of --units or of the file's labels, or else 1")->check(finite());
  app.add_option("--method", a.method, "Every pair, or the fast multipole method; default: direct")
      ->check(one_of(setup::gravity_methods));
  app.add_option("--tolerance", a.tolerance, "For fmm, the largest rms relative error; default: 1e-3")
      ->check(number_that("above zero and at most 1e-2", [](double value) { return value > 0 && value <= 1e-2; }));
  app.add_option("--kernel", a.kernel, "The softening's form; default: plummer")->check(one_of(setup::gravity_kernels));
  app.add_option("--softening", a.reading.softening,
                 "The Plummer length, or the radius from which the spline is Newtonian; default: the file's, or 0")
      ->check(not_negative());
  app.add_option("--precision", a.precision, "Of the direct sum; default: double")
      ->check(one_of(setup::gravity_precisions));
}

}  // namespace

void add_eam_options(CLI::App& app, MetalArguments& a) {
  a.takes_all_frames = true;
  add_metal_options(app, a);
  app.add_flag("--per-atom", a.per_atom, "Also print each atom's energy and force; --json always does");
}

void add_md_options(CLI::App& app, MdArguments& a) {
  add_run_options(app, a);
  app.add_option("--steps", a.steps, "Number of steps")
      ->required()
      ->transform(whole_number())
      ->check(CLI::Range(std::int64_t{0}, std::int64_t{1} << 50));
  app.add_option("--dt", a.dt, "Time step in ps")->required()->check(positive());
  app.add_option("--thermo", a.thermo, "Steps between thermo rows, or 0 for the first and last only; default: 100")
      ->transform(whole_number())
      ->check(not_negative());
  app.add_option("--first-step", a.reading.first_step, "The step at which the run starts; default: the file's")
      ->transform(whole_number())
      ->check(CLI::Range(std::int64_t{0}, std::int64_t{1} << 61));
  app.add_option("--temperature", a.temperature, "Start from random velocities at this temperature in K")
      ->check(not_negative());
  app.add_option("--seed", a.seed, "For the velocities, the thermostat and the barostat; default: 1")
      ->transform(whole_number())
      ->check(not_negative());
  add_thermostat(app, a);
  app.add_option("--damping", a.damping, "The thermostat's time constant in ps; default: 0.1")->check(positive());
  app.add_flag("--zero-momentum", a.zero_momentum, "Hold the centre of mass at rest");
  add_pressure(app, a, "Hold this pressure, or one for each axis as in 0,0,fixed; default with --barostat: 0");
  app.add_option("--barostat", a.barostat,
                 "Scale the periodic axes together or each on its own; default: iso, or aniso for three pressures")
      ->check(one_of(setup::barostats));
  app.add_option("--barostat-damping", a.barostat_damping, "The barostat's time constant in ps; default: 0.1")
      ->check(positive());
  add_rule(app, [&a] {
    setup::check_run_options({a.langevin.has_value(), a.damping.has_value(), a.has_barostat(), a.barostat.has_value(),
                              a.barostat_damping.has_value()},
                             false, front);
  });
  auto* const trajectory =
      app.add_option("--trajectory", a.trajectory, "Write frames to this extended XYZ file; a continued run appends");
  app.add_option("--every", a.every, "Steps between frames; default: 100")
      ->transform(whole_number())
      ->check(positive())
      ->needs(trajectory);
}

void add_relax_options(CLI::App& app, RelaxArguments& a) {
  a.takes_all_frames = true;
  add_run_options(app, a);
  app.add_option("--fmax", a.fmax, "The largest force that may remain, in eV/angstrom; default: 1e-5")
      ->check(positive());
  app.add_option("--cell", a.cell, "How the periodic axes may change; default: fixed, or aniso for three pressures")
      ->check(one_of(setup::cell_freedoms));
  add_pressure(app, a, "On a free cell, or one for each axis as in 0,0,fixed; default: 0");
  app.add_option("--steps", a.steps, "Fail if it has not converged after so many; default: 10000")
      ->transform(whole_number())
      ->check(not_negative());
  add_rule(app, [&a] {
    setup::relaxation_cell(a.pressure, a.cell, front);
    if (a.frames != StructureArguments::Frames::all) return;
    if (a.resume || a.checkpoint)
      detail::fail(a.resume ? "--resume" : "--checkpoint", " is for one structure, and not for --frame all");
    if (a.wants_data_file()) detail::fail("a LAMMPS data file holds one structure, so --frame all writes extended XYZ");
  });
}

void refuse_spaced_pressures(const std::vector<std::string>& arguments) {
  const auto is_entry = [](const std::string& word) {
    const detail::io::Words entries = detail::io::split(word, ",");
    return std::all_of(entries.begin(), entries.end(), [](std::string_view entry) {
      return detail::io::is_number(entry) || detail::io::lower_case(entry) == "fixed";
    });
  };
  for (auto word = arguments.begin(); word != arguments.end(); ++word) {
    const int entries = detail::io::starts_with(*word, "--pressure=") ? 1 : 0;
    if ((entries == 1 || *word == "--pressure") &&
        entries + (std::find_if_not(word + 1, arguments.end(), is_entry) - word - 1) > 1)
      throw CLI::ValidationError("--pressure", "write three pressures with commas and no blanks, as in 0,0,fixed");
  }
}

void add_gravity_options(CLI::App& app, GravityArguments& a) {
  app.add_option("FILE", a.file, "Particle table, as text or .npy")->required();
  add_particle_options(app, a);
  app.add_flag("--per-particle", a.per_particle, "Also print each potential, acceleration and jerk");
  app.add_option("--output", a.output, "Write the per-particle table to this file; as an array if it ends in .npy");
}

void add_evolve_options(CLI::App& app, EvolveArguments& a) {
  app.add_option("PARTICLES", a.file, "Particle table, as text or .npy; or a state, which brings its options")
      ->required();
  app.add_option("--until", a.until,
                 "The time at which the run ends. Times are in the unit of length over that of speed: 0.978 Myr "
                 "for msun-pc-kms, 1 Myr for msun-pc-myr, and 978 Myr for msun-kpc-kms")
      ->required()
      ->check(finite());
  app.add_option("--start-time", a.start_time, "The time at which it starts; default: the file's, or 0")
      ->check(finite());
  app.add_option_function<std::string>(
         "--integrator", [&a](const std::string& name) { a.settings["integrator"] = name; },
         "Fourth order with block steps, or kick-drift-kick with one step; default: hermite")
      ->check(one_of(setup::nbody_integrators));
  const auto add_setting = [&](const char* name, const char* help) {
    const auto set = [&a, name](double value) { a.settings[name] = detail::io::number_text(value); };
    app.add_option_function<double>(front.option(name), set, help)->check(positive());
  };
  add_setting("eta", "For hermite, the factor under the root of Aarseth's criterion; default: 0.02");
  add_setting("dt", "The step of leapfrog, which needs it; for hermite, the longest step");
  add_setting("min_dt", "For hermite, a shorter step ends the run; default: from the particles' time scale");
  const auto set_field = [&a](const std::vector<std::string>& terms) {
    std::string& all = a.settings["external"];
    for (const std::string& term : terms) all += (all.empty() ? "" : ";") + term;
    try {
      setup::external_terms(all);
    } catch (const Error& error) {
      throw CLI::ValidationError("--external", error.what());
    }
  };
  app.add_option_function<std::vector<std::string>>(
         "--external", set_field,
         "Add a fixed potential: point-mass:M, plummer:M,A, hernquist:M,A, nfw:M,A, miyamoto-nagai:M,A,B or "
         "logarithmic:V0,CORE,Q; @X,Y,Z after it moves its centre. Repeat it for a sum")
      ->type_name("MODEL:VALUES")
      ->allow_extra_args(false);
  add_particle_options(app, a);
  app.add_flag("--at-rest", a.at_rest, "Start the particles without velocities");
  app.add_flag("--change-options", a.change_options, "Let options differ from those that a state records");
  app.add_option(
         "--log-every", a.log_every,
         "Time between rows of totals, or 0 for the first and last only; default: --every, or about a tenth of the run")
      ->check(not_negative());
  auto* const snapshots = app.add_option("--snapshots", a.snapshots,
                                         "Write states to numbered files: snap.txt gives snap_000000.txt and so on");
  snapshots->needs(app.add_option("--every", a.every, "Time between snapshots")->check(positive())->needs(snapshots));
  add_checkpoint_options(app, a, "snapshots");
}

void add_projector_options(CLI::App& app, ProjectorArguments& a) {
  add_structure_options(app, a);
  const auto to_path = [](const std::string& text) { return std::optional(text); };
  add_pairs(app, "--pseudo", "ELEMENT=FILE", a.pseudos, to_path, ", a UPF file; one per element")->required();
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
  app.add_option("--quadrature", a.quadrature, "Whose radial integrals to reproduce; default: qe")
      ->check(one_of(setup::quadratures));
  app.add_option("--output", a.output, "Folder for miller.npy, beta.npy and d_matrix.npy")->required();
}

}  // namespace potentia::cli
