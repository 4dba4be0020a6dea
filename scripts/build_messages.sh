#!/usr/bin/env bash
# Builds message packages that have no wheel, for a virtual environment that holds the Jazzy wheels: tf2_msgs, or
# the tests' copies of a tracker's messages. A package that can be imported already is left alone.
# Usage: build_messages.sh VENV PREFIX PACKAGE...
set -euo pipefail

mkdir -p "$2"
VIRTUAL_ENV=$(cd "$1" && pwd) prefix=$(cd "$2" && pwd)
shift 2
export VIRTUAL_ENV PATH="$VIRTUAL_ENV/bin:$PATH" AMENT_PREFIX_PATH="$VIRTUAL_ENV"
has() { python -c "import importlib.util, sys; sys.exit(not importlib.util.find_spec('$1'))"; }
command -v c++ >/dev/null || { echo "$1 needs a C++ compiler: install g++" >&2; exit 1; }
command -v cmake >/dev/null || python -m pip install --quiet 'cmake<4'

if ! has tf2_msgs; then # which is always the first to be built
    python -m pip install --quiet catkin-pkg \
        ros-jazzy-{rosidl-{default,core}-generators,python-cmake-module,ament-package} \
        ros-jazzy-ament-cmake{,-ros,-include-directories,-gmock,-gtest,-pytest}
    # The wheels' CMake files name the include folders of the machine that built them.
    python_headers=$(python -c 'import sysconfig; print(sysconfig.get_path("include"))')
    numpy_headers=$(python -c 'import numpy; print(numpy.get_include())')
    find "$VIRTUAL_ENV/share" -name '*.cmake' -exec sed -i -E \
        -e "s#/opt/python/[^\";]*/numpy/_?core/include#$numpy_headers#g" \
        -e "s#/opt/python/[^\";]*/include/python[0-9.]+#$python_headers#g" {} +
fi

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
for package; do
    ! has "$package" || continue
    mkdir -p "$work/$package/msg"
    cd "$work/$package"
    python - "$package" <<'END'
import pathlib, sys
from hpttp_ros.messages.trackers import releases_of

transforms = {"TFMessage": "geometry_msgs/TransformStamped[] transforms"}
for name, text in (transforms if sys.argv[1] == "tf2_msgs" else releases_of(sys.argv[1])[0]).items():
    pathlib.Path(f"msg/{name}.msg").write_text(text)
END
    cat >package.xml <<END
<package format="3">
  <name>$package</name>
  <version>0.0.0</version>
  <description>The messages of $package that hpttp_ros reads</description>
  <maintainer email="nobody@example.com">nobody</maintainer>
  <license>Apache-2.0</license>
  <depend>geometry_msgs</depend>
  <member_of_group>rosidl_interface_packages</member_of_group>
</package>
END
    cat >CMakeLists.txt <<END
cmake_minimum_required(VERSION 3.16)
project($package)
find_package(ament_cmake REQUIRED)
find_package(rosidl_default_generators REQUIRED)
find_package(geometry_msgs REQUIRED)
# Python needs only the C type supports, and those for C++ take most of the time.
list(FILTER AMENT_EXTENSIONS_rosidl_generate_idl_interfaces EXCLUDE REGEX "_cpp:")
rosidl_generate_interfaces($package $(echo msg/*) DEPENDENCIES geometry_msgs std_msgs)
ament_package()
END
    {
        cmake -S . -B build -DCMAKE_PREFIX_PATH="$VIRTUAL_ENV" -DCMAKE_INSTALL_PREFIX="$prefix" \
            -DBUILD_TESTING=OFF && cmake --build build --parallel 2 --target install
    } >build.log 2>&1 || { cat build.log >&2; exit 1; }
done
