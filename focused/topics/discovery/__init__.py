"""Seeds from the search services that a user names."""

from focused.topics.discovery._candidates import SeedCandidate, seed_file
from focused.topics.discovery._cdx import seeds_from_index
from focused.topics.discovery._find import find_seeds, service_hosts

__all__ = ["SeedCandidate", "find_seeds", "seed_file", "seeds_from_index", "service_hosts"]
