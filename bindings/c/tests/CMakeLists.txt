cmake_minimum_required(VERSION 3.18)
project(pathsum_tests C CXX)

find_package(pathsum 0.1 REQUIRED)
add_compile_options(-Wall -Wextra -Werror -pedantic)

add_executable(commands commands.c)
set_target_properties(commands PROPERTIES C_STANDARD 99)
target_link_libraries(commands PRIVATE pathsum::static)

add_executable(mistakes mistakes.c)
set_target_properties(mistakes PROPERTIES C_STANDARD 99)
target_link_libraries(mistakes PRIVATE pathsum::pathsum)

add_executable(robot robot.cpp)
target_compile_features(robot PRIVATE cxx_std_17)
target_link_libraries(robot PRIVATE pathsum::pathsum)

add_subdirectory(../example example)
