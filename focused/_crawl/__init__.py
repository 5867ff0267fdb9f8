"""A crawl without Scrapy: what to fetch next, and what to make of each answer."""
