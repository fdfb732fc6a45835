include(FetchContent)

# markova_fetch(<name> <archive's URL> [<more for FetchContent_Declare>...])
# Unpacks a release and, if it is a CMake project, adds it to the build as a static library.
function(markova_fetch name url)
  message(STATUS "Fetching ${name} from ${url}")
  # Lets plain variables override option() and set(CACHE).
  set(CMAKE_POLICY_DEFAULT_CMP0077 NEW)
  set(CMAKE_POLICY_DEFAULT_CMP0126 NEW)
  set(CMAKE_POLICY_VERSION_MINIMUM 3.5)  # CMake 4 refuses the lower one that libsndfile names.
  set(BUILD_SHARED_LIBS OFF)
  set(CMAKE_CXX_STANDARD 17)  # As C++20, fmt's own sources fail with clang 20 and later.
  FetchContent_Declare(${name} SYSTEM URL ${url} ${ARGN})
  FetchContent_MakeAvailable(${name})
endfunction()

# markova_require(<package> <target> <GitHub repository> <tag>
#                 [VERSION <range>] [BUILT_AS <name>] [OFF <option>...])
# Makes <target> available: from the installed package if there is one, otherwise from the release.
# BUILT_AS is the target's name in the release's own build; OFF turns off options of that build.
function(markova_require package target repository tag)
  cmake_parse_arguments(PARSE_ARGV 4 arg "" "VERSION;BUILT_AS" OFF)
  if(NOT MARKOVA_FETCH)
    find_package(${package} ${arg_VERSION} QUIET)
  endif()
  if(TARGET ${target})
    return()
  endif()

  foreach(option IN LISTS arg_OFF)
    set(${option} OFF)
  endforeach()
  markova_fetch(${package} https://github.com/${repository}/archive/refs/tags/${tag}.tar.gz)
  if(NOT TARGET ${target})
    add_library(${target} ALIAS ${arg_BUILT_AS})
  endif()
endfunction()
