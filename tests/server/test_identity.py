"""Tokens, sessions, OpenID Connect and TLS."""

import datetime as dt
import ipaddress
import json
import ssl
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import httpx
import jwt
import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec, rsa

import hushroom
from hushroom._access import directory
from hushroom._cli.main import run
from tests.server.support import Served, refusal
from tests.server.world import COUNT
from tests.support import write_people

pytestmark = pytest.mark.slow

UNKNOWN = (401, "unauthenticated")


def newcomer(server, name, **options):
    users = hushroom.open(server.folder).users
    server.tokens[name] = users.add(name, role="analyst", datasets="shop", **options)["token"]
    return users


def test_the_log_names_the_tokens_user_whatever_the_request_says(server):
    for key in ("analyst", "as", "who"):
        response = server("analyst", "POST /v1/query", {"sql": COUNT, key: "steward"})
        assert refusal(response) == (400, "bad_request")
    headers = {"X-Forwarded-User": "steward", "From": "steward"}
    entry = server.ok("analyst", "POST /v1/query?analyst=steward", {"sql": COUNT}, headers=headers)
    assert hushroom.open(server.folder).log.entries()[entry["entry"]]["who"] == "analyst"


def test_a_token_is_kept_only_as_a_hash(server):
    stored = b"".join(f.read_bytes() for f in server.folder.rglob("*.sqlite*"))
    assert b"bare analyst" in stored
    assert not any(each[-64:].encode() in stored for each in server.tokens.values())


def test_a_token_ends_when_it_expires_or_is_revoked(server, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(directory, "now", lambda: dt.datetime.now(dt.UTC) - dt.timedelta(91))
        users = newcomer(server, "late")
    assert "expired" in server("late", "GET /v1/me").text
    first, second = users.token("late"), users.token("late")
    server.tokens |= {"first": first["token"], "second": second["token"]}
    users.revoke("late", first["token"].split("_")[1])
    assert refusal(server("first", "GET /v1/me")) == UNKNOWN
    assert server.ok("second", "GET /v1/me")["name"] == "late"
    users.remove("late")
    users.add("late", role="steward")
    assert refusal(server("second", "GET /v1/me")) == UNKNOWN


def test_a_token_that_is_revoked_while_its_request_arrives_does_nothing(server):
    users = newcomer(server, "hasty")

    def slowly():
        yield b"{"
        server.ok("hasty", "GET /v1/budget")
        users.revoke("hasty")
        yield f'"sql": "{COUNT}"}}'.encode()

    assert refusal(server("hasty", "POST /v1/query", content=slowly()))[1] == "unauthenticated"


def test_a_session_needs_its_csrf_value_and_ends_with_its_token(server):
    users = newcomer(server, "browsing")
    with httpx.Client(base_url=server.url, trust_env=False) as browser:

        def sign_in():
            bearer = {"Authorization": f"Bearer {server.tokens['browsing']}"}
            return browser.post("/v1/session", headers=bearer)

        response = sign_in()
        assert "HttpOnly" in response.headers["set-cookie"]
        assert "SameSite=strict" in response.headers["set-cookie"]
        csrf, ((name, secret),) = (
            {"Hushroom-CSRF": response.json()["csrf"]},
            browser.cookies.items(),
        )
        for headers in ({}, {"Hushroom-CSRF": "0" * 64}):
            assert refusal(browser.post("/v1/query", json={"sql": COUNT}, headers=headers)) == (
                403,
                "csrf",
            )
        assert browser.post("/v1/query", json={"sql": COUNT}, headers=csrf).status_code == 200
        assert browser.post("/v1/session", headers=csrf).status_code == 400
        assert (
            refusal(server(None, "GET /v1/me", headers={"Authorization": f"Bearer {secret}"}))
            == UNKNOWN
        )
        browser.delete("/v1/session", headers=csrf)
        assert (
            refusal(server(None, "GET /v1/me", headers={"Cookie": f"{name}={secret}"})) == UNKNOWN
        )
        sign_in()
        assert browser.get("/v1/me").status_code == 200
        users.revoke("browsing")
        assert refusal(browser.get("/v1/me")) == UNKNOWN


def test_every_response_has_the_strict_headers(server):
    for response in (
        server(None, "GET /"),
        server(None, "GET /nowhere"),
        server("acme", "GET /v1/me"),
    ):
        policy = response.headers["content-security-policy"]
        assert "default-src 'none'" in policy and "unsafe" not in policy
        assert response.headers["cache-control"] == "no-store"
    page = server("steward", "GET /v1/report?format=html")
    assert "sandbox" in page.headers["content-security-policy"]
    assert server(None, "GET /console/..%2Fapp.py").status_code == 404


@pytest.fixture
def issuer():
    key = rsa.generate_private_key(65537, 2048)

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            public = jwt.algorithms.RSAAlgorithm.to_jwk(key.public_key(), as_dict=True)
            keys = {"keys": [public | {"kid": "k", "use": "sig"}]}
            body = keys if self.path == "/keys" else {"issuer": url, "jwks_uri": f"{url}/keys"}
            self.send_response(200)
            self.end_headers()
            self.wfile.write(json.dumps(body).encode())

        def log_message(self, *arguments):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as provider:
        url = f"http://127.0.0.1:{provider.server_port}"
        threading.Thread(target=provider.serve_forever, daemon=True).start()
        yield url, key
        provider.shutdown()


def test_a_providers_token_signs_in_the_user_with_that_subject(tmp_path, issuer, capsys):
    url, key = issuer
    users = hushroom.open(write_people(tmp_path)).users
    assert users.add("remote", role="analyst", datasets="shop", subject="s1")["token"] is None
    claims = {
        "iss": url,
        "aud": "hushroom",
        "sub": "s1",
        "exp": time.time() + 600,
        "name": "steward",
    }

    def token(key=key, algorithm="RS256", **changes):
        fields = {name: each for name, each in (claims | changes).items() if each is not None}
        return jwt.encode(fields, key, algorithm, {"kid": "k"})

    bad = {
        "expired": token(exp=time.time() - 600),
        "endless": token(exp=None),
        "early": token(nbf=time.time() + 600),
        "another audience": token(aud="other"),
        "no audience": token(aud=None),
        "another issuer": token(iss=f"{url}/other"),
        "another subject": token(sub="remote"),
        "another key": token(rsa.generate_private_key(65537, 2048)),
        "another kind of key": token(ec.generate_private_key(ec.SECP256R1()), "ES256"),
        "a shared secret": token("s" * 32, "HS256"),
        "unsigned": token(None, "none"),
        "not a token": "a.b.c",
    }
    options = ("--oidc-issuer", url, "--oidc-audience", "hushroom")
    with Served(tmp_path, bad | {"good": token()}, *options) as server:
        assert {name: refusal(server(name, "GET /v1/me")) for name in bad} == dict.fromkeys(
            bad, UNKNOWN
        )
        server.ok("good", "POST /v1/query", {"sql": COUNT})
        assert server.ok("good", "POST /v1/session")["name"] == "remote"
    assert hushroom.open(tmp_path).log.entries(1)[0]["who"] == "remote"
    assert run(["-C", str(tmp_path), "serve", options[0], f"{url}/other", *options[2:]]) == 2
    assert "calls itself" in capsys.readouterr().err


def test_tls(tmp_path):
    key, now = ec.generate_private_key(ec.SECP256R1()), dt.datetime.now(dt.UTC)
    name = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, "test")])
    own = x509.SubjectAlternativeName([x509.IPAddress(ipaddress.ip_address("127.0.0.1"))])
    builder = x509.CertificateBuilder(name, name, key.public_key(), 1, now, now + dt.timedelta(1))
    certificate, pem = (
        builder.add_extension(own, False).sign(key, hashes.SHA256()),
        serialization.Encoding.PEM,
    )
    (tmp_path / "cert.pem").write_bytes(certificate.public_bytes(pem))
    plain = serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    (tmp_path / "key.pem").write_bytes(key.private_bytes(pem, *plain))
    token = hushroom.open(write_people(tmp_path)).users.add("a", role="analyst")["token"]
    with Served(
        tmp_path, {}, "--tls-cert", tmp_path / "cert.pem", "--tls-key", tmp_path / "key.pem"
    ) as server:
        trust = ssl.create_default_context(cafile=tmp_path / "cert.pem")
        bearer = {"Authorization": f"Bearer {token}"}
        response = httpx.post(
            f"{server.url}/v1/session", headers=bearer, verify=trust, trust_env=False
        )
        cookie = response.headers["set-cookie"]
        assert cookie.startswith("__Host-") and "Secure" in cookie
        assert "max-age" in response.headers["strict-transport-security"]
        with pytest.raises(httpx.ConnectError):
            server(None, "GET /healthz")


@pytest.mark.parametrize(
    ("options", "words"),
    [
        (["--host", "0.0.0.0"], "unencrypted"),
        (["--tls-cert", "absent.pem"], "cannot use the TLS"),
        (["--oidc-issuer", "ftp://127.0.0.1", "--oidc-audience", "a"], "not an https"),
        (["--oidc-audience", "a"], "go together"),
        (["--pad", "400"], "time limit"),
        (["--rate", "nan"], "--rate"),
    ],
)
def test_an_unsafe_or_broken_set_up_does_not_start(tmp_path, capsys, options, words):
    assert run(["-C", str(write_people(tmp_path)), "serve", *options]) == 2
    assert words in capsys.readouterr().err


def test_it_listens_on_loopback_and_says_if_the_port_is_taken(server, capsys):
    host, port = server.url.removeprefix("http://").split(":")
    assert host == "127.0.0.1"
    assert run(["-C", str(server.folder), "serve", "--port", port]) == 2
    assert "choose another --port" in capsys.readouterr().err
