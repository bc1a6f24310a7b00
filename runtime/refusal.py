"""A refusal is defined this far down because the rules of values raise it, inside a module too."""


class Refused(Exception):
    status = 400

    def __init__(self, message: str, **extra: object) -> None:
        super().__init__(message)
        self.extra = extra
