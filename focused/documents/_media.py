"""Addresses whose extension shows that they hold no document."""

import re

_MEDIA = frozenset(
    """
    apng avif bmp eps gif heic ico jfif jp2 jpeg jpg pbm pgm png ppm psd svg svgz tga tif tiff webp xbm xpm
    aac aif aiff au flac m4a mid midi mp3 oga ogg opus ra ram wav wma
    3gp avi flv m3u8 m4v mkv mov mp4 mpeg mpg ogv qt swf webm wmv
    7z bz2 gz hqx iso jar lz lzh rar tar tbz tgz xz z zip zst
    apk bin class deb dll dmg exe msi rpm wasm whl
    css eot js mjs otf ttf woff woff2
    appcache cur htc m3u map pls srt vtt webapp webmanifest wpl xsl xslt xspf
    doc dvi ics mobi odp ods pps ppt ps rtf torrent vcf xls xlsx
    """.split()  # noqa: SIM905
)
_COMPRESSED_SITEMAP = re.compile(r"\.xml\.gz$|sitemap[^/]*\.gz$")
# "Node.js" and "File:Lute.jpg" are pages of a wiki.
_WIKI_PAGE = re.compile(r"/wiki/(?:[^/]+\.(?:js|au|z|map)|[^/]+(?::|%3a)[^/]+)$")


def is_media(url: str) -> bool:
    """Whether the extension is one that never holds a readable document."""
    path = "/" + url.partition("?")[0].split("/", 3)[-1].lower()
    _, dot, extension = path.rpartition(".")
    return bool(dot) and extension in _MEDIA and not _COMPRESSED_SITEMAP.search(path) and not _WIKI_PAGE.search(path)
