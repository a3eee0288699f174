# The tests link the fake, so it is the libcuda.so.1 that the runtime finds, even beside a real one.
file(GLOB fake_sources CONFIGURE_DEPENDS fake/*.cpp)
add_library(fake_cuda SHARED ${fake_sources})
target_include_directories(fake_cuda PUBLIC "${PROJECT_SOURCE_DIR}" "${PROJECT_SOURCE_DIR}/include")
set_target_properties(fake_cuda PROPERTIES OUTPUT_NAME cuda SOVERSION 1
  LIBRARY_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}/fake")

cxo_add_unit_tests(runtime cxo_rt fake_cuda)

find_path(CXO_CUDA_HEADERS cuda.h HINTS ENV CUDA_HOME ENV CUDA_PATH /usr/local/cuda
  PATH_SUFFIXES include)
if(CXO_CUDA_HEADERS)
  set_source_files_properties(DeclarationsTest.cpp PROPERTIES
    COMPILE_OPTIONS "-isystem;${CXO_CUDA_HEADERS}")
endif()
