import dataclasses
import io
import tarfile
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

import gdl
import iggp
from iggp.catalogue import fetching, published


def stored(folder):
    return {p.relative_to(folder).as_posix(): p.read_bytes() for p in folder.rglob("*") if p.is_file()}


def pack(files, kind="gz", top="iggp-abc123/"):
    buffer = io.BytesIO()
    if kind == "zip":
        with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
            for path, content in files.items():
                archive.writestr(top + path, content)
    else:
        with tarfile.open(fileobj=buffer, mode=f"w:{kind}") as archive:
            for path, content in files.items():
                entry = tarfile.TarInfo(top + path)
                entry.size = len(content)
                archive.addfile(entry, io.BytesIO(content))
    return buffer.getvalue()


@pytest.fixture
def server(suite_files, monkeypatch):
    """A loopback server in place of the suite's repository."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            http.requests.append(self.path)
            self.send_response(http.status)
            self.send_header("Content-Length", len(http.body) + http.withheld)
            self.end_headers()
            self.wfile.write(http.body)

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as http:
        http.requests, http.status, http.body, http.withheld = [], 200, pack(suite_files), 0
        manifest = dataclasses.replace(
            published.manifest(), repository=f"http://127.0.0.1:{http.server_port}"
        )
        monkeypatch.setattr(published, "manifest", lambda: manifest)
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        threading.Thread(target=http.serve_forever, args=[0.01], daemon=True).start()
        yield http
        http.shutdown()


def test_the_pinned_commit_is_downloaded_once(server, suite_files):
    result = iggp.fetch()
    assert stored(result.folder) == suite_files
    assert iggp.fetch() == result == fetching.Fetched(published.folder())
    assert server.requests == ["/archive/abc123.tar.gz"]
    assert len(iggp.game("published/maze", "interpreter").starts) == 2


def test_a_changed_cache_is_refused_then_mended(server, suite_files):
    folder = iggp.fetch().folder
    (folder / "games/maze_map2.txt").write_text("(init off)")
    with pytest.raises(iggp.InputError, match=r"maze_map2\.txt is missing or changed.*iggp fetch"):
        iggp.game("published/maze")
    assert stored(iggp.fetch().folder) == suite_files


@pytest.mark.parametrize(
    ("fault", "message"),
    [({"status": 404}, "404"), ({"withheld": 9}, "closed early"), ({"body": b"<html>"}, "zip or tar")],
)
def test_a_failed_download_stores_nothing(server, cache, command, fault, message):
    vars(server).update(fault)
    status, _, error = command("fetch")
    assert status == 2
    assert message in error
    assert not cache.exists()


def test_an_incomplete_download_is_an_error(server, suite_files, command):
    del suite_files["types/maze.typ"]
    server.body = pack(suite_files)
    status, output, _ = command("fetch")
    assert status == 2
    assert "lacks types/maze.typ" in output


def test_a_download_past_the_limit_is_refused(server):
    server.withheld = fetching.MAX_TOTAL_BYTES
    with pytest.raises(gdl.LimitError, match="larger than the limit"):
        iggp.fetch()


@pytest.mark.parametrize("kind", ["zip", "", "gz", "bz2", "xz"])
@pytest.mark.parametrize("top", ["", "./", "iggp-master/"])
def test_archives(suite_files, write, kind, top):
    archive = write({"suite": pack(suite_files | {"README.md": b"hello"}, kind, top)}) / "suite"
    assert stored(iggp.fetch(archive).folder) == suite_files


def test_a_clone_with_crlf_verifies(suite_files, write):
    result = iggp.fetch(write({path: text.replace(b"\n", b"\r\n") for path, text in suite_files.items()}))
    assert stored(result.folder) == suite_files
    assert not result.lacking + result.changed + result.missing


def test_partial_copies_add_up(suite_files, write, command):
    first = {path: text for path, text in suite_files.items() if path != "types/maze.typ"}
    status, output, _ = command("fetch", "--from", write(first))
    assert status == 0
    assert "lacks types/maze.typ\n6 of 7 files" in output
    assert "(1 of 2 fetched)" in command("games")[1]
    result = iggp.fetch(write({"types/maze.typ": suite_files["types/maze.typ"]}, "rest"))
    assert (set(result.lacking), result.missing) == (first.keys(), ())


def test_a_changed_file_is_named_and_replaces_nothing(suite_files, write, command):
    folder = iggp.fetch(write(suite_files)).folder
    status, _, error = command("fetch", "--from", write({"types/maze.typ": b"other"}))
    assert status == 2
    assert "left out:\n  types/maze.typ" in error
    assert stored(folder) == suite_files


@pytest.mark.parametrize("kind", ["zip", "gz"])
def test_member_names_do_not_choose_where_files_go(suite_files, write, tmp_path, kind):
    strays = {"../stray": b"x", "../../stray": b"x", f"{tmp_path}/stray": b"x"}
    iggp.fetch(write({"suite": pack(strays | suite_files, kind, "")}) / "suite")
    assert stored(tmp_path).keys() == {"clone/suite", *(f"cache/published/{path}" for path in suite_files)}


def test_links_in_an_archive_are_not_followed(suite_files, write):
    target = write({"outside": suite_files.pop("types/maze.typ")}) / "outside"
    archive = write({"suite": pack(suite_files, "")}) / "suite"
    with tarfile.open(archive, "a") as tar:
        link = tarfile.TarInfo("types/maze.typ")
        link.type, link.linkname = tarfile.SYMTYPE, str(target)
        tar.addfile(link)
    assert iggp.fetch(archive).lacking == ("types/maze.typ",)


@pytest.mark.parametrize("limit", ["MAX_FILE_BYTES", "MAX_TOTAL_BYTES", "MAX_MEMBERS"])
@pytest.mark.parametrize("kind", ["zip", "gz"])
def test_archives_past_a_limit_are_refused(suite_files, write, monkeypatch, limit, kind):
    monkeypatch.setattr(fetching, limit, 3)
    with pytest.raises(gdl.LimitError, match="limit of"):
        iggp.fetch(write({"suite": pack(suite_files, kind)}) / "suite")


@pytest.mark.parametrize("kind", ["zip", "gz", "xz"])
def test_a_truncated_archive_is_an_error(suite_files, write, kind):
    whole = pack(suite_files, kind)
    with pytest.raises(iggp.InputError, match="as a zip or tar archive"):
        iggp.fetch(write({"suite": whole[: len(whole) // 2]}) / "suite")


def test_what_is_not_a_copy_is_an_error(write, tmp_path):
    with pytest.raises(iggp.InputError, match="does not exist"):
        iggp.fetch(tmp_path / "absent")
    with pytest.raises(iggp.InputError, match="has no file of the published suite"):
        iggp.fetch(write({"LICENSE": b"another project's"}))


def test_a_url_that_is_no_url_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(published, "folder", lambda: tmp_path)
    with pytest.raises(iggp.InputError, match="cannot download nonsense"):
        iggp.fetch(url="nonsense")
