"""What each release documented and stored still works. tests/released has a folder for each."""

import shutil
from decimal import Decimal

import pytest
from avro_model import decimal, record, records_of, written
from conftest import BUILD, ROOT, SANITIZED, parse_csv
from test_docs import BLOCK, examples

RELEASES = sorted((ROOT / "tests" / "released").iterdir())
each_release = pytest.mark.parametrize("release", RELEASES, ids=lambda path: path.name)


@each_release
def test_the_examples_of_its_manual(tenon, release):
    top = tenon.folder
    for number, block in enumerate(BLOCK.findall((release / "examples.md").read_text())):
        tenon.folder = shutil.copytree(ROOT / "examples" / "data", top / str(number))
        for command, expected in examples(block):
            result = tenon.shell(command, status=None)
            assert result.out + result.err == expected, command


@each_release
def test_its_outputs_hold_the_same_rows(tenon, release):
    header, *rows = parse_csv((release / "outputs" / "t.csv").read_text())
    for output in (release / "outputs").iterdir():
        text = f"SELECT {', '.join(header)} FROM t ORDER BY id"
        assert tenon("sql", "-t", f"t={output}", text).rows == rows, output.name


@each_release
@pytest.mark.skipif(SANITIZED, reason="the program would need the sanitizer's flags")
def test_a_header_that_it_generated(tenon, release):
    line = record("Line", sku="string", quantity="int", price=decimal(6, 1))
    order = record("Order", customer_id="int", lines={"type": "array", "items": line})
    lines = [{"sku": "a", "quantity": 3, "price": Decimal("1.5")}]
    customer = {"id": 7, "name": "Ann", "city": "Ulm"}
    customers = written(record("Customer", id="long", name="string", city="string"), [customer])
    tenon.write({"c.avro": customers, "order.h": (release / "order.h.txt").read_text()})
    tenon.write({"o.avro": written(order, [{"customer_id": 7, "lines": lines}])})
    tenon.shell(f"""cc -I. -I{ROOT}/include {ROOT}/examples/avro_inputs.c -L{BUILD} -ltenon -o old
                    LD_LIBRARY_PATH={BUILD} ./old c.avro o.avro out""")
    spending = records_of((tenon.folder / "out" / "part-r-00000.avro").read_bytes())
    assert spending == [{"customer": customer, "orders": 1, "spent": Decimal("4.50")}]
