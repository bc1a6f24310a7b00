"""A Spark cluster's settings come from the environment. No message repeats a value, since one may be a secret."""

import os
import re
import shlex

from flintbook.refusing import refuse

MASTER, SECRET, SETTINGS = (f"FLINTBOOK_SPARK_{name}" for name in ("MASTER", "SECRET", "SETTINGS"))
ADDRESS = r"(?:[\w.-]+|\[[0-9a-fA-F:]+\]):[1-9][0-9]{0,4}"


def read_settings() -> tuple[str, dict[str, str]]:
    """Returns the master and the other settings, which are both empty for a single machine."""
    master, secret = os.environ.get(MASTER, ""), os.environ.get(SECRET, "")
    if not master:
        return "", {}
    if not re.fullmatch(rf"spark://{ADDRESS}(?:,{ADDRESS})*", master):
        refuse(f"{MASTER} must name a standalone master, as in spark://HOST:7077 or spark://ONE:7077,TWO:7077.")
    if not secret:
        refuse(f"{SECRET} is not set. Without the cluster's spark.authenticate.secret, anyone could run code on it.")
    try:
        words = shlex.split(os.environ.get(SETTINGS, ""))
    except ValueError:
        refuse(f"{SETTINGS} has a quotation mark that is not closed.")
    settings = {}
    for number, word in enumerate(words, 1):
        if not (match := re.fullmatch(r"(spark\.[\w.-]+)=(.*)", word)):
            refuse(f"Item {number} of {SETTINGS} is not a setting. Write each like spark.cores.max=8.")
        settings[match[1]] = match[2]
    return master, settings | {"spark.authenticate.secret": secret}
