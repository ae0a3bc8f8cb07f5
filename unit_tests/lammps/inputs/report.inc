# Thermo lines with all digits. The weighted sums show a value that is on the wrong atom.
variable more index ""
compute energy all pe/atom
compute stress all stress/atom NULL virial
variable energies atom c_energy*sin(id)
variable stresses atom (c_stress[1]+2*c_stress[2]+3*c_stress[3]+4*c_stress[4]+5*c_stress[5]+6*c_stress[6])*cos(id)
compute weighted all reduce sum v_energies v_stresses
thermo_style custom step atoms temp pe ke vol pxx pyy pzz pxy pxz pyz fnorm c_weighted[*] ${more}
thermo_modify format float %.16g
thermo 10
