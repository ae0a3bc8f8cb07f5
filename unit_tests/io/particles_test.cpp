#include "reference.hpp"

namespace potentia::test {
namespace {

using Format = ParticleFormat;

const std::string rows = "0.5 1 2 3 4 5 6\n2 -1 -2 -3 0.001 0 0\n";
const std::string amuse =
    "#mass radius vx vy vz x y z\n#kg m m * s**-1 m * s**-1 m * s**-1 m m m\n0.5 0 4 5 6 1 2 3\n2 0 0.001 0 0 -1 -2 "
    "-3\n";

bool is_si(const ParticleUnits& units) { return units.mass == 1 && units.length == 1 && units.speed == 1; }

void expect_sample(const std::string& text, Format format, bool in_si = false) {
  SCOPED_TRACE(text);
  const ScratchFile file(text);
  for (const ParticleTable& table : {read_particles(file.path()), read_particles(file.path(), format)}) {
    EXPECT_EQ(table.format, format);
    EXPECT_EQ(is_si(table.units), in_si);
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

/// Expects the one warning that says `part`, or none.
ParticleTable parse_table(const std::string& text, const std::string& part = "") {
  WarningLog log;
  ParticleTable table = read_particles(ScratchFile(text).path(), {}, log.handler());
  EXPECT_TRUE(log.has_only(part)) << text;
  return table;
}

void expect_values(const std::string& text, const std::string& warning = "") {
  SCOPED_TRACE(text);
  const ParticleTable table = parse_table(text, warning);
  EXPECT_EQ(table.masses, (Values{0.5, 2}));
  EXPECT_EQ(flat(table.positions), (Values{1, 2, 3, -1, -2, -3}));
  EXPECT_EQ(flat(table.velocities), (Values{4, 5, 6, 0.001, 0, 0}));
}

TEST(ParticleFiles, CellsKeepTheirColumnsWithAnySeparator) {
  const std::string tables[] = {
      ",mass,x,y,z,vx,vy,vz\n0,0.5,1,2,3,4,5,6\n1,2,-1,-2,-3,0.001,0,0\n",
      "star name,mass,x,y,z,vx,vy,vz\nHD 101,0.5,1,2,3,4,5,6\n\"A, B\",2,-1,-2,-3,0.001,0,0\n",
      "mass,x,y,z,vx,vy,vz,Teff,name\n0.5,1,2,3,4,5,6,,\n2,-1,-2,-3,0.001,0,0,5000,star #3\n",
      "mass,,x,y,z,vx,vy,vz,\n0.5,,1,2,3,4,5,6,\n,,,,,,,,\n2,,-1,-2,-3,0.001,0,0,\n",
      "Run 7 of 2024,,\n1000\n\nmass,x,y,z,vx,vy,vz\n0.5,1,2,3,4,5,6\n2,\u22121,\u22122,-3,0.001,0,0\n",
      "sep=,\nmass,x,y,z,vx,vy,vz\n[-],-,-,-,-,-,-\n0.5,1,2,3,4,5,6\n2,-1,-2,-3,0.001,0,0\n",
      "0.5,,1,2,3,4,5,6\n2,,-1,-2,-3,0.001,0,0\n"};
  for (const std::string& table : tables)
    for (const char* separator : {",", ";", "\t", "|"}) expect_values(replaced(table, ",", separator));
  expect_values("# m x y z vx vy vz\n" + replaced(rows, " ", ","));
  expect_values("#m\tx\t\t\ty\tz\tvx\t\tvy\tvz\n" + replaced(rows, " ", "\t"));
  expect_values("m, x, y, z, vx, vy, vz\n" + rows);
  expect_values("m,x,y,z,vx,vy,vz\n0.5,1,2,3,4,5,6\n2,-1,-2,-3,0.001,0,0,\n");
  expect_values("m x y z vx vy vz\n# mass is as it was at birth\n" + rows);
  expect_values("m x y z vx vy vz\n-- -- --\n" + rows);
  expect_values("# m x y z vx vy vz\n# mass is in code units, like x y z\n" + rows);
}

TEST(ParticleFiles, AHeaderIsNeverAParticleOrAComment) {
  const std::string numbered = "1 0.5 1 2 3 4 5 6\n2 2 -1 -2 -3 0.001 0 0\n";
  expect_values("# id mass_msun x_pc y_pc z_pc vx_kms vy_kms vz_kms\n" + numbered);
  expect_values("% 1:id 2:M 3:pos_x 4:pos_y 5:pos_z 6:vel_x 7:vel_y 8:vel_z\n" + numbered);
  expect_values(",0,1,2,3,4,5,6\n" + replaced(numbered, " ", ","), "the numbers of the columns");
  expect_values("#Mass_[Msun] x_[pc] y_[pc] z_[pc] vx_[km/s] vy_[km/s] vz_[km/s] Mass(t=0)_[Msun] Z\n" +
                replaced(rows, "\n", " 9 0.02\n"));
  expect_values("m x y z vx vy vz Z\n" + replaced(rows, "\n", " 0.02\n"));
}

TEST(ParticleFiles, ASofteningColumnIsUsedOrWarnedOf) {
  const auto softenings = [](const std::string& labels, const std::string& last, const std::string& warning = "") {
    return parse_table(labels + "\n1,0,0,0,0.5,7\n1,1,0,0," + last + ",7\n", warning).softenings;
  };
  for (const std::string name : {"eps", "Softening", "softening_length", "epsilon []"})
    EXPECT_EQ(softenings("m,x,y,z," + name + ",age", "2D0"), (Values{0.5, 2}));
  for (const std::string name : {"eps [km]", "soft_km"})
    EXPECT_EQ(softenings("m,x_m,y_m,z_m," + name + ",age", "2"), (Values{500, 2000}));
  EXPECT_EQ(softenings("m,x,y,z,eps,age\nkg,m,m,m,km,yr", "2"), (Values{500, 2000}));
  EXPECT_EQ(softenings("m,x,y,z,eps [pc],age", "2", "'pc', cannot be converted"), (Values{0.5, 2}));
  EXPECT_EQ(softenings("m,x,y,z,eps,soft", "2", "'soft' is not used, since 'eps' comes first"), (Values{0.5, 2}));
  for (const char* value : {"-1", "", "nan", "none"})
    EXPECT_EQ(softenings("m,x,y,z,eps,age", value, ":3: 'eps' is not a length here"), Values{});
  for (const std::string name : {"h", "hsml", "eps2"})
    EXPECT_EQ(softenings("m,x,y,z," + name + ",age", "2", "'" + name + "' is not used; to soften"), Values{});
  EXPECT_EQ(softenings("m,x,y,z,H,pot_soft", "2"), Values{});
}

TEST(ParticleFiles, WhatHadToBeAssumedIsWarnedOf) {
  expect_values(replaced(rows, "\n", " 7\n"), "no header names the 8 columns");
  expect_values("# Mstar x y z vx vy vz\n" + rows, "may name the columns");
  expect_values("# a b c d e f g\n" + rows, "may name the columns");
  expect_values("A binary\n" + rows, "taken as a title");
  expect_values("m[stone] x y z vx vy vz\n" + rows, "'stone', is not known");
  expect_values("0 2 0 8000 0 0 0 220 0\n" + rows, "offsets");
  parse_table("m x y z u v w\n" + rows, "no velocities");
  parse_table("m x y z\n0 1 2 3\n1 2 3 4\n", "as if the first column were an index");
  parse_table("name,m,x,y,z\n#1,1,2,3,4\nb,1,0,0,0\n", "put such a name in quotes");
  parse_table(rows + rows, "the masses start again");
  parse_table(rows + "1 0 0 0 0 0 0\n\n" + rows, "gaps divide the rows");
  parse_table("id t m x y z\n1 0 1 0 0 0\n2 0.5 1 1 0 0\n", "not all at the same time");
}

TEST(ParticleFiles, LabelsGiveTheUnits) {
  constexpr double sun = 1.98841583e30, parsec = 3.08567758e16;
  const auto units = [](const std::string& header) {
    const ParticleUnits found = parse_table(header + "\n" + rows).units;
    return Values{found.mass.value_or(0) / sun, found.length.value_or(0) / parsec, found.speed.value_or(0) / 1000};
  };
  for (const char* header :
       {"m_msun x_pc y_pc z_pc vx_km_s vy_kms vz_kmps",
        "M [M_sun] x (pc) y[pc] z/pc vx [km / s] vy [km s-1] vz [km.s^-1]",
        "m x y z vx vy vz\n[solMass] [parsec] [pc] [pc] [km/s] [km/s] [km/s]",
        "# - {name: m, unit: Msun}\n# - {name: x, unit: pc}\n# - {name: vx, unit: km / s}\nm x y z vx vy vz"})
    EXPECT_TRUE(within(units(header), {1, 1, 1}, 1e-8)) << header;
  EXPECT_TRUE(within(units("m[1e10 Msun] x[kpc] y z vx[pc/Myr] vy vz"), {1e10, 1e3, 0.977792}, 1e-6, {1e10, 1e3, 1}));
  EXPECT_EQ(units("#m x y z vx vy vz\n#mass length length length" + replaced("vvv", "v", " length * time**-1")),
            Values(3));
  EXPECT_TRUE(within(flat(parse_table("m x[pc] y[pc] z[kpc]\n1 1 2 3\n").positions), {1, 2, 3000}, 1e-10));
}

TEST(ParticleFiles, AmusesColumnListAndSpeedsAreRead) {
  std::string listed =
      "#AMUSE CSV: 1.0\n#KEY IN COLUMN: 0\n#HEADERS:\n#COL:1:mass:on:1:1:0:1:0:0:0:0:0:(factor, S.I.)\n";
  int column = 1;
  for (const std::string name : {"vx", "vy", "vz", "x", "y", "z"})
    listed += detail::concatenate("#COL:", ++column, ':', name, name[0] == 'v' ? ":on:1000:1:1:0:-1" : ":on:1:1:1:0:0",
                                  ":0:0:0:0:(factor, S.I.)\n");
  const std::string in_km = "#mass vx vy vz x y z\n#kg" + replaced("vvv", "v", " 1000.0 * m * s**-1") + " m m m\n";
  for (const std::string& text : {listed + "#\n77 0.5 4 5 6 1 2 3\n", in_km + "0.5 4 5 6 1 2 3\n"}) {
    const ParticleTable table = parse_table(text);
    EXPECT_TRUE(is_si(table.units) && table.format == Format::amuse_txt);
    EXPECT_EQ(flat(table.positions), (Values{1, 2, 3}));
    EXPECT_EQ(flat(table.velocities), (Values{4000, 5000, 6000}));
  }
}

TEST(ParticleFiles, PetarsExtendedPositionsAreNoVelocities) {
  const auto zeros = [](std::size_t count) { return replaced(std::string(count, '0'), "0", " 0") + "\n"; };
  for (const std::size_t rest : {13, 17, 27})
    for (const bool external : {false, true}) {
      const std::string header = external ? "0 2 0 0 0 0 0 0 0\n" : "0 2 0\n";
      const std::string tail = zeros(rest + (external ? 1 : 0));
      expect_values(header + replaced(rows, "\n", tail));
      expect_values(
          detail::concatenate(header, "0.5 0.75 2 3 0.25 0 0 4 5 6", tail, "2 -1 -2 -3 0 0 0 0.001 0 0", tail));
    }
}

TEST(ParticleFiles, SnapshotsAreNeverMerged) {
  const std::string names = "m x y z vx vy vz\n";
  const auto with_first = [](const char* name, const std::string& values) {
    std::string text = std::string(name) + ",m,x,y,z\n";
    for (std::size_t i = 0; i < values.size(); ++i)
      text += detail::concatenate(values[i], ',', 1 + i % 2, ',', i, ",0,0\n");
    return text;
  };
  const std::string merged[] = {names + rows + names + rows,
                                "#" + names + rows + "#" + names + rows,
                                rows + "# t = 0.5\n" + rows,
                                rows + "\n\n" + rows,
                                amuse + amuse,
                                "0 2 0\n" + rows + "1 2 0.5\n" + rows,
                                with_first("time_myr", "0011"),
                                with_first("snapshot", "1122"),
                                with_first("id", "1212"),
                                with_first("", "0101")};
  for (const std::string& text : merged)
    EXPECT_TRUE(refuses([&] { read_particles(ScratchFile(text).path()); }, "several snapshots")) << text;
  for (const std::string& text : {with_first("T", "3456"), with_first("time", "1111")})
    EXPECT_EQ(read_particles(ScratchFile(text).path(), {}, [](const std::string&) {}).masses.size(), 4U);
}

TEST(ParticleFiles, FaultsAreNamedWithTheirLine) {
  const std::pair<std::string, std::string> faults[] = {
      {rows + "1 2 3\n", ":3: the row has 3 values, expected 7"},
      {rows + ",# a remark\n", ":3: the row has 0 values, expected 7"},
      {"0,5 1,0 2,0 3,0 4,0 5,0 6,0\n", ":1: '0,5' may have a decimal comma"},
      {"0,5;1;2;3;4;5;6\n", ":1: mass: '0,5' is not a number"},
      {"1,,2,3,4,5,6\n", ":1: x: '' is not a number"},
      {replaced(rows, "-2", "inf"), ":2: y: 'inf' is not finite"},
      {replaced(rows, "0.5", "-0.5"), ":1: the mass is negative"},
      {"0 3 0\n" + rows, ":3: the file has 2 particles, but its first line says 3"},
      {"m x y z vx\n1 2 3 4 5\n", ":1: the header names only some"},
      {rows + "#VALUE! 1 2 3 4 5 6\n", ":3: '#VALUE!' is not a number"},
      {"# x y z vx vy vz weight\n" + rows, ":1: this seems to name the columns"},
      {"# id weight x_a y_a z_a vx vy vz\n1 2 3 4 5 6 7 8\n", ":1: this seems to name the columns"},
      {"c1,c2,c3,c4,c5,c6,c7\n" + rows, ":1: expected numbers, a '#' comment, or column names"},
      {"m x y z\n7 1 2 3 4\n", ":2: the row has 5 values, but line 1 names 4 columns"},
      {"m,x,y,z,age\n1,2,3,4,5\n1,2,3,4\n", ":3: the row has 4 values, but line 1 names 5 columns"},
      {"m\tx\ty\tz\tname\n1\t2\t3\t4\tHD 1\n1\t\t3\t4\tHD 2\n", ":3: x: '' is not a number"},
      {"name,m,x,y,z\nVega,,,,\nSun,1,2,3,4\n", ":2: expected numbers, or a unit"},
      {"m,x,y,z,age\n1,2,3,4,\n1,5,2,3,4,\n", ":3: the row has 6 values, expected 5"},
      {"m mass x y z\n1 2 3 4 5\n", ":1: two columns are named mass"},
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
