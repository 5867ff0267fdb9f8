"""Scrapy's feed exporters, with crawled text kept as text."""

from collections.abc import Mapping
from typing import Any

from scrapy import Field
from scrapy.exporters import CsvItemExporter, XmlItemExporter

from focused.escaping import for_spreadsheet, for_xml


class CsvExporter(CsvItemExporter):
    def serialize_field(self, field: Mapping[str, Any] | Field, name: str, value: Any) -> Any:
        value = super().serialize_field(field, name, value)
        return for_spreadsheet(value) if isinstance(value, str) else value


class XmlExporter(XmlItemExporter):
    def serialize_field(self, field: Mapping[str, Any] | Field, name: str, value: Any) -> Any:
        value = super().serialize_field(field, name, value)
        return for_xml(value) if isinstance(value, str) else "" if value is None else value
