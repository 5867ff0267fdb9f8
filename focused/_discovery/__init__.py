"""Seeds from the search services that a user names."""

from focused._discovery._candidates import Candidate, seed_file
from focused._discovery._find import find_seeds, service_hosts

__all__ = ["Candidate", "find_seeds", "seed_file", "service_hosts"]
