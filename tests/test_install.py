"""Programs built against an installed copy."""

import shutil
import subprocess

import pytest
from conftest import BUILD, ROOT, SANITIZED

pytestmark = pytest.mark.skipif(SANITIZED, reason="a sanitized library needs a sanitized program")

CMAKE_PROJECT = """
cmake_minimum_required(VERSION 3.20)
project(user CXX)
find_package(tenon 0.1 REQUIRED)
add_executable(amounts amounts.cpp)
target_compile_options(amounts PRIVATE -std=c++11 -Wall -Wextra -Wpedantic -Werror)
target_link_libraries(amounts PRIVATE tenon::tenon)
"""

CXX_PROGRAM = """
#include <tenon_avro.h>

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


def install_this_build(tenon):
    tenon.program(["cmake", "--install", BUILD, "--prefix", "first"])


def install_a_clone_and_delete_it(tenon):
    """Unoptimised, to be quick."""
    left_out = shutil.ignore_patterns(".*", "build", "build-*", "target", "__pycache__")
    shutil.copytree(ROOT, tenon.folder / "clone", ignore=left_out)
    flags = "-DCMAKE_BUILD_TYPE=None -DBUILD_TESTING=OFF"
    script = f"""unset MAKEFLAGS TENON_BUILD
        make -C clone install PREFIX="$PWD/first" CMAKE_FLAGS='{flags}'
        rm -r clone"""
    subprocess.run(["bash", "-ec", script], cwd=tenon.folder, check=True)  # with no time limit


@pytest.mark.parametrize(
    "install",
    [install_this_build, pytest.param(install_a_clone_and_delete_it, marks=pytest.mark.package)],
)
def test_an_installed_copy_serves_pkg_config_cmake_and_the_shell(tenon, install):
    install(tenon)
    tenon.shell("mv first prefix")  # as a tarball's is moved
    shutil.copy(ROOT / "examples" / "salaries.c", tenon.folder)
    tenon.write({"e.csv": "1,a,b,c,d\n", "s.csv": "1,20\n1,22\n"})

    tenon.shell("""export PKG_CONFIG_PATH=$(dirname $(find $PWD/prefix -name tenon.pc))
        strict='-std=c11 -Wall -Wextra -Wpedantic -Werror'
        cc $strict salaries.c $(pkg-config --cflags --libs tenon) -o shared
        cc -static salaries.c $(pkg-config --static --cflags --libs tenon) -o static
        test "tenon $(pkg-config --modversion tenon)" = "$(prefix/bin/tenon --version)"
        gzip -k s.csv""")
    assert "NEEDED" not in tenon.shell("readelf --dynamic static").out
    for program in ("shared", "static"):
        tenon.program([f"./{program}", "e.csv", "s.csv.gz", f"{program}-out"])
        assert tenon.read(f"{program}-out/part-r-00000") == "a\tb\tc\td\t42\n"

    tenon.write({"user/CMakeLists.txt": CMAKE_PROJECT, "user/amounts.cpp": CXX_PROGRAM})
    tenon.shell('cmake -S user -B user/build -DCMAKE_PREFIX_PATH="$PWD/prefix"')
    tenon.shell("cmake --build user/build")
    assert tenon.program(["user/build/amounts"]).out == "20\n22\n"

    joined = tenon.shell("prefix/bin/tenon join s.csv e.csv --no-header --on c1 --how semi")
    assert joined.out == "c1,c2\n1,20\n1,22\n"
