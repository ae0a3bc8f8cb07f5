# The rules need no Kokkos. They are part of Potentia::io, whose readers are the C++ front to them.
target_sources(potentia_io PRIVATE elements.cpp geometry.cpp idle_options.cpp masses.cpp metal.cpp motion.cpp overlap.cpp
               nbody_settings.cpp nbody_system.cpp particle_units.cpp particles.cpp potentials.cpp readers.cpp
               replicate.cpp types.cpp)
