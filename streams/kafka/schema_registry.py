"""Confluent's Schema Registry framing: a zero byte and a schema's id in four bytes, before JSON or Avro.

An Avro record is turned into JSON, so that every input format and field map reads it as it reads any other.
"""

import base64
import ssl
from collections.abc import Callable, Sequence
from http.client import HTTPException
from io import BytesIO
from typing import Any
from urllib.error import HTTPError
from urllib.parse import quote
from urllib.request import HTTPRedirectHandler, HTTPSHandler, Request, build_opener

import msgspec
from aiokafka import ConsumerRecord
from msgspec import Struct, field, json
from yarl import URL

from clickprint.models.errors import ClickprintError
from clickprint.models.records import Rejected
from clickprint.streams.config.settings import Settings
from clickprint.streams.stores.base import StoreUnavailable

_PREFIX_BYTES = 5
_TIMEOUT_SECONDS = 3  # Intake waits meanwhile, and must not drop out of its consumer group.
_MOST_SCHEMAS = 1000


class _BadFrame(Exception):
    """A framed record that can never be read. The message quotes none of it."""


class RegistryUnavailable(StoreUnavailable):
    """The registry gives no answer now. It is waited for as the store is, so that no record is lost."""


class _Reference(Struct):
    subject: str
    version: int


class _Schema(Struct):
    text: str = field(name="schema")
    kind: str = field(name="schemaType", default="AVRO")
    references: list[_Reference] = []


class _Failure(Struct):
    error_code: int


class SchemaRegistry:
    """Reads framed records. Framed JSON needs no registry. For Avro, each schema is fetched once."""

    def __init__(self, settings: Settings) -> None:
        """Raises ClickprintError if --schema-registry is no HTTP URL."""
        self._readers: dict[int, Callable[[bytes], bytes] | str] = {}  # For a schema that is of no use, the reason.
        self._url = _registry_url(settings.schema_registry) if settings.schema_registry else None
        self._ca = settings.kafka_ca

    def unframe(
        self, records: Sequence[ConsumerRecord], source: str
    ) -> tuple[list[bytes | None], list[int], list[Rejected]]:
        """The records' values, a framed one as JSON, and their offsets; and the records that cannot be read.

        Raises RegistryUnavailable if a schema cannot be fetched now.
        """
        values, offsets, rejected = [], [], []
        for record in records:
            if (value := record.value) and not value[0] and len(value) > _PREFIX_BYTES:
                try:
                    value = self._as_json(value)
                except _BadFrame as error:
                    rejected.append(Rejected("bad_encoding", str(error), source, record.offset, ""))
                    continue
            values.append(value)
            offsets.append(record.offset)
        return values, offsets, rejected

    def _as_json(self, value: bytes) -> bytes:
        schema_id, body = int.from_bytes(value[1:_PREFIX_BYTES]), value[_PREFIX_BYTES:]
        if self._url is None:
            if body.lstrip()[:1] in (b"{", b"["):
                return body
            raise _BadFrame("The record has Schema Registry framing and is not JSON. For Avro, set --schema-registry.")
        if (read := self._readers.get(schema_id)) is None:
            if len(self._readers) >= _MOST_SCHEMAS:
                self._readers.clear()
            try:
                read = self._reader(schema_id)
            except _BadFrame as error:
                read = f"The record's schema, {schema_id}, {error}."
            self._readers[schema_id] = read
        if isinstance(read, str):
            raise _BadFrame(read)
        return read(body)

    def _reader(self, schema_id: int) -> Callable[[bytes], bytes]:
        schema = self._fetch("schemas", "ids", str(schema_id))
        if schema.kind == "JSON":
            return bytes
        if schema.kind != "AVRO":
            raise _BadFrame("is neither Avro nor JSON Schema")
        import fastavro

        named: dict[str, Any] = {}
        fetched: set[tuple[str, int]] = set()

        def parse(schema: _Schema) -> Any:
            for one in schema.references:
                if (one.subject, one.version) not in fetched:
                    fetched.add((one.subject, one.version))
                    parse(self._fetch("subjects", one.subject, "versions", str(one.version)))
            try:
                parsed = fastavro.parse_schema(json.decode(schema.text), named)
                endless = _has_endless_array(parsed, named)
            except Exception:  # fastavro's errors have no common class.
                raise _BadFrame("is not valid Avro") from None
            if endless:
                raise _BadFrame("has an array whose items take no bytes, so a short record could fill the memory")
            return parsed

        parsed = parse(schema)

        def read(body: bytes) -> bytes:
            try:
                record = fastavro.schemaless_reader(stream := BytesIO(body), parsed, None)
                if stream.tell() == len(body):
                    return json.encode(record)
            except Exception:
                pass
            raise _BadFrame(f"The record does not fit its Avro schema, {schema_id}.")

        return read

    def _fetch(self, *path: str) -> _Schema:
        assert self._url is not None
        request = Request(str(self._url.with_user(None).joinpath(*map(_quoted, path), encoded=True)))
        if self._url.user:
            login = base64.b64encode(f"{self._url.user}:{self._url.password or ''}".encode()).decode()
            request.add_header("Authorization", f"Basic {login}")
        context = ssl.create_default_context()
        if self._ca:
            context.load_verify_locations(self._ca)
        try:
            opener = build_opener(HTTPSHandler(context=context), _NoRedirects)
            with opener.open(request, timeout=_TIMEOUT_SECONDS) as reply:
                return json.decode(reply.read(), type=_Schema)
        except HTTPError as error:
            if _is_unknown_schema(error):
                raise _BadFrame("is not in the registry") from None
            cause = f"it answered {error.code}"
        except (OSError, HTTPException) as error:
            cause = str(getattr(error, "reason", None) or type(error).__name__)
        except msgspec.DecodeError:
            cause = "its answer is no schema"
        raise RegistryUnavailable(f"Cannot use the schema registry at {self._url.origin()}: {cause}.")


class _NoRedirects(HTTPRedirectHandler):
    def redirect_request(self, *_: Any, **__: Any) -> None:
        """A redirect would carry the login to another server."""


def _has_endless_array(schema: Any, named: dict[str, Any]) -> bool:
    if isinstance(schema, list):
        return any(_has_endless_array(part, named) for part in schema)
    if not isinstance(schema, dict):
        return False
    if schema.get("type") == "array" and _takes_no_bytes(schema["items"], named):
        return True
    return any(_has_endless_array(schema.get(key), named) for key in ("type", "fields", "items", "values"))


def _takes_no_bytes(schema: Any, named: dict[str, Any]) -> bool:
    schema = named.get(schema, schema) if isinstance(schema, str) else schema
    if not isinstance(schema, dict):
        return bool(schema == "null")
    if "fields" in schema:
        return all(_takes_no_bytes(one["type"], named) for one in schema["fields"])
    return schema.get("size") == 0 or _takes_no_bytes(schema["type"], named)


def _registry_url(text: str) -> URL:
    try:
        if (url := URL(text)).scheme in ("http", "https") and url.host:
            return url
    except ValueError:
        pass
    raise ClickprintError("--schema-registry needs a URL such as https://KEY:SECRET@registry.example.com.")


def _quoted(part: str) -> str:
    return quote(part, safe="")


def _is_unknown_schema(error: HTTPError) -> bool:
    """A bare 404 more likely means a wrong URL, for which no record should be rejected."""
    try:
        return json.decode(error.read(), type=_Failure).error_code in (40401, 40402, 40403)
    except (msgspec.DecodeError, OSError):
        return False
