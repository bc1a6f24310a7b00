"""Searches, and the names among all these that each must find."""

FOUND_BY = {
    "übersicht": ["Übersicht", "U\u0308BERSICHT 2"],
    "STRASSE": ["Hauptstraße"],
    "οδός": ["ΟΔΌΣ"],
    "ОТЧЁТ": ["отчёт"],
    "istanbul": ["İstanbul"],
    "a.(1%": ["A.(1%)"],
    "ab(1": ["AB(1%)"],
}
