"""The XML of a DMN file, of any version."""

import os
from typing import Any
from xml.etree.ElementTree import Element

from defusedxml import DefusedXmlException
from defusedxml.ElementTree import ParseError, fromstring

from rulewood.errors import RulewoodError
from rulewood.text.parser import require_size


def read_document(path: Any) -> Element:
    """The `definitions` element, without namespaces in its tags. No entity is ever expanded."""
    if not isinstance(path, str | os.PathLike):
        raise RulewoodError(f"a DMN file is named by its path, not by {type(path).__name__}.")
    if (name := os.fspath(path)).lstrip().startswith("<"):
        raise RulewoodError("from_dmn takes the path of a file, not its XML. Save it first.")
    try:
        require_size(os.path.getsize(path), name, "a DMN file")
        with open(path, "rb") as stream:
            root = fromstring(stream.read(), forbid_dtd=True)
    except OSError as error:
        raise RulewoodError(f"cannot read {name:.200}: {error.strerror}.") from None
    except DefusedXmlException:
        raise RulewoodError(
            f"{name} has a DOCTYPE or entities, which DMN does not need. Delete them."
        ) from None
    except (ParseError, LookupError, ValueError) as error:
        if isinstance(error, RulewoodError):
            raise
        raise RulewoodError(f"{name} is not XML: {error}. Export it again, as UTF-8.") from None
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2]
    if root.tag != "definitions" or root.find("decision") is None:
        raise RulewoodError(f"{name} is XML, but holds no DMN decision.")
    return root


def text_of(element: Element | None) -> str:
    """The expression within an element, if both are there."""
    return "" if element is None else (element.findtext("text") or "").strip()


def name_of(element: Element) -> str:
    """What an element is called."""
    return " ".join((element.get("name") or element.get("id") or element.tag).split())


def type_of(element: Element | None) -> str:
    """The name of an element's type, without a prefix such as `feel:`."""
    given = "" if element is None else element.get("typeRef") or element.findtext("typeRef") or ""
    return given.strip().rpartition(":")[2]


def require_feel(element: Element) -> None:
    """Refuse an expression in another language."""
    language = element.get("expressionLanguage", "feel")
    if "feel" not in language.lower():
        raise RulewoodError(f"its expressions are in {language}, not FEEL")
