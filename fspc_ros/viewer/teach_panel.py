"""The browser's Teach tab: the chosen object, its name, and the objects to name next."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from time import monotonic

import viser

from fspc_ros.errors import InputError
from fspc_ros.fewshot.bank import Lesson, in_place_of
from fspc_ros.fewshot.labels import UNKNOWN
from fspc_ros.mapping.perception import Perception
from fspc_ros.mapping.snapshot import Snapshot, TrackedObject
from fspc_ros.viewer.drawings import block, tag, thumbnail

# Hands an action to the viewer's thread, which shows the text that it returns, or its refusal.
Perform = Callable[[Callable[[], str]], None]

_QUEUE_LENGTH = 3
_QUEUE_SECONDS = 4.0  # so that it does not change under the pointer
_SOURCE = "browser"


class TeachPanel:
    def __init__(self, gui: viser.GuiApi, perception: Perception, perform: Perform) -> None:
        self.selected: int | None = None
        self._perception, self._perform = perception, perform
        self._card = gui.add_html("")
        self._card_state: object = ()
        with gui.add_form(None) as form:
            self._name = gui.add_text("Name", "")
            teach = gui.add_button("Teach")
        form.on_submit(lambda _: self._act(partial(self._teach, self._name.value)))
        teach.on_click(lambda _: form.submit())
        actions = {"Correct": self._confirm, "Not that": self._reject, "Forget": self._forget}
        buttons = gui.add_button_group("This object", list(actions))
        buttons.on_click(lambda _: self._act(actions[buttons.value]))

        self._queue: list[int] = []
        self._queued_at, self._revision = 0.0, -1
        with gui.add_folder("Name this next"):
            self._queue_cards = gui.add_html("")
            self._queue_buttons = gui.add_button_group("Show", ["1", "2", "3"][:_QUEUE_LENGTH])
        self._queue_buttons.on_click(lambda _: self._choose(int(self._queue_buttons.value) - 1))

    def _choose(self, place: int) -> None:
        for object_id in self._queue[place : place + 1]:  # The queue may be shorter.
            self._perform(partial(self.select, object_id))

    def refresh(self, snapshot: Snapshot) -> None:
        objects = {found.id: found for found in snapshot.objects}
        chosen = None
        if self.selected is not None:
            with suppress(InputError):
                chosen = self._perception.object(self.selected)
            self.selected = chosen.id if chosen else None
        state = chosen and (chosen.id, chosen.label, round(chosen.score, 2))
        if state != self._card_state:
            self._card_state, self._card.content = state, block(self._describe(chosen))
        revision = self._perception.teacher.classifier.revision
        stale = revision != self._revision or not objects.keys() >= set(self._queue)
        if stale or monotonic() - self._queued_at > (_QUEUE_SECONDS if self._queue else 0.5):
            self._revision, self._queued_at = revision, monotonic()
            self._fill_queue()

    def _describe(self, found: TrackedObject | None) -> str:
        if found is None:
            return "Click an object, type its name and press Enter."
        size = " &times; ".join(f"{edge:.2f}" for edge in found.box.size)
        confidence = "" if found.label == UNKNOWN else f", {found.score:.0%}"
        return (
            f'<div style="display:flex;gap:0.8em;align-items:center">{self._picture(found, 72)}'
            f"<div><b>Object #{found.id}</b><br>{tag(found.label)}"
            f"{', as you taught' if found.taught else confidence}<br>{size} m</div></div>"
        )

    def _fill_queue(self) -> None:
        wanted = self._perception.suggest(_QUEUE_LENGTH)
        self._queue = [found.id for found in wanted]
        cards = "".join(
            f'<div style="width:33%">{self._picture(found, 84)}'
            f"<b>{place}.</b> #{found.id}<br>{tag(found.label)}</div>"
            for place, found in enumerate(wanted, 1)
        )
        self._queue_cards.content = block(
            f'<div class="queue" style="display:flex;gap:0.4em">{cards or "Nothing yet."}</div>'
        )

    def _picture(self, found: TrackedObject, pixels: int) -> str:
        with suppress(InputError):  # it has gone meanwhile
            return thumbnail(self._perception.views(found.id)[0], found.label, pixels)
        return ""

    def select(self, object_id: int | None) -> str:
        self.selected = object_id
        return ""

    def _act(self, action: Callable[[int], str]) -> None:
        def on_selected() -> str:
            if self.selected is None:
                raise InputError("click an object first")
            return action(self.selected)

        self._perform(on_selected)

    def _teach(self, label: str, object_id: int) -> str:
        lesson = self._perception.teach_object(label, object_id, _SOURCE)
        self._name.value = ""  # type: ignore[misc]  # mypy misses viser's setter
        return self._outcome(lesson)

    def _confirm(self, object_id: int) -> str:
        return self._outcome(self._perception.confirm(object_id, _SOURCE))

    def _reject(self, object_id: int) -> str:
        return f"#{object_id} is not '{self._perception.reject(object_id, _SOURCE).label}'."

    def _forget(self, object_id: int) -> str:
        self._perception.forget(object_id)
        return f"Dropped #{object_id} from the map. Undo brings it back."

    def _outcome(self, lesson: Lesson) -> str:
        views, named = len(lesson.exemplar_ids), len(self._perception.find(lesson.label))
        return (
            f"Taught '{lesson.label}'{in_place_of(lesson.corrected)} from {views} "
            f"snapshot{'s' * (views != 1)} of #{lesson.object_id}. The map has {named} of them."
        )
