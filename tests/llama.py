"""llama.cpp's server on loopback, for tests and benchmarks."""

import socket
import subprocess
import time
from contextlib import contextmanager

import httpx2


@contextmanager
def serving(weights, *options):
    """Gives the server's address and its process."""
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        port = free.getsockname()[1]
    command = ["llama-server", "-m", weights, "--host", "127.0.0.1", "--port", port, *options]
    url = f"http://127.0.0.1:{port}"
    with subprocess.Popen(list(map(str, command)), stderr=subprocess.DEVNULL) as server:
        try:
            for _ in range(600):
                assert server.poll() is None, "llama-server stopped"
                try:
                    httpx2.get(f"{url}/health").raise_for_status()
                    break
                except httpx2.HTTPError:
                    time.sleep(0.1)
            yield url, server
        finally:
            server.kill()
