# A conjugate-gradient solver at three stages of a port: all CUDA, one file on cxo, and all cxo.
cmake_minimum_required(VERSION 3.20)
project(porting CXX)
find_package(cxo REQUIRED)
set(CMAKE_CXX_STANDARD 17)

add_library(solver OBJECT main.cpp)

add_library(cxo_vectors STATIC cxo/vectors.cpp)
cxo_enable(cxo_vectors)
add_library(cxo_rest STATIC cxo/memory.cpp cxo/matrix.cpp cxo/reduce.cpp)
cxo_enable(cxo_rest)

add_executable(all_cxo)
target_link_libraries(all_cxo PRIVATE solver cxo_vectors cxo_rest)

include(CheckLanguage)
check_language(CUDA)
if(CMAKE_CUDA_COMPILER)
  enable_language(CUDA)
  set(CMAKE_CUDA_SEPARABLE_COMPILATION ON)
  add_library(cuda_rest STATIC cuda/memory.cu cuda/matrix.cu cuda/reduce.cu)

  add_executable(all_cuda cuda/vectors.cu)
  target_link_libraries(all_cuda PRIVATE solver cuda_rest)

  add_executable(one_file)
  target_link_libraries(one_file PRIVATE solver cxo_vectors cuda_rest)
endif()
