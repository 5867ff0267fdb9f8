"""What the Scrapy components share: reading settings, the running session, and requests as data."""
