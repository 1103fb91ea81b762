import pytest

from ledger.errors import UsageError
from producers.programs.live import endpoint


@pytest.mark.parametrize(
    "url",
    [
        "http://host.invalid",
        "https://a:b@host.invalid",
        "https://host.invalid/?k",
        "v1",
        "http://[",
    ],
)
def test_unsafe_routes_are_refused_by_their_text_alone(url):
    with pytest.raises(UsageError):
        endpoint.route("mock", url, allow_insecure=False)
