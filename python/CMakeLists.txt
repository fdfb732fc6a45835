find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
  OUTPUT_STRIP_TRAILING_WHITESPACE OUTPUT_VARIABLE nanobind_ROOT COMMAND_ERROR_IS_FATAL ANY)
find_package(nanobind CONFIG REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS src/*.cpp)
nanobind_add_module(_core NOMINSIZE NOSTRIP NB_SUPPRESS_WARNINGS ${sources})
target_compile_definitions(_core PRIVATE MARKOVA_VERSION="${PROJECT_VERSION}")
target_compile_options(_core PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-maybe-uninitialized>)  # In nanobind.
target_link_libraries(_core PRIVATE markova markova_internal)

if(SKBUILD)
  include(wheel.cmake)
else()
  # With links to the sources beside the extension, this folder is the package.
  set_target_properties(_core PROPERTIES LIBRARY_OUTPUT_DIRECTORY markova)
  file(GLOB_RECURSE modules CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}
    markova/*.py markova/*.model)
  foreach(module IN LISTS modules)
    cmake_path(GET module PARENT_PATH folder)
    file(MAKE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/${folder})
    file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/${module} ${CMAKE_CURRENT_BINARY_DIR}/${module}
      SYMBOLIC COPY_ON_ERROR)
  endforeach()
endif()
