// Each command's options, and what they accept.
#pragma once

#include <cli/commands.hpp>

namespace CLI {
class App;
}

namespace potentia::cli {

void add_eam_options(CLI::App& app, MetalArguments& arguments);
void add_md_options(CLI::App& app, MdArguments& arguments);
void add_relax_options(CLI::App& app, RelaxArguments& arguments);
void add_gravity_options(CLI::App& app, GravityArguments& arguments);
void add_evolve_options(CLI::App& app, EvolveArguments& arguments);
void add_projector_options(CLI::App& app, ProjectorArguments& arguments);

/// For a command line that was refused: the parser would only complain of the words after the first pressure.
void refuse_spaced_pressures(const std::vector<std::string>& arguments);

}  // namespace potentia::cli
