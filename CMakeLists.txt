cmake_minimum_required(VERSION 3.25)
project(markova VERSION 0.1.0 LANGUAGES C CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()

option(MARKOVA_TESTS "Build the tests" OFF)
option(MARKOVA_PYTHON "Build the Python extension, as pip always does" OFF)
option(MARKOVA_MPI "Let the program train under mpirun, if MPI is installed" ON)
option(MARKOVA_FETCH "Build pinned releases of the libraries into markova, even if installed" OFF)

if(WIN32 AND NOT (MINGW AND CMAKE_CXX_COMPILER_ID STREQUAL Clang))
  # MSVC lacks 128-bit integers, and GCC does not align the stack for AVX there.
  message(FATAL_ERROR "On Windows, markova needs clang for MinGW-w64; see docs/platforms.md")
endif()

find_program(ccache ccache)
if(ccache AND NOT DEFINED CMAKE_CXX_COMPILER_LAUNCHER)
  set(CMAKE_CXX_COMPILER_LAUNCHER ${ccache})
endif()

include(cmake/dependencies.cmake)
add_compile_options(-Wall -Wextra -Wno-missing-field-initializers)
if(WIN32)
  add_link_options(-static)  # The compiler's runtime is not part of Windows.
endif()

file(GLOB_RECURSE library_sources CONFIGURE_DEPENDS src/*.cpp)
list(FILTER library_sources EXCLUDE REGEX "/src/cli/")
add_library(markova STATIC ${library_sources})
add_library(markova::markova ALIAS markova)
target_compile_features(markova PUBLIC cxx_std_20)
target_compile_definitions(markova PRIVATE MARKOVA_VERSION="${PROJECT_VERSION}")
target_include_directories(markova PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_link_libraries(markova PRIVATE $<BUILD_INTERFACE:markova_internal> ${CMAKE_DL_LIBS})
if(sndfile_on_first_use)
  set_source_files_properties(src/speech/audio.cpp PROPERTIES
    COMPILE_DEFINITIONS MARKOVA_SNDFILE="libsndfile.so.1")
endif()

file(GLOB cli_sources CONFIGURE_DEPENDS src/cli/*.cpp)
add_executable(markova_cli ${cli_sources})
set_target_properties(markova_cli PROPERTIES OUTPUT_NAME markova)
target_compile_definitions(markova_cli PRIVATE MARKOVA_VERSION="${PROJECT_VERSION}")
target_link_libraries(markova_cli PRIVATE markova ${program_archives} markova_internal CLI11::CLI11)
if(LINUX)
  target_link_options(markova_cli PRIVATE LINKER:--as-needed)
elseif(WIN32)
  target_sources(markova_cli PRIVATE src/cli/windows.rc)
  target_link_options(markova_cli PRIVATE LINKER:--stack,8388608)  # As elsewhere.
endif()

# The program loads this only under mpirun, so nothing else depends on MPI.
if(MARKOVA_MPI AND NOT WIN32)
  find_package(MPI COMPONENTS C)
endif()
if(MPI_C_FOUND)
  add_library(markova_mpi MODULE src/cli/mpi/world.cpp)
  target_compile_definitions(markova_mpi PRIVATE OMPI_SKIP_MPICXX MPICH_SKIP_MPICXX)
  target_include_directories(markova_mpi PRIVATE include src)
  target_link_libraries(markova_mpi PRIVATE MPI::MPI_C)
  set_target_properties(markova_mpi PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
  add_dependencies(markova_cli markova_mpi)
endif()

# The program looks for the Chinese models beside itself.
if(CMAKE_HOST_WIN32)  # Links need a privilege there.
  file(COPY python/markova/models DESTINATION ${PROJECT_BINARY_DIR})
else()
  file(CREATE_LINK ${PROJECT_SOURCE_DIR}/python/markova/models ${PROJECT_BINARY_DIR}/models SYMBOLIC)
endif()

if(MARKOVA_PYTHON OR SKBUILD)
  add_subdirectory(python)
endif()

include(cmake/install.cmake)

if(MARKOVA_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
