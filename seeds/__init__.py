"""The ready topics. This folder is installed as `focused._bundled`, and read through importlib.resources."""
