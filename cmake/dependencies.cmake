list(APPEND CMAKE_MODULE_PATH ${CMAKE_CURRENT_LIST_DIR}/find)
include(${CMAKE_CURRENT_LIST_DIR}/require.cmake)

markova_require(hwy hwy::hwy google/highway 1.2.0 BUILT_AS hwy
  OFF HWY_ENABLE_CONTRIB HWY_ENABLE_EXAMPLES HWY_ENABLE_TESTS)
markova_require(TBB TBB::tbb uxlfoundation/oneTBB v2021.13.0
  OFF TBB_INSTALL TBB_STRICT TBB_TEST TBBMALLOC_BUILD)
markova_require(fmt fmt::fmt fmtlib/fmt 10.2.1 VERSION 9...<11)  # 11 moved fmt::join.
markova_require(FastFloat FastFloat::fast_float fastfloat/fast_float v6.1.6)
markova_require(nlohmann_json nlohmann_json::nlohmann_json nlohmann/json v3.11.3)
markova_require(CLI11 CLI11::CLI11 CLIUtils/CLI11 v2.4.2)
markova_require(ZLIB ZLIB::ZLIB madler/zlib v1.3.1 BUILT_AS zlibstatic OFF ZLIB_BUILD_EXAMPLES)
markova_require(utf8proc utf8proc::utf8proc JuliaStrings/utf8proc v2.10.0 BUILT_AS utf8proc)
markova_require(re2 re2::re2 google/re2 2023-03-01 OFF RE2_BUILD_TESTING)
markova_require(SndFile SndFile::sndfile libsndfile/libsndfile 1.2.2
  OFF BUILD_PROGRAMS BUILD_EXAMPLES BUILD_TESTING ENABLE_EXTERNAL_LIBS ENABLE_MPEG)
find_package(Iconv REQUIRED)

# xxHash is used as a header alone, so that hashes of short keys are inlined.
if(NOT MARKOVA_FETCH)
  find_path(xxhash_INCLUDE_DIR xxhash.h)
  find_package(Eigen3 3.4 QUIET NO_MODULE)
endif()
if(NOT xxhash_INCLUDE_DIR)
  markova_fetch(xxhash https://github.com/Cyan4973/xxHash/archive/refs/tags/v0.8.2.tar.gz)
  FetchContent_GetProperties(xxhash SOURCE_DIR xxhash_INCLUDE_DIR)
endif()
if(NOT TARGET Eigen3::Eigen)
  markova_fetch(Eigen3 https://gitlab.com/libeigen/eigen/-/archive/3.4.0/eigen-3.4.0.tar.gz
    SOURCE_SUBDIR none)  # Its own build is for its tests and BLAS.
  FetchContent_GetProperties(Eigen3 SOURCE_DIR eigen_headers)
  add_library(Eigen3::Eigen INTERFACE IMPORTED)
  target_include_directories(Eigen3::Eigen INTERFACE ${eigen_headers})
endif()

# Each shared library adds to the program's start. It takes the archives that lie beside these, which
# an extension cannot, and opens libsndfile and its codecs only for a recording.
if(LINUX)
  foreach(library IN ITEMS ${re2_LIBRARY} ${utf8proc_LIBRARY} ${ZLIB_LIBRARY_RELEASE})
    cmake_path(REPLACE_EXTENSION library LAST_ONLY .a)
    if(EXISTS ${library})
      list(APPEND program_archives ${library})
    endif()
  endforeach()
  if(SndFile_LIBRARY MATCHES "\\.so$")
    set(sndfile_on_first_use ON)
  endif()
endif()

# What a program must link beside the static library; markova-config.cmake finds the same.
set(markova_runtime_libraries hwy::hwy TBB::tbb fmt::fmt ZLIB::ZLIB Iconv::Iconv utf8proc::utf8proc
  re2::re2 SndFile::sndfile)

# What the project's own sources compile against; users of the library see none of it.
add_library(markova_internal INTERFACE)
target_compile_definitions(markova_internal INTERFACE XXH_INLINE_ALL=)
target_include_directories(markova_internal INTERFACE ${PROJECT_SOURCE_DIR}/src)
target_include_directories(markova_internal SYSTEM INTERFACE ${xxhash_INCLUDE_DIR})
target_link_libraries(markova_internal INTERFACE
  ${markova_runtime_libraries} Eigen3::Eigen FastFloat::fast_float nlohmann_json::nlohmann_json)
