"""One run of a crawl: its options, opening and resuming, its thread, and the closing."""
