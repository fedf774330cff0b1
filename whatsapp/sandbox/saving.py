"""The sandbox's memory on disk, so that a restarted demo carries on where it was."""

import json
from collections.abc import Iterable
from dataclasses import asdict
from pathlib import Path

from whatsapp.sandbox.population import Memory
from whatsapp.sandbox.simulation import Simulation
from whatsapp.sandbox.webhook_bodies import Notice


def save(simulation: Simulation, in_flight: Iterable[Notice], path: Path) -> None:
    state = {
        "people": {phone: asdict(memory) for phone, memory in simulation.people.memories.items()},
        "templates": {
            key: list(each.values()) for key, each in simulation.templates.accounts.items()
        },
        "approved_at": simulation.approved_at,
        "due": [*in_flight, *simulation.webhooks.due],
        "later": simulation.webhooks.later,
    }
    unfinished = path.with_name(path.name + ".new")
    unfinished.write_text(json.dumps(state))
    unfinished.replace(path)


def load(simulation: Simulation, path: Path) -> None:
    try:
        state = json.loads(path.read_text())
        simulation.people.memories = {key: Memory(**each) for key, each in state["people"].items()}
        for account_id, templates in state["templates"].items():
            simulation.templates.accounts[account_id] = {}
            for template in templates:
                simulation.templates.add(account_id, template)
        simulation.approved_at = state["approved_at"]
        due = (Notice(*row) for row in state["due"])
        simulation.webhooks.due.extend(each for each in due if each.number_id in simulation.numbers)
        for row in state["later"]:
            simulation.webhooks.add(Notice(*row))
    except (ValueError, KeyError, TypeError, AttributeError):
        raise ValueError(f"{path} is not a saved sandbox. Delete it to start afresh.") from None
