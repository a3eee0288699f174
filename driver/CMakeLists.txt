find_package(CLI11 REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_executable(cxo ${sources})
set_target_properties(cxo PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")
target_compile_definitions(cxo PRIVATE CXO_VERSION="${PROJECT_VERSION}")
target_include_directories(cxo PRIVATE .)
target_link_libraries(cxo
  PRIVATE cxo_compiler cxo_doctor cxo_format cxo_page cxo_project CLI11::CLI11)

# CLI11 is large, and its speed does not matter.
set_source_files_properties(CommandLine.cpp PROPERTIES COMPILE_OPTIONS -O0)

configure_file(gdb_printers.py "${CXO_LIBRARY_DIR}/gdb_printers.py" COPYONLY)
install(FILES gdb_printers.py DESTINATION lib/cxo)

file(MAKE_DIRECTORY "${PROJECT_BINARY_DIR}/bin")
file(CREATE_LINK cxo "${PROJECT_BINARY_DIR}/bin/cxo++" SYMBOLIC)
