cxo_add_library(cxo_support support)
target_link_libraries(cxo_support PRIVATE spdlog::spdlog)

cxo_add_library(cxo_toolchain toolchain cache)
target_compile_definitions(cxo_toolchain PRIVATE CXO_LLVM_PREFIX="${CXO_LLVM_PREFIX}")
target_link_libraries(cxo_toolchain PUBLIC cxo_support PRIVATE ${CMAKE_DL_LIBS})

find_package(tomlplusplus REQUIRED)
cxo_add_library(cxo_project project)
target_link_libraries(cxo_project PUBLIC cxo_toolchain PRIVATE tomlplusplus::tomlplusplus)

cxo_add_library(cxo_doctor doctor)
target_link_libraries(cxo_doctor PUBLIC cxo_project)

cxo_add_library(cxo_format format)
target_link_libraries(cxo_format PUBLIC cxo_support PRIVATE cxo_clang)

cxo_add_library(cxo_page page)
target_include_directories(cxo_page PRIVATE "${PROJECT_SOURCE_DIR}/include")
target_link_libraries(cxo_page PUBLIC cxo_support)
