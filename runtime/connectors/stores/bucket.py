"""A bucket of S3, or of a server that speaks its protocol, is reached with the connection's login and no other."""

import os
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from typing import IO, Any
from urllib.parse import urlsplit

import boto3
import botocore.session
from boto3.s3.transfer import TransferConfig
from botocore import UNSIGNED, exceptions
from botocore.config import Config
from botocore.credentials import CredentialResolver

from runtime.connectors.protocol import CONNECT_SECONDS, Login
from runtime.connectors.stores.network import unreachable
from runtime.connectors.stores.patterns import Pattern, steps_of
from runtime.connectors.stores.store import CHUNK_BYTES, SILENCE_SECONDS, Found, Opened, Store, Unfinished
from runtime.refusal import Refused

TRIES = 3
PART_BYTES = 16 * 2**20
_BROKEN = (
    exceptions.ConnectionError,
    exceptions.HTTPClientError,
    exceptions.IncompleteReadError,
)
_WRONG_REGION = "The bucket {bucket} is in another region. Name that with region= in the URL."
_NO_RIGHT = "{who} lacks the right to {action} in the bucket {bucket}."
_CAUSES = {
    "InvalidAccessKeyId": "The login failed: the host {host} knows no such key id.",
    "SignatureDoesNotMatch": "The login failed: the secret does not belong to this key id.",
    "RequestTimeTooSkewed": "The login failed: the clocks of this server and of the host {host} are too far apart.",
    "NoSuchBucket": "The host {host} has no bucket {bucket}.",
    "AccessDenied": _NO_RIGHT,
    "403": _NO_RIGHT,
    "PermanentRedirect": _WRONG_REGION,
    "AuthorizationHeaderMalformed": _WRONG_REGION,
    "IllegalLocationConstraintException": _WRONG_REGION,
    "InvalidObjectState": "Flintbook can't {action}, which is archived. Restore it first.",
}


class Bucket(Store):
    def __init__(self, login: Login) -> None:
        address = login.address
        self._bucket, self._prefix = address.host, f"{address.path}/" if address.path else ""
        self._key_id = address.options.get("key_id")
        if self._key_id and not login.secret:
            raise Refused("The login has a key id but no secret. Give the secret access key as the secret.")
        try:
            self._client = _client(login)
        except ValueError:
            raise Refused("The URL's endpoint or region is not valid.") from None
        self._endpoint = urlsplit(self._client.meta.endpoint_url)

    def test(self) -> str:
        with self._explained("list files"):
            self._client.list_objects_v2(Bucket=self._bucket, Prefix=self._prefix, MaxKeys=1)
        is_secure = self._endpoint.scheme == "https"
        return (
            f"The bucket {self._bucket} at {self._endpoint.hostname} can be listed"
            f"{'' if self._key_id else ' without a login'}. "
            + ("TLS is in use, and the certificate is verified." if is_secure else "TLS is not in use.")
        )

    def files(self, pattern: Pattern) -> Iterator[Found]:
        within = {"Delimiter": "/"} if pattern.depth == 0 else {}
        pages = self._client.get_paginator("list_objects_v2")
        with self._explained("list files"):
            for page in pages.paginate(Bucket=self._bucket, Prefix=self._prefix + pattern.start, **within):
                for each in page.get("Contents", ()):
                    name = each["Key"].removeprefix(self._prefix)
                    # A key that ends in a slash stands for a folder.
                    if name and not name.endswith("/"):
                        is_plain = not {"", ".", ".."} & set(name.split("/"))
                        yield Found(
                            name, each["Size"], each.get("ETag", ""), each["LastModified"].timestamp(), is_plain
                        )

    @contextmanager
    def opened(self, file: Found) -> Iterator[Opened]:
        with self._explained(f"read {file.name}"):
            try:
                answer = self._client.get_object(Bucket=self._bucket, Key=self._key(file.name))
            except self._client.exceptions.NoSuchKey:
                raise Unfinished from None
            with closing(answer["Body"]) as body:
                yield Opened(body.iter_chunks(CHUNK_BYTES), answer.get("ETag", ""), file.name)

    def replace(self, name: str, content: IO[bytes], writer: str) -> None:
        kind = "text/csv; charset=utf-8" if name.lower().endswith(".csv") else "application/vnd.apache.parquet"
        parts = TransferConfig(PART_BYTES, 4, PART_BYTES, preferred_transfer_client="classic")
        with self._explained(f"write {name}"):
            self._client.upload_fileobj(content, self._bucket, self._key(name), {"ContentType": kind}, Config=parts)

    def sweep(self, name: str, writer: str) -> None:
        key = self._key(name)
        # A login may have the right to write a file, and none to see unfinished uploads.
        with self._explained(f"write {name}"), suppress(exceptions.ClientError):
            for upload in self._client.list_multipart_uploads(Bucket=self._bucket, Prefix=key).get("Uploads", ()):
                if upload["Key"] == key:
                    self._client.abort_multipart_upload(Bucket=self._bucket, Key=key, UploadId=upload["UploadId"])

    def _key(self, name: str) -> str:
        return self._prefix + "/".join(steps_of(name))

    @contextmanager
    def _explained(self, action: str) -> Iterator[None]:
        host = self._endpoint.hostname or ""
        try:
            yield
        except exceptions.ClientError as error:
            # The server's own message may quote the request, so only its code is shown.
            code = error.response.get("Error", {}).get("Code", "")
            who = "The login" if self._key_id else "Without a key_id in the URL, the connection"
            cause = _CAUSES.get(code, "The host {host} did not let Flintbook {action}: it answered {code}.")
            raise Refused(cause.format(host=host, bucket=self._bucket, who=who, action=action, code=code)) from None
        except _BROKEN as error:
            raise unreachable(host, error) from None
        except exceptions.ParamValidationError:
            raise Refused(f"{self._bucket} is not a valid name for a bucket.") from None


def _client(login: Login) -> Any:
    """By itself, boto3 would take a login and settings from the environment, a profile or the machine's metadata."""
    options = login.address.options
    known = botocore.session.Session.SESSION_VARIABLES
    settings = {name: (None, None, default, convert) for name, (_, _, default, convert) in known.items()}
    settings |= dict.fromkeys(("config_file", "credentials_file"), (None, None, os.devnull, None))
    session = botocore.session.Session(settings)
    session.register_component("credential_provider", CredentialResolver([]))
    key_id, endpoint = options.get("key_id") or None, options.get("endpoint")
    config = Config(
        signature_version="s3v4" if key_id else UNSIGNED,
        s3={"addressing_style": "path" if endpoint else "auto"},
        connect_timeout=CONNECT_SECONDS,
        read_timeout=SILENCE_SECONDS,
        retries={"mode": "standard", "total_max_attempts": TRIES},
        proxies={},
        defaults_mode="legacy",
        ignore_configured_endpoint_urls=True,
        # Many servers other than Amazon's refuse the newer checksums.
        request_checksum_calculation="when_required",
        response_checksum_validation="when_required",
    )
    return boto3.Session(botocore_session=session).client(
        "s3",
        region_name=options.get("region") or "us-east-1",
        endpoint_url=endpoint,
        aws_access_key_id=key_id,
        aws_secret_access_key=login.secret if key_id else None,
        verify=login.authorities,
        config=config,
    )
