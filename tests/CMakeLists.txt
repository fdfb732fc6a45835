markova_require(GTest GTest::gmock google/googletest v1.14.0 OFF INSTALL_GTEST)
include(GoogleTest)

add_library(plain_threads OBJECT EXCLUDE_FROM_ALL support/plain_threads.cpp)
target_link_libraries(plain_threads PRIVATE markova markova_internal)
if(CMAKE_CXX_FLAGS MATCHES "sanitize=thread")
  link_libraries($<TARGET_OBJECTS:plain_threads>)
  target_link_libraries(markova_cli PRIVATE plain_threads)
endif()

# One test program per folder, mirroring src/.
file(GLOB test_sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */*_test.cpp)
list(TRANSFORM test_sources REPLACE "/.*" "" OUTPUT_VARIABLE folders)
list(REMOVE_DUPLICATES folders)
foreach(folder IN LISTS folders)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  add_executable(${folder}_test ${sources})
  target_include_directories(${folder}_test PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
  target_compile_definitions(${folder}_test PRIVATE MARKOVA_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
  target_link_libraries(${folder}_test PRIVATE markova markova_internal GTest::gmock GTest::gtest_main)
  gtest_discover_tests(${folder}_test DISCOVERY_TIMEOUT 60 PROPERTIES LABELS ${folder})
endforeach()

add_test(NAME Install.ExampleBuildsAndRuns COMMAND ${CMAKE_COMMAND}
  -DBUILD_DIR=${PROJECT_BINARY_DIR} -DEXAMPLE_DIR=${PROJECT_SOURCE_DIR}/examples/cpp
  -DGENERATOR=${CMAKE_GENERATOR} -DCOMPILER=${CMAKE_CXX_COMPILER} -DFLAGS=${CMAKE_CXX_FLAGS}
  -P ${CMAKE_CURRENT_SOURCE_DIR}/install_test.cmake)

# Without libFuzzer, the targets are run on its seeds and on what it has found.
add_executable(markova_fuzz fuzz/targets.cpp)
target_compile_definitions(markova_fuzz PRIVATE MARKOVA_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
target_link_libraries(markova_fuzz PRIVATE markova markova_internal)
if(CMAKE_CXX_FLAGS MATCHES "fuzzer-no-link")
  target_link_options(markova_fuzz PRIVATE -fsanitize=fuzzer)
else()
  target_sources(markova_fuzz PRIVATE fuzz/replay.cpp)
  add_test(NAME Fuzz.KeptInputsCrashNothing COMMAND markova_fuzz ${CMAKE_CURRENT_SOURCE_DIR}/fuzz/inputs)
endif()

add_executable(markova_sweep EXCLUDE_FROM_ALL ../bench/sweep/library.cpp)
set_target_properties(markova_sweep PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
target_compile_definitions(markova_sweep PRIVATE MARKOVA_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
target_link_libraries(markova_sweep PRIVATE markova)
