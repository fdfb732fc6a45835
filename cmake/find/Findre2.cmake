# Newer releases need Abseil, and have a package that says so.
find_package(re2 CONFIG QUIET)
if(NOT re2_FOUND)
  include(${CMAKE_CURRENT_LIST_DIR}/bare_library.cmake)
  markova_find_bare_library(re2 re2  re2/re2.h)
endif()
