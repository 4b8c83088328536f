"""The terms of one run of the controller: its limits and options, its states, and what it tells."""
