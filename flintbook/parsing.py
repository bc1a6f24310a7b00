"""The parser reads a request's JSON, and keeps out of every route the values that no database can take."""

import json
from typing import Any

from django.http import HttpRequest
from ninja.parser import Parser

from common.errors import Refused


class StorableJson(Parser):
    def parse_body(self, request: HttpRequest) -> dict[str, Any]:
        try:
            body = json.loads(request.body, parse_int=_whole_number)
            json.dumps(body, ensure_ascii=False, allow_nan=False).encode()
        except UnicodeError:
            raise Refused("The request holds text that is not valid Unicode.") from None
        except RecursionError:
            raise Refused("The request's JSON is nested too deeply.") from None
        except ValueError as error:
            raise Refused(f"The request is not valid JSON: {error}.") from None
        return body


def _whole_number(digits: str) -> int | float:
    """Reads a number past 64 bits as a float, so that a field for whole numbers refuses it under its own name."""
    return int(digits) if len(digits) <= 20 and abs(int(digits)) < 2**63 else float(digits)
