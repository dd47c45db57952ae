import os
import subprocess
import sys
from urllib.request import getproxies, proxy_bypass

import pytest
from conftest import Server, wait_until

from bootjack.launch.connection import client_of


@pytest.mark.parametrize(
    ("theirs", "others_exempt"),
    [({}, [False, False]), ({"NO_PROXY": "inside.test"}, [True, False]), ({"no_proxy": "*"}, [True, True])],
)
def test_only_our_port_is_added_to_the_users_exemptions_from_the_proxy(monkeypatch, theirs, others_exempt):
    plain = {name: value for name, value in os.environ.items() if not name.lower().endswith("_proxy")}
    monkeypatch.setattr(os, "environ", plain | theirs | {"HTTP_PROXY": "http://127.0.0.1:1"})
    client_of("http://127.0.0.1:4200", "a:b")
    hosts = ["127.0.0.1:4200", "localhost:4200", "inside.test", "127.0.0.1:4201"]
    assert [proxy_bypass(host) for host in hosts] == [True, True, *others_exempt]
    assert getproxies()["http"] == "http://127.0.0.1:1"


@pytest.mark.slow
def test_the_embedded_server_needs_its_password_and_ends_with_a_killed_parent(tmp_path):
    script = (
        "import httpx, os\nfrom bootjack.launch import flows\nfrom prefect.settings import get_current_settings\n"
        "with flows.connected():\n"
        "    url = get_current_settings().api.url\n"
        "    print(url, httpx.post(url + '/flows/filter').status_code, flush=True)\n"
        "    os.kill(os.getpid(), 9)\n"
    )
    environment = os.environ | {"PREFECT_HOME": str(tmp_path / "home")}
    done = subprocess.run([sys.executable, "-c", script], env=environment, capture_output=True, text=True)
    url, status = done.stdout.split()
    assert status == "401"
    wait_until(lambda: not Server(url, tmp_path).is_up(), 20)
