"""From a log to what is particular to its robot: a dynamics file and an actuator net."""
