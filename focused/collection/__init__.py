"""A stored crawl as users read and correct it: records, search, export, review and explanations.

The store may be on a distant server, so whatever concerns many pages reads their rows by the batch.
"""
