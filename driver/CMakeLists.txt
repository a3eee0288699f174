if(NOT TARGET cxo_compiler)
  return()
endif()

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_executable(cxo ${sources})
set_target_properties(cxo PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")
target_compile_definitions(cxo PRIVATE CXO_VERSION="${PROJECT_VERSION}")
target_link_libraries(cxo PRIVATE cxo_compiler cxo_toolchain)

file(MAKE_DIRECTORY "${PROJECT_BINARY_DIR}/bin")
file(CREATE_LINK cxo "${PROJECT_BINARY_DIR}/bin/cxo++" SYMBOLIC)
