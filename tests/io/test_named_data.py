"""The official layouts, with made-up rows, and downloads from a loopback server."""

import hashlib
import io
import runpy
import threading
import zipfile
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

import recfolio as rf
from helpers import ROOT
from recfolio.errors import Unavailable
from recfolio.io import download, named

LAYOUTS = {
    "ml-1m": {
        "ratings.dat": "1::10::5::978300760\n2::10::3::978300761\n",
        "movies.dat": "10::Café: Noir (1999)::Drama|War\n",
    },
    "ml-100k": {
        "u.data": "1\t10\t5\t978300760\n2\t10\t3\t978300761\n",
        "u.item": "10|Café: Noir (1999)|01-Jan-1999||url|0|1|1\n",
        "u.genre": "unknown|0\nDrama|1\nWar|2\n\n",
    },
    "hetrec-ml": {
        "user_ratedmovies.dat": "userID\tmovieID\trating\tdate_day\tdate_month\tdate_year\t"
        "date_hour\tdate_minute\tdate_second\r\n"
        "1\t10\t5\t31\t12\t2000\t22\t12\t40\r\n2\t10\t3\t31\t12\t2000\t22\t12\t41\r\n",
        "movies.dat": 'id\ttitle\timdbID\tspanishTitle\tyear\r\n10\tCafé: Noir\t01\t"x\t1999\r\n',
        "movie_genres.dat": "movieID\tgenre\r\n10\tDrama\r\n10\tWar\r\n",
        "movie_tags.dat": "movieID\ttagID\ttagWeight\r\n10\t1\t4\r\n10\t2\t2\r\n",
    },
}


def zipped(name, top=""):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for file, text in LAYOUTS[name].items():
            archive.writestr(zipfile.ZipInfo(top + file), text.encode("latin-1"))
    return buffer.getvalue()


def made_up(name, **entries):
    return replace(named.SOURCES[name], content="", details="", **entries)


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("RECFOLIO_DATA", str(tmp_path))
    for name in LAYOUTS:
        digest = hashlib.sha256(zipped(name)).hexdigest()
        monkeypatch.setitem(named.SOURCES, name, made_up(name, ratings=2, sha256=digest))
    return tmp_path


@pytest.mark.parametrize("name", LAYOUTS)
@pytest.mark.parametrize("top", ["", "top/"])
@pytest.mark.parametrize("unpacked", [False, True])
def test_official_layouts(folder, name, top, unpacked):
    archive = folder / named.SOURCES[name].archive.split("/")[1]
    if unpacked:
        zipfile.ZipFile(io.BytesIO(zipped(name, top))).extractall(archive.with_suffix(""))
    else:
        archive.write_bytes(zipped(name, top))
    dataset = rf.load(name)
    expected = [["1", "10", 5, 978300760], ["2", "10", 3, 978300761]]
    assert dataset.interactions.to_frame().values.tolist() == expected
    assert dataset.items.loc["10", ["name", "genres"]].tolist() == [
        "Café: Noir (1999)",
        "Drama|War",
    ]
    assert dataset.items.loc["10"].get("tags") == (6 if name == "hetrec-ml" else None)


PLAIN = {
    "movietweetings": (
        {
            "ratings.dat": "1::007::8::9\n1::7::7::9\n2::7::0::9\n",
            "movies.dat": "007::A (1)::B|C\n",
        },
        [["1", "007"]],
    ),
    "citeulike-a": ({"users.dat": "2 5 7\n1 2\n"}, [["0", "5"], ["0", "7"], ["1", "2"]]),
    "allrecipes": (
        {"train.tsv": "1\t2\t5\n", "validation.tsv": "1\t3\t3\n", "test.tsv": "2\t3\t4\n"},
        [["1", "2"], ["2", "3"]],
    ),
    "coat": ({"train.ascii": "5 0\n0 2\n", "test.ascii": "1 4\n0 5\n"}, [["0", "0"], ["0", "1"]]),
}


@pytest.mark.parametrize("name", PLAIN)
def test_each_dataset_knows_its_layout_and_what_a_like_is(folder, monkeypatch, name):
    files, likes = PLAIN[name]
    monkeypatch.setitem(named.SOURCES, name, made_up(name, ratings=3))
    (folder / name).mkdir()
    for file, text in files.items():
        with pytest.raises(Unavailable, match=f"downloads are off.*{file}"):
            rf.load(name)
        (folder / name / file).write_text(text)
    liked = rf.apply_filters(rf.load(name), [rf.Likes()], strict=False).interactions.to_frame()
    assert liked[["user", "item"]].values.tolist() == likes


def test_an_archive_is_found_in_the_folder_that_the_message_names(folder):
    (folder / "ml-1m").mkdir()
    (folder / "ml-1m" / "ml-1m.zip").write_bytes(zipped("ml-1m"))
    assert len(rf.load("ml-1m").interactions) == 2


def test_a_copy_with_the_wrong_number_of_ratings_is_refused(tmp_path, monkeypatch):
    monkeypatch.setenv("RECFOLIO_DATA", str(tmp_path))
    (tmp_path / "ml-1m.zip").write_bytes(zipped("ml-1m"))
    with pytest.raises(Unavailable, match="ml-1m at .* has 2 ratings, not 1,000,209"):
        rf.load("ml-1m")


@pytest.mark.parametrize(
    ("file", "old", "new", "cause"),
    [
        ("u.data", "\t3\t", "\t4\t", "ratings are different"),
        ("u.data", "2\t10", "3\t10", "ratings are different"),
        ("u.data", "761", "762", "details are different"),
        ("u.item", "0|1|1", "0|0|1", "details are different"),
    ],
)
def test_a_copy_is_checked_by_its_content(folder, monkeypatch, file, old, new, cause):
    zipfile.ZipFile(io.BytesIO(zipped("ml-100k"))).extractall(copy := folder / "ml-100k")
    source = named.SOURCES["ml-100k"]
    tables = source.read(lambda name: (copy / name).read_bytes())
    content, details = named.content_hashes(rf.load("ml-100k").interactions, *tables)
    monkeypatch.setitem(named.SOURCES, "ml-100k", replace(source, content=content, details=details))
    (copy / "u.data").write_text("".join(LAYOUTS["ml-100k"]["u.data"].splitlines(True)[::-1]))
    assert len(rf.load("ml-100k").interactions) == 2
    (copy / file).write_text(LAYOUTS["ml-100k"][file].replace(old, new), "latin-1")
    with pytest.raises(Unavailable, match=cause):
        rf.load("ml-100k")


def test_only_data_that_the_user_did_not_name_is_skipped(monkeypatch):
    for off in ("", "0", "false"):
        monkeypatch.setenv("RECFOLIO_STRICT", off)
        assert [one.name for one in rf.Page({}).datasets(["hetrec-ml"])] == ["sample"]
    with pytest.raises(Unavailable):
        rf.Page({"data": ["hetrec-ml"]}).datasets(["hetrec-ml"])
    monkeypatch.setenv("RECFOLIO_STRICT", "1")
    with pytest.raises(Unavailable):
        rf.Page({}).datasets(["hetrec-ml"])


def test_the_sample_ships_with_the_project():
    sample = rf.load("sample")
    assert sample.interactions.size() == {"users": 671, "items": 9066, "interactions": 100_004}
    assert sample.item_names(["1"]) == ["Toy Story (1995)"]


@pytest.fixture
def server(monkeypatch):
    class Handler(BaseHTTPRequestHandler):
        behaviour, requests, released = "serve", [], threading.Event()
        files = {}

        def do_GET(self):
            self.requests.append(self.path)
            if self.behaviour == "hang":
                self.released.wait(10)
                return
            body = zipped("ml-100k" if self.behaviour == "swap" else "ml-1m")
            body = self.files.get(self.path.rpartition("/")[2], body)
            is_busy = self.behaviour in (429, 503) and len(self.requests) == 1
            status = self.behaviour if is_busy else 404 if self.behaviour == "lack" else 200
            self.send_response(status)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            is_cut = self.behaviour == "cut" or (self.behaviour, len(self.requests)) == ("slip", 1)
            self.wfile.write(body[:50] if is_cut else body)

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as httpd:
        threading.Thread(target=httpd.serve_forever, args=[0.01], daemon=True).start()
        monkeypatch.setenv("RECFOLIO_MIRROR", f"http://127.0.0.1:{httpd.server_port}")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setenv("RECFOLIO_OFFLINE", "0")
        yield Handler
        Handler.released.set()
        httpd.shutdown()


@pytest.mark.parametrize("status", [429, 503])
def test_a_busy_server_is_asked_again(folder, server, status):
    server.behaviour = status
    assert len(rf.load("ml-1m").interactions) == len(server.requests) == 2


def test_a_dataset_is_downloaded_once(folder, server):
    assert len(rf.load("ml-1m").interactions) == len(rf.load("ml-1m").interactions) == 2
    assert server.requests == ["/movielens/ml-1m.zip"]
    assert [path.name for path in folder.iterdir()] == ["ml-1m.zip"]


def test_a_dataset_of_several_files_resumes_its_download(folder, server, monkeypatch):
    texts = {file: text.encode() for file, text in PLAIN["allrecipes"][0].items()}
    sums = {f"data/allrecipes/{k}": hashlib.sha256(v).hexdigest() for k, v in texts.items()}
    first = sums.pop("data/allrecipes/train.tsv")
    source = made_up("allrecipes", ratings=3, sha256=first, more_files=sums)
    monkeypatch.setitem(named.SOURCES, "allrecipes", source)
    server.files = texts | {"test.tsv": b"1\t1\t1\n"}
    with pytest.raises(Unavailable, match="checksum"):
        rf.load("allrecipes")
    server.files, server.requests[:] = texts, []
    assert len(rf.load("allrecipes").interactions) == 3
    assert server.requests == ["/data/allrecipes/test.tsv"]


def test_a_broken_transfer_is_tried_again_and_the_file_can_be_shared(folder, server):
    server.behaviour = "slip"
    assert len(rf.load("ml-1m").interactions) == len(server.requests) == 2
    (folder / "plain").touch()
    assert (folder / "ml-1m.zip").stat().st_mode == (folder / "plain").stat().st_mode


def test_published_splits_are_fetched_from_their_place(folder, server):
    fetch = runpy.run_path(str(ROOT / "scripts/check_baselines.py"))["fetch"]
    assert fetch("epinions", 3, "test") == fetch("epinions", 3, "test")
    assert server.requests == ["/data/epinions/splitting/3/test.tsv"]
    assert (folder / "anelli2022/epinions/3/test.tsv").is_file()


def test_a_read_only_data_folder_sends_downloads_to_the_cache(
    folder, server, monkeypatch, tmp_path_factory
):
    elsewhere = tmp_path_factory.mktemp("elsewhere")
    monkeypatch.setattr(download, "user_data_folder", lambda: elsewhere)
    monkeypatch.setattr(download.os, "access", lambda path, _: path != folder)
    assert len(rf.load("ml-1m").interactions) == 2
    assert (elsewhere / "ml-1m.zip").exists() and not list(folder.iterdir())


@pytest.mark.parametrize(
    ("behaviour", "cause"),
    [("lack", "404"), ("swap", "checksum"), ("cut", "broke off"), ("hang", "did not answer")],
)
def test_a_failed_download_leaves_no_file(folder, server, monkeypatch, behaviour, cause):
    server.behaviour = behaviour
    if behaviour == "hang":
        monkeypatch.setattr(download, "TIMEOUT_SECONDS", 0.2)
    with pytest.raises(Unavailable, match=f"ml-1m.*{cause}.*movielens/ml-1m.zip.*{folder.name}"):
        rf.load("ml-1m")
    assert not list(folder.iterdir())


def test_offline_attempts_no_connection(folder, server, monkeypatch):
    monkeypatch.setenv("RECFOLIO_OFFLINE", "1")
    with pytest.raises(Unavailable, match="downloads are off"):
        rf.load("ml-1m")
    assert not server.requests


def test_a_name_as_people_write_it_gets_a_suggestion():
    with pytest.raises(rf.RecfolioError, match="Did you mean 'lastfm'"):
        rf.load("last.fm")


@pytest.mark.long
@pytest.mark.parametrize("name", [name for name, one in named.SOURCES.items() if one.content])
def test_each_real_dataset_has_the_content_that_is_declared(real, name):
    assert len(real(name).interactions) == named.SOURCES[name].ratings
