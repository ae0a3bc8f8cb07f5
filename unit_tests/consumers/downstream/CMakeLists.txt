# A user of the installed parent, whose library holds main().
cmake_minimum_required(VERSION 3.21)
project(Downstream CXX)

find_package(Parent REQUIRED)
file(CONFIGURE OUTPUT empty.cpp CONTENT "")
add_executable(downstream ${CMAKE_CURRENT_BINARY_DIR}/empty.cpp)
target_link_libraries(downstream PRIVATE Parent::parent)
enable_testing()
add_test(NAME Downstream COMMAND downstream)
set_tests_properties(Downstream PROPERTIES PASS_REGULAR_EXPRESSION "W = -0.1250")
