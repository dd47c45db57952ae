import os
from urllib.request import getproxies, proxy_bypass

import pytest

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
