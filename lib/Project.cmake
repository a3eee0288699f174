cxo_add_library(cxo_support support)
target_link_libraries(cxo_support PRIVATE spdlog::spdlog)

cxo_add_library(cxo_toolchain toolchain)
target_compile_definitions(cxo_toolchain PRIVATE CXO_LLVM_PREFIX="${CXO_LLVM_PREFIX}")
target_link_libraries(cxo_toolchain PUBLIC cxo_support PRIVATE ${CMAKE_DL_LIBS})
