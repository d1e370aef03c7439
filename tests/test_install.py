"""Programs built against an installed copy, whose sources are gone."""

import shutil
import subprocess

import pytest
from conftest import ROOT, SANITIZED

pytestmark = pytest.mark.skipif(SANITIZED, reason="it makes a build of its own")

CMAKE_PROJECT = """
cmake_minimum_required(VERSION 3.20)
project(user CXX)
find_package(tenon 0.1 REQUIRED)
add_executable(amounts amounts.cpp)
target_compile_options(amounts PRIVATE -std=c++11 -Wall -Wextra -Wpedantic -Werror)
target_link_libraries(amounts PRIVATE tenon::tenon)
"""

CXX_PROGRAM = """
#include <tenon.h>

int main() {
    const char *const read[] = {"header=false", nullptr};
    tn_input input = {};
    input.path = "s.csv";
    input.read = read;
    input.map = [](tn_task *task, const tn_record *row) {
        TN_TRY(tn_emit(task, tn_field(row, 1), TN_NOTHING));
        return TN_OK;
    };
    tn_destination output = {};
    output.file = "-";
    tn_job *job = tn_job_new(nullptr);
    tn_job_add_input(job, &input);
    tn_job_set_output(job, &output);
    tn_status status = tn_job_run(job);
    tn_job_free(job);
    return status;
}
"""


def install(tenon):
    """Unoptimised, to be quick. The prefix is then moved, as a tarball's is."""
    left_out = shutil.ignore_patterns(".*", "build", "build-*", "__pycache__")
    shutil.copytree(ROOT, tenon.folder / "clone", ignore=left_out)
    flags = "-DCMAKE_BUILD_TYPE=None -DBUILD_TESTING=OFF -DCMAKE_INSTALL_LIBDIR=lib"
    script = f"""unset MAKEFLAGS TENON_BUILD
        make -C clone install PREFIX="$PWD/first" CMAKE_FLAGS='{flags}'
        cp clone/examples/salaries.c .
        rm -r clone
        mv first prefix"""
    subprocess.run(["bash", "-ec", script], cwd=tenon.folder, check=True)  # with no time limit


def test_an_installed_copy_serves_pkg_config_cmake_and_the_shell(tenon):
    install(tenon)
    tenon.write({"e.csv": "1,a,b,c,d\n", "s.csv": "1,20\n1,22\n"})

    tenon.shell("""export PKG_CONFIG_PATH=$PWD/prefix/lib/pkgconfig
        strict='-std=c11 -Wall -Wextra -Wpedantic -Werror'
        cc $strict salaries.c $(pkg-config --cflags --libs tenon) -o shared
        flags=$(pkg-config --static --cflags --libs tenon)
        cc salaries.c ${flags/ -ltenon/ -l:libtenon.a} -o static""")
    assert "libtenon" not in tenon.shell("readelf --dynamic static").out
    for program in ("shared", "static"):
        tenon.program([f"./{program}", "e.csv", "s.csv", f"{program}-out"])
        assert tenon.read(f"{program}-out/part-r-00000") == "a\tb\tc\td\t42\n"

    tenon.write({"user/CMakeLists.txt": CMAKE_PROJECT, "user/amounts.cpp": CXX_PROGRAM})
    tenon.shell('cmake -S user -B user/build -DCMAKE_PREFIX_PATH="$PWD/prefix"')
    tenon.shell("cmake --build user/build")
    assert tenon.program(["user/build/amounts"]).out == "20\n22\n"

    joined = tenon.shell("prefix/bin/tenon join s.csv e.csv --no-header --on c1 --how semi")
    assert joined.out == "c1,c2\n1,20\n1,22\n"
