"""Files as people have them."""

import gzip
import zipfile

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import recfolio as rf
from recfolio.io import limits

IDS = ["007", "7", "NA", "null", "1e3", "Zoë", "=1+1", "<b>", "$x_1$", "50%", "10", "1.0"]
AWKWARD = ["a b", "a,b", "a;b", 'say "hi"']
HEADERS = [
    ["user", "item", "rating", "timestamp"],
    ["userId", "movieId", "Rating", "Time"],
    ["USER_ID", "Item ID", "STARS", "date"],
    ["user_id:token", "item_id:token", "rating:float", "timestamp:float"],
]


def write_in_some_dialect(table, path, random):
    def pick(*options):
        return options[random.integers(len(options))]

    table, kind = (
        table.sample(frac=1, random_state=random),
        pick(*["text"] * 6, "parquet", "xlsx", "jsonl"),
    )
    dates = pd.to_datetime(table["time"], unit="s")
    table["time"] = pick(
        table["time"], table["time"] * 1000, dates.dt.strftime("%Y-%m-%dT%H:%M:%S")
    )
    table.columns = pick(*HEADERS)
    if headed := kind in ("parquet", "jsonl") or pick(True, True, False):
        table = table.assign(**pick({}, {"comment": "fine, really"}))
        table = table[random.permutation(table.columns)]
    if kind == "parquet":
        table.to_parquet(path, index=False)
    elif kind == "jsonl":
        table.to_json(path, orient="records", lines=True)
    elif kind == "xlsx":
        with pd.ExcelWriter(path, engine="openpyxl") as book:
            table.to_excel(book, index=False, header=headed, startrow=pick(0, 2))
            for cell in (cell for row in book.book.active for cell in row if cell.data_type == "f"):
                cell.data_type = "s"
    else:
        separator = pick(",", "\t", ";", "|", " ", "::")
        decimal = pick(".", ",") if separator in ";\t" else "."
        text = table.to_csv(
            sep=separator.replace("::", "\1"), decimal=decimal, index=False, header=headed
        )
        lines = text.replace("\1", "::").splitlines()
        lines.insert(random.integers(len(lines)), "")
        if headed:
            lines = pick([], ["Ratings, as exported", ""]) + lines
        encoding = pick("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "latin-1")
        path.write_bytes((pick("\n", "\r\n", "\r").join(lines) + pick("", "\n\n")).encode(encoding))
    raw, packing = path.read_bytes(), pick(None, None, "gzip", "zip")
    if packing == "gzip":
        path.write_bytes(gzip.compress(raw))
    elif packing == "zip":
        with zipfile.ZipFile(path, "w") as archive:
            archive.writestr("export/data", raw)
            archive.writestr("__MACOSX/export/._data", b"")


@pytest.mark.parametrize("seed", range(120))
def test_one_table_in_many_dialects_reads_back_the_same(seed, tmp_path):
    random, ids = np.random.default_rng(seed), IDS + AWKWARD * (seed % 2)
    table = pd.DataFrame(random.choice(ids, (60, 2)), columns=["user", "item"]).drop_duplicates()
    table["rating"] = random.integers(1, 11, len(table)) / 2
    table["time"] = random.integers(9 * 10**8, 17 * 10**8, len(table))
    write_in_some_dialect(table, tmp_path / "data.xlsx", random)  # the name says nothing

    read = rf.load(tmp_path / "data.xlsx")
    assert read.feedback == "stars"
    assert read.interactions.to_frame().values.tolist() == sorted(table.values.tolist())


@pytest.fixture
def load(tmp_path):
    def load(content, **parameters):
        path = tmp_path / "mine.csv"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return rf.load(path, **parameters)

    return load


def rows(dataset):
    return dataset.interactions.to_frame().values.tolist()


@pytest.mark.parametrize(
    ("content", "parameters"),
    [
        ("u,a,4.5\nv,b,2\n", {}),
        ("u , a , 4.5\n,,\n  \nv, b, 2\n", {}),
        ("u a 4,5\nv   b 2\n", {}),
        ('u,a,"4,5"\nv,b,2', {}),
        ("My ratings\n\nu,a,4.5,\nv,b,2,\n", {}),
        (",user,item,rating\n0,u,a,4.5\n1,v,b,2\n", {}),
        ("sep=;\nuser;item;rating\nu;a;4,5\nuser;item;rating\nv;b;2\n", {}),
        ('user,item,rating,review\nu,a,4.5,"one\ntwo"\nv,b,2\n', {}),
        ("user_name,user_id,title,movie_id,rating\nx,u,A,a,4.5\ny,v,B,b,2\n", {}),
        (
            "n,was,wer\n4.5,a,u\n2,b,v",
            {"user_column": "Wer", "item_column": "was", "rating_column": "n"},
        ),
        ("user,item,rating\n----,----,------\nu,a,4.5\nv,b,2\n", {}),
        ('{"columns": ["user", "item", "stars"], "data": [["u", "a", 4.5], ["v", "b", 2]]}', {}),
        ("4.5,a,u\n2,b,v", {"user_column": 3, "item_column": 2}),
        (
            '[{"user": "u", "item": "a", "rating": 4.5}, {"item": "b", "user": "v", "rating": 2}]',
            {},
        ),
    ],
)
def test_ordinary_variants(load, content, parameters):
    assert rows(load(content, **parameters)) == [["u", "a", 4.5], ["v", "b", 2]]


def test_stray_quotes_in_a_tab_separated_file_are_text(load):
    assert [row[1] for row in rows(load('u\t"Weird Al" Y\nv\t12" Mix\n'))] == [
        '"Weird Al" Y',
        '12" Mix',
    ]


@pytest.mark.parametrize(
    ("header", "values", "feedback"),
    [
        ("user,item,rating", [1, 4, 5, 3], "stars"),
        ("user,item,plays", [1, 2, 3, 1], "counts"),
        ("", [1, 250, 13, 4000], "counts"),
        ("user,item,rating", [1, 1, 1, 1], "likes"),
        ("user,item,liked", ["yes", "no", "TRUE", "1"], "likes"),
        ("", [10**9 + at for at in range(4)], "likes"),
    ],
)
def test_kinds_of_feedback_are_told_apart(load, header, values, feedback):
    dataset = load("\n".join([header, *(f"u,i{at},{value}" for at, value in enumerate(values))]))
    assert dataset.feedback == feedback
    assert len(dataset.interactions) == 4 - values.count("no")


def test_a_repeated_pair_counts_once_by_its_latest_value(load):
    dataset = load("user,item,rating,time\nu,a,2,20\nu,a,5,10\nv,a,4,5\n")
    assert rows(dataset) == [["u", "a", 2, 20], ["v", "a", 4, 5]]
    assert "1 repeated pair" in " ".join(dataset.notes)


def test_counts_with_thousands_marks(load):
    assert [row[2] for row in rows(load('user,item,plays\nu,a,"1,234"\nu,b,56\n'))] == [1234, 56]


@pytest.mark.parametrize("time", ["37227", "20011202", "2001-12-02", "2 Dec 2001", "1007251200000"])
def test_ways_to_write_a_day(load, time):
    assert load(f"user,item,date\nu,a,{time}\n").interactions.times.tolist() == [1_007_251_200]


def test_the_remedies_work(load):
    assert load("user,item,rating\nu,a,9\nv,a,3\n", min_rating=7).feedback == "stars"
    dated = "user,item,date\nu,a,01/02/1970\n"
    assert load(dated, date_format="%d/%m/%Y").interactions.times.tolist() == [31 * 86400]
    assert load(dated + "v,a,13/02/1970\n").interactions.times[0] == 31 * 86400
    assert load(dated, time_column="none").interactions.times is None
    assert load("user,item,note\nu,a,1\nv,a,5\n", feedback="likes").feedback == "likes"


MANY = "".join(f"u{at % 7},i{at},4\n" for at in range(400))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "empty"),
        ("user,item\n", "no rows"),
        ("ann\nbo\n", "line 1: only one column"),
        ("user,item,rating\nu,a,4\nv,a,9\n", "line 3.*'9'.*min_rating"),
        ("u,a,1\nv,a,1\nw,a,1\nx,a,4\n", "ratings or counts.*feedback"),
        ("user,item,rating\nu,a,4\n\nv,a,good\n", "line 4.*'good'.*not a number"),
        ('user,item,rating,text\nu,a,4,"x\ny"\nv,a,,z\n', "line 4.*empty cell"),
        ("user,item,rating\nu,,4\n", "line 2.*needs its item"),
        ("user,item,rating\nu,a,4,5\nv,a,3\n", "line 2.*more fields"),
        (MANY + "u,a,4,5\n", "line 401.*more fields"),
        (MANY + "u,a,4,5,6,7\n", "line 401.*too many"),
        (MANY + "u,a,55\n", "line 401.*'55'"),
        ('user,item\nu,"a\nv,b\n', "line 2.*quotation mark"),
        ('user,item\nu,"a\nv,b"\n', "line 2.*line break"),
        ("who,what\nu1,i1\nu2,i1\n", "cannot tell which column holds the user.*user_column"),
        ("user,artist,track\nu,a,t\n", "'artist' and 'track'.*item_column"),
        ("user,item,note\nu,a,1\nv,a,5\n", "'note' may hold the ratings"),
        ("u,a,4,2\nv,a,3,5\n", "column 3 or column 4"),
        ("".join(f"u{at % 5},{at % 4 + 1},{at * 37}\n" for at in range(50)), "do not look like"),
        ("".join(f"{at},{at % 9 + 20},{at * 3}\n" for at in range(50)), "do not look like"),
        ("user,item,date\nu,a,01/02/2024\n", "line 2.*day first or month first"),
        ("user,item,date\nu,a,2024-01-02\nv,a,soon\n", "line 3.*'soon'"),
        ('{"user": "u", "item": "a"}\n{"user": \n', "line 2: not valid JSON"),
        ("\ufeffé,ü\nö,ä\n".encode() + b"\xff,a\n", "marked as utf-8.*encoding"),
        (gzip.compress(MANY.encode())[:-20], "damaged"),
        (b"PK\x03\x04 and no more", "damaged"),
        ("{'user': 'u', 'item': 'a'}\n", "line 1: not valid JSON"),
        ("INSERT INTO likes VALUES (1,7);\n", "statements for a database"),
        (b"PAR1 and no more", "damaged"),
        (b"\x89PNG\r\n\x1a\n\0 and so on", "not text"),
    ],
    ids=lambda value: repr(value[-28:]),
)
def test_ambiguous_and_broken_files_get_a_message(load, content, message):
    with pytest.raises(rf.RecfolioError, match=f"mine.csv.*{message}"):
        load(content)


def test_size_limits_apply_to_the_unpacked_data(load, monkeypatch, tmp_path):
    monkeypatch.setattr(limits, "MAX_BYTES", 2000)
    with zipfile.ZipFile(tmp_path / "packed", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("data.csv", "u,a\n" * 1000)
    for content in (MANY, gzip.compress(b"u,a\n" * 1000), (tmp_path / "packed").read_bytes()):
        with pytest.raises(rf.RecfolioError, match="beyond the limit"):
            load(content)
    monkeypatch.setattr(limits, "MAX_ROWS", 3)
    with pytest.raises(rf.RecfolioError, match="3 rows"):
        load("u,a\n" * 4)


def test_data_from_python():
    frame = pd.DataFrame({"Item": [7.0, 8.0], "user": [1, 1], "rating": [5, 3]})
    assert (
        rows(rf.load(frame))
        == rows(rf.load(frame.set_index("user")))
        == [["1", "7", 5], ["1", "8", 3]]
    )
    matrix = sparse.coo_array(([1, 1, 0, 1], ([0, 0, 1, 1], [2, 2, 0, 1])))
    assert rows(rf.load(matrix)) == [["0", "2", 1], ["1", "1", 1]]
    with pytest.raises(rf.RecfolioError, match="row 2.*needs its user"):
        rf.load(pd.DataFrame({"user": ["u", None], "item": ["a", "b"]}))


@pytest.mark.parametrize(
    "content", ["007::Bond (1962)::Action|Spy\n", "genres,title,movieId\nSpy,Bond (1962),007\n"]
)
def test_an_items_file_gives_names(load, tmp_path, content):
    (tmp_path / "items").write_text(content)
    dataset = load("u,007\nu,7\n", items_file=tmp_path / "items")
    assert dataset.item_names(["007", "7"]) == ["Bond (1962)", "7"]


def test_a_file_never_passes_for_the_papers_data(tmp_path):
    (tmp_path / "lastfm.csv").write_text("u,a\n")
    assert rf.load(tmp_path / "lastfm.csv").name == "lastfm-file"
