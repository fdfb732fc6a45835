include(CMakeFindDependencyMacro)

# The library is static, so a program that uses it links these too.
find_dependency(hwy)
find_dependency(TBB)
find_dependency(fmt)
find_dependency(ZLIB)
find_dependency(Iconv)
list(PREPEND CMAKE_MODULE_PATH ${CMAKE_CURRENT_LIST_DIR}/find)
find_dependency(re2)
find_dependency(SndFile)
find_dependency(utf8proc)
list(POP_FRONT CMAKE_MODULE_PATH)

include(${CMAKE_CURRENT_LIST_DIR}/markova-targets.cmake)
