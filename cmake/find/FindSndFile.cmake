include(${CMAKE_CURRENT_LIST_DIR}/bare_library.cmake)
markova_find_bare_library(SndFile sndfile sndfile.h)
