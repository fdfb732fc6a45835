# The wheel holds the extension and the native program.
install(TARGETS _core LIBRARY DESTINATION markova COMPONENT wheel)
install(TARGETS markova_cli RUNTIME DESTINATION ${SKBUILD_SCRIPTS_DIR} COMPONENT wheel)
if(TARGET markova_mpi)  # MPI itself stays out: it has to be the one that mpirun belongs to.
  install(TARGETS markova_mpi LIBRARY DESTINATION ${SKBUILD_DATA_DIR}/lib/markova COMPONENT wheel)
endif()
if(NOT LINUX)
  set_target_properties(_core markova_cli PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
  return()
endif()

# Libraries that were built in must not be confused with other copies in the process.
target_link_options(_core PRIVATE LINKER:--exclude-libs,ALL)

# Beside each go the shared libraries that they need beyond the C and C++ runtimes, if any. Only
# relative paths survive installation, and the way from bin/ to site-packages/ varies, so the program
# has its own copies under lib/. auditwheel would put a Python script in the program's place instead.
set_target_properties(_core PROPERTIES INSTALL_RPATH "$ORIGIN/lib")
set_target_properties(markova_cli PROPERTIES INSTALL_RPATH "$ORIGIN/../lib/markova")
foreach(target _core markova_cli)
  target_link_options(${target} PRIVATE LINKER:--disable-new-dtags)  # Serves libraries' needs too.
endforeach()
# A library that is opened later would not find its own needs by the extension's path.
target_link_options(_core PRIVATE LINKER:--no-as-needed)

install(CODE "
  file(GET_RUNTIME_DEPENDENCIES MODULES \"$<TARGET_FILE:_core>\"
    RESOLVED_DEPENDENCIES_VAR libraries
    PRE_EXCLUDE_REGEXES [[^(ld-linux.*|lib(c|m|z|dl|rt|pthread|gcc_s|stdc\\+\\+))\\.so]])
  foreach(library IN LISTS libraries)
    cmake_path(GET library FILENAME name)
    file(REAL_PATH \${library} real)
    foreach(folder \"\${CMAKE_INSTALL_PREFIX}/markova/lib\" \"${SKBUILD_DATA_DIR}/lib/markova\")
      file(INSTALL \${real} DESTINATION \${folder} RENAME \${name})
    endforeach()
  endforeach()
" COMPONENT wheel)
