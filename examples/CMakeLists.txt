# Builds the examples against an installed floe.

cmake_minimum_required(VERSION 3.22)
project(floe_examples LANGUAGES C CXX)

find_package(floe 0.1 REQUIRED)

add_executable(classify classify.c)
target_link_libraries(classify PRIVATE floe::floe)

add_executable(weights weights.cpp)
target_link_libraries(weights PRIVATE floe::static)

# A library of custom ops takes floe's headers, and links nothing.
add_library(custom_ops MODULE custom_ops.c)
target_include_directories(custom_ops PRIVATE
                           $<TARGET_PROPERTY:floe::floe,INTERFACE_INCLUDE_DIRECTORIES>)
