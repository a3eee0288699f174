find_package(spdlog REQUIRED)

# cxo_add_library(NAME FOLDER...) builds every source file of the folders.
function(cxo_add_library name)
  list(TRANSFORM ARGN APPEND "/*.cpp" OUTPUT_VARIABLE patterns)
  file(GLOB sources CONFIGURE_DEPENDS ${patterns})
  add_library(${name} STATIC ${sources})
  target_include_directories(${name} PUBLIC "${PROJECT_SOURCE_DIR}/lib" "${PROJECT_SOURCE_DIR}")
  target_link_libraries(${name} PUBLIC cxo_llvm)
endfunction()

include(Project.cmake)
include(Compiler.cmake)
