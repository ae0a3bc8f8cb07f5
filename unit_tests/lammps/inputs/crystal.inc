# A rattled fcc crystal of 864 atoms. A fifth of them are of type 2 and a tenth of type 3, if there are that many types.
# An input may set these variables first.
variable units index metal
variable types index 1
variable spacing index 3.58
variable shape index "block 0 6 0 6 0 6"

units ${units}
atom_modify map array sort 0 0
lattice fcc ${spacing}
region box ${shape}
create_box ${types} box
region sites block 0 5.9 0 5.9 0 5.9
create_atoms 1 region sites
mass * 50  # which pair_coeff must replace
variable second atom id%5==0
variable third atom id%10==1
group second variable second
group third variable third
if "${types} > 1" then "set group second type 2"
if "${types} > 2" then "set group third type 3"
displace_atoms all random 0.1 0.1 0.1 1 units box
neighbor 0.4 bin  # so thin that every run builds several lists
neigh_modify every 1 delay 0 check yes
