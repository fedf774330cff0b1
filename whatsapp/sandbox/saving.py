"""The sandbox's memory on disk, so that a restarted demo carries on where it was."""

import json
from collections.abc import Iterable
from dataclasses import asdict
from pathlib import Path

from whatsapp.sandbox.bodies import Notice
from whatsapp.sandbox.population import Memory
from whatsapp.sandbox.world import World


def save(world: World, in_flight: Iterable[Notice], path: Path) -> None:
    state = {
        "people": {phone: asdict(memory) for phone, memory in world.people.memories.items()},
        "templates": {key: list(each.values()) for key, each in world.library.accounts.items()},
        "approved_at": world.approved_at,
        "due": [*in_flight, *world.outbox.due],
        "later": world.outbox.later,
    }
    unfinished = path.with_name(path.name + ".new")
    unfinished.write_text(json.dumps(state))
    unfinished.replace(path)


def load(world: World, path: Path) -> None:
    try:
        state = json.loads(path.read_text())
        world.people.memories = {key: Memory(**each) for key, each in state["people"].items()}
        for account_id, templates in state["templates"].items():
            world.library.accounts[account_id] = {}
            for template in templates:
                world.library.add(account_id, template)
        world.approved_at = state["approved_at"]
        due = (Notice(*row) for row in state["due"])
        world.outbox.due.extend(each for each in due if each.number_id in world.numbers)
        for row in state["later"]:
            world.outbox.add(Notice(*row))
    except (ValueError, KeyError, TypeError, AttributeError):
        raise ValueError(f"{path} is not a saved sandbox. Delete it to start afresh.") from None
