"""Headers that only one site may get: a seed's password, and FOCUSED_SITE_HEADERS."""

import base64

from focused.documents import origin_of
from focused.frontier.scope import names_of_site
from focused.options import Options


def site_headers(options: Options, url: str) -> dict[str, str]:
    logins = [options.credentials, *(topic.credentials for topic in options.topics)]
    if not (options.site_headers or any(logins)):
        return {}
    origin, headers = origin_of(url), {}
    if login := next((found[origin] for found in reversed(logins) if origin in found), None):
        headers["Authorization"] = "Basic " + base64.b64encode(":".join(login).encode()).decode()
    for site in names_of_site(url):
        headers |= options.site_headers.get(site, {})
    return headers
