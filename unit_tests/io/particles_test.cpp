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
ParticleTable parse_table(const std::string& text, const std::string& part = "", const ParticleOptions& options = {}) {
  WarningLog log;
  ParticleTable table = read_particles(ScratchFile(text).path(), {}, log.handler(), options);
  EXPECT_TRUE(log.has_only(part)) << text;
  return table;
}

void expect_refusal(const std::string& text, const std::string& part, const ParticleOptions& options = {}) {
  EXPECT_TRUE(refuses([&] { parse_table(text, "", options); }, part)) << text;
}

void expect_values(const std::string& text, const std::string& warning = "", const ParticleOptions& options = {}) {
  SCOPED_TRACE(text);
  const ParticleTable table = parse_table(text, warning, options);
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
  expect_values(",0,1,2,3,4,5,6\n" + replaced(numbered, " ", ","));
  expect_values("0,1,2,3,4,5,6\n" + replaced(rows, " ", ","));
  expect_values("#Mass_[Msun] x_[pc] y_[pc] z_[pc] vx_[km/s] vy_[km/s] vz_[km/s] Mass(t=0)_[Msun] Z\n" +
                replaced(rows, "\n", " 9 0.02\n"));
  expect_values("m x y z vx vy vz Z\n" + replaced(rows, "\n", " 0.02\n"));
}

TEST(ParticleFiles, ASofteningColumnIsUsedOrRefused) {
  const auto softenings = [](const std::string& labels, const std::string& last) {
    return parse_table(labels + "\n1,0,0,0,0.5,7\n1,1,0,0," + last + ",7\n").softenings;
  };
  for (const std::string name : {"eps", "Softening", "softening_length", "epsilon []"})
    EXPECT_EQ(softenings("m,x,y,z," + name + ",age", "2D0"), (Values{0.5, 2}));
  for (const std::string name : {"eps [km]", "soft_km"})
    EXPECT_EQ(softenings("m,x_m,y_m,z_m," + name + ",age", "2"), (Values{500, 2000}));
  EXPECT_EQ(softenings("m,x,y,z,eps,age\nkg,m,m,m,km,yr", "2"), (Values{500, 2000}));
  EXPECT_EQ(softenings("m,x,y,z,H,pot_soft", "2"), Values{});
  const auto expect_doubt = [](const std::string& names, const std::string& last, const std::string& cause) {
    const std::string text = "m,x,y,z," + names + "\n1,0,0,0,0.5,7\n1,1,0,0," + last + ",7\n";
    expect_refusal(text, cause);
    EXPECT_EQ(parse_table(text, "", {"", false, 3}).softenings, (Values{3, 3}));
  };
  expect_doubt("eps [pc],age", "2", "'pc', cannot be converted");
  expect_doubt("eps,soft", "2", "two columns are named softening");
  for (const char* value : {"-1", "", "nan", "none", "#N/A"})
    expect_doubt("eps,age", value, "the option softening takes the place");
  for (const std::string name : {"h", "hsml", "eps2"})
    expect_doubt(name + ",age", "2", "'" + name + "' may or may not be");
  EXPECT_EQ(parse_table("m x y z h\n1 0 0 0 2\n", "", {"m,x,y,z,eps"}).softenings, Values{2});
}

TEST(ParticleFiles, ColumnsInDoubtAreRefusedUntilTheyAreNamed) {
  const std::string usual = "m,x,y,z,vx,vy,vz";
  const std::pair<std::string, std::string> tables[] = {
      {replaced(rows, "\n", " 7\n"), usual + ",age"},
      {replaced(rows, "\n", " 7 8 9\n"), usual + ",..."},
      {"1 0.5 1 2 3 4 5 6\n2 2 -1 -2 -3 0.001 0 0\n", "id," + usual},
      {"# Mstar x y z vx vy vz\n" + rows, usual},
      {"# a b c d e f g\n" + rows, usual},
      {"c1 c2 c3 c4 c5 c6 c7\n" + rows, usual},
      {"-1 2 3 4 5 6 0.5\n", ""},
      {"1,#N/A,#N/A,#N/A\n1,0,0,0\n", ""},
      {"# x y z\n# vx vy vz\n# mass\n1 2 3 4 5 6 0.5\n-1 -2 -3 0.001 0 0 2\n", "x y z vx vy vz m"},
      {"0 1 2 3.5\n1 2 3 4\n", ""},
      {"1 0 0 0\n2 1 0 0\n3 2 0 0\n4 3 0 0\n5 4 0 0\n", ""}};
  for (const auto& [text, columns] : tables) {
    expect_refusal(text, "the option columns");
    if (!columns.empty()) expect_values(text, "", {columns});
  }
  expect_refusal(rows, "the rows have 7 values, but the option columns names 4; end it with ...", {"m,x,y,z"});
  expect_refusal(rows, "must name m, x, y and z", {"w,x,y,z,..."});
  EXPECT_EQ(parse_table(rows, "", {"x,y,z,-,-,-,m"}).masses, (Values{6, 0}));
  EXPECT_EQ(parse_table(rows).columns, (std::vector<std::string>{"m", "x", "y", "z", "vx", "vy", "vz"}));
  // The header's units hold under the new names.
  const ParticleUnits units = parse_table("w[g] a[cm] b[cm] c[cm]\n1 2 3 4\n", "", {"m,x,y,z"}).units;
  EXPECT_TRUE(units.mass == 1e-3 && units.length == 1e-2);
}

TEST(ParticleFiles, OrdinaryFormsNeedNoOption) {
  const std::string names = "m x y z vx vy vz\n";
  for (const std::string& start :
       {std::string("2\n"), std::string("2 0.0\n"), std::string("2\n0.25\n"), "2\n" + names, "#" + names + "2\n",
        std::string("A binary\n"), std::string("# Two stars from the run of May\n")})
    expect_values(start + rows);
  expect_refusal("3\n" + rows, "has 2 particles, but its first line says 3");
  for (const char* separator : {";", "\t", "|"})
    expect_values(replaced(replaced(names + rows, " ", separator), ".", ","));
  expect_values(replaced(replaced(rows, " ", ";"), ".", ","));
  expect_values("m,x,y,z,vx,vy,vz,T\n\"0,5\",1,2,3,4,5,6,#N/A\n2,-1,-2,-3,\"0,001\",0,0,#DIV/0!\n");
  expect_refusal("m;x;y;z\n1,5;1.234;0;0\n", "numbers with points and numbers with commas");
  expect_refusal("m\tx\ty\tz\n1\t1,234\t0\t0\n", "may group digits");
  const ParticleTable at_rest = parse_table("0.5 1 2 3\n2 -1 -2 -3\n");
  EXPECT_EQ(flat(at_rest.positions), (Values{1, 2, 3, -1, -2, -3}));
  EXPECT_TRUE(at_rest.velocities.empty());
}

TEST(ParticleFiles, WhatLeavesNoDoubtIsAtMostWarnedOf) {
  expect_values("m[stone] x y z vx vy vz\n" + rows, "'stone', cannot be converted, so the table has no unit");
  expect_values("0 2 0 8000 0 0 0 220 0\n" + rows, "offsets");
  parse_table("m x y z u v w\n" + rows, "no velocities");
  EXPECT_EQ(parse_table("name,m,x,y,z\n# a,1,2,3,4\n\"#2\",1,0,0,0\n").masses.size(), 1U);
  EXPECT_EQ(parse_table("# stars\n1 0 0 0\n1 1 0 0\n# halo\n50 2 0 0\n50 3 0 0\n").masses.size(), 4U);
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

TEST(ParticleFiles, SnapshotsAndTotalsAreParticlesOnlyOnRequest) {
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
                                "2\n" + rows + "2\n" + rows,
                                "2\n0.0\n" + rows + "2\n0.5\n" + rows,
                                rows + rows,
                                "1 0 0 0\n1 1 0 0\n# other\n1 9 0 0\n1 8 0 0\n",
                                "2 0 0 0\n2 1 0 0\n3 2 0 0\n\n1.9 0 1 0\n2.9 2 1 0\n",
                                "id t m x y z\n1 0 1 0 0 0\n2 0.5 1 1 0 0\n",
                                with_first("time_myr", "0011"),
                                with_first("snapshot", "1122"),
                                with_first("id", "1212"),
                                with_first("", "0101")};
  for (const std::string& text : merged) {
    expect_refusal(text, "several snapshots");
    EXPECT_GE(parse_table(text, "", {"", true}).masses.size(), 2U) << text;
  }
  EXPECT_EQ(parse_table(merged[0], "", {"", true}).masses, (Values{0.5, 2, 0.5, 2}));
  for (const auto& [end, cause] : {std::pair("2 0.5", "cut short"), {"0.5 1\n0.5 1 2 3 4 5 6\n", "has 2 values"}})
    EXPECT_TRUE(refuses([&, end = end] { parse_table("3\n" + rows + end, "", {"", true}); }, cause));
  for (const std::string& text : {with_first("id", "3456"), with_first("time", "1111")})
    EXPECT_EQ(parse_table(text).masses.size(), 4U);
  for (const char* text :
       {"name,m,x,y,z\na,1,1,0,0\nb,3,2,0,0\nTotal,4,1.75,0,0\n", "m,x,y,z\n1,1,0,0\n3,2,0,0\n4,3,0,0\n"}) {
    expect_refusal(text, ":4: this row seems to be a total");
    EXPECT_EQ(parse_table(text, "", {"", true}).masses, (Values{1, 3, 4}));
  }
}

TEST(ParticleFiles, FaultsAreNamedWithTheirLine) {
  const std::pair<std::string, std::string> faults[] = {
      {rows + "1 2 3\n", ":3: the row has 3 values, expected 7"},
      {rows + ",# a remark\n", ":3: the row has 0 values, expected 7"},
      {"0,5 1,0 2,0 3,0 4,0 5,0 6,0\n", ":1: '0,5' may have a decimal comma"},
      {"name,m,x,y,z\nA,#N/A,0,0,0\nB,1,1,0,0\n", ":2: mass: '#N/A' is not a number"},
      {"name;m;x;y;z\nA;1;0;0;0\nB;1;#WERT!;0;0\n", ":3: x: '#WERT!' is not a number"},
      {"name,m,x,y,z\nA,n/a,n/a,n/a,n/a\nB,1,1,0,0\n", ":2: expected numbers, or a unit"},
      {"name,m,x,y,z\n#1,1,2,3,4\nb,1,0,0,0\n", ":2: this may be a comment or a particle"},
      {"1,,2,3,4,5,6\n", ":1: the rows have 6 values"},
      {replaced(rows, "-2", "inf"), ":2: y: 'inf' is not finite"},
      {replaced(rows, "0.5", "-0.5"), ":1: the mass is negative"},
      {"0 3 0\n" + rows, ":3: the file has 2 particles, but its first line says 3"},
      {"m x y z vx\n1 2 3 4 5\n", ":1: only some of vx"},
      {rows + "#VALUE! 1 2 3 4 5 6\n", ":3: '#VALUE!' is not a number"},
      {"# x y z vx vy vz weight\n" + rows, ":1: this seems to name the columns"},
      {"# id weight x_a y_a z_a vx vy vz\n1 2 3 4 5 6 7 8\n", ":1: this seems to name the columns"},
      {"c1,c2,c3,c4,c5,c6,c7\n" + rows, ":1: this seems to name the columns"},
      {"m x y z\n7 1 2 3 4\n", ":2: the row has 5 values, but line 1 names 4 columns"},
      {"m,x,y,z,age\n1,2,3,4,5\n1,2,3,4\n", ":3: the row has 4 values, but line 1 names 5 columns"},
      {"m\tx\ty\tz\tname\n1\t2\t3\t4\tHD 1\n1\t\t3\t4\tHD 2\n", ":3: x: '' is not a number"},
      {"name,m,x,y,z\nVega,,,,\nSun,1,2,3,4\n", ":2: expected numbers, or a unit"},
      {"m,x,y,z,age\n1,2,3,4,\n1,5,2,3,4,\n", ":3: the row has 6 values, expected 5"},
      {"m mass x y z\n1 2 3 4 5\n", ":1: two columns are named mass"},
      {"0 1 0 0 0 0 0 0 0\n1 2 3 4 5 6 7 8 9\n",
       ":1: the first line may be a particle or PeTar's header; settle it with the option format"},
      {"# nothing\n", "no particles"}};
  for (const auto& fault : faults)
    EXPECT_TRUE(refuses([&] { read_particles(ScratchFile(fault.first).path()); }, fault.second)) << fault.second;
  EXPECT_TRUE(refuses([] { read_particles(ScratchFile(rows).path(), Format::petar); }, ":1: petar starts with"));
  EXPECT_TRUE(refuses([] { read_particles(ScratchFile(rows).path(), Format::amuse_txt); }, ":1: amuse-txt needs"));
}

}  // namespace
}  // namespace potentia::test
