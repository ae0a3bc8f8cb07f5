# Fifty steps, or so many, from 1500 K.
variable integrator index nve
variable timestep index 0.004
variable steps index 50
include report.inc
velocity all create 1500 1 loop geom
fix motion all ${integrator}
timestep ${timestep}
run ${steps}
