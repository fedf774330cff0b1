"""A campaign from its start to its end: enrolling, replanning and winding up."""
