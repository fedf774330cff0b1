"""The delivery rules, as pure functions of plain facts and a time."""
