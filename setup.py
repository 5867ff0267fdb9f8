"""What pyproject.toml can't say: `seeds/` ships inside the package. scrapyd-deploy needs this file too."""

from setuptools import find_packages, setup

setup(
    packages=[*find_packages(include=["focused", "focused.*"]), "focused._bundled"],
    package_dir={"focused._bundled": "seeds"},
    package_data={"": ["py.typed", "*.toml", "static/*", "*.txt", "*.npz", "*.json"]},
)
