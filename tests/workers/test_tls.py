"""Every connection to a `rediss://` broker checks its certificate, Celery's too."""

import subprocess

import pytest
from kombu.exceptions import OperationalError

from corpus.workers.broker import TOKENIZE, Broker, BrokerError
from tests.postgres import PASSWORD, find_program, free_port
from tests.workers.cluster import RedisServer


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    """Its port, and the self-signed certificate that it has for 127.0.0.1."""
    folder, port = tmp_path_factory.mktemp("tls"), free_port()
    find_program("openssl", "openssl")
    request = (
        "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2 -keyout key "
        "-out certificate -subj /CN=broker -addext subjectAltName=IP:127.0.0.1"
    )
    subprocess.run(request.split(), cwd=folder, check=True, capture_output=True)
    redis = RedisServer(folder)
    command = (
        f"redis-server --port {redis.port} --requirepass {PASSWORD} --tls-port {port} "
        "--tls-cert-file certificate --tls-key-file key --tls-auth-clients no"
    )
    redis.start(command.split())
    yield port, folder / "certificate"
    redis.stop()


@pytest.mark.parametrize(("host", "is_trusted"), [("127.0.0.1", False), ("localhost", True)])
def test_a_stranger_or_another_hosts_certificate_is_refused(server, monkeypatch, host, is_trusted):
    port, certificate = server
    if is_trusted:
        monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
    broker = Broker(f"rediss://:{PASSWORD}@{host}:{port}/0")
    for use in (broker.lengths, lambda: broker.send([(1, TOKENIZE)])):
        with pytest.raises(BrokerError, match="certificate verify failed"):
            use()
    with pytest.raises(OperationalError, match="certificate verify failed"):
        broker.app.connection_for_read().ensure_connection(max_retries=0)  # as a worker does


def test_a_certificate_is_trusted_through_the_url_or_the_system(server, monkeypatch):
    port, certificate = server
    url = f"rediss://:{PASSWORD}@127.0.0.1:{port}/1"
    Broker(f"{url}?ssl_ca_certs={certificate}").send([(1, TOKENIZE)])
    monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
    Broker(url).send([(2, TOKENIZE)])
    assert Broker(url).lengths()[TOKENIZE] == 2
