import sys

import pytest
from scrapy.settings import Settings

from focused.errors import InputError
from focused.middlewares.browser import install
from focused.middlewares.browser._settings import RenderPolicy


def settings(**values):
    return Settings({"FOCUSED_RENDER": "shells"} | values)


@pytest.mark.parametrize("value", ["Shells, *.Example.org", '["shells", "https://example.org/app"]'])
def test_a_domain_covers_its_subdomains(value):
    choice = RenderPolicy(settings(FOCUSED_RENDER=value))
    assert choice.shells and choice.always("https://www.example.org/") and not choice.always("https://anexample.org/")


@pytest.mark.parametrize("value", ["shell", "True", "1", "a b"])
def test_a_slip_is_not_taken_for_a_domain(value):
    with pytest.raises(InputError, match="Give `shells`, `all` or domains"):
        install(settings(FOCUSED_RENDER=value))


def test_a_missing_extra_is_named(monkeypatch):
    for name in [name for name in sys.modules if name.startswith("focused.middlewares.browser._")]:
        monkeypatch.delitem(sys.modules, name)
    monkeypatch.setitem(sys.modules, "playwright.async_api", None)
    with pytest.raises(InputError, match=r"pip install '\.\[browser\]'"):
        install(settings())


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({}, "needs Chromium, and none was found"),
        ({"PLAYWRIGHT_LAUNCH_OPTIONS": '{"executable_path": "nowhere"}'}, "nowhere, which is no program"),
        ({"PLAYWRIGHT_LAUNCH_OPTIONS": "{broken"}, "PLAYWRIGHT_LAUNCH_OPTIONS"),
        ({"PLAYWRIGHT_LAUNCH_OPTIONS": {"args": ["--no-proxy-server"]}}, "Scrapy makes its requests"),
        ({"PLAYWRIGHT_BROWSER_TYPE": "firefox"}, "Remove PLAYWRIGHT_BROWSER_TYPE"),
        ({"PLAYWRIGHT_CDP_URL": "unused"}, "Remove PLAYWRIGHT_CDP_URL"),
        ({"PLAYWRIGHT_DEFAULT_NAVIGATION_TIMEOUT": "5"}, "at least 1000"),
    ],
)
def test_a_browser_that_cannot_be_used_is_named(values, message, monkeypatch, tmp_path):
    pytest.importorskip("scrapy_playwright", reason="needs the browser extra")
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setenv("PLAYWRIGHT_BROWSERS_PATH", str(tmp_path))
    with pytest.raises(InputError, match=message):
        install(settings(**values))
