"""`run` and `build` are carried out inside a live server, which spares the command a second of loading Flintbook.

The command sends the key and its arguments as a line of JSON, and then a byte for each interrupt. It hears lines with
`stdout`, `stderr`, `accepted` and `exit`. If the server hangs up before the last, the command goes on by itself.
"""

COMMANDS = ("run", "build")
# In the home's `run` folder. A module may be able to connect to the socket, but it can't read the key.
SOCKET, KEY = "commands.socket", "commands.key"
