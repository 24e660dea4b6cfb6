"""Runs what `deploy/` describes as plain processes. Only addresses and folders are changed."""

import re
import secrets
import shutil
import ssl
import subprocess
from contextlib import ExitStack, contextmanager
from types import SimpleNamespace

import httpx
import yaml

from ..support import servers

DEPLOY = servers.ROOT / "deploy"
NGINX = shutil.which("nginx") or shutil.which("nginx", path="/usr/sbin")
METRICS_TOKEN = "the-token-for-metrics"


def filled_example():
    """example.env, as an operator would fill it in."""
    lines = re.findall(r"^(\w+)=(.*)$", (DEPLOY / "example.env").read_text(), re.MULTILINE)
    filled = {name: value or secrets.token_hex(32) for name, value in lines}
    ours = {"CASINO_HOSTS": "localhost", "NETWORK": "127.0.0.0/24"}
    return filled | ours | {"CASINO_METRICS_TOKEN": METRICS_TOKEN}


def services(variables):
    def value(found):
        return variables.get(found[1]) or found[3] if found[2] == "-" else variables[found[1]]

    text = re.sub(r"\$\{(\w+):([-?])(.*?)\}", value, (DEPLOY / "compose.yaml").read_text())
    return yaml.safe_load(text)["services"]


def _nginx(folder, web_ports):
    """Returns the process, its two ports, and its certificate."""
    (folder / "tls").mkdir()
    certificate = folder / "tls/fullchain.pem"
    subprocess.run(
        "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=localhost"
        " -addext subjectAltName=DNS:localhost"
        " -keyout tls/privkey.pem -out tls/fullchain.pem".split(),
        cwd=folder,
        check=True,
        capture_output=True,
    )
    plain, secure = servers.free_port(), servers.free_port()
    text = (DEPLOY / "nginx.conf").read_text()
    upstream = re.search("server web:8000.*;", text)[0]
    for theirs, ours in {
        "listen 80;": f"listen 127.0.0.1:{plain};",
        "listen [::]:80;": f"listen [::1]:{plain};",
        "listen [::]:443 ": f"listen [::1]:{secure} ",
        "listen 443 ": f"listen 127.0.0.1:{secure} ",
        upstream: "".join(upstream.replace("web:8000", f"127.0.0.1:{port}") for port in web_ports),
        "/var/cache/nginx": str(folder),
    }.items():
        assert theirs in text
        text = text.replace(theirs, ours)
    (folder / "nginx.conf").write_text(text)
    command = [NGINX, "-e", "stderr", "-c", folder / "nginx.conf", "-g", "daemon off;"]
    subprocess.run([*command, "-t"], check=True)
    return servers.Process(command, folder / "nginx.log"), plain, secure, certificate


@contextmanager
def running(folder, database_url, installed):
    """`installed` stands for the image's virtualenv."""
    casino = installed / "bin/casino"
    variables = filled_example()
    described = services(variables)
    ports = [servers.free_port() for _ in range(described["web"]["scale"])]
    with ExitStack() as stack:
        redis = servers.Redis(folder)
        redis.command += described["redis"]["command"][1:]
        stack.enter_context(redis)
        here = {"DATABASE_URL": database_url, "REDIS_URL": redis.url, "PORT": ports[0]}
        here["CASINO_DATA_DIR"] = folder / "data"

        def environment(name):
            return servers.environment("", **variables | described[name]["environment"] | here)

        def command(name):
            program, *words = described[name]["command"]
            assert program == "casino"
            return [casino, *(word.replace("0.0.0.0", "127.0.0.1") for word in words)]

        def run(*words, **options):
            """As `docker compose run web casino ...` would. Returns what it printed."""
            options |= {"env": environment("web"), "cwd": folder, "text": True}
            return subprocess.check_output([casino, *words], **options)

        subprocess.run(command("migrate"), env=environment("migrate"), cwd=folder, check=True)
        processes = {}
        for name, service in described.items():
            if service.get("command", [""])[0] == "casino" and name != "migrate":
                for copy in range(service.get("scale", 1)):
                    label, env = f"{name}{copy or ''}", environment(name)
                    env["PORT"] = str(ports[copy])
                    log = folder / f"{label}.log"
                    process = servers.Process(command(name), log, env=env, cwd=folder)
                    processes[label] = stack.enter_context(process)
        processes["nginx"], plain, secure, certificate = _nginx(folder, ports)
        trust = ssl.create_default_context(cafile=certificate)
        stack.enter_context(processes["nginx"])
        url = f"https://localhost:{secure}"
        http = httpx.Client(base_url=url, verify=trust, trust_env=False, timeout=30)
        stack.enter_context(http)
        for address in [*(f"http://127.0.0.1:{port}" for port in ports), url]:
            servers.wait_for(
                lambda: http.get(f"{address}/healthz").is_success,  # noqa: B023
                "health",
                90,
                ignoring=[httpx.TransportError],
            )
        yield SimpleNamespace(
            http=http,
            url=url,
            trust=trust,
            certificate=certificate,
            plain_url=f"http://localhost:{plain}",
            web_port=ports[0],
            env=environment("web"),
            casino=run,
            python=installed / "bin/python",
            described=described,
            processes=processes,
            redis=redis,
        )
