"""How the layers above take part in a removal or a move.

Each is sent with `resource` and `user`, once for the thing itself and once for everything inside it, before the
change and inside its transaction. A receiver vetoes by raising `Refused`.
"""

from django.dispatch import Signal

trashing = Signal()
deleting = Signal()
# Before a rename or a move, for the thing itself only.
relocating = Signal()
# After a move brought datasets to the folder of their producer, for that producer.
gathered = Signal()
