"""Every limit on one document. Each is far above what real pages need; past one, the document is refused."""

MAX_ADDRESS_LENGTH = 2083  # Only the longer link is dropped, and its page is still read.
MAX_BODY_BYTES = 50 * 2**20  # After decompression. The sitemap protocol allows this much.
MAX_HTML_BYTES = 10 * 2**20  # Also of a feed or a plain text.
MAX_NESTING = 2000  # Browsers stop nesting at 512.
MAX_ELEMENTS = 250_000
MAX_ATTRIBUTES = 2000  # Of one element. A stray "<" in an old page turns the words after it into attributes.
MAX_LINKS = 25_000

MAX_SITEMAP_ENTRIES = 100_000  # Twice what the protocol allows, as real sitemaps overshoot.
MAX_SITEMAP_ELEMENTS = 1_500_000  # An entry may list its translations and images.
MAX_XML_NESTING = 200  # Just under libxml2's own limit, past which it stops without a word.
MAX_XML_REFERENCES = 2_000_000

# Of a PDF, an office document or an EPUB.
MAX_PAGES = 2000  # Or slides, or chapters.
MAX_TEXT_CHARACTERS = 10_000_000
MAX_STREAM_BYTES = 20 * 2**20  # One stream or part other than an image, after decompression.
MAX_INFLATED_BYTES = 200 * 2**20  # All of those together.
MAX_READER_SECONDS = 30.0  # Processor time and memory of the process that reads it.
MAX_READER_BYTES = 2**30
