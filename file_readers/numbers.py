"""Text is read here as numbers. Each function raises ValueError rather than lose a digit."""

from decimal import Decimal, InvalidOperation

import pyarrow as pa
import pyarrow.compute as pc

MAX_PRECISION = 38
SPACES = " '’\u00a0\u202f"
MARKS = {"point": (".", ","), "comma": (",", ".")}
WHOLE = r"^-?\d+$"
PLAINEST = r"^(0|-?[1-9]\d*)$"
PHONE_OR_PART_NUMBER = r"^(\+[\d ]{8,}|\d\d+[eE]\d+)$"
ADDRESS = r"^[12]?\d?\d(\.[12]\d\d){3}$"


def all_match(values: pa.Array, pattern: str) -> bool:
    return bool(pc.all(pc.match_substring_regex(values, pattern), min_count=0).as_py())


def any_match(values: pa.Array, pattern: str) -> bool:
    return bool(pc.any(pc.match_substring_regex(values, pattern), min_count=0).as_py())


def plain(values: pa.Array, decimal: str, *, keep_codes: bool) -> pa.Array:
    """Returns the numbers with a decimal point and no grouping. Codes such as 007 and +4930123456 are not numbers."""
    if all_match(values, PLAINEST):
        return values
    mark, group = MARKS[decimal]
    if not keep_codes:
        # Normalizing makes full-width digits plain, but it would also make 10² into 102.
        values = values if any_match(values, r"\p{No}") else pc.utf8_normalize(values, "NFKC")
        values = pc.replace_substring_regex(values, r"^([-+−(]?)[A-Z]{0,2}\p{Sc} ?| ?[\p{Sc}円元]$", r"\1")
        values = pc.replace_substring_regex(values, " ?%$", "e-2")
    # Accounts write (20.25) or 20.25- for a loss, but (1) may well be a label.
    amount = r"[\d.,]+[.,]\d+" if keep_codes else r"[\d.,]+"
    values = pc.replace_substring_regex(values, rf"^\(({amount})\)$|^({amount})-$", r"-\1\2")
    digits = r"0|[1-9]\d*" if keep_codes else r"\d+"
    whole = rf"{digits}|[1-9]\d{{0,2}}([{group}{SPACES}]\d{{3}})+"
    whole += r"|[1-9]\d?(,\d\d)+,\d{3}" if decimal == "point" else ""
    number = rf"(({whole})([{mark}]\d+)?|[{mark}]\d+)([eE][-+]?\d{{1,4}})?"
    if not all_match(values, rf"^[-+−]?({number}|(?i:inf|infinity|nan))$"):
        raise ValueError
    if keep_codes and (any_match(values, PHONE_OR_PART_NUMBER) or all_match(values, ADDRESS)):
        raise ValueError
    values = pc.replace_substring_regex(values, rf"[{group}{SPACES}]|^\+", "")
    return pc.replace_substring(pc.replace_substring(values, mark, "."), "−", "-")


def to_number(numbers: pa.Array, target: pa.DataType) -> pa.Array:
    if pa.types.is_integer(target):
        whole = numbers if all_match(numbers, WHOLE) else pc.replace_substring_regex(numbers, r"\.0+$", "")
        return whole.cast(target)
    if pa.types.is_decimal(target):
        try:
            return pa.array([text and Decimal(text) for text in numbers.to_pylist()], target)
        except (InvalidOperation, TypeError):
            raise ValueError from None
    values = numbers.cast(target)
    risky = pc.match_substring_regex(numbers, r"^.{16}|[eE]" if target == pa.float64() else r"^.{7}|[eE]")
    suspects = pc.and_(risky, pc.not_equal(values.cast(pa.string()), numbers))
    for text, value in zip(numbers.filter(suspects).to_pylist(), values.filter(suspects).to_pylist(), strict=True):
        if not holds(value, text):
            raise ValueError
    return values


def holds(value: float, text: str) -> bool:
    """Says whether the float gives these digits back, as its shortest spelling or printed to their length."""
    digits = len(Decimal(text).as_tuple().digits)
    return Decimal(text) in (Decimal(repr(value)), Decimal(f"{value:.{digits - 1}e}"))


def scale_of(values: pa.Array, decimal: str) -> int:
    fractions = pc.replace_substring_regex(values, rf"^.*?(?:[{MARKS[decimal][0]}](\pN*).*)?$", r"\1")
    return int(pc.max(pc.utf8_length(fractions)).as_py() or 0) + 2 * any_match(values, "[%％]")
