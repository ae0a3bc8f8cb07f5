// Runs the demo's problems, and prints each result beside its known answer.
#include <cli/commands.hpp>
#include <cli/demo.hpp>
#include <cli/output.hpp>

#include <nlohmann/json.hpp>

namespace potentia::cli {

void run_demo(bool json) {
  const auto problems = {demo::field,      demo::radial,           demo::projectors,    demo::eam,
                         demo::gravity,    demo::multipole,        demo::regular_force, demo::bessel,
                         demo::spin_orbit, demo::augmentation,     demo::adp,           demo::meam,
                         demo::relaxation, demo::constant_pressure};
  if (!json)
    std::printf("Potentia %s on %s\n\n%-12s %-32s %12s %12s %6s %7s  %s\n", POTENTIA_VERSION, demo::Exec::name(),
                "kernel", "quantity", "computed", "known", "error", "allowed", "rate");
  Json rows = Json::array();
  std::vector<std::string> wrong;
  for (const auto run : problems) {
    const demo::Outcome o = run();
    const double error = std::abs(o.computed / o.known - 1);
    if (!(error <= o.tolerance)) wrong.emplace_back(o.kernel);
    rows.push_back({{"kernel", o.kernel},
                    {"quantity", o.quantity},
                    {"computed", o.computed},
                    {"known", o.known},
                    {"tolerance", o.tolerance},
                    {"rate", o.rate},
                    {"rate_unit", o.rate_unit}});
    if (!json)
      std::printf("%-12s %-32s %12.9f %12.9f %6.0e %7.0e  %.3g %s\n", o.kernel, o.quantity, o.computed, o.known, error,
                  o.tolerance, o.rate, o.rate_unit);
  }
  if (!wrong.empty()) detail::fail("wrong results from: ", detail::joined(wrong));
  if (json) print_json({{"backend", demo::Exec::name()}, {"kernels", rows}});
}

}  // namespace potentia::cli
