"""The browser's Bank tab: exemplars as thumbnails, to rename or remove."""

from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache, partial

import viser

from fspc_ros.errors import FspcError, InputError
from fspc_ros.fewshot.bank import Exemplar
from fspc_ros.fewshot.labels import Kind
from fspc_ros.fewshot.teacher import Teacher
from fspc_ros.viewer.drawings import block, tag, thumbnail
from fspc_ros.viewer.teach_panel import Perform

_ALL = "all of this label"
_NONE = " "  # no label is blank, and a dropdown can't be empty
_PICTURED_LABELS = 20
_NEWEST_OF_EACH = 5
_NEWEST_OF_CHOSEN = 100
_NOTES = {Kind.TAUGHT: "", Kind.REJECTED: " not that", Kind.MODEL_LABELLED: " model-labelled"}


class BankPanel:
    def __init__(self, gui: viser.GuiApi, teacher: Teacher, perform: Perform) -> None:
        self._teacher = teacher
        self._label = gui.add_dropdown("Label", [_NONE])
        with gui.add_form(None) as form:
            self._new_name = gui.add_text("New name", "")
            gui.add_button("Rename").on_click(lambda _: form.submit())
        form.on_submit(
            lambda _: perform(partial(self._rename, self._label.value, self._new_name.value))
        )
        self._exemplar = gui.add_dropdown("Exemplar", [_ALL])
        gui.add_button("Remove", color="red").on_click(
            lambda _: perform(partial(self._remove, self._label.value, self._exemplar.value))
        )
        self._gallery = gui.add_html("")
        self._shown: object = None
        self._thumbnail = lru_cache(maxsize=512)(
            lambda exemplar: thumbnail(teacher.bank.points(exemplar.id), exemplar.label)
        )

    def refresh(self) -> None:
        revision = self._teacher.revision
        if (revision, self._label.value) == self._shown:
            return
        groups: dict[str, list[Exemplar]] = {}
        for exemplar in reversed(self._teacher.exemplars().values()):
            groups.setdefault(exemplar.label, []).append(exemplar)
        self._label.options = sorted(groups) or [_NONE]
        chosen = self._label.value
        newest = groups.get(chosen, [])[:_NEWEST_OF_CHOSEN]
        self._exemplar.options = [_ALL, *(f"#{exemplar.id}" for exemplar in newest)]
        rows = []
        for place, label in enumerate(sorted(groups, key=lambda each: (each != chosen, each))):
            pictured = groups[label][:_NEWEST_OF_EACH] if place < _PICTURED_LABELS else []
            rows.append(
                self._row(label, len(groups[label]), newest if label == chosen else pictured)
            )
        self._gallery.content = block("".join(rows) or "Nothing has been taught yet.")
        self._shown = (revision, chosen)

    def _row(self, label: str, count: int, pictured: Sequence[Exemplar]) -> str:
        pictures = "".join(
            f'<div style="width:54px;font-size:0.8em">{self._picture(each)}'
            f"#{each.id}{_NOTES[each.kind]}</div>"
            for each in pictured
        )
        return (
            f'<div class="exemplars" style="margin-top:0.6em"><b>{tag(label)}</b> ({count})'
            f'<div style="display:flex;flex-wrap:wrap;gap:4px">{pictures}</div></div>'
        )

    def _picture(self, exemplar: Exemplar) -> str:
        with suppress(FspcError):  # removed meanwhile, or the bank has gone
            return self._thumbnail(exemplar)
        return ""

    def _rename(self, old: str, new: str) -> str:
        count = self._teacher.rename(_chosen(old), new)
        self._new_name.value = ""  # type: ignore[misc]  # mypy misses viser's setter
        return f"Renamed '{old}' to '{self._teacher.bank.spelling(new)}' ({count} in the bank)."

    def _remove(self, label: str, exemplar: str) -> str:
        if exemplar == _ALL:
            count = self._teacher.remove(_chosen(label))
            return f"Removed '{label}' ({count} in the bank). Undo brings it back."
        self._teacher.remove(ids=[int(exemplar.removeprefix("#"))])
        return f"Removed exemplar {exemplar}. Undo brings it back."


def _chosen(label: str) -> str:
    if label == _NONE:
        raise InputError("nothing has been taught yet")
    return label
