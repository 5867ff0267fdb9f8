"""What a page needs from the archive besides its own record: images, style sheets, and what a browser fetched."""

from collections.abc import Iterable

from focused.archive import Location
from focused.store._database import Database
from focused.store._rows import Kind


class Resources:
    def __init__(self, database: Database) -> None:
        self._database = database

    def need(self, owner: int, addresses: Iterable[int]) -> None:
        """A page or style sheet needs whatever these addresses turn out to have."""
        rows = [(owner, address) for address in addresses]
        self._database.execute_many("INSERT INTO resources VALUES (?, ?, NULL, NULL) ON CONFLICT DO NOTHING", rows)

    def have(self, owner: int, records: Iterable[tuple[int, Location]]) -> None:
        """These records, by address id, belong with a page or an asset."""
        self._database.execute_many(
            "INSERT INTO resources VALUES (?, ?, ?, ?) ON CONFLICT (owner, address) "
            "DO UPDATE SET archive_file = excluded.archive_file, archive_offset = excluded.archive_offset",
            [(owner, address, *location) for address, location in records],
        )

    def with_needs(self, owners: Iterable[int]) -> set[int]:
        """Those of the pages for which an image or a style sheet has been queued."""
        statement = (
            "SELECT DISTINCT owner FROM resources JOIN addresses ON id = address "
            "WHERE owner IN ?? AND archive_file IS NULL AND kind = ?"
        )
        return {owner for (owner,) in self._database.execute(statement, list(owners), Kind.ASSET)}

    def responses_of(self, pages: list[int]) -> dict[int, Location]:
        """For pages whose own record is what a browser made of them: the record of the server's response."""
        statement = "SELECT owner, archive_file, archive_offset FROM resources WHERE owner IN ?? AND address = owner"
        rows = self._database.execute(statement, pages) if pages else []
        return {page: Location(file, offset) for page, file, offset in rows if file}

    def of(self, pages: list[int]) -> list[Location]:
        found, seen, owners = [], set(pages), pages
        while owners:
            statement = "SELECT address, archive_file, archive_offset FROM resources WHERE owner IN ?? ORDER BY 1"
            rows = self._database.execute(statement, owners)
            found += [Location(file, offset) for _, file, offset in rows if file]
            owners = list({address for address, file, _ in rows if not file} - seen)
            seen.update(owners)
        return found
