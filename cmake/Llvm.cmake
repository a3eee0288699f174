# Defines cxo_llvm and cxo_clang, the shared LLVM and Clang libraries with their headers.
execute_process(COMMAND "${CXO_LLVM_CONFIG}" --version
  OUTPUT_VARIABLE CXO_LLVM_VERSION OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
if(NOT CXO_LLVM_VERSION MATCHES "^22\\.")
  message(FATAL_ERROR "cxo needs LLVM 22, but ${CXO_LLVM_CONFIG} is ${CXO_LLVM_VERSION}. "
    "Run tools/quickstart, or set CXO_LLVM_CONFIG.")
endif()

find_library(CXO_LLVM_LIBRARY LLVM PATHS "${CXO_LLVM_PREFIX}/lib" NO_DEFAULT_PATH REQUIRED)
find_library(CXO_CLANG_LIBRARY clang-cpp PATHS "${CXO_LLVM_PREFIX}/lib" NO_DEFAULT_PATH REQUIRED)

add_library(cxo_llvm INTERFACE)
target_include_directories(cxo_llvm SYSTEM INTERFACE "${CXO_LLVM_PREFIX}/include")
target_link_libraries(cxo_llvm INTERFACE "${CXO_LLVM_LIBRARY}")

add_library(cxo_clang INTERFACE)
target_link_libraries(cxo_clang INTERFACE "${CXO_CLANG_LIBRARY}" cxo_llvm)
