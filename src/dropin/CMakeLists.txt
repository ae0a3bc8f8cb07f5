potentia_add_c_library(mcluster SOURCES gpupot.cpp NEEDS Potentia::gravity EXPORTS gpupot)
potentia_add_c_library(nbody6 SOURCES gpunb.cpp gpupot.cpp NEEDS Potentia::gravity EXPORTS gpunb_* gpupot_)
potentia_add_c_library(nbody6pp SOURCES gpunb.cpp gpupot.cpp mass_loss.cpp NEEDS Potentia::gravity
                       EXPORTS gpunb_* gpupot_*)
potentia_add_c_library(g6 SOURCES g6.cpp NEEDS Potentia::gravity EXPORTS g6_* g6calc_*)
foreach(host mcluster nbody6 nbody6pp)
  target_compile_definitions(potentia_${host} PRIVATE POTENTIA_FOR_${host})
endforeach()
potentia_add_c_library(sirius SOURCES sirius_beta.cpp sirius_spline.cpp NEEDS Potentia::projectors
                       EXPORTS spline_inner_product_gpu_v3 create_beta_gk_gpu_float create_beta_gk_gpu_double)
