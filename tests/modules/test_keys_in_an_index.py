"""An unnamed index of whole numbers is a column if it holds keys, and left out if it holds row numbers."""

from tests.modules.harness import node, python

SET_UP = """
import copy, pickle, warnings
import numpy as np
import pandas as pd
from sklearn.model_selection import train_test_split
from runtime.tables.from_pandas import from_pandas

warnings.simplefilter("ignore")
d = pd.DataFrame({"y": [2014, 2013, 2014, 2015], "v": [1, 2, None, 4], "k": list("abab"), "l": [[1, 2], [3], [], [4]]})
n, Y = d[["v"]], d.y.values
g = n.groupby(Y).sum()

def setidx(labels):
    frame = n.copy()
    frame.index = labels
    return frame

def enlarge(frame, label):
    frame = frame.copy()
    frame.loc[label] = 1
    return frame
"""
KEYS = """
g
n.groupby(list(Y)).mean()
n.groupby(lambda i: i // 2).sum()
n.groupby(n.index // 2).sum()
n.groupby(d.y + d.index).sum()
n.groupby({0: 5, 1: 5, 2: 6, 3: 6}).sum()
n.groupby(Y).agg(["min", "max"])
n.groupby(Y).agg(m=("v", "max"))
n.groupby(Y).describe()
n.groupby(Y).size().to_frame("n")
n.groupby(Y).apply(lambda p: p.sum())
n.groupby(Y).apply(lambda p: pd.Series({"a": 1}))
n.groupby(Y).quantile(0.5)
n.groupby(Y).v.agg(lambda s: s.max()).to_frame()
n.groupby(Y).first()
n.groupby(Y).ohlc()
n.groupby(pd.array(Y, "Int64")).sum()
n.groupby(pd.Categorical(Y)).sum()
n.groupby([Y, d.k]).sum().unstack()
n.groupby([Y, d.k]).sum().droplevel(1)
n.groupby([Y, d.k]).sum().xs("a", level=1)
n.groupby([Y, d.k]).sum().reset_index("k")
n.groupby([Y, d.k]).sum().groupby(level=0).sum()
g.groupby(level=0).sum()
d.pivot_table(index=Y, values="v")
d.pivot_table(index=Y, columns="k", values="v")
g[g.v > 1]
g[g.v > 100]
g.sort_values("v")
g.sort_index(ascending=False)
g.head(1)
g.copy()
copy.deepcopy(g)
g.assign(w=1).round().fillna(0).astype(float)
g + g.head(1)
g / g.sum()
g.join(g.head(1), rsuffix="r")
g.head(1).join(g, how="outer", rsuffix="r")
g.head(2).join(g.tail(2), how="inner", rsuffix="r")
g.merge(g.tail(2), left_index=True, right_index=True)
g.head(2).merge(g.tail(2), left_index=True, right_index=True, how="outer")
pd.concat([g, g])
pd.concat([g.head(2), g.tail(2)], axis=1)
pd.DataFrame({"a": g.v, "b": g.v.head(1)})
pd.DataFrame({"a": g.v.tail(2), "b": g.v.head(2)})
g.reindex([2012, 2013])
g.reindex(range(2010, 2016), fill_value=0)
g.drop(2013)
g.loc[[2014]]
g.T.T
g.dropna().cumsum().diff().rolling(1).mean()
g.rename(index={2013: 13})
g.set_axis(g.index + 1)
g.set_axis(g.index.astype("int32"))
g.set_axis(g.index.map(lambda y: y - 1))
g.nlargest(2, "v")
enlarge(g, 2020)
pd.Series(Y).value_counts().to_frame()
pd.Series(Y).value_counts().sort_index().to_frame()
n.set_index(Y)
n.set_index([Y])
n.set_index(d.y + d.index)
setidx(Y)
setidx(list(Y))
n.set_axis(Y)
pd.DataFrame({"v": [1, 2]}, index=[2013, 2014])
pd.DataFrame({"v": [1, 2]}, index=range(2013, 2015))
pd.DataFrame({"v": [1, 2]}, index=pd.Index([2013, 2014]))
pd.DataFrame([[1], [2]], np.array([2013, 2014]))
pd.DataFrame({"v": {2013: 1, 2014: 2}})
pd.DataFrame.from_dict({2013: [1], 2014: [2]}, orient="index")
pd.DataFrame.from_dict({2013: {"a": 1}, 2014: {"a": 2}}, orient="index")
pd.DataFrame({2013: [1], 2014: [2]}).T
pd.DataFrame([[1, 2]], columns=[2013, 2014]).T
pd.Series({2013: 1}).to_frame()
pd.Series([1], index=[2013]).to_frame()
""".strip().splitlines()
ROW_NUMBERS = """
d[d.v > 1]
d.sort_values("v")
d.sample(2)
d.dropna()
d.iloc[2:]
d.loc[[3, 1]]
d.drop_duplicates("k", keep="last")
pd.concat([d, d[d.v > 1]])
d.explode("l")
d.explode("l").groupby(level=0).first()
d.explode("l").pipe(lambda e: e.groupby(e.index).first())
d.groupby(Y).head(1)
d.groupby(Y).tail(1)
n.groupby(Y).transform("sum")
n.groupby(Y).cumsum()
d.groupby(Y).filter(lambda p: len(p) > 1)
d.groupby(Y, group_keys=False).apply(lambda p: p.tail(1))
d.groupby("y", group_keys=False).apply(lambda p: p.sort_values("v"))
d.groupby("y", as_index=False).v.sum()
d.groupby("y", as_index=False).apply(lambda p: pd.Series({"a": 1}))
d.groupby(Y).nth(0)
d.groupby(Y).sample(1)
d.loc[d.dropna().groupby("y").v.idxmax()]
g.reset_index()
g.reset_index(drop=True)
d.merge(g, left_on="y", right_index=True)
g.merge(d, right_on="y", left_index=True)
d.join(g, on="y", rsuffix="r")
d.assign(m=d.y.map(g.v))
d.melt("y", "v")
pd.DataFrame([r for _, r in d[d.v > 1].iterrows()])
d[d.v > 1].apply(lambda r: r, axis=1)
d[d.v > 1].apply(lambda r: [1, 2], axis=1, result_type="expand")
d[d.v > 1].l.apply(pd.Series)
d[d.v > 1].k.str.extract("(a)")
d[d.v > 1].k.str.split("a", expand=True)
pd.get_dummies(d[d.v > 1][["k"]])
pd.DataFrame({"a": 1}, index=[0])
pd.concat([pd.DataFrame({"a": 1}, index=[0])] * 2)
pd.concat([pd.DataFrame({"a": 1}, index=[i]) for i in range(3)])
pd.DataFrame({"a": [1, 2]}, index=d[d.v > 1].index)
pd.DataFrame({"a": d[d.v > 1].v})
pd.DataFrame(d.to_dict())
train_test_split(d, random_state=1)[0]
setidx(range(4))
setidx(d.index + 1)
enlarge(n, 9)
enlarge(n.head(0), 3)
d[d.v > 1].reindex(range(4))
d[d.v > 1].T.T
d.set_index(d.index[::-1])
d[d.v > 1].set_index("k", append=True).reset_index("k")
d.head(0)
""".strip().splitlines()


def with_an_index_column(module, cases):
    body = (
        f"return pd.DataFrame([c for c in {cases!r} if 'index' in from_pandas(eval(c).iloc[:, :0], {{}}).column_names])"
    )
    return module.run(node(body, SET_UP), save=True).saved["0"].to_pylist()


def test_keys_become_a_column(module):
    assert with_an_index_column(module, KEYS) == KEYS


def test_row_numbers_are_left_out(module):
    assert with_an_index_column(module, [*ROW_NUMBERS, "g"]) == ["g"]


def test_the_years_of_a_grouping_are_saved(module):
    job = module.run(node("return d.groupby(d.y.values).sum()[['v']]", SET_UP), save=True)
    assert job.saved.to_pydict() == {"index": [2013, 2014, 2015], "v": [2.0, 1.0, 4.0]}


def test_keys_outlast_an_object_edge(module):
    parent = python("parent", "def parent(): return {'sums': g}", SET_UP)
    job = module.run(parent, node("return t['sums']", t="parent:object"))
    assert job.preview.column_names == ["index", "v"]


def test_code_sees_an_ordinary_index(module):
    body = """
        again = pickle.loads(pickle.dumps(g))
        pd.testing.assert_frame_equal(g, again)
        return repr(g.index), type(again.index) is pd.Index, list(g.stack().reset_index().columns)
    """
    assert module.run(node(body, SET_UP)).text == repr(
        ("Index([2013, 2014, 2015], dtype='int64')", True, ["level_0", "level_1", 0])
    )
