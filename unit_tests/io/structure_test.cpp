#include <support/problems.hpp>

#include <random>

#include "reference.hpp"

namespace potentia::test {
namespace {

Structure parse(const std::string& text) {
  return read_structure(ScratchFile(text).path(), {-1, VelocityUnit::angstrom_per_ps}, [](const std::string&) {});
}

/// Expects the one warning that says `part`, or none.
Structure parse_with_warning(const std::string& text, const std::string& part, const StructureOptions& options = {}) {
  WarningLog log;
  Structure structure = read_structure(ScratchFile(text).path(), options, log.handler());
  EXPECT_TRUE(log.has_only(part)) << text;
  return structure;
}

std::string one_atom(const std::string& columns, const std::string& row, const std::string& keys = "") {
  return "1\nProperties=species:S:1:pos:R:3" + columns + keys + "\n" + row + "\n";
}

const std::string xyz =
    "2\nLattice=\"4 0 0 1 5 0 0.5 -1 6\" Properties=species:S:1:pos:R:3:velo:R:3 pbc=\"T T T\"\n"
    "Ni 0.5 1 1.5 1 2 3\nCu 6 2 3 -1 0 0\n";

const std::string data =
    "A title, in \xC3\x85ngstr\xC3\xB6m\n\n2 atoms\n2 atom types\n0 bonds\n-1 3 xlo xhi\n0 5 ylo yhi\n0 6 zlo zhi\n1 "
    "0.5 -1 xy xz yz\n\n"
    "Masses\n\n1 58.7 # Ni\n2 63.5 # Cu\n\nPair Coeffs # lj/cut\n\n1 1.0 2.0\n2 1.0 2.0\n\n"
    "Atoms # atomic\n\n9 2 2 2 3 1 0 0\n4 1 0.5 1 1.5 0 0 0\n\nVelocities\n\n9 -1 0 0\n4 1 2 3\n";

void expect_sample(const std::string& text) {
  SCOPED_TRACE(text);
  const Structure s = parse(text);
  EXPECT_EQ(s.cell.vectors, (Mat3{{{4, 0, 0}, {1, 5, 0}, {0.5, -1, 6}}}));
  EXPECT_EQ(s.cell.periodic, (std::array{true, true, true}));
  EXPECT_EQ(s.type_names, (std::vector<std::string>{"Ni", "Cu"}));
  EXPECT_EQ(s.types, (std::vector{0, 1}));
  EXPECT_EQ(flat(s.positions), (Values{0.5, 1, 1.5, 6, 2, 3}));
  EXPECT_EQ(flat(s.velocities), (Values{1, 2, 3, -1, 0, 0}));
}

TEST(StructureFiles, ReadTheSameHoweverTheyWereSaved) {
  for (const std::string& clean : {xyz, data})
    for (const std::string& text : untidy_copies(clean)) expect_sample(text);
}

TEST(StructureFiles, ExtendedXyzTakesOtherColumnsQuotesAndFrames) {
  expect_sample(replaced(xyz, "\"", "'"));
  expect_sample("1\nan earlier frame, Bob's\nH 0 0 0\n\n" + xyz);
  expect_sample(
      "2\nnote=\"a \\\" pbc=F\" free lattice = [[4, 0, 0], [1, 5, 0], [0.5, -1, 6]] "
      "Properties=pos:R:3:q:R:1:Z:I:1:vel:R:3\n"
      "5D-1 +1 1.5 9 28 1 2 3\n6 2 3 9 29 -1 0 0\n");
  const Structure plain = parse("1\n\nCu 1 2 3\n");
  EXPECT_EQ(plain.cell.periodic, (std::array{false, false, false}));
  EXPECT_TRUE(within(flat(parse("1\nProperties=species:S:1:pos:R:3:momenta:R:3\nCu 0 0 0 2 0 0\n").momenta),
                     {196.4539, 0, 0}, 1e-4));
}

TEST(StructureFiles, LammpsDataTakesLabelsStylesAndGeneralBoxes) {
  const std::string unnamed = replaced(replaced(data, " # Ni", ""), " # Cu", "");
  expect_sample(replaced(replaced(unnamed, "Masses", "Atom Type Labels\n\n1 Ni\n2 Cu\n\nMasses"), "9 2 2", "9 Cu 2"));
  expect_sample(
      replaced(data, "atomic\n\n9 2 2 2 3 1 0 0\n4 1 0.5 1 1.5 0 0 0", "full\n\n9 7 2 0.1 6 2 3\n4 7 1 0.1 0.5 1 1.5"));
  expect_sample(replaced(data, "-1 3 xlo xhi\n0 5 ylo yhi\n0 6 zlo zhi\n1 0.5 -1 xy xz yz",
                         "4 0 0 avec\n1 5 0 bvec\n0.5 -1 6 cvec\n0 0 0 abc origin"));
  EXPECT_EQ(parse(unnamed).type_names, (std::vector<std::string>{"", ""}));
}

TEST(StructureFiles, WrittenFramesReadBackBitForBit) {
  Structure s = support::fcc(2, 3.6, {"Cu", "Ni"});
  support::rattle(s, 1e3, 1);
  s.velocities.assign(s.positions.rbegin(), s.positions.rend());
  s.cell.periodic[1] = false;
  s.step = 12345678901;
  const Structure read = parse(to_extxyz(s));
  EXPECT_EQ(read.positions, s.positions);
  EXPECT_EQ(to_extxyz(read), to_extxyz(s));
  std::swap(s.momenta, s.velocities);
  EXPECT_TRUE(within(flat(parse(to_extxyz(s)).momenta), flat(s.momenta), 1e-11));
  s.momenta[3][1] = NAN;
  EXPECT_TRUE(refuses([&] { to_extxyz(s); }, "atom 3 is not finite"));
  s.momenta.clear();
  s.type_names[0] = "two words";
  EXPECT_TRUE(refuses([&] { to_extxyz(s); }, "one word"));
}

TEST(StructureFiles, RandomFramesReadBackInAnyLocale) {
  struct DecimalComma : std::numpunct<char> {
    char do_decimal_point() const override { return ','; }
    char do_thousands_sep() const override { return '.'; }
    std::string do_grouping() const override { return "\3"; }
  };
  const std::locale before = std::locale::global(std::locale(std::locale::classic(), new DecimalComma));
  std::mt19937_64 random(3);
  for (int trial = 0; trial < 20; ++trial) {
    Structure s = support::fcc(1 + trial % 7, 3.6, {"Cu", "Ni", "Fe"});
    for (Vec3& position : s.positions)
      for (double& x : position)
        x = std::ldexp(static_cast<double>(random()) - 0x1p63, static_cast<int>(random() % 2000) - 1120);
    for (bool& periodic : s.cell.periodic) periodic = random() % 2 == 0;
    s.cell.vectors[2][0] = support::random_values(1, trial)[0];
    const Structure read = parse(to_extxyz(s));
    EXPECT_EQ(std::tie(read.positions, read.cell.vectors, read.cell.periodic),
              std::tie(s.positions, s.cell.vectors, s.cell.periodic));
    for (std::size_t i = 0; i < s.types.size(); ++i)
      EXPECT_EQ(read.type_names[read.types[i]], s.type_names[s.types[i]]);
  }
  std::locale::global(before);
}

TEST(StructureFiles, TakeNoBreakSpacesAndSectionsInAnyLetterCase) {
  const std::string typed = replaced(replaced(data, "xy xz", "xy\xC2\xA0xz"), "Velocities", "velocities");
  EXPECT_EQ(to_extxyz(parse(typed)), to_extxyz(parse(data)));
}

TEST(StructureFiles, OnlyACommentThatStartsWithAnElementNamesAType) {
  for (const std::string remark : {"# \u94dc", "# Copper", "# in g/mol"})
    EXPECT_EQ(parse(replaced(data, "# Cu", remark)).type_names, (std::vector<std::string>{"Ni", ""}));
  EXPECT_EQ(parse(replaced(data, "# Cu", "# Cu_2 \u94dc")).type_names[1], "Cu_2");
}

TEST(StructureFiles, TakeTypographicSignsAndKeysWithoutValues) {
  expect_sample(replaced(data, "-1", "\u22121"));
  expect_sample(replaced(replaced(xyz, "=\"", "=\u201c"), " -1", " \u20131"));
  for (const std::string key : {"Lattice", "Properties", "pbc"})
    for (const std::string empty : {"note= ", "note=\"\" ", "a= b= "}) expect_sample(replaced(xyz, key, empty + key));
  EXPECT_FALSE(parse(replaced(xyz, "pbc=\"T", "note= pbc=\"F")).cell.periodic[0]);
}

TEST(StructureFiles, MassesComeFromTheirColumnOrForMomentaFromAsesTable) {
  using Masses = std::map<std::string, double>;
  for (const std::string name : {":mass:R:1", ":masses:R:1"})
    EXPECT_EQ(parse_with_warning(one_atom(name, "H 0 0 0 2.014"), "").element_masses, (Masses{{"H", 2.014}}));
  EXPECT_EQ(parse(one_atom(":momenta:R:3", "Fe 0 0 0 1 0 0")).element_masses, (Masses{{"Fe", 55.845}}));
  EXPECT_EQ(parse(one_atom(":momenta:R:3", "Fe1 0 0 0 1 0 0")).element_masses, Masses{});
  EXPECT_EQ(parse_with_warning(one_atom(":masses:R:1:mass:R:1", "H 0 0 0 3 1"), "masses is used").element_masses["H"],
            3);
  EXPECT_EQ(parse_with_warning(one_atom(":mass:R:1", "H 0 0 0 0"), "masses are zero").element_masses, Masses{});
  EXPECT_EQ(parse("2\nProperties=species:S:1:pos:R:3:masses:R:1\nH 0 0 0 1\nH 1 0 0 2\n").masses, (Values{1, 2}));
}

TEST(StructureFiles, AVelocityColumnOfOthersNeedsItsUnit) {
  const StructureOptions in_ps{-1, VelocityUnit::angstrom_per_ps}, in_fs{-1, VelocityUnit::angstrom_per_fs};
  const std::string foreign = one_atom(":vel:R:3", "Cu 0 0 0 2 0 0");
  const std::string by_axis = one_atom(":vx:R:1:vy:R:1:vz:R:1", "Cu 0 0 0 2 0 0");
  for (const std::string& text : {foreign, by_axis, replaced(data, "9 -1 0 0\n4 1 2 3", "9 -1e-3 0 0\n4 1e-3 0 0")})
    EXPECT_TRUE(refuses([&] { parse_with_warning(text, ""); }, "settle it with the option velocity_unit"));
  EXPECT_EQ(parse_with_warning(by_axis, "", in_fs).velocities[0][0], 2000);
  EXPECT_EQ(parse_with_warning(replaced(foreign, "Prop", "units=real Prop"), "").velocities[0][0], 2000);
  EXPECT_EQ(parse_with_warning(replaced(foreign, "2 0 0", "300 0 0"), "").velocities[0][0], 300);  // too fast for A/fs
  EXPECT_EQ(parse_with_warning(foreign, "", in_ps).velocities[0][0], 2);
  EXPECT_EQ(parse_with_warning(foreign, "", in_fs).velocities[0][0], 2000);
  // Version 1 of Potentia's own states.
  const std::string own = one_atom(":velo:R:3", "Cu 0 0 0 2 0 0", " pbc=\"F F F\" step=7");
  EXPECT_EQ(parse_with_warning(own, "").velocities[0][0], 2);
  EXPECT_EQ(parse_with_warning(own, "states the unit", in_fs).velocities[0][0], 2);
}

TEST(StructureFiles, MomentaWinOverVelocitiesThatDisagree) {
  const std::string columns = ":velo:R:3:masses:R:1:momenta:R:3";
  const Structure changed = parse_with_warning(one_atom(columns, "Cu 0 0 0 5 0 0 10 1 0 0"), "the momenta are used");
  EXPECT_TRUE(changed.velocities.empty());
  EXPECT_NEAR(changed.momenta.at(0)[0], 98.226948, 1e-6);
  parse_with_warning(one_atom(columns, "Cu 0 0 0 9.82269479 0 0 10 1 0 0"), "");
}

TEST(StructureFiles, AStateKeepsItsMassesIdsOriginAndMask) {
  Structure s = parse(xyz);
  s.masses = {58, 65}, s.ids = {12, 5}, s.origin = {-1, 2, 0.1};
  for (const bool by_axis : {false, true}) {
    s.fixed = {{true, !by_axis, true}, {false, false, false}};
    const std::string text = to_extxyz(s);
    EXPECT_NE(text.find(by_axis ? "move_mask:L:3" : "move_mask:L:1"), std::string::npos);
    const Structure read = parse_with_warning(text, "a fixed atom has a velocity");
    EXPECT_EQ(std::tie(read.velocities, read.ids, read.origin, read.fixed),
              std::tie(s.velocities, s.ids, s.origin, s.fixed));
    EXPECT_EQ(to_extxyz(read), text);
  }
}

TEST(StructureFiles, ACallerMayRemoveAtomsWithoutKnowingOfIds) {
  Structure s = parse(data);
  EXPECT_EQ(s.ids, (std::vector<std::int64_t>{4, 9}));
  EXPECT_EQ(s.origin, (Vec3{-1, 0, 0}));
  s.types.pop_back(), s.positions.pop_back(), s.velocities.pop_back();
  EXPECT_EQ(parse(to_extxyz(s)).positions, s.positions);
}

TEST(StructureFiles, NumericSpeciesAreTypeNumbers) {
  for (const std::string rows : {"2 0 0 0\n1 1 0 0\n", "1 0 0 0\n0 1 0 0\n", "Type_2 0 0 0\nType_1 1 0 0\n"}) {
    const Structure s = parse_with_warning("2\n\n" + rows, "");
    EXPECT_TRUE(s.types_are_numbered);
    EXPECT_EQ(s.types, (std::vector{1, 0}));
    EXPECT_EQ(s.type_names, (std::vector<std::string>{"", ""}));
  }
  EXPECT_EQ(parse_with_warning("2\n\n29 0 0 0\n28 1 0 0\n", "").type_names, (std::vector<std::string>{"Cu", "Ni"}));
}

TEST(StructureFiles, ADataFilesUnitsAreConvertedAndItsOtherSectionsAreNamed) {
  const auto titled = [](const std::string& title) { return replaced(data, "A title", title); };
  const Structure real = parse_with_warning(titled("timestep = 0, units = real"), "not used: 'Pair Coeffs'");
  EXPECT_TRUE(within(flat(real.velocities), {1000, 2000, 3000, -1000, 0, 0}, 1e-10));
  EXPECT_EQ(real.positions, parse(data).positions);
  const Structure nano = parse(titled("units nano"));
  EXPECT_TRUE(within({nano.cell.vectors[0][0], nano.origin[0], nano.positions[0][0], nano.velocities[0][0]},
                     {40, -10, 5, 0.01}, 1e-14));
  const std::string plain = replaced(data, "Pair Coeffs # lj/cut\n\n1 1.0 2.0\n2 1.0 2.0\n\n", "");
  parse_with_warning(plain, "");
}

TEST(StructureFiles, FaultsAreNamedWithTheirLine) {
  const std::pair<std::string, std::string> faults[] = {
      {"", ":1: the file is empty"},
      {std::string("2\0\n\0", 4), ":1: this is not plain text"},
      {replaced(xyz, "2\nL", "1000000000\nL"), ":4: the file ends after 2 of 1000000000 atoms"},
      {replaced(xyz, "2\nL", "1\nL"), ":4: the atom count that starts a frame"},
      {replaced(xyz, "1.5", "1,5"), ":3: a position: '1,5' is not a number (use a decimal point"},
      {replaced(xyz, "1.5", "nan"), ":3: a position: 'nan' is not finite"},
      {replaced(xyz, " -1 0 0\n", "\n"), ":4: atom 2 of 2 has 4 columns, expected 7"},
      {replaced(xyz, "1 5 0", "8 0 0"), ":2: the periodic axes need independent vectors"},
      {replaced(xyz, "T T T", "T T yes"), ":2: pbc: 'yes'"},
      {"hello\nworld\n", ":2: this is neither XYZ"},
      {"Cu\n1.0\n3.6 0 0\n0 3.6 0\n0 0 3.6\nCu\n1\nDirect\n0 0 0\n",
       "POSCAR file of VASP, which Potentia does not read. ASE converts it: ase convert -i vasp /"},
      {"1\n1.0\n3.6 0 0\n0 3.6 0\n0 0 3.6\nCu\n1\nDirect\n0 0 0\n", "POSCAR"},
      {"# Cu\ndata_image0\n_cell_length_a 3.6\n", "ase convert -i cif"},
      {"Number of particles = 1\nA = 1.0 Angstrom\nH0(1,1) = 3.6 A\n", "ase convert -i cfg"},
      {one_atom(":vel:R:3:velo:R:3", "Cu 0 0 0 1 0 0 2 0 0"), ":2: Properties has both vel and velo"},
      {one_atom(":fixx:R:1", "Cu 0 0 0 0.5"), ":3: fixx: '0.5'"},
      {"Cu\n1.0\n3.6 0 0\n", "ase convert FILE out.extxyz"},
      {one_atom(":masses:R:1", "Cu 0 0 0 -1"), "has the mass -1"},
      {one_atom(":move_mask:L:1", "Cu 0 0 0 no"), ":3: move_mask: 'no'"},
      {replaced(data, "2 atoms", "3 atoms"), ":26: the Atoms section ends after 2 of 3 lines"},
      {replaced(data, "2 atoms", "1 atoms"), ":24: the Atoms section has more than"},
      {replaced(data, "9 2 2", "4 2 2"), ":24: the atom id 4 is used twice"},
      {replaced(data, "9 2 2", "9 3 2"), ":23: the atom type is 3, expected 1 to 2"},
      {replaced(data, "9 -1", "8 -1"), ":28: no atom has the id 8"},
      {replaced(data, "0 5 ylo yhi\n", ""), "without a box"},
      {replaced(data, "xy xz yz", "xy zx yz"), "neither a count nor a whole line of the box"},
      {replaced(data, "-1 xy", "\uff11 xy"), "not ASCII"},
      {data.substr(0, data.find("Atoms #")), "without an Atoms section"}};
  for (const auto& fault : faults) EXPECT_TRUE(refuses([&] { parse(fault.first); }, fault.second)) << fault.second;
  EXPECT_TRUE(refuses([] { read_structure("no/such/file"); }, "no/such/file: cannot read the file"));
}

}  // namespace
}  // namespace potentia::test
