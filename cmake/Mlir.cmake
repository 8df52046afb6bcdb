# Finds MLIR, and defines the helpers that every compiler library is built with.
find_package(MLIR REQUIRED CONFIG)

# MLIR's own targets pull in the whole of libLLVM.so, 183 MB, where the archives add about 5 MB.
function(nnc_archive_list result)
  list(TRANSFORM ARGN REPLACE "(.+)"
       "${LLVM_LIBRARY_DIR}/${CMAKE_STATIC_LIBRARY_PREFIX}\\1${CMAKE_STATIC_LIBRARY_SUFFIX}")
  set(${result} ${ARGN} PARENT_SCOPE)
endfunction()

find_package(Threads REQUIRED)
nnc_archive_list(llvm_archives LLVMSupport LLVMDemangle)
add_library(nnc_llvm INTERFACE)
target_include_directories(nnc_llvm INTERFACE ${PROJECT_SOURCE_DIR})
target_include_directories(nnc_llvm SYSTEM INTERFACE ${LLVM_INCLUDE_DIRS} ${PROJECT_BINARY_DIR})
target_link_libraries(nnc_llvm INTERFACE
  ${llvm_archives} Threads::Threads ZLIB::ZLIB zstd::libzstd_shared ${CMAKE_DL_LIBS})

nnc_archive_list(mlir_archives
  MLIROptLib MLIRDebug MLIRObservers MLIRPluginsLib MLIRIRDL MLIRBytecodeWriter MLIRParser
  MLIRBytecodeReader MLIRAsmParser MLIRBytecodeOpInterface MLIRTransforms MLIRTransformUtils
  MLIRRewrite MLIRRewritePDL MLIRPDLToPDLInterp MLIRPDLInterpDialect MLIRPDLDialect MLIRPass
  MLIRSCFDialect MLIRControlFlowDialect MLIRTensorDialect MLIRAffineDialect MLIRMemRefDialect
  MLIRComplexDialect MLIRFuncDialect MLIRMathDialect MLIRArithUtils MLIRArithDialect MLIRUBDialect
  MLIRDialectUtils MLIRDialect MLIRAnalysis MLIRPresburger MLIRCallInterfaces MLIRCastInterfaces
  MLIRControlFlowInterfaces MLIRDataLayoutInterfaces MLIRDestinationStyleOpInterface
  MLIRFunctionInterfaces MLIRInferIntRangeCommon MLIRInferIntRangeInterface
  MLIRInferTypeOpInterface MLIRLoopLikeInterface MLIRMemorySlotInterfaces
  MLIRParallelCombiningOpInterface MLIRShapedOpInterfaces MLIRSideEffectInterfaces
  MLIRSubsetOpInterface MLIRValueBoundsOpInterface MLIRVectorInterfaces MLIRViewLikeInterface
  MLIRIR MLIRSupport)
add_library(nnc_mlir INTERFACE)
target_include_directories(nnc_mlir SYSTEM INTERFACE ${MLIR_INCLUDE_DIRS})
target_link_libraries(nnc_mlir INTERFACE ${mlir_archives} nnc_llvm)

# MLIR's headers take most of each file's compile time, so all libraries share one parse of them.
file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/precompiled.cpp CONTENT "")
add_library(nnc_precompiled OBJECT ${PROJECT_BINARY_DIR}/precompiled.cpp)
target_link_libraries(nnc_precompiled PRIVATE nnc_mlir)
set(precompiled_headers
  <mlir/Dialect/Arith/IR/Arith.h> <mlir/Dialect/Func/IR/FuncOps.h> <mlir/Dialect/Math/IR/Math.h>
  <mlir/Dialect/SCF/IR/SCF.h> <mlir/IR/BuiltinOps.h> <mlir/IR/PatternMatch.h> <mlir/Pass/Pass.h>
  <llvm/ADT/TypeSwitch.h> <llvm/Support/FormatVariadic.h>)
target_precompile_headers(nnc_precompiled PRIVATE ${precompiled_headers})
# The parse holds its checkout's path, so each checkout makes its own. ccache knows it by this
# summary instead, and so still shares the objects.
set_target_properties(nnc_precompiled PROPERTIES CXX_COMPILER_LAUNCHER "")
file(CONFIGURE OUTPUT ${PROJECT_BINARY_DIR}/CMakeFiles/nnc_precompiled.dir/cmake_pch.hxx.pch.sum
     CONTENT "${MLIR_DIR} ${LLVM_PACKAGE_VERSION} ${precompiled_headers}")

# nnc_mlir_library(NAME GLOB...) is a library of the matching sources that uses MLIR.
function(nnc_mlir_library name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${ARGN})
  add_library(${name} STATIC ${sources})
  target_link_libraries(${name} PUBLIC nnc_mlir)
  target_precompile_headers(${name} REUSE_FROM nnc_precompiled)
endfunction()

# nnc_mlir_executable(NAME SOURCE...) is a program that uses MLIR.
function(nnc_mlir_executable name)
  add_executable(${name} ${ARGN})
  # The shared parse is only valid for code that is compiled as a library's is.
  set_target_properties(${name} PROPERTIES POSITION_INDEPENDENT_CODE OFF)
  target_compile_options(${name} PRIVATE ${CMAKE_CXX_COMPILE_OPTIONS_PIC})
  target_precompile_headers(${name} REUSE_FROM nnc_precompiled)
endfunction()

# nnc_tablegen(TARGET FILE.td SUFFIX:GENERATOR...) writes FILE<SUFFIX>.inc with each generator.
function(nnc_tablegen target source)
  cmake_path(REMOVE_EXTENSION source OUTPUT_VARIABLE stem)
  foreach(job IN LISTS ARGN)
    string(REPLACE ":" ";" flags ${job})
    list(POP_FRONT flags suffix)
    set(output ${CMAKE_CURRENT_BINARY_DIR}/${stem}${suffix}.inc)
    add_custom_command(OUTPUT ${output}
      COMMAND mlir-tblgen ${flags} ${CMAKE_CURRENT_SOURCE_DIR}/${source} --write-if-changed
              -I ${PROJECT_SOURCE_DIR} -I ${LLVM_INCLUDE_DIR} -o ${output} -d ${output}.d
      DEPENDS ${source} DEPFILE ${output}.d)
    target_sources(${target} PRIVATE ${output})
  endforeach()
endfunction()
