# What a CPU build, its tests and the Python package need; docs/building.md says how to use it.
name: potentia
channels:
  - conda-forge
  - nodefaults
dependencies:
  - cxx-compiler
  - cmake >=3.21
  - ninja
  - kokkos >=4
  - kokkos-kernels  # it has no BLAS, so radial and projectors are slow with it
  - openmpi
  - cli11
  - fast_float
  - nlohmann_json
  - pugixml
  - zlib
  - gtest
  - python >=3.10
  - pip
  - numpy
  - ase
  - h5py
  - matplotlib-base
