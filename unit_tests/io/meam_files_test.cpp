#include <potentia/io/meam_files.hpp>
#include <support/reference.hpp>

#include "reference.hpp"

#include <algorithm>
#include <cmath>

namespace potentia::test {
namespace {

using MeamNames = std::vector<std::string>;

const std::string meam_library =
    "# elt lat z ielement atwt\n"
    "'A' 'fcc' 12. 29 63.5\n"
    "5.1 3.8 2.2 6 2.3 3.6 3.5 0.9 # remark\n"
    "\n"
    "1 2.7 3 1.9 1.25 3\n"
    "B dia 4 14 28.1 4.8 4.4 5.5 5.6 5.7 5.4 4.6 1.1 1.0 3.1 4.5 -1.8 2 -5\n"
    "'A' 'bcc' 8 29 63.5\n"
    "1 1 1 1 1 1 1 1\n"
    "1 1 1 1 1 0\n"
    "'C' 'hcp' 12 12 24.3\n"
    "5.5 2.3 1 3 1 3.2 1.5 0.5\n"
    "1 9 -2 -9.5 1 0\n";

const std::string meam_parameters =
    "rc = 4.5\ndelr=0.2\ngsmooth_factor = 0.5\naugt1 = 0\nialloy = 2.0\nerose_form = 1\nmixture_ref_t = 1\n"
    "emb_lin_neg = 1\nbkgd_dyn = 1 # remark\n\nrho0(2) = 0.75\nlattce(1,2) = 'l12'\nEc(1,2) = 9\nEc(1, 2) = 4.25\n"
    "re(1,2) = 2.4\nalpha(1,2) = 4.9\ndelta(1,2) = -0.1\nattrac(1,2) = 0.05\nrepuls(1,2) = 0.07\nnn2(2,1) = 1\n"
    "zbl(1,2) = 1\nzbl(2,1) = -100\ntheta(2,1) = 110\nattrac(2,2) = 0.03\nCmin(1,2,1) = 0.8\nCmax(2,2,1) = 3.5\n";

MeamPotential meam_of(const std::string& library, const std::string& parameters, const MeamNames& names,
                      const std::string& warning = "") {
  const ScratchFile first(library), second(parameters);
  WarningLog log;
  MeamPotential potential = read_meam(first.path(), second.path(), names, log.handler());
  EXPECT_TRUE(log.has_only(warning));
  return potential;
}

/// With the files' names fixed, so that a message shows which it blames.
testing::AssertionResult meam_refuses(const std::string& library, const std::string& parameters, const MeamNames& names,
                                      const std::string& part) {
  return refuses(
      [&] {
        detail::io::TextFile first("lib", library), second("par", parameters);
        detail::io::Warnings warnings;
        detail::io::parse_meam(first, &second, names, warnings);
      },
      part);
}

Values numbers_of(const MeamReference& r) {
  return {r.energy, r.re, r.alpha, r.attrac, r.repuls, 1.0 * r.second_neighbors, 1.0 * r.zbl, r.theta, r.delta};
}
Values numbers_of(const MeamElement& e) {
  return {e.mass, 1.0 * e.atomic_number, e.embedding_scale, e.beta[0], e.beta[1], e.beta[2], e.beta[3], e.t[0], e.t[1],
          e.t[2], e.density_scale,       1.0 * e.ibar};
}
Values settings_of(const MeamPotential& p) {
  return {p.cutoff,           p.cutoff_width,        p.gsmooth_factor,    1.0 * p.augt1,   1.0 * p.ialloy,
          1.0 * p.erose_form, 1.0 * p.mixture_ref_t, 1.0 * p.emb_lin_neg, 1.0 * p.bkgd_dyn};
}

TEST(MeamFiles, ALibraryGivesTheFirstEntryOfEachNameInTheCallersOrder) {
  std::vector<std::string> texts = untidy_copies(meam_library);
  texts.push_back(replaced(meam_library, "'A'",
                           "\xE2\x80\x98"
                           "A\xE2\x80\x99"));
  texts.push_back(replaced(meam_library, "'fcc' 12. 29",
                           "\"FCC\"\n1.2D1\xE2\x80\x83"
                           "29.000"));
  texts.push_back(replaced(meam_library, "# elt lat z ielement atwt",
                           "elt lat z ielement atwt\nalpha b0 b1 b2 b3 alat esub asub\nt0 t1 t2 t3 rozero ibar"));
  texts.push_back(replaced(meam_library, "'hcp' 12", "'odd' 7"));  // an entry that is not used
  for (const std::string& text : texts) {
    const ScratchFile file(text);
    const MeamPotential p = read_meam(file.path(), std::nullopt, {"B", "A"});
    ASSERT_EQ(p.elements.size(), 2u);
    EXPECT_EQ(p.elements[0].name, "B");
    EXPECT_EQ(p.elements[0].reference.lattice, MeamLattice::dia);
    EXPECT_DOUBLE_EQ(p.elements[0].reference.re, 5.4 * std::sqrt(3) / 4);
    EXPECT_EQ(numbers_of(p.elements[1]), (Values{63.5, 29, 0.9, 3.8, 2.2, 6, 2.3, 2.7, 3, 1.9, 1.25, 3}));
    EXPECT_TRUE(within(numbers_of(p.elements[1].reference), {3.5, 3.6 / std::sqrt(2), 5.1, 0, 0, 0, 1, 180, 0}, 1e-15));
    EXPECT_EQ(settings_of(p), (Values{4, 0.1, 99, 1, 0, 0, 0, 0, 0}));
    detail::io::TextFile library(file.path());
    EXPECT_EQ(detail::io::meam_library_names(library), (MeamNames{"A", "B", "C"}));
  }
}

TEST(MeamFiles, EachKeywordLandsInItsPlace) {
  std::vector<std::string> texts = untidy_copies(meam_parameters);
  texts.push_back(replaced(replaced(meam_parameters, "Cmin(1,2,1) =", "CMIN 1 2 1"), "-0.1",
                           "\xE2\x88\x92"
                           "1d-1"));
  for (const std::string& text : texts) {
    const MeamPotential p = meam_of(meam_library, text, {"A", "B"});
    EXPECT_EQ(settings_of(p), (Values{4.5, 0.2, 0.5, 0, 2, 1, 1, 1, 1}));
    EXPECT_EQ(p.alloys.at({0, 1}).lattice, MeamLattice::l12);
    EXPECT_EQ(numbers_of(p.alloys.at({0, 1})), (Values{4.25, 2.4, 4.9, 0.05, 0.07, 1, 0, 110, -0.1}));
    const MeamScreening first = p.screening.at({0, 1, 0}), second = p.screening.at({1, 1, 0});
    EXPECT_EQ((Values{first.c_min, first.c_max, second.c_min, second.c_max}), (Values{0.8, 2.8, 2, 3.5}));
    EXPECT_EQ((Values{p.elements[1].density_scale, p.elements[1].reference.attrac}), (Values{0.75, 0.03}));
  }
  EXPECT_EQ(meam_of(meam_library, "# only a remark\n", {"A"}).cutoff, 4);
}

TEST(MeamFiles, APairCountsOnlyWithTheLowerIndexFirst) {
  const MeamPotential p = meam_of(meam_library, "Cmin(1,2,2) = 1\nCmin(2,1,2) = 1.5\nEc(2,1) = 3\n", {"A", "B"},
                                  ":2: Cmin(2,1,2) differs from Cmin(1,2,2)");
  EXPECT_EQ((Values{p.screening.at({0, 1, 1}).c_min, p.alloys.at({0, 1}).energy}), (Values{1, 0}));
  meam_of(meam_library, "Cmin(2,1,2) = 1\nCmin(1,2,2) = 1\nCmax(2,1,1) = 2.8\n", {"A", "B"});
}

TEST(MeamFiles, TheListOfElementsMustFitTheFiles) {
  const std::string repeats = "rc = 4\nEc(1,1) = 3.5\nre(1,1) = 2.546\nEc(2,2) = 4.6\n";
  meam_of(meam_library, repeats, {"A", "B"});
  meam_of(meam_library, repeats, {"A", "B", "C"}, "without a value for element 3 of the list, C");
  const std::pair<MeamNames, std::string> cases[] = {
      {{"B", "A"}, "par:2: element 1 of the list is B, but the file gives it what the library has for 'A'"},
      {{"C", "B"}, "par:2: element 1 of the list is C, but"},
      {{"A"}, "par:4: 'Ec(2,2) = 4.6' is for element 2, but the list of elements has only A"},
      {{"A", "D"}, "lib:12: the library ends without an entry for 'D'; it has 'A', 'B', 'C'"},
      {{"A", "A"}, "has 'A' twice"},
      {{}, "has 0 names, expected 1 to 8"},
      {MeamNames(9, "A"), "has 9 names, expected 1 to 8"}};
  for (const auto& [names, message] : cases) EXPECT_TRUE(meam_refuses(meam_library, repeats, names, message));
  EXPECT_TRUE(meam_refuses(meam_library, "Ec(1,1) = 3.5\nEc(2,2) = 4.6\n", {"B", "A"}, "par:1: element 1"));
  EXPECT_TRUE(meam_refuses(meam_library, "Ec(1,1) = 3.53\nre(1,1) = 2.53\nalpha(1,1) = 5.15\n", {"C"}, "has for 'A'"));
  // These are for an element that the library lacks.
  EXPECT_TRUE(meam_refuses(meam_library, "Ec(1,1) = 2\nre(1,1) = 3.3\nalpha(1,1) = 5.1\n", {"A"}, "par:1: element 1"));
  EXPECT_TRUE(
      meam_refuses(meam_library, "Ec(1,1) = 3\nre(1,1) = 2\n", {"A", "B"}, "the library that goes with this file"));
  // A file may also mean to replace the library's values.
  EXPECT_EQ(meam_of(meam_library, "Ec(1,1) = 4.6\nrho0(2) = 1\n", {"A", "B"}).elements[0].reference.energy, 4.6);
  EXPECT_EQ(
      meam_of(meam_library, "Ec(1,1) = 3\nre(1,1) = 2\n", {"A"}, "replace the library's").elements[0].reference.re, 2);
}

TEST(MeamFiles, EveryWrongOrderOfTheCantorAlloyIsRefused) {
  POTENTIA_NEEDS_REFERENCE();
  const std::string folder = support::reference_folder() + "/meam/cantor/";
  const MeamNames right{"Co", "Ni", "Cr", "Fe", "Mn"};
  MeamNames names{"Co", "Cr", "Fe", "Mn", "Ni"};
  do {
    const auto read = [&] { read_meam(folder + "library.meam", folder + "CoNiCrFeMn.meam", names); };
    EXPECT_EQ(static_cast<bool>(refuses(read, "in its order")), names != right) << detail::joined(names);
  } while (std::next_permutation(names.begin(), names.end()));
}

TEST(MeamFiles, ABadLibraryIsRefusedWithItsLineAndCause) {
  const std::string cases[][3] = {
      {"'fcc'", "'fc'", "lib:2: lat of 'A' is 'fc', expected one of fcc, bcc"},
      {"'fcc'", "'l12'", "lib:2: lat of 'A' is 'l12'"},
      {"12.", "8", "lib:2: z of 'A' is '8', expected 12 for fcc"},
      {"12. 29", "12. 29.5", "lib:2: ielement of 'A' is '29.5', expected a whole number"},
      {"63.5", "-63.5", "lib:2: atwt of 'A' is -63.5"},
      {"5.1", "0", "lib:3: alpha of 'A' is 0, expected more than zero"},
      {"3.8", "nan", "lib:3: b0 of 'A': 'nan' is not finite"},
      {"3.8", "3,8", "lib:3: b0 of 'A': '3,8' is not a number (use a decimal point"},
      {"3.6", "-3.6", "lib:3: alat of 'A' is '-3.6'"},
      {"3.5 0.9", "-3.5 0.9", "lib:3: esub of 'A' is -3.5"},
      {"1 2.7", "2 2.7", "lib:5: t0 of 'A' is '2', expected 1"},
      {"1.25", "0", "lib:5: rozero of 'A' is 0"},
      {"1.25 3", "1.25 2", "lib:5: ibar of 'A' is 2, expected 0, 1, 3, 4 or -5"},
      {"3.8 ", "", "lib:5: the next entry starts after 18 of the 19 values of 'A'"},
      {"3.8", "3 .8", "lib:5: the entry of 'A' has 20 values"},
      {"-9.5 1 0\n", "-9", "lib:12: the file ends after 17 of the 19 values of 'C'"},
      {"0.9 # remark\n\n1", "0.9 1 1 1\n1 1 1 1", "lib:2: the entry of 'A' has 25 values, as in LAMMPS's meam/ms"},
      {"# elt", "elt", "lib:1: expected an entry of a MEAM library"},
      {"# elt", "# UNITS: real", "lib:1: the units are 'real', expected metal"}};
  for (const auto& [from, to, message] : cases)
    EXPECT_TRUE(meam_refuses(replaced(meam_library, from, to), "rc = 4\n", {"A"}, message));
}

TEST(MeamFiles, ABadParameterIsRefusedWithItsLineAndCause) {
  const std::string cases[][2] = {{"lattice(1,2) = b1", "unknown keyword 'lattice' (the keywords are rc, delr"},
                                  {"lattce(1,2) = 'b3'", "lattce(1,2) is 'b3', expected one of fcc"},
                                  {"lattce(1,1) = l12", "lattce(1,1) is l12, which needs two elements"},
                                  {"Cmin(1,2) = 1", "expected 'Cmin(I,J,K) = value', but found 'Cmin(1,2) = 1'"},
                                  {"Ec(1) = 2,1", "expected 'Ec(I,J) = value', but found 'Ec(1) = 2,1' (use a decimal"},
                                  {"re(1,2) =", "expected 're(I,J) = value'"},
                                  {"rho0(0) = 1", "the index '0' of rho0 is not 1, 2, 3"},
                                  {"rc = four", "rc: 'four' is not a number"},
                                  {"alpha(1,2) = inf", "alpha(1,2): 'inf' is not finite"},
                                  {"rc = -4", "rc is -4, expected more than zero"},
                                  {"delr = 0", "delr is 0, expected more than zero"},
                                  {"re(2,2) = 0", "re(2,2) is 0, expected more than zero"},
                                  {"nn2(1,1) = 2", "nn2(1,1) is '2', expected 0 or 1"},
                                  {"erose_form = 3", "erose_form is '3', expected 0, 1 or 2"},
                                  {"theta(1,2) = 0", "theta(1,2) is 0, expected more than 0 and at most 180"},
                                  {"Cmax(1,1,2) = 1.44", "Cmin(1,1,2) is 2, expected less than Cmax, which is 1.44"}};
  for (const auto& [line, message] : cases)
    EXPECT_TRUE(meam_refuses(meam_library, "# remark\nrho0(2) = 1\n" + line, {"A", "B"}, "par:3: " + message));
}

TEST(MeamFiles, TheContentsTellWhatAFileIs) {
  using Kind = detail::io::MeamFileKind;
  const std::string spline = "Ti\n13\n-20.0 0.0\n1 0 1 0\n1.7 3.7 0\n";
  const std::string setfl =
      "Cu fcc by hand\nrc = 4.95\n\n1 Cu\n6 0.5 6 0.25 1.2\n29 63.5 3.6 fcc\n1 2 3 4 5 6\n1 2 3 4 5 6\n";
  const std::pair<std::string, Kind> cases[] = {{meam_library, Kind::library},
                                                {meam_parameters, Kind::parameters},
                                                {"cutoff = 4\n", Kind::parameters},
                                                {spline, Kind::spline},
                                                {"# Ti-O\nmeam/spline 2 Ti O\nspline3eq\n", Kind::spline},
                                                {setfl, Kind::other},
                                                {replaced(setfl, "by hand", ""), Kind::other},
                                                {replaced(setfl, "by hand", "3.615 A"), Kind::other},
                                                {"Cu fcc\n29 63.5 3.6 fcc\n6 0.5 6 0.25 1.2\n", Kind::other}};
  for (const auto& [text, kind] : cases) {
    detail::io::TextFile file("file", text);
    EXPECT_EQ(detail::io::meam_file_kind(file), kind) << text;
    EXPECT_EQ(file.line_number(), 0);
  }
  EXPECT_TRUE(meam_refuses(meam_parameters, meam_library, {"A"},
                           "lib:1: this is a MEAM parameter file; give the library first"));
  EXPECT_TRUE(meam_refuses(meam_library, meam_library, {"A"}, "par:2: this is a MEAM library"));
  EXPECT_TRUE(meam_refuses(meam_library, setfl, {"A"}, "par:1: expected a setting of a MEAM parameter file"));
  EXPECT_TRUE(meam_refuses(spline, "rc = 4", {"Ti"}, "lib:1: this is a file of LAMMPS's meam/spline"));
  EXPECT_TRUE(meam_refuses(setfl, "rc = 4", {"Cu"}, "lib:1: expected an entry of a MEAM library"));
}

}  // namespace
}  // namespace potentia::test
