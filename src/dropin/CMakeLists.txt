foreach(host mcluster nbody6 nbody6pp)
  potentia_add_c_library(${host} SOURCES gpupot.cpp NEEDS Potentia::gravity EXPORTS gpupot*)
  target_compile_definitions(potentia_${host} PRIVATE POTENTIA_FOR_${host})
endforeach()
potentia_add_c_library(sirius SOURCES sirius_beta.cpp sirius_spline.cpp NEEDS Potentia::projectors
                       EXPORTS spline_inner_product_gpu_v3 create_beta_gk_gpu_float create_beta_gk_gpu_double)
