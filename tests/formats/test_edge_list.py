import csv
import gzip

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ducklink.errors import InputError
from ducklink.formats.edge_list import EdgeListOptions, read_edge_list
from tests.shared_data import DATA, needs_data


def pairs(path, **options):
    ids, subjects, objects, _ = read_edge_list(path, EdgeListOptions(**options))
    return [(ids[one], ids[other]) for one, other in zip(subjects, objects, strict=True)]


@pytest.fixture
def read(tmp_path):
    def read_text(text, **options):
        (tmp_path / "edges.txt").write_bytes(text.encode())
        return pairs(tmp_path / "edges.txt", **options)

    return read_text


@pytest.mark.parametrize(
    "text",
    [
        "007 7\n7 1.0",
        "  007 \t 7 \r\n\r\n7     1.0\r\n",
        "007\t7\t\n7\t1.0\t\n",
        "\ufeffid_1,id_2\n007, 7\n,\n7,1.0\n",
        '"007";"7";0,5\n"7";"1.0";1,5\n',
        '# A graph, "small" one\n% more\n# FromNodeId\tToNodeId\n007\t7\n# between\n7\t1.0\n',
        ",Source,Target,Type\n0,007,7,Undirected\n1,7,1.0,Undirected\n",
        "subject,relation,object\n007,knows,7\n7,,1.0\n",
        "Our graph,\n,\nMarch,\nsource,target\n007,7\n7,1.0\n",
        "sep=;\r\nFrom;To\r\n007;7\r\n7;1.0\r\n",
        "u v weight\n007 7 1e-3\n7 1.0 2\n",
        "007 7 {'weight': 1, 'kind': 'a b'}\n7 1.0 {}\n",
    ],
)
def test_one_graph_in_many_layouts(read, text):
    assert read(text) == [("007", "7"), ("7", "1.0")]


@pytest.mark.parametrize(
    "text",
    ['New York,"Paris, Texas"\n', "New York\tParis, Texas\n", '"New York" "Paris, Texas"\n'],
)
def test_ids_may_hold_spaces_and_commas(read, text):
    assert read(text * 2) == [("New York", "Paris, Texas")] * 2


@pytest.mark.parametrize(
    ("text", "edges"),
    [
        ("ann bob\nbob cy\n", 2),
        ("ann bob\n", 1),
        ("from to\nann bob\nbob to\n", 2),
        ("person1,person2\nann,bob\n", 1),
        ("node1 node2\nnode3 node4\n", 2),
        ("paper,cites\nQ1,Q2\n", 1),
        ("1 2\nann bob\n", 2),
    ],
)
def test_a_header_is_told_from_an_edge(read, text, edges):
    assert len(read(text)) == edges


def test_a_first_line_that_could_be_either_needs_an_option(read):
    text = "person,friend\nann,bob\n"
    with pytest.raises(InputError, match=r"line 1: .*--header or --no-header"):
        read(text)
    assert read(text, header=True) == [("ann", "bob")]
    assert read(text, header=False) == [("person", "friend"), ("ann", "bob")]


def test_hashtags_are_not_lost_as_comments(read):
    text = "ann #ducks\n#ducks #geese\n"
    with pytest.raises(InputError, match="--no-comments"):
        read(text)
    assert read(text, comments=False) == [("ann", "#ducks"), ("#ducks", "#geese")]


def test_an_adjacency_list_keeps_nodes_without_neighbours(read):
    assert read("a b c\nd\n", adjacency=True) == [("a", "a"), ("a", "b"), ("a", "c"), ("d", "d")]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no edges"),
        ("source,target\n", "no edges"),
        ("# note\n\n1 2\n3\n", "line 4: An edge needs two"),
        ("1,2\n3,\n", "line 2: A node id is empty"),
        ("1 2 3\n2 1 3 4\n", "line 2: .*--adjacency"),
        ("ann knows bob\nann knows cy\n", "which columns"),
        ("ann knows bob\n", "which columns"),
        ('1,2\n2,3\n"3,4\n', "line 3: A quoted cell"),
        ("1 2\n" * 9000 + "3\n", "line 9001"),
    ],
    ids=lambda value: value[:20],
)
def test_broken_files_are_refused_with_their_line(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text)


IDS = st.text('ab0é東 ,;"', min_size=1, max_size=5).filter(lambda text: text == text.strip())


@settings(derandomize=True, deadline=None, max_examples=40)
@given(st.lists(st.tuples(IDS, IDS), min_size=1, max_size=8), st.sampled_from(",;\t"))
def test_whatever_the_csv_module_writes_is_read_back(tmp_path_factory, edges, delimiter):
    path = tmp_path_factory.mktemp("edges") / "edges.csv.gz"
    with gzip.open(path, "wt", encoding="utf-8", newline="") as out:
        csv.writer(out, delimiter=delimiter).writerows([("source", "target"), *edges])
    assert pairs(path) == edges


@needs_data
def test_a_published_graph_has_its_published_size():
    edges = read_edge_list(DATA / "graphs" / "github" / "edges.csv.gz")
    assert (len(edges.ids), len(edges.subjects)) == (37_700, 289_003)
