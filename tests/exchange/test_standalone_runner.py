from runtime.standalone.graph import Input, Node, Pipeline
from runtime.standalone.running import Job


def test_a_child_does_not_see_what_another_did_to_their_parents_object(tmp_path):
    codes = {
        "names": "def names():\n    return ['a']\n",
        "longer": "def longer(names):\n    names.append('b')\n    return names\n",
        "sizes": "import pandas as pd\n"
        "def sizes(names, longer):\n    return pd.DataFrame({'n': [len(names), len(longer)]})\n",
    }
    for name, code in codes.items():
        (tmp_path / f"{name}.py").write_text(code)
    names, longer = Input("names", "object"), Input("longer", "object")
    nodes = {
        "names": Node("names.py"),
        "longer": Node("longer.py", {"names": names}),
        "sizes": Node("sizes.py", {"names": names, "longer": longer}, saved=True),
    }
    table = Job(Pipeline(tmp_path, [], nodes, {}), spark=None).compute("sizes", {})
    assert table.arrow["n"].to_pylist() == [1, 2]
