cmake_minimum_required(VERSION 3.20)
project(smooth CXX)

find_program(HDFG_TRANSLATE hdfg-translate REQUIRED)
find_package(OpenMP)

add_custom_command(
  OUTPUT smooth.h smooth.cpp smooth.runtime.h smooth.json
  COMMAND ${HDFG_TRANSLATE} ${CMAKE_CURRENT_SOURCE_DIR}/smooth.yaml --target cpp -o . --depfile smooth.d
  DEPFILE ${CMAKE_CURRENT_BINARY_DIR}/smooth.d
  VERBATIM
)
add_executable(smooth main.cpp smooth.cpp)
target_compile_features(smooth PRIVATE cxx_std_17)
target_include_directories(smooth PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(smooth PRIVATE $<TARGET_NAME_IF_EXISTS:OpenMP::OpenMP_CXX>)
