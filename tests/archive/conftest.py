from tests.archive.pywb_server import pywb  # noqa: F401
