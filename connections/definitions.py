"""A definition holds what a user chose for a sync or an export."""

from typing import Annotated

from pydantic import Field

from builds.specs import Value
from common.errors import Refused
from file_readers.options import ReadOptions
from runtime.connectors.addresses import Address
from runtime.connectors.protocol import Selection
from runtime.connectors.stores.patterns import Pattern, steps_of
from runtime.connectors.table_names import parts_of

Name = Annotated[str, Field(max_length=1000)]
Key = Annotated[list[Name], Field(max_length=32)]
# A sync of files applies a change of these by itself. A rebuild would lose the rows of files that have gone.
HOW_FILES_ARE_READ = {"answers", "as_text"}


class SyncDefinition(Value):
    table: Name = ""
    query: Annotated[str, Field(max_length=200_000)] = ""
    files: Name = ""
    cursor: Name = ""
    key: Key = []
    as_text: Annotated[list[Name], Field(max_length=2000)] = []
    # These say how to read the files, as for an upload.
    answers: ReadOptions = ReadOptions()

    @property
    def selection(self) -> Selection:
        return Selection(self.table, self.query, tuple(self.as_text))

    @property
    def keeps_history(self) -> bool:
        """Such a dataset keeps rows that the source may have lost."""
        return bool(self.cursor or self.files)

    def check(self, address: Address) -> None:
        if sum(bool(each.strip()) for each in (self.table, self.query, self.files)) != 1:
            raise Refused("A sync reads one of a table, a query or a pattern of files.")
        _require_kind(address, bool(self.files))
        if self.files and (self.cursor or self.key):
            raise Refused("A sync of files takes no cursor or key. It loads each new or changed file by itself.")
        if self.key and not self.cursor:
            raise Refused("A key needs a cursor, such as the time of a row's last change.")
        if self.cursor.casefold() in map(str.casefold, self.as_text):
            raise Refused(f"The cursor {self.cursor} can't be read as text, which has another order.")
        if self.files and address.kind != "https":
            Pattern(self.files)
        if self.table:
            parts_of(self.table)


class ExportDefinition(Value):
    table: Name = ""
    file: Name = ""
    key: Key = []
    # A CSV file is exact unless it is for spreadsheets, which must not take its text for formulas.
    for_spreadsheets: bool = False

    def check(self, address: Address) -> None:
        if bool(self.table.strip()) == bool(self.file.strip()):
            raise Refused("An export writes either a table or a file.")
        if address.kind == "https":
            raise Refused("A web address can only be read.")
        _require_kind(address, bool(self.file))
        if self.file and self.key:
            raise Refused("A file is replaced whole, so it takes no key.")
        if self.file and not self.file.lower().endswith((".parquet", ".csv")):
            raise Refused("The file's name must end in .parquet or .csv.")
        if self.for_spreadsheets and not self.file.lower().endswith(".csv"):
            raise Refused("Only a CSV file can be written for spreadsheets.")
        if self.file:
            steps_of(self.file)
        if self.table:
            parts_of(self.table)


def _require_kind(address: Address, of_files: bool) -> None:
    if address.is_database == of_files:
        raise Refused(f"This connection has {'tables, not files' if of_files else 'files, not tables'}.")
