#include <support/reference.hpp>

#include "reference.hpp"

namespace potentia::test {
namespace {

/// Six values from `first` on, over two lines, with a surplus one.
std::string table(int first) {
  return detail::concatenate(first, ' ', first + 1, ' ', first + 2, " # remark\n\n", first + 3, ' ', first + 4, ' ',
                             first + 5, " 999\n");
}
Values ramp(double first) { return {first, first + 1, first + 2, first + 3, first + 4, first + 5}; }

const std::string grid = "6 0.5 6 0.25 1.2\n";
const std::string head = "# one\n\nthree\n2 Ni Cu\n" + grid;
const std::string pairs = table(70) + table(80) + table(90);
const std::string setfl =
    head + "28 58.7 3.5 fcc\n" + table(10) + table(20) + "29 63.5\n" + table(40) + table(50) + pairs;
const std::string fs =
    head + "28 58.7\n" + table(10) + table(20) + table(30) + "29 63.5\n" + table(40) + table(50) + table(60) + pairs;
const std::string funcfl = "remark\n29 63.5 3.6 fcc\n" + grid + table(10) + table(20) + table(30);

EamPotential parse_eam(const std::string& text, EamStyle style) {
  const ScratchFile file(text);
  EXPECT_EQ(detect_eam_style(file.path()), style);
  return read_eam({file.path()}, style);
}

TEST(EamFiles, SetflAndFinnisSinclairTablesLandInTheirPlaces) {
  for (const std::string& text : untidy_copies(setfl)) {
    const EamPotential p = parse_eam(text, EamStyle::setfl);
    EXPECT_EQ((Values{p.drho, p.dr, p.cutoff, p.rho_max, p.elements.at(1).mass}), (Values{0.5, 0.25, 1.2, 2.5, 63.5}));
    EXPECT_EQ(p.elements[1].name, "Cu");
    EXPECT_EQ(p.elements[1].embedding, ramp(40));
    EXPECT_EQ(p.elements[0].density, (std::vector{ramp(20), ramp(20)}));
    EXPECT_EQ(p.elements[0].pair, (std::vector{ramp(70), ramp(80)}));
    EXPECT_EQ(p.elements[1].pair, (std::vector{ramp(80), ramp(90)}));
  }
  EXPECT_EQ(parse_eam(fs, EamStyle::finnis_sinclair).elements[1].density, (std::vector{ramp(50), ramp(60)}));
  const EamPotential real = parse_eam(replaced(setfl, "# one", "UNITS: real"), EamStyle::setfl);
  EXPECT_EQ(real.elements[0].embedding[0], 10 / 23.060549);
  EXPECT_EQ(real.elements[0].density[0], ramp(20));
  EXPECT_EQ(parse_eam(replaced(setfl, "20 21", "INF 1e-400"), EamStyle::setfl).elements[0].density[0],
            (Values{HUGE_VAL, 0, 22, 23, 24, 25}));
}

TEST(EamFiles, FuncflLosesItsLastPointAndMixesOnlyWhatIsInUse) {
  const EamPotential p = parse_eam(funcfl, EamStyle::funcfl);
  EXPECT_EQ(p.elements.at(0).name, "Cu");
  EXPECT_EQ(p.rho_max, 2.5);
  EXPECT_TRUE(within(p.elements[0].density[0], {30, 31, 32, 33, 34}, 1e-13));
  EXPECT_NEAR(p.elements[0].pair[0][1], 27.2 * 0.529 * 21 * 21, 1e-11);
  const ScratchFile copper(funcfl), gold(replaced(replaced(funcfl, "29 63.5", "79 197"), "0.25 1.2", "0.5 2"));
  const EamPotential both = read_eam({copper.path(), gold.path()}, EamStyle::funcfl);
  EXPECT_TRUE(within(both.elements[0].density[1], {30, 32, 34, 35, 35}, 1e-13));
  EXPECT_EQ(read_eam({copper.path(), gold.path()}, EamStyle::funcfl, {"Cu"}).cutoff, 1.2);
}

TEST(EamFiles, FaultsAreNamedWithTheirLineAndTable) {
  const std::pair<std::string, std::string> faults[] = {
      {setfl.substr(0, setfl.find("93")), "the file ends in the pair table of Cu-Cu, after 3 of 6 values"},
      {replaced(setfl, "21", "1.0D+00"), ":10: a density table of Ni: '1.0D+00' is not a number"},
      {replaced(setfl, "2 Ni Cu", "2 Ni Cu Al"), ":4: the line names 3 elements"},
      {replaced(setfl, "6 0.5", "1000000000 0.5"), ":5: Nrho is 1000000000"},
      {"\n\n\n3 A B C\n5 1 8000000 1 4\n", ":5: 3 elements with 8000000 points need too many"},
      {"\n\n\n1 He\n5 1 5 1 4 2\n", ":5: the sixth value makes the densities start below zero"},
      {replaced(setfl, "# one", "UNITS: si"), ":1: the units are 'si'"},
      {replaced(fs, "999", ""), "this is an eam/fs file"}};
  for (const auto& fault : faults)
    EXPECT_TRUE(refuses([&] { read_eam({ScratchFile(fault.first).path()}, EamStyle::setfl); }, fault.second))
        << fault.second;
  EXPECT_TRUE(refuses([] { detect_eam_style(ScratchFile(fs.substr(0, fs.find("93"))).path()); },
                      "the file ends in the pair table of Cu-Cu"));
  EXPECT_TRUE(refuses([] { detect_eam_style(ScratchFile(setfl + "# h(x)\n2 1.0 -1.5 0.5\n").path()); }, "eam/cd"));
}

TEST(EamFiles, AdpTablesLandInTheirPlaces) {
  const std::string adp = setfl + table(100) + table(110) + table(120) + table(130) + table(140) + table(150);
  for (const std::string& text : untidy_copies(adp)) {
    const EamPotential p = parse_eam(text, EamStyle::adp);
    EXPECT_EQ(p.elements.at(1).pair, (std::vector{ramp(80), ramp(90)}));
    EXPECT_EQ(p.elements[0].dipole, (std::vector{ramp(100), ramp(110)}));
    EXPECT_EQ(p.elements[1].quadrupole, (std::vector{ramp(140), ramp(150)}));
  }
  const EamPotential real = parse_eam(replaced(adp, "# one", "UNITS: real"), EamStyle::adp);
  EXPECT_NEAR(std::pow(real.elements[0].dipole[0][0], 2), 100 * 100 / 23.060549, 1e-10);
  const auto read = [](const std::string& text, std::optional<EamStyle> style, const WarningHandler& warn = {}) {
    read_eam({ScratchFile(text).path()}, style, {}, warn);
  };
  EXPECT_TRUE(refuses([&] { read(adp.substr(0, adp.find("153")), {}); }, "ends in the quadrupole table of Cu-Cu"));
  EXPECT_TRUE(refuses([&] { read(setfl, EamStyle::adp); }, "ends in the dipole table of Ni-Ni"));
  WarningLog surplus, cut;
  read(adp + table(0), {}, surplus.handler());
  read(adp.substr(0, adp.find("113")), EamStyle::setfl, cut.handler());
  EXPECT_TRUE(surplus.has_only("follow the last table"));
  EXPECT_TRUE(cut.has_only("follow the last table"));
}

TEST(EamFiles, ManySurplusValuesLeaveTheStyleInDoubt) {
  const auto ones = [](std::size_t count) { return replaced(std::string(count, '1'), "1", "1 ") + '\n'; };
  const std::string whole = "\n\n\n1 Cu\n5 1 100 0.1 9\n29 63.5\n" + ones(5) + ones(100) + ones(100);
  const ScratchFile cut_adp(whole + ones(60));
  EXPECT_TRUE(refuses([&] { read_eam({cut_adp.path()}, {}); }, "cut short; to leave them out, give the option style"));
  WarningLog given, few;
  EXPECT_EQ(read_eam({cut_adp.path()}, EamStyle::setfl, {}, given.handler()).cutoff, 9);
  EXPECT_EQ(read_eam({ScratchFile(whole + ones(3)).path()}, {}, {"cu"}, few.handler()).elements.at(0).name, "cu");
  EXPECT_TRUE(given.has_only("follow the last table") && few.has_only("follow the last table"));
}

TEST(EamFiles, AdpIsRefusedInOtherStylesAndOtherSurplusIsWarnedOf) {
  const std::string single = "\n\n\n1 Cu\n" + grid + "29 63.5\n" + table(10) + table(20) + table(30);
  const std::string angular[] = {single + table(40) + table(50), setfl + pairs + pairs};
  for (const std::string& adp : angular) {
    const ScratchFile file(adp);
    EXPECT_EQ(detect_eam_style(file.path()), EamStyle::adp);
    for (const EamStyle style : {EamStyle::funcfl, EamStyle::setfl, EamStyle::finnis_sinclair})
      EXPECT_TRUE(refuses([&] { read_eam({file.path()}, style); }, "this is an ADP potential"));
  }
  for (const std::string& clean : {single, funcfl}) {
    WarningLog none, surplus;
    const EamPotential expected = read_eam({ScratchFile(clean).path()}, std::nullopt, {}, none.handler());
    const EamPotential found = read_eam({ScratchFile(clean + table(40)).path()}, std::nullopt, {}, surplus.handler());
    EXPECT_EQ(found.elements[0].pair, expected.elements[0].pair);
    EXPECT_TRUE(none.has_only(""));
    EXPECT_TRUE(surplus.has_only("follow the last table"));
  }
  EXPECT_EQ(parse_eam(replaced(setfl, "10 11", "\u221210 11"), EamStyle::setfl).elements[0].embedding[0], -10);
}

TEST(EamFiles, RealFilesShowTheirStyle) {
  POTENTIA_NEEDS_REFERENCE();
  for_each_case("eam", [](const Case& c) {
    EXPECT_EQ(detect_eam_style(c.path("../potentials/" + c.words("/potential")[0])), c.style());
  });
}

}  // namespace
}  // namespace potentia::test
