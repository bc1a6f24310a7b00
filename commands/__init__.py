"""Each command for data and workbooks has a file here. The commands are HTTP clients, and import no Django.

A command's docstring is its help. Its file also has `add_arguments(parser)` and `perform(api, options)`.
"""

NAMES = (
    "upload",
    "download",
    "show",
    "run",
    "test",
    "build",
    "branch",
    "grant",
    "import_workbook",
    "export_workbook",
    "connection",
    "sync",
    "export_dataset",
)
