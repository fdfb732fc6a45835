# A project of its own, built against an installed markova:
#   cmake -B build -DCMAKE_PREFIX_PATH=<where markova is installed> && cmake --build build
cmake_minimum_required(VERSION 3.25)
project(markova_example LANGUAGES CXX)

find_package(markova 0.1 REQUIRED)

add_executable(example main.cpp)
target_link_libraries(example PRIVATE markova::markova)
