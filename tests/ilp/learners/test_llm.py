import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

import iggp
from tests.ilp.prompting.replies import MARK, NOOP, PYTHON_LEGAL, fenced

pytest.importorskip("openai")

KEY = "sk-made-up-for-this-test"
LEGAL = iggp.Selection(tasks="tictactoe_legal")
RIGHT = fenced(MARK + NOOP)
SILENCE = None, None


def said(content, finish_reason="stop", **more):
    choice = {"message": {"role": "assistant", "content": content, **more}, "finish_reason": finish_reason}
    return 200, {
        "model": "tiny-1",
        "choices": [choice],
        "usage": {"prompt_tokens": 70, "completion_tokens": 5},
    }


def failure(status):
    return status, {"error": {"message": f"no, for the key {KEY}"}}


@pytest.fixture
def server(monkeypatch):
    """A chat server on loopback, which gives the responses in its `script` in turn and keeps the `requests`."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            mock.requests.append(request | {"key": self.headers["Authorization"]})
            status, body = mock.script.pop(0)
            if status is None:
                self.rfile.read()  # until the client gives up
                return
            content = (body if isinstance(body, str) else json.dumps(body)).encode()
            self.send_response(status)
            self.send_header("Content-Type", "application/json")
            self.send_header("Content-Length", str(len(content)))
            self.send_header("retry-after-ms", "1")
            self.end_headers()
            self.wfile.write(content)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as mock:
        mock.script, mock.requests, mock.url = [], [], f"http://127.0.0.1:{mock.server_port}/v1"
        for name, value in {
            "OPENAI_BASE_URL": mock.url,
            "OPENAI_API_KEY": KEY,
            "no_proxy": "127.0.0.1",
        }.items():
            monkeypatch.setenv(name, value)
        threading.Thread(target=mock.serve_forever, args=[0.01]).start()
        yield mock
        mock.shutdown()


@pytest.fixture
def run(server, dataset, tmp_path):
    """Evaluate the model on one task, with these responses, and give the rows. No file may then hold the key."""

    def evaluate(*script, plan=None, **settings):
        server.script[:] = script
        model = iggp.learner("llm:tiny", **{"base_url": server.url, "retries": 2, "tokens": 1500} | settings)
        rows = iggp.evaluate(
            dataset, [model], tmp_path, iggp.Plan(tasks=LEGAL.tasks, **plan or {}), workers=1
        )
        assert not server.script
        assert not [path for path in tmp_path.rglob("*") if path.is_file() and KEY in path.read_text()]
        return rows

    return evaluate


def test_a_right_reply_is_verified_kept_and_not_asked_for_again(run, server, dataset, tmp_path):
    row = run(
        said(f"With {KEY}:\n{RIGHT}", reasoning_content="Hmm."), temperature=0, request={"top_k": 3}
    ).iloc[0]
    assert (row.status, row.verified, row.prompt_tokens, row.completion_tokens) == ("finished", True, 70, 5)
    question = {"role": "user", "content": iggp.prompts(dataset, tokens=1500, selection=LEGAL)[0]["question"]}
    fields = {"model": "tiny", "seed": 0, "temperature": 0, "top_k": 3, "key": f"Bearer {KEY}"}
    assert server.requests == [{"messages": [question], **fields}]
    (transcript,) = (path.read_text() for path in tmp_path.rglob("transcript.json"))
    assert all(
        json.dumps(text)[1:-1] in transcript for text in (question["content"], RIGHT, "Hmm.", "tiny-1")
    )
    assert run(temperature=0, request={"top_k": 3}, retries=0).verified.all()
    assert len(server.requests) == 1


def test_a_rate_limit_and_a_busy_server_are_waited_out(run):
    assert run(failure(429), failure(503), said(RIGHT)).verified.all()


@pytest.mark.parametrize(
    ("script", "note"),
    [
        ([failure(429)] * 3, "RateLimitError"),
        ([failure(500)] * 3, "InternalServerError"),
        ([failure(401)], "AuthenticationError"),
        ([(200, "<html>Sign in</html>")], "no chat completion"),
        ([(200, {"choices": []})], "no chat completion"),
        ([said("legal(", "error")], "broke off"),
    ],
)
def test_an_outage_has_no_score(run, script, note):
    rows = run(*script)
    assert (rows.status[0], note in rows.note[0], rows.balanced_accuracy.isna().all()) == (
        "unavailable",
        True,
        True,
    )


def test_a_timeout_is_an_outage_and_is_asked_again(run):
    row = run(SILENCE, plan={"timeout": 0.1}, retries=0).iloc[0]
    assert (row.status, row.note) == ("unavailable", "the server gave no reply within 0.1 seconds")
    assert run(said(RIGHT)).verified.all()


def test_a_server_that_is_down_is_an_outage(run, server):
    server.shutdown()
    server.server_close()
    assert run(retries=0).status[0] == "unavailable"


@pytest.mark.parametrize(
    ("script", "status", "note"),
    [
        ([said(""), said(None), said(RIGHT)], "finished", ""),
        ([said(" ")] * 3, "invalid_output", "is empty"),
        ([said(None, "length")], "invalid_output", "cut off"),
        ([said(RIGHT[:-20], "length")], "invalid_output", "cut off"),
        ([said(RIGHT + "It works since", "length")], "finished", "cut off"),
        ([said(None, "content_filter")], "invalid_output", "filtered"),
        ([said("I do not know.")], "invalid_output", "no program"),
        ([said([{"type": "text", "text": RIGHT}])], "finished", ""),
    ],
)
def test_a_poor_reply_is_the_models_own(run, script, status, note):
    row = run(*script).fillna({"note": ""}).iloc[0]
    assert (row.status, note in row.note, row.prompt_tokens) == (status, True, 70 * len(script))
    assert row.balanced_accuracy == (1 if status == "finished" else 0.5)


def test_rounds_carry_on_the_conversation_across_an_outage(run, server):
    run(said("legal(P, noop) :- waits(P)."), said(fenced(MARK)), failure(401), plan={"rounds": 5})
    row = run(said(RIGHT), plan={"rounds": 5}).iloc[0]
    assert (row.verified, row.verified_round) == (False, 3)
    assert server.requests[2] == server.requests[3]
    _, first, refusal, second, counterexample = (each["content"] for each in server.requests[3]["messages"])
    assert (first, second) == ("legal(P, noop) :- waits(P).", fenced(MARK).strip())
    assert "waits/1" in refusal
    assert "does not derive legal(nought, noop)" in counterexample
    assert "+ legal: nought,noop" in counterexample
    assert "<=" not in counterexample


def test_an_answer_in_python_is_scored_and_compared(run, tmp_path):
    pytest.importorskip("pydantic_monty")
    row = run(said(fenced(PYTHON_LEGAL, "python")), language="python").iloc[0]
    assert (row.verified, row.verdict) == (True, "proved")
    assert "def predict" in next(tmp_path.rglob("program.py")).read_text()


@pytest.mark.parametrize(
    ("spec", "settings", "message"),
    [
        ("llm", {}, "name the model"),
        ("llm:tiny", {"api_key": KEY}, "unknown setting"),
        ("llm:tiny", {"base_url": f"http://me:{KEY}@127.0.0.1/v1"}, "of the form"),
        ("llm:tiny", {"key_variable": KEY}, "of the form"),
        ("llm:tiny", {"language": "c"}, "unknown language"),
        ("llm:tiny", {"max_tokens": 0}, "max_tokens"),
    ],
)
def test_wrong_settings(spec, settings, message):
    with pytest.raises(iggp.InputError, match=message) as caught:
        iggp.learner(spec, **settings)
    assert KEY not in str(caught.value)
