"""What the reader of a result must be told."""

from pydantic import BaseModel


class Note(BaseModel, frozen=True):
    code: str
    message: str
