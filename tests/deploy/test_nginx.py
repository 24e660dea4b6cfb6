"""Where nginx sends a table's requests, with stand-ins for the web processes."""

import threading
from contextlib import ExitStack
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import httpx

from ..conftest import need
from ..support import servers
from . import stack


class StandIn(BaseHTTPRequestHandler):
    def do_GET(self):
        self.rfile.read(int(self.headers.get("Content-Length", 0)))
        failing = self.server.failing and self.server.failing in self.path
        self.send_response(503 if failing else 200)
        self.end_headers()
        self.wfile.write(str(self.server.server_port).encode())

    do_POST = do_GET

    def log_message(self, *_):
        pass


def test_a_table_stays_with_one_process_until_that_fails(tmp_path):
    need("nginx", stack.NGINX)
    webs = {}
    with ExitStack() as ending:
        for _ in range(3):
            web = ending.enter_context(ThreadingHTTPServer(("127.0.0.1", 0), StandIn))
            web.failing, webs[str(web.server_port)] = None, web
            threading.Thread(target=web.serve_forever, args=(0.01,), daemon=True).start()
            ending.callback(web.shutdown)
        nginx, _, port, _ = stack._nginx(tmp_path, webs)
        ending.enter_context(nginx)
        http = httpx.Client(base_url=f"https://127.0.0.1:{port}", verify=False, trust_env=False)
        servers.wait_for(lambda: http.get("/"), "nginx", ignoring=[httpx.TransportError])

        def move(table):
            return http.post(f"/api/v1/tables/{table}/moves/", json={})

        homes = {table: move(table).text for table in range(1, 41)}
        assert set(homes.values()) == set(webs)
        for table in range(1, 9):
            paths = (
                f"/api/v1/tables/{table}/socket/",
                f"/tables/{table}/",
                f"/admin/tables/{table}/",
            )
            assert {http.get(path).text for path in paths} == {homes[table]}

        webs[homes[1]].failing = "/"
        for table, home in homes.items():
            answer = move(table)
            assert (answer.status_code, answer.text == home) == (200, home != homes[1])

        for web in webs.values():
            web.failing = "/tables/1/"
        assert {move(1).status_code for _ in range(8)} == {503}
        assert {move(table).status_code for table in range(2, 9)} == {200}

        assert http.post("/api/v1/tables/2/sit/", content=bytes(70_000)).status_code == 413
        for web in webs.values():
            web.shutdown()
            web.server_close()
        for answer in (move(2), move(2), http.post("/api/v1/tables/2/sit/"), http.get("/")):
            assert (answer.status_code, answer.headers["Retry-After"]) == (503, "1")
            assert answer.json()["error"]["code"] == "unavailable"
