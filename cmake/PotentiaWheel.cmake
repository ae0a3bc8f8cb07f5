# For pip alone: gets what is missing as quickstart does, or names it.
execute_process(COMMAND ${PROJECT_SOURCE_DIR}/scripts/prepare ${PROJECT_BINARY_DIR} "${CMAKE_PREFIX_PATH}"
                RESULT_VARIABLE failed)
if(failed)
  message(FATAL_ERROR "Potentia cannot be built without what is named above.")
endif()
list(APPEND CMAKE_PREFIX_PATH ${PROJECT_BINARY_DIR}/kokkos)
