"""The commands for data and workbooks, one file each. They are clients of the HTTP API, and import no Django.

A command's docstring is its help. Its file also has `add_arguments(parser)` and `perform(api, options)`.
"""

NAMES = ("upload", "download", "show", "run", "build", "branch", "grant", "import_workbook", "export_workbook")
