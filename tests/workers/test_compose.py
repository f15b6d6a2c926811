"""No Docker engine is needed: the file is validated, and its commands are run natively."""

import json
import os
import re
import shutil
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path
from urllib.error import HTTPError
from urllib.request import urlopen

import pytest
import yaml

from corpus import Corpus
from tests.postgres import PASSWORD, PostgresServer, free_port
from tests.workers.cluster import RedisServer, eventually, indexed_content

FILE = Path(__file__).parents[2] / "docker-compose.yml"
PASSWORDS = dict.fromkeys(("POSTGRES_PASSWORD", "REDIS_PASSWORD", "FLOWER_PASSWORD"), PASSWORD)


def find_compose():
    for command in (["docker", "compose"], ["docker-compose"]):
        if shutil.which(command[0]):
            version = subprocess.run([*command, "version", "--short"], capture_output=True)
            if not version.returncode and not version.stdout.startswith(b"1."):
                return command
    pytest.skip("Docker Compose 2 or later is not installed")


def compose_config(passwords):
    words = [*find_compose(), "--file", FILE, "--env-file", os.devnull, "config", "--format=json"]
    environment = {k: v for k, v in os.environ.items() if k not in PASSWORDS} | passwords
    return subprocess.run(words, env=environment, capture_output=True, text=True)


def test_compose_accepts_the_file_and_publishes_on_loopback_alone():
    result = compose_config(PASSWORDS)
    assert (result.returncode, result.stderr) == (0, "")
    services = json.loads(result.stdout)["services"]
    published = [port["host_ip"] for each in services.values() for port in each.get("ports", [])]
    assert published == 3 * ["127.0.0.1"]
    assert not {"ports", "container_name"} & set(services["worker"])  # or it could not be scaled


@pytest.mark.parametrize("missing", PASSWORDS)
def test_no_password_is_built_in(missing):
    result = compose_config({name: PASSWORD for name in PASSWORDS if name != missing})
    assert result.returncode
    assert missing in result.stderr


def native_services(postgres, redis, flower_port):
    """The file's services, with private loopback addresses in place of the containers'."""
    text = re.sub(r"\$\{\w+:-(.*?)}", r"\1", FILE.read_text())
    text = re.sub(r"\$\{(\w+):\?.*?}", lambda match: PASSWORDS[match[1]], text)
    text = re.sub(r"(?<=@)(postgres|redis)|0\.0\.0\.0", "127.0.0.1", text)
    ports = {"5432": postgres.port, "6379": redis.port, "5555": flower_port}
    text = re.sub("|".join(ports), lambda match: str(ports[match[0]]), text)
    return yaml.safe_load(text)["services"]


def launch(service, words, folder):
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    environment = os.environ | service["environment"] | {"PATH": path, "TMPDIR": str(folder)}
    return subprocess.Popen(words, env=environment, cwd=folder)


def is_healthy(service, folder):
    return launch(service, service["healthcheck"]["test"][1:], folder).wait() == 0


def test_the_services_commands_ingest_a_folder(tmp_path, folder, local):
    postgres, redis, flower_port = PostgresServer(), RedisServer(tmp_path), free_port()
    services = native_services(postgres, redis, flower_port)
    with ExitStack() as stack:
        postgres.start(" ".join([*services["postgres"]["command"][1:], "--fsync=off"]))
        stack.callback(postgres.remove)
        url = postgres.new_database("corpus")  # as the image does
        redis.start(services["redis"]["command"])
        stack.callback(redis.stop)
        assert launch(services["migrate"], services["migrate"]["command"], tmp_path).wait() == 0
        running = {}
        for name in ("worker", "flower"):
            process = launch(services[name], services[name]["command"], tmp_path)
            running[name] = stack.enter_context(process)
            stack.callback(process.kill)  # asked to stop, Flower may first wait for Redis

        assert launch(services["worker"], ["corpus", "ingest", folder], tmp_path).wait(300) == 0
        with Corpus(url) as corpus:
            assert indexed_content(corpus) == local
        for name in ("postgres", "redis", "worker", "flower"):
            eventually(lambda name=name: is_healthy(services[name], tmp_path))
        with pytest.raises(HTTPError, match="401"):
            urlopen(f"http://127.0.0.1:{flower_port}/")
        assert list(tmp_path.glob("appendonly*"))
        redis.stop()
        assert not is_healthy(services["redis"], tmp_path)
        assert not is_healthy(services["worker"], tmp_path)
        running["worker"].terminate()
        assert running["worker"].wait(60) == 0
