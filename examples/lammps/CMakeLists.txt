# LAMMPS with the pair style eam/potentia, against an installed Potentia and Debian's liblammps-dev.
cmake_minimum_required(VERSION 3.21)
project(LammpsWithPotentia CXX)

find_package(MPI REQUIRED COMPONENTS CXX)
find_package(LAMMPS REQUIRED)
find_package(Potentia REQUIRED COMPONENTS c)

add_executable(lmp_potentia main.cpp)
target_compile_features(lmp_potentia PRIVATE cxx_std_17)
target_include_directories(lmp_potentia PRIVATE .)
target_link_libraries(lmp_potentia PRIVATE LAMMPS::lammps Potentia::c)
