add_executable(cxo-opt cxo-opt/Main.cpp)
set_target_properties(cxo-opt PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")
target_link_libraries(cxo-opt PRIVATE cxo_stages)
