"""One rank alone computes each pair that crosses between two, however the box is divided.

Eight ranks have neighbours across edges and corners, whose values LAMMPS passes on through other ranks' ghosts.
"""

from runs import LammpsCase, launch, run

# A perfect lattice has atoms on the faces between ranks, where rounding decides who owns them.
CASE = """
clear
newton {newton}
units metal
comm_style {exchange}
processors {grid}
lattice fcc 3.9
region box {shape}
create_box 2 box
create_atoms 1 box basis 2 2
pair_style {style}
pair_coeff * * AlCu.{suffix} Al Cu
neighbor 0.1 bin
neigh_modify every 1 delay 0 check yes
{balance}
compute energy all pe/atom
compute stress all stress/atom NULL virial
variable weighted atom (c_energy+c_stress[1]/1e6+c_stress[5]/1e5)*vx
compute weighted all reduce sum v_weighted
thermo_style custom step pe ke vol pxx pyy pzz pxy pxz pyz fnorm c_weighted
thermo_modify format float %.16g
velocity all create 1500 1 loop geom
fix motion all npt temp 800 800 0.1 aniso 0 0 1
timestep 0.004
run 6
"""
BLOCK, PRISM = "block 0 4 0 4 0 4", "prism 0 4 0 4 0 4 1 -1 2"
# newton, comm_style, processors, region, pair_style
CASES = [
    ("on", "brick", "2 2 2", BLOCK, "eam/alloy"),
    ("off", "brick", "2 2 2", PRISM, "adp"),
    ("on", "brick", "1 8 1", PRISM, "eam/alloy"),  # far thinner than the cutoff
    ("on", "tiled", "* * *", BLOCK, "adp"),
    ("off", "tiled", "* * *", BLOCK, "eam/alloy"),
]


def all_cases(is_divided):
    return "".join(
        CASE.format(
            newton=newton if is_divided else "on",
            exchange=exchange if is_divided else "brick",
            grid=grid if is_divided else "1 1 1",
            shape=shape,
            style=style,
            suffix=style.replace("/", "."),
            balance="balance 0.9 rcb" if is_divided and exchange == "tiled" else "",
        )
        for newton, exchange, grid, shape, style in CASES
    )


class CrossingPairs(LammpsCase):
    def test_eight_ranks_give_the_numbers_of_one(self):
        found = run(all_cases(is_divided=True), "potentia", ranks=8)
        self.assert_same_thermo(found, launch(all_cases(is_divided=False)))
        self.assertEqual(found.stdout.count("Potentia's neighbor list"), len(CASES), found.stdout)
