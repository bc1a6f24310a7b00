import pytest

from runtime.standalone import storage
from runtime.standalone.graph import Input, Node, Pipeline
from runtime.standalone.running import Job


def job(folder, codes, nodes):
    for name, code in codes.items():
        (folder / f"{name}.py").write_text(code)
    return Job(Pipeline(folder, [], nodes, {}), spark=None)


def test_a_child_does_not_see_what_another_did_to_their_parents_object(tmp_path):
    codes = {
        "names": "def names():\n    return ['a']\n",
        "longer": "def longer(names):\n    names.append('b')\n    return names\n",
        "sizes": "import pandas as pd\n"
        "def sizes(names, longer):\n    return pd.DataFrame({'n': [len(names), len(longer)]})\n",
    }
    names, longer = Input("names", "object"), Input("longer", "object")
    nodes = {
        "names": Node("names.py"),
        "longer": Node("longer.py", {"names": names}),
        "sizes": Node("sizes.py", {"names": names, "longer": longer}, saved=True),
    }
    assert job(tmp_path, codes, nodes).compute("sizes", {})["sizes"].arrow["n"].to_pylist() == [1, 2]


def test_a_child_gets_neither_the_settings_nor_the_seed_of_its_parent(tmp_path):
    codes = {
        "parent": "import decimal, random\ndef parent():\n    decimal.getcontext().prec = 2\n    random.seed(1)\n",
        "child": "import decimal, random, pandas as pd\ndef child(parent):\n"
        "    seeded = random.random() == random.Random(1).random()\n"
        "    return pd.DataFrame({'sum': [str(decimal.Decimal(1000) + 1)], 'seeded': [seeded]})\n",
    }
    nodes = {"parent": Node("parent.py"), "child": Node("child.py", {"parent": Input("parent")}, saved=True)}
    made = job(tmp_path, codes, nodes).compute("child", {})
    assert made["child"].arrow.to_pylist() == [{"sum": "1001", "seeded": False}]


def test_outputs_are_put_back_if_one_cannot_be_replaced(tmp_path):
    paths = [tmp_path / name for name in ("old", "absent", "last")]
    for path in (paths[0], paths[2]):
        path.write_text("earlier")
    with pytest.raises(FileNotFoundError), storage.replacing(paths) as folders:
        folders[2].rmdir()
    assert {file.name: file.read_text() for file in tmp_path.iterdir()} == {"old": "earlier", "last": "earlier"}
