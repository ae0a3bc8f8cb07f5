// LAMMPS dumps, and the choice of a frame in them and in XYZ files.
#include "reference.hpp"

namespace potentia::test {
namespace {

const std::string tilted_box = "xy xz yz pp pp ss\n-1 4.5 1\n1 7 0.5\n0 6 -1\n";
const std::string plain_atoms = "id type x y z\n9 2 6 2 3\n4 1 0.5 1 1.5\n";

std::string dump(const std::string& atoms, int step = 0, const std::string& box = tilted_box) {
  return detail::concatenate("ITEM: TIMESTEP\n", step, "\nITEM: NUMBER OF ATOMS\n2\nITEM: BOX BOUNDS ", box,
                             "ITEM: ATOMS ", atoms);
}

Structure read_frame(const std::string& text, std::int64_t frame = -1, const std::string& warning = "") {
  WarningLog log;
  Structure structure = read_structure(ScratchFile(text).path(), {frame}, log.handler());
  EXPECT_TRUE(log.has_only(warning)) << text;
  return structure;
}

TEST(Dumps, EveryFormOfBoxAndPositionGivesTheSameAtoms) {
  const std::string general_box = "abc origin pp pp fs\n4 0 0 -1\n1 5 0 2\n0.5 -1 6 0\n";
  for (const std::string& box : {tilted_box, general_box})
    for (const std::string& atoms :
         {plain_atoms, std::string("type id xu yu zu fx ix iy iz\n2 9 6 2 3 0 1 0 0\n1 4 0.5 1 1.5 0 0 0 0\n"),
          std::string("id type x y z ix iy iz\n9 2 2 2 3 1 0 0\n4 1 1.5 6 1.5 0 -1 0\n"),
          std::string("id type xs ys zs\n9 2 1.6625 0.1 0.5\n4 1 0.38125 -0.15 0.25\n")})
      for (const std::string& text : untidy_copies(dump(atoms, 70, box))) {
        const Structure s = read_frame(text);
        EXPECT_EQ(s.cell.vectors, (Mat3{{{4, 0, 0}, {1, 5, 0}, {0.5, -1, 6}}}));
        EXPECT_EQ(s.cell.periodic, (std::array{true, true, false}));
        EXPECT_EQ(s.origin, (Vec3{-1, 2, 0}));
        EXPECT_EQ(s.step, 70);
        EXPECT_EQ(s.ids, (std::vector<std::int64_t>{4, 9}));
        EXPECT_EQ(s.types, (std::vector{0, 1}));
        EXPECT_TRUE(within(flat(s.positions), {0.5, 1, 1.5, 6, 2, 3}, 1e-14)) << text;
      }
}

TEST(Dumps, GiveElementsMassesAndVelocitiesInTheUnitsOfTheirFirstFrame) {
  const std::string atoms = "id type element mass x y z vx vy vz\n2 1 Cu 65 0 0 0 0.5 0 0\n1 3 Ni 58 1 0 0 0 0 0\n";
  const Structure s = read_frame("ITEM: UNITS\nreal\nITEM: TIME\n0\n" + dump(atoms) + dump(atoms, 5));
  EXPECT_EQ(s.type_names, (std::vector<std::string>{"Cu", "", "Ni"}));
  EXPECT_EQ(s.element_masses, (std::map<std::string, double>{{"Cu", 65}, {"Ni", 58}}));
  EXPECT_NEAR(s.velocities.at(1)[0], 500, 1e-10);
  EXPECT_TRUE(refuses([&] { read_frame(dump(atoms)); }, "does not state the unit"));
  EXPECT_EQ(read_frame(dump("element x y z\nNi 0 0 0\nCu 1 0 0\n")).type_names, (std::vector<std::string>{"Ni", "Cu"}));
}

TEST(Dumps, FaultsAreNamedWithTheirLine) {
  const std::pair<std::string, std::string> faults[] = {
      {dump("id x y z\n1 0 0 0\n2 1 0 0\n"), ":9: the dump needs a type or an element column"},
      {dump("id type vx vy vz\n1 1 0 0 0\n2 1 1 0 0\n"), ":9: the dump needs the columns x y z"},
      {dump("id type x y\n1 1 0 0\n2 1 1 0\n"), ":9: the dump has only some of x, y and z"},
      {replaced(dump(plain_atoms), "9 2", "4 2"), ":11: the atom id 4 is used twice"},
      {replaced(dump(plain_atoms), "4 1 0.5 1 1.5\n", ""), ":10: the file ends after 1 of 2 atoms"},
      {replaced(dump(plain_atoms), "4 1 0.5 1 1.5\n", "") + dump(plain_atoms), ":11: the frame ends after 1 of 2"},
      {replaced(dump(plain_atoms), "OF ATOMS", "OF ENTRIES"), ":3: expected an ITEM of a dump of the style atom"}};
  for (const auto& fault : faults) EXPECT_TRUE(refuses([&] { read_frame(fault.first); }, fault.second)) << fault.second;
}

std::string own_frame(int step) {
  Structure s{{}, {"Cu"}, {0, 0}, {{0, 0, 0}, {2.5, 0, 0}}, {{1, 2, 3}, {0.1, 0.2, 1e-7 / 3}}, {}, step};
  s.element_masses["Cu"] = 63.5;
  return to_extxyz(s);
}

TEST(Frames, CountFromTheStartOrTheEnd) {
  for (const std::string& text : {own_frame(0) + own_frame(10) + own_frame(20),
                                  dump(plain_atoms, 0) + dump(plain_atoms, 10) + dump(plain_atoms, 20)}) {
    for (int frame = 0; frame < 3; ++frame) {
      EXPECT_EQ(read_frame(text, frame).step, 10 * frame);
      EXPECT_EQ(read_frame(text, frame - 3).step, 10 * frame);
    }
    for (const int frame : {3, -4}) EXPECT_TRUE(refuses([&] { read_frame(text, frame); }, "the file has 3 frames"));
  }
}

// The reader takes the file in blocks, so lines of every kind come to lie across their ends.
TEST(Frames, OfALongUntidyFileKeepTheirValuesAndLineNumbers) {
  std::string text;
  for (int step = 0; step < 1500; ++step) text += own_frame(step);
  for (const std::string& untidy : untidy_copies(text))
    for (const int frame : {0, 701, -1, -800}) {
      const Structure s = read_frame(untidy, frame);
      EXPECT_EQ(s.step, frame < 0 ? 1500 + frame : frame);
      EXPECT_EQ(s.positions.at(1)[0], 2.5);
    }
  EXPECT_TRUE(refuses([&] { read_frame(text + replaced(own_frame(0), "2.5", "x")); }, ":6004: a position"));
  EXPECT_TRUE(refuses([&] { read_frame(text + "2\n" + '\0'); }, ":6002: this is not plain text"));
  EXPECT_EQ(read_frame(text + "1\n" + std::string(200000, ' ') + "step=7\nCu 0 0 0\n").step, 7);
}

TEST(Frames, ALastOneThatIsCutAtAnyByteIsSkipped) {
  const std::string last = own_frame(10);
  for (std::size_t size = 1; size + 1 < last.size(); ++size)
    EXPECT_EQ(read_frame(own_frame(5) + last.substr(0, size), -1, "the last frame is cut short").step, 5);
  EXPECT_EQ(read_frame(own_frame(5) + last.substr(0, last.size() - 1)).step, 10);

  // Another program's file cannot show that its last number is whole.
  const std::string foreign = dump(plain_atoms, 10);
  for (std::size_t size = 1; size < foreign.size(); ++size) {
    const bool has_last_number = size > foreign.rfind(' ') + 1;
    const char* warning = has_last_number ? "may be cut short" : "the last frame is cut short";
    EXPECT_EQ(read_frame(dump(plain_atoms, 5) + foreign.substr(0, size), -1, warning).step, has_last_number ? 10 : 5);
  }
}

}  // namespace
}  // namespace potentia::test
