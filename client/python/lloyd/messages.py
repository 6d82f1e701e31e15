"""The messages of proto/, from the descriptors that setup.py compiles.

They are in a pool of their own, since names such as api.proto would clash in the default one.
"""

from importlib.metadata import version
from importlib.resources import files
from typing import Any, TypeAlias

from google.protobuf.descriptor_pb2 import FileDescriptorSet
from google.protobuf.message_factory import GetMessages

Message: TypeAlias = Any

_descriptors = FileDescriptorSet.FromString((files("lloyd") / "messages.binpb").read_bytes())
_types: dict[str, Any] = GetMessages(_descriptors.file)

ClientReply = _types["lloyd.ClientReply"]
ClientRequest = _types["lloyd.ClientRequest"]
DataCollection = _types["lloyd.DataCollection"]
DatasetInfo = _types["lloyd.DatasetInfo"]
Failure = _types["lloyd.Failure"]
Fit = _types["lloyd.Fit"]
Frame = _types["lloyd.Frame"]
Model = _types["lloyd.Model"]
Reading = _types["lloyd.Reading"]
Shape = _types["lloyd.Shape"]
Table = _types["lloyd.Table"]
View = _types["lloyd.View"]

RELEASE = version("lloyd")
VERSION: int = Frame.DESCRIPTOR.file.enum_types_by_name["Protocol"].values[-1].number


def name_in(message: Message, field: str) -> str:
    """Of an enum field's value, in lower case."""
    values = message.DESCRIPTOR.fields_by_name[field].enum_type.values_by_number
    return str(values[getattr(message, field)].name).lower()


def texts(names: Message) -> tuple[str, ...]:
    """Names travel as bytes, in any encoding. Those that are not UTF-8 survive the way back."""
    return tuple(name.decode(errors="surrogateescape") for name in names) if names else ()


def raw(text: str) -> bytes:
    return text.encode(errors="surrogateescape")
