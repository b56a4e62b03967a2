cmake_minimum_required(VERSION 3.18)
project(swing_up C CXX)

find_package(pathsum REQUIRED)

add_executable(swing_up swing_up.cpp)
target_compile_features(swing_up PRIVATE cxx_std_17)
target_link_libraries(swing_up PRIVATE pathsum::pathsum)

add_executable(swing_up_c swing_up.c)
target_link_libraries(swing_up_c PRIVATE pathsum::pathsum $<$<BOOL:${UNIX}>:m>)
