"""Seeds from the search services that a user names."""

from focused.topics.discovery._cdx import seeds_from_index
from focused.topics.discovery._find import SeedCandidate, find_seeds, seed_file, service_hosts

__all__ = ["SeedCandidate", "find_seeds", "seed_file", "seeds_from_index", "service_hosts"]
