#!/usr/bin/env bash
# Builds and runs the examples against the floe that is installed under the given prefix.
set -euo pipefail
prefix=$(realpath "$1")
examples=$(realpath "$(dirname "$0")/../../examples")
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

PKG_CONFIG_PATH=$(dirname "$(find "$prefix" -name floe.pc)")
export PKG_CONFIG_PATH
libraries=$(pkg-config --variable=libdir floe)
strict=(-Wall -Wextra -Wpedantic -Werror)

classifies() {
  [ "$("$1" "$examples/digits/model" "$examples/digits/in0.npy" digits.pb)" = "class 7" ]
}

echo "The command and pkg-config agree on the version"
[ "$("$prefix/bin/floe" --version)" = "floe $(pkg-config --modversion floe)" ]

echo "The shared library exports what the headers declare, and nothing else"
diff <(nm -D --defined-only --format=just-symbols "$libraries/libfloe.so" | sort) \
  <(cat "$prefix"/include/floe/*.h | sed 's|//.*||; /^#/d' | tr '\n' ' ' |
    grep -oP 'FLOE_API [^(]*?\Kfloe_\w+(?=\()' | sort)

echo "The static library defines only names that start with floe_"
# What a C++ compiler adds is weak, of type V or W, and cannot clash.
diff /dev/null <(nm -gA --defined-only "$libraries/libfloe.a" | sed '/ floe_/d; / [VW] /d')

echo "Each header stands alone, in C and in C++"
read -ra flags < <(pkg-config --cflags floe)
cc -std=c99 "${strict[@]}" "${flags[@]}" -fsyntax-only -x c "$prefix"/include/floe/*.h
c++ -std=c++11 "${strict[@]}" "${flags[@]}" -fsyntax-only -x c++ "$prefix"/include/floe/*.h

echo "pkg-config links the shared library, and the static one"
read -ra flags < <(pkg-config --cflags --libs floe)
cc "${strict[@]}" "$examples/classify.c" "${flags[@]}" -o shared
LD_LIBRARY_PATH=$libraries classifies ./shared
read -ra flags < <(pkg-config --cflags --libs --static floe)
cc "$examples/classify.c" "${flags[@]/#-lfloe/-l:libfloe.a}" -o static
classifies ./static

echo "CMake links both"
cmake -S "$examples" -B build -DCMAKE_PREFIX_PATH="$prefix" >/dev/null
cmake --build build >/dev/null
classifies build/classify
build/weights "$examples/digits/model" >norms
grep -q 'VARIABLE_VALUE [0-9]' norms

echo "The command loads a library of custom ops"
"$prefix/bin/floe" run "$examples/custom_ops.mlir" --op-library build/libcustom_ops.so \
  --feed 'x=[3,9]' >/dev/null

echo "A program for TensorFlow's C API builds with pkg-config, and runs"
[ "$("$prefix/bin/floe" libtensorflow)" = "$(realpath "$libraries/floe")" ]
read -ra flags < <(pkg-config --cflags --libs floe-libtensorflow)
cc "$examples"/../tests/libtensorflow/tour/*.c "${flags[@]}" -ltensorflow_framework -o tour
(cd "$examples/.." && "$scratch/tour" | diff - tests/libtensorflow/tour.txt)
c++ -std=c++11 "${strict[@]}" "${flags[0]}" -fsyntax-only -x c++ \
  "$prefix"/include/floe/libtensorflow/tensorflow/c/{,eager/}*.h
