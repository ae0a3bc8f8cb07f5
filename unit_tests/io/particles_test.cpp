#include "reference.hpp"

namespace potentia::test {
namespace {

using Format = ParticleFormat;

const std::string rows = "0.5 1 2 3 4 5 6\n2 -1 -2 -3 0.001 0 0\n";
const std::string amuse =
    "#mass radius vx vy vz x y z\n#kg m m * s**-1 m * s**-1 m * s**-1 m m m\n0.5 0 4 5 6 1 2 3\n2 0 0.001 0 0 -1 -2 "
    "-3\n";

void expect_sample(const std::string& text, Format format, bool in_si = false) {
  SCOPED_TRACE(text);
  const ScratchFile file(text);
  for (const ParticleTable& table : {read_particles(file.path()), read_particles(file.path(), format)}) {
    EXPECT_EQ(table.format, format);
    EXPECT_EQ(table.in_si_units, in_si);
    EXPECT_EQ(table.masses, (Values{0.5, 2}));
    EXPECT_EQ(flat(table.positions), (Values{1, 2, 3, -1, -2, -3}));
    EXPECT_EQ(flat(table.velocities), (Values{4, 5, 6, 0.001, 0, 0}));
  }
}

TEST(ParticleFiles, AllFormatsReadTheSameHoweverTheyWereSaved) {
  const std::pair<std::string, Format> samples[] = {
      {rows, Format::nbody6},
      {"#Mass_[Msun] x_[pc] y_[pc] z_[pc] vx_[km/s] vy_[km/s] vz_[km/s]\n" + rows, Format::mcluster_table},
      {"0 2 0\n" + replaced(rows, "\n", " 0 0 7\n"), Format::petar},
      {"0 2 0 1 1 1 0 0 0\n" + replaced(rows, "\n", " 0 0 7\n"), Format::petar},
      {amuse, Format::amuse_txt}};
  for (const auto& [clean, format] : samples)
    for (const std::string& text : untidy_copies(clean)) expect_sample(text, format, format == Format::amuse_txt);
}

TEST(ParticleFiles, TakeCommasFortranNumbersCommentsAndNamedColumns) {
  for (const char* separator : {",", ", ", ";"}) expect_sample(replaced(rows, " ", separator), Format::nbody6);
  expect_sample("# M\xC3\xBCller's run\n5.0D-1 1, 2 3 4 5 6 # a star\n\n# next\n2 -1 -2 -3 1.0-003 0 0\n",
                Format::nbody6);
  expect_sample("# columns: m x y z vx vy vz\n" + rows, Format::nbody6);
  expect_sample("name,X,Y,Z,Mass,VX,VY,VZ\nVega,1,2,3,0.5,4,5,6\nSun,-1,-2,-3,2,0.001,0,0\n", Format::nbody6);
  expect_sample(replaced(amuse, "mass radius", "mass\xC2\xA0radius"), Format::amuse_txt, true);
  expect_sample("# m x y z vx vy vz\n#9 9 9 9 9 9 9\n" + rows, Format::nbody6);
  expect_sample(replaced(amuse, "#kg m", "#MSun m"), Format::amuse_txt);
  EXPECT_TRUE(read_particles(ScratchFile("m x y z\n1 2 3 4\n").path()).velocities.empty());
}

TEST(ParticleFiles, FaultsAreNamedWithTheirLine) {
  const std::pair<std::string, std::string> faults[] = {
      {rows + "1 2 3\n", ":3: the row has 3 values, expected 7"},
      {"0,5 1,0 2,0 3,0 4,0 5,0 6,0\n", ":1: '0,5' may have a decimal comma"},
      {"0,5;1;2;3;4;5;6\n", ":1: mass: '0,5' is not a number"},
      {"1,,2,3,4,5,6\n", ":1: x: '' is not a number"},
      {replaced(rows, "-2", "inf"), ":2: y: 'inf' is not finite"},
      {replaced(rows, "0.5", "-0.5"), ":1: the mass is negative"},
      {"0 3 0\n" + rows, ":3: the file has 2 particles, but its first line says 3"},
      {"m x y z vx\n1 2 3 4 5\n", ":1: the header names only some"},
      {rows + "#VALUE! 1 2 3 4 5 6\n", ":3: '#VALUE!' is not a number"},
      {"# x y z vx vy vz weight\n" + rows, ":1: this seems to name the columns"},
      {"1 2 3 4\n", "expected 7 (the formats are nbody6, mcluster-table, petar and amuse-txt)"},
      {"0 1 0 0 0 0 0 0 0\n1 2 3 4 5 6 7 8 9\n", ":1: the first line may be a particle or a header (the formats are"},
      {"# nothing\n", "no particles"}};
  for (const auto& fault : faults)
    EXPECT_TRUE(refuses([&] { read_particles(ScratchFile(fault.first).path()); }, fault.second)) << fault.second;
  EXPECT_TRUE(refuses([] { read_particles(ScratchFile(rows).path(), Format::petar); }, ":1: petar starts with"));
  EXPECT_TRUE(refuses([] { read_particles(ScratchFile(rows).path(), Format::amuse_txt); }, ":1: amuse-txt needs"));
}

}  // namespace
}  // namespace potentia::test
