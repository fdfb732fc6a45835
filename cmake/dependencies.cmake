find_package(hwy REQUIRED)
find_package(TBB REQUIRED)
find_package(fmt REQUIRED)
find_package(FastFloat REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(CLI11 REQUIRED)
find_package(ZLIB REQUIRED)
find_package(Iconv REQUIRED)

# What the project's own sources compile against; users of the library see none of it.
add_library(markova_internal INTERFACE)
target_include_directories(markova_internal INTERFACE ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(markova_internal INTERFACE hwy::hwy TBB::tbb fmt::fmt FastFloat::fast_float
  nlohmann_json::nlohmann_json ZLIB::ZLIB Iconv::Iconv utf8proc)
