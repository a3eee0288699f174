# The stages after parsing know nothing of Clang, so that cxo-opt and the link step can run them.
cxo_add_library(cxo_stages ir extract lower optimize ptx cubin tile object foreign pipeline link)
# From the runtime comes only the code that specialises PTX.
target_link_libraries(cxo_stages PUBLIC cxo_toolchain PRIVATE "$<LINK_ONLY:cxo_rt>")
target_include_directories(cxo_stages PUBLIC "${PROJECT_SOURCE_DIR}/include")
target_precompile_headers(cxo_stages PRIVATE
  <llvm/IR/IRBuilder.h> <llvm/IR/InstIterator.h> <llvm/IR/IntrinsicInst.h> <llvm/IR/Module.h>)

cxo_add_library(cxo_compiler compile parse)
target_link_libraries(cxo_compiler PUBLIC cxo_stages PRIVATE cxo_clang ${CMAKE_DL_LIBS})
target_compile_definitions(cxo_compiler PRIVATE CXO_VERSION="${PROJECT_VERSION}")
