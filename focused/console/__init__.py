"""`focused serve`: the report, live, with the controls to correct and steer a crawl. Private to the project."""
