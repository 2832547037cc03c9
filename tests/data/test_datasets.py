import hashlib
import threading
import zipfile
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest

from rankcf import RankCFError, read_ratings
from rankcf.data import datasets


@pytest.fixture
def server(tmp_path, monkeypatch):
    """A loopback server that offers a tiny ml-100k.zip."""
    with zipfile.ZipFile(tmp_path / "ml-100k.zip", "w") as archive:
        archive.writestr("ml-100k/u.data", "1\t2\t3\t881250949\n")
        archive.writestr("ml-100k/u.item", "2|A Film (1999)|\n")
    served = HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path))
    threading.Thread(target=served.serve_forever, args=(0.01,), daemon=True).start()
    monkeypatch.delenv("RANKCF_DATA", raising=False)
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    monkeypatch.setenv("RANKCF_MOVIELENS_URL", f"http://127.0.0.1:{served.server_port}")
    yield served
    served.shutdown()
    served.server_close()


def test_a_download_happens_on_request_and_once(server, tmp_path, monkeypatch):
    md5 = hashlib.md5((tmp_path / "ml-100k.zip").read_bytes()).hexdigest()
    monkeypatch.setitem(datasets.KNOWN, "ml-100k", datasets.KNOWN["ml-100k"]._replace(md5=md5))
    with pytest.raises(RankCFError, match="rankcf datasets --download ml-100k"):
        read_ratings("ml-100k")
    assert read_ratings("ml-100k", download=True).title(2) == "A Film (1999)"
    (tmp_path / "ml-100k.zip").unlink()
    assert len(read_ratings("ml-100k")) == 1


def test_a_wrong_checksum_keeps_nothing(server):
    with pytest.raises(RankCFError, match="checksum is wrong"):
        datasets.fetch("ml-100k")
    assert datasets.find("ml-100k") is None


def test_offline_the_error_says_where_to_put_the_file(server):
    server.shutdown()
    server.server_close()
    with pytest.raises(RankCFError, match="download failed") as error:
        datasets.fetch("ml-100k")
    assert str(datasets.cache_folder()) in str(error.value)


def test_a_misspelt_name_suggests_the_nearest():
    with pytest.raises(RankCFError, match="Did you mean 'ml-small'"):
        read_ratings("ml-smal")


def test_a_file_within_a_named_data_set(tmp_path, monkeypatch):
    (tmp_path / "coat").mkdir()
    (tmp_path / "coat" / "test.csv").write_text("user,item,rating\n1,1,4\n1,2,2\n2,1,5\n")
    monkeypatch.setenv("RANKCF_DATA", str(tmp_path))
    assert len(read_ratings("coat/test.csv")) == 3
    with pytest.raises(RankCFError, match="no file or folder"):
        read_ratings("coat/other.csv")
