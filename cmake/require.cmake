include(FetchContent)

# Unpacks a tagged release from GitHub and, if it is a CMake project, adds it to the build.
function(markova_fetch name repository tag)
  message(STATUS "${name} is not installed; fetching ${repository} ${tag}")
  FetchContent_Declare(${name} SYSTEM
    URL https://github.com/${repository}/archive/refs/tags/${tag}.tar.gz)
  FetchContent_MakeAvailable(${name})
endfunction()

# markova_require(<package> <target> <repository> <tag> [BUILT_AS <name>] [ON <option>...] [OFF <option>...])
# Makes <target> available: from the installed package if there is one, otherwise from the release.
# BUILT_AS is the target's name in the release's own build; ON and OFF set that build's options.
function(markova_require package target repository tag)
  cmake_parse_arguments(PARSE_ARGV 4 arg "" BUILT_AS "ON;OFF")
  find_package(${package} QUIET)
  if(TARGET ${target})
    return()
  endif()

  set(CMAKE_POLICY_DEFAULT_CMP0077 NEW)  # Lets plain variables override option().
  foreach(value ON OFF)
    foreach(option IN LISTS arg_${value})
      set(${option} ${value})
    endforeach()
  endforeach()
  markova_fetch(${package} ${repository} ${tag})
  if(NOT TARGET ${target})
    add_library(${target} ALIAS ${arg_BUILT_AS})
  endif()
endfunction()
