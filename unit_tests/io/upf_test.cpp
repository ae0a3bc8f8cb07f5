#include <potentia/io.hpp>

#include <filesystem>

#include "reference.hpp"

namespace potentia::test {
namespace {

/// Two files with little but their projectors, D and Q.
const std::string upf_1 =
    "<PP_INFO>\nr < 2 & more\n</PP_INFO>\n<PP_HEADER>\n0 Version\nSi Element\nUS\nF\nPZ\n4\n0\n0 0\n1\n5 Mesh\n1 2 "
    "Counts\n</PP_HEADER>\n"
    "<PP_MESH>\n<PP_R>\n0 1 2\n3 4\n</PP_R>\n</PP_MESH>\n<PP_NONLOCAL>\n"
    "<PP_BETA>\n1 1 Beta L\n3\n1 2 3\n2.4 2.4\n3S\n</PP_BETA>\n<PP_BETA>\n2 1\n5\n4 5 6 7 8D0\n</PP_BETA>\n"
    "<PP_DIJ>\n2 Number\n1 1 2\n1 2 4\n</PP_DIJ>\n<PP_QIJ>\n1 nqf\n<PP_RINNER>\n1 0.5\n</PP_RINNER>\n"
    "1 1 1\n0.1 Q_int\n0 0 0 0 0\n<PP_QFCOEF>\n9\n</PP_QFCOEF>\n1 2 1\n0.2\n0 0 0\n0 0\n2 2 1\n0.3\n0 0 0 0 "
    "0\n</PP_QIJ>\n</PP_NONLOCAL>\n";

const std::string upf_2 =
    "<?xml version=\"1.0\"?>\n<UPF version=\"2.0.1\">\n<PP_INFO>\nr < 2 &input\n</PP_INFO>\n"
    "<PP_HEADER element=\"Si \" has_so=\".false.\" comment=\"A & B\"\nmesh_size=\" 5\" number_of_proj=\"2\"/>\n"
    "<PP_MESH><PP_R>0 1 2 3 4</PP_R></PP_MESH>\n<PP_NONLOCAL>\n"
    "<PP_BETA.1 angular_momentum=\"1\" cutoff_radius_index=\"3\">\n1 2 3 9 9\n</PP_BETA.1>\n"
    "<PP_BETA.2 angular_momentum=\"1\">\n4 5 6 7 8\n</PP_BETA.2>\n<PP_DIJ>2 4 4 0</PP_DIJ>\n"
    "<PP_AUGMENTATION><PP_Q>0.1 0.2 0.2 0.3</PP_Q></PP_AUGMENTATION>\n</PP_NONLOCAL>\n</UPF>\n";

TEST(UpfFiles, BothVersionsReadTheSameHoweverTheyWereSaved) {
  for (const std::string& clean :
       {upf_1, upf_1 + "<PP_GIPAW_RECONSTRUCTION_DATA>\n</PP_GIPAW_RECONSTRUCTION_DATA>\n</PP_PAW>\n", upf_2})
    for (const std::string& text : untidy_copies(clean)) {
      const Pseudopotential p = read_upf(ScratchFile(text).path());
      EXPECT_EQ(p.element, "Si");
      EXPECT_EQ(p.mesh, (Values{0, 1, 2, 3, 4}));
      EXPECT_EQ(p.projectors.at(0).r_beta, (Values{1, 2, 3}));
      EXPECT_EQ(p.projectors.at(1).r_beta, (Values{4, 5, 6, 7, 8}));
      EXPECT_EQ(p.projectors[1].l, 1);
      EXPECT_EQ(p.d, (Values{1, 2, 2, 0}));
      EXPECT_EQ(p.q, (Values{0.1, 0.2, 0.2, 0.3}));
    }
}

TEST(UpfFiles, FaultsAreNamedWithTheirLine) {
  const std::pair<std::string, std::string> faults[] = {
      {replaced(upf_2, ".false.", "T"), ":6: this pseudopotential has spin-orbit coupling, but no PP_SPIN_ORB"},
      {upf_1 + "<PP_ADDINFO>\n3P 2 1 0.5 2\n1 0.5\n1 2.5\n</PP_ADDINFO>\n", "j is 2.5"},
      {upf_2.substr(0, upf_2.find("6 7 8")), ":14: the UPF file is cut short"},
      {replaced(upf_2, "5 6 7", "5 six 7"), ":14: PP_BETA.2: 'six' is not a number"},
      {replaced(upf_2, "2 4 4 0", "2 4"), ":16: PP_DIJ has 2 values, expected 4"},
      {replaced(upf_1, "1 2 4", "1 3 4"), "a projector index is 3"},
      {replaced(upf_2, "2 3 4<", "2 2 4<"), ":8: the mesh must"},
      {"not a pseudopotential\n", ":1: the UPF file has no PP_HEADER"}};
  for (const auto& fault : faults)
    EXPECT_TRUE(refuses([&] { read_upf(ScratchFile(fault.first).path()); }, fault.second)) << fault.second;
}

/// Two files that hold the same whole species: ultrasoft, with spin-orbit coupling and polynomials in its charges.
/// Their Q is Simpson's rule over the first four points.
const std::string whole_1 =
    "<PP_HEADER>\n0\nPt\nUS\nT\nSLA PZ NOGX NOGC       PZ Exchange-Correlation functional\n10 Z\n0\n0 0\n1\n5\n1 2\n"
    "Wavefunctions nl l occ\n6P 1 2.5\n</PP_HEADER>\n"
    "<PP_MESH>\n<PP_R>\n0 1 2 3 4\n</PP_R>\n<PP_RAB>\n1 1 1 1 1\n</PP_RAB>\n</PP_MESH>\n"
    "<PP_NLCC>\n5 4 3 2 1\n</PP_NLCC>\n<PP_LOCAL>\n-8 -6 -4 -2 0\n</PP_LOCAL>\n<PP_NONLOCAL>\n"
    "<PP_BETA>\n1 0\n3\n1 2 3\n</PP_BETA>\n<PP_BETA>\n2 1\n4\n4 5 6 7\n</PP_BETA>\n<PP_DIJ>\n1\n1 1 2\n</PP_DIJ>\n"
    "<PP_QIJ>\n2\n<PP_RINNER>\n1 1.5\n2 0\n3 2.5\n</PP_RINNER>\n"
    "1 1 0\n5.17\n1 1 1 1 1\n<PP_QFCOEF>\n1 2 0 0 0 0\n</PP_QFCOEF>\n"
    "1 2 1\n0\n2 2 2 2 2\n<PP_QFCOEF>\n0 0 9 9 0 0\n</PP_QFCOEF>\n"
    "2 2 1\n9.25\n3 3 3 3 3\n<PP_QFCOEF>\n4 0 0 0\n1 1\n</PP_QFCOEF>\n</PP_QIJ>\n</PP_NONLOCAL>\n"
    "<PP_PSWFC>\n6P 1 2.5 Wavefunction\n0 1 2\n1 0\n</PP_PSWFC>\n<PP_RHOATOM>\n0 2 4 2 0\n</PP_RHOATOM>\n"
    "<PP_ADDINFO>\n6P 2 1 0.50 2.5\n0 0.50\n1 1.50\n</PP_ADDINFO>\n";

const std::string one_q_for_each_pair =
    "<PP_QFCOEF>1 2 0 0 0 0 0 0 9 9 0 0 0 0 9 9 0 0 4 0 0 0 1 1</PP_QFCOEF><PP_RINNER>1.5 0 2.5</PP_RINNER>\n"
    "<PP_QIJ.1.1>1 1 1 1 1</PP_QIJ.1.1><PP_QIJ.1.2>2 2 2 2 2</PP_QIJ.1.2><PP_QIJ.2.2>3 3 3 3 3</PP_QIJ.2.2>\n";
const std::string whole_2 =
    "<UPF version=\"2.0.1\">\n<PP_HEADER element=\"Pt\" has_so=\"T\" core_correction=\"true\" z_valence=\"1e1\"\n"
    "functional=\" SLA PZ NOGX NOGC\" mesh_size=\"5\" number_of_proj=\"2\" number_of_wfc=\"1\"/>\n"
    "<PP_MESH><PP_R>0 1 2 3 4</PP_R><PP_RAB>1 1 1 1 1</PP_RAB></PP_MESH>\n"
    "<PP_NLCC>5 4 3 2 1</PP_NLCC>\n<PP_LOCAL>-8 -6 -4 -2 0</PP_LOCAL>\n<PP_NONLOCAL>\n"
    "<PP_BETA.1 angular_momentum=\"0\" cutoff_radius_index=\"3\">1 2 3 8 9</PP_BETA.1>\n"
    "<PP_BETA.2 angular_momentum=\"1\" cutoff_radius_index=\"4\">4 5 6 7 0</PP_BETA.2>\n<PP_DIJ>2 0 0 0</PP_DIJ>\n"
    "<PP_AUGMENTATION q_with_l=\"F\" nqf=\"2\" nqlc=\"3\" cutoff_r_index=\"5\"><PP_Q>5.17 0 0 9.25</PP_Q>\n" +
    one_q_for_each_pair +
    "</PP_AUGMENTATION>\n</PP_NONLOCAL>\n"
    "<PP_PSWFC><PP_CHI.1 label=\"6P\" l=\"1\" occupation=\"2.5\">0 1 2 1 0</PP_CHI.1></PP_PSWFC>\n"
    "<PP_RHOATOM>0 2 4 2 0</PP_RHOATOM>\n"
    "<PP_SPIN_ORB><PP_RELWFC.1 jchi=\"0.5\"/><PP_RELBETA.1 jjj=\"0.5\"/><PP_RELBETA.2 "
    "jjj=\"1.5\"/></PP_SPIN_ORB>\n</UPF>\n";

Pseudopotential upf_from(const std::string& text) { return read_upf(ScratchFile(text).path()); }

/// Each charge as its two projectors, its L and its values.
std::vector<Values> charges_in(const Pseudopotential& species) {
  std::vector<Values> all;
  for (const RadialCharge& charge : species.charges) {
    all.push_back({1.0 * charge.first, 1.0 * charge.second, 1.0 * charge.l});
    all.back().insert(all.back().end(), charge.r2_q.begin(), charge.r2_q.end());
  }
  return all;
}

TEST(UpfFiles, BothVersionsGiveTheWholeSpecies) {
  for (const std::string& clean : {whole_1, whole_2})
    for (const std::string& text : untidy_copies(clean)) {
      const Pseudopotential p = upf_from(text);
      ASSERT_EQ(p.fault, "");
      EXPECT_EQ(p.valence, 10);
      EXPECT_EQ(p.functional.substr(p.functional.size() - 4), "NOGC");
      EXPECT_EQ(p.rab, Values(5, 1));
      EXPECT_EQ(p.local_potential, (Values{-4, -3, -2, -1, 0}));
      EXPECT_EQ(p.core_density, (Values{5, 4, 3, 2, 1}));
      EXPECT_EQ(p.atomic_density, (Values{0, 2, 4, 2, 0}));
      EXPECT_EQ(p.projector_points, 4);
      EXPECT_EQ((Values{p.projectors.at(0).j, p.projectors.at(1).j}), (Values{0.5, 1.5}));
      const AtomicOrbital& orbital = p.orbitals.at(0);
      EXPECT_EQ(std::tie(orbital.label, orbital.l, orbital.j, orbital.occupation), std::make_tuple("6P", 1, 0.5, 2.5));
      EXPECT_EQ(orbital.r_chi, (Values{0, 1, 2, 1, 0}));
      // Each L has its own radius, inside which the polynomial holds.
      EXPECT_EQ(charges_in(p), (std::vector<Values>{{0, 0, 0, 0, 3, 1, 1, 1},
                                                    {0, 1, 1, 2, 2, 2, 2, 2},
                                                    {1, 1, 0, 0, 4, 3, 3, 3},
                                                    {1, 1, 2, 0, 2, 80, 3, 3}}));
    }
}

TEST(UpfFiles, PawHasAChargeForEachLAndMayReachFurther) {
  const std::string each_l =
      "<PP_QIJL.1.1.0>1 1 1 1 1</PP_QIJL.1.1.0><PP_QIJL.1.2.1 is_null=\"T\"/><PP_QIJL.2.2.0>3 3 3 3 3</PP_QIJL.2.2.0>"
      "<PP_QIJL.2.2.2>4 4 4 4 4</PP_QIJL.2.2.2>";
  const std::string paw = replaced(replaced(replaced(replaced(whole_2, one_q_for_each_pair, each_l), "\"F\"", "\"T\""),
                                            "has_so", "is_paw=\"T\" has_so"),
                                   "5.17 0 0 9.25", "4 0 0 12");
  const Pseudopotential p = upf_from(paw);
  EXPECT_EQ(charges_in(upf_from(replaced(paw, "<PP_QIJL.1.2.1 is_null=\"T\"/>", ""))), charges_in(p));
  EXPECT_TRUE(p.is_paw);
  EXPECT_EQ(p.projector_points, 5);
  EXPECT_EQ(p.projectors[0].tail, (Values{8, 9}));
  EXPECT_EQ(
      charges_in(p),
      (std::vector<Values>{
          {0, 0, 0, 1, 1, 1, 1, 1}, {0, 1, 1, 0, 0, 0, 0, 0}, {1, 1, 0, 3, 3, 3, 3, 3}, {1, 1, 2, 4, 4, 4, 4, 4}}));
  EXPECT_EQ(upf_from(whole_2).projectors[0].tail, Values{8});
}

TEST(UpfFiles, TheMeshHasTheSizeThatItsOwnTagGives) {
  const std::string wrong_header = replaced(upf_2, "mesh_size=\" 5\"", "mesh_size=\"4\"");
  EXPECT_EQ(upf_from(replaced(wrong_header, "<PP_MESH>", "<PP_MESH mesh=\"5\">")).projectors.at(1).r_beta,
            (Values{4, 5, 6, 7, 8}));
  EXPECT_TRUE(refuses([&] { upf_from(wrong_header); }, "has not died away at the mesh size of 4"));
  EXPECT_EQ(upf_from(replaced(wrong_header, "6 7 8", "6 7 0")).mesh.size(), 4U);
}

TEST(UpfFiles, AnUltrasoftFileOfVersion1MayHaveAChargeForEachL) {
  const std::string charges =
      "<PP_QIJ>\n0\n1 1 0\n3\n1 1 1 1 1\n1 2 1\n0\n2 2 2 2 2\n2 2 1\n9\n3 3 3 3 3\n0 0 0 0 0\n4 4 4 4 4\n</PP_QIJ>\n";
  const std::string without_tag =
      whole_1.substr(0, whole_1.find("<PP_QIJ>")) + charges + whole_1.substr(whole_1.find("</PP_NONLOCAL>"));
  EXPECT_EQ(
      charges_in(upf_from(replaced(without_tag, "</PP_QIJ>", "</PP_QIJ>\n<PP_QIJ_WITH_L>\n</PP_QIJ_WITH_L>"))),
      (std::vector<Values>{
          {0, 0, 0, 1, 1, 1, 1, 1}, {0, 1, 1, 2, 2, 2, 2, 2}, {1, 1, 0, 3, 3, 3, 3, 3}, {1, 1, 2, 4, 4, 4, 4, 4}}));
  EXPECT_TRUE(refuses([&] { upf_from(without_tag); }, "PP_QIJ has more values than"));
}

TEST(UpfFiles, TheXmlFormGivesTheWholeSpecies) {
  const std::string xml =
      "<?xml version=\"1.0\"?>\n<qe_pp:pseudo xmlns:qe_pp=\"q\">\n<pp_info><input>r < 2 &input</input></pp_info>\n"
      "<pp_header><element>Pt</element><z_valence>10</z_valence><has_so>true</has_so><is_paw>false</is_paw>"
      "<core_correction>true</core_correction><mesh_size>5</mesh_size><number_of_wfc>1</number_of_wfc>"
      "<number_of_proj>2</number_of_proj></pp_header>\n"
      "<pp_mesh><pp_r>0 1 2 3 4</pp_r><pp_rab>1 1 1 1 1</pp_rab></pp_mesh>\n"
      "<pp_nlcc>5 4 3 2 1</pp_nlcc><pp_local>-8 -6 -4 -2 0</pp_local>\n<pp_nonlocal>\n"
      "<pp_beta angular_momentum=\"0\" cutoff_radius_index=\"3\" tot_ang_mom=\"0.5\">1 2 3 8 9</pp_beta>\n"
      "<pp_beta angular_momentum=\"1\" cutoff_radius_index=\"4\" tot_ang_mom=\"1.5\">4 5 6 7 0</pp_beta>\n"
      "<pp_dij>2 0 0 0</pp_dij><pp_augmentation><q_with_l>true</q_with_l><nqf>0</nqf><pp_q>3 0 0 0</pp_q>\n"
      "<pp_qijl first_index=\"1\" second_index=\"1\" angular_momentum=\"0\">1 1 1 1 1</pp_qijl>\n"
      "<pp_qijl first_index=\"2\" second_index=\"2\" angular_momentum=\"2\">4 4 4 4 4</pp_qijl>\n"
      "</pp_augmentation></pp_nonlocal>\n"
      "<pp_pswfc><pp_chi label=\"6P\" l=\"1\" jchi=\"0.5\" occupation=\"2.5\">0 1 2 1 0</pp_chi></pp_pswfc>\n"
      "<pp_rhoatom>0 2 4 2 0</pp_rhoatom></qe_pp:pseudo>\n";
  const Pseudopotential expected = upf_from(whole_2);
  const auto parts = [](const Pseudopotential& p) {
    return std::tie(p.element, p.valence, p.fault, p.rab, p.local_potential, p.core_density, p.atomic_density, p.d,
                    p.projectors.at(0).tail, p.projectors.at(1).r_beta, p.projectors.at(1).j, p.orbitals.at(0).j,
                    p.orbitals.at(0).r_chi);
  };
  for (const std::string& text : untidy_copies(xml)) {
    const Pseudopotential p = upf_from(text);
    EXPECT_EQ(parts(p), parts(expected));
    EXPECT_EQ(
        charges_in(p),
        (std::vector<Values>{
            {0, 0, 0, 1, 1, 1, 1, 1}, {0, 1, 1, 0, 0, 0, 0, 0}, {1, 1, 0, 0, 0, 0, 0, 0}, {1, 1, 2, 4, 4, 4, 4, 4}}));
  }
}

TEST(UpfFiles, ChargesThatContradictTheirIntegralsAreRefused) {
  for (const std::string& text : {replaced(whole_1, "9.25", "9.5"), replaced(whole_2, "9.25", "9.5"),
                                  replaced(whole_2, "<PP_QIJ.2.2>3 3 3 3 3</PP_QIJ.2.2>", "")})
    EXPECT_TRUE(refuses([&] { upf_from(text); }, "the charge Q(r) of projectors 2 and 2 integrates to"));
}

TEST(UpfFiles, ASpeciesWithoutProjectorsHasItsLocalParts) {
  for (const std::string& text :
       {replaced(whole_1, "5\n1 2\n", "5\n1 0\n"), replaced(whole_2, "proj=\"2", "proj=\"0")}) {
    const Pseudopotential p = upf_from(text);
    EXPECT_TRUE(p.projectors.empty());
    EXPECT_EQ(p.fault, "");
    EXPECT_EQ(p.local_potential, (Values{-4, -3, -2, -1, 0}));
    EXPECT_EQ(p.orbitals.at(0).j, 0.5);
  }
}

TEST(UpfFiles, AFaultOutsideTheProjectorsStaysWithTheSpecies) {
  const std::pair<std::string, std::string> faults[] = {
      {replaced(whole_2, "-8 -6", "-8"), ":6: PP_LOCAL has 4 values, expected 5"},
      {replaced(whole_2, "<PP_NLCC>5 4 3 2 1</PP_NLCC>", ""), "has no PP_NLCC"},
      {replaced(whole_2, "nqlc=\"3\"", "nqlc=\"2\""), "need L = 2"},
      {replaced(whole_1, "3 2.5\n", ""), "PP_RINNER has 2 lines, expected 3"},
      {replaced(whole_1, "0 2 4 2 0", "0 2 x 2 0"), "PP_RHOATOM: 'x' is not a number"}};
  for (const auto& [text, message] : faults) {
    const Pseudopotential p = upf_from(text);
    EXPECT_NE(p.fault.find(message), std::string::npos) << p.fault;
    EXPECT_EQ(p.d, (Values{1, 0, 0, 0}));
    // Each of these spoils either the charges or the local parts, and leaves nothing of them.
    EXPECT_NE(p.charges.empty(), p.local_potential.empty());
    EXPECT_EQ(p.core_density.empty(), p.local_potential.empty());
  }
}

TEST(UpfFiles, OtherFormatsAreToldThatTheyAreNotUpf) {
  for (const char* text :
       {"Si ONCVPSP-3.3.0 r_core= 1.6\n14.0 4.0 171101 zatom,zion,pspd\n8 11 2 4 600 0 pspcod,pspxc,lmax\n",
        "Si GTH-PADE-q4\n2 2\n0.44 1 -7.33610297\n",
        "<?xml version=\"1.0\"?>\n<paw_setup version=\"0.6\">\n<!-- r < 2 -->\n<atom symbol=\"Si\"/>\n</paw_setup>\n"})
    EXPECT_TRUE(refuses([&] { upf_from(text); }, "it is not UPF"));
}

TEST(UpfFiles, QuantumEspressosFilesLoadWhole) {
  POTENTIA_NEEDS_PSEUDOPOTENTIALS();
  int files = 0;
  for (const auto& entry : std::filesystem::directory_iterator(pseudopotential_folder())) {
    if (entry.path().extension() != ".UPF" && entry.path().extension() != ".upf") continue;
    const Pseudopotential p = read_upf(entry.path());
    EXPECT_EQ(p.fault, "");
    EXPECT_GT(p.valence, 0) << entry.path();
    EXPECT_EQ(p.q.empty(), p.charges.empty()) << entry.path();
    ++files;
  }
  EXPECT_GT(files, 0);
}

}  // namespace
}  // namespace potentia::test
